"""Parse any other text: each line is a row, with a time if the line begins with one."""

import re
from collections.abc import Iterator

from casework.logs.parser import LogFile, LogFormat, LogRecord, ParseResult

FORMAT = LogFormat("text", "plain text")
_DATE = r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{4}|(?:\w{3} )?\w{3} +\d\d?(?:,? \d{4})?|\d\d?[ /-]\w{3}[ /-]\d{4}"
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M\b)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d)\b)?"
_TIME = re.compile(rf"\[?((?:{_DATE})[T :]{_CLOCK}(?: \d{{4}}(?=\]))?)")


def recognise(log_file: LogFile) -> ParseResult:
    return ParseResult(FORMAT, _rows(log_file))


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    read = log_file.context.timestamps.read
    for number, line in log_file.non_blank_lines():
        yield LogRecord(number, line, read(found[1]) if (found := _TIME.match(line)) else None, {})
