"""Find the header among the first rows of a table, and name the columns.

A row is a header if it has words where the rows below it have times, addresses or numbers. It is a record if it has
what they have.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import takewhile, zip_longest

from msgspec import Struct

_HEADER_WITHIN = 30
_COMPARED = 25
_JUDGED = 100


class TableLine(Struct, gc=False):
    """One line of a table, split into cells."""

    number: int
    raw: str
    # Stripped, and with no empty ones at the end. None if the line could not be split.
    cells: list[str] | None


class CellKind(Enum):
    """What a cell holds, as far as that tells a name from a value."""

    BLANK = auto()
    TIME = auto()
    # An address, an id, a path, JSON, or text with a time in it.
    DATA = auto()
    NUMBER = auto()
    WORD = auto()


_CLOCK = r"\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.? ?[Mm]\.?)?(?: ?[A-Z]{1,5})?(?: ?[+-]\d\d(?::?\d\d)?)?"
_DAY = (
    r"(?:\w{2,9}[.,]{0,2} )?"
    r"(?:\d{1,4}(?:[-/.年] ?\d\d?[-/.月] ?|\.?[ /-][^\W\d]{3,10}\.?[ /-])\d{1,4}[.日]?|[^\W\d]{3,9}\.? +\d\d?,? \d{4})"
)
_SYSLOG_TIME = rf"(?:\w{{3}} +){{1,2}}\d\d? {_CLOCK}(?: \d{{4}})?"
_KINDS = re.compile(
    r"(?P<BLANK>(?i:-|n/?a|nan|null|none|#n/a)?$)"
    rf"|(?P<TIME>(?:{_DAY}(?:[ T,:@]{{1,3}}{_CLOCK})?|{_SYSLOG_TIME}|(?=\d+:){_CLOCK})$)"
    r"|(?P<DATA>\d{1,3}(?:\.\d{1,3}){3}|[\da-fA-F]{0,4}(?::[\da-fA-F]{0,4}){2,7}$|[\w.+-]+@[\w-]+\.\w|\w+://|[A-Z]:\\"
    r'|[\da-fA-F]{8}-[\da-fA-F]{4}-|[\da-fA-F]{32}|S-1-\d|\[?\{"|/\w+[/.]|.*\d:\d\d:\d\d)'
    r"|(?P<NUMBER>[+\u2212-]?\d[\d\s.,'\u2019:/+-]*(?:[eE][+-]?\d+|%)?$|0x[\da-fA-F]+$)"
)
_VALUES = frozenset((CellKind.TIME, CellKind.DATA, CellKind.NUMBER))


def kind_of_cell(cell: str) -> CellKind:
    found = _KINDS.match(cell[:_JUDGED])
    return CellKind[found.lastgroup] if found and found.lastgroup else CellKind.WORD


def has_values(cells: Iterable[str]) -> bool:
    return any(kind_of_cell(cell) in _VALUES for cell in cells)


def usual_width(sample: Sequence[TableLine]) -> int:
    widths = Counter(len(each.cells) for each in sample if each.cells)
    return max(widths, key=lambda width: (widths[width], width), default=0)


class TableHeader(Struct, frozen=True):
    """The lines that name a table's columns."""

    line: TableLine
    # The names, which may be empty or repeat.
    cells: list[str]
    # A second line of names or of units, above or below the first.
    second: TableLine | None
    # False if the table has only words, so that the line could be a record too.
    is_certain: bool


class TableStart:
    """The first lines of a table, and what they show about it."""

    def __init__(self, sample: Sequence[TableLine]) -> None:
        self._lines = [each for each in sample if each.cells and not is_decoration(each)]
        self._cells = [each.cells or [] for each in self._lines]
        self._kinds: dict[int, list[CellKind]] = {}
        self.width = usual_width(self._lines)

    def header(self) -> TableHeader | None:
        """Return the header, or None. Of the lines above the first record, it names the most columns."""
        ranks: dict[int, tuple[int, int]] = {}
        for index, cells in enumerate(self._cells[:_HEADER_WITHIN]):
            names, values = self._compare(index)
            wide = 2 * sum(map(bool, cells)) > self.width
            if self._heads_records(index):
                ranks[index] = (max(1, names), len(set(cells) - {""}))
                # A header in the line above may be the true one, and this line its units.
                ranks = {each: rank for each, rank in ranks.items() if each >= index - 1}
                break
            if values and not names:
                if ranks or len(cells) >= self.width:
                    break
            elif wide and (names or not has_values(cells)):
                ranks[index] = (names, len(set(cells) - {""}))
        if not any(names for names, _ in ranks.values()):
            # A record may have more words than the header, so take the first full line.
            full = [index for index in ranks if len(self._cells[index]) >= self.width]
            first = next(iter(full or ranks), None)
            if first is None or self._recurs(first):
                return None
            return TableHeader(self._lines[first], self._cells[first], None, len(self._lines) == first + 1)
        return self._with_second(max(ranks, key=lambda index: (not has_values(self._cells[index]), ranks[index])))

    def width_below(self, header: TableHeader) -> int:
        """Return the usual width of the records below a header, up to any further header."""
        below = range(self._lines.index(header.line) + 1, len(self._lines))[:_COMPARED]
        records = takewhile(lambda index: not _VALUES.isdisjoint(self._kinds_of(index)), below)
        return usual_width([self._lines[index] for index in records]) or self.width

    def column_kinds(self, header: TableHeader | None) -> list[CellKind]:
        """Return the usual kind of each column."""
        return self._kinds_from(self._lines.index(header.line) + 1 if header else 0)

    def _kinds_of(self, index: int) -> list[CellKind]:
        if index not in self._kinds:
            self._kinds[index] = list(map(kind_of_cell, self._cells[index]))
        return self._kinds[index]

    def _kinds_from(self, first: int) -> list[CellKind]:
        rows = map(self._kinds_of, range(first, min(first + _COMPARED, len(self._lines))))
        return [_usual_kind(column) for column in zip_longest(*rows, fillvalue=CellKind.BLANK)]

    def _heads_records(self, index: int) -> bool:
        """Return whether a line of names stands right above records of its width, whatever other tables follow."""
        cells = self._cells[index]
        if len(cells) < 3 or not all(cells) or has_values(cells) or index + 1 == len(self._lines):
            return False
        return len(self._cells[index + 1]) == len(cells) and CellKind.TIME in self._kinds_of(index + 1)

    def _compare(self, index: int) -> tuple[int, int]:
        """Return how many cells of a line are names above values, and how many are values like those below them."""
        kinds = zip(self._kinds_of(index), self._kinds_from(index + 1), strict=False)
        pairs = [(own, below) for own, below in kinds if below in _VALUES and own is not CellKind.BLANK]
        alike = [own for own, below in pairs if own is below]
        named = [below for own, below in pairs if own is CellKind.WORD or (own, below) == _PIVOT]
        # A header may have a number in it, such as a status or a year. A record may say "unknown" in place of one.
        if set(alike) - {CellKind.NUMBER} or (set(named) == {CellKind.NUMBER} and len(named) < len(alike)):
            return 0, len(alike)
        return len(named), len(alike)

    def _recurs(self, index: int) -> bool:
        """Return whether half of a line's words come again in their columns, which a header's do not."""
        cells = self._cells[index]
        below = [each for each in self._cells[index + 1 :] if each != cells]
        again = {cell for each in below for cell, other in zip(cells, each, strict=False) if cell and cell == other}
        return len(cells) > 2 and 2 * len(again) >= len(cells) - 1

    def _with_second(self, index: int) -> TableHeader:
        line, cells = self._lines[index], self._cells[index]
        if self._is_units(index + 1):
            return TableHeader(line, _joined(cells, self._cells[index + 1], cells), self._lines[index + 1], True)
        above = self._cells[index - 1] if index and self._lines[index - 1].number == line.number - 1 else []
        if sum(map(bool, above)) > 1 and not has_values(above) and (joined := _joined(above, cells, cells)) != cells:
            return TableHeader(line, joined, self._lines[index - 1], True)
        return TableHeader(line, cells, None, True)

    def _is_units(self, index: int) -> bool:
        """Return whether the line below a header belongs to it. One word among numbers may be a record's."""
        if index + 1 < len(self._lines) and self.width > 1 and set(self._kinds_of(index)) == {CellKind.BLANK}:
            return True
        if index + 1 >= len(self._lines) or has_values(self._cells[index]) or self._recurs(index):
            return False
        if self._cells[index] == self._cells[index - 1]:
            return False
        pairs = zip(self._kinds_of(index), self._kinds_from(index + 1), strict=False)
        named = [below for own, below in pairs if own is CellKind.WORD and below in _VALUES]
        return len(named) > 1 or (bool(named) and CellKind.TIME in self._kinds_from(index + 1))


# Dates that head columns of counts.
_PIVOT = (CellKind.TIME, CellKind.NUMBER)
_DECORATION = re.compile(r"""["\ufeff]*(?:sep=.["\t;,]*$|#TYPE |```\w*$|(?=.*[-=]{3})[-=+|:,; \t]+$)""")


def is_decoration(line: TableLine) -> bool:
    """Return whether a line is a program's hint to a spreadsheet, a rule or a fence."""
    return bool(_DECORATION.match(line.raw))


def _usual_kind(column: Sequence[CellKind]) -> CellKind:
    filled = [kind for kind in column if kind is not CellKind.BLANK]
    values = [kind for kind in filled if kind is not CellKind.WORD]
    if not values or 2 * len(values) < len(filled):
        return CellKind.WORD
    return max(dict.fromkeys(values), key=values.count)


def _joined(upper: list[str], lower: list[str], main: list[str]) -> list[str]:
    """Return the names of `main`, with both lines' words wherever it alone does not tell the columns apart."""
    counts = Counter(main)
    width = max(len(upper), len(lower))
    upper, lower, main = (each + [""] * (width - len(each)) for each in (upper, lower, main))
    # A merged cell is saved as its text followed by empty cells.
    groups: list[str] = []
    for cell in upper:
        groups.append(cell or "".join(groups[-1:]))
    names = []
    for index, (group, below, own) in enumerate(zip(groups, lower, main, strict=True)):
        heads_group = main == upper and index + 1 < width and not upper[index + 1] and bool(lower[index + 1])
        unclear = not own or counts[own] > 1 or heads_group
        names.append((f"{group} {below}".strip() if below else upper[index]) if unclear else own)
    return names


def column_names(cells: list[str], least: int) -> list[str]:
    """Return at least `least` names that differ. A column with no name is numbered."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells + [""] * (least - len(cells)), 1):
        name = cell or f"column{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)
