"""Work that runs for as long as the window is open: MCP servers, schedules and desktop notifications."""

import asyncio
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from PySide6.QtWidgets import QWidget

from casework.records.conversations import StopReason
from casework.records.errors import BusyError, ConflictError
from casework.records.jobs import Job, Schedule
from casework.ui.prompts import PromptQueue
from casework.ui.session import ConversationRef, WindowSession
from casework.ui.widgets.notifications import Notifier
from casework.ui.widgets.statuses import STATUSES, STOP_REASONS
from casework.workspace import OpenCase, in_thread

# The first round comes after the first paint, since it loads the MCP library.
_ROUND_SECONDS = 0.5
_LOAD_AFTER_SECONDS = 0.3
_LOADED_LATER = ("casework.ui.events.view", "casework.ui.record.pane", "casework.ui.alerts.view", "markdown_it")


class BackgroundTasks:
    """Starts servers and due schedules, and notifies the analyst.

    A notification holds only Casework's own words and ids, because the desktop may show it on a locked screen.
    """

    def __init__(self, window: QWidget, session: WindowSession, questions: PromptQueue) -> None:
        self.notifier = Notifier(window)
        self._window, self._session = window, session
        self._running: set[tuple[Path, str]] = set()
        self._stopped = False
        session.job_ended.connect(self._notify_of_job)
        questions.asked.connect(self._notify_of_question)

    async def run(self) -> None:
        workspace = self._session.workspace
        workspace.servers.on_change = self._session.changed.emit
        while True:
            await asyncio.sleep(_ROUND_SECONDS)
            if self._stopped:
                return
            workspace.servers.start()
            for case, schedule in workspace.due_schedules():
                if (case.folder, schedule.id) not in self._running:
                    self._running.add((case.folder, schedule.id))
                    self._session.tasks.start(self._run_schedule(case, schedule))

    async def load_views(self) -> None:
        """Import in a thread what the views need, so that their first use does not stall the window."""
        await asyncio.sleep(_LOAD_AFTER_SECONDS)
        for name in _LOADED_LATER:
            await in_thread(import_module, name)

    def stop(self) -> None:
        self._stopped = True
        self._session.workspace.servers.on_change = lambda: None

    async def _run_schedule(self, case: OpenCase, schedule: Schedule) -> None:
        try:
            with suppress(BusyError, ConflictError):
                frontend = self._session.frontend(ConversationRef(case.folder, schedule.conversation))
                run = await case.run_schedule(schedule, frontend)
                if run.changed:
                    self._notify(f"Schedule {schedule.id}: {run.turn.cause}")
                elif (reason := run.turn.stop_reason) and reason not in (StopReason.COMPLETED, StopReason.CANCELLED):
                    self._notify(f"Schedule {schedule.id} did not complete: {STOP_REASONS[reason].lower()}.")
        finally:
            self._running.discard((case.folder, schedule.id))

    def _notify_of_job(self, job: Job) -> None:
        if not job.called_off:
            self._notify(f"Job {job.id} has ended. {job.call}: {STATUSES[job.status].words.lower()}.")

    def _notify_of_question(self) -> None:
        if not self._window.isActiveWindow():
            self._notify("A question is waiting for you.")

    def _notify(self, text: str) -> None:
        if not self._stopped:
            self._session.tasks.start(self.notifier.show(text))
