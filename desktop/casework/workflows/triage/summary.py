"""The message that triage ends with."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from casework.analysis.citations import Citation
from casework.records.memory import Finding, MemoryItem
from casework.system.home import resource_table
from casework.workflows.triage.playbooks import SummarySection
from casework.workflows.triage.runner import SourceResults
from casework.workflows.triage.templates import filled, verbatim

# The finding that a check's row became.
Findings = Mapping[tuple[str, Citation], MemoryItem]


def compose(surveys: Sequence[SourceResults], findings: Findings, items: Iterable[MemoryItem]) -> str:
    wording = resource_table("prompts/triage.toml")
    alarmed = any(
        each.rows for survey in surveys for each in survey.answers if each.check.section is SummarySection.ALARM
    )
    gaps = any(survey.unanswered for survey in surveys)
    in_part = any(survey.partial for survey in surveys)
    opening = wording["alarmed" if alarmed else "calm" if any(each.was_read for each in surveys) else "unread"]
    parts = [" ".join([opening, *[wording["gaps"]] * gaps, *[wording["in_part"]] * in_part])]
    # What needs a look comes first.
    for survey in sorted(surveys, key=lambda each: not any(_lines(each, SummarySection.ALARM, findings))):
        parts += _of_source(survey, findings, wording)
    if kinds := set(map(type, items)):
        parts.append(wording["remembered"] + wording["drafts"] * (Finding in kinds))
    return "\n\n".join(parts)


def _of_source(survey: SourceResults, findings: Findings, wording: Mapping[str, str]) -> Iterator[str]:
    if not survey.was_read:
        yield wording["not_read"].format(name=verbatim(survey.name), evidence=survey.unanswered[0][1].id)
        return
    yield f"### {verbatim(survey.name)}"
    tables = [row for row in survey.described if "table" in row.values]
    if tables:
        sentences = [(filled(wording["table"], row.values, markdown=True), row) for row in tables]
        sentences += [(row.values["note"], row) for row in survey.notes]
        yield " ".join(_cited(text, row.citation) for text, row in sentences)
    for section in SummarySection:
        if lines := list(_lines(survey, section, findings)):
            yield "\n".join([f"**{wording[section]}**", *lines])
    silent = [each for each in survey.answers if each.check.section is SummarySection.ALARM and not each.rows]
    if silent:
        yield f"{wording['not_found']} {'; '.join(f'{each.check.about} [{each.evidence}]' for each in silent)}."
    if survey.not_logged:
        evidence = ", ".join(dict.fromkeys(survey.not_logged.values()))
        yield f"{wording['not_logged']} {'; '.join(survey.not_logged)} [{evidence}]."
    if survey.unanswered:
        failures = (
            f"- Checking {about}: the call ended as {call.status} [{call.id}]." for about, call in survey.unanswered
        )
        yield "\n".join([wording["unanswered"], *failures])


def _lines(survey: SourceResults, section: SummarySection, findings: Findings) -> Iterator[str]:
    for answer in survey.answers:
        for row in answer.shown if answer.check.section is section else ():
            line = _cited(filled(answer.check.say, row.values, markdown=True), row.citation)
            if finding := findings.get((answer.check.say, row.citation)):
                line += f" See {finding.id}."
            more = row is answer.shown[-1] and len(answer.rows) > len(answer.shown)
            yield f"- {line}" + f" More are in [{answer.evidence}]." * more


def _cited(text: str, citation: Citation) -> str:
    return f"{text.removesuffix('.')} [{citation}]."
