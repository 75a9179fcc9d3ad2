"""Convert earlier replies to the form in which they are sent back to a server.

Servers reject a history that holds a malformed call, so such a call is corrected here. Its stored record is unchanged.
"""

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
    """An earlier call with an id, a name and arguments that every server accepts."""

    id: str
    name: str
    # The text of a JSON object.
    arguments: str
    exchange: ToolExchange


def replayed(part: ModelPart, used: set[str]) -> list[ReplayedCall]:
    """Return the calls of an earlier reply in a form that servers accept.

    `used` collects the ids of the whole history, since some servers give every call the same id.
    """
    calls = []
    for exchange in part.exchanges:
        request, arguments = exchange.request, object_or_empty(exchange.request.arguments_raw)
        usable = _ID.fullmatch(request.wire_id) and request.wire_id not in used
        used.add(wire_id := request.wire_id if usable else f"call_{exchange.evidence}")
        calls.append(
            ReplayedCall(wire_id, _NOT_IN_A_NAME.sub("_", request.tool)[:64] or "unnamed", arguments, exchange)
        )
    return calls


def object_or_empty(text: str) -> str:
    """Return the text if it is a JSON object, and otherwise "{}"."""
    try:
        _OBJECT.decode(text)
    except (ValueError, RecursionError):
        return "{}"
    return text


def pack_opaque(owner: str, **kept: object) -> str:
    """Return the data that must be sent back to `owner` with a reply as JSON, or "" if there is none."""
    return json.dumps({"owner": owner, **kept}) if any(kept.values()) else ""


def unpack_opaque(owner: str, part: ModelPart) -> Document:
    """Return the data that `pack_opaque` stored, or {} if the reply came from another server or model."""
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
    """Raise `ProviderError` if a reply has too many calls, or if the arguments of one call are too long."""
    if calls > MOST_CALLS or characters > LONGEST_ARGUMENTS:
        raise ProviderError(
            f"The reply passed the limit of {MOST_CALLS} calls, or of {LONGEST_ARGUMENTS:,} characters in one."
        )
