"""Match text against the word lists in `resources/claims/words.toml`."""

import re
from functools import cache
from typing import Any

from casework.system.home import resource_table

# How many characters at the end of a text `closes` searches.
_REACH = 80


def listed(name: str) -> list[str]:
    return list(_entry(name).split())


def either(name: str) -> str:
    """Return a word list as one group of a regular expression, to use in a larger pattern."""
    return _group(_entry(name))


def within(name: str, text: str) -> bool:
    """Tell whether the text holds any entry of a word list."""
    return bool(_compiled(name, r"(?<![\w-]){}(?![\w-])").search(text))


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


def _entry(name: str) -> Any:
    return resource_table("claims/words.toml")[name]


def _group(words: str) -> str:
    # The longest first, so that "status code" is not cut short at "status".
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True)).replace('_', '[ ]')})"


@cache
def _compiled(name: str, template: str) -> re.Pattern[str]:
    return re.compile(template.format(either(name)), re.IGNORECASE)
