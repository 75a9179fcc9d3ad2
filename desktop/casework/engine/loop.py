"""The agent loop: send a request, run the calls in the reply, and repeat until the model answers."""

from casework.engine import jobs, validation
from casework.engine.claim_check import AnswerReview
from casework.engine.context_window import ContextWindow
from casework.engine.leading import answering
from casework.engine.limits import max_steps, preview_tokens, whole_output_tokens
from casework.engine.model_request import ModelReply, next_reply, run_reply
from casework.engine.turn import Turn
from casework.engine.turn_setup import open_context, prepare_model
from casework.records.calls import CallStatus
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.errors import CaseworkError
from casework.records.interfaces import Provider


async def converse(turn: Turn, provider: Provider) -> TurnOutcome:
    """Ask the model and run its calls until it answers or a limit is reached.

    Return how the turn ended. If the answer fails the claim check, the model is sent back as `AnswerReview` decides.
    """
    model = await prepare_model(turn, provider)
    if model.small:
        return await answering.answer(turn, provider)
    context, review = await open_context(turn, model), AnswerReview(turn)
    try:
        outcome = await _until_answered(turn, provider, context, review)
    except CaseworkError:
        await review.close()
        raise
    await review.close()
    return outcome


async def _until_answered(turn: Turn, provider: Provider, context: ContextWindow, review: AnswerReview) -> TurnOutcome:
    most_steps = max_steps(context.model, turn.services.limits)
    while turn.totals.steps < most_steps:
        turn.check()
        for report in await jobs.report(turn.state, in_turn=True):
            await context.add(report)
        reply = await next_reply(turn, provider, context)
        if reply.cut_short:
            await turn.pipeline.discard(reply.calls, f"The reply was cut off. {reply.cut_short.cause}")
            await review.take_cut(reply.message)
            return reply.cut_short
        if reply.calls or reply.paused:
            if ended := await take_calls(turn, context, reply):
                return ended
            continue
        request = await review.take(reply.message, may_ask=turn.totals.steps < most_steps)
        if request is None:
            return TurnOutcome(StopReason.COMPLETED, "" if reply.message.text.strip() else "The model sent no text.")
        turn.pipeline.allow_repeat()
        await context.add(reply.message)
        await context.add(request)
    return TurnOutcome(StopReason.STEP_LIMIT, f"The turn reached its limit of {most_steps} model requests.")


async def take_calls(turn: Turn, context: ContextWindow, reply: ModelReply) -> TurnOutcome | None:
    """Run the calls of a reply and add their results to the history. Return an outcome if the model must stop."""
    pipeline, limits = turn.pipeline, turn.services.limits
    calls = await run_reply(turn, reply)
    whole = round(whole_output_tokens(context.model, limits, context.free) / max(context.scale, 1))
    calls = await pipeline.show(calls, preview_tokens(context.model, limits, len(calls)), whole)
    if any(call.policy and call.policy.rule == validation.REPETITION.rule for call in calls):
        return TurnOutcome(StopReason.REPETITION, "The model made the same call twice in a row.")
    # A call may be invalid because the model knew only the tool's name, so send it the schema.
    await turn.activate([call.tool for call in calls if call.status is CallStatus.INVALID])
    await context.add(reply.message, calls)
    return None
