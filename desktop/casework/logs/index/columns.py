"""Choose a name and a type for each column that comes from the log itself."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

# What people and programs write for "no number here".
_BLANKS = ("", "-", "n/a", "na", "nan", "null", "none", "#n/a", "inf", "-inf", "infinity", "-infinity")
_WHOLE = r"[+-]?(?:0|[1-9]\d{0,17})"
_GROUPED = "[+-]?[1-9]\\d{{0,2}}(?:[{} '\xa0\u202f]\\d{{3}}){{1,5}}"
_FORMATS = {
    "bare": _WHOLE,
    "whole": rf"{_WHOLE}(?:\.0+)?",
    "plain": rf"{_WHOLE}(?:\.\d+)?|[+-]?\d(?:\.\d+)?[eE][+-]?\d\d?",
    "point": rf"(?:{_WHOLE}|{_GROUPED.format(',')})(?:\.\d+)?",
    # 192.168.100.200 is an address.
    "comma": rf"(?!(?:\d+\.){{3}}\d+$)(?:{_WHOLE}|{_GROUPED.format('.')})(?:,\d+)?",
    "truth": r"(?i:true|false)",
}
_PATTERNS = {name: re.compile(pattern, re.ASCII) for name, pattern in _FORMATS.items()}
_RESERVED = ("record", "timestamp", "raw", "file", "format", "parse_error")
_LONGEST_NAME = 100
# After so many values that are not numbers, a column is text and no longer looked at.
_MOST_MISMATCHES = 5


@dataclass
class ColumnValues:
    """Tracks the number and boolean formats that the values of a column have matched so far."""

    formats: set[str]
    numbers: int = 0
    mismatches: int = 0
    first_mismatch: int = 0
    filled: bool = False

    def add(self, values: Sequence[object], records: Sequence[int]) -> None:
        # The values become text first, since a dictionary treats True and 1 as one key.
        for text in dict.fromkeys(map(str, values)):
            if (bare := text.strip()).lower() in _BLANKS:
                continue
            self.filled = True
            if fitted := {name for name in self.formats if _PATTERNS[name].fullmatch(bare)}:
                self.formats, self.numbers = fitted, self.numbers + 1
                continue
            self.mismatches += 1
            self.first_mismatch = self.first_mismatch or records[list(map(str, values)).index(text)]
            if self.mismatches > _MOST_MISMATCHES:
                return

    @property
    def is_undecided(self) -> bool:
        return self.mismatches <= _MOST_MISMATCHES

    @property
    def fitting(self) -> set[str]:
        return self.formats if self.filled and not self.mismatches else set()


def new_column_values(localised: bool) -> ColumnValues:
    return ColumnValues(set(_FORMATS) - (set() if localised else {"point", "comma"}))


class ColumnType(Struct, frozen=True):
    """The SQL that converts a column's text to its type, and a note if the type may be a surprise."""

    # SQL, in which {} stands for the column's text.
    expression: str = "{}"
    # Completes a sentence that begins like "Column 5".
    note: str = ""


def column_types(columns: Sequence[ColumnValues]) -> list[ColumnType]:
    """Return the type of each column.

    The table's other numbers decide whether 1,234 is about one or about a thousand. If they do not, it stays text.
    """
    allowed = [each.fitting & {"point", "comma"} for each in columns]
    shown = {mark for marks in allowed if len(marks) == 1 for mark in marks}
    return [_column_type(each, min(shown) if len(shown) == 1 else "") for each in columns]


def _column_type(values: ColumnValues, usual_mark: str) -> ColumnType:
    fitting = values.fitting
    if not fitting:
        if 0 < values.mismatches <= min(_MOST_MISMATCHES, values.numbers) and "truth" not in values.formats:
            return ColumnType(note=f"is text, since record {values.first_mismatch} has no number there")
        return ColumnType()
    if "truth" in fitting:
        return ColumnType("try_cast(trim({}) AS BOOLEAN)")
    points_group = usual_mark == "comma" and "comma" in fitting and "bare" not in fitting
    if "plain" in fitting and not points_group:
        # The test for a digit keeps NaN and infinity out, which would spoil every sum.
        number = f"try_cast(trim({{0}}) AS {'BIGINT' if 'whole' in fitting else 'DOUBLE'})"
        return ColumnType(f"CASE WHEN regexp_matches({{0}}, '[0-9]') THEN {number} END")
    marks = fitting & {"point", "comma"}
    mark = usual_mark if len(marks) > 1 else marks.pop()
    if not mark:
        return ColumnType(note="is text, since its commas could mark decimals or thousands")
    digits = "replace(regexp_replace({}, '[^0-9,+-]', '', 'g'), ',', '.')"
    digits = digits if mark == "comma" else "regexp_replace({}, '[^0-9.+-]', '', 'g')"
    return ColumnType(f"try_cast({digits} AS DOUBLE)", f"is read with a decimal {mark}")


def plain_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Return names that need no quotes in SQL, such as `id_orig_h` for `id.orig_h`.

    They are unique whatever their case, since SQL ignores case.
    """
    used, chosen = {name.lower() for name in (*_RESERVED, *taken)}, []
    fixed = used.copy()
    for name in names:
        stem = "_".join(re.findall(r"\w+", unicodedata.normalize("NFC", name)))[:_LONGEST_NAME] or "unnamed"
        candidate = stem = f"own_{stem}" if stem.lower() in fixed else stem
        number = 1
        while candidate.lower() in used:
            candidate = f"{stem}_{(number := number + 1)}"
        used.add(candidate.lower())
        chosen.append(candidate)
    return chosen
