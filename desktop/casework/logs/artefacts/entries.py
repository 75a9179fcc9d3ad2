"""Turn the entries of a Windows artefact into records, and keep those that were read before any damage."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from casework.logs.fields import Fields
from casework.logs.parser import LoadContext, LogFile, LogRecord, ParseResult
from casework.records.errors import FileError
from casework.records.formatting import byte_size

# Far more than any task, shortcut, jump list or prefetch file holds.
LARGEST = 64 * 10**6


def whole_file(log_file: LogFile, largest: int = LARGEST) -> bytes:
    """Return a file's bytes. Raises `FileError` if there are more than `largest`."""
    if log_file.path.stat().st_size > largest:
        raise FileError(f"larger than the limit of {byte_size(largest)} for this kind of file")
    return log_file.path.read_bytes()


@contextmanager
def counting_damage(context: LoadContext) -> Iterator[None]:
    """Count an error in decoding as a damaged part, and go on after the block."""
    try:
        yield
    except (struct.error, ValueError, IndexError):
        context.damaged += 1


def entry_record(position: int, fields: Fields, format_name: str) -> LogRecord:
    """Return a record whose raw text is its fields as JSON."""
    return LogRecord(position, msgspec.json.encode(fields).decode(), fields, format_name)


def result_of(log_file: LogFile, format_name: str, entries: Iterable[Fields]) -> ParseResult:
    """Return a record for each entry. Its raw text is its fields as JSON, without the empty ones."""

    def records() -> Iterator[LogRecord]:
        with counting_damage(log_file.context):
            for number, entry in enumerate(entries, 1):
                fields = {name: value for name, value in entry.items() if value not in (None, "", [])}
                yield entry_record(number, fields, format_name)

    return ParseResult(format_name, records())
