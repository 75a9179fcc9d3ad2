"""Index log files and query the indexes, in worker processes. Only those processes import DuckDB and the parsers."""

import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from msgspec.structs import replace

from casework.logs.dating import DateInference, infer_dates
from casework.logs.index.event_table import (
    EventCounts,
    EventTable,
    IndexedFile,
    IndexRequest,
    LogTables,
    ReadingSettings,
)
from casework.logs.index.presenting import with_helpers_settled, without_secrets
from casework.logs.index.sources import SourceFile, case_files, change_to_linked, evidence_file, source_file
from casework.logs.index.store import IndexStore, key_of, parser_key
from casework.logs.index.surroundings import surroundings_of
from casework.logs.report import LoadProgress, QueryNames, QueryResult
from casework.records.coverage import Coverage, LoadNote, SkippedFile, SkipReason
from casework.records.errors import NotFoundError, ToolError, WorkerDiedError, WorkerKilledError
from casework.records.logs import OriginalRecord, RecordRef
from casework.store import sources
from casework.store.case import Case
from casework.store.source_options import stored_options
from casework.system import workers
from casework.system.home import Home

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

T = TypeVar("T")
Chunk = TypeVar("Chunk")

# Each worker may take a gigabyte of memory, and all the cores.
_worker_slots = threading.BoundedSemaphore(2)
_WAIT_SECONDS = 0.05
_PARSE_SECONDS = 30
_PARTIAL_RESULT = "A source is a saved result that was partial, so records may be missing."
_LINKED_NOTES = {
    "changed": "The linked source {} has changed. These are its events as they were when attached. Attach it again.",
    "missing": "The linked source {} is missing. These are its events as they were when attached.",
}


class TaskControl(Protocol):
    """How long work reports its progress and learns that it was cancelled. A tool's context is one."""

    def progress(self, text: str, fraction: float | None = None) -> None:
        """Report what is being done, and how much of it is finished."""

    def check_cancelled(self) -> None:
        """Raise if the work has been cancelled."""

    def on_stop(self, action: Callable[[], object]) -> None:
        """Run `action` if the work is cancelled."""

    def extended_timeout(self) -> AbstractContextManager[None]:
        """Allow the block to take as long as a background job may."""


class LogLoader:
    """Builds and queries the log indexes of one case. Every method blocks, so call it from a thread."""

    def __init__(self, case: Case, home: Home, usual_zone: str, control: TaskControl) -> None:
        self._case, self._control = case, control
        self._store = IndexStore(case, home)
        self._settings = ReadingSettings(usual_zone or "UTC", home.formats, parser_key(home.formats))
        # The keys of the indexes that this loader has needed.
        self._keys: set[str] = set()

    def case_events(self, files: Sequence[SourceFile] | None = None) -> EventTable:
        """Return the events of the case's sources, or of `files` in their place, indexing what is not yet indexed.

        Files of keys and passwords are left out.
        """
        attached = case_files(self._case)
        ids = {file.id for file in (attached if files is None else files)}
        indexed = self._indexed(attached if files is None else files, [each for each in attached if each.id not in ids])
        table = self._table(without_secrets(indexed))
        if files is None or files == attached:
            self._store.mark_in_use(self._keys)
        return table

    def indexed_events(self) -> tuple[EventTable, tuple[str, ...]]:
        """Return the events of the sources that are indexed already, and the names of the other sources."""
        files = case_files(self._case)
        indexes = (self._store.index(request.key) for request in self._requests(files))
        ready = [index.read(tuple[IndexedFile, ...]) is not None for index in indexes]
        table = self._table(without_secrets(self._indexed(list(compress(files, ready)), [])))
        return table, tuple(file.name for file, is_ready in zip(files, ready, strict=True) if not is_ready)

    def events_of(self, files: Sequence[SourceFile]) -> EventTable:
        """Return the events of some files. If they are sources, the case's other sources may show their year."""
        ids = {file.id for file in files}
        others = [each for each in case_files(self._case) if each.id not in ids] if self._are_sources(ids) else []
        return self._table(self._indexed(files, others))

    def log_tables(self, events: EventTable) -> LogTables:
        """Return the documented tables of some events, of which there must be at least one."""
        key = key_of(events.key, "tables")
        return self._stored(key, LogTables, partial(_make_tables, events, key, self._settings.formats_folder))

    def select(
        self,
        events: EventTable | None,
        logs: Mapping[str, LogTables],
        sql: str,
        write: Callable[[bytes], None],
        *,
        with_notes: bool = True,
    ) -> QueryResult:
        """Run one SELECT, pass its rows to `write` as JSON Lines, and return how many there are, with notes on them.

        Raises `ToolError` if the query is refused or fails.
        """
        return self._run(partial(_select, events, dict(logs), sql, with_notes), write)

    def run_on_events(
        self,
        events: EventTable,
        job: Callable[["Connection"], Generator[Chunk, None, T]],
        take: Callable[[Chunk], None],
        *,
        reads_all: bool = False,
    ) -> T:
        """Run a job in a worker, pass what it yields to `take`, and return its result.

        The job gets a connection with the views `events` and `event_rows`, and must be a module-level function.
        A job that fetches every row must say so with `reads_all`.
        """
        return self._run(partial(_on_events, events, job, reads_all), take)

    def run_in_worker(self, job: Callable[[Path], Generator[Chunk, None, T]], take: Callable[[Chunk], None]) -> T:
        """Run a job that opens the tables itself. It gets a working folder, as `views.open_tables` needs."""
        return self._run(job, take)

    def original(self, ref: RecordRef, *, keep_unpacked: bool = False) -> OriginalRecord:
        """Read a record again from its source. Raises `NotFoundError`, or `FileError` if the source is altered.

        With `keep_unpacked`, a file in an archive is unpacked once and then read from the cache.
        """
        if not (found := self.originals([ref], keep_unpacked=keep_unpacked)):
            raise NotFoundError(f"There is no record {ref} in {self._file_of(ref.source).name}.")
        return found[0]

    def originals(self, refs: Sequence[RecordRef], *, keep_unpacked: bool = False) -> list[OriginalRecord]:
        """Do as `original` does for some records of one source, and leave out those that do not exist."""
        (request,) = self._requests([self._file_of(refs[0].source)])
        return self._run(partial(_originals, request, refs, keep_unpacked), self._show_progress)

    def holds_path(self, file: SourceFile, name: str) -> bool:
        """Return whether an archive holds a file or folder of this full name. Raises `FileError` if it is altered."""
        return self._run(partial(_holds_path, file, name), self._show_progress)

    def index_key(self, tables: Sequence[EventTable]) -> str:
        """Return the key of the parser, and after a dash that of the files and options that gave these tables."""
        return f"{self._settings.parser_key[:12]}-{key_of([table.key for table in tables])[:12]}"

    def _file_of(self, source_or_evidence: str) -> SourceFile:
        if source_or_evidence.startswith("E"):
            return evidence_file(self._case, self._case.calls.get(source_or_evidence))
        source = self._case.sources.get(source_or_evidence)
        shown = next((each for each in sources.current(self._case) if each.id == source.id), source)
        return source_file(self._case, shown, stored_options(self._case).get(source.id, {}))

    def _are_sources(self, ids: set[str]) -> bool:
        return any(each.startswith("S") and self._case.sources.find(each) for each in ids)

    def _requests(self, files: Sequence[SourceFile]) -> list[IndexRequest]:
        """Return a request for each file. A source is read in the same way whichever others are asked for with it."""
        attached = case_files(self._case)
        around = surroundings_of(attached)
        # These are files outside the case, saved results, and versions that are no longer in view.
        around |= surroundings_of([file for file in files if file.id not in around])
        return [IndexRequest(file, self._settings, surroundings=around[file.id]) for file in files]

    def _indexed(self, files: Sequence[SourceFile], others: Sequence[SourceFile]) -> list[IndexedFile]:
        """Return the indexed files in these sources. One is read a second time if its year was first guessed wrong."""
        requests = self._requests(files)
        indexes = self._built(requests)
        dates = [file.dates for index in indexes for file in index if file.dates]
        if others and any(each.yearless or (each.left_ambiguous and not each.date_order) for each in dates):
            more = self._built(self._requests(others))
            dates += [file.dates for index in more for file in index if file.dates]
        inferences = iter(infer_dates(dates))
        planned = [[(file, next(inferences) if file.dates else DateInference()) for file in each] for each in indexes]
        again = [
            replace(request, inferred=inferred)
            for request, plan in zip(requests, planned, strict=True)
            if (inferred := {file.ref: inference.options for file, inference in plan if inference.options})
        ]
        corrected = {each.source.id: index for each, index in zip(again, self._built(again), strict=True)}
        found = []
        for source, plan in zip(files, planned, strict=True):
            shortfalls, second = self._shortfalls(source), {file.ref: file for file in corrected.get(source.id, ())}
            for first, inference in plan:
                # If the source could not be read again, its failure is stored under the source's own ref.
                file = second.get(first.ref) or second[source.id] if inference.options else first
                notes = (*(() if file.skipped else shortfalls), *inference.notes, *file.notes)
                found.append(replace(file, notes=notes, source=source.id, incomplete=bool(shortfalls)))
        return with_helpers_settled(found)

    def _shortfalls(self, file: SourceFile) -> list[LoadNote]:
        """Return a note for each reason why a source's index may lack records, although all of it was read."""
        notes = [LoadNote(_PARTIAL_RESULT)] if file.partial else []
        linked = None if file.preserved else self._case.sources.find(file.id)
        if linked and (change := change_to_linked(linked, self._control.check_cancelled)):
            notes.append(LoadNote(_LINKED_NOTES[change].format(linked.id)))
        return notes

    def _built(self, requests: Sequence[IndexRequest]) -> list[tuple[IndexedFile, ...]]:
        """Return the files of each request's index, building those that are missing."""
        keys = [request.key for request in requests]
        by_key = dict(zip(keys, requests, strict=True))
        self._keys |= by_key.keys()
        found = {key: self._store.index(key).read(tuple[IndexedFile, ...]) for key in by_key}
        if missing := [key for key, files in found.items() if files is None]:
            self._store.evict(self._keys)
            failures = self._build([by_key[key] for key in missing])
            for key in missing:
                source, skipped = by_key[key].source, SkippedFile(SkipReason.UNREADABLE, failures.get(key, ""))
                failed = (IndexedFile(source.name, source.id, skipped=skipped),)
                found[key] = failed if key in failures else self._store.index(key).read(tuple[IndexedFile, ...])
        return [_required(found[key]) for key in keys]

    def _build(self, requests: Sequence[IndexRequest]) -> dict[str, str]:
        """Build some indexes, and return what `build.build` does. A file that ends its worker twice is left unread.

        A kill from outside is not the file's fault, so the second at one file raises `WorkerKilledError` instead.
        """
        deaths, crashes, last = Counter[object](), dict[tuple[str, str], str](), [LoadProgress("")]

        def take(step: LoadProgress) -> None:
            last[0] = step
            self._show_progress(step)

        while True:
            try:
                return self._run(partial(_build, requests, crashes), take)
            except WorkerDiedError as error:
                self._control.check_cancelled()
                place, last[0] = (last[0].index, last[0].file), LoadProgress("")
                killed = isinstance(error, WorkerKilledError)
                deaths[place, killed] += 1
                again = deaths[place, killed] > 1
                if not place[0] or place in crashes or (killed and again):
                    raise
                # The first death may have had another cause, such as what an earlier file left in memory.
                if again:
                    crashes[place] = f"unreadable. {error}"

    def _table(self, files: Sequence[IndexedFile]) -> EventTable:
        key = key_of([(file.name, file.parts) for file in files], self._settings.parser_key)
        table = EventTable(self._store.folder, key, tuple(files), Coverage())
        counts = EventCounts(((),) * len(files), ())
        if table.parts:
            counts = self._stored(key, EventCounts, partial(_count, table, self._settings.formats_folder))
        covered = (file.covered(formats) for file, formats in zip(files, counts.formats, strict=True))
        return replace(table, coverage=Coverage(tuple(covered), counts.kinds), merged=counts.merged)

    def _stored(self, key: str, kind: type[T], job: Callable[[Path], Any]) -> T:
        """Return the description of an index, after running the job that builds it if it is missing."""
        self._keys.add(key)
        if (found := self._store.index(key).read(kind)) is None:
            self._run(job, self._show_progress)
        return found or _required(self._store.index(key).read(kind))

    def _run(self, job: Callable[[Path], Generator[Chunk, None, T]], take: Callable[[Chunk], None]) -> T:
        with self._worker_slot(), self._store.working_folder() as work:
            return workers.stream(partial(_working_in, work, job), take, self._control.on_stop)

    @contextmanager
    def _worker_slot(self) -> Iterator[None]:
        with self._control.extended_timeout():
            while not _worker_slots.acquire(timeout=_WAIT_SECONDS):
                self._wait()
        try:
            yield
        finally:
            _worker_slots.release()

    def _wait(self) -> None:
        self._control.check_cancelled()
        self._control.progress("Waiting for another log")

    def _show_progress(self, step: LoadProgress) -> None:
        self._control.progress(step.text, step.fraction)


# A call asks more than once: when policy checks it, and again when it runs.
@lru_cache(maxsize=64)
def names_in_query(sql: str) -> QueryNames:
    """Return the tables and columns that a query names. Blocking: call it from a thread.

    Raises `ToolError` if the worker that parses it dies or takes too long.
    """
    with ExitStack() as cleanup:
        # Policy asks before the call runs, so neither Stop nor the call's time limit applies yet.
        def kill_if_late(kill: Callable[[], object]) -> None:
            timer = threading.Timer(_PARSE_SECONDS, kill)
            timer.daemon = True
            timer.start()
            cleanup.callback(timer.cancel)

        return workers.call(partial(_names_in, sql), kill_if_late)


def _names_in(sql: str) -> QueryNames:
    from casework.logs import query

    return query.names_in(sql)


def _required(description: T | None) -> T:
    if description is None:
        raise ToolError("The log's index was removed while it was being made. Run the call again.")
    return description


def _working_in(work: Path, job: Callable[[Path], Generator[Chunk, None, T]]) -> Generator[Chunk, None, T]:
    """Run a job with its temporary files in its working folder, which is removed even if the worker is killed."""
    usual, tempfile.tempdir = tempfile.tempdir, str(work)
    try:
        return (yield from job(work))
    finally:
        tempfile.tempdir = usual


def _build(
    requests: Sequence[IndexRequest], crashes: Mapping[tuple[str, str], str], work: Path
) -> Generator[LoadProgress, None, dict[str, str]]:
    from casework.logs.index.build import build

    return build(requests, crashes, work)


def _count(events: EventTable, formats_folder: Path, work: Path) -> Generator[LoadProgress, None, None]:
    from casework.logs.index.counting import count_events

    yield LoadProgress("Looking for duplicates")
    count_events(events, formats_folder, work)


def _make_tables(events: EventTable, key: str, formats_folder: Path, work: Path) -> Generator[LoadProgress, None, None]:
    from casework.logs.index.log_tables import make_tables

    return make_tables(events, key, formats_folder, work)


def _select(
    events: EventTable | None, logs: dict[str, LogTables], sql: str, with_notes: bool, work: Path
) -> Generator[bytes, None, QueryResult]:
    from casework.logs import query

    return query.select(events, logs, sql, with_notes, work)


def _on_events(
    events: EventTable, job: Callable[["Connection"], Generator[Chunk, None, T]], reads_all: bool, work: Path
) -> Generator[Chunk, None, T]:
    from casework.logs.index.views import open_tables

    with open_tables(work, events, {}, one_thread=reads_all) as connection:
        return (yield from job(connection))


def _originals(
    request: IndexRequest, refs: Sequence[RecordRef], keep_unpacked: bool, work: Path
) -> Generator[LoadProgress, None, list[OriginalRecord]]:
    from casework.logs.originals import read_originals

    yield LoadProgress("Reading the source")
    return read_originals(request, refs, work, keep_unpacked=keep_unpacked)


def _holds_path(file: SourceFile, name: str, work: Path) -> Generator[LoadProgress, None, bool]:
    from casework.logs.originals import holds_path

    yield LoadProgress("Reading the source")
    return holds_path(file, name, work)
