"""Run the claim check.

It looks up values, then checks that they occur together, then checks counts, and last does arithmetic on what it found.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from casework.analysis.citations import brackets
from casework.claims import arithmetic, cooccurrence, count_support, mentions, statements
from casework.claims.arithmetic import KnownNumber
from casework.claims.clauses import clauses, role
from casework.claims.evidence import CallEvidence, EvidenceSet
from casework.claims.lookup import LookupResult, LookupScope, as_a_name, look_up, reports_failure, unsupported
from casework.claims.mentions import Mention, StatementValues
from casework.claims.number_context import NumberContext
from casework.claims.numbers import NumberKind
from casework.claims.terms import fold, phrase
from casework.records.claims import Assessment, Caveat, Claim, EvidenceReader, Verdict

_COPIED_WORDS = 4
_ACTORS = ("ip", "network", "name", "domain", "email")


@dataclass
class _StatementCheck:
    """One statement, and the results for its values so far."""

    parsed: StatementValues
    scope: LookupScope
    results: dict[Mention, LookupResult] = field(default_factory=dict)
    # Numbers that the cited output does not give.
    unresolved: list[NumberContext] = field(default_factory=list)


def check(text: str, evidence_reader: EvidenceReader, given: Sequence[str] = ()) -> Assessment:
    """Return a verdict for each checkable value in an answer, and caveats about the evidence that it cites.

    `text` is the model's Markdown, and `given` is what the analyst typed.
    """
    typed = fold("\n".join(given))
    evidence_set = EvidenceSet(evidence_reader, typed)
    checks = [
        _check_statement(
            mentions.read(statement), LookupScope(evidence_set, evidence_set.cited(statement.citations), typed)
        )
        for statement in statements.statements(text)
    ]
    known = [
        KnownNumber(each.parsed.statement, mention, result)
        for each in checks
        for mention, result in each.results.items()
        if result.evidence and not result.verdict.warns
    ]
    for index, each in enumerate(checks):
        for context in each.unresolved:
            if result := _of_earlier(context, checks[:index], each.scope) or _resolve(context, known, each.scope):
                each.results[context.mention] = result
                if result.verdict is Verdict.DERIVED:
                    known.append(KnownNumber(each.parsed.statement, context.mention, result))
    claims = [_claim(text, each.parsed, *found) for each in checks for found in each.results.items()]
    ids = dict.fromkeys(citation.evidence for citation in statements.citations(text))
    cited = [evidence for each in ids if (evidence := evidence_set.find(each))]
    return Assessment(
        _in_order([*_false_citations(text, evidence_set), *claims]),
        tuple(caveat for evidence in cited if (caveat := _caveat(evidence))),
        tuple(evidence.id for evidence in cited),
    )


def _check_statement(parsed: StatementValues, scope: LookupScope) -> _StatementCheck:
    checked, parts = _StatementCheck(parsed, scope), clauses(parsed)
    results = checked.results
    for clause in parts:
        for mention in clause.mentions:
            if not mention.is_figure and (result := look_up(mention, clause, scope)):
                results[mention] = result
    for clause in parts:
        results.update(list(cooccurrence.separate(clause, results, scope)))
        for mention in clause.mentions:
            if mention.amount and mention.is_figure and not _is_copied(mention, parsed.statement.text, scope):
                context = NumberContext(mention, mention.amount, clause, results)
                result = count_support.in_cited_evidence(context, scope)
                if result:
                    results[mention] = result
                if not result or result.verdict.warns:
                    checked.unresolved.append(context)
    return checked


def _is_copied(mention: Mention, text: str, scope: LookupScope) -> bool:
    """Return whether a number stands, with the words around it, in a cited line. A rule's title can hold one."""
    words = list(re.finditer(r"[^\s*`]+", text))
    at = next((index for index, word in enumerate(words) if word.end() > mention.start), 0)
    runs = (words[first : first + _COPIED_WORDS] for first in range(max(0, at - _COPIED_WORDS + 1), at + 1))
    phrases = [text[run[0].start() : run[-1].end()] for run in runs if len(run) == _COPIED_WORDS]
    wanted = [phrase(each.rstrip(".,:;")) for each in phrases]
    return any(
        next(cited.evidence.lines([term], cited.ranges), None)
        for cited in scope.cited
        if cited.ranges
        for term in wanted
    )


def _of_earlier(context: NumberContext, before: Sequence[_StatementCheck], scope: LookupScope) -> LookupResult | None:
    """Check a count against the address or account that was named last, as in "It made 86 attempts"."""
    has_pronoun = re.match(r" *(?:it|they)\b", context.clause.parsed.masked, re.IGNORECASE)
    if not any(role(anchor) in _ACTORS for anchor in (context.own if has_pronoun else context.anchors)):
        for checked in reversed(before):
            if named := {mention: found for mention, found in checked.results.items() if role(mention) in _ACTORS}:
                about = replace(context, results={**named, **context.results}, earlier=tuple(named))
                result = count_support.in_cited_evidence(about, scope)
                return result if result and not result.verdict.warns else None
    return None


def _resolve(context: NumberContext, known: Sequence[KnownNumber], scope: LookupScope) -> LookupResult | None:
    """Return the final result for a number that the cited output does not give, or None to leave it unmarked."""
    mention, clause, kind = context.mention, context.clause, context.amount.kind
    if found := arithmetic.derive(context, known, scope) or context.results.get(mention):
        return found
    if clause.merely_names(mention) or context.is_a_choice or not arithmetic.is_doubtful(context, known, scope):
        return None
    if kind is NumberKind.COUNT and (found := count_support.in_other_evidence(context, scope)):
        return found
    if context.amount.may_name and (found := as_a_name(mention, scope)):
        return found
    if mention.term.is_in(scope.given):
        return LookupResult(Verdict.GIVEN, "is only in what the analyst typed")
    if mention.optional or any(reports_failure(mention, clause, evidence) for evidence in scope.everything()):
        return None
    return unsupported(mention, scope, "is not a count or a result in any evidence of this case")


def _claim(text: str, parsed: StatementValues, mention: Mention, result: LookupResult) -> Claim:
    start, end = parsed.statement.start + mention.start, parsed.statement.start + mention.end
    ids = (result.evidence.id,) if result.evidence else ()
    return Claim(
        value=text[start:end],
        kind=mention.kind,
        verdict=result.verdict,
        evidence=ids,
        start=start,
        end=end,
        line=result.line.number if result.line else None,
        note=result.note.replace("{}", "".join(ids), 1),
    )


def _false_citations(text: str, evidence_set: EvidenceSet) -> Iterator[Claim]:
    for bracket in brackets(text):
        for match in re.compile(r"E([0-9]+)").finditer(text, bracket.start, bracket.end):
            if not evidence_set.find(f"E{int(match[1])}"):
                start, end = match.span()
                note = "is not the id of any evidence in this case"
                yield Claim(
                    value=match[0], kind="citation", verdict=Verdict.UNSUPPORTED, start=start, end=end, note=note
                )


def _in_order(claims: Sequence[Claim]) -> tuple[Claim, ...]:
    """Sort the claims. Of two that overlap, such as a quotation and a citation inside it, keep the first."""
    kept: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: claim.start):
        if not kept or claim.start >= kept[-1].end:
            kept.append(claim)
    return tuple(kept)


def _caveat(evidence: CallEvidence) -> Caveat | None:
    call = evidence.call
    if evidence.output.unreadable:
        return Caveat(call.id, f"The output of {call.id} could not be read to its end, so values may have been missed.")
    if not call.status.succeeded:
        return Caveat(call.id, f"{call.id} has the status {call.status}, so it supports no value.")
    if call.partial:
        return Caveat(call.id, f"{call.id} holds only part of its source's results, so its counts may be too low.")
    return None
