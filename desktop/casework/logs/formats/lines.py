"""Read a log of lines, by the patterns in the format files. Any text that no reader knows is read here too."""

import re
from collections import Counter
from collections.abc import Iterator

from casework.logs.mapping.definitions import FormatCatalog, LogFormat, load_formats
from casework.logs.mapping.recognition import LineMatcher
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

_PLAIN = "text"
_MOST_LINES_IN_A_RECORD = 2000


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the records of a file if at least half of its first lines have a format."""
    catalog = load_formats(log_file.context.formats_folder)
    matcher = LineMatcher(catalog)
    found = [match[0] if (match := matcher.match(line.lstrip("\0"))) else None for line in log_file.sample]
    if not (counts := Counter(filter(None, found))):
        return None
    main = counts.most_common(1)[0][0]
    indented = {line.strip() for line in log_file.head_text.split("\n") if line[:1].isspace()} if main.continues else ()
    misfits = sum(
        not (known or line in indented or any(pattern.fullmatch(line) for pattern in main.skip.values()))
        for line, known in zip(log_file.sample, found, strict=True)
    )
    return ParseResult(_PLAIN, _rows(log_file, catalog, main), by_line=True) if misfits <= counts.total() else None


def plain_text(log_file: LogFile) -> ParseResult:
    """Return each line of a file as a record."""
    catalog = load_formats(log_file.context.formats_folder)
    return ParseResult(_PLAIN, _rows(log_file, catalog, catalog[_PLAIN]), by_line=True)


def _rows(log_file: LogFile, catalog: FormatCatalog, main: LogFormat) -> Iterator[LogRecord]:
    matcher = LineMatcher(catalog, main)
    for number, raw in _joined(log_file, main.continues, matcher):
        text = raw.strip().lstrip("\0")
        if found := matcher.match(text):
            yield LogRecord(number, raw, found[1], found[0].name)
        elif what := next((what for what, pattern in main.skip.items() if pattern.fullmatch(text)), None):
            log_file.context.skip_line(what)
        elif main.name == _PLAIN:
            yield LogRecord(number, raw, {"message": text}, _PLAIN)
        else:
            yield unparsed(number, raw, f"not a line of this format ({main.title})")


def _joined(log_file: LogFile, continues: re.Pattern[str] | None, matcher: LineMatcher) -> Iterator[tuple[int, str]]:
    """Yield each record's first line number and its text, which includes the lines that continue it."""
    if not continues:
        yield from log_file.non_blank_lines()
        return
    first, parts = 0, list[str]()
    for number, line in log_file.non_blank_lines():
        follows = continues.match(line) and number == first + len(parts) and 0 < len(parts) < _MOST_LINES_IN_A_RECORD
        if follows and not ((found := matcher.match(line.strip())) and found[0].priority >= 0):
            parts.append(line)
            continue
        if parts:
            yield first, "\n".join(parts)
        first, parts = number, [line]
    if parts:
        yield first, "\n".join(parts)
