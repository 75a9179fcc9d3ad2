"""The analyst's choices for a case's report, and what the window shows of the report."""

from enum import StrEnum

from msgspec import Struct

from casework.records.memory import FindingState, Severity
from casework.records.verification import Verification

LONGEST_TEXT = 20_000
LONGEST_NAME = 200


class ReportSection(StrEnum):
    """The sections of a report, in their usual order."""

    SUMMARY = "summary"
    SCOPE = "scope"
    INCIDENTS = "incidents"
    TIMELINE = "timeline"
    FINDINGS = "findings"
    AFFECTED = "affected"
    INDICATORS = "indicators"
    RECOMMENDATIONS = "recommendations"
    UNSEEN = "unseen"
    OPEN_ITEMS = "open_items"
    CHAT = "chat"
    CALLS = "calls"
    EXHIBITS = "exhibits"

    @property
    def heading(self) -> str:
        return _HEADINGS.get(self, self.capitalize())


_HEADINGS = {
    ReportSection.SCOPE: "Scope and sources",
    ReportSection.TIMELINE: "Key timeline",
    ReportSection.AFFECTED: "Affected hosts and accounts",
    ReportSection.UNSEEN: "What could not be seen",
    ReportSection.OPEN_ITEMS: "Open items",
    ReportSection.CHAT: "Questions and answers",
    ReportSection.CALLS: "Tool calls",
}
# These can hold remarks that were not written for a client.
WORKING_NOTES = (ReportSection.OPEN_ITEMS, ReportSection.CHAT, ReportSection.CALLS)


class ReportPlan(Struct, frozen=True, kw_only=True):
    """What the analyst has chosen and written for the report. A case has at most one."""

    id: str = ""
    section_order: tuple[ReportSection, ...] = tuple(ReportSection)
    sections_off: tuple[ReportSection, ...] = WORKING_NOTES
    # The ids of findings. Those that are not in the order follow by severity.
    finding_order: tuple[str, ...] = ()
    findings_off: tuple[str, ...] = ()
    # While it is empty, the report has the title of the case.
    title: str = ""
    prepared_by: str = ""
    prepared_for: str = ""
    # Both are Markdown. While one is empty, the report has the text that code writes.
    summary: str = ""
    recommendations: str = ""
    # The number of the ledger's last entry when the summary was written. Ticking or unticking a finding makes it 0.
    summary_seq: int = 0
    # The ids of messages: the model's draft that the summary was made from, and one that waits for approval.
    summary_message: str = ""
    proposed_message: str = ""
    # The waiting draft as the analyst has edited it so far.
    proposed_text: str = ""

    @property
    def sections(self) -> list[ReportSection]:
        return [each for each in self.section_order if each not in self.sections_off]


class ProposedSummary(Struct, frozen=True):
    """A summary that a model has drafted. It is in no report until the analyst approves it."""

    message: str
    text: str
    model: str
    # What the claim check doubts in it, as whole sentences.
    warnings: tuple[str, ...]
    # The sentence of each fact that it places, by the fact's id.
    facts: dict[str, str]


class FindingChoice(Struct, frozen=True):
    """A finding that the report can include."""

    id: str
    headline: str
    severity: Severity | None
    state: FindingState


class ReportOutline(Struct, frozen=True):
    """What there is to choose from in a report, and the texts that code writes for it."""

    findings: tuple[FindingChoice, ...] = ()
    # The sections that are switched on, and are not printed because they have nothing in them.
    empty: tuple[ReportSection, ...] = ()
    summary: str = ""
    recommendations: str = ""
    # How many of its incidents and findings are not confirmed. With any, the report is a draft.
    unconfirmed: int = 0


class PrintedPages(Struct, frozen=True):
    """A PDF, with its number of pages and the first page of each main heading. The first page is 0."""

    pdf: bytes
    count: int
    headings: dict[str, int]


class ReportPreview(Struct, frozen=True):
    """The report as it would print now."""

    pages: PrintedPages
    outline: ReportOutline
    verification: Verification
