"""Apply the analyst's choices to a case, and hold what the sections share while a report is built."""

from collections.abc import Iterator, Sequence

from casework.records.formatting import counted, series, shortened
from casework.records.memory import Finding, FindingState, Severity
from casework.records.report import ReportSection
from casework.reports.document import Block, ReportTable, Spans, sentence
from casework.reports.exhibits import ExhibitList
from casework.reports.markdown_import import MarkdownImporter
from casework.reports.snapshot import CaseSnapshot

MOST_ROWS = 500


class ReportContents:
    """The incidents and findings that a report has, with its exhibits and the notes on what it leaves out."""

    def __init__(self, snapshot: CaseSnapshot) -> None:
        self.case, self.material, plan = snapshot, snapshot.material, snapshot.plan
        self.exhibits = ExhibitList(snapshot, is_printed=ReportSection.EXHIBITS in plan.sections)
        self.importer = MarkdownImporter(self.exhibits)
        self.all_findings = _in_order(snapshot.standing_findings, plan.finding_order)
        self.findings = [each for each in self.all_findings if each.id not in plan.findings_off]
        self.incidents = [x for x in snapshot.incidents if not (x.finding and x.finding.id in plan.findings_off)]
        self.serious_steps = [step for incident in self.incidents for step in incident.serious_steps]
        self.incident_of = {each.finding.id: each for each in snapshot.incidents if each.finding}
        # The findings that are not an incident's own.
        self.own_findings = [each for each in self.findings if each.id not in self.incident_of]
        self.left_out = self._left_out()
        self.omissions = [self.left_out] if self.left_out else []

    @property
    def unconfirmed(self) -> int:
        drafts = sum(each.state is FindingState.DRAFT for each in self.own_findings)
        return drafts + sum(not each.is_confirmed for each in self.incidents)

    def has(self, section: ReportSection) -> bool:
        return section in self.case.plan.sections

    def headline(self, finding: Finding, limit: int) -> str:
        """Return the first line of a finding, with the sentences of its facts."""
        return shortened(self.case.facts.headline(finding).strip().partition("\n")[0], limit)

    def limit_warning(self, whole: Sequence[object], limit: int, plural: str, where: str) -> Iterator[Block]:
        """Yield a warning, and record an omission, if a list was longer than its limit."""
        if len(whole) > limit:
            self.omissions.append(text := f"Shown: the first {limit:,} of {len(whole):,} {plural}. {where} has all.")
            yield sentence(text, "warn")

    def _left_out(self) -> str:
        """Return a sentence that counts what the analyst has set aside, or "" if there is nothing."""
        unchosen = len(self.all_findings) - len(self.findings)
        parts = [*self.case.set_aside, *([f"{counted(unchosen, 'finding')} by the analyst's choice"] * bool(unchosen))]
        return f"Left out: {series(parts)}." if parts else ""


def table_or(if_empty: str, columns: list[tuple[str, int]], rows: Sequence[Sequence[Spans]], caption: str) -> Block:
    return ReportTable(columns, rows, caption) if rows else sentence(if_empty, "muted")


def clock(time: str | None) -> str:
    """Return a time for a column whose heading says UTC."""
    return time[:19].replace("T", " ") if time else "no time"


def _in_order(findings: Sequence[Finding], chosen: Sequence[str]) -> list[Finding]:
    """Return the findings in the analyst's order. The rest follow by severity, the confirmed ones first in each."""
    places, ranks = {each: place for place, each in enumerate(chosen)}, [*reversed(Severity), None]
    return sorted(findings, key=lambda each: (places.get(each.id, len(places)), ranks.index(each.severity)))
