"""Send one request to the model, read its streamed reply, and save the reply however it ends."""

import asyncio
import time
from contextlib import aclosing
from itertools import count

from msgspec import Struct

from casework.engine import written_calls
from casework.engine.compaction import make_room
from casework.engine.context_window import ContextWindow
from casework.engine.limits import thinking_tokens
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
_CHARACTERS_A_TOKEN = 4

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


async def run_reply(turn: Turn, reply: ModelReply) -> list[Call]:
    """Run the calls of the latest reply, and return them. One that was written as text ends as invalid."""
    if turn.wrote_a_call:
        return await turn.pipeline.discard(reply.calls, written_calls.PROBLEM)
    return await turn.pipeline.run_calls(reply.calls)


async def record_instructions(turn: Turn, instructions: str) -> None:
    """Store the instructions of the next request with the turn, unless they are already its instructions."""
    if instructions != turn.state.turn.instructions:
        case, fields = (
            turn.services.case,
            {"instructions": instructions, "instructions_sha256": text_hash(instructions)},
        )
        turn.state.turn = await case.write(
            lambda: case.turns.change("instructed", turn.state.turn.id, expect=None, **fields)
        )


async def _send(turn: Turn, provider: Provider, context: ContextWindow) -> ModelReply:
    request = context.request()
    await record_instructions(turn, request.instructions)
    require_may_send(turn, provider)
    turn.services.emit(context.used)
    reply = await _stream_reply(turn, provider, request, thinking_tokens(context.model))
    if context.calibrate(reply.usage):
        turn.totals.token_scale = round(context.scale * 100)
    turn.totals.schema_tokens += context.used.tools
    return reply


async def _stream_reply(turn: Turn, provider: Provider, request: ModelRequest, most_thought: int) -> ModelReply:
    """Stream one reply, emit its pieces, and store it. If the turn is cancelled, store the text so far."""
    text, reasoning, pieces = "", "", count(1)
    screen = written_calls.TextScreen(turn.services.emit)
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
                screen.show(item, text)
                # Hundreds of pieces can arrive in one packet, and the window can redraw only while this task waits.
                if next(pieces) % _PIECES_AT_A_TIME == 0:
                    await asyncio.sleep(0)
                if problem := _too_long(text, reasoning, most_thought):
                    end = ReplyEnd(StopSignal.LENGTH, problem=problem)
                    break
    except asyncio.CancelledError:
        # Store what the analyst has already read.
        text = written_calls.split(text)[0]
        if text or reasoning:
            await save()
        raise
    turn.totals.add(end.usage)
    outcome = CUT_SHORT.get(end.signal)
    cut_short = outcome and TurnOutcome(outcome.reason, end.problem or outcome.cause)
    text, written = (text, None) if end.calls or request.reply_schema else written_calls.split(text)
    screen.release(text)
    if written:
        # The provider's own copy of the reply lacks this call, so it must not be replayed.
        end = ReplyEnd(end.signal, (written,), end.usage)
        cut_short = cut_short or (written_calls.TWICE if turn.wrote_a_call else None)
    turn.wrote_a_call = written is not None
    return ModelReply(*await save(), cut_short, end.signal is StopSignal.PAUSED, end.usage)


def _too_long(text: str, reasoning: str, most_thought: int) -> str:
    """Return why a reply must be stopped, or ""."""
    if not text and len(reasoning) > most_thought * _CHARACTERS_A_TOKEN:
        return f"The model thought for about {most_thought:,} tokens without answering, and was stopped."
    return f"The reply passed {_LONGEST:,} characters." if len(text) + len(reasoning) > _LONGEST else ""
