"""Read one record again from its source. The index may say where a record ends, but gives none of its bytes.

This runs in a worker.
"""

import codecs
import shutil
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, chdir, closing, contextmanager
from datetime import date
from functools import lru_cache
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casework.logs.archives import ArchiveUnpacker
from casework.logs.collections.host import HostFacts
from casework.logs.index.build import reading_context
from casework.logs.index.connection import connect
from casework.logs.index.event_table import IndexedFile, IndexRequest
from casework.logs.index.placing import FilePlacer
from casework.logs.index.sources import ChangedSourceError, SourceFile, files_in, unchanged_path
from casework.logs.index.store import StoredIndex, key_of
from casework.logs.index.views import listed
from casework.logs.parser import LoadContext, LogFile, ParseResult
from casework.logs.reading import recognise
from casework.records.errors import FileError, NotFoundError
from casework.records.formatting import well_formed
from casework.records.logs import OriginalRecord, ParseOptions, RecordRef
from casework.system.files import blocks
from casework.system.held_files import retry_while_held
from casework.system.text import occurrences

_CONTENT = "content"


class _UnpackedFile(Struct, frozen=True):
    # What its name adds to that of the source.
    inner_name: str
    modified: date
    siblings: tuple[str, ...]
    original_path: str
    collection: HostFacts


def read_original(request: IndexRequest, ref: RecordRef, work: Path, *, keep_unpacked: bool) -> OriginalRecord:
    """Return the record that a ref points to.

    Raises `NotFoundError` if there is no such record, and `FileError` if the source is missing or altered.
    """
    source = request.source
    try:
        with _opened(request, ref.member, work, keep_unpacked) as log_file:
            if log_file and (found := _find(request, reading_context(request, log_file), ref, work)):
                return OriginalRecord(str(ref), log_file.name, source.sha256, *found)
    except ChangedSourceError as error:
        raise FileError(f"{source.name} is {str(error).removesuffix('.')}.") from error
    raise NotFoundError(f"There is no record {ref} in {source.name}.")


def holds_path(source: SourceFile, name: str, work: Path) -> bool:
    """Return whether a source holds a file or folder of this full name. Raises `FileError` if it cannot be unpacked."""
    with closing(files_in(source, ArchiveUnpacker(work, source.content.size), work)) as files:
        return any(f"{file.name}/".startswith(f"{name}/") for file in files)


@contextmanager
def _opened(request: IndexRequest, member: tuple[int, ...], work: Path, keep: bool) -> Iterator[LogFile | None]:
    """Yield the file at a position in a source, or None if there is none. The source's hash is checked every time."""
    source = request.source
    kept, path = StoredIndex(work.parent / key_of(request.key, member)), unchanged_path(source)
    if not (keep and path and (unpacked := kept.read(_UnpackedFile))):
        # A linked file that has its hash need not be copied for so short a read.
        held, unpacker = replace(source, preserved=True) if path else source, ArchiveUnpacker(work, source.content.size)
        with closing(files_in(held, unpacker, work)) as files, ExitStack() as cleanup:
            found = next((each for each in files if each.member == member), None)
            found = found and FilePlacer(request, unpacker, work, {}).placed(found, cleanup).file
            if not (keep and path and found and found.path != path):
                yield found
                return
            (built := work / "built").mkdir()
            retry_while_held(found.path.rename, built / _CONTENT)
            for suffix, sibling in found.siblings.items():
                shutil.copyfile(sibling, built / (_CONTENT + suffix))
            inner_name = found.name.removeprefix(source.name)
            unpacked = _UnpackedFile(
                inner_name, found.modified, (*found.siblings,), found.original_path, found.collection
            )
            kept.write_once(built, unpacked)
    yield LogFile(
        source.name + unpacked.inner_name,
        kept.folder / _CONTENT,
        unpacked.modified,
        LoadContext(ParseOptions()),
        member,
        {suffix: kept.folder / (_CONTENT + suffix) for suffix in unpacked.siblings},
        unpacked.original_path,
        unpacked.collection,
    )


def _find(request: IndexRequest, log_file: LogFile, ref: RecordRef, work: Path) -> tuple[int, bytes] | None:
    """Return the position and the bytes of a record, or None if the file has no record with that number."""
    files, number = StoredIndex(work.parent / request.key).read(tuple[IndexedFile, ...]), ref.number
    indexed = next((file for file in files or () if file.ref == ref.file and file.by_line and file.parts), None)
    # A reader may find the file's encoding, so it is asked even if the index is enough.
    if not isinstance(parsed := recognise(log_file), ParseResult) or number < 1:
        return None
    if not parsed.by_line:
        record = next(islice(parsed.rows, number - 1, None), None)
        if record is None:
            return None
        return record.record, parsed.original(number) if parsed.original else well_formed(record.raw).encode()
    if indexed:
        with chdir(work.parent), connect(work) as connection:
            query = f"SELECT raw FROM read_parquet({listed(indexed.parts)}) WHERE number = {number}"
            texts = [raw for (raw,) in connection.execute(query).fetchall()]
    else:
        record = next((each for each in parsed.rows if each.record >= number), None)
        texts = [record.raw] if record and record.record == number else []
    return (number, b"".join(islice(_lines_from(log_file, number), texts[0].count("\n") + 1))) if texts else None


def _lines_from(log_file: LogFile, first: int) -> Iterator[bytes]:
    """Yield the bytes of each line from number `first` on, with its line end. UTF-16 is given as UTF-8."""
    utf_16 = log_file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if utf_16 or log_file.context.encoding.startswith("utf-16"):
        yield from (f"{line}\n".encode() for _, line in islice(log_file.lines(), first - 1, None))
        return
    if log_file.ends_in_returns:
        # Latin-1 gives every byte back, and a text file splits at each kind of line end.
        with log_file.path.open(encoding="latin-1", newline="") as text:
            yield from (line.encode("latin-1") for line in islice(text, first - 1, None))
        return
    end, pending, stat = b"\n", list[bytes](), log_file.path.stat()
    marks = _line_marks(log_file.path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    passed, offset = marks[max(0, bisect_left(marks, (first - 1, 0)) - 1)]
    skip = first - 1 - passed
    with log_file.path.open("rb") as stream:
        stream.seek(offset)
        for block in blocks(stream):
            passed, offset = passed + (ends := occurrences(end, block)), offset + len(block)
            if offset > marks[-1][1]:
                marks.append((passed, offset))
            if skip > ends:
                skip -= ends
                continue
            *whole, rest = block.split(end)[skip:]
            for line in whole:
                yield b"".join([*pending, line, end])
                pending = []
            skip, pending = 0, [*pending, rest]
    yield b"".join(pending)


@lru_cache(maxsize=32)
def _line_marks(path: Path, *state: object) -> list[tuple[int, int]]:
    """Return the list that holds, for places in a file, the number of line ends before each and its offset.

    Reading adds to it, so that the next record is found without counting the lines again.
    """
    return [(0, 0)]
