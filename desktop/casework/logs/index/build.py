"""Parse sources into indexes of events. This runs in a worker."""

import gc
import shutil
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir, suppress
from datetime import datetime
from functools import partial
from itertools import count, repeat
from pathlib import Path

import duckdb
from msgspec.structs import replace

from casework.logs.archives import MOST_BYTES, ArchiveUnpacker
from casework.logs.dating import FileDates, latest_day
from casework.logs.index.connection import connect
from casework.logs.index.event_table import IndexedFile, IndexRequest
from casework.logs.index.placing import FilePlacer, PlacedFile, Step
from casework.logs.index.sources import ChangedSourceError, SourceFile, files_in
from casework.logs.index.staging import SMALL_BYTES, PartConverter, PartWriter
from casework.logs.index.store import StoredIndex, UnfinishedIndex, wait_for
from casework.logs.mapping.definitions import load_formats
from casework.logs.mapping.mapper import EventMapper
from casework.logs.parser import LoadContext, LogFile, ParseResult
from casework.logs.reading import recognise
from casework.logs.report import LoadProgress
from casework.logs.unread_files import START, image_advice
from casework.logs.years import InferredOptions
from casework.records.coverage import ARTEFACT_FORMATS, CollectedPlace, SkippedFile, SkipReason
from casework.records.errors import FileError
from casework.records.formatting import byte_size
from casework.records.logs import file_ref
from casework.system.held_files import retry_while_held
from casework.system.secret_files import holds_secret

# Why the worker died, by the key of an index and the ref of a file. The ref is empty if no file was being parsed.
Crashes = Mapping[Step, str]

# The readers of these formats take no secret from a file, so the events of a SAM hive need no approval.
_WITHOUT_SECRETS = ("registry", "browser", "passwd")
_UNNAMED_HOST = "No file of a collection names its host, so the host is named after the collection's folder."
_READING = "Reading the logs"
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def build(
    requests: Sequence[IndexRequest], crashes: Crashes, work: Path
) -> Generator[LoadProgress, None, dict[str, str]]:
    """Build and store each index that is still missing, yielding progress. The files in `crashes` are not parsed.

    Returns, by key, why a source that is missing or altered got no index. Raises `FileError` if one cannot be written.
    """
    total, done, failures = max(1, sum(each.source.content.size for each in requests)), 0, {}
    # DuckDB takes a path for a pattern, and a case's folder may have a bracket in its name.
    with chdir(work), connect(work) as connection, ThreadPoolExecutor(1) as thread, ExitStack() as cleanup:
        converter = PartConverter(connection, thread)
        # Millions of short-lived records would start the collector all the time, and they form no cycles.
        cleanup.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            for request in requests:
                key, size = request.key, request.source.content.size
                index = StoredIndex(work.parent / key)
                # The locks of deferred sources are released first, so that no two workers wait for each other.
                if not (lock := index.lock()).take():
                    converter.flush()
                    yield from wait_for(lock)
                held = cleanup.enter_context(ExitStack())
                held.callback(lock.release, keep_file=True)
                try:
                    if index.read(tuple[IndexedFile, ...]) is None:
                        for fraction, step in _SourceBuilder(request, crashes, index, converter).run(work):
                            yield LoadProgress(_READING, (done + fraction * size) / total, *step)
                except ChangedSourceError as error:
                    failures[key] = str(error)
                except (OSError, duckdb.IOException):
                    # The disk may be full, and the case needs room to record that.
                    UnfinishedIndex(index, IndexedFile).release_space()
                    raise
                converter.afterwards(held.close)
                done += size
            converter.flush()
        except duckdb.IOException as error:
            raise FileError(f"The index could not be written. {error}") from error
    return failures


def reading_context(request: IndexRequest, log_file: LogFile) -> LogFile:
    """Return a file of the request's source, with a new context that holds its options."""
    options, settings = request.source.options_for(log_file.name), request.settings
    inferred = request.inferred.get(file_ref(request.source.id, log_file.member), InferredOptions())
    inferred = replace(inferred, ends_by=latest_day(log_file.modified, options.year))
    context = LoadContext(
        options, settings.usual_zone, inferred, settings.formats_folder, log_file.collection.time_zone
    )
    return replace(log_file, context=context)


class _SourceBuilder:
    """Builds the index of one source. The files that an earlier worker finished are not parsed again."""

    def __init__(self, request: IndexRequest, crashes: Crashes, index: StoredIndex, converter: PartConverter) -> None:
        self._request, self._source, self._key = request, request.source, index.folder.name
        self._crashes, self._converter = crashes, converter
        self._unfinished = UnfinishedIndex(index, IndexedFile)
        self._files: list[IndexedFile] = []

    def run(self, work: Path) -> Iterator[tuple[float, Step]]:
        """Store the index. Yield the share of the source that is done, and what is being read."""
        source, finished = self._source, {file.ref: file for file in self._unfinished.resume()}
        (unpacked := work / "unpacked").mkdir(exist_ok=True)
        if any(unpacked.iterdir()):
            retry_while_held(shutil.rmtree, unpacked)
            unpacked.mkdir()
        yield 0, (self._key, "")
        if source.content.size > SMALL_BYTES:
            self._converter.flush()
        unpacker = ArchiveUnpacker(unpacked, source.content.size)
        try:
            if advice := _image_advice(source):
                raise FileError(advice)
            if source.content.size > MOST_BYTES:
                raise FileError(f"larger than the limit of {byte_size(MOST_BYTES)}")
            if crash := self._crashes.get((self._key, "")):
                raise FileError(crash)
            placer = FilePlacer(self._request, unpacker, work, self._crashes)
            yield from self._add_all(files_in(source, unpacker, unpacked), placer, finished)
        except ChangedSourceError:
            raise
        except FileError as error:
            self._files = [IndexedFile(source.name, source.id, skipped=SkippedFile(SkipReason.UNREADABLE, str(error)))]
        files = self._files
        files += [IndexedFile(name, "", skipped=_skipped(reason)) for name, reason in unpacker.skipped.items()]
        files = files or [IndexedFile(source.name, source.id, skipped=SkippedFile(SkipReason.EMPTY))]
        self._converter.afterwards(partial(self._finish, files))

    def _finish(self, files: Sequence[IndexedFile]) -> None:
        files = list(map(self._converted, files))
        self._unfinished.finish(files, [name for file in files for name in _part_names(file)])

    def _keep(self, file: IndexedFile) -> None:
        self._unfinished.add(file := self._converted(file), _part_names(file))

    def _converted(self, file: IndexedFile) -> IndexedFile:
        """Return the file, or the reason why it is not read if its deferred part could not be converted."""
        if all((self._unfinished.folder / name).exists() for name in _part_names(file)):
            return file
        why = SkippedFile(SkipReason.UNREADABLE, "unreadable (its events could not be stored)")
        return IndexedFile(file.name, file.ref, skipped=why, holds_secret=file.holds_secret, collected=file.collected)

    def _add_all(
        self, log_files: Iterator[LogFile], placer: FilePlacer, finished: Mapping[str, IndexedFile]
    ) -> Iterator[tuple[float, Step]]:
        damaged, done = 0, 0.0
        for log_file in log_files:
            ref = file_ref(self._source.id, log_file.member)
            own_damage, damaged = log_file.context.damaged - damaged, log_file.context.damaged
            if ref in finished:
                self._files.append(finished[ref])
            elif not self._request.inferred or ref in self._request.inferred:
                size, before = max(1, log_file.path.stat().st_size), len(self._files)
                if size > SMALL_BYTES:
                    # A stop during this file must not cost the ones before it.
                    self._converter.flush()
                with ExitStack() as cleanup:
                    yield from zip(repeat(done), placer.find_facts())
                    placed = placer.placed(log_file, cleanup)
                    own = reading_context(self._request, placed.file)
                    own.context.damaged = own_damage
                    for _ in self._add(own, placed, ref):
                        share = min(1, own.context.bytes_read / size)
                        # The number of files in an archive is not known in advance, so its share only nears the whole.
                        done = 1 - 20 / (20 + before + share) if log_file.member else share
                        yield done, (self._key, ref)
                yield done, (self._key, "")

    def _add(self, log_file: LogFile, placed: PlacedFile, ref: str) -> Iterator[None]:
        yield
        secret = self._source.secret or holds_secret(
            log_file.name if log_file.member else self._source.origin, log_file.path
        )
        file = IndexedFile(log_file.name, ref, holds_secret=secret, damaged=log_file.context.damaged)
        if host := log_file.collection.host:
            collected = CollectedPlace(placed.root, host, log_file.original_path)
            file = replace(file, collected=collected, is_bookkeeping=placed.is_bookkeeping)
        # The paths start at the working folder.
        folder, stem = Path("..", self._unfinished.folder.name), "-".join(map(str, (0, *log_file.member)))
        writer = PartWriter(
            self._converter, (folder / f"{stem}.{number}.parquet" for number in count()), log_file.name, ref
        )
        try:
            if crash := self._crashes.get((self._key, ref)):
                raise FileError(crash)
            found = recognise(log_file)
            if isinstance(found, ParseResult):
                if not log_file.collection.is_named:
                    log_file.context.note(_UNNAMED_HOST)
                file = yield from self._parse(file, log_file, found, writer)
                file = replace(file, siblings=() if found.by_line else placed.sibling_names)
                if found.format in _WITHOUT_SECRETS:
                    file = replace(file, holds_secret=self._source.secret)
            else:
                file = replace(file, skipped=found)
        # A file that its reader cannot handle must not stop the others.
        except Exception as error:
            writer.abandon()
            # A full or failing disk is not the file's fault, so it must not be stored as the file's result.
            if isinstance(error, duckdb.IOException) or (isinstance(error, OSError) and error.errno):
                raise
            why = str(error) if isinstance(error, FileError) else f"unreadable ({type(error).__name__} in its reader)"
            file = replace(file, skipped=SkippedFile(SkipReason.UNREADABLE, why))
        self._files.append(file)
        if log_file.member:
            self._converter.afterwards(partial(self._keep, file))

    def _parse(
        self, file: IndexedFile, log_file: LogFile, parsed: ParseResult, writer: PartWriter
    ) -> Generator[None, None, IndexedFile]:
        context, ends = log_file.context, list[datetime]()
        mapper = EventMapper(log_file, parsed, catalog := load_formats(context.formats_folder))
        for problem in catalog.problems:
            context.note(problem)
        for events in mapper.batches():
            writer.add(events)
            logged = (event.timestamp for event in events if event.format not in ARTEFACT_FORMATS)
            if times := [*ends, *filter(None, logged)]:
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
            by_line=parsed.by_line,
            parts=tuple(f"{self._key}/{part.name}" for part in writer.parts),
            damaged=context.damaged,
            notes=context.notes,
            ambiguity=timestamps.ambiguity,
            dates=dates,
            field_names={table: tuple(names) for table, names in mapper.field_names.items()},
        )


def _image_advice(source: SourceFile) -> str | None:
    """Return what to do with a source that is an image. Its hash is not checked first, since it may be huge."""
    with suppress(FileError), source.content.open() as stream:
        return image_advice(source.attached_as or source.name, stream.read(START))
    return None


def _skipped(why: str) -> SkippedFile:
    return SkippedFile(why) if isinstance(why, SkipReason) else SkippedFile(SkipReason.UNREADABLE, why)


def _part_names(file: IndexedFile) -> list[str]:
    return [part.partition("/")[2] for part in file.parts]
