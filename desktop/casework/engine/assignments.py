"""Give the model one bounded piece of work inside a turn, with a history of its own.

The messages of an assignment are stored in the conversation like any others. The model sees nothing else of the
conversation while it works on them, and later requests do not see them.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from casework.engine.catalog import ToolCatalog
from casework.engine.context_window import ContextWindow
from casework.engine.credential_mask import CredentialMask
from casework.engine.limits import preview_tokens, recovery_reads
from casework.engine.loop import take_calls
from casework.engine.model_request import next_reply
from casework.engine.turn import Turn
from casework.engine.turn_setup import open_assignment
from casework.records.calls import Author, Call, CallRequest
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.formatting import counted, duration
from casework.records.interfaces import Integration, Provider
from casework.records.models import ModelFacts
from casework.records.updates import Progress
from casework.store.case import Case
from casework.system.threads import in_thread

# The calls that an assignment begins with only show where to look, so their previews are short.
_OPENING_PREVIEW = 700


class Assignment(Struct, frozen=True, kw_only=True):
    """A question for the model, with its limits and the tool that ends it."""

    # Names it in the transcript, and must be unique in its turn. It holds no text from evidence.
    title: str
    # Whatever it quotes from the case must be fenced as untrusted.
    question: str
    # Calls that code makes first. The model is shown their results with the question.
    calls: Sequence[CallRequest] = ()
    steps: int
    seconds: float
    # Replaces the integration of the same name.
    tools: Integration[Case]
    # The names of the integrations that the model cannot use.
    withheld: Collection[str] = ()
    is_done: Callable[[], bool]
    # Sent once if the model answers before it is done, and before its last request. If empty, an answer ends it.
    reminder: str
    last_request: str


class AssignmentResult(Struct, frozen=True):
    """How an assignment ended, its calls, and the model's last answer in text."""

    outcome: TurnOutcome
    calls: list[Call]
    text: str


async def carry_out(turn: Turn, provider: Provider, model: ModelFacts, assignment: Assignment) -> AssignmentResult:
    """Let a prepared model work until the assignment is done, it only answers in text, or a limit is reached.

    Raises what `next_reply` raises.
    """
    limits = turn.services.limits
    if not limits.recovery_reads:
        turn.state.recovery_reads = (turn.state.recovery_reads or 0) + recovery_reads(model, limits)
    with _set_apart(turn, assignment):
        mask = CredentialMask(await in_thread(turn.services.credentials))
        await turn.answer(Author.HARNESS, mask.over(assignment.question))
        if assignment.calls:
            turn.pipeline.allow_repeat()
            calls = await turn.pipeline.run_calls((await turn.answer(Author.COMMAND, "", assignment.calls))[1])
            await turn.pipeline.show(calls, min(_OPENING_PREVIEW, preview_tokens(model, limits, len(calls))))
        context = await open_assignment(turn, model, assignment.steps, assignment.seconds)
        turn.pipeline.allow_repeat()
        outcome = await _work(turn, provider, context, assignment)
        answers = turn.services.case.messages.where(
            "turn = ? AND assignment = ? AND author = ?", [turn.state.turn.id, assignment.title, Author.MODEL]
        )
        calls = calls_so_far(turn)
        calling = {call.message for call in calls}
        texts = [each.text for each in answers if each.id not in calling and each.text.strip()]
        return AssignmentResult(outcome, calls, texts[-1] if texts else "")


def calls_so_far(turn: Turn) -> list[Call]:
    """Return the calls of the assignment that the turn is working on."""
    own = "turn = ?1 AND message IN (SELECT 'M' || number FROM messages WHERE turn = ?1 AND assignment = ?2)"
    return turn.services.case.calls.where(own, [turn.state.turn.id, turn.state.assignment])


async def _work(turn: Turn, provider: Provider, context: ContextWindow, assignment: Assignment) -> TurnOutcome:
    deadline, reminded = turn.state.timer.read() + assignment.seconds, False
    for step in range(1, assignment.steps + 1):
        turn.check()
        is_late = turn.state.timer.read() > deadline
        if is_late or 1 < step == assignment.steps:
            await context.add((await turn.answer(Author.HARNESS, assignment.last_request))[0])
        turn.services.emit(Progress(f"{assignment.title}, request {step} of at most {assignment.steps}"))
        reply = await next_reply(turn, provider, context)
        if reply.cut_short:
            await turn.pipeline.discard(reply.calls, f"The reply was cut off. {reply.cut_short.cause}")
            return reply.cut_short
        if reply.calls or reply.paused:
            ended = await take_calls(turn, context, reply)
            if assignment.is_done():
                return TurnOutcome(StopReason.COMPLETED)
            if ended:
                return ended
        elif reminded or not assignment.reminder or is_late or step == assignment.steps:
            return TurnOutcome(StopReason.COMPLETED, "The model only answered in text.")
        else:
            reminded = True
            await context.add(reply.message)
            await context.add((await turn.answer(Author.HARNESS, assignment.reminder))[0])
        if is_late:
            limit = duration(round(assignment.seconds * 1000)).removesuffix(" 0 s")
            return TurnOutcome(StopReason.TIME_BUDGET, f"It reached its limit of {limit}.")
    return TurnOutcome(StopReason.STEP_LIMIT, f"It reached its limit of {counted(assignment.steps, 'model request')}.")


@contextmanager
def _set_apart(turn: Turn, assignment: Assignment) -> Iterator[None]:
    """Mark the turn's messages as the assignment's, and give the turn the assignment's tools."""
    usual, absent = turn.services, {assignment.tools.name, *assignment.withheld}
    catalog = ToolCatalog(
        lambda: [*(each for each in usual.catalog.integrations if each.name not in absent), assignment.tools]
    )
    turn.services = turn.state.services = replace(usual, catalog=catalog)
    turn.state.assignment, turn.wrote_a_call = assignment.title, False
    try:
        yield
    finally:
        turn.services = turn.state.services = usual
        turn.state.assignment = ""
