"""Parse a table whose columns are lined up with spaces, as PowerShell's Format-Table, sqlcmd and sqlite3 print it."""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from casework.logs.formats import tabular
from casework.logs.formats.headers import TableLine
from casework.logs.parser import LogFile, ParseResult

_RULE = re.compile(r" *+-{2,}+(?: ++-{2,}+)++ *+")
_HEADER_WITHIN = 8


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the rows of a table whose header has dashes below each name, or None."""
    start = islice(pairwise(filter(str.strip, log_file.head_text.split("\n"))), _HEADER_WITHIN)
    if not any(_column_starts(*each) for each in start):
        return None
    return ParseResult("csv", tabular.rows(_lines(log_file), log_file.context), by_line=True)


def _column_starts(header: str, rule: str) -> list[int]:
    """Return where the dashes of each column begin, or nothing unless the lines are names and a rule below them."""
    runs = [each.span() for each in re.finditer("-+", rule)] if _RULE.fullmatch(rule) else []
    fits = all(header[start:end].strip() and not header[end : end + 1].strip() for start, end in runs)
    # A title of two words may be underlined too.
    return [start for start, _ in runs] if fits and (len(runs) > 2 or "  " in rule) else []


def _lines(log_file: LogFile) -> Iterator[TableLine]:
    starts: list[int] = []
    for (number, line), (_, following) in pairwise(chain(log_file.non_blank_lines(), [(0, "")])):
        starts = _column_starts(line, following) or starts
        if not _RULE.fullmatch(line):
            # A number is aligned to the right, so it may begin before its dashes.
            cuts = [line.rfind(" ", 0, at + 1) + 1 if at < len(line) else at for at in starts[1:]]
            yield tabular.line(number, line, (line[start:end] for start, end in pairwise([0, *cuts, len(line)])))
