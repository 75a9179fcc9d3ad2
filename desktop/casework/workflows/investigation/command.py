"""The `/investigate` command: triage, lay out the plan, examine each item, try to refute each draft, and report."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from casework.engine.claim_check import check_answer
from casework.engine.turn import Turn
from casework.engine.turn_setup import prepare_model
from casework.records.calls import Author
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.detection import RuleSetInfo
from casework.records.errors import BusyError, ContextOverflowError, DeclinedError, ProviderError, UsageError
from casework.records.facts import MEASURE_TOOL
from casework.records.interfaces import Provider
from casework.records.memory import ChallengeVerdict, Finding, FindingState, Todo
from casework.records.updates import Announcement, Progress
from casework.records.workflows import CommandInfo
from casework.system.locks import ProcessLock
from casework.system.threads import in_thread, uninterruptible
from casework.workflows.commands import Body, SlashCommand
from casework.workflows.investigation import report
from casework.workflows.investigation.carrying_over import carry_over
from casework.workflows.investigation.examining import ModelExaminer
from casework.workflows.investigation.measured import MeasuredExaminer
from casework.workflows.investigation.notebook import InvestigationNotebook
from casework.workflows.investigation.plan import PlanItem, plan, said
from casework.workflows.investigation.progress import InvestigationProgress
from casework.workflows.investigation.refuting import ModelChallenger
from casework.workflows.investigation.subjects import InvestigationSubject, TriagedCase, triaged

RuleSets = Callable[[], Awaitable[Sequence[RuleSetInfo]]]

_NEEDED = {"memory__record": "Case memory", "todo__add": "The to-do list", MEASURE_TOOL: MEASURE_TOOL}


def investigate_command(provider: Callable[[], Provider], rule_sets: RuleSets) -> SlashCommand:
    """Return the command. `rule_sets` gives the present sets, by which it knows that a triage is out of date."""

    def prepare(text: str) -> Body:
        if not (typed := re.fullmatch(r"(?:I?([1-9][0-9]{0,8}))?", text, re.IGNORECASE)):
            raise UsageError("Type /investigate for every incident, or name one, as in /investigate I2.")
        return partial(_investigate, provider(), rule_sets, f"I{typed[1]}" if typed[1] else "")

    info = CommandInfo("investigate", "[INCIDENT]", "Work through the incidents unattended, or continue")
    return SlashCommand(info, prepare)


async def _investigate(provider: Provider, rule_sets: RuleSets, wanted: str, turn: Turn) -> TurnOutcome:
    if off := next((name for tool, name in _NEEDED.items() if not turn.state.tool_config(tool).on), None):
        raise UsageError(f"{off} is switched off in this conversation, and an investigation needs it.")
    lock = ProcessLock(turn.services.case.lock_path("investigation"))
    if not lock.take():
        raise BusyError("An investigation of this case is already running.")
    try:
        triage, named = await triaged(turn, await rule_sets(), wanted)
        await carry_over(turn, triage)
        progress = InvestigationProgress(turn, await prepare_model(turn, provider))
        progress.start()
        if not progress.model.small:
            turn.services.emit(Announcement(progress.stated()))
        notebooks = await _work(progress, provider, triage, named)
        turn.services.emit(Progress("Writing the report"))
        found, closing = await in_thread(report.compose, progress, triage, notebooks)
        message, _ = await turn.answer(Author.COMMAND, f"{found}\n\n{closing}")
        # The closing part is about the work, and its limits and titles are not claims about the evidence.
        await check_answer(turn, replace(message, text=found))
        return progress.outcome
    finally:
        lock.release()


async def _work(
    progress: InvestigationProgress, provider: Provider, triage: TriagedCase, named: InvestigationSubject | None
) -> list[InvestigationNotebook]:
    """Work on one incident or on the worst that are unfinished. Return the notebooks of those that have a plan."""
    turn, notebooks, taken = progress.turn, [], 0
    for subject in [named] if named else triage.subjects:
        finding = await in_thread(subject.triage_finding, turn.services.case)
        if finding and finding.state is FindingState.REJECTED and not named:
            continue
        progress.has_more = taken == plan().limits.incidents
        if progress.has_more or not progress.may_go_on():
            break
        notebooks.append(notebook := InvestigationNotebook(turn, triage, subject))
        try:
            taken += await _SubjectWork(progress, provider, notebook).run()
        except ProviderError as error:
            progress.halt = TurnOutcome(StopReason.PROVIDER_ERROR, str(error))
        except DeclinedError as error:
            progress.halt = TurnOutcome(StopReason.CANCELLED, str(error))
    return notebooks


@dataclass
class _SubjectWork:
    """One run's work on one subject. It reads the list before each piece, so the analyst's edits count at once."""

    progress: InvestigationProgress
    provider: Provider
    notebook: InvestigationNotebook

    def __post_init__(self) -> None:
        self._measured = MeasuredExaminer(self.notebook)
        # The ids of the to-dos and findings that this run has taken up. None is taken twice.
        self._taken: set[str] = set()

    async def run(self) -> bool:
        """Do what is due, within the limits, and return whether anything was done."""
        while True:
            await self.notebook.lay_out()
            due = await in_thread(self._next)
            if due is None or not self.progress.may_go_on():
                return bool(self._taken)
            self._taken.add(due.id)
            self.progress.has_worked = True
            await (self._challenge(due) if isinstance(due, Finding) else self._examine(due))

    def _next(self) -> Finding | Todo | None:
        """Return a draft that is still to be challenged, or else the first to-do that is due."""
        by_model, notebook = self.progress.model_works, self.notebook
        drafts = filter(_awaits_challenge, notebook.findings() if by_model else ())
        todos = (x for x in notebook.todos() if notebook.is_due(x, by_model=by_model))
        possible = (each for each in todos if by_model or self._measurable(each))
        due: list[Finding | Todo] = [*drafts, *possible]
        return next((each for each in due if each.id not in self._taken), None)

    def _measurable(self, todo: Todo) -> PlanItem | None:
        """Return the plan's item behind a to-do, if the plan has a measure for it here."""
        item = self.notebook.item_of(todo)
        return item if item and self._measured.wanted(item) else None

    def _together_with(self, todo: Todo) -> list[Todo]:
        """Return the other items of the plan that the model examines with this one, if the incident is small."""
        notebook = self.notebook
        if not (notebook.item_of(todo) and notebook.is_still_small()):
            return []
        others = (each for each in notebook.todos() if each.id not in self._taken and notebook.item_of(each))
        return [each for each in others if notebook.is_due(each, by_model=True)]

    async def _examine(self, todo: Todo) -> None:
        progress, notebook, limits = self.progress, self.notebook, plan().limits
        await self._announce(f"Examining {todo.id}, {todo.title}")
        together = await in_thread(self._together_with, todo) if progress.model_works else []
        for each in (todo, *together):
            await notebook.begin(each)
        try:
            if progress.model_works:
                await notebook.withdraw_misread([todo, *together])
                examiner = ModelExaminer(notebook, todo, together)
                allowance = progress.allowance(limits.item_steps, limits.item_minutes)
                outcome = await self._bounded(examiner.examine(self.provider, progress.model, *allowance))
                progress.failures = 0 if examiner.concluded or examiner.recorded else progress.failures + 1
                if not examiner.concluded:
                    progress.left_open[todo.id] = outcome
                if examiner.concluded or examiner.recorded or progress.halt:
                    return
            elif not progress.model.small:
                progress.left_open[todo.id] = TurnOutcome(StopReason.COMPLETED, said("not_examined", "given_up"))
            await self._measure(todo)
        finally:
            await uninterruptible(asyncio.create_task(notebook.put_back([todo, *together])))

    async def _measure(self, todo: Todo) -> None:
        """Make the plan's measures. They finish an item only where the model could do no more."""
        progress = self.progress
        is_current = todo.examination and not await in_thread(self.notebook.is_outdated, todo)
        if not (item := await in_thread(self._measurable, todo)) or (is_current and not progress.model.small):
            return
        if examination := await self._measured.examine(todo, item):
            await self.notebook.examined(todo, examination, done=progress.model.small)
        else:
            progress.left_open.setdefault(
                todo.id, TurnOutcome(StopReason.COMPLETED, said("not_examined", "no_measure"))
            )

    async def _challenge(self, finding: Finding) -> None:
        limits = plan().limits
        await self._announce(f"Trying to refute {finding.id}")
        allowance = self.progress.allowance(limits.challenge_steps, limits.challenge_minutes)
        challenger = ModelChallenger(self.notebook, finding)
        await self._bounded(challenger.challenge(self.provider, self.progress.model, *allowance))

    async def _bounded(self, work: Awaitable[TurnOutcome]) -> TurnOutcome:
        """Return how a piece of work ended. Only a failure of the provider ends the whole run."""
        try:
            outcome = await work
        except ContextOverflowError as error:
            return TurnOutcome(StopReason.CONTEXT_OVERFLOW, str(error))
        if outcome.reason is StopReason.PROVIDER_ERROR:
            self.progress.halt = outcome
        return outcome

    async def _announce(self, text: str) -> None:
        todos = [each for each in await in_thread(self.notebook.todos) if not each.removed]
        finished = sum(not self.notebook.is_due(each, by_model=False) for each in todos)
        prefix = f"{self.notebook.subject.id}: " if self.notebook.subject.id else ""
        self.progress.turn.services.emit(Progress(prefix + text, finished / max(len(todos), 1)))


def _awaits_challenge(finding: Finding) -> bool:
    """Return whether a draft has had no check. A model that gave no verdict is asked again in a later run."""
    challenge = finding.challenge
    unchecked = not challenge or (challenge.verdict, challenge.author) == (ChallengeVerdict.NOT_CHECKED, Author.MODEL)
    return unchecked and finding.state is FindingState.DRAFT and not finding.removed
