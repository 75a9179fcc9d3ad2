"""Listening to one streamed reply, and saving it however it ends."""

import asyncio
import time
from contextlib import aclosing
from itertools import count

from msgspec import Struct

from casework.engine.turn import Turn
from casework.records.calls import Author, Call
from casework.records.conversations import Ending, Message, StopReason
from casework.records.events import ReasoningDelta, TextDelta
from casework.records.models import ModelRequest, ReplyEnd, Signal, Usage
from casework.records.ports import Provider

_LONGEST = 2_000_000
_PIECES_AT_A_TIME = 50

CUT_SHORT = {
    Signal.LENGTH: Ending(StopReason.OUTPUT_LIMIT, "The model reached its output limit in mid-reply."),
    Signal.REFUSED: Ending(StopReason.REFUSED, "The model or its provider refused to answer."),
    Signal.BROKEN: Ending(StopReason.PROVIDER_ERROR, "The reply ended with no stop signal."),
}


class Reply(Struct, frozen=True):
    message: Message
    calls: list[Call]
    # How the turn must end, if the provider did not say that the reply was finished.
    cut_short: Ending | None
    paused: bool
    usage: Usage


async def listen(turn: Turn, provider: Provider, request: ModelRequest) -> Reply:
    text, reasoning, pieces = "", "", count(1)
    began = thought_until = time.monotonic()
    end = ReplyEnd(Signal.BROKEN)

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
                    end = ReplyEnd(Signal.LENGTH, problem=f"The reply passed {_LONGEST:,} characters.")
                    break
    except asyncio.CancelledError:
        # What the analyst has already read stays on record.
        if text or reasoning:
            await save()
        raise
    turn.totals.add(end.usage)
    ending = CUT_SHORT.get(end.signal)
    cut_short = ending and Ending(ending.reason, end.problem or ending.cause)
    return Reply(*await save(), cut_short, end.signal is Signal.PAUSED, end.usage)
