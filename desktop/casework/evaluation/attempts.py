"""One try at a task through the real engine, and what any try leaves to be scored."""

from collections.abc import Sequence

from msgspec import Struct

from casework.evaluation.tasks import Terms
from casework.records.approvals import Approval, ApprovalRequest, Form, FormAnswer, Question
from casework.records.calls import Call
from casework.records.claims import Claim
from casework.records.conversations import Ending, StopReason
from casework.records.models import Usage
from casework.records.updates import Emit
from casework.workspace import Attendant, OpenCase

# These say nothing of the model, so a task that meets one is run again next time.
MISHAPS = (StopReason.PROVIDER_ERROR, StopReason.CANCELLED, StopReason.INTERRUPTED)


class Attempt(Struct, frozen=True):
    """Of a task's question alone, without the messages before it."""

    answer: str
    ending: Ending
    calls: Sequence[Call]
    claims: Sequence[Claim]
    steps: int
    usage: Usage
    duration_ms: int

    @property
    def flagged(self) -> bool:
        return any(claim.verdict.warns for claim in self.claims)


class Examiner(Struct, frozen=True):
    """Stands where the analyst would. It approves nothing but the tools of the system that it is told to."""

    approves_system: str | None = None
    name: str = "evaluation"

    async def approve(self, request: ApprovalRequest) -> list[Approval]:
        approved, refused = Approval(self.name), Approval(reason="The analyst said no.")
        return [approved if call.system and call.system == self.approves_system else refused for call in request.calls]

    async def confirm(self, question: Question) -> bool:
        """Starting the evaluation was the consent to send its cases to the model."""
        return True

    async def fill(self, form: Form) -> FormAnswer:
        return FormAnswer()


async def through_the_engine(case: OpenCase, terms: Terms, emit: Emit) -> Attempt:
    conversation, attendant = (await case.start_conversation()).id, Attendant(Examiner(), emit)
    for message in (*terms.before, terms.question):
        turn = await case.ask(conversation, message, attendant)
        if turn.stop_reason in MISHAPS:
            break
    transcript = case.turn(turn.id)
    return Attempt(
        transcript.answer,
        Ending(turn.stop_reason or StopReason.INTERRUPTED, turn.cause),
        transcript.calls,
        transcript.assessment.claims,
        turn.steps,
        Usage(turn.input_tokens, turn.output_tokens, turn.cached_tokens),
        turn.duration_ms,
    )
