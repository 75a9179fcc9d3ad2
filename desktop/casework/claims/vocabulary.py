"""Match text against the word lists in `resources/claims/words.toml`."""

import re
from functools import cache, lru_cache
from typing import Any

from casework.system.home import resource_table

# How many characters at the end of a text `closes` searches.
_REACH = 80
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_ENDING = re.compile(r"(?<=\w{3})(?:ie[sd]|y|(?<!s)s|es|ed|ing|e)$")


def listed(name: str) -> list[str]:
    return list(_entry(name).split())


def either(name: str) -> str:
    """Return a word list as one group of a regular expression, to use in a larger pattern."""
    return _group(_entry(name))


def within(name: str, text: str) -> bool:
    """Tell whether the text holds any entry of a word list."""
    return bool(_compiled(name, r"(?<![\w-]){}(?![\w-])").search(text))


def without(name: str, text: str) -> str:
    """Return the text with the entries of a word list taken out."""
    return _compiled(name, r"(?<![\w-]){}(?![\w-])").sub("", text)


def is_one(name: str, word: str) -> bool:
    """Tell whether the whole word is an entry of a word list."""
    return bool(_compiled(name, "{}").fullmatch(word))


def opens(name: str, text: str) -> str:
    """Return the entry of a word list with which the text begins, or ""."""
    found = _compiled(name, r"\s*({})(?![\w-])").match(text)
    return found[1] if found else ""


def closes(name: str, text: str) -> str:
    """Return the entry of a word list with which the text ends, or ""."""
    found = _compiled(name, r"(?<![\w-])({})\s*$").search(text, max(0, len(text) - _REACH))
    return found[1] if found else ""


@cache
def meanings(name: str) -> list[tuple[re.Pattern[str], Any]]:
    """Return a table whose keys are word lists, as pairs of a pattern and its value."""
    return [(re.compile(rf"\b{_group(words)}\b", re.IGNORECASE), meaning) for words, meaning in _entry(name).items()]


def concepts(text: str) -> set[str]:
    """Return the words of a text or a name, such that "new accounts", `add_user` and `CreateUser` give the same."""
    pattern, meant = _synonyms()
    plain = pattern.sub(lambda found: meant[(found.lastindex or 1) - 1], _CAPITAL.sub(" ", text).lower())
    return set(map(_stem, re.findall(r"[^\W_]+", plain)))


def topics(text: str) -> set[str]:
    """Return the concepts of a text that narrow which events it is about."""
    return concepts(text) - _neutral()


@cache
def _neutral() -> set[str]:
    return concepts(", ".join(listed("neutral")))


@cache
def _synonyms() -> tuple[re.Pattern[str], list[str]]:
    table = _entry("synonyms")
    return re.compile(rf"\b(?:{'|'.join(f'({_group(words)})' for words in table)})\b"), list(table.values())


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _entry(name: str) -> Any:
    return resource_table("claims/words.toml")[name]


def _group(words: str) -> str:
    # The longest first, so that "status code" is not cut short at "status".
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True)).replace('_', '[ ]')})"


@cache
def _compiled(name: str, template: str) -> re.Pattern[str]:
    return re.compile(template.format(either(name)), re.IGNORECASE)
