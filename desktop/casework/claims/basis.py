"""Decide what an answer rests on: evidence, no call at all, or only a search for the question's own words."""

import re
from collections.abc import Iterator, Sequence
from io import BytesIO

from casework.analysis.fact_output import fact_in, gives_fact
from casework.claims import vocabulary
from casework.claims.clauses import Clause
from casework.claims.denials import is_denial
from casework.claims.evidence import CallEvidence
from casework.claims.provenance import arguments_of, grep_patterns
from casework.claims.statements import CODE, QUOTATION, Statement, statements
from casework.claims.tables import conditions
from casework.claims.tool_traits import traits_of
from casework.records.calls import CallStatus
from casework.records.claims import AnswerBasis, Claim
from casework.records.query_notes import QueryNoteKind
from casework.system.home import resource_table

_LONGEST = 4000
_STEM = 5
_TEXT_TEST = re.compile(
    r"(?:\b(?:i?like|similar to|glob)|~\*?|\b(?:contains|regexp_\w+|strpos|instr)\([^']{0,200})\s*'([^']*)'"
    r"|= *'([^' ]* [^']*)'",
    re.IGNORECASE,
)
_ONLY_ZEROS = re.compile(r'(?:\{"[^"]*":(?:0|null)\}|(?:\S*:)?\s*0)?')


def of_answer(
    text: str, claims: Sequence[Claim], cited: Sequence[CallEvidence], made: Sequence[CallEvidence], question: str
) -> AnswerBasis:
    """Return what an answer rests on. `made` are the calls of its turn, newest first."""
    said, telling = statements(text), list(filter(_tells_of_events, cited))
    has_values = any(each.evidence and each.kind in ("ip", "name", "time", "email") for each in claims)
    denies = vocabulary.within("negation", " ".join(each.text for each in said[:2]))
    # An answer with no citation is taken to rest on the last call, and a bare denial on the last that found nothing.
    made_last = [each for each in made if _tells_of_events(each) and (has_values or not denies or _found_nothing(each))]
    used = telling or made_last[:1]
    worded = [each for each in used if _is_own_wording(each, question)]
    is_alone = used == worded and (telling or not has_values)
    if worded and used[0] in worded and len(used) - len(worded) <= 1 and (denies or is_alone):
        return AnswerBasis.OWN_WORDING
    has_call = any(each.call.status.succeeded and not traits_of(each.call.tool).own_words for each in [*cited, *made])
    is_grounded = has_call or any(each.evidence for each in claims)
    return AnswerBasis.NO_CALL if not is_grounded and _is_about_the_case(question, said) else AnswerBasis.EVIDENCE


def worded_denials(clauses: Sequence[Clause], question: str) -> Iterator[Claim]:
    """Yield a warning for each denial that cites only searches for the question's own words."""
    for clause in (each for each in clauses if each.cited_tables and is_denial(each)):
        if all(_is_own_wording(each.evidence, question) for each in clause.cited):
            yield clause.fault("does not follow from {}, a search for the question's words", clause.cited_tables[0])


def _tells_of_events(evidence: CallEvidence) -> bool:
    return not evidence.provenance.excluded_because and not traits_of(evidence.call.tool).describes


def _is_own_wording(evidence: CallEvidence, question: str) -> bool:
    """Tell whether a call searched in vain for the question's words, and not for a name or a phrase that it quotes."""
    if not _found_nothing(evidence) or vocabulary.within("literal", question):
        return False
    plain = QUOTATION.sub(" ", CODE.sub(" ", question))
    choices = [
        _words(choice) for phrase in _phrases(evidence) if not _occurs(phrase, evidence) for choice in phrase.split("|")
    ]
    worded = [_is_wording(words, plain) for words in choices]
    # Where a query needs all its tests to hold, any one of them can leave it empty.
    is_narrowed = conditions(evidence) and not re.search(r"(?i)\bor\b|\|", conditions(evidence))
    return any(worded) and (bool(is_narrowed) or all(worded))


def _occurs(phrase: str, evidence: CallEvidence) -> bool:
    """Tell whether an empty result says that events do have the phrase, so that another condition left it empty."""
    sought = phrase.strip("%").lower()
    if gives_fact(evidence.call):
        fact = fact_in(evidence.call, BytesIO("".join(evidence.output.texts()).encode(errors="replace")))
        return fact is not None and any(sought == each.strip("*").lower() for each in fact.occurring)
    notes = (x for x in evidence.call.notes if x.kind is QueryNoteKind.NO_MATCH and "other conditions keep" in x.text)
    return any(sought not in x.detail.lower().partition(". in ")[0] for x in notes)


def _is_about_the_case(question: str, said: Sequence[Statement]) -> bool:
    """Tell whether an answer states something about the case, unlike a greeting, advice or general knowledge."""
    stated = [
        each.text
        for each in said
        if re.search(r"\w", each.text)
        and not (each.advises or each.text.rstrip().endswith("?") or vocabulary.within("declining", each.text))
    ]
    if any(vocabulary.within("case_answer", each) and not vocabulary.within("unsure", each) for each in stated):
        return True
    names_a_value = re.search(r"\d\.\d+\.\d|\w\.(?:log|evtx|eml|json|csv)\b", question)
    is_asked = names_a_value or vocabulary.within("case_question", question)
    is_asked = is_asked and vocabulary.within("asks_of_the_past", question)
    declines = said and vocabulary.within("declining", said[0].text)
    return bool(stated and is_asked) and not declines and not vocabulary.within("general_question", question)


def _found_nothing(evidence: CallEvidence) -> bool:
    call = evidence.call
    if call.status is CallStatus.EMPTY or any(note.kind is QueryNoteKind.NO_MATCH for note in call.notes):
        return True
    is_short = call.status is CallStatus.OK and call.size < _LONGEST
    return is_short and all(_ONLY_ZEROS.fullmatch(line.text.strip()) for line in evidence.output.lines())


def _phrases(evidence: CallEvidence) -> list[str]:
    arguments, traits = arguments_of(evidence.call), traits_of(evidence.call.tool)
    if traits.command:
        return grep_patterns(str(arguments.get(traits.command)))
    if query := conditions(evidence)[:_LONGEST]:
        return [found[1] or found[2] or "" for found in _TEXT_TEST.finditer(query)]
    return [str(arguments[traits.searches_for])[:_LONGEST]] if traits.searches_for in arguments else []


def _words(pattern: str) -> list[str]:
    """Return the words of a pattern, without the marks of a regular expression."""
    plain = re.sub(r"\[(\w)\w\]", r"\1", re.sub(r"\(\?\w*[:)]|\\[a-zA-Z]|\.[*+?]|\{[\d,]*\}|\(?e?s\)?\?", " ", pattern))
    return re.findall(r"\w+(?:(?:\\?\.|[@/])\w+)*", plain.lower())


def _is_wording(words: Sequence[str], question: str) -> bool:
    """Tell whether each word is one of the question's or means the same, and they are not only names."""
    asked, meant = {_stem(each): each for each in re.findall(r"\w+", question)}, vocabulary.concepts(question)
    # "Accepted" is a log's own word for a success.
    others = {word for word in words if _stem(word) not in asked}
    is_paraphrase = all(map(str.isalpha, words)) and "accepted" not in others
    is_paraphrase = is_paraphrase and vocabulary.concepts(", ".join(others)) <= meant
    return is_paraphrase and any(_is_ordinary(asked[_stem(word)], question) for word in words if word not in others)


def _stem(word: str) -> str:
    return word.lower().rstrip("s")[:_STEM]


def _is_ordinary(word: str, question: str) -> bool:
    """Tell whether a word of the question is a kind of thing or of event, and not the name of one."""
    is_inflected = re.search("(?:ed|ion|ing|[^s]s)$", word)
    is_introduced = re.search(rf"\b(?:user|account|host|named|called|process|service|file) {word}\b", question)
    if (is_introduced and not is_inflected) or (word.istitle() and not question.lstrip().startswith(word)):
        return False
    nouns = " ".join(noun for each in resource_table("logs/actions.toml").values() for noun in each)
    is_known = vocabulary.concepts(word) <= vocabulary.concepts(f"{nouns} fail succeed attempt")
    is_counted = re.search(rf"(?i)\ban? {word}\b|\b(?:any|many|the) (?:\w+ )?{word}(?<=[^s]s)\b", question)
    forms = " ".join([word, *(word.removesuffix(ending) for ending in ("s", "d", "ed"))])
    return bool(is_known or is_counted) or any(vocabulary.within(x, forms) for x in ("ordinary", "case_question"))
