"""Build SQL that finds words in columns, in any letter case and with no character treated as a wildcard."""

from collections.abc import Sequence
from typing import Any

from casework.records.errors import UsageError
from casework.records.formatting import well_formed
from casework.store.tables import TableSpec

LONGEST_SEARCH = 2000
MOST_WORDS = 50
_BEYOND_ASCII = "length({text}) < length(CAST({text} AS BLOB))"
_SEARCHED = ("title", "value", "label", "observation", "interpretation", "technique", "text", "tags", "time_text")


def searchable_text(spec: TableSpec[Any]) -> str:
    """Return an SQL expression for all the searchable text of a row."""
    columns = (name for name in _SEARCHED if name in spec.columns)
    return " || ' ' || ".join("trim(tags, '[]')" if name == "tags" else name for name in columns)


def words_in(expression: str, variants: Sequence[str]) -> tuple[str, list[str]]:
    """Return an SQL condition and its parameters.

    It is true if every word of one of the variants occurs. Raises `UsageError` if a variant is too long or has too many
    words.
    """
    groups = [_word_conditions(text) for text in dict.fromkeys(variants)]
    conditions = (" AND ".join(test.format(text=f"({expression})") for test, _ in tests) or "1" for tests in groups)
    return f"({' OR '.join(conditions) or '1'})", [pattern for tests in groups for _, pattern in tests]


def _word_conditions(text: str) -> list[tuple[str, str]]:
    # SQLite would end a pattern at a NUL, and so match everything.
    words = well_formed(text).replace("\0", "\ufffd").split()
    if len(text) > LONGEST_SEARCH or len(words) > MOST_WORDS:
        raise UsageError(f"Search for at most {MOST_WORDS} words and {LONGEST_SEARCH:,} characters.")
    return [_word_condition(word) for word in words]


def _word_condition(word: str) -> tuple[str, str]:
    # LIKE is faster than GLOB, but ignores letter case only in ASCII.
    if word.isascii():
        return "{text} LIKE ? ESCAPE '!'", "%" + "".join(f"!{c}" if c in "!%_" else c for c in word) + "%"
    return f"{_BEYOND_ASCII} AND {{text}} GLOB ?", "*" + "".join(map(_in_any_case, word)) + "*"


def _in_any_case(character: str) -> str:
    cases = {each for each in (character, character.lower(), character.upper()) if len(each) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 or character in "*?[" else character
