"""Compose the message that triage ends with."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from casework.analysis.citations import Citation
from casework.records.memory import Finding, MemoryItem
from casework.system.home import resource_table
from casework.workflows.triage.playbooks import SummarySection
from casework.workflows.triage.runner import SourceResults
from casework.workflows.triage.templates import filled, verbatim

# The finding that a check's row became.
Findings = Mapping[tuple[str, Citation], MemoryItem]


def compose(sources: Sequence[SourceResults], findings: Findings, items: Iterable[MemoryItem]) -> str:
    wording = resource_table("prompts/triage.toml")
    alarmed = any(
        each.rows for source in sources for each in source.answers if each.check.section is SummarySection.ALARM
    )
    gaps = any(source.unanswered for source in sources)
    in_part = any(source.partial for source in sources)
    opening = wording["alarmed" if alarmed else "calm" if any(each.was_read for each in sources) else "unread"]
    parts = [" ".join([opening, *([wording["gaps"]] if gaps else []), *([wording["in_part"]] if in_part else [])])]
    # What needs a look comes first.
    for source in sorted(sources, key=lambda each: not any(_lines(each, SummarySection.ALARM, findings))):
        parts += _of_source(source, findings, wording)
    if kinds := set(map(type, items)):
        parts.append(wording["remembered"] + (wording["drafts"] if Finding in kinds else ""))
    return "\n\n".join(parts)


def _of_source(source: SourceResults, findings: Findings, wording: Mapping[str, str]) -> Iterator[str]:
    if not source.was_read:
        yield wording["not_read"].format(name=verbatim(source.name), evidence=source.unanswered[0][1].id)
        return
    yield f"### {verbatim(source.name)}"
    tables = [row for row in source.described if "table" in row.values]
    if tables:
        sentences = [(filled(wording["table"], row.values, markdown=True), row) for row in tables]
        sentences += [(row.values["note"], row) for row in source.notes]
        yield " ".join(_cited(text, row.citation) for text, row in sentences)
    for section in SummarySection:
        if lines := list(_lines(source, section, findings)):
            yield "\n".join([f"**{wording[section]}**", *lines])
    silent = [each for each in source.answers if each.check.section is SummarySection.ALARM and not each.rows]
    if silent:
        yield f"{wording['not_found']} {'; '.join(f'{each.check.about} [{each.evidence}]' for each in silent)}."
    if source.not_logged:
        evidence = ", ".join(dict.fromkeys(source.not_logged.values()))
        yield f"{wording['not_logged']} {'; '.join(source.not_logged)} [{evidence}]."
    if source.unanswered:
        failures = (
            f"- Checking {about}: the call ended as {call.status} [{call.id}]." for about, call in source.unanswered
        )
        yield "\n".join([wording["unanswered"], *failures])


def _lines(source: SourceResults, section: SummarySection, findings: Findings) -> Iterator[str]:
    for answer in source.answers:
        for row in answer.shown if answer.check.section is section else ():
            line = _cited(filled(answer.check.say, row.values, markdown=True), row.citation)
            if finding := findings.get((answer.check.say, row.citation)):
                line += f" See {finding.id}."
            more = row is answer.shown[-1] and len(answer.rows) > len(answer.shown)
            yield f"- {line}" + (f" More are in [{answer.evidence}]." if more else "")


def _cited(text: str, citation: Citation) -> str:
    return f"{text.removesuffix('.')} [{citation}]."
