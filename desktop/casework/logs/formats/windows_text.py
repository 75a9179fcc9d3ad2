"""Parse Windows events as text: wevtutil's, PowerShell's lists, Splunk's classic form, and Event Viewer's copies."""

import re
from collections.abc import Iterator

from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult

_MOST_LINES_IN_AN_EVENT = 20_000
_SPLUNK_TIME = r"\d{1,4}[/.-]\d\d?[/.-]\d{2,4} \d\d?:\d\d:\d\d(?:\.\d+)?(?: [AP]M)?"
# What a file begins with, and the first line of each event.
_LAYOUTS = (
    (re.compile(r"Event\[\d+\]:?\s+Log Name:"), re.compile(r"Event\[\d+\]:?\s*$")),
    (re.compile(rf"{_SPLUNK_TIME}\s++LogName="), re.compile(rf"{_SPLUNK_TIME}\s*$")),
    (re.compile(r"Log Name: .*\nSource: .*\nDate: "), re.compile(r"Log Name: {2}")),
)
_PROPERTY = re.compile(r"(\w+ *) :(?: |$)(.*)")
_LIST_SIGNS = ({"Id", "ProviderName", "TimeCreated"}, {"InstanceId", "Source", "TimeGenerated"})
_HEADER = re.compile(r"^ *([A-Za-z][A-Za-z ]{0,30})[:=] *(.*)$", re.MULTILINE)
_MESSAGE = re.compile(r"^(?:Message=| *Description:)", re.MULTILINE)


def recognise(log_file: LogFile) -> ParseResult | None:
    text = log_file.head_text.lstrip()
    start = next((start for beginning, start in _LAYOUTS if beginning.match(text)), None)
    if not start and (first := _PROPERTY.match(log_file.sample[0])):
        names = {found[1].strip() for line in text.split("\n") if (found := _PROPERTY.match(line))}
        start = re.compile(rf"{first[1]} :") if any(signs <= names for signs in _LIST_SIGNS) else None
    return ParseResult("windows", _rows(log_file, start), by_line=True) if start else None


def _rows(log_file: LogFile, start: re.Pattern[str]) -> Iterator[LogRecord]:
    first, lines = 0, list[str]()
    for number, line in log_file.lines():
        if lines and (start.match(line) or len(lines) >= _MOST_LINES_IN_AN_EVENT):
            yield _row(first, lines)
            lines = []
        if lines or line.strip():
            first = first if lines else number
            lines.append(line)
    if lines:
        yield _row(first, lines)


def _row(number: int, lines: list[str]) -> LogRecord:
    raw = "\n".join(lines).rstrip()
    return LogRecord(number, raw, {"EventText": raw}, "windows")


def text_fields(text: str) -> Fields:
    """Return the labelled values of one event as text, with its rendered message as `Message`."""
    text = text.replace("\r\n", "\n").replace("\0", "")
    if _PROPERTY.match(text):
        return _properties(text)
    header, *message = _MESSAGE.split(text, maxsplit=1)
    if message and header.startswith("Log Name:") and (xml := message[0].partition("\nEvent Xml:\n")[2]):
        return {"EventXml": xml}
    fields: Fields = {
        name: None if value.strip() == "N/A" else value.strip() for name, value in _HEADER.findall(header)
    }
    if time := re.match(_SPLUNK_TIME, header):
        fields["Date"] = time[0]
    return fields | {"Message": "".join(message).strip()}


def _properties(text: str) -> Fields:
    """Return the values of Format-List. A value's further lines are indented as far as its first."""
    values: dict[str, list[str]] = {}
    lines, indent = list[str](), 0
    for line in text.split("\n"):
        if found := _PROPERTY.match(line):
            lines = values[found[1].strip()] = [found[2]]
            indent = len(found[1]) + len(" : ")
        elif lines and lines[-1].endswith(" ") and ":" not in line and line[indent : indent + 1].strip():
            # PowerShell wraps a long line after a space.
            lines[-1] += line[indent:]
        else:
            lines.append(line[indent:])
    return {name: "\n".join(lines).strip() for name, lines in values.items()}
