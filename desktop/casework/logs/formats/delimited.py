"""Parse CSV and TSV files, whichever of the usual separators they use."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from itertools import count, islice, repeat
from operator import add
from typing import NamedTuple

from casework.logs.formats import tabular
from casework.logs.formats.headers import CellKind, TableHeader, TableLine, TableStart, is_decoration, kind_of_cell
from casework.logs.parser import LogFile, LogRecord, ParseResult
from casework.system.text import LONGEST_LINE

_SEPARATORS = "\t;,|"
# What splits no line, for a table of one column.
_NO_SEPARATOR = "\x1f"
_MOST_LINES_IN_A_RECORD = 2000
_SCORED = 60
_TITLE_LINES = 8
_ONLY_NAMES = re.compile(r"(?!.*\d:\d\d:\d)[\w .\"@#()\[\]/+:%-]++(?:[\t;,|][\w .\"@#()\[\]/+:%-]*+)++")
_IN_SINGLE_QUOTES = re.compile(r"'[^']*+'(?:([\t;,|]) ?'[^']*+')++")
_DECLARED = re.compile(r'"?sep=(.)["\t;,]*$', re.IGNORECASE)
# A separator in quotes or brackets, as in a user agent or JSON, does not show that a line is a row of cells.
_ENCLOSED = re.compile(r'"[^"]*+"|\([^()]*+\)|\[[^\[\]]*+\]|\{[^{}]*+\}')
_COMMA_IN_A_TIME = re.compile(r"[^,]{0,40}:\d\d,\d{3}[ \]]")
_MARK_BEFORE_A_QUOTE = '\ufeff"'


class _Fit(NamedTuple):
    """How well a separator fits a file. The better fit is the greater."""

    # 2 for a table with a header, 1 for a table without one, and 0 for no table.
    grade: int
    # The share of the lines that have the usual width.
    share: float
    width: int
    separator: str
    header_width: int = 0


def recognise_by_header(log_file: LogFile) -> ParseResult | None:
    """Recognise a table only if it clearly has a header.

    This is tried before the formats of lines. A SIEM's export has another log's lines in a column, and would be
    mistaken for that log.
    """
    start = log_file.sample[:_TITLE_LINES]
    if _DECLARED.match(start[0]) or start[0].startswith("#TYPE "):
        return recognise(log_file)
    if quoted := _IN_SINGLE_QUOTES.fullmatch(start[0]):
        return ParseResult("csv", tabular.rows(_single_quoted(quoted[1], log_file), log_file.context), by_line=True)
    if start[0].startswith(("{", "[")) or not any(map(_ONLY_NAMES.fullmatch, start)):
        return None
    fit = _best_fit(log_file)
    clear = _ONLY_NAMES.fullmatch(start[0]) or (fit.share >= 0.7 and fit.width == fit.header_width)
    return _result(fit.separator, log_file) if fit.grade == 2 and clear else None


def recognise(log_file: LogFile) -> ParseResult | None:
    if declared := _DECLARED.match(log_file.sample[0]):
        return None if declared[1] == '"' else _result(declared[1], log_file)
    if (fit := _best_fit(log_file)).grade:
        return _result(fit.separator, log_file)
    return _result(_NO_SEPARATOR, log_file) if _is_one_column(log_file) else None


def _result(separator: str, log_file: LogFile) -> ParseResult:
    return ParseResult("csv", _rows(separator, log_file), by_line=True)


def _best_fit(log_file: LogFile) -> _Fit:
    fits = (_fit(log_file, each) for each in _SEPARATORS if each in log_file.head_text)
    return max(fits, key=lambda fit: fit[:3], default=_Fit(0, 0, 0, ""))


def _sample(log_file: LogFile, separator: str) -> list[TableLine]:
    lines = (each for each in _lines([log_file.head_text], separator) if each.cells and not is_decoration(each))
    return list(islice(lines, _SCORED))


def _fit(log_file: LogFile, separator: str) -> _Fit:
    sample = _sample(log_file, separator)
    widths = {each.number: _width(each, separator) for each in sample}
    if max(widths.values(), default=0) < 2:
        return _Fit(0, 0, 0, separator)
    header = (start := TableStart(sample)).header()
    body = [each for each in sample if not header or each.number >= header.line.number]
    counts = Counter(widths[each.number] for each in body)
    width, lines = max(counts.items(), key=lambda pair: pair[::-1])
    share = lines / len(body)
    if header and widths[header.line.number] > 1 and width > 1 and not _is_prose(header, start):
        # Some programs leave out the empty cells at the end of a row, and joined exports differ in width.
        split = sum(number for each, number in counts.items() if each > 1) / len(body)
        if share >= 0.5 or (header.is_certain and split > 0.9):
            return _Fit(2, round(share, 1), width, separator, widths[header.line.number])
    # An error log's lines have commas too, but begin with a sentence.
    sentences = sum(len(each.cells[0].split()) > 6 for each in body if each.cells)
    is_table = width > 2 and share > 0.9 and lines > 1 and 2 * sentences < lines
    return _Fit(int(is_table), round(share, 1), width, separator)


def _is_prose(header: TableHeader, start: TableStart) -> bool:
    cells = header.line.cells or []
    # The name of a column of times is long if it includes the zone.
    above_times = {cell for cell, kind in zip(cells, start.column_kinds(header), strict=False) if kind is CellKind.TIME}
    sentences = sum(
        len(cell.split()) > (12 if cell in above_times else 4) or (cell[:1].isdigit() and not header.is_certain)
        for cell in cells
    )
    return 2 * sentences >= len(cells) or any(len(cell) > 60 and cell[:4].isdigit() for cell in cells)


def _width(line: TableLine, separator: str) -> int:
    """Return the number of cells in a line, including the empty ones at its end, or 1 if it is no row of cells."""
    if separator not in _ENCLOSED.sub("", line.raw) or (separator == "," and _COMMA_IN_A_TIME.match(line.raw)):
        return 1
    return len(line.cells or ()) + line.raw[len(line.raw.rstrip(f'{separator} "')) :].count(separator)


def _is_one_column(log_file: LogFile) -> bool:
    """Return whether a file is a name above a list of values. A list of words cannot be told from text."""
    if log_file.sample[0].startswith("#TYPE "):
        return True
    if len(log_file.sample[0].split()) > 4 or len(sample := _sample(log_file, _NO_SEPARATOR)) < 2:
        return False
    name, *values = (each.cells[0] for each in sample if each.cells)
    if kind_of_cell(name) is not CellKind.WORD or not name[0].isalpha():
        return False
    kinds = [kind for value in values if (kind := kind_of_cell(value)) is CellKind.TIME or " " not in value]
    quoted = all(each.raw.startswith('"') and each.raw.endswith('"') for each in sample)
    return quoted or sum(kind is not CellKind.WORD for kind in kinds) > 0.9 * len(values)


def _rows(separator: str, log_file: LogFile) -> Iterator[LogRecord]:
    return tabular.rows(_lines(log_file.text_blocks(), separator), log_file.context)


def _single_quoted(separator: str, log_file: LogFile) -> Iterator[TableLine]:
    csv.field_size_limit(LONGEST_LINE)
    for number, text in log_file.non_blank_lines():
        reader = csv.reader([text.replace("\r", " ")], delimiter=separator, quotechar="'", skipinitialspace=True)
        yield tabular.line(number, text, next(reader))


def _lines(blocks: Iterable[str], separator: str) -> Iterator[TableLine]:
    """Yield each record split into cells, from blocks of whole lines."""
    csv.field_size_limit(LONGEST_LINE)
    first, left = 1, list[str]()
    for block in blocks:
        if _MARK_BEFORE_A_QUOTE in block:
            block = block.replace(_MARK_BEFORE_A_QUOTE, '"')
        lines = left + block.split("\n")[:-1]
        if left or '"' in block:
            done = yield from _quoted_lines(lines, first, separator, final=False)
        else:
            yield from map(tabular.line, count(first), lines, map(str.split, lines, repeat(separator)))
            done = len(lines)
        first, left = first + done, lines[done:]
    yield from _quoted_lines(left, first, separator, final=True)


def _quoted_lines(lines: list[str], first: int, separator: str, *, final: bool) -> Generator[TableLine, None, int]:
    """Yield the records in some lines, and return how many lines they took. The rest begin a record that goes on.

    After a quote that is never closed, the following lines are read again, so that no record is lost.
    """
    at, line = 0, tabular.line
    while at < len(lines):
        start, window = at, lines[at : at + _MOST_LINES_IN_A_RECORD]
        reader = csv.reader(map(add, window, repeat("\n")), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                end = start + reader.line_num
                yield line(first + at, lines[at] if end == at + 1 else "\n".join(lines[at:end]), cells)
                at = end
        except csv.Error:
            if reader.line_num == len(window) and at > start:
                continue
            if reader.line_num == len(window) < _MOST_LINES_IN_A_RECORD and not final:
                break
            unclosed = start + reader.line_num > at + 1 or lines[at].replace('\\"', "").count('"') % 2
            yield TableLine(first + at, lines[at], None) if unclosed else _leniently(first + at, lines[at], separator)
            at += 1
    return at


def _leniently(number: int, text: str, separator: str) -> TableLine:
    """Split a line that has a space after a closing quote, a carriage return, or quotes escaped by backslashes."""
    repaired = re.sub(rf'\\"(?!{re.escape(separator)}"|$)', '""', text.replace("\r", " "))
    return tabular.line(number, text, next(csv.reader([repaired], delimiter=separator, skipinitialspace=True)))
