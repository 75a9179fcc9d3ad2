"""A case's incidents, and the alerts that the analyst has marked as harmless, for a front end."""

from msgspec import Struct

from casework.analysis.citations import Citation
from casework.logs.browsing.triage import is_superseded, last_triage, not_triaged, triage_lines, unfinished_triage
from casework.records.calls import Call
from casework.records.cases import Dismissal
from casework.records.incidents import CoverageLine, Incident, IncidentStep, with_steps
from casework.store import dismissals
from casework.system.threads import in_thread, uninterruptible
from casework.workflows.triage.outline import OutlineLine, outline
from casework.workflows.triage.results import Cited
from casework.workflows.triage.sentences import context_sentence
from casework.workspace.open_case import OpenCase

__all__ = ["CaseIncidents", "IncidentReport", "OutlineLine", "context_sentence", "outline"]


class IncidentReport(Struct, frozen=True):
    """The result of the last triage, and the call that gave it."""

    call: Call
    incidents: list[Incident]
    coverage: list[CoverageLine]
    # The sources that it did not read, because it was given others or they were attached later.
    not_triaged: list[str]

    def cited(self, incident: Incident) -> tuple[Cited[Incident], list[Cited[IncidentStep]]]:
        """Return an incident and its steps, each with the citation of its line in the call's output."""
        first = 1 + sum(1 + each.step_count for each in self.incidents[: self.incidents.index(incident)])
        steps = [Cited(each, Citation(self.call.id, first + each.step, first + each.step)) for each in incident.steps]
        return Cited(incident, Citation(self.call.id, first, first)), steps


class CaseIncidents:
    """Reads the incidents of one case, and changes which alerts count as harmless."""

    def __init__(self, case: OpenCase) -> None:
        self._store = case.store

    async def latest(self) -> IncidentReport | None:
        """Return the incidents of the last triage, or None if there has been none. Raises `StoreError` if altered."""
        return await uninterruptible(in_thread(self._latest))

    async def unfinished(self) -> str:
        """Return a warning if the last triage has not finished, and otherwise ""."""
        return await in_thread(unfinished_triage, self._store.database)

    async def is_superseded(self, report: IncidentReport) -> bool:
        """Return whether a later triage began, and has given no incidents of its own."""
        return await in_thread(is_superseded, self._store, report.call)

    async def harmless(self) -> list[Dismissal]:
        return await in_thread(dismissals.listed, self._store)

    async def mark_harmless(
        self, rule_id: str, reason: str, author: str, *, ref: str = "", program: str = ""
    ) -> Dismissal:
        """Mark one alert, a rule's alerts on a program, or all its alerts. Raises `UsageError` or `NotFoundError`."""
        return await self._store.write(dismissals.add, self._store, rule_id, reason, author, ref=ref, program=program)

    async def withdraw(self, dismissal: str, author: str) -> Dismissal:
        """Take a mark back. Raises `NotFoundError`."""
        return await self._store.write(dismissals.withdraw, self._store, dismissal, author)

    def last_call(self) -> Call | None:
        """Return the call that grouped the incidents of the last triage. Its first count is their number."""
        return last_triage(self._store)

    def _latest(self) -> IncidentReport | None:
        if not (call := self.last_call()):
            return None
        lines = triage_lines(self._store, call)
        coverage = [line for line in lines if isinstance(line, CoverageLine)]
        return IncidentReport(call, with_steps(lines), coverage, not_triaged(self._store, call, lines))
