"""Read `journalctl -o export` and `-o verbose`, and give the journal's records the fields of a syslog line."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

from casework.logs.fields import Fields
from casework.logs.formats import syslog
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.system.text import decode

_FORMAT = "journal"
_HEADING = re.compile(r"\S+ (?P<time>\d{4}-\d\d-\d\d \S+ \S+) \[(?P<__CURSOR>s=[^]]+)\]\s*")
_FIELD = re.compile(r"    ([A-Z_][A-Z\d_]*+)=(.*)")
_NAME = re.compile(rb"[A-Z_][A-Z\d_]*+\n")
_LONGEST_VALUE = 1 << 26


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the records of a journal that has a line for each field, or None."""
    if log_file.sample[0].startswith("__CURSOR=s="):
        return ParseResult(_FORMAT, _exported(log_file))
    if any(map(_HEADING.fullmatch, log_file.sample[:3])):
        return ParseResult(_FORMAT, _verbose(log_file), by_line=True)
    return None


def _exported(log_file: LogFile) -> Iterator[LogRecord]:
    """Yield the records of `-o export`. A value with a line end in it follows its name and its length, as bytes."""
    number, fields = 1, Fields()
    with log_file.path.open("rb") as stream:
        for line in chain(stream, [b""]):
            if _NAME.fullmatch(line):
                size = min(int.from_bytes(stream.read(8), "little"), _LONGEST_VALUE)
                line = line.rstrip() + b"=" + stream.read(size + 1)
            if text := decode(line).rstrip("\r\n"):
                name, _, value = text.partition("=")
                fields[name] = value
            elif fields:
                log_file.context.bytes_read = stream.tell()
                yield LogRecord(number, "\n".join(map("=".join, fields.items())), fields, _FORMAT)
                number, fields = number + 1, {}


def _verbose(log_file: LogFile) -> Iterator[LogRecord]:
    first, lines = 0, list[str]()
    for number, line in chain(log_file.lines(), [(0, "")]):
        if lines and line.startswith(" "):
            lines.append(line)
            continue
        if lines and (heading := _HEADING.fullmatch(lines[0])):
            yield LogRecord(first, "\n".join(lines), _listed_fields(lines[1:]) | heading.groupdict(), _FORMAT)
        elif lines and lines[0].startswith("-- "):
            log_file.context.skip_line("of journalctl's own")
        elif lines:
            yield unparsed(first, "\n".join(lines), "not a record of the journal")
        first, lines = number, [line] if line.strip() else []


def _listed_fields(lines: list[str]) -> Fields:
    """Return the fields under a heading. The later lines of a value are indented further."""
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if found := _FIELD.fullmatch(line):
            current = values[found[1]] = []
        current.append((found[2] if found else line).strip())
    return {name: "\n".join(parts) for name, parts in values.items()}


def preparer(log_file: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that adds `host`, `program`, `pid` and `message` to a record."""
    as_syslog = syslog.preparer(log_file)

    def prepare(fields: Fields) -> Fields:
        message = fields.pop("MESSAGE", None) or ""
        # A message with control characters in it comes as a list of bytes.
        with suppress(ValueError, TypeError):
            message = bytes(message).decode(errors="replace") if type(message) is list else message
        program = str(fields.get("SYSLOG_IDENTIFIER") or fields.get("_COMM") or "")
        header = {"host": str(fields.get("_HOSTNAME") or ""), "program": program, "pid": fields.get("_PID")}
        return as_syslog(
            fields | {name: value or None for name, value in header.items()} | {"message": str(message).rstrip()}
        )

    return prepare
