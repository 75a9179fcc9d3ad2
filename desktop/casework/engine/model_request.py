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
from casework.records.models import ModelRequest, ReplyEnd, StopSignal, TokenUsage
from casework.records.ports import Provider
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
    message: Message
    calls: list[Call]
    # How the turn must end, if the provider did not say that the reply was finished.
    cut_short: TurnOutcome | None
    paused: bool
    usage: TokenUsage


async def next_reply(turn: Turn, provider: Provider, context: ContextWindow) -> ModelReply:
    require_may_send(turn, provider)
    context.take_stock()
    await make_room(turn, provider, context)
    # Raises, with no step counted, if it still cannot fit.
    context.request()
    turn.totals.steps += 1
    try:
        return await _send(turn, provider, context)
    except ContextOverflowError as error:
        context.overflowed(error.window)
        if not await make_room(turn, provider, context, refused=True):
            raise
    return await _send(turn, provider, context)


async def _send(turn: Turn, provider: Provider, context: ContextWindow) -> ModelReply:
    case, request = turn.setup.case, context.request()
    if request.instructions != turn.scope.turn.instructions:
        fields = {"instructions": request.instructions, "instructions_sha256": text_hash(request.instructions)}
        turn.scope.turn = await case.write(
            lambda: case.turns.change("instructed", turn.scope.turn.id, expect=None, **fields)
        )
    require_may_send(turn, provider)
    turn.setup.emit(context.used)
    reply = await listen(turn, provider, request)
    if context.correct(reply.usage):
        turn.totals.token_scale = round(context.scale * 100)
    turn.totals.schema_tokens += context.used.tools
    return reply


async def listen(turn: Turn, provider: Provider, request: ModelRequest) -> ModelReply:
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
                turn.setup.emit(item)
                # Hundreds can come in one packet, and the window runs only while we wait.
                if next(pieces) % _PIECES_AT_A_TIME == 0:
                    await asyncio.sleep(0)
                if len(text) + len(reasoning) > _LONGEST:
                    end = ReplyEnd(StopSignal.LENGTH, problem=f"The reply passed {_LONGEST:,} characters.")
                    break
    except asyncio.CancelledError:
        # What the analyst has already read stays on record.
        if text or reasoning:
            await save()
        raise
    turn.totals.add(end.usage)
    ending = CUT_SHORT.get(end.signal)
    cut_short = ending and TurnOutcome(ending.reason, end.problem or ending.cause)
    return ModelReply(*await save(), cut_short, end.signal is StopSignal.PAUSED, end.usage)
