"""Tell each incident as a story: its outline, a picture of its steps in time, and the steps with their records."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from casework.records.detection import RuleLevel, is_serious
from casework.records.formatting import counted
from casework.records.incidents import IncidentStep
from casework.reports.document import (
    BREAK,
    Block,
    Heading,
    Paragraph,
    ReportCard,
    ReportTable,
    Spans,
    Style,
    TextSpan,
    TimelineFigure,
    TimelineMark,
    sentence,
)
from casework.reports.incidents import StandingIncident, rules_of
from casework.reports.phrases import inert
from casework.reports.sections.contents import MOST_ROWS, ReportContents, clock
from casework.reports.wording import said
from casework.workflows.triage.outline import outline
from casework.workflows.triage.sentences import main_steps

MOST_TOLD, MOST_STEPS = 20, 100
_LONGEST_TITLE, _LONGEST_SUMMARY = 200, 300
_MOST_OTHER_RULES = 5
_LEVEL_STYLES: dict[str, Style] = {"critical": "bad", "high": "bad", "medium": "warn"}


def section(contents: ReportContents) -> Iterator[Block]:
    if not contents.incidents:
        return
    yield sentence(said("incidents", "about"), "muted")
    for incident in contents.incidents[:MOST_TOLD]:
        yield from _story(contents, incident)
    if rest := contents.incidents[MOST_TOLD:]:
        yield Heading("Further incidents", 3)
        columns = [("Incident", 14), ("Level", 14), ("What happened", 72)]
        yield ReportTable(columns, [_listed(each) for each in rest[:MOST_ROWS]], "Incidents that are not told in full")
        yield from contents.limit_warning(rest, MOST_ROWS, "further incidents", "The case")


def level_span(level: RuleLevel | str) -> TextSpan:
    return TextSpan(level.capitalize(), _LEVEL_STYLES.get(level, "muted"))


def _story(contents: ReportContents, incident: StandingIncident) -> Iterator[Block]:
    yield Heading(f"{incident.name}: {inert(incident.incident.title, _LONGEST_TITLE)}", 3)
    extent = f"It took place {incident.period}, in {counted(len(incident.steps), 'step')}."
    if harmless := incident.incident.step_count - len(incident.steps):
        extent += f" Left out as harmless: {counted(harmless, 'step')}."
    state = [level_span(incident.level), TextSpan(" · "), _state(incident)]
    yield ReportCard("good" if incident.is_confirmed else "warn", [Paragraph(state), sentence(extent)])
    yield ReportTable([("Question", 16), ("What the records show", 84)], _outline(contents, incident))
    told = [each.value for each in main_steps(incident.cited_steps, MOST_STEPS)]
    if marks := list(_marks(told)):
        yield TimelineFigure(f"The steps of {incident.name.lower()}, by host and time", marks)
    columns = [("Step", 7), ("Time (UTC) and host", 23), ("What happened", 70)]
    yield ReportTable(columns, [_step(contents, each) for each in told], f"The steps of {incident.name.lower()}")
    if len(told) < len(incident.steps):
        text = f"Shown: the {len(told):,} main steps of {len(incident.steps):,} in {incident.name.lower()}."
        contents.omissions.append(text)
        yield sentence(text, "warn")


def _state(incident: StandingIncident) -> TextSpan:
    if incident.is_confirmed:
        return TextSpan(f"The analyst has reviewed it, and it is {incident.standing}", "good")
    return TextSpan("DRAFT: found by rules, and not confirmed by an analyst", "warn")


def _outline(contents: ReportContents, incident: StandingIncident) -> list[list[Spans]]:
    rows: list[list[Spans]] = []
    for label, lines in groupby(outline(incident.steps), lambda line: line.label):
        cell: list[TextSpan] = []
        for line in lines:
            cell += [BREAK, TextSpan(inert(line.text()))]
            cell += [TextSpan(f" (step {line.step.step})", "muted")] if line.step else []
            cell += [TextSpan(" "), contents.exhibits.record(line.record.ref)] if line.record else []
        rows.append([[TextSpan(label, "strong")], cell[1:]])
    return rows


def _marks(steps: Sequence[IncidentStep]) -> Iterator[TimelineMark]:
    for step in steps:
        if step.start:
            start, end = (datetime.fromisoformat(each) for each in (step.start, step.end or step.start))
            yield TimelineMark(step.step, inert(step.host or "No host named", 80), start, end, step.level)


def _step(contents: ReportContents, step: IncidentStep) -> list[Spans]:
    (_, author), *others = rules_of(step)
    title = TextSpan(inert(step.title, _LONGEST_TITLE), "strong" if is_serious(step.level) else "")
    told = [title, TextSpan(" · "), level_span(step.level), TextSpan(" · "), contents.exhibits.record(step.ref)]
    if is_serious(step.level):
        told += [BREAK, TextSpan(inert(step.summary, _LONGEST_SUMMARY), "code")]
    notes = [f"{step.events:,} events, until {clock(step.end)}." if step.events > 1 and step.end != step.start else ""]
    notes.append(f"Rule by {author}.")
    notes += [f"Also matched: {title}, by {by}." for title, by in others[:_MOST_OTHER_RULES]]
    if step.joined and is_serious(step.level):
        notes.append(f"Joined to step {step.joined.step}: {step.joined.reason}.")
    told += [BREAK, TextSpan(inert(" ".join(filter(None, notes))), "muted")]
    place = [BREAK, TextSpan(inert(step.host, 80))] if step.host else []
    return [[TextSpan(str(step.step), "strong")], [TextSpan(clock(step.start)), *place], told]


def _listed(incident: StandingIncident) -> list[Spans]:
    about = inert(f"{incident.incident.title}, {incident.period}.", 400)
    told = [TextSpan(about), BREAK, _state(incident), TextSpan(inert(f" · Rules by {incident.authors}."), "muted")]
    return [[TextSpan(incident.name)], [level_span(incident.level)], told]
