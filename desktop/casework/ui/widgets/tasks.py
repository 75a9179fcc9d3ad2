"""Run the window's asyncio tasks, and show their errors to the analyst."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from casework.records.errors import CaseworkError
from casework.ui.widgets.controls import Label
from casework.workspace.errors import unexpected

log = logging.getLogger(__name__)

Work = Coroutine[Any, Any, object]


async def show_errors_in(work: Work, outcome: Label) -> None:
    """Await `work`. If it raises `CaseworkError`, show the message in the label instead of raising."""
    try:
        await work
    except CaseworkError as error:
        outcome.set_text(f"✗ {error}", "bad")


class TaskRunner:
    """Starts tasks, passes their error messages to `report`, and cancels the tasks when the window closes."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._running: set[asyncio.Task[object]] = set()
        self._latest: dict[object, asyncio.Task[object]] = {}

    def start(self, work: Work) -> asyncio.Task[object]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def replace(self, key: object, work: Work | None) -> None:
        """Cancel the earlier task with this key, and start `work` unless it is None."""
        if earlier := self._latest.pop(key, None):
            earlier.cancel()
        if work is not None:
            self._latest[key] = self.start(work)

    async def close(self) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._running.discard(task)
        self._latest = {key: latest for key, latest in self._latest.items() if latest is not task}
        error = None if task.cancelled() else task.exception()
        if isinstance(error, CaseworkError):
            self._report(str(error))
        elif error is not None:
            log.error("A task failed unexpectedly", exc_info=error)
            self._report(unexpected(error))
