"""Read what an export needs from a case's triage and events, such as its incidents and the records that it quotes."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from casework.records.errors import CaseworkError
from casework.records.memory import FindingState
from casework.reports.material import CaseMaterial, TriagedIncident, TriageMaterial
from casework.system import workers
from casework.system.threads import in_thread
from casework.workflows.triage.incident_findings import IncidentFindings
from casework.workspace.logs import CaseLogs
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace

T = TypeVar("T")


class MaterialReader:
    """Reads the material of one case. It remembers the records that it has read, so a second report comes quickly."""

    def __init__(self, workspace: Workspace, case: OpenCase) -> None:
        # These are imported late, because launch does not need them.
        from casework.workspace.alerts import CaseAlerts
        from casework.workspace.exhibit_reading import ExhibitReader

        self._workspace, self._store = workspace, case.store
        self._logs, self._alerts = CaseLogs(workspace, case), CaseAlerts(workspace, case)
        self._records = ExhibitReader(case.store)

    async def compute(self, work: Callable[[CaseMaterial], T], *, for_report: bool) -> T:
        """Read the material, and run `work` on it in a worker. After a redaction meanwhile, both are done again."""
        while True:
            before = await in_thread(self._store.notices.count)
            result = await workers.compute(work, await self._read(for_report))
            after = await in_thread(self._store.notices.count)
            if before == after:
                return result

    async def _read(self, for_report: bool) -> CaseMaterial:
        triage, marks = await self.triage(), await in_thread(self._store.marks.count)
        if not (for_report or marks):
            return CaseMaterial(triage)
        try:
            return await self._logs.run(partial(self._records.read, triage, for_report), lambda _: None)
        except CaseworkError as error:
            # A damaged case must still give a report, which says what is wrong.
            return CaseMaterial(triage, problem=self._without_paths(error))

    async def triage(self) -> TriageMaterial | None:
        """Return the last triage with the analyst's decisions, or None if there has been none."""
        try:
            if not (result := await self._alerts.result()):
                return None
            if undecided := (verdicts := await self._alerts.verdicts(result)).undecided:
                await self._alerts.find_programs(undecided)
                verdicts = await self._alerts.verdicts(result)
        except CaseworkError as error:
            return TriageMaterial(problem=self._without_paths(error))
        sets, index_key = None, ""
        # The incidents still stand if the rules or the sources can no longer be read.
        with suppress(CaseworkError):
            index_key = await self._logs.index_key()
            sets = await self._workspace.rule_sets.infos()
        outdated = result.outdated(verdicts, sets, index_key)
        matcher, incidents = IncidentFindings(self._store, ()), []
        standard = await in_thread(lambda: {x.id for x in verdicts.findings.values() if matcher.has_standard_text(x)})
        for incident in result.report.incidents:
            (cited, steps), finding = result.report.cited(incident), verdicts.findings.get(incident.id)
            # A confirmed incident stands, whatever was marked before or since.
            is_confirmed = finding is not None and finding.state is FindingState.CONFIRMED
            harmless = incident.id in verdicts.incidents
            kept = [each for each in steps if harmless or (incident.id, each.value.step) not in verdicts.steps]
            is_standard = finding is not None and finding.id in standard
            incidents.append(
                TriagedIncident(
                    cited, tuple(kept), finding.id if finding else "", is_standard, harmless and not is_confirmed
                )
            )
        report = result.report
        return TriageMaterial(report.call.started_at, tuple(incidents), tuple(report.coverage), tuple(outdated))

    def _without_paths(self, error: CaseworkError) -> str:
        """Return an error's message for a report, whose reader has no use for the names of folders."""
        return str(error).replace(str(self._store.folder), "…").replace(str(self._workspace.home.root), "…")
