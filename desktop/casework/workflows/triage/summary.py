"""Compose the message that triage ends with: the incidents, the worst first, and then what could not be seen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import asdict

from casework.analysis.citations import Citation
from casework.records.incidents import Incident, IncidentStep, Topic
from casework.records.memory import Finding, MemoryItem
from casework.workflows.triage.outline import outline
from casework.workflows.triage.results import Cited, TriageResults
from casework.workflows.triage.sentences import main_steps, step_sentences, wording
from casework.workflows.triage.templates import Values, filled

_INCIDENTS_TOLD = 10
# The first incident gets the first number of steps, and each of the others the second.
_STEPS_TOLD = (25, 8)
_LINES_OF_A_TOPIC = 5
_ABOUT_READING = (Topic.READ, Topic.NOTE)


def compose(results: TriageResults, findings: Mapping[Citation, MemoryItem], items: Iterable[MemoryItem]) -> str:
    """Return the summary as Markdown. `findings` holds the finding that a cited line became."""
    parts, headings = [_opening(results)], wording("headings")
    if len(told := results.incidents[:_INCIDENTS_TOLD]) > 1:
        listed = wording("incident")["listed"]
        parts.append("\n".join(f"- {_cited(listed, _values(each.value), each.citation)}" for each in told))
    for number, incident in enumerate(told):
        parts += _incident(incident, results, findings.get(incident.citation), _STEPS_TOLD[number > 0])
    if len(results.incidents) > _INCIDENTS_TOLD:
        parts.append(wording("incident")["more_incidents"].format(evidence=results.incidents[0].citation.evidence))
    sections = {
        "documents": _documents(results, findings),
        "unseen": unseen(results),
        "seen": _seen(results),
    }
    for name, lines in sections.items():
        if listed := "\n".join(f"- {line}" for line in lines):
            parts += [headings[name], listed]
    if kinds := set(map(type, items)):
        parts.append(wording("other")["remembered"] + (wording("other")["drafts"] if Finding in kinds else ""))
    return "\n\n".join(parts)


def _opening(results: TriageResults) -> str:
    words = wording("opening")
    if results.incidents:
        first = filled(
            words["incidents"],
            {"incidents": len(results.incidents), "evidence": results.incidents[0].citation.evidence},
        )
    elif any(pdf.active for pdf in results.pdfs):
        first = words["documents"]
    elif not results.coverage:
        first = words["failed"]
    else:
        first = words["calm" if results.has_records or results.pdfs else "unread"]
    # A call also counts as partial if no rule had events to look at.
    no_rules = any(not line.value.values["ran"] for line in results.about(Topic.RULES))
    limits = {
        "gaps": results.failed and results.coverage,
        "no_rules": no_rules and results.has_records,
        "in_part": any(topic_lines(results, Topic.UNREAD, 1)) if no_rules else results.partial,
    }
    return " ".join([first, *(words[name] for name, applies in limits.items() if applies)])


def _values(incident: Incident) -> Values:
    moment = {"start": None, "moment": incident.start} if incident.start == incident.end else {}
    return asdict(incident) | {"level": incident.level.capitalize()} | moment


def introduction(cited: Cited[Incident]) -> list[str]:
    """Return an incident's heading, and the paragraph that gives its extent."""
    words, values = wording("incident"), _values(cited.value)
    return [filled(words["heading"], values, markdown=True), _cited(words["extent"], values, cited.citation)]


def _incident(cited: Cited[Incident], results: TriageResults, finding: MemoryItem | None, most: int) -> Iterator[str]:
    words, incident = wording("incident"), cited.value
    heading, extent = introduction(cited)
    yield heading
    yield extent + (f" See {finding.id}." if finding else "")
    yield "\n".join(_outline(results.steps[incident.id]))
    told = main_steps(results.steps[incident.id], most)
    if len(told) < incident.step_count:
        yield words["more_steps"].format(evidence=cited.citation.evidence)
    yield from (_with_citation("\n".join(step_sentences(step.value, markdown=True)), step.citation) for step in told)


def _outline(steps: Sequence[Cited[IncidentStep]]) -> Iterator[str]:
    """Yield a list item for each part of an incident's outline."""
    citations = {each.value.step: each.citation for each in steps}
    for label, lines in groupby(outline(each.value for each in steps), lambda line: line.label):
        texts = (
            _with_citation(line.text(markdown=True), citations[line.step.step]) if line.step else line.text()
            for line in lines
        )
        yield f"- **{label}:** {' '.join(texts)}"


def _documents(results: TriageResults, findings: Mapping[Citation, MemoryItem]) -> Iterator[str]:
    words = wording("pdf")
    for pdf in sorted(results.pdfs, key=lambda each: not each.active):
        for row in pdf.active[:_LINES_OF_A_TOPIC]:
            finding = findings.get(row.citation)
            yield _cited(words["active"], row.value, row.citation) + (f" See {finding.id}." if finding else "")
        if not pdf.active:
            yield _cited(words["plain"], pdf.properties.value, pdf.properties.citation)
        yield from (_cited(words["link"], row.value, row.citation) for row in pdf.links[:_LINES_OF_A_TOPIC])


def unseen(results: TriageResults) -> Iterator[str]:
    """Yield a sentence for each thing that triage could not see."""
    for about, call in results.failed:
        yield filled(wording("other")["failed_call"], {"about": about, "status": call.status, "evidence": call.id})
    for topic in (each for each in Topic if each not in _ABOUT_READING):
        yield from topic_lines(results, topic, _LINES_OF_A_TOPIC)


def _seen(results: TriageResults) -> Iterator[str]:
    for topic in _ABOUT_READING if results.has_records else ():
        yield from topic_lines(results, topic, len(results.coverage))
    for row in results.overview:
        yield _cited(wording("overview")[row.value["topic"]]["say"], row.value, row.citation)


def topic_lines(results: TriageResults, topic: Topic, most: int) -> Iterator[str]:
    """Yield the first sentences about one topic of the coverage, each with its citation."""
    pdfs = {pdf.properties.value["name"] for pdf in results.pdfs}
    lines = [line for line in results.about(topic) if line.value.values.get("file") not in pdfs]
    yield from (_cited(wording("coverage")[topic], line.value.values, line.citation) for line in lines[:most])
    if len(lines) > most:
        yield wording("other")["more_files"].format(evidence=lines[0].citation.evidence)


def _cited(template: str, values: Values, citation: Citation) -> str:
    return _with_citation(filled(template, values, markdown=True), citation)


def _with_citation(text: str, citation: Citation) -> str:
    return f"{text.removesuffix('.')} [{citation}]."
