"""Run one attempt at a task through the real engine, and collect what is needed to score it."""

import json
from collections.abc import Sequence

from msgspec import Struct

from casework.analysis.placements import placements
from casework.evaluation.authorship import RecordingProvider, own_words
from casework.evaluation.placed_measures import PlacedMeasure
from casework.evaluation.tasks import TaskSpec
from casework.records.approvals import Approval, ApprovalRequest, Confirmation, FormAnswer, InputForm
from casework.records.calls import Call
from casework.records.claims import Caveat, Claim
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.facts import Measure
from casework.records.models import TokenUsage
from casework.records.updates import Emit
from casework.store.facts import read_fact
from casework.system.threads import in_thread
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
    # The answer as it is stored, with spaces in place of each fact and of whatever else Casework supplied.
    own_words: str
    placed: Sequence[PlacedMeasure] = ()
    # Whether Casework added words of its own besides facts.
    has_added_words: bool = False
    caveats: Sequence[Caveat] = ()

    @property
    def flagged(self) -> bool:
        """Return whether the analyst would see a warning: from the claim check, or as a note beside a fact."""
        noted = bool(self.caveats) or (self.has_added_words and bool(self.placed))
        return noted or any(claim.verdict.warns for claim in self.claims)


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


async def attempt_with_engine(case: OpenCase, spec: TaskSpec, recorder: RecordingProvider, emit: Emit) -> TaskAttempt:
    """Send a task's messages in a new conversation, and return the last turn as the attempt."""
    conversation, frontend = (await case.start_conversation()).id, Frontend(AutoApprover(), emit)
    for message in (*spec.before, spec.question):
        recorder.replies.clear()
        turn = await case.ask(conversation, message, frontend)
        if turn.stop_reason in RETRYABLE_STOPS:
            break
    transcript = case.turn(turn.id)
    prose = transcript.placed_answer.text
    placed = []
    for each in placements(prose):
        if measure := await in_thread(_placed_measure, case, each.evidence):
            placed.append(measure)
            prose = prose[: each.start] + " " * (each.end - each.start) + prose[each.end :]
    own = own_words(prose, recorder.replies)
    return TaskAttempt(
        transcript.answer,
        TurnOutcome(turn.stop_reason or StopReason.INTERRUPTED, turn.cause),
        transcript.calls,
        transcript.assessment.claims,
        turn.steps,
        TokenUsage(turn.input_tokens, turn.output_tokens, turn.cached_tokens),
        turn.duration_ms,
        own,
        placed,
        has_added_words=own != prose,
        caveats=transcript.assessment.caveats,
    )


def _placed_measure(case: OpenCase, evidence: str) -> PlacedMeasure | None:
    if (fact := read_fact(case.store, evidence)) is None:
        return None
    call = case.record(evidence)
    with case.store.output(call).open() as output:
        rows = [json.loads(line) for line in output.readlines()[1:]]
    chosen = json.loads(call.arguments_raw)
    return PlacedMeasure(Measure(chosen["measure"]), str(chosen.get("of") or ""), fact, rows)
