"""What the pages of the Alerts view show, without any widgets."""

import asyncio

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from casework.records.calls import CallStatus
from casework.records.conversations import StopReason
from casework.records.detection import RuleSetInfo
from casework.records.errors import CaseworkError
from casework.ui.session import WindowSession
from casework.workspace.alerts import AlertVerdicts, CaseAlerts, TriageResult, TriageStatus
from casework.workspace.logs import CaseLogs


class AlertsState(QObject):
    """Keeps the last triage of the open case, and what has changed since. It reads only while the view is shown."""

    # The result or the verdicts have changed.
    loaded = Signal()
    # Anything has changed.
    changed = Signal()

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.session = session
        self.sets: list[RuleSetInfo] | None = None
        self._shown = False
        self._wanted = asyncio.Event()
        self._forget()
        session.moved.connect(lambda: None if self._case is session.case else self._forget())
        session.rewritten.connect(self._forget)
        session.changed.connect(self._wanted.set)
        session.indexer.changed.connect(self._check_reading)

    def _forget(self) -> None:
        self._case = case = self.session.case
        self.alerts = CaseAlerts(self.session.workspace, case) if case else None
        self.status, self.verdicts = TriageStatus(), AlertVerdicts()
        self.result: TriageResult | None = None
        self.is_loaded = self._asking = False
        # Why the stored result cannot be read.
        self.error = ""
        self._cause = self._index_key = ""
        self._reading = asyncio.Lock()
        self.session.tasks.replace((self, "programs"), None)
        self.follow(self._shown)
        self.loaded.emit()
        self.changed.emit()

    @property
    def running(self) -> bool:
        unfinished = self.status.unfinished
        return self._asking or bool(unfinished and unfinished.status is CallStatus.RUNNING)

    @property
    def failure(self) -> str:
        """Return why the last triage gave no result, or "" if it did."""
        call = self.status.unfinished
        if call and call.status is CallStatus.CANCELLED:
            return "It was stopped."
        return (call.error or f"Its call {call.id} ended with the status {call.status}.") if call else self._cause

    def outdated(self) -> list[str]:
        """Return a sentence for each thing that has changed since the last triage."""
        return self.result.outdated(self.verdicts, self.sets, self._index_key) if self.result else []

    def follow(self, shown: bool) -> None:
        """Start or stop keeping up with the case."""
        self._shown = shown
        tasks, case = self.session.tasks, self.session.case
        tasks.replace(self, self._watch(self.alerts) if shown and self.alerts else None)
        tasks.replace((self, "sets"), self.read_sets() if shown and case else None)
        self._check_reading()

    async def read_sets(self) -> None:
        self.sets = await self.session.workspace.rule_sets.infos()
        self.changed.emit()

    def triage(self) -> None:
        if not self.running:
            self._asking, self._cause = True, ""
            self.changed.emit()
            self.session.tasks.start(self._triage())

    async def refresh(self) -> None:
        """Read whatever has changed in the case."""
        async with self._reading:
            if not (alerts := self.alerts):
                return
            status, result, verdicts, error = self.status, self.result, self.verdicts, ""
            try:
                status, old = await alerts.status(), self.status
                if self.is_loaded and status == old:
                    return
                if (status.grouped, status.sources) != (old.grouped, old.sources):
                    result = await alerts.result()
                if result is not self.result or status.judged != old.judged:
                    verdicts = await alerts.verdicts(result)
            except (CaseworkError, OSError) as problem:
                result, error = None, str(problem)
            if alerts is self.alerts:
                is_new = result is not self.result or verdicts is not self.verdicts
                if self.is_loaded and status.grouped != self.status.grouped:
                    self._cause, self.sets = "", None
                    self.session.tasks.replace((self, "sets"), self.read_sets())
                self.status, self.result, self.verdicts = status, result, verdicts
                self.is_loaded, self.error = True, error or ("" if result or not status.grouped else self.error)
                if is_new:
                    self._check_reading()
                    self.session.tasks.replace((self, "programs"), self._decide(alerts) if verdicts.undecided else None)
                    self.loaded.emit()
                self.changed.emit()

    async def _watch(self, alerts: CaseAlerts) -> None:
        while alerts is self.alerts:
            self._wanted.clear()
            await self.refresh()
            await self._wanted.wait()

    async def _decide(self, alerts: CaseAlerts) -> None:
        """Apply the marks on programs. That reads the events, so the list does not wait for it."""
        await alerts.find_programs(self.verdicts.undecided)
        async with self._reading:
            self.status = replace(self.status, judged=())
        self._wanted.set()

    async def _triage(self) -> None:
        case, cause = self._case, ""
        try:
            turn = await self.session.ask("/triage", stay=True)
            cause = "" if turn.stop_reason is StopReason.COMPLETED else turn.cause
            await self.refresh()
        finally:
            if case is self._case:
                self._asking, self._cause = False, cause
                self.changed.emit()

    def _check_reading(self) -> None:
        """Find out how the sources are read now, but only once they are indexed."""
        indexer, case = self.session.indexer, self._case

        async def check(logs: CaseLogs) -> None:
            self._index_key = await logs.index_key()
            self.changed.emit()

        ready = self._shown and self.result and indexer.files and not (indexer.progress or indexer.halted)
        self._index_key = ""
        work = check(CaseLogs(self.session.workspace, case)) if ready and case else None
        self.session.tasks.replace((self, "reading"), work)
