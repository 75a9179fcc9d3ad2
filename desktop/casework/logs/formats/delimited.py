"""Parse CSV and TSV files, whichever of the usual separators they use."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from casework.logs.formats import tabular
from casework.logs.parser import LogFile, LogRecord, ParseResult
from casework.system.text import LONGEST_LINE

_SEPARATORS = "\t;,|"
_MOST_LINES_IN_A_RECORD = 2000
_ONLY_NAMES = re.compile(r'[\w ."@-]+(?:[\t;,|][\w ."@-]*)+')


def recognise_by_header(log_file: LogFile) -> ParseResult | None:
    """Recognise a table only if its first line is clearly a header.

    This is tried before the formats of lines. A SIEM's export has another log's lines in a column, and would be
    mistaken for that log.
    """
    return recognise(log_file) if _ONLY_NAMES.fullmatch(log_file.sample[0]) else None


def recognise(log_file: LogFile) -> ParseResult | None:
    csv.field_size_limit(LONGEST_LINE)
    score, separator = max(((_score(log_file, each), each) for each in _SEPARATORS), key=lambda pair: pair[0])
    return ParseResult("csv", _rows(separator, log_file), by_line=True) if score[0] else None


def _score(log_file: LogFile, separator: str) -> tuple[int, float, int]:
    """Return how well a separator fits, as a grade, the share of lines with the usual width, and that width.

    The grade is 2 for a table with a header, 1 for a table without one, and 0 for no table.
    """
    head = log_file.head_text.split("\n")
    sample = [each for each in islice(_lines(enumerate(head, 1), separator), tabular.SAMPLED) if each.cells]
    header = tabular.header_of(sample)
    body = [each for each in sample if not header or each.number >= header.number]
    counts = Counter(_width(each, separator) for each in body)
    width, lines = max(counts.items(), key=lambda pair: pair[::-1], default=(0, 0))
    share = lines / max(1, len(body))
    if header and len(header.cells or ()) > 1 and width > 1 and share >= 0.5 and not _is_prose(header):
        return 2, round(share, 1), width
    # An error log's lines have commas too, but begin with a sentence.
    sentences = sum(len(each.cells[0].split()) > 6 for each in body if each.cells)
    return int(width > 2 and share > 0.9 and lines > 1 and 2 * sentences < lines), round(share, 1), width


def _is_prose(header: tabular.TableLine) -> bool:
    cells = header.cells or []
    sentences = sum(len(cell.split()) > 4 or cell[:1].isdigit() for cell in cells)
    return 2 * sentences >= len(cells) or any(len(cell) > 60 and cell[:4].isdigit() for cell in cells)


def _width(line: tabular.TableLine, separator: str) -> int:
    """Return the number of cells in a line, including the empty ones at its end."""
    return len(line.cells or ()) + line.raw[len(line.raw.rstrip(f'{separator} "')) :].count(separator)


def _rows(separator: str, log_file: LogFile) -> Iterator[LogRecord]:
    return tabular.rows(_lines(log_file.lines(), separator), log_file.context)


def _lines(lines: Iterator[tuple[int, str]], separator: str) -> Iterator[tabular.TableLine]:
    """Yield each record split into cells.

    After a quote that is never closed, the following lines are read again, so that no record is lost.
    """
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def following() -> tuple[int, str] | None:
        return again.popleft() if again else next(lines, None)

    def record(text: str) -> Iterator[str]:
        yield f"{text}\n"
        while len(taken) < _MOST_LINES_IN_A_RECORD and (more := following()):
            taken.append(more)
            yield f"{more[1]}\n"

    while first := following():
        number, text = first
        if '"' not in text:
            yield tabular.line(number, text, text.split(separator))
            continue
        taken.clear()
        try:
            cells = next(csv.reader(record(text), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            again.extendleft(reversed(taken))
            yield (
                tabular.TableLine(number, text, None)
                if taken or text.count('"') % 2
                else _leniently(number, text, separator)
            )
        else:
            yield tabular.line(number, "\n".join([text, *(more for _, more in taken)]), cells)


def _leniently(number: int, text: str, separator: str) -> tabular.TableLine:
    """Split a line that has a space after a closing quote, or a carriage return inside it."""
    return tabular.line(
        number, text, next(csv.reader([text.replace("\r", " ")], delimiter=separator, skipinitialspace=True))
    )
