"""Make triage's tool calls, and collect their results with a citation for each line."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from msgspec import Struct

from casework.analysis.citations import Citation
from casework.documents.output import report_lines
from casework.engine.turn import Turn
from casework.logs.browsing.triage import triage_lines
from casework.records.calls import Author, Call, CallRequest, CallStatus
from casework.records.cases import Source
from casework.records.incidents import CoverageLine, Incident, IncidentLine, IncidentStep, Topic, read_incident_lines
from casework.store.case import Case
from casework.system.home import resource_text
from casework.system.threads import in_thread
from casework.workflows.triage.templates import Values

T = TypeVar("T")


class Cited(Struct, Generic[T], frozen=True):
    """What one line of a call's output holds, with the citation of that line."""

    value: T
    citation: Citation


class PdfResult(Struct, frozen=True):
    """What `pdf__read` found in one file. Every row also has the file's name, as `name`."""

    active: list[Cited[Values]]
    links: list[Cited[Values]]
    properties: Cited[Values]


@dataclass
class TriageResults:
    """Everything that triage learned, including what it could not check."""

    incidents: list[Cited[Incident]] = field(default_factory=list)
    # By the id of their incident.
    steps: dict[str, list[Cited[IncidentStep]]] = field(default_factory=dict)
    coverage: list[Cited[CoverageLine]] = field(default_factory=list)
    overview: list[Cited[Values]] = field(default_factory=list)
    pdfs: list[PdfResult] = field(default_factory=list)
    # Calls that did not succeed, with what each was to find out.
    failed: list[tuple[str, Call]] = field(default_factory=list)
    partial: bool = False

    def about(self, topic: Topic) -> list[Cited[CoverageLine]]:
        return [line for line in self.coverage if line.value.topic is topic]

    @property
    def breakdown(self) -> Call | None:
        """Return the call on the events that broke off, as when its worker was killed or the disk was full."""
        broken = (call for _, call in self.failed if call.status in (CallStatus.ERROR, CallStatus.TIMEOUT))
        return next((call for call in broken if call.tool != "pdf__read"), None)

    @property
    def has_records(self) -> bool:
        return any(line.value.values["records"] for line in self.about(Topic.READ))


async def collect(turn: Turn, chosen: Sequence[Source] | None, pdfs: Sequence[str]) -> TriageResults:
    """Run the rules on the chosen sources, or with None on all, and read the PDFs. Every result is evidence."""
    results = TriageResults()

    async def call(about: str, tool: str, arguments: Mapping[str, Any]) -> Call | None:
        turn.check()
        request = CallRequest(tool, json.dumps(arguments, ensure_ascii=False))
        [made] = await turn.call_without_message([request], Author.COMMAND)
        results.partial |= made.partial
        results.failed += [] if made.status.succeeded else [(about, made)]
        return made if made.status.succeeded else None

    def output(made: Call) -> bytes:
        with turn.services.case.output(made).open() as stream:
            return stream.read()

    run = await call(
        "the events with the rules", "detect__run", {"sources": [s.name for s in chosen]} if chosen else {}
    )
    if run and (grouping := await call("for incidents", "detect__incidents", {"evidence": run.id})):
        await in_thread(
            lambda: _add_incidents(results, read_incident_lines(output(grouping).splitlines()), grouping.id)
        )
    if results.has_records and (
        counts := await call("what the events hold", "logs__query", {"sql": _overview(chosen)})
    ):
        lines = enumerate((await in_thread(output, counts)).splitlines(), 1)
        results.overview = [Cited(json.loads(line), Citation(counts.id, number, number)) for number, line in lines]
    for name in pdfs:
        if read := await call("a PDF", "pdf__read", {"path": name}):
            results.pdfs.append(_pdf_result(name, await in_thread(output, read), read.id))
    return results


def stored_results(case: Case, triage: Call) -> TriageResults:
    """Return the incidents and the coverage that an earlier triage gave. Raises `StoreError` if they were altered."""
    results = TriageResults(partial=triage.partial)
    _add_incidents(results, triage_lines(case, triage), triage.id)
    return results


def _add_incidents(results: TriageResults, lines: Sequence[IncidentLine], evidence: str) -> None:
    for number, line in enumerate(lines, 1):
        citation = Citation(evidence, number, number)
        if isinstance(line, Incident):
            results.incidents.append(Cited(line, citation))
        elif isinstance(line, IncidentStep):
            results.steps.setdefault(line.incident, []).append(Cited(line, citation))
        else:
            results.coverage.append(Cited(line, citation))


def _overview(chosen: Sequence[Source] | None) -> str:
    only = f" AND regexp_matches(ref, '^({'|'.join(source.id for source in chosen)})[.:]')" if chosen else ""
    return resource_text("triage/overview.sql").replace("$only", only)


def _pdf_result(name: str, output: bytes, evidence: str) -> PdfResult:
    lines = list(report_lines(output))

    def items(key: str) -> list[Cited[Values]]:
        listed = (line for line in lines if line.is_item and line.key == key)
        return [Cited({**line.value, "name": name}, Citation(evidence, line.number, line.number)) for line in listed]

    head = [line for line in lines if not line.is_item]
    properties: Values = {line.key: line.value for line in head} | {"name": name}
    return PdfResult(
        items("active_content"), items("links"), Cited(properties, Citation(evidence, head[0].number, head[-1].number))
    )
