"""Split a question into its parts, and find the words in it that could name something in the logs."""

import re
from difflib import get_close_matches
from functools import cache
from string import Template
from typing import Any

from msgspec import Struct

from casework.system.home import resource_table

MOST_WORDS = 10
_LONGEST_WORD = 200
_SLIP = 0.85
_QUOTATION = re.compile(r"""("[^"]*"|“[^”]*”|`[^`]*`|(?<!\w)'[^']*'(?!\w))""")
_TOKEN = re.compile(r'"([^"]+)"|“([^”]+)”|`([^`]+)`|(?<!\w)[\'‘]([^\'’]+)[\'’](?!\w)|([^\s,;?!()"“”`]+)')
# Such as Domain Admins, outside quotation marks.
_CAPITALISED_PHRASE = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`|(?<=[a-z] )[A-Z][a-z]+(?: [A-Z][a-z]+)+\b(?![.-]\w)')
_NEXT_QUESTION = re.compile(
    r"(?i)(?:(?<=\?) +(?:and +)?|,? +and +)(?=(?:if so,? +)?(?:(?:by|from|on|to|with) +)?"
    r"(?:who|whom|what|when|which|where|how|did|was|were|is|are|has|have|any)\b)"
)


class QuestionWord(Struct, frozen=True):
    """A word of a question that is not one of the ordinary words of questions."""

    text: str
    # The word before it, in lower case, which may say what it is: "from", "port".
    after: str
    # Whether it is in quotation marks, or has the shape of a name, an address or an id. It is then never ignored.
    is_name: bool
    # Whether the question leaves it out, as in "other than root".
    is_excluded: bool = False


@cache
def wording() -> dict[str, Any]:
    return resource_table("prompts/leading.toml") | resource_table("prompts/questions.toml")


def said(name: str, **values: str) -> str:
    """Return one of the sentences that code writes in a small model's answer."""
    return Template(wording()["answers"][name]).substitute(values)


def parts(question: str) -> list[str]:
    """Return the questions in a message, as in "Who failed most, and when did they start?"."""
    return [each.strip() for each in _NEXT_QUESTION.split(_tidied(question)) if each.strip()]


def words(question: str) -> list[QuestionWord]:
    """Return the words that could name something in the logs, in order."""
    found, before = dict[str, QuestionWord](), ""
    question = _CAPITALISED_PHRASE.sub(_quoted_if_unusual, question)
    for token in _TOKEN.finditer(question):
        quoted = next(filter(None, token.groups()[:4]), "")
        text = quoted or re.sub(r"['’]s$", "", token[5].rstrip(".:")).replace("[.]", ".")
        text = text if quoted else re.sub(r"^(\d+)s$", r"\1", text)
        if (text := text.strip("*! ")[:_LONGEST_WORD]) and (quoted or not _is_ordinary(text, before)):
            is_name = bool(quoted or re.search(r"\d|[\\/_@$]|\w\.\w", text))
            is_excluded = shows("excluding", question[: token.start()])
            found.setdefault(text.casefold(), QuestionWord(text, before, is_name, is_excluded))
        before = text.lower()
    return list(found.values())


def shows(sign: str, question: str) -> bool:
    """Return whether a question has one of the signs in the wording, such as that it asks about failures."""
    return bool(re.search(wording()["signs"][sign], question, re.IGNORECASE))


def named_actions(question: str) -> list[str]:
    """Return the actions that a question's words point to. Of the general ones, only if it has no other."""
    question = re.sub(r"\S*\w[./\\_]\w\S*", " ", question)
    for table in ("actions", "general_actions"):
        signs = wording()[table].items()
        if found := [each for sign, named in signs if re.search(sign, question, re.IGNORECASE) for each in named]:
            return list(dict.fromkeys(found))
    return []


def untested_phrases(question: str, is_timed: bool) -> list[str]:
    """Return the phrases that a measure cannot express, such as "more than 10" or "before the first login"."""
    patterns = [wording()["untested"], *([] if is_timed else [wording()["relative_time"]])]
    return [each[0].strip() for pattern in patterns for each in re.finditer(pattern, question, re.IGNORECASE)]


def asked_columns(question: str) -> list[str]:
    """Return the columns that a question may ask for, as "Which ports…" does. It is empty if there is no sign."""
    asking, nouns = Template(wording()["asking"]), wording()["nouns"]
    found = {each: re.search(asking.safe_substitute(nouns=each), question, re.IGNORECASE) for each in nouns}
    if ends := {each: match.end() for each, match in found.items() if match}:
        return list(nouns[min(ends, key=ends.__getitem__)])
    return next((list(columns) for sign, columns in wording()["pronouns"].items() if shows(sign, question)), [])


def name_words(name: str) -> set[str]:
    """Return the words of a field's name or of a question, without the ending of a plural."""
    return {each.lower().removesuffix("s") for each in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}


def _tidied(question: str) -> str:
    """Return a question with its abbreviations and slips of typing spelled out, except in quotations and names."""
    pieces = _QUOTATION.split(" ".join(question.split()))
    for usual, spelled in wording()["spellings"].items():
        pattern = re.compile(rf"(?<![\w./\\@-])(?:{usual})(?![\w/\\@-]|\.\w)", re.IGNORECASE)
        pieces[::2] = [pattern.sub(spelled, each) for each in pieces[::2]]
    pieces[::2] = [re.sub(r"(?<!\S)[a-z]{5,20}(?![^\s?,])", _corrected, each) for each in pieces[::2]]
    return "".join(pieces)


def _corrected(word: re.Match[str]) -> str:
    near = [] if _is_ordinary(word[0], "") else get_close_matches(word[0], wording()["often_mistyped"], 1, _SLIP)
    return near[0] if near else word[0]


def _quoted_if_unusual(phrase: re.Match[str]) -> str:
    is_name = phrase[0][0].isalpha() and not all(_is_ordinary(each, "") for each in phrase[0].split())
    return f"`{phrase[0]}`" if is_name else phrase[0]


def _is_ordinary(text: str, before: str) -> bool:
    if text.isdecimal():
        return len(text) < 3 and before not in wording()["before_an_id"]
    if not re.fullmatch(r"[A-Za-z'’-]+(?:/[A-Za-z]+)?", text):
        return not any(map(str.isalnum, text))
    pieces = re.split("[-/]", re.sub(r"n['’]t$|['’]\w+$", "", text.lower()))
    return all(_stems(each) & _ordinary_words() for each in pieces if each)


def _stems(word: str) -> set[str]:
    bare = re.sub("(?:iest|ies|ied|er|es|s|ed|ing|ly|est)$", "", word)
    return {word, word.removesuffix("s"), bare, f"{bare}e", f"{bare}y", re.sub(r"(.)\1$", r"\1", bare)}


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(wording()["ordinary"].split())
