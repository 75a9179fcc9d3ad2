"""Index the open case's sources in the background, keep what they were read as, and recheck findings."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from PySide6.QtCore import QObject, Signal

from casework.records.coverage import FileCoverage
from casework.records.errors import CaseworkError
from casework.records.formatting import series
from casework.records.updates import EngineUpdate, Progress
from casework.ui.widgets.tasks import TaskRunner
from casework.workspace import OpenCase, Workspace, facts
from casework.workspace.logs import CaseLogs, IndexInputs

# The window is painted first, and a case that is only passed through starts no worker.
_START_SECONDS = 1


class BackgroundIndexer(QObject):
    """Indexes one case at a time, whenever its sources or their options change. Stopping keeps what is finished."""

    # The progress, the reason for stopping or the files have changed.
    changed = Signal()
    # A sentence that names the findings that were just found to hold no longer.
    warned = Signal(str)

    def __init__(self, workspace: Workspace, tasks: TaskRunner, attaching: Callable[[], bool]) -> None:
        super().__init__()
        self._workspace, self._tasks, self._attaching = workspace, tasks, attaching
        self._case: OpenCase | None = None
        self._wanted = asyncio.Event()
        # The tasks that watch a case and that index it. One that was cancelled stays until its worker has ended.
        self._running: set[asyncio.Task[object]] = set()
        self._indexing: asyncio.Task[object] | None = None
        self.progress: Progress | None = None
        # Why some sources are not indexed, if the analyst stopped the work or it failed.
        self.halted = ""
        # What the files of each indexed source were read as, by the source's id.
        self.files: dict[str, list[FileCoverage]] = {}

    @property
    def records(self) -> int:
        return sum(file.records for files in self.files.values() for file in files)

    def follow(self, case: OpenCase | None) -> None:
        """Stop any work, and index this case from now on."""
        for task in self._running:
            task.cancel()
        self._case, self._wanted, self._indexing = case, asyncio.Event(), None
        self.progress, self.halted, self.files = None, "", {}
        if case:
            self._keep(self._tasks.start(self._watch(case)))
        self.changed.emit()

    def check(self) -> None:
        """Look soon for sources that need indexing."""
        self._wanted.set()

    def stop(self) -> None:
        """Stop until the analyst resumes, attaches a source, changes an option or opens the case again."""
        if self._indexing and self._indexing.cancel():
            self.progress, self.halted = None, "You stopped it. A query of all the events also reads the rest."
            self.changed.emit()

    def resume(self) -> None:
        if self._case:
            self._start(self._case)

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Run a block while no worker writes to the case's folder."""
        case = self._case
        self.follow(None)
        idle = self._wanted
        try:
            if self._running:
                await asyncio.wait(self._running)
            yield
        finally:
            # The window may have moved on meanwhile.
            if self._wanted is idle:
                self.follow(case)

    async def _watch(self, case: OpenCase) -> None:
        logs, seen = CaseLogs(self._workspace, case), IndexInputs(0, "")
        while True:
            await asyncio.sleep(_START_SECONDS)
            if self._attaching():
                continue
            self._wanted.clear()
            try:
                inputs, due = await logs.inputs(), await facts.any_due(case)
            except (CaseworkError, OSError):
                # The window reports a case or settings that cannot be read.
                inputs, due = seen, False
            if inputs.sources and inputs != seen:
                same_reading = inputs.reading == seen.reading
                self.files = self.files if same_reading else {}
                self._start(case, interrupt=not same_reading)
                seen = inputs
            elif due and not (self.progress or self.halted):
                # A finding has been made of a fact that was out of date already.
                self._start(case, interrupt=False)
            await self._wanted.wait()

    def _start(self, case: OpenCase, *, interrupt: bool = True) -> None:
        if (earlier := self._indexing) and interrupt:
            earlier.cancel()
        self.halted, self.progress = "", self.progress or Progress("Reading the logs")
        self._keep(task := self._tasks.start(self._index(case, earlier)))
        self._indexing = task
        self.changed.emit()

    async def _index(self, case: OpenCase, earlier: asyncio.Task[object] | None) -> None:
        task = asyncio.current_task()

        def show(update: EngineUpdate) -> None:
            if isinstance(update, Progress) and task and not (task.done() or task.cancelling()):
                self.progress = update
                self.changed.emit()

        try:
            if earlier:
                await asyncio.wait([earlier])
            coverage = await CaseLogs(self._workspace, case).coverage(show)
            findings = await facts.recheck(self._workspace, case, show)
            if ids := [each.id for each in findings if any(shown.now for shown in case.facts().of_finding(each))]:
                self.warned.emit(f"A fact of {series(ids)} no longer holds. Case memory has the old and the new.")
        except asyncio.CancelledError:
            if earlier:
                earlier.cancel()
            raise
        except (CaseworkError, OSError) as error:
            self.halted = str(error)
        else:
            self.halted, self.files = "", {}
            for file in coverage.files:
                self.files.setdefault(file.source, []).append(file)
        finally:
            if task is self._indexing:
                self.progress = None
                self.changed.emit()

    def _keep(self, task: asyncio.Task[object]) -> None:
        self._running.add(task)
        task.add_done_callback(self._running.discard)
