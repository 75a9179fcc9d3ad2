"""Read one record again from its source, without the index. This runs in a worker."""

import codecs
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from casework.logs.archives import ArchiveUnpacker
from casework.logs.index.build import reading_context
from casework.logs.index.event_table import IndexRequest
from casework.logs.index.sources import ChangedSourceError, files_in
from casework.logs.parser import LogFile, ParseResult
from casework.logs.reading import recognise
from casework.records.errors import FileError, NotFoundError
from casework.records.formatting import well_formed
from casework.records.logs import OriginalRecord, RecordRef
from casework.system.files import blocks


def read_original(request: IndexRequest, ref: RecordRef, work: Path) -> OriginalRecord:
    """Return the record that a ref points to.

    Raises `NotFoundError` if there is no such record, and `FileError` if the source is missing or altered.
    """
    source = request.source
    try:
        for log_file in files_in(source, ArchiveUnpacker(work, source.content.size), work):
            if log_file.member == ref.member:
                found = _find(reading_context(request, log_file), ref.number)
                if found:
                    return OriginalRecord(str(ref), log_file.name, source.sha256, *found)
                break
    except ChangedSourceError as error:
        raise FileError(f"{source.name} is {error}.") from error
    raise NotFoundError(f"There is no record {ref} in {source.name}.")


def _find(log_file: LogFile, number: int) -> tuple[int, bytes] | None:
    """Return the position and the bytes of a record, or None if the file has no record with that number."""
    if not isinstance(parsed := recognise(log_file), ParseResult) or number < 1:
        return None
    for position, record in enumerate(parsed.rows, 1):
        if parsed.by_line and record.record >= number:
            count = record.raw.count("\n") + 1
            return (number, b"".join(islice(_lines_from(log_file, number), count))) if record.record == number else None
        if not parsed.by_line and position == number:
            return record.record, parsed.original(number) if parsed.original else well_formed(record.raw).encode()
    return None


def _lines_from(log_file: LogFile, first: int) -> Iterator[bytes]:
    """Yield the bytes of each line from number `first` on, with its line end. UTF-16 is given as UTF-8."""
    utf_16 = log_file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if utf_16 or log_file.context.encoding.startswith("utf-16"):
        yield from (f"{line}\n".encode() for _, line in islice(log_file.lines(), first - 1, None))
        return
    end, skip, pending = b"\r" if log_file.ends_in_returns else b"\n", first - 1, list[bytes]()
    with log_file.path.open("rb") as stream:
        for block in blocks(stream):
            if skip > (ends := block.count(end)):
                skip -= ends
                continue
            *whole, rest = block.split(end)[skip:]
            for line in whole:
                yield b"".join([*pending, line, end])
                pending = []
            skip, pending = 0, [*pending, rest]
    yield b"".join(pending)
