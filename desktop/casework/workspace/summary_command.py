"""The `/summary` command, in which the model drafts the report's summary for the analyst to approve."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from string import Template
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casework.analysis.tokens import estimate
from casework.engine.assignments import Assignment, carry_out
from casework.engine.claim_check import check_answer
from casework.engine.preview import escape_chat_markup, stably_fenced
from casework.engine.turn import Turn
from casework.engine.turn_setup import prepare_model
from casework.integrations import memory
from casework.records.calls import Author
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.errors import UsageError
from casework.records.formatting import shortened
from casework.records.incidents import Topic
from casework.records.interfaces import Provider
from casework.records.memory import Finding, FindingState
from casework.records.report import LONGEST_TEXT
from casework.records.updates import Announcement
from casework.records.workflows import CommandInfo
from casework.reports.material import TriagedIncident, TriageMaterial
from casework.store import report_plan
from casework.store.case import Case
from casework.store.facts import FactReader
from casework.store.memory.queries import STANDING_FINDINGS
from casework.system.home import resource_table
from casework.system.threads import in_thread
from casework.workflows.commands import DONE, Body, SlashCommand
from casework.workflows.investigation.briefing import whole_sentences
from casework.workflows.triage.outline import outline
from casework.workflows.triage.sentences import wording
from casework.workflows.triage.templates import filled

if TYPE_CHECKING:
    from casework.workspace.workspace import Workspace

_STEPS, _SECONDS = 6, 600
# What the model is told of the case may take this part of its context window, up to this many tokens.
_SHARE, _MOST_TOKENS = 5, 20_000
_LONGEST_LINE, _MOST_LIMITS = 700, 8
_LIMITS = (Topic.READ, Topic.NOT_LOGGED, Topic.NO_SECURITY_LOG, Topic.UNREAD)


def summary_command(workspace: "Workspace", provider: Callable[[], Provider]) -> SlashCommand:
    def prepare(text: str) -> Body:
        return partial(_draft, workspace, provider(), text)

    return SlashCommand(CommandInfo("summary", "[WISHES]", "Draft the report's summary, for you to approve"), prepare)


async def _draft(workspace: "Workspace", provider: Provider, wishes: str, turn: Turn) -> TurnOutcome:
    from casework.workspace.export_material import MaterialReader

    case, prompts = turn.services.case, resource_table("prompts/summary.toml")
    await in_thread(report_plan.require_no_edited_draft, case)
    triage = await MaterialReader(workspace, workspace.open(case.folder)).triage() or TriageMaterial()
    if not (results := await in_thread(_results, case, triage)):
        raise UsageError("There is no incident or finding to sum up. Run /triage first, or write the summary yourself.")
    limits = [
        f"Coverage: {filled(wording('coverage')[x.topic], x.values)}" for x in triage.coverage if x.topic in _LIMITS
    ]
    model = await prepare_model(turn, provider)
    if model.small:
        raise UsageError(
            "This model is too small to write a summary that can be trusted. The report keeps the one that code wrote, "
            "which you can edit. For a draft, choose a larger model."
        )
    lines = [*_fitting(results, min(model.window // _SHARE, _MOST_TOKENS), prompts["more"]), *limits[:_MOST_LIMITS]]
    question = Template(prompts["question"]).substitute(
        wishes=wishes and Template(prompts["wishes"]).substitute(text=wishes),
        data=stably_fenced(escape_chat_markup("\n".join(" ".join(line.split()) for line in lines))),
    )
    # The model sees nothing of the chat, whose remarks are not for the report's reader. It may only measure the events.
    assignment = Assignment(
        title="Drafting the summary",
        question=question,
        steps=_STEPS,
        seconds=_SECONDS,
        tools=replace(memory.MEMORY, tools=()),
        withheld=[each.name for each in turn.services.catalog.integrations if each.name != "events"],
        is_done=lambda: False,
        reminder="",
        last_request=prompts["last_request"],
    )
    result = await carry_out(turn, provider, model, assignment)
    if result.outcome.reason is not StopReason.COMPLETED:
        return result.outcome
    if not result.text.strip():
        return TurnOutcome(StopReason.COMPLETED, "The model wrote no summary.")
    message, _ = await turn.answer(Author.ASSEMBLED, shortened(result.text.strip(), LONGEST_TEXT))
    await check_answer(turn, message)
    await case.write(report_plan.propose, case, message.id)
    turn.services.emit(Announcement("This is a draft. It is in no report until you approve it, under Report."))
    return DONE


def _results(case: Case, triage: TriageMaterial) -> list[str]:
    """Return lines on what the report has: its confirmed findings, its incidents, and then its drafts."""
    off, facts = report_plan.read(case).findings_off, FactReader(case.database)
    findings = case.memory.of(Finding).where(STANDING_FINDINGS)
    kept, told = {each.id: each for each in findings if each.id not in off}, list[str]()
    for incident in triage.incidents:
        if not incident.harmless and (not incident.finding or incident.finding in kept):
            told += _incident_lines(incident, kept.get(incident.finding))
        if incident.harmless or incident.finding_is_standard:
            kept.pop(incident.finding, None)

    def lines(state: FindingState) -> list[str]:
        return [_finding_line(facts, each) for each in kept.values() if each.state is state]

    return [*lines(FindingState.CONFIRMED), *told, *lines(FindingState.DRAFT)]


def _incident_lines(triaged: TriagedIncident, finding: Finding | None) -> Iterator[str]:
    incident, citations = triaged.cited.value, {each.value.step: each.citation for each in triaged.steps}
    state = "confirmed" if finding and finding.state is FindingState.CONFIRMED else "not confirmed"
    yield (
        f"Incident {incident.id[1:]} ({incident.level}, {state}), from {incident.start} to {incident.end}: "
        f"{incident.title} [{triaged.cited.citation}]"
    )
    for label, lines in groupby(outline(each.value for each in triaged.steps), lambda line: line.label):
        told = (line.text() + (f" [{citations[line.step.step]}]." if line.step else "") for line in lines)
        yield f"- {label}: {whole_sentences(' '.join(told), _LONGEST_LINE)}"


def _finding_line(facts: FactReader, finding: Finding) -> str:
    observation = facts.in_finding(finding)[0]
    line = f"Finding ({finding.state}): {whole_sentences(observation.plain(' '), _LONGEST_LINE)}"
    line += f" [{', '.join(finding.evidence[:3])}]" if finding.evidence else ""
    line += "".join(f" Its fact is {{{{{each.fact.id}}}}}." for each in observation.facts if each.holds)
    return line + (f" {finding.challenge.told}" if finding.challenge and finding.challenge.casts_doubt else "")


def _fitting(lines: list[str], tokens: int, more: str) -> list[str]:
    for count, line in enumerate(lines):
        if (tokens := tokens - estimate(line)) < 0 and count:
            return [*lines[:count], more]
    return lines
