"""The agent loop: send a request, run the calls in the reply, and repeat until the model answers."""

from casework.engine import jobs, validation
from casework.engine.claim_check import check_answer, request_repair
from casework.engine.context_window import ContextWindow
from casework.engine.leading import answering
from casework.engine.limits import max_steps, preview_tokens, whole_output_tokens
from casework.engine.model_request import ModelReply, next_reply, run_reply
from casework.engine.turn import Turn
from casework.engine.turn_setup import open_context, prepare_model
from casework.records.calls import CallStatus
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.interfaces import Provider


async def converse(turn: Turn, provider: Provider) -> TurnOutcome:
    """Ask the model and run its calls until it answers or a limit is reached.

    Return how the turn ended. If the answer has unsupported claims, the model is asked once to repair it.
    """
    pipeline, limits = turn.pipeline, turn.services.limits
    model = await prepare_model(turn, provider)
    if model.small:
        return await answering.answer(turn, provider)
    context = await open_context(turn, model)
    most_steps = max_steps(context.model, limits)
    repaired = False
    while turn.totals.steps < most_steps:
        turn.check()
        for report in await jobs.report(turn.state, in_turn=True):
            await context.add(report)
        reply = await next_reply(turn, provider, context)
        if reply.cut_short:
            await pipeline.discard(reply.calls, f"The reply was cut off. {reply.cut_short.cause}")
            await check_answer(turn, reply.message)
            return reply.cut_short
        if reply.calls or reply.paused:
            if ended := await take_calls(turn, context, reply):
                return ended
            continue
        unsupported = await check_answer(turn, reply.message)
        if not unsupported or repaired or turn.totals.steps == most_steps:
            return TurnOutcome(StopReason.COMPLETED, "" if reply.message.text.strip() else "The model sent no text.")
        repaired = True
        pipeline.allow_repeat()
        await context.add(reply.message)
        await context.add(await request_repair(turn, unsupported))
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
