"""What the Report view shows, kept up to date with the case while the view is on screen."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QObject, Signal

from casework.records.errors import CaseworkError
from casework.records.report import ProposedSummary, ReportOutline, ReportPlan, ReportPreview
from casework.ui.session import WindowSession
from casework.workspace import OpenCase, exports
from casework.workspace.report import CaseReport

# A running turn changes the case all the time, so the pages wait a little between two versions.
_PAUSE_SECONDS = 0.3


class ReportState(QObject):
    """Holds the plan and the pages of the open case's report, and saves the analyst's changes in order."""

    changed = Signal()
    # The case is about to change, so text that is not saved yet must be saved now.
    leaving = Signal()

    plan: ReportPlan
    preview: ReportPreview | None
    proposal: ProposedSummary | None

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.session = session
        self._case: OpenCase | None = None
        self.report: CaseReport | None = None
        self._is_shown, self._wanted, self._saving = False, asyncio.Event(), asyncio.Lock()
        self._saves: set[asyncio.Task[object]] = set()
        self._forget()
        session.changed.connect(self._wanted.set)
        session.moved.connect(self._follow_case)
        session.rewritten.connect(self._start_again)

    @property
    def outline(self) -> ReportOutline:
        return self.preview.outline if self.preview else ReportOutline()

    @property
    def is_saving(self) -> bool:
        return bool(self._saves)

    def follow(self, shown: bool) -> None:
        """Start or stop keeping up with the case."""
        self._is_shown = shown
        self._follow_case()

    def save(self, change: Callable[[CaseReport], Awaitable[ReportPlan]]) -> None:
        """Make a change to the report of the case that is shown now, after the earlier changes."""

        async def write(report: CaseReport) -> None:
            async with self._saving:
                plan = await change(report)
                if report is self.report:
                    self.plan, self.proposal = plan, await report.proposal()

        def finish(task: asyncio.Task[object]) -> None:
            self._saves.remove(task)
            if not task.cancelled():
                self.session.catch_up()
                self.changed.emit()

        if self.report:
            self._saves.add(task := self.session.tasks.start(write(self.report)))
            task.add_done_callback(finish)

    async def until_saved(self) -> None:
        if self._saves:
            await asyncio.wait(self._saves)

    def _forget(self) -> None:
        self.plan, self.error, self.is_stale, self.is_current = ReportPlan(), "", False, False
        self.preview = self.proposal = None
        self._drawn_from: object = None

    def _follow_case(self) -> None:
        if self._case is not self.session.case:
            self._start_again()
        else:
            self._watch_if_shown()

    def _start_again(self) -> None:
        self.leaving.emit()
        self._case = self.session.case
        self.report = CaseReport(self.session.workspace, self._case) if self._case else None
        self._forget()
        self.changed.emit()
        self._watch_if_shown()

    def _watch_if_shown(self) -> None:
        case, report = self._case, self.report
        self.session.tasks.replace(self, self._watch(case, report) if self._is_shown and case and report else None)

    async def _watch(self, case: OpenCase, report: CaseReport) -> None:
        # The rules or the settings may have changed while the view was hidden.
        self._drawn_from = None
        while True:
            self._wanted.clear()
            try:
                await self._refresh(case, report)
            except CaseworkError as error:
                self.preview, self.error = None, str(error)
            self.changed.emit()
            await asyncio.sleep(_PAUSE_SECONDS)
            await self._wanted.wait()

    async def _refresh(self, case: OpenCase, report: CaseReport) -> None:
        verified = self.session.verified
        if self._drawn_from == (case.head(), verified.get(case.folder)):
            return
        head, self.is_current = case.head(), False
        async with self._saving:
            self.plan, self.proposal = await report.plan(), await report.proposal()
        self.is_stale = await report.summary_is_stale()
        self.changed.emit()
        if case.folder not in verified:
            verified[case.folder] = await exports.verify_case(self.session.workspace, case.folder)
        self._drawn_from = head, (verification := verified[case.folder])
        self.preview, self.error = await report.preview(verification), ""
        self.is_current = head == case.head()
        if not self.is_current:
            self._wanted.set()
