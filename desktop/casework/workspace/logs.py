"""A case's events, for a front end: what was read, and the original of a record. Browsing makes no evidence."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from casework.logs.loader import LogLoader
from casework.records.coverage import Coverage
from casework.records.errors import ToolError
from casework.records.logs import OriginalRecord, RecordRef
from casework.records.updates import Emit, Progress
from casework.system.threads import in_thread, stoppable
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace

T = TypeVar("T")


class CaseLogs:
    """Reads the events of one case. Cancelling a method stops its work, and keeps the sources that are indexed."""

    def __init__(self, workspace: Workspace, case: OpenCase) -> None:
        self._workspace, self._case = workspace, case

    async def coverage(self, emit: Emit) -> Coverage:
        """Index the sources that are not yet indexed, and return what was read."""
        return await self._run(lambda loader: loader.case_events().coverage, emit)

    async def original(self, ref: str, emit: Emit) -> OriginalRecord:
        """Read a record again from its source. Raises `UsageError`, `NotFoundError` or `FileError`."""
        parsed = RecordRef.parse(ref)
        return await self._run(lambda loader: loader.original(parsed), emit)

    async def _run(self, work: Callable[[LogLoader], T], emit: Emit) -> T:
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
