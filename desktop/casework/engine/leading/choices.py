"""Ask a small model for one choice, which the server's grammar holds to a JSON schema."""

import json
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from typing import Any

from msgspec import Struct

from casework.engine.model_request import CUT_SHORT, record_instructions
from casework.engine.preview import escape_chat_markup
from casework.engine.turn import Turn
from casework.engine.turn_setup import require_may_send
from casework.records.calls import Author, Call, CallRequest
from casework.records.conversations import Message, StopReason, TurnOutcome
from casework.records.errors import ProviderError
from casework.records.interfaces import Provider
from casework.records.models import ModelRequest, ReplyEnd, StopSignal, UserPart
from casework.records.updates import ReasoningDelta, TextDelta

_LONGEST_REPLY = 10_000

Schema = dict[str, Any]


class ModelChoice(Struct, frozen=True):
    """A small model's reply as it was written, and as an object. The object is empty if the reply is not one."""

    written: str
    fields: dict[str, Any]
    milliseconds: int

    async def store(self, turn: Turn, text: str = "", calls: Sequence[CallRequest] = ()) -> tuple[Message, list[Call]]:
        """Store the message that code made of this choice. The reply itself is kept as the message's reasoning."""
        return await turn.answer(Author.MODEL, text, calls, self.written, self.milliseconds)


def choice_of(**options: Sequence[str] | Schema) -> Schema:
    """Return the schema of an object that has all of these keys, in order. A list gives a key's allowed texts."""
    properties = {key: each if isinstance(each, dict) else {"enum": list(each)} for key, each in options.items()}
    return {"type": "object", "properties": properties, "required": list(options), "additionalProperties": False}


async def choose(turn: Turn, provider: Provider, instructions: str, text: str, schema: Schema) -> ModelChoice:
    """Send one request with no history, and return the reply. The instructions must hold nothing of the case.

    Raises `ProviderError` if the reply did not end properly, and `DeclinedError` if the case may not be sent.
    """
    if (most := turn.services.limits.max_steps) and turn.totals.steps >= most:
        turn.stop(TurnOutcome(StopReason.STEP_LIMIT, f"The turn reached its limit of {most} model requests."))
    turn.check()
    await record_instructions(turn, instructions)
    require_may_send(turn, provider)
    turn.totals.steps += 1
    history = (UserPart(escape_chat_markup(text)),)
    request = ModelRequest(instructions, history, reply_schema=schema, shared_instructions=True)
    written, began, end = "", time.monotonic(), ReplyEnd(StopSignal.BROKEN)
    async with aclosing(provider.stream(request)) as stream:
        async for item in stream:
            if isinstance(item, ReplyEnd):
                end = item
            elif isinstance(item, TextDelta):
                turn.services.emit(ReasoningDelta(item.text))
                if len(written := written + item.text) > _LONGEST_REPLY:
                    end = ReplyEnd(StopSignal.LENGTH)
                    break
            else:
                turn.services.emit(item)
    turn.totals.add(end.usage)
    if end.signal in (StopSignal.BROKEN, StopSignal.REFUSED):
        raise ProviderError(end.problem or CUT_SHORT[end.signal].cause)
    fields = None
    with suppress(ValueError, RecursionError):
        fields = json.loads(written)
    return ModelChoice(written, fields if isinstance(fields, dict) else {}, round((time.monotonic() - began) * 1000))
