"""Read records again from their source. The index may say where a record ends, but gives none of its bytes.

This runs in a worker.
"""

import codecs
import shutil
from bisect import bisect_left
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, chdir, closing
from datetime import date
from functools import lru_cache
from itertools import islice, takewhile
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
from casework.records.errors import FileError
from casework.records.formatting import well_formed
from casework.records.logs import OriginalRecord, ParseOptions, RecordRef, file_ref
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


def read_originals(
    request: IndexRequest, refs: Sequence[RecordRef], work: Path, *, keep_unpacked: bool
) -> list[OriginalRecord]:
    """Return the records that some refs of one source point to, in one pass over it. One that is not there is left out.

    Raises `FileError` if the source is missing or altered.
    """
    source, found, wanted = request.source, [], dict[tuple[int, ...], dict[int, RecordRef]]()
    for ref in (each for each in refs if each.number > 0):
        wanted.setdefault(ref.member, {})[ref.number] = ref
    try:
        with closing(_files(request, wanted, work, keep_unpacked and len(wanted) == 1)) as files:
            for log_file in files:
                of_file = wanted[log_file.member]
                for number, position, content in _find(request, reading_context(request, log_file), of_file, work):
                    found.append(OriginalRecord(str(of_file[number]), log_file.name, source.sha256, position, content))
    except ChangedSourceError as error:
        raise FileError(f"{source.name} is {str(error).removesuffix('.')}.") from error
    return found


def holds_path(source: SourceFile, name: str, work: Path) -> bool:
    """Return whether a source holds a file or folder of this full name. Raises `FileError` if it cannot be unpacked."""
    with closing(files_in(source, ArchiveUnpacker(work, source.content.size), work)) as files:
        return any(f"{file.name}/".startswith(f"{name}/") for file in files)


def _files(
    request: IndexRequest, members: Collection[tuple[int, ...]], work: Path, keep: bool
) -> Generator[LogFile, None, None]:
    """Yield the files at some positions in a source. The source's hash is checked every time."""
    source, path, remaining = request.source, unchanged_path(request.source), set(members)
    for member in members if keep and path else ():
        if kept := _kept_file(request, member, work):
            remaining.remove(member)
            yield kept
    if not remaining:
        return
    # A linked file that has its hash need not be copied for so short a read.
    held, unpacker = replace(source, preserved=True) if path else source, ArchiveUnpacker(work, source.content.size)
    with closing(files_in(held, unpacker, work)) as files:
        while remaining and (found := next((each for each in files if each.member in remaining), None)):
            remaining.remove(found.member)
            with ExitStack() as cleanup:
                placed = FilePlacer(request, unpacker, work, {}).placed(found, cleanup).file
                yield _keep(request, placed, work) if keep and path and placed.path != path else placed


def _kept_file(request: IndexRequest, member: tuple[int, ...], work: Path) -> LogFile | None:
    kept = StoredIndex(work.parent / key_of(request.key, member))
    return _as_log_file(request, member, kept, unpacked) if (unpacked := kept.read(_UnpackedFile)) else None


def _keep(request: IndexRequest, file: LogFile, work: Path) -> LogFile:
    """Move an unpacked file to the cache, and return it as it is there."""
    kept = StoredIndex(work.parent / key_of(request.key, file.member))
    (built := work / "built").mkdir()
    retry_while_held(file.path.rename, built / _CONTENT)
    for suffix, sibling in file.siblings.items():
        shutil.copyfile(sibling, built / (_CONTENT + suffix))
    inner_name = file.name.removeprefix(request.source.name)
    unpacked = _UnpackedFile(inner_name, file.modified, (*file.siblings,), file.original_path, file.collection)
    kept.write_once(built, unpacked)
    return _as_log_file(request, file.member, kept, unpacked)


def _as_log_file(request: IndexRequest, member: tuple[int, ...], kept: StoredIndex, unpacked: _UnpackedFile) -> LogFile:
    return LogFile(
        request.source.name + unpacked.inner_name,
        kept.folder / _CONTENT,
        unpacked.modified,
        LoadContext(ParseOptions()),
        member,
        {suffix: kept.folder / (_CONTENT + suffix) for suffix in unpacked.siblings},
        unpacked.original_path,
        unpacked.collection,
    )


def _find(
    request: IndexRequest, log_file: LogFile, numbers: Collection[int], work: Path
) -> Iterator[tuple[int, int, bytes]]:
    """Yield the number, the position and the bytes of each of these records that the file has."""
    files, last = StoredIndex(work.parent / request.key).read(tuple[IndexedFile, ...]), max(numbers)
    own_ref = file_ref(request.source.id, log_file.member)
    indexed = next((file for file in files or () if file.ref == own_ref and file.by_line and file.parts), None)
    # A reader may find the file's encoding, so it is asked even if the index is enough.
    if not isinstance(parsed := recognise(log_file), ParseResult):
        return
    if not parsed.by_line:
        for number, row in enumerate(islice(parsed.rows, last), 1):
            if number in numbers:
                yield number, row.record, parsed.original(number) if parsed.original else well_formed(row.raw).encode()
        return
    if indexed:
        with chdir(work.parent), connect(work) as connection:
            rows = f"read_parquet({listed(indexed.parts)}) WHERE number IN ({', '.join(map(str, numbers))})"
            texts = dict(connection.execute(f"SELECT number, raw FROM {rows}").fetchall())
    else:
        reached = takewhile(lambda each: each.record <= last, parsed.rows)
        texts = {each.record: each.raw for each in reached if each.record in numbers}
    for number, text in sorted(texts.items()):
        yield number, number, b"".join(islice(_lines_from(log_file, number), text.count("\n") + 1))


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
