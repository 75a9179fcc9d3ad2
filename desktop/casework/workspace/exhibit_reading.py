"""Find the records that a report cites, and read each of them again from its source. Every method blocks."""

import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from datetime import UTC
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casework.analysis.citations import Citation, brackets
from casework.analysis.placements import placements
from casework.logs.activity import case_activity
from casework.logs.event_rows import NO_TIME, event_rows
from casework.logs.identities import current_marks
from casework.logs.index.event_table import EventTable
from casework.logs.loader import LogLoader
from casework.records.coverage import LoggedActivity
from casework.records.detection import is_serious
from casework.records.errors import FileError, NotFoundError, StoreError, ToolError
from casework.records.formatting import stamp
from casework.records.logs import OriginalRecord, RecordRef
from casework.records.memory import Entity, Finding, TimelineEvent
from casework.reports.exhibits import shown_citations
from casework.reports.material import CaseMaterial, ExhibitRecord, StarredRecord, TracedCitation, TriageMaterial
from casework.reports.sections.incidents import MOST_STEPS, MOST_TOLD
from casework.reports.sections.timeline import is_key_event
from casework.store import report_plan
from casework.store.case import Case
from casework.store.memory.queries import LIVE, STANDING_FINDINGS
from casework.store.table_specs import EVENTS
from casework.system.text import decode
from casework.workflows.triage.incident_findings import IncidentFindings
from casework.workflows.triage.outline import outline
from casework.workflows.triage.sentences import main_steps
from casework.workspace.cited_records import CitationTracer

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

MOST_EXHIBITS = 300
_RECORDS_OF_A_CITATION = 5
_EXAMPLES_OF_A_COUNT = 2
_LONGEST_RECORD, _MOST_LINES = 8000, 120


class ExhibitReader:
    """Reads a case's starred records, coverage and exhibits, and keeps them until the events change."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._state: object = None
        self._activity: LoggedActivity | None = None
        self._traced: dict[Citation, TracedCitation | None] = {}
        self._originals: dict[str, ExhibitRecord] = {}

    def read(self, triage: TriageMaterial | None, for_report: bool, loader: LogLoader) -> CaseMaterial:
        """Return the material. Raises `CaseworkError` if the events cannot be read."""
        events = loader.case_events()
        material = self._with_stars(CaseMaterial(triage), loader, events)
        if not for_report:
            return material
        if self._state != (state := (events.key, self._case.notices.count())):
            timed = events.coverage.has_timed_logs
            self._activity = loader.run_on_events(events, case_activity, lambda _: None) if timed else None
            self._state, self._traced, self._originals = state, {}, {}
        traced, wanted = dict[str, TracedCitation](), dict[str, None]()
        triages = IncidentFindings(self._case, ())
        tracer = CitationTracer(self._case, loader, events)
        for each in self._cited(material):
            if isinstance(each, Citation) and str(each) not in traced and len(wanted) < MOST_EXHIBITS:
                if each not in self._traced:
                    self._traced[each] = _own_record(triages, each) or _trace(tracer, loader, events, each)
                traced |= {str(each): found} if (found := self._traced[each]) else {}
            refs = [each] if isinstance(each, str) else traced[str(each)].refs if str(each) in traced else ()
            wanted |= dict.fromkeys(refs)
        shown = list(islice(wanted, MOST_EXHIBITS))
        self._read_originals(loader, events, [ref for ref in shown if ref not in self._originals])
        originals = {ref: self._originals[ref] for ref in shown}
        return replace(material, coverage=events.coverage, activity=self._activity, traced=traced, originals=originals)

    def _with_stars(self, material: CaseMaterial, loader: LogLoader, events: EventTable) -> CaseMaterial:
        marks, lost = current_marks(self._case, loader, events)
        stars = [ref for ref, each in marks.items() if each.starred]
        refs = [each for each in stars if not EVENTS.number(each)]
        starred = loader.run_on_events(events, partial(_starred, refs), lambda _: None) if refs else ()
        lost_stars = sum(each.starred for each in lost.values())
        return replace(
            material, starred=starred, starred_events=tuple(filter(EVENTS.number, stars)), lost_stars=lost_stars
        )

    def _cited(self, material: CaseMaterial) -> Iterator[Citation | str]:
        """Yield the citations and the refs that the report shows, those that matter most first."""
        plan, memory = report_plan.read(self._case), self._case.memory
        findings = memory.of(Finding).where(STANDING_FINDINGS, order="state, number")
        findings = [each for each in findings if each.id not in plan.findings_off]
        yield from _inline(plan.summary, plan.recommendations)
        for finding in (each for each in findings if each.state == "confirmed"):
            yield from (*shown_citations(finding), *_inline(finding.observation, finding.interpretation))
        yield from (each.ref for each in material.starred)
        told = (x for x in (material.triage.incidents if material.triage else ()) if x.finding not in plan.findings_off)
        for incident in islice((each for each in told if not each.harmless), MOST_TOLD):
            steps = main_steps(incident.steps, MOST_STEPS)
            yield from (each.citation for each in steps if is_serious(each.value.level))
            for line in outline(each.value for each in incident.steps):
                yield from (
                    [line.record.ref] if line.record else (x.citation for x in incident.steps if x.value is line.step)
                )
        for finding in (each for each in findings if each.state == "draft"):
            yield from (*shown_citations(finding), *_inline(finding.observation, finding.interpretation))
        events = [each for each in memory.of(TimelineEvent).where(LIVE, order="at") if is_key_event(each, material)]
        for item in (*events, *memory.of(Entity).where(f"{LIVE} AND verdict IN ('malicious', 'suspicious')")):
            yield from shown_citations(item)

    def _read_originals(self, loader: LogLoader, events: EventTable, refs: Sequence[str]) -> None:
        by_line, by_source = {file.ref for file in events.files if file.by_line}, dict[str, list[RecordRef]]()
        for ref in map(RecordRef.parse, refs):
            by_source.setdefault(ref.source, []).append(ref)
        for own in by_source.values():
            problem, found = "Its source has no such record.", {}
            try:
                found = {each.ref: each for each in loader.originals(own)}
            except FileError:
                problem = "Its source is missing, altered or unreadable."
            for ref in own:
                original = found.get(str(ref))
                self._originals[str(ref)] = (
                    _exhibit(original, ref.file in by_line) if original else ExhibitRecord(problem=problem)
                )


def _own_record(triages: IncidentFindings, citation: Citation) -> TracedCitation | None:
    """Return the record that a cited step quotes, or for a cited incident that of its worst step."""
    results = triages.results_of(citation.evidence)
    for incident in results.incidents:
        steps = results.steps[incident.value.id]
        if (
            cited := main_steps(steps, 1)
            if incident.citation == citation
            else [x for x in steps if x.citation == citation]
        ):
            return TracedCitation((cited[0].value.ref,))
    return None


def _inline(*texts: str) -> Iterator[Citation]:
    for text in texts:
        yield from (each for bracket in brackets(text) for each in bracket.citations)
        yield from (Citation(each.evidence) for each in placements(text))


def _trace(tracer: CitationTracer, loader: LogLoader, events: EventTable, citation: Citation) -> TracedCitation | None:
    """Return the first records behind a citation, or None if it has none or they cannot be told."""
    # The report then quotes the saved result, and says if that is damaged.
    with suppress(NotFoundError, StoreError, ToolError):
        if refs := tracer.trace(citation, counts=False).refs:
            return TracedCitation(refs[:_RECORDS_OF_A_CITATION], has_more=len(refs) > _RECORDS_OF_A_CITATION)
        counted, rows = tracer.trace(citation), bytearray()
        if counted.sql:
            query = f"SELECT ref FROM events WHERE {counted.sql} ORDER BY timestamp, ref LIMIT {_EXAMPLES_OF_A_COUNT}"
            loader.select(events, {}, query, rows.extend, with_notes=False)
        if refs := (*counted.refs, *(json.loads(row)["ref"] for row in rows.splitlines())):
            return TracedCitation(refs[:_EXAMPLES_OF_A_COUNT], is_derived=True)
    return None


def _exhibit(original: OriginalRecord, by_line: bool) -> ExhibitRecord:
    lines = decode(original.content[:_LONGEST_RECORD]).replace("\r\n", "\n").rstrip("\n").split("\n")
    is_cut = len(original.content) > _LONGEST_RECORD or len(lines) > _MOST_LINES
    position = f"{'line' if by_line else 'record'} {original.record}"
    size = len(original.content) if is_cut else 0
    return ExhibitRecord(original.source, position, original.sha256, tuple(lines[:_MOST_LINES]), size)


def _starred(refs: Sequence[str], connection: "Connection") -> Generator[str, None, tuple[StarredRecord, ...]]:
    yield "Reading the events"
    rows = sorted(event_rows(connection, "ref", refs), key=lambda row: (row.timestamp or NO_TIME, row.ref))
    return tuple(
        StarredRecord(
            row.ref, stamp(row.timestamp.replace(tzinfo=UTC)) if row.timestamp else None, row.host, row.summary
        )
        for row in rows
    )
