"""Parse Zeek's tab-separated logs, and give its JSON logs the same columns."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest

from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

# The JSON form does not always say which log it is, but each has a field of its own.
_STREAMS = {"conn_state": "conn", "trans_id": "dns", "uri": "http", "cipher": "ssl", "note": "notice", "fuid": "files"}
_ESCAPE = re.compile(r"\\x([0-7][0-9a-f])")


def recognise(log_file: LogFile) -> ParseResult | None:
    fits = any(line.startswith("#separator") for line in log_file.sample[:2])
    return ParseResult("zeek", _rows(log_file), by_line=True) if fits else None


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that names a record's log in `_path`, if the record does not."""

    def prepare(fields: Fields) -> Fields:
        if not fields.get("_path"):
            fields["_path"] = next((log for name, log in _STREAMS.items() if name in fields), None)
        return fields

    return prepare


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    separator, directives = "\t", dict[str, list[str]]()
    for number, line in log_file.non_blank_lines():
        if line.startswith("#separator"):
            separator = _unescaped(line.split()[-1])
        elif line.startswith("#"):
            name, *values = line[1:].rstrip().split(separator)
            directives[name] = values
        elif len(values := line.rstrip(" ").split(separator)) != len(directives.get("fields", ())):
            yield unparsed(number, line, "not as many fields as the #fields line names")
        else:
            yield LogRecord(number, line, _fields(values, directives), "zeek")


def _fields(values: list[str], directives: dict[str, list[str]]) -> Fields:
    null_markers = (*directives.get("unset_field", ["-"]), *directives.get("empty_field", ["(empty)"]))
    fields: Fields = {"_path": "".join(directives.get("path", ()))}
    for name, kind, value in zip_longest(directives["fields"], directives.get("types", ())[: len(values)], values):
        if value in null_markers:
            fields[name] = None
        else:
            fields[name] = value == "T" if kind == "bool" else _unescaped(value) if "\\" in value else value
    return fields


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
