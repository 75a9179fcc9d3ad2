"""A case's events, for a front end: what was read, and the original of a record. Browsing makes no evidence."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from msgspec import Struct

from casework.logs.activity import case_activity
from casework.logs.index.event_table import EventTable
from casework.logs.index.sources import source_file
from casework.logs.index.store import key_of, parser_key
from casework.logs.loader import LogLoader
from casework.records.coverage import Coverage, LoggedActivity
from casework.records.errors import NotFoundError, ToolError
from casework.records.formatting import shortened
from casework.records.logs import OriginalRecord, RecordRef
from casework.records.updates import Emit, Progress
from casework.store.source_options import stored_options
from casework.store.sources import by_name, holding, unredacted_hashes
from casework.system.threads import in_thread, stoppable
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace

T = TypeVar("T")


class IndexInputs(Struct, frozen=True):
    """What a case's events depend on. When it changes, some source must be indexed."""

    sources: int
    # A hash of the options, the formats and the redactions.
    reading: str


class CaseLogs:
    """Reads the events of one case. Cancelling a method stops its work, and keeps the sources that are indexed."""

    def __init__(self, workspace: Workspace, case: OpenCase) -> None:
        self._workspace, self._case = workspace, case

    async def coverage(self, emit: Emit) -> Coverage:
        """Index the sources that are not yet indexed, and return what was read."""
        return await self.run(lambda loader: loader.case_events().coverage, emit)

    async def events(self) -> EventTable:
        """Index the sources that are not yet indexed, and return the case's events."""
        return await self.run(LogLoader.case_events, lambda _: None)

    async def indexed_events(self) -> tuple[EventTable, tuple[str, ...]]:
        """Return the events of the sources that are indexed already, and the names of the other sources."""
        return await self.run(LogLoader.indexed_events, lambda _: None)

    async def activity(self, emit: Emit) -> LoggedActivity | None:
        """Return when each host's logs have events, with their long gaps, or None if no event has a time."""

        def query(loader: LogLoader) -> LoggedActivity | None:
            events = loader.case_events()
            timed = events.coverage.has_timed_logs
            return loader.run_on_events(events, case_activity, lambda _: None) if timed else None

        return await self.run(query, emit)

    async def index_key(self) -> str:
        """Return the `index_key` that a call on all the events would have now."""
        return await self.run(lambda loader: loader.index_key([loader.case_events()]), lambda _: None)

    async def inputs(self) -> IndexInputs:
        """Return what the case's events depend on. This reads no source."""
        store = self._case.store

        def read() -> IndexInputs:
            zone = self._workspace.preferences.read().analyst.time_zone
            reading = key_of(
                stored_options(store), zone, parser_key(self._workspace.home.formats), unredacted_hashes(store)
            )
            return IndexInputs(store.sources.count(), reading)

        return await in_thread(read)

    async def original(self, ref: str, emit: Emit, *, keep_unpacked: bool = False) -> OriginalRecord:
        """Read a record again from its source. Raises `UsageError`, `NotFoundError` or `FileError`.

        With `keep_unpacked`, a file in an archive is unpacked once, so that its next records come quickly.
        """
        parsed = RecordRef.parse(ref)
        return await self.run(lambda loader: loader.original(parsed, keep_unpacked=keep_unpacked), emit)

    async def require_path(self, name: str) -> None:
        """Raise `NotFoundError` if a name goes on below that of a source, which holds no such file or folder."""
        store, name = self._case.store, name.rstrip("/")
        if not by_name(store, name) and (source := holding(store, name)):
            file = source_file(store, source, {})
            if not await self.run(lambda loader: loader.holds_path(file, name), lambda _: None):
                inner = shortened(name.removeprefix(f"{source.name}/"), 200)
                raise NotFoundError(f"{source.name} holds no {inner}. `casework sources` lists its files.")

    async def run(self, work: Callable[[LogLoader], T], emit: Emit) -> T:
        """Run blocking work with a loader on a thread, and return its result."""
        await self._case.until_readable()
        control = _BackgroundControl(emit)

        def run() -> T:
            zone = self._workspace.preferences.read().analyst.time_zone
            return work(LogLoader(self._case.store, self._workspace.home, zone, control))

        return await stoppable(in_thread(run), control.stop)


class _BackgroundControl:
    """The `TaskControl` of work that is not a tool call."""

    def __init__(self, emit: Emit) -> None:
        self._emit, self._loop = emit, asyncio.get_running_loop()
        self._mutex = threading.Lock()
        self._stopped = False
        self._actions: list[Callable[[], object]] = []

    def progress(self, text: str, fraction: float | None = None) -> None:
        self.check_cancelled()
        self._loop.call_soon_threadsafe(self._emit, Progress(text, fraction))

    def check_cancelled(self) -> None:
        if self._stopped:
            raise ToolError("Reading the logs was stopped.")

    def on_stop(self, action: Callable[[], object]) -> None:
        with self._mutex:
            self._actions.append(action)
        if self._stopped:
            action()

    def stop(self) -> None:
        with self._mutex:
            self._stopped, actions = True, list(self._actions)
        for action in actions:
            action()

    def extended_timeout(self) -> AbstractContextManager[None]:
        return nullcontext()
