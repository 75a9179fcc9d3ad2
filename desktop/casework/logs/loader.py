"""Index log files and query the indexes, in worker processes. Only those processes import DuckDB and the parsers."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Protocol, TypeVar

from casework.logs.index.sources import SourceFile
from casework.logs.index.store import IndexStore, SourceIndex
from casework.logs.report import LoadProgress, LoadReport, QueryNames
from casework.records.errors import ToolError
from casework.records.logs import ParseOptions
from casework.system import workers

T = TypeVar("T")
Chunk = TypeVar("Chunk")

# Each worker may take a gigabyte of memory, and all the cores.
_worker_slots = threading.BoundedSemaphore(2)
_WAIT_SECONDS = 0.05
_PARSE_SECONDS = 30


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

    def __init__(self, case_folder: Path, control: TaskControl) -> None:
        self._case_folder = case_folder
        self._control = control

    def load(self, files: Sequence[SourceFile], options: ParseOptions) -> tuple[SourceIndex, LoadReport]:
        """Return the index of these files and its report, building it if the cache lacks it.

        Raises `FileError` if the files hold no log that can be read.
        """
        store = IndexStore(self._case_folder)
        index = store.index_for(files, options)
        if (report := index.report()) is None:
            with index.locked(self._wait):
                if index.report() is None:
                    store.evict()
                    self._run(partial(_build, files, options, index), self._show_progress)
            report = index.report()
        if report is None:
            raise ToolError("The log's parsed form was removed while it was being made. Run the call again.")
        return index, report

    def select(self, tables: Mapping[str, SourceIndex], sql: str, write: Callable[[bytes], None]) -> int:
        """Run one SELECT, pass its rows to `write` as JSON Lines, and return how many there are.

        Raises `ToolError` if the query is refused or fails.
        """
        return self._run(partial(_select, dict(tables), sql), write)

    def _run(self, job: Callable[[Path], Generator[Chunk, None, T]], take: Callable[[Chunk], None]) -> T:
        with self._worker_slot(), IndexStore(self._case_folder).working_folder() as work:
            return workers.stream(partial(job, work), take, self._control.on_stop)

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


def _build(
    files: Sequence[SourceFile], options: ParseOptions, index: SourceIndex, work: Path
) -> Generator[LoadProgress, None, None]:
    from casework.logs.index import build

    return build.load(files, options, index, work)


def _select(tables: dict[str, SourceIndex], sql: str, work: Path) -> Generator[bytes, None, int]:
    from casework.logs import query

    return query.select(tables, sql, work)
