"""Read a log of lines, by the patterns in the format files. Any text that no reader knows is read here too."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from casework.logs.mapping.definitions import FormatCatalog, LogFormat, load_formats
from casework.logs.mapping.recognition import PLAIN, LineMatcher
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

_MOST_LINES_IN_A_RECORD = 2000
_ISO_DAY = re.compile(r" (\d{4}-\d\d-\d\d) ")
_LONGEST_SPAN = timedelta(days=240)
# A terminal's colours, modes and window title.
_COLOUR = re.compile(r"\x1b(?:\[\??[\d;]*+[mKhl]|\]0;[^\x07\x1b]*+\x07)")


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the records of a file if at least half of its first lines have a format."""
    catalog = load_formats(log_file.context.formats_folder)
    matcher, sample = LineMatcher(catalog), [cleaned_line(line) for line in log_file.sample]
    found = [match[0] if (match := matcher.match(line)) else None for line in sample]
    if not (counts := Counter(filter(None, found))):
        return None
    main = counts.most_common(1)[0][0]
    head = log_file.head_text.split("\n")
    continuing = {cleaned_line(line) for line in filter(main.continues.match, head)} if main.continues else ()
    misfits = sum(
        not (known or line in continuing or _skipped_as(line, main, catalog))
        for line, known in zip(sample, found, strict=True)
    )
    return ParseResult(PLAIN, _rows(log_file, catalog, main), by_line=True) if misfits <= counts.total() else None


def plain_text(log_file: LogFile) -> ParseResult:
    """Return each line of a file as a record."""
    catalog = load_formats(log_file.context.formats_folder)
    return ParseResult(PLAIN, _rows(log_file, catalog, catalog[PLAIN]), by_line=True)


def cleaned_line(line: str) -> str:
    """Return a line without the zeros that a crash leaves, a terminal's colours, or a web page's no-break spaces."""
    if not line.isascii():
        line = line.replace("\xa0", " ").replace("\u202f", " ")
    return (_COLOUR.sub("", line) if "\x1b" in line else line).strip().lstrip("\0")


def _skipped_as(text: str, main: LogFormat, catalog: FormatCatalog) -> str | None:
    """Return the words for a line that is not a record, or None. In plain text, every line is a record."""
    patterns = () if main.name == PLAIN else (*main.skip.items(), *catalog["prefix"].skip.items())
    return next((what for what, pattern in patterns if pattern.fullmatch(text)), None)


def _rows(log_file: LogFile, catalog: FormatCatalog, main: LogFormat) -> Iterator[LogRecord]:
    # A prefix, or key=value pairs, do not say what the other lines of the file must look like.
    is_open = main.priority < 0 or main.name == PLAIN
    matcher = LineMatcher(catalog, *dict.fromkeys([main, catalog[PLAIN]] if is_open else [main]))
    for number, raw in _joined(log_file, main.continues, matcher):
        text = cleaned_line(raw)
        if found := matcher.match(text):
            yield LogRecord(number, raw, found[1], found[0].name)
        elif what := _skipped_as(text, main, catalog):
            log_file.context.skip_line(what)
            _learn_year(text, log_file)
        elif is_open:
            yield LogRecord(number, raw, {"message": text}, PLAIN)
        else:
            yield unparsed(number, raw, f"not a line of this format ({main.title})")


def _learn_year(heading: str, log_file: LogFile) -> None:
    """Take the year from a heading that gives the log's first and last days, if those are close enough to settle it."""
    with suppress(ValueError):
        first, last = map(date.fromisoformat, _ISO_DAY.findall(heading))
        if timedelta() <= last - first <= _LONGEST_SPAN:
            log_file.context.timestamps.years.saw(first + (last - first) / 2)


def _joined(log_file: LogFile, continues: re.Pattern[str] | None, matcher: LineMatcher) -> Iterator[tuple[int, str]]:
    """Yield each record's first line number and its text, which includes the lines that continue it."""
    if not continues:
        yield from log_file.non_blank_lines()
        return
    first, parts = 0, list[str]()
    for number, line in log_file.non_blank_lines():
        if parts and continues.match(line) and number - first < _MOST_LINES_IN_A_RECORD:
            found = matcher.match(cleaned_line(line))
            if not found or found[0].priority < 0:
                parts += [""] * (number - first - len(parts)) + [line]
                continue
        if parts:
            yield first, "\n".join(parts)
        first, parts = number, [line]
    if parts:
        yield first, "\n".join(parts)
