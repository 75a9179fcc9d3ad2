"""Decide whether a call worked out a fact, and read the fact from its output."""

from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from casework.records.calls import Call, EffectKind
from casework.records.facts import MEASURE_TOOL, Fact

_LONGEST_LINE = 8 * 2**20


def gives_fact(call: Call) -> bool:
    """Return whether a call is a successful run of Casework's own `events__measure`."""
    # An earlier release let an MCP server be named `events`, so the tool's name is not enough.
    by_server = any(effect.kind is EffectKind.SERVER for effect in call.effects)
    return call.tool == MEASURE_TOOL and call.status.succeeded and bool(call.sha256) and not (by_server or call.origin)


def fact_in(call: Call, output: BinaryIO) -> Fact | None:
    """Return the fact of a call, given its raw output, or None if it has none."""
    if not gives_fact(call):
        return None
    try:
        return replace(msgspec.json.decode(output.readline(_LONGEST_LINE), type=Fact), id=call.id)
    except (msgspec.MsgspecError, UnicodeDecodeError):
        # A redaction can mask any part of the line.
        return None
