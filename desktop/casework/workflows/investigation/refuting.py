"""Have the model try to refute one draft finding, in a context that holds only the finding and its evidence."""

import json
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec.structs import replace

from casework.analysis.citations import Citation
from casework.engine.assignments import Assignment, calls_so_far, carry_out
from casework.integrations import memory
from casework.integrations.definition import ToolContext, about, tool
from casework.records.calls import Author, CallRequest, ToolOutcome
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.errors import ToolError
from casework.records.interfaces import Provider
from casework.records.memory import Challenge, ChallengeVerdict, Finding
from casework.records.models import ModelFacts
from casework.system.threads import in_thread
from casework.workflows.investigation import briefing
from casework.workflows.investigation.briefing import prompt
from casework.workflows.investigation.examining import own_queries, queries_read_before, with_citations
from casework.workflows.investigation.notebook import InvestigationNotebook
from casework.workflows.investigation.plan import plan, said

_LINES_SHOWN = 8
_LONGEST_REASON = 1500


@dataclass
class ModelChallenger:
    """The model's attempt to refute one finding, with the tool through which it gives its verdict."""

    notebook: InvestigationNotebook
    finding: Finding
    decided: bool = False
    _tried_a_verdict: bool = False

    async def challenge(self, provider: Provider, model: ModelFacts, steps: int, seconds: float) -> TurnOutcome:
        """Let the model work, store the verdict on the finding, and return how the work ended."""
        notebook, finding = self.notebook, self.finding
        verdict = tool("memory__verdict", "Give a verdict", memory.writes, core=True)(self._verdict)
        assignment = Assignment(
            title=f"Trying to refute {finding.id}",
            question=await in_thread(briefing.of_finding, notebook.case, finding, steps),
            calls=list(dict.fromkeys(map(_reading, briefing.citations(finding)))),
            steps=steps,
            seconds=seconds,
            tools=replace(memory.MEMORY, tools=(verdict,)),
            withheld=plan().withheld,
            is_done=lambda: self.decided,
            reminder=prompt("challenge", "reminder"),
            last_request=prompt("challenge", "last_request"),
        )
        outcome = (result := await carry_out(notebook.turn, provider, model, assignment)).outcome
        if not self.decided and outcome.reason is not StopReason.PROVIDER_ERROR:
            reason = f"{said('challenge', 'no_verdict')} {outcome.cause}"
            reason = said("challenge", "no_call") if self._tried_a_verdict and not own_queries(result.calls) else reason
            await notebook.challenged(finding, Challenge(ChallengeVerdict.NOT_CHECKED, reason, Author.MODEL))
        return outcome

    async def _verdict(
        self,
        context: ToolContext,
        verdict: Literal["stands", "weakened", "refuted"],
        reason: Annotated[str, about("What you tested and what it gave, cited", max_length=_LONGEST_REASON)],
    ) -> ToolOutcome:
        """End the check, after testing the finding with other tools."""
        turn, self._tried_a_verdict = self.notebook.turn, True
        queries = queries_read_before(turn, await in_thread(calls_so_far, turn), context.call)
        if not reason.strip():
            raise ToolError("Give the reason.")
        challenge = Challenge(ChallengeVerdict(verdict), with_citations(reason), Author.MODEL, queries)
        await self.notebook.challenged(self.finding, challenge)
        self.decided = True
        return ToolOutcome(f"Recorded the verdict on {self.finding.id}. Only the analyst confirms or rejects it.")


def _reading(cited: Citation) -> CallRequest:
    lines = {"start_line": cited.first or 1, "end_line": cited.last or _LINES_SHOWN}
    return CallRequest("evidence__read", json.dumps({"id": cited.evidence} | lines))
