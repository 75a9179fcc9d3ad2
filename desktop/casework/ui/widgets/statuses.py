"""Each call status and stop reason in words, with a sign, so that none is told by colour alone."""

import json
from contextlib import suppress

from msgspec import Struct

from casework.records.calls import Call, CallStatus, Decision
from casework.records.conversations import StopReason


class StatusStyle(Struct, frozen=True):
    sign: str
    words: str
    tone: str


_WAITING = StatusStyle("?", "Waiting for your approval", "warn")
STATUSES = {
    CallStatus.RUNNING: StatusStyle("…", "Running", "accent"),
    CallStatus.OK: StatusStyle("✓", "Succeeded", "good"),
    CallStatus.EMPTY: StatusStyle("∅", "Found nothing", "muted"),
    CallStatus.ERROR: StatusStyle("✗", "Failed", "bad"),
    CallStatus.TIMEOUT: StatusStyle("✗", "Timed out", "bad"),
    CallStatus.INVALID: StatusStyle("!", "Invalid, not run", "bad"),
    CallStatus.DENIED: StatusStyle("⊘", "Denied, not run", "warn"),
    CallStatus.CANCELLED: StatusStyle("■", "Stopped", "muted"),
    CallStatus.INTERRUPTED: StatusStyle("!", "Interrupted", "warn"),
    CallStatus.STALE: StatusStyle("!", "Out of date, not used", "warn"),
}
STOP_REASONS = {
    StopReason.COMPLETED: "Completed",
    StopReason.STEP_LIMIT: "Step limit",
    StopReason.REPETITION: "Repeated call",
    StopReason.TIME_BUDGET: "Out of time",
    StopReason.OUTPUT_LIMIT: "Reply cut off",
    StopReason.REFUSED: "Refused",
    StopReason.CONTEXT_OVERFLOW: "Too long for the model",
    StopReason.PROVIDER_ERROR: "Model failed",
    StopReason.CANCELLED: "Stopped",
    StopReason.INTERRUPTED: "Interrupted",
}


def look_of(call: Call) -> StatusStyle:
    ruling = call.policy
    if call.status is CallStatus.RUNNING and ruling and ruling.decision is Decision.ASK and not ruling.approver:
        return _WAITING
    if call.status is CallStatus.RUNNING and call.job:
        return StatusStyle("…", f"Running as job {call.job}", "accent")
    return STATUSES[call.status]


def named_arguments(call: Call) -> dict[str, str]:
    """A call's arguments as text by name, or its raw text if that is no JSON object."""
    with suppress(ValueError, RecursionError, AttributeError):
        parsed = json.loads(call.arguments_raw.strip() or "{}")
        return {name: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for name, v in parsed.items()}
    return {"arguments": call.arguments_raw}


def gist(call: Call) -> str:
    """The arguments on one line, the first bare and the rest quoted."""
    values = list(named_arguments(call).values())
    return " ".join(f'"{value}"' if index else value for index, value in enumerate(values))
