"""Parse Windows event logs (.evtx)."""

from collections.abc import Iterator
from typing import Any

import msgspec

from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.records.errors import FileError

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
    return ParseResult("windows", _rows(log_file))


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    from evtx import PyEvtxParser

    context, errors = log_file.context, 0
    with log_file.path.open("rb") as stream:
        records = PyEvtxParser(stream, indent=False).records_json()
        while errors < _MOST_ERRORS_IN_A_ROW:
            try:
                record: Any = next(records)
            except StopIteration:
                return
            # The parser raises on ordinary files too, and can then go on with the next chunk.
            except RuntimeError:
                context.damaged, errors = context.damaged + 1, errors + 1
                continue
            context.bytes_read, errors = stream.tell(), 0
            try:
                yield _row(record["data"])
            except (LookupError, TypeError, ValueError, AttributeError):
                yield unparsed(record["event_record_id"], record["data"], "not an event with a System part")


def _row(raw: str) -> LogRecord:
    event = msgspec.json.decode(raw)["Event"]
    return LogRecord(int(event["System"]["EventRecordID"]), raw, {"Event": event}, "windows")
