"""Find the header and the records in rows of cells, which may have a title above them and a total below."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from casework.logs.fields import Fields
from casework.logs.parser import LoadContext, LogRecord, unparsed

SAMPLED = 200
_HEADER_WITHIN = 30
# A number, a date, a time or an address: text that is never the name of a column.
_VALUE = re.compile(
    r"[+-]?\d[\d\s.,:/+TZ-]*(?:[AP]M|UTC)?|[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}"
    r"|(?:\d\d?[ /-]\w{3,9}[ /-]\d{4}|\w{3,9} \d\d?, \d{4}|(?:\w{3} ){0,2}[\d /.-]{1,10}[ T]\d\d?:\d\d:\d\d).*"
)
_TIME = re.compile(r".*\d(?:[-/.]\d\d?[-/.]|:\d\d:)\d|.*\w{3} \d{4}")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)


class TableLine(NamedTuple):
    """One line of a table, split into cells."""

    number: int
    raw: str
    # Stripped, and with no empty ones at the end. None if the line could not be split.
    cells: list[str] | None


def line(number: int, raw: str, cells: Iterable[str]) -> TableLine:
    """Return a `TableLine` whose cells are stripped, without the empty cells at its end."""
    stripped = [cell.replace("\xa0", " ").strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return TableLine(number, raw, stripped)


def header_of(sample: Sequence[TableLine]) -> TableLine | None:
    """Return the header, or None.

    Of the lines of words above the first values, it has the most different words. A title has fewer.
    """
    usual = _usual_width(sample)
    candidates = []
    for each in sample[:_HEADER_WITHIN]:
        if not (filled := list(filter(None, each.cells or ()))):
            continue
        if not any(map(_VALUE.fullmatch, filled)):
            candidates += [each] if 2 * len(filled) > usual else []
        elif candidates or (len(each.cells or ()) >= usual > 2):
            break
    else:
        # If every line has only words, a record may have more of them than the header, so take the first full line.
        candidates = [each for each in candidates if len(each.cells or ()) >= usual][:1] or candidates
    return max(candidates, key=lambda each: len(set(filter(None, each.cells or ()))), default=None)


def _usual_width(sample: Sequence[TableLine]) -> int:
    widths = Counter(len(each.cells) for each in sample if each.cells)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def rows(lines: Iterator[TableLine], context: LoadContext, *, aligned: bool = False) -> Iterator[LogRecord]:
    """Yield the records of a table.

    `aligned` means that cells cannot shift, as in a spreadsheet. Otherwise an extra cell may come from a stray
    separator, so that row is left unparsed.
    """
    sample = list(islice(lines, SAMPLED))
    widest = max((len(each.cells or ()) for each in sample), default=0)
    if header := header_of(sample):
        # Event Viewer gives its last column no name.
        names = _names(header.cells or [], widest if aligned else _usual_width(sample))
        if len(names) > len(header.cells or ()):
            context.note("The rows have more cells than the header, so the last columns are numbered.")
    else:
        names = _names([], widest)
        context.note("No header was found, so the columns are numbered.")
    body = (each for each in chain(sample, lines) if each.cells != [])
    for position, (this, following) in enumerate(pairwise(chain(_below(body, header, context), [None]))):
        assert this is not None
        if (what := _non_record_reason(this, following, header, position)) is not None:
            context.skip_line(what)
        elif this.cells is None:
            yield unparsed(this.number, this.raw, "a quote that is never closed")
        elif len(this.cells) > len(names):
            yield unparsed(this.number, this.raw, "more cells than the header has")
        else:
            fields: Fields = {name: cell or None for name, cell in zip_longest(names, this.cells)}
            yield LogRecord(this.number, this.raw, fields)


def _below(lines: Iterable[TableLine], header: TableLine | None, context: LoadContext) -> Iterator[TableLine]:
    for each in lines:
        if header and each.number < header.number:
            context.skip_line("above the header")
        elif each is not header:
            yield each


def _non_record_reason(
    this: TableLine, following: TableLine | None, header: TableLine | None, position: int
) -> str | None:
    """Return why a line is not a record, or None if it is one.

    The tests are strict, since a record may say "total" too.
    """
    cells = this.cells or []
    if header and cells == header.cells:
        return "repeating the header"
    if following is None and (this.raw.strip() == "```" or _is_total(cells)):
        return "below the table, such as a total"
    if position == 0 and header and following and cells and not any(re.search(r"\d", cell) for cell in cells):
        return "of units below the header" if any(map(_TIME.match, following.cells or ())) else None
    return None


def _is_total(cells: list[str]) -> bool:
    label, *rest = list(filter(None, cells)) or [""]
    return bool(_TOTAL.fullmatch(label)) and all(_VALUE.fullmatch(cell) and not _TIME.match(cell) for cell in rest)


def _names(cells: list[str], least: int) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells + [""] * (least - len(cells)), 1):
        names[f"{cell}_{number}" if cell in names else cell or f"column{number}"] = None
    return list(names)
