"""Parse Windows event logs (.evtx)."""

from collections.abc import Iterator
from typing import Any

import msgspec

from casework.logs.formats.named_fields import flattened
from casework.logs.parser import Fields, LogFile, LogFormat, LogRecord, ParseResult, unparsed
from casework.records.errors import FileError
from casework.system.home import resource_table

_NUMBERS = ("event_id", "logon_type", "level")
_NAMES = "event_id provider channel host level outcome user actor source_ip logon_type process command parent"
FORMAT = LogFormat(
    "evtx", "Windows events", {name: "INTEGER" if name in _NUMBERS else "VARCHAR" for name in _NAMES.split()}
)

_AUDITED = {1 << 53: "success", 1 << 52: "failure"}
# A parser that only ever raises would never end.
_MOST_ERRORS_IN_A_ROW = 100_000


def recognise(log_file: LogFile) -> ParseResult | None:
    if not log_file.head.startswith(b"ElfFile\0"):
        return None
    from evtx import PyEvtxParser

    try:
        PyEvtxParser(str(log_file.path))
    except (OSError, RuntimeError) as error:
        raise FileError("an event log with a damaged header") from error
    return ParseResult(FORMAT, _rows(log_file))


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    from evtx import PyEvtxParser

    context, errors = log_file.context, 0
    with log_file.path.open("rb") as stream:
        records, before = PyEvtxParser(stream, indent=False).records_json(), context.bytes_read
        while errors < _MOST_ERRORS_IN_A_ROW:
            try:
                record: Any = next(records)
            except StopIteration:
                return
            # The parser raises on ordinary files too, and can then go on with the next chunk.
            except RuntimeError:
                context.damaged, errors = context.damaged + 1, errors + 1
                continue
            context.bytes_read, errors = before + stream.tell(), 0
            try:
                yield _row(record["data"], log_file)
            except (LookupError, TypeError, ValueError, AttributeError):
                yield unparsed(record["event_record_id"], record["data"], "not an event with a System part")


def _row(raw: str, log_file: LogFile) -> LogRecord:
    event = msgspec.json.decode(raw)["Event"]
    system, provider = event["System"], event["System"]["Provider"]["#attributes"].get("Name")
    # User data has one more level, named after the event.
    data = event.get("EventData") or next(iter(_without_attributes(event.get("UserData") or {}).values()), None)
    fields = flattened(data if isinstance(data := _without_attributes(data or {}), dict) else {"Data": data})
    event_id, keywords = _without_attributes(system["EventID"]), int(str(system.get("Keywords") or 0), 16)
    shared = _shared(fields, f"{provider}:{event_id}") | {
        "event_id": event_id,
        "provider": provider,
        "channel": system.get("Channel"),
        "host": system.get("Computer"),
        "level": system.get("Level"),
        "outcome": next((outcome for bit, outcome in _AUDITED.items() if keywords & bit), None),
    }
    # Sysmon's own `User` is the shared column already.
    fields.pop("User", None)
    time = log_file.context.timestamps.read(system["TimeCreated"]["#attributes"]["SystemTime"])
    return LogRecord(int(system["EventRecordID"]), raw, time, fields | shared)


def _shared(fields: Fields, event: str) -> Fields:
    table, shared = resource_table("logs/events.toml"), {}
    for column, names in (table["usual"] | table.get(event, {})).items():
        shared[column] = next((value for name in names if (value := fields.get(name)) not in (None, "", "-")), None)
    if isinstance(address := shared["source_ip"], str):
        shared["source_ip"] = address.removeprefix("::ffff:")
    return shared


def _without_attributes(value: Any) -> Any:
    """Return a value without the wrappers that hold XML attributes in JSON. Even `EventID` sometimes has one."""
    if not isinstance(value, dict):
        return value
    if "#text" in value:
        return value["#text"]
    return {name: _without_attributes(inner) for name, inner in value.items() if name != "#attributes"}
