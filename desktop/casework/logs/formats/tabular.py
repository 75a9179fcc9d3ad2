"""Find the records in rows of cells, which may have a title above them, a total below, and further headers between."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest

from casework.logs.fields import Fields
from casework.logs.formats.headers import (
    CellKind,
    TableHeader,
    TableLine,
    TableStart,
    column_names,
    has_values,
    is_decoration,
    kind_of_cell,
)
from casework.logs.parser import LoadContext, LogRecord, unparsed

SAMPLED = 200
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
_ROW_COUNT = re.compile(r"\(\d+ rows?(?: affected)?\)|\d+ (?:rows?|row\(s\)) (?:in set|selected|returned)\b.{0,40}")
_DIGITS = frozenset("0123456789")
_END = TableLine(0, "", None)


def line(number: int, raw: str, cells: Iterable[str]) -> TableLine:
    """Return a `TableLine` whose cells are stripped, without the empty cells at its end."""
    if not raw.isascii():
        # Where files were joined, each one's byte-order mark is in the middle of the text.
        cells = (cell.replace("\xa0", " ").lstrip("\ufeff") for cell in cells)
    stripped = list(map(str.strip, cells))
    while stripped and not stripped[-1]:
        stripped.pop()
    return TableLine(number, raw, stripped)


def rows(lines: Iterator[TableLine], context: LoadContext, *, aligned: bool = False) -> Iterator[LogRecord]:
    """Yield the records of a table.

    `aligned` means that cells cannot shift, as in a spreadsheet. Otherwise an extra cell may come from a stray
    separator, so that row is left unparsed.
    """
    sample = list(islice(lines, SAMPLED))
    table = _Table(sample, context, aligned)
    body = filter(_is_filled, chain(table.below_header(sample), lines, [_END]))
    names, width, marker, known = table.names, len(table.names), table.marker, table.known
    for this, following in pairwise(body):
        cells = this.cells
        # Nearly every line passes this quick test, which no header, title or total does.
        usual = (
            cells
            and marker < len(cells) <= width
            and (cells[marker][:1] in _DIGITS if marker >= 0 else len(cells) > 1 and known.isdisjoint(cells))
            and following is not _END
            and cells[-1][:3] != "---"
        )
        if not usual:
            if (what := table.non_record_reason(this, following)) is not None:
                context.skip_line(what)
            elif why := table.fault(this):
                yield unparsed(this.number, this.raw, why)
            names, width, marker, known = table.names, len(table.names), table.marker, table.known
            if what is not None or why:
                continue
        assert cells is not None
        fields: Fields = dict(zip_longest(names, [cell or None for cell in cells] if "" in cells else cells))
        yield LogRecord(this.number, this.raw, fields)


def _is_filled(each: TableLine) -> bool:
    return each.cells != []


class _Table:
    """The columns of the table that is being read. They change where another export follows in the same file."""

    def __init__(self, sample: Sequence[TableLine], context: LoadContext, aligned: bool) -> None:
        self._context = context
        start = TableStart(sample)
        self._header: TableHeader | None = start.header()
        self._may_widen = aligned or not self._header
        # The lines above the records, which come again where exports were joined.
        self._headings: dict[tuple[str, ...], str] = {}
        cells = self._header.cells if self._header else []
        widest = max((len(each.cells or ()) for each in sample), default=0)
        # Event Viewer gives its last column no name.
        least = start.width_below(self._header) if self._header and not aligned else widest
        self._set_columns(cells, least, start.column_kinds(self._header))
        if not self._header:
            context.note("No header was found, so the columns are numbered.")
        elif len(self.names) > len(cells):
            context.note("The rows have more cells than the header, so the last columns are numbered.")
        if self._header and not self._header.is_certain and len(cells) > 1:
            context.note("The table has only words, so its first row is taken for the header.")

    def _set_columns(self, cells: list[str], least: int, kinds: list[CellKind]) -> None:
        self.names = column_names(cells, least)
        self.known = frozenset(cells) - {""}
        self._kinds = kinds
        # The column of times, in which a record has a digit and a header or a total has none. -1 if there is none.
        self.marker = kinds.index(CellKind.TIME) if CellKind.TIME in kinds else -1

    def below_header(self, sample: Sequence[TableLine]) -> Iterator[TableLine]:
        """Yield the lines of the sample that follow the header, and count those above it."""
        header = self._header
        for each in filter(_is_filled, sample):
            if header and each is header.second:
                self._skip_heading(each, "of units or further names beside the header")
            elif header and each.number < header.line.number:
                self._skip_heading(each, "above the header")
            elif not header or each is not header.line:
                yield each

    def _skip_heading(self, heading: TableLine, what: str) -> None:
        self._headings[tuple(heading.cells or ())] = what
        self._context.skip_line(what)

    def fault(self, this: TableLine) -> str | None:
        """Return why a record cannot be parsed, or None. More columns are added if cells cannot have shifted."""
        if this.cells is None:
            return "a quote that is never closed"
        if len(this.cells) > len(self.names):
            if not self._may_widen:
                return "more cells than the header has"
            self.names = column_names(self.names, len(this.cells))
        return None

    def non_record_reason(self, this: TableLine, following: TableLine) -> str | None:
        """Return why a line is not a record, or None if it is one.

        The tests are strict, since a record may say "total" too.
        """
        if not (cells := this.cells):
            return None
        if len(self.names) > 1 and len(cells) > self.marker >= 0 and kind_of_cell(cells[self.marker]) is CellKind.TIME:
            return None
        if self._header and cells == self._header.line.cells and self.known.issuperset(filter(None, cells)):
            return "repeating the header"
        if what := self._headings.get(tuple(cells)):
            return what
        if is_decoration(this):
            return "with no data, such as a rule"
        if (following is _END or self.marker >= 0) and (_is_total(cells) or _ROW_COUNT.fullmatch(this.raw.strip())):
            return "below the table, such as a total"
        if self._is_new_header(cells, following.cells or []):
            self._set_columns(cells, 0, list(map(kind_of_cell, following.cells or ())))
            self._header = TableHeader(this, cells, None, True)
            self._context.note("The file holds several tables, each of which is read by its own header.")
            return "with the header of a further table"
        return None

    def _is_new_header(self, cells: list[str], below: list[str]) -> bool:
        """Return whether a line is the header of another export, whose columns differ."""
        if len(set(cells)) < max(2, len(cells) - 1) or has_values(cells):
            return False
        shared = len(self.known.intersection(cells))
        if shared > 1 and 2 * shared >= min(len(cells), len(self.known)):
            return True
        # With few names in common, the shape must show it: a record with no time has the columns of the others.
        kinds = list(map(kind_of_cell, below))
        reshaped = len(below) != len(self._kinds) or kinds != self._kinds
        fits = len(below) == len(cells) and CellKind.TIME in kinds and all(cells)
        moved = fits and (len(cells) != len(self.names) or kinds.index(CellKind.TIME) != self.marker)
        return self.marker >= 0 and fits and (moved or (reshaped and shared > 0))


def _is_total(cells: list[str]) -> bool:
    label, *rest = filter(None, cells)
    return bool(_TOTAL.fullmatch(label)) and all(kind_of_cell(cell) is CellKind.NUMBER for cell in rest)
