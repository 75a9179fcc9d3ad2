"""Parse sources into indexes of events. This runs in a worker."""

import shutil
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from datetime import datetime
from itertools import count
from pathlib import Path

import duckdb
from msgspec.structs import replace

from casework.logs.archives import MOST_BYTES, ArchiveUnpacker
from casework.logs.index.connection import Connection, connect
from casework.logs.index.event_table import IndexedFile, IndexRequest
from casework.logs.index.sources import ChangedSourceError, files_in
from casework.logs.index.staging import PartWriter
from casework.logs.index.store import StoredIndex, wait_for
from casework.logs.mapping.definitions import load_formats
from casework.logs.mapping.mapper import EventMapper
from casework.logs.parser import LoadContext, LogFile, ParseResult
from casework.logs.reading import recognise
from casework.logs.report import LoadProgress
from casework.logs.years import FileDates, InferredOptions, latest_day
from casework.records.coverage import SkippedFile, SkipReason
from casework.records.errors import FileError
from casework.records.formatting import byte_size
from casework.records.logs import file_ref
from casework.system.secret_files import holds_secret

_BUILT = Path("built")


def build(requests: Sequence[IndexRequest], work: Path) -> Generator[LoadProgress, None, dict[str, str]]:
    """Build and store each index that is still missing, yielding progress.

    Returns, by key, why a source that is missing or altered got no index. Raises `FileError` if one cannot be written.
    """
    total, done, failures = max(1, sum(each.source.content.size for each in requests)), 0, {}
    # DuckDB takes a path for a pattern, and a case's folder may have a bracket in its name.
    with chdir(work), connect(work) as connection, ThreadPoolExecutor(1) as converter:
        for request in requests:
            index, size = StoredIndex(work.parent / request.key), request.source.content.size
            yield from wait_for(lock := index.lock())
            try:
                if index.read(tuple[IndexedFile, ...]) is None:
                    builder = _SourceBuilder(request, connection, converter)
                    for fraction in builder.run(work):
                        yield LoadProgress("Reading the logs", (done + fraction * size) / total, request.source.id)
                    index.write(_BUILT, builder.files)
            except ChangedSourceError as error:
                failures[request.key] = str(error)
            except duckdb.IOException as error:
                raise FileError(f"The index could not be written. {error}") from error
            finally:
                lock.release(keep_file=True)
            done += size
    return failures


def reading_context(request: IndexRequest, log_file: LogFile) -> LogFile:
    """Return a file of the request's source, with a new context that holds its options."""
    options, settings = request.source.options_for(log_file.name), request.settings
    inferred = request.inferred.get(file_ref(request.source.id, log_file.member), InferredOptions())
    inferred = replace(inferred, ends_by=latest_day(log_file.modified, options.year))
    return replace(log_file, context=LoadContext(options, settings.usual_zone, inferred, settings.formats_folder))


class _SourceBuilder:
    """Writes the events of each file in one source to the folder `built`."""

    def __init__(self, request: IndexRequest, connection: Connection, converter: ThreadPoolExecutor) -> None:
        self._request, self._source = request, request.source
        self._connection, self._converter = connection, converter
        self._part_paths = (_BUILT / f"{number}.parquet" for number in count())
        self.files: list[IndexedFile] = []

    def run(self, work: Path) -> Iterator[float]:
        """Index every file, and yield the share of the source that is done."""
        source, unpacked = self._source, work / "unpacked"
        for folder in (_BUILT, unpacked):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        yield 0
        unpacker, damaged = ArchiveUnpacker(unpacked, source.content.size), 0
        try:
            if source.content.size > MOST_BYTES:
                raise FileError(f"larger than the limit of {byte_size(MOST_BYTES)}")
            for log_file in files_in(source, unpacker, unpacked):
                ref = file_ref(source.id, log_file.member)
                own = reading_context(self._request, log_file)
                own.context.damaged, damaged = log_file.context.damaged - damaged, log_file.context.damaged
                if not self._request.inferred or ref in self._request.inferred:
                    # The number of files in an archive is not known in advance, so its share only nears the whole.
                    size, before = max(1, log_file.path.stat().st_size), len(self.files)
                    for _ in self._add(own, ref):
                        share = min(1, own.context.bytes_read / size)
                        yield 1 - 20 / (20 + before + share) if log_file.member else share
        except ChangedSourceError:
            raise
        except FileError as error:
            for part in _BUILT.iterdir():
                part.unlink()
            self.files = [IndexedFile(source.name, source.id, skipped=SkippedFile(SkipReason.UNREADABLE, str(error)))]
        self.files += [IndexedFile(name, "", skipped=SkippedFile(reason)) for name, reason in unpacker.skipped.items()]
        self.files = self.files or [IndexedFile(source.name, source.id, skipped=SkippedFile(SkipReason.EMPTY))]

    def _add(self, log_file: LogFile, ref: str) -> Iterator[None]:
        secret = self._source.secret or holds_secret(
            log_file.name if log_file.member else self._source.origin, log_file.path
        )
        file = IndexedFile(log_file.name, ref, holds_secret=secret, damaged=log_file.context.damaged)
        writer = PartWriter(self._connection, self._converter, self._part_paths, log_file.name, ref)
        try:
            found = recognise(log_file)
            if isinstance(found, ParseResult):
                file = yield from self._parse(file, log_file, found, writer)
            else:
                file = replace(file, skipped=found)
        except (OSError, MemoryError, duckdb.IOException, duckdb.OutOfMemoryException):
            raise
        # A file that its reader cannot handle must not stop the others.
        except Exception as error:
            writer.discard()
            why = str(error) if isinstance(error, FileError) else f"unreadable ({type(error).__name__} in its reader)"
            file = replace(file, skipped=SkippedFile(SkipReason.UNREADABLE, why))
        self.files.append(file)

    def _parse(
        self, file: IndexedFile, log_file: LogFile, parsed: ParseResult, writer: PartWriter
    ) -> Generator[None, None, IndexedFile]:
        context, ends = log_file.context, list[datetime]()
        mapper = EventMapper(log_file, parsed, catalog := load_formats(context.formats_folder))
        for problem in catalog.problems:
            context.note(problem)
        for events in mapper.batches():
            writer.add(events)
            if times := [*ends, *filter(None, (event.timestamp for event in events))]:
                ends = [min(times), max(times)]
            yield
        writer.finish()
        timestamps = context.timestamps
        dates = FileDates(
            log_file.name,
            log_file.modified,
            self._source.options_for(log_file.name).year,
            timestamps.years.span,
            min(ends, default=None),
            max(ends, default=None),
            timestamps.order,
            timestamps.left_ambiguous,
        )
        return replace(
            file,
            parts=tuple(f"{self._request.key}/{part.name}" for part in writer.parts),
            damaged=context.damaged,
            notes=context.notes,
            ambiguity=timestamps.ambiguity,
            dates=dates,
            field_names={table: tuple(names) for table, names in mapper.field_names.items()},
        )
