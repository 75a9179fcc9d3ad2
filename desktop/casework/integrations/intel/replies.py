"""Save a service's reply as evidence, and derive the outcome. A reply that is not understood is always an error."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct

from casework.integrations.definition import ToolContext
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.services import KeyNeed, ServiceInfo
from casework.system.threads import in_thread, stoppable

_LINE = 600
# An item of a list is one record, so it is kept on one line for longer.
_ITEM = 3000
_DEEPEST = 6
_WAIT_HEADERS = ("Retry-After", "X-Rate-Limit-Reset-After")


def format_reply(body: bytes, leading: Sequence[str]) -> bytes:
    """Return JSON split into lines that can be cited, with the keys in `leading` first at any depth.

    Anything that is not JSON is returned unchanged.
    """
    try:
        return _block(msgspec.json.format(body, indent=0), leading, 0, _LINE) + b"\n"
    except (ValueError, RecursionError):
        return body


def _block(line: bytes, leading: Sequence[str], depth: int, width: int) -> bytes:
    if len(line) <= width or depth == _DEEPEST or line[:1] not in b"[{":
        return line
    if line.startswith(b"["):
        items = msgspec.json.decode(line, type=list[Raw])
        parts = [_block(bytes(item), leading, depth + 1, _ITEM) for item in items]
    else:
        members = msgspec.json.decode(line, type=dict[str, Raw])
        names = sorted(
            members,
            key=lambda name: (leading.index(name) if name in leading else len(leading), len(members[name]) > _LINE),
        )
        parts = [
            msgspec.json.encode(name) + b": " + _block(bytes(members[name]), leading, depth + 1, _LINE)
            for name in names
        ]
    indent = b"\n" + b" " * (depth + 1)
    return line[:1] + indent + (b"," + indent).join(parts) + line[-1:]


class LookupReply(Struct, frozen=True):
    """The HTTP reply of a lookup service."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        return msgspec.json.decode(self.body)


# Gives the outcome of a reply with the status 200 or 404. It may raise on a reply that it does not understand.
ReplyReader = Callable[[LookupReply], ToolOutcome]


async def save_reply(
    context: ToolContext, reply: LookupReply, read: ReplyReader, leading: Sequence[str], service: ServiceInfo
) -> ToolOutcome:
    """Write a reply as the call's output, and return the outcome that its status or `read` gives."""
    return await stoppable(in_thread(_save_reply, context, reply, read, leading, service), context.stop)


def _save_reply(
    context: ToolContext, reply: LookupReply, read: ReplyReader, leading: Sequence[str], service: ServiceInfo
) -> ToolOutcome:
    context.write(format_reply(reply.body, leading))
    if reply.status == 429:
        return failed(f"Rate limited, {_wait(reply.headers)}.")
    if reply.status in (401, 403):
        return failed(f"The service refused the request (HTTP {reply.status}). {_advice_on_refusal(service)}")
    if 300 <= reply.status < 400:
        return failed(
            "The service answered with a redirect, which was not followed. Check its address in the settings."
        )
    if reply.status not in (200, 404):
        return failed(f"The service answered HTTP {reply.status}.")
    try:
        return read(reply)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return failed(f"The reply (HTTP {reply.status}) is not one that this service should give.")


def _advice_on_refusal(service: ServiceInfo) -> str:
    if service.kind.key is KeyNeed.NONE:
        return "It needs no sign-in, so it may be limiting or blocking this network. Try again later."
    if service.credential:
        return "Check its key in the settings."
    return "No key was sent. Add one in the settings, or try again later."


def not_found(fact: str, *counts: int) -> ToolOutcome:
    """Return the outcome for an indicator that the service does not list. It warns that this does not mean clean."""
    return ToolOutcome(f"{fact} That does not mean that it is clean.", CallStatus.EMPTY, counts=counts)


def failed(cause: str) -> ToolOutcome:
    return ToolOutcome(cause, CallStatus.ERROR, error=f"{cause} Nothing is known about the indicator.", error_flag=True)


def number(value: object) -> int:
    """Return a value of a reply as an integer, or raise `ValueError`.

    A summary is not marked as untrusted, so only numbers may enter it from a reply.
    """
    return msgspec.convert(value, int, strict=False)


def _wait(headers: Mapping[str, str]) -> str:
    for text in filter(None, map(headers.get, _WAIT_HEADERS)):
        with suppress(ValueError, OverflowError):
            later = float(text) if text[0].isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
            seconds = max(math.ceil(later), 1)
            hours, minutes = divmod(math.ceil(seconds / 60), 60)
            if seconds < 120:
                return f"retry in {seconds} s"
            return "retry in" + (f" {hours} h" if hours else "") + (f" {minutes} min" if minutes else "")
    return "and the service did not say for how long. A quota may last a minute or a day"
