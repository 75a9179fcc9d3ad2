"""Earlier replies as they are sent back. Servers reject a malformed call in a history; the record keeps it."""

import base64
import json
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from casework.records.errors import ProviderError
from casework.records.models import ImagePart, ModelPart, ToolExchange

Document = dict[str, Any]

MOST_CALLS = 200
LONGEST_ARGUMENTS = 16 * 2**20
_ID = re.compile("[A-Za-z0-9_.:-]{1,64}")
_NOT_IN_A_NAME = re.compile("[^A-Za-z0-9_-]")
_OBJECT = msgspec.json.Decoder(dict)


class ReplayedCall(Struct, frozen=True):
    id: str
    name: str
    # The text of a JSON object.
    arguments: str
    exchange: ToolExchange


def replayed(part: ModelPart, used: set[str]) -> list[ReplayedCall]:
    """`used` gathers the ids of a whole history, since some servers give every call the same one."""
    calls = []
    for exchange in part.exchanges:
        request, arguments = exchange.request, an_object(exchange.request.arguments_raw)
        fit = _ID.fullmatch(request.wire_id) and request.wire_id not in used
        used.add(wire_id := request.wire_id if fit else f"call_{exchange.evidence}")
        calls.append(
            ReplayedCall(wire_id, _NOT_IN_A_NAME.sub("_", request.tool)[:64] or "unnamed", arguments, exchange)
        )
    return calls


def an_object(text: str) -> str:
    """The text if it is a JSON object, and otherwise an empty one."""
    try:
        _OBJECT.decode(text)
    except (ValueError, RecursionError):
        return "{}"
    return text


def wrapped(owner: str, **kept: object) -> str:
    """What `owner` must be sent back with a reply."""
    return json.dumps({"owner": owner, **kept}) if any(kept.values()) else ""


def unwrapped(owner: str, part: ModelPart) -> Document:
    """Nothing, if the reply came from another server or model."""
    if part.opaque:
        with suppress(ValueError, AttributeError):
            kept: Document = json.loads(part.opaque)
            return kept if kept.get("owner") == owner else {}
    return {}


def encoded(image: ImagePart) -> str:
    return base64.b64encode(image.data).decode()


def data_url(image: ImagePart) -> str:
    return f"data:{image.media_type};base64,{encoded(image)}"


def require_within_limits(calls: int, characters: int) -> None:
    if calls > MOST_CALLS or characters > LONGEST_ARGUMENTS:
        raise ProviderError(
            f"The reply passed the limit of {MOST_CALLS} calls, or of {LONGEST_ARGUMENTS:,} characters in one."
        )
