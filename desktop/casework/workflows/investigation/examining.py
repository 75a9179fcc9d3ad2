"""Have the model examine one item. Code decides, from its calls and what it recorded, whether it did."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec.structs import replace

from casework.analysis.citations import brackets
from casework.analysis.placements import placements
from casework.engine.assignments import Assignment, AssignmentResult, calls_so_far, carry_out
from casework.engine.turn import Turn
from casework.integrations import memory
from casework.integrations.definition import ToolContext, about, tool
from casework.records.calls import Author, Call, EffectKind, ToolOutcome
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import counted, shortened
from casework.records.interfaces import Provider
from casework.records.memory import ChangeAuthor, Examination, Finding, FindingState, MemoryEntry, Todo
from casework.records.models import ModelFacts
from casework.store.facts import FactReader
from casework.system.threads import in_thread
from casework.workflows.investigation import briefing, measures
from casework.workflows.investigation.briefing import prompt
from casework.workflows.investigation.notebook import InvestigationNotebook
from casework.workflows.investigation.plan import plan, said

LONGEST_TEXT = 3000
_MOST_OPENING_CALLS = 8
# These read the sources, but only repeat what the model was given.
_NOT_QUERIES = ("events__overview", "detect__incidents", "detect__coverage", "logs__describe", "files__hash")
_OUTSIDE = (EffectKind.QUERY, EffectKind.LOOK_UP, EffectKind.SERVER)
_EVIDENCE_ID = re.compile(r"\bE\d+(?::\d+(?:-\d+)?)?\b")


def own_queries(calls: list[Call]) -> tuple[str, ...]:
    """Return the ids of the calls in which the model itself read the sources, or asked another system."""
    succeeded = (each for each in calls if each.asked_by is Author.MODEL and each.status.succeeded)
    reading = (each for each in succeeded if each.reads or any(effect.kind in _OUTSIDE for effect in each.effects))
    return tuple(each.id for each in reading if each.tool not in _NOT_QUERIES)


def queries_read_before(turn: Turn, calls: list[Call], ending: Call) -> tuple[str, ...]:
    """Return the model's own queries whose results it had when it made a call. Raises `ToolError` if it had none."""
    if queries := own_queries([each for each in calls if each.message != ending.message]):
        return queries
    if own_queries(calls):
        # It will have read them by its next reply, and may then rightly say the same again.
        turn.pipeline.allow_repeat()
    raise ToolError("This counts only after you have read the result of a query of your own on the sources.")


def with_citations(text: str) -> str:
    """Return the model's remark on one line, with each placement as a citation, since it is shown as plain text."""
    for each in reversed(placements(text)):
        text = f"{text[: each.start]}[{each.evidence}]{text[each.end :]}"
    return " ".join(text.split())


@dataclass
class ModelExaminer:
    """The model's work on one to-do, with the two tools through which it records its results."""

    notebook: InvestigationNotebook
    todo: Todo
    # The other items of a small incident, which the same work examines.
    together: Sequence[Todo] = ()
    concluded: bool = False
    # The findings that the model recorded, or found to be recorded already.
    recorded: set[str] = field(default_factory=set)
    # Whether the claim check doubted a finding of the present reply, and whether that has held up the end before.
    _is_doubted: bool = False
    _was_held: bool = False

    async def examine(self, provider: Provider, model: ModelFacts, steps: int, seconds: float) -> TurnOutcome:
        """Let the model work, and return how that ended. If the item is not `concluded`, the cause says why."""
        notebook, todo = self.notebook, self.todo
        item = await in_thread(notebook.item_of, todo)
        items = filter(None, [item, *[await in_thread(notebook.item_of, each) for each in self.together]])
        planned = [each for one in items for each in measures.of_plan(one, notebook.subject, notebook.triage)]
        tools = (
            tool("memory__finding", "Record a finding", memory.writes, core=True)(self._finding),
            tool("memory__conclude", "Conclude the item", memory.writes, core=True)(self._conclude),
        )
        assignment = Assignment(
            title=f"Examining {todo.id}"
            + (" and the other items" if self.together else f": {item.name}" if item else ""),
            question=await in_thread(briefing.of_item, notebook, todo, self.together, model, steps),
            calls=[measures.request_for(each.measures[0]) for each in planned][:_MOST_OPENING_CALLS],
            steps=steps,
            seconds=seconds,
            tools=replace(memory.MEMORY, tools=tools),
            withheld=plan().withheld,
            is_done=self._is_done,
            reminder=prompt("item", "reminder"),
            last_request=prompt("item", "last_request"),
        )
        result = await carry_out(notebook.turn, provider, model, assignment)
        if self.concluded or result.outcome.reason is not StopReason.COMPLETED:
            return result.outcome
        return TurnOutcome(StopReason.COMPLETED, await self._end_in_text(result))

    def _is_done(self) -> bool:
        """Return whether the work ends with this reply. Once, it goes on so that the model can correct a draft."""
        holds = self.concluded and self._is_doubted and not self._was_held
        self._is_doubted, self._was_held = False, self._was_held or holds
        return self.concluded and not holds

    async def _end_in_text(self, result: AssignmentResult) -> str:
        """Conclude the item if the model queried and has a result, and otherwise return what it lacks.

        An answer that cites one of its queries is taken as its finding.
        """
        if not (queries := own_queries(result.calls)):
            return said("not_examined", "no_call")
        cited = {each.evidence for bracket in brackets(result.text) for each in bracket.citations}
        if not self.recorded and (cited | {each.evidence for each in placements(result.text)}) & set(queries):
            if same := await in_thread(self._same_as, result.text):
                self.recorded.add(same.id)
            else:
                writer = replace(
                    self.notebook.writer, writer=ChangeAuthor(Author.MODEL, self.notebook.turn.conversation)
                )
                entry = MemoryEntry(text=shortened(result.text, LONGEST_TEXT), links=self.todo.id, confidence="low")
                with suppress(UsageError):
                    self.recorded.add((await writer.add(Finding, entry)).id)
        if not self.recorded:
            return said("not_examined", "no_result")
        await self.notebook.examined(self.todo, Examination(Author.MODEL, queries), done=True)
        self.concluded = True
        return ""

    async def _finding(
        self,
        context: ToolContext,
        text: Annotated[
            str, about("What the records show: {{E7}} for a fact, [E7:2] after anything else", max_length=LONGEST_TEXT)
        ],
        interpretation: Annotated[str, about("What you infer from it", max_length=LONGEST_TEXT)] = "",
        severity: Literal["informational", "low", "medium", "high", "critical"] = "medium",
        confidence: Literal["low", "medium", "high"] = "medium",
        technique: Annotated[str, about("Such as T1059.001")] = "",
        corrects: Annotated[str, about("The id of your draft that this rewrites")] = "",
    ) -> ToolOutcome:
        """Record one draft finding about this item. Cite first the record that gives its time."""
        entry = MemoryEntry(
            text=text,
            interpretation=interpretation,
            severity=severity,
            confidence=confidence,
            technique=technique,
            links=self.todo.id,
        )
        own = [each for each in await in_thread(self.notebook.findings, self.todo) if each.author is Author.MODEL]
        if corrects:
            if not (draft := next((each for each in own if each.id == corrects.strip().upper()), None)):
                raise ToolError("You can correct only a draft that was recorded for this item.")
            return await self._reviewed(context, await memory.edit(context, draft, entry))
        if same := await in_thread(self._same_as, text):
            self.recorded.add(same.id)
            how = f" To change it, give corrects={same.id}." if same in own else ""
            return ToolOutcome(f"That is {same.id} already.{how}")
        if len(self.recorded) >= (most := plan().limits.findings_of_an_item):
            raise ToolError(f"An item may have {most} findings. Add to one with `corrects`, or name a lead.")
        return await self._reviewed(context, await memory.add(context, Finding, entry))

    async def _reviewed(self, context: ToolContext, outcome: ToolOutcome) -> ToolOutcome:
        """Note the finding that a call wrote, and return the outcome, with how to correct it if it is doubted."""
        for finding in await in_thread(self.notebook.findings, self.todo):
            if finding.writer.call == context.call.id:
                self.recorded.add(finding.id)
                if finding.assessment and finding.assessment.doubts:
                    self._is_doubted = True
                    return replace(outcome, summary=f"{outcome.summary} {prompt('item', 'correct', id=finding.id)}")
        return outcome

    async def _conclude(
        self,
        context: ToolContext,
        cannot_show: Annotated[
            str, about("What the logs cannot show, and what you looked for in vain, cited", max_length=LONGEST_TEXT)
        ],
        leads: Annotated[
            list[Annotated[str, about("A question", max_length=300)]],
            about("Only what these logs can answer, and no other item covers"),
        ] = [],  # noqa: B006 (it is never changed)
    ) -> ToolOutcome:
        """End this item, after recording its findings."""
        calls = await in_thread(calls_so_far, self.notebook.turn)
        queries = queries_read_before(self.notebook.turn, calls, context.call)
        together = (each for each in calls if each.message == context.call.message and each.id != context.call.id)
        if any(each.tool == "memory__finding" and each.error for each in together):
            self.notebook.turn.pipeline.allow_repeat()
            raise ToolError("A finding in this reply was not recorded. Correct it or leave it, and conclude again.")
        if not (self.recorded or cannot_show.strip()):
            raise ToolError(
                "Record a finding, or say in cannot_show what you looked for and what the logs cannot show."
            )
        examination = Examination(Author.MODEL, queries, with_citations(cannot_show))
        added = await self.notebook.examined(self.todo, examination, done=True, leads=leads, call=context.call.id)
        # A serious finding shows that the incident is not small after all, so the other items get their own turn.
        if await in_thread(self.notebook.is_still_small):
            for todo in self.together:
                await self.notebook.examined(todo, Examination(Author.MODEL, queries, part_of=self.todo.id), done=True)
        self.concluded = True
        left_out = f" Left out, as known or past the limit: {len(leads) - added}." if added < len(leads) else ""
        return ToolOutcome(f"Concluded {self.todo.id}, with {counted(added, 'new lead')}.{left_out}")

    def _same_as(self, text: str) -> Finding | None:
        """Return the finding that says the same, whichever calls it cites. Blocking: call it from a thread."""
        facts = FactReader(self.notebook.case.database)

        def gist(observation: str) -> list[str]:
            return re.findall(r"\w+", _EVIDENCE_ID.sub("", facts.in_text(observation).plain(" ")).casefold())

        known = (each for each in self.notebook.findings() if each.state is not FindingState.REPLACED)
        return next((each for each in known if gist(each.observation) == gist(text)), None)
