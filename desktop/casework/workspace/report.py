"""Let the analyst arrange and write a case's report, and see its pages."""

from functools import partial
from typing import Any

from casework.records.claims import remark
from casework.records.report import PrintedPages, ProposedSummary, ReportPlan, ReportPreview
from casework.records.verification import Verification
from casework.reports import exporting
from casework.store import report_plan
from casework.store.facts import FactReader
from casework.system.threads import in_thread, uninterruptible
from casework.workspace.export_material import MaterialReader
from casework.workspace.facts import recheck
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace


class CaseReport:
    """The report of one case. The methods that change it raise `UsageError` for a text that is too long."""

    def __init__(self, workspace: Workspace, case: OpenCase) -> None:
        self._workspace, self._case, self._store = workspace, case, case.store
        self._material = MaterialReader(workspace, case)

    async def plan(self) -> ReportPlan:
        return await uninterruptible(in_thread(report_plan.read, self._store))

    async def change(self, **values: Any) -> ReportPlan:
        """Set some fields of the plan, other than the summary."""
        return await self._store.write(report_plan.change, self._store, **values)

    async def write_summary(self, text: str) -> ReportPlan:
        """Make a text the summary. With "", the report has the standard summary again."""
        source = {} if text.strip() else {"summary_message": ""}
        return await self.change(summary=text.strip(), summary_seq=self._case.head().seq, **source)

    async def proposal(self) -> ProposedSummary | None:
        """Return the model's draft of the summary, if one waits for approval."""

        def read() -> ProposedSummary | None:
            plan = report_plan.read(self._store)
            if not (message := self._store.messages.find(plan.proposed_message)):
                return None
            check = self._store.checks.last("message = ?", [message.id])
            warnings = tuple(dict.fromkeys(map(remark, check.result.warnings))) if check else ()
            placed = FactReader(self._store.database).in_message(message)
            facts = {each.fact.id: each.fact.sentence for each in placed.facts}
            model = self._store.turns.get(message.turn).model
            return ProposedSummary(
                message.id, plan.proposed_text or message.text, model, (*placed.warnings, *warnings), facts
            )

        return await uninterruptible(in_thread(read))

    async def approve(self, proposal: ProposedSummary, text: str) -> ReportPlan:
        """Make a draft the summary, as the analyst has edited it."""
        drafted = {
            "summary_message": proposal.message if text.strip() else "",
            "proposed_message": "",
            "proposed_text": "",
        }
        return await self.change(summary=text.strip(), summary_seq=self._case.head().seq, **drafted)

    async def summary_is_stale(self) -> bool:
        """Return whether the findings, the sources or the incidents have changed since the summary was written."""
        return await uninterruptible(in_thread(report_plan.summary_is_stale, self._store.database, await self.plan()))

    async def preview(self, verification: Verification) -> ReportPreview:
        """Return the pages as they would print, given the case's last verification."""
        await recheck(self._workspace, self._case)
        credentials = await in_thread(self._workspace._credentials)
        work = partial(exporting.preview, self._case.folder, verification, credentials)
        return await self._material.compute(work, for_report=True)


async def page_picture(pages: PrintedPages, index: int, width: int) -> bytes:
    """Return one page as a PNG that is `width` pixels wide."""

    def draw() -> bytes:
        from casework.reports.pages import page_picture

        return page_picture(pages.pdf, index, width)

    return await in_thread(draw)
