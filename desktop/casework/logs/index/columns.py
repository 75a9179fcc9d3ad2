"""Choose a name and a type for each column that comes from the log itself."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from msgspec import Struct

# What people and programs write for "no number here".
_BLANKS = frozenset(
    ("", "-", "n/a", "na", "nan", "null", "none", "#n/a", "#div/0!", "#value!", "inf", "-inf", "infinity", "-infinity")
)
_UNSIGNED = r"(?:0|[1-9]\d{0,17})"
_WHOLE = rf"[+-]?{_UNSIGNED}"
_FORMATS = {
    "bare": _WHOLE,
    "whole": rf"{_WHOLE}(?:\.0+)?",
    "plain": rf"{_WHOLE}(?:\.\d+)?|[+-]?\d(?:\.\d+)?[eE][+-]?\d\d?",
    "truth": r"(?i:true|false)",
}
# One language for each of CLDR's common ways to group digits. Loading all its locales would take seconds.
NUMBER_LOCALES = ("en", "de", "fr", "gsw", "hi")
_MARKS = {"point": ".", "comma": ","}
_FULL_WIDTH, _NARROW = "０１２３４５６７８９．，－＋", "0123456789.,-+"
_TO_NARROW = str.maketrans(_FULL_WIDTH, _NARROW)
_RESERVED = ("record", "timestamp", "raw", "file", "format", "parse_error")
_LONGEST_NAME = 100
# After so many values that are not numbers, a column is text and no longer looked at.
_MOST_MISMATCHES = 5


@cache
def _patterns(localised: bool) -> dict[str, re.Pattern[str]]:
    """Return the ways to write a value. With `localised`, they include each decimal mark with its thousands marks."""
    formats = _FORMATS | (_localised_formats() if localised else {})
    return {name: re.compile(pattern, re.ASCII) for name, pattern in formats.items()}


def _localised_formats() -> dict[str, str]:
    from babel import Locale, numbers

    grouped: dict[str, set[str]] = {mark: set() for mark in _MARKS.values()}
    for locale in map(Locale.parse, NUMBER_LOCALES):
        last, other = locale.decimal_formats[None].grouping
        mark = numbers.get_group_symbol(locale)
        # People type a plain space or apostrophe for the typographic one, and with either decimal mark.
        typed = " \xa0\u202f\u2009" if mark.isspace() else "'\u2019" if mark in "'\u2019" else mark
        pattern = rf"[1-9]\d{{0,{other - 1}}}(?:[{typed}]\d{{{other}}}){{0,4}}[{typed}]\d{{{last}}}"
        for decimal in [numbers.get_decimal_symbol(locale)] if typed == mark else grouped:
            grouped[decimal].add(pattern)
    formats: dict[str, str] = {}
    for name, mark in _MARKS.items():
        # 192.168.100.200 is an address.
        whole = rf"(?!(?:\d+\.){{3}}\d+$)[+\u2212-]?(?:{_UNSIGNED}|{'|'.join(sorted(grouped[mark]))})"
        formats |= {name: rf"{whole}(?:[{mark}]\d+)?", f"whole {name}": whole}
    return formats


@dataclass
class ColumnValues:
    """Tracks the number and boolean formats that the values of a column have matched so far."""

    patterns: dict[str, re.Pattern[str]]
    formats: set[str]
    numbers: int = 0
    mismatches: int = 0
    first_mismatch: int = 0
    filled: bool = False
    full_width: bool = False

    def add(self, values: Sequence[object], records: Sequence[int]) -> None:
        # The values become text first, since a dictionary treats True and 1 as one key.
        for text in dict.fromkeys(map(str, values)):
            if (bare := text.strip()).lower() in _BLANKS:
                continue
            self.filled = True
            if not bare.isascii() and (narrow := bare.translate(_TO_NARROW)) != bare:
                bare, self.full_width = narrow, True
            if fitted := {name for name in self.formats if self.patterns[name].fullmatch(bare)}:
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
    return ColumnValues(patterns := _patterns(localised), set(patterns))


class ColumnType(Struct, frozen=True):
    """The SQL that converts a column's text to its type, and a note if the type may be a surprise."""

    # SQL, in which {} stands for the column's text.
    expression: str = "{}"
    # Completes a sentence that begins like "Column 5".
    note: str = ""


def column_types(columns: Sequence[ColumnValues], first_row: str = "") -> list[ColumnType]:
    """Return the type of each column. `first_row` is the text of a record, if the table is from a file of text.

    The table's other numbers decide whether 1,234 or 1.234 is about one or about a thousand. If they do not, it stays
    text, except that 1.234 is taken as it stands where nothing suggests a country with decimal commas.
    """
    allowed = [each.fitting & _MARKS.keys() for each in columns]
    shown = {mark for marks in allowed if len(marks) == 1 for mark in marks}
    outside_quotes = re.sub(r'"[^"]*+"', "", first_row)
    # A spreadsheet separates cells by semicolons where the comma is the decimal mark. Tabs are used everywhere.
    doubt = bool(shown) or max(",;\t", key=outside_quotes.count) != ","
    types = [_column_type(each, min(shown) if len(shown) == 1 else "", doubt) for each in columns]
    narrow = f"translate({{0}}, '{_FULL_WIDTH}', '{_NARROW}')"
    return [
        ColumnType(kind.expression.format(narrow), kind.note) if values.full_width and kind.expression != "{}" else kind
        for values, kind in zip(columns, types, strict=True)
    ]


def _column_type(values: ColumnValues, usual_mark: str, doubt: bool) -> ColumnType:
    fitting = values.fitting
    if not fitting:
        if 0 < values.mismatches <= min(_MOST_MISMATCHES, values.numbers) and "truth" not in values.formats:
            return ColumnType(note=f"is text, since record {values.first_mismatch} has no number there")
        return ColumnType()
    if "truth" in fitting:
        return ColumnType("try_cast(trim({}) AS BOOLEAN)")
    marks = fitting & _MARKS.keys()
    either = len(marks) > 1 and "bare" not in fitting and not {"whole point", "whole comma"} <= fitting
    if either and not usual_mark and (doubt or "plain" not in fitting):
        sign = "points" if "whole comma" in fitting else "commas"
        return ColumnType(note=f"is text, since its {sign} could mark decimals or thousands")
    mark = usual_mark if either else min(marks, default="")
    if "plain" in fitting and not (either and mark == "comma"):
        # The test for a digit keeps NaN and infinity out, which would spoil every sum.
        number = f"try_cast(trim({{0}}) AS {'BIGINT' if 'whole' in fitting else 'DOUBLE'})"
        note = "is read with a decimal point" if either and not usual_mark else ""
        return ColumnType(f"CASE WHEN regexp_matches({{0}}, '[0-9]') THEN {number} END", note)
    digits = f"regexp_replace(replace({{}}, '\u2212', '-'), '[^0-9{_MARKS[mark]}+-]', '', 'g')"
    if f"whole {mark}" in fitting:
        return ColumnType(f"try_cast({digits} AS BIGINT)", "is read with thousands marks")
    return ColumnType(f"try_cast(replace({digits}, ',', '.') AS DOUBLE)", f"is read with a decimal {mark}")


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
