"""Send one request to the model, read its streamed reply, and save the reply however it ends."""

import asyncio
import time
from contextlib import aclosing
from itertools import count

from msgspec import Struct

from casework.engine.compaction import make_room
from casework.engine.context_window import ContextWindow
from casework.engine.turn import Turn
from casework.engine.turn_setup import require_may_send
from casework.records.calls import Author, Call
from casework.records.conversations import Message, StopReason, TurnOutcome
from casework.records.errors import ContextOverflowError
from casework.records.interfaces import Provider
from casework.records.models import ModelRequest, ReplyEnd, StopSignal, TokenUsage
from casework.records.updates import ReasoningDelta, TextDelta
from casework.store.ledger import text_hash

_LONGEST = 2_000_000
_PIECES_AT_A_TIME = 50

CUT_SHORT = {
    StopSignal.LENGTH: TurnOutcome(StopReason.OUTPUT_LIMIT, "The model reached its output limit in mid-reply."),
    StopSignal.REFUSED: TurnOutcome(StopReason.REFUSED, "The model or its provider refused to answer."),
    StopSignal.BROKEN: TurnOutcome(StopReason.PROVIDER_ERROR, "The reply ended with no stop signal."),
}


class ModelReply(Struct, frozen=True):
    """A stored reply of the model, with the calls that it asks for."""

    message: Message
    calls: list[Call]
    # How the turn must end, if the provider did not say that the reply was finished.
    cut_short: TurnOutcome | None
    paused: bool
    usage: TokenUsage


async def next_reply(turn: Turn, provider: Provider, context: ContextWindow) -> ModelReply:
    """Send the next request of the turn, compacting the history if needed, and return the stored reply.

    Raises `ContextOverflowError` if the request cannot be made to fit, `ProviderError` if no reply began, and
    `DeclinedError` if the case may not be sent to this model.
    """
    require_may_send(turn, provider)
    context.refresh_tools()
    await make_room(turn, provider, context)
    # This raises before the step is counted if the request still does not fit.
    context.request()
    turn.totals.steps += 1
    try:
        return await _send(turn, provider, context)
    except ContextOverflowError as error:
        context.shrink_after_overflow(error.window)
        if not await make_room(turn, provider, context, refused=True):
            raise
    return await _send(turn, provider, context)


async def _send(turn: Turn, provider: Provider, context: ContextWindow) -> ModelReply:
    case, request = turn.services.case, context.request()
    if request.instructions != turn.state.turn.instructions:
        fields = {"instructions": request.instructions, "instructions_sha256": text_hash(request.instructions)}
        turn.state.turn = await case.write(
            lambda: case.turns.change("instructed", turn.state.turn.id, expect=None, **fields)
        )
    require_may_send(turn, provider)
    turn.services.emit(context.used)
    reply = await _stream_reply(turn, provider, request)
    if context.calibrate(reply.usage):
        turn.totals.token_scale = round(context.scale * 100)
    turn.totals.schema_tokens += context.used.tools
    return reply


async def _stream_reply(turn: Turn, provider: Provider, request: ModelRequest) -> ModelReply:
    """Stream one reply, emit its pieces, and store it. If the turn is cancelled, store the text so far."""
    text, reasoning, pieces = "", "", count(1)
    began = thought_until = time.monotonic()
    end = ReplyEnd(StopSignal.BROKEN)

    async def save() -> tuple[Message, list[Call]]:
        thought = round((thought_until - began) * 1000)
        return await turn.answer(Author.MODEL, text, end.calls, reasoning, thought, end.opaque)

    try:
        async with aclosing(provider.stream(request)) as stream:
            async for item in stream:
                if isinstance(item, ReplyEnd):
                    end = item
                    continue
                if isinstance(item, TextDelta):
                    text += item.text
                elif isinstance(item, ReasoningDelta):
                    reasoning += item.text
                    thought_until = time.monotonic()
                turn.services.emit(item)
                # Hundreds of pieces can arrive in one packet, and the window can redraw only while this task waits.
                if next(pieces) % _PIECES_AT_A_TIME == 0:
                    await asyncio.sleep(0)
                if len(text) + len(reasoning) > _LONGEST:
                    end = ReplyEnd(StopSignal.LENGTH, problem=f"The reply passed {_LONGEST:,} characters.")
                    break
    except asyncio.CancelledError:
        # Store what the analyst has already read.
        if text or reasoning:
            await save()
        raise
    turn.totals.add(end.usage)
    outcome = CUT_SHORT.get(end.signal)
    cut_short = outcome and TurnOutcome(outcome.reason, end.problem or outcome.cause)
    return ModelReply(*await save(), cut_short, end.signal is StopSignal.PAUSED, end.usage)
