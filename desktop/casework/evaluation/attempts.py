"""Run one attempt at a task through the real engine, and collect what is needed to score it."""

from collections.abc import Sequence

from msgspec import Struct

from casework.evaluation.tasks import TaskSpec
from casework.records.approvals import Approval, ApprovalRequest, Confirmation, FormAnswer, InputForm
from casework.records.calls import Call
from casework.records.claims import Claim
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.models import TokenUsage
from casework.records.updates import Emit
from casework.workspace import Frontend, OpenCase

# These stop reasons are not the model's fault, so a task that ends with one is run again next time.
RETRYABLE_STOPS = (StopReason.PROVIDER_ERROR, StopReason.CANCELLED, StopReason.INTERRUPTED)


class TaskAttempt(Struct, frozen=True):
    """What happened in answer to a task's question. It does not include the messages before the question."""

    answer: str
    outcome: TurnOutcome
    calls: Sequence[Call]
    claims: Sequence[Claim]
    steps: int
    usage: TokenUsage
    duration_ms: int

    @property
    def flagged(self) -> bool:
        """Return whether the claim check warned about any value in the answer."""
        return any(claim.verdict.warns for claim in self.claims)


class AutoApprover(Struct, frozen=True):
    """Answers in place of the analyst. It approves only the calls to the system `approves_system`."""

    approves_system: str | None = None
    name: str = "evaluation"

    async def approve(self, request: ApprovalRequest) -> list[Approval]:
        approved, refused = Approval(self.name), Approval(reason="The analyst said no.")
        return [approved if call.system and call.system == self.approves_system else refused for call in request.calls]

    async def confirm(self, question: Confirmation) -> bool:
        """Return True, because starting the evaluation was the consent to send its cases to the model."""
        return True

    async def fill(self, form: InputForm) -> FormAnswer:
        return FormAnswer()


async def attempt_with_engine(case: OpenCase, spec: TaskSpec, emit: Emit) -> TaskAttempt:
    """Send a task's messages in a new conversation, and return the last turn as the attempt."""
    conversation, frontend = (await case.start_conversation()).id, Frontend(AutoApprover(), emit)
    for message in (*spec.before, spec.question):
        turn = await case.ask(conversation, message, frontend)
        if turn.stop_reason in RETRYABLE_STOPS:
            break
    transcript = case.turn(turn.id)
    return TaskAttempt(
        transcript.answer,
        TurnOutcome(turn.stop_reason or StopReason.INTERRUPTED, turn.cause),
        transcript.calls,
        transcript.assessment.claims,
        turn.steps,
        TokenUsage(turn.input_tokens, turn.output_tokens, turn.cached_tokens),
        turn.duration_ms,
    )
