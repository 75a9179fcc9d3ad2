"""Read records with named fields, from JSON or a table, and detect their service and their time field."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from casework.logs.formats import cloud, journal, zeek
from casework.logs.formats.cloud import key
from casework.logs.parser import Fields, LoadContext, LogFile, LogFormat, LogRecord, ParseResult, unparsed
from casework.logs.timestamps import Time, TimestampParser
from casework.system.home import resource_table

_DEEPEST = 4
_SAMPLED = 50
# The rank of a field whose name does not suggest a time.
_UNNAMED = 1000
# Microsoft 365's exports and `aws cloudtrail lookup-events` have the whole record in one field, as JSON.
_ENVELOPES = ("AuditData", "CloudTrailEvent")


def flattened(value: dict[str, Any], prefix: str = "", depth: int = 1) -> Fields:
    """Return {"a": {"b": 1}} as {"a.b": 1}. Lists, and objects that are nested too deep, stay JSON."""
    fields: Fields = {}
    for name, inner in value.items():
        if type(inner) is dict and depth < _DEEPEST:
            fields |= flattened(inner, f"{prefix}{name}.", depth + 1)
        else:
            fields[prefix + name] = msgspec.json.encode(inner).decode() if type(inner) in (dict, list) else inner
    return fields


def parse(log_file: LogFile, default_format: LogFormat, read: Callable[[LogFile], Iterator[LogRecord]]) -> ParseResult:
    """Return the format that the records show, or else `default_format`, and the records with their times.

    `read` yields the records without times. It is called twice: first for a sample, on a copy whose notes are
    discarded.
    """

    def rows(source: LogFile) -> Iterator[LogRecord]:
        return map(_unwrap_envelope, read(source))

    trial = replace(log_file, context=LoadContext(log_file.context.options))
    sample = [row.fields for row in islice(rows(trial), _SAMPLED) if row.fields]
    names, timestamps = {name for fields in sample for name in fields}, log_file.context.timestamps
    if journal.TIME in names:
        return ParseResult(
            journal.FORMAT,
            _with_times(rows(log_file), lambda f: timestamps.read(f.pop(journal.TIME, None)), journal.interpret),
        )
    if zeek.TIME in names and names & {"id.orig_h", "_path", "fuid"}:
        return ParseResult(
            zeek.FORMAT, _with_times(rows(log_file), lambda f: timestamps.read(f.pop(zeek.TIME, None)), zeek.interpret)
        )
    if service := cloud.known_by(names, timestamps):
        return ParseResult(service.format, _with_times(rows(log_file), service.time, service.interpret))
    return ParseResult(
        default_format,
        _with_times(rows(log_file), _time_finder(sample, trial.context.timestamps, timestamps), lambda f: f),
    )


def _unwrap_envelope(row: LogRecord) -> LogRecord:
    for name in _ENVELOPES:
        if isinstance(inner := row.fields.get(name), str) and inner.startswith("{"):
            try:
                fields = flattened(msgspec.json.decode(inner))
            except (msgspec.DecodeError, RecursionError):
                return unparsed(row.record, row.raw, f"its {name} is not a JSON object")
            return row._replace(fields=fields | ({"sheet": row.fields["sheet"]} if "sheet" in row.fields else {}))
    return row


def _with_times(
    rows: Iterable[LogRecord], time: Callable[[Fields], Time], interpret: Callable[[Fields], Fields]
) -> Iterator[LogRecord]:
    for row in rows:
        yield row if row.parse_error else LogRecord(row.record, row.raw, time(row.fields), interpret(row.fields))


def _time_finder(
    sample: Sequence[Fields], trial: TimestampParser, timestamps: TimestampParser
) -> Callable[[Fields], Time]:
    names = list(dict.fromkeys(name for fields in sample for name in fields))
    dates, clocks = ([name for name in names if key(name).removesuffix("utc") == part] for part in ("date", "time"))
    choices: list[tuple[str, ...]] = [(dates[0], clocks[0])] if dates and clocks else []
    choices += [(name,) for name in sorted(names, key=lambda name: (_rank(name), key(name)))]

    def text(fields: Fields, parts: tuple[str, ...]) -> str:
        return " ".join([str(value) for part in parts if (value := fields.get(part))])

    def fits(parts: tuple[str, ...]) -> bool:
        values = [value for fields in sample if (value := text(fields, parts))]
        # Any number could be read as a time, so a bare number counts only if the field's name suggests a time.
        may_be_numbers = _rank(parts[0]) < _UNNAMED
        read = [value for value in values if (may_be_numbers or not _is_number(value)) and trial.read(value)]
        return 2 * len(read) >= len(values) > 0

    chosen = next(filter(fits, choices), ())
    zone = UTC if any("utc" in key(part) for part in chosen) else None
    return lambda fields: timestamps.read(text(fields, chosen), zone) if chosen else None


def _rank(name: str) -> int:
    usual = resource_table("logs/services.toml")["time_fields"].split()
    if (bare := key(name).removesuffix("utc")) in usual:
        return int(usual.index(bare))
    return _UNNAMED - bool(re.search(r"(?:time|stamp|date|epoch|seen)$", bare) or name.endswith("_at"))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"\d+(?:[.,]\d+)?", text.strip()))


def names_a_time(name: str) -> bool:
    return key(name) in resource_table("logs/services.toml")["time_fields"].split()
