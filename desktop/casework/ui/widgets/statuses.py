"""The words and signs for call statuses and stop reasons, so that none is shown by colour alone."""

import json
from contextlib import suppress

from msgspec import Struct

from casework.records.calls import Call, CallStatus, Decision
from casework.records.conversations import StopReason


class StatusStyle(Struct, frozen=True):
    """The sign, the words and the colour tone that show a call's status."""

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
    StopReason.UNREADABLE_CALL: "Unreadable call",
    StopReason.TIME_BUDGET: "Time limit",
    StopReason.OUTPUT_LIMIT: "Reply cut off",
    StopReason.REFUSED: "Refused",
    StopReason.CONTEXT_OVERFLOW: "Too long for the model",
    StopReason.PROVIDER_ERROR: "Model failed",
    StopReason.CANCELLED: "Stopped",
    StopReason.INTERRUPTED: "Interrupted",
}


def style_of(call: Call) -> StatusStyle:
    policy = call.policy
    if call.status is CallStatus.RUNNING and policy and policy.decision is Decision.ASK and not policy.approver:
        return _WAITING
    if call.status is CallStatus.RUNNING and call.job:
        return StatusStyle("…", f"Running as job {call.job}", "accent")
    return STATUSES[call.status]


def named_arguments(call: Call) -> dict[str, str]:
    """Return a call's arguments as text by name, or its raw text if that is not a JSON object."""
    with suppress(ValueError, RecursionError, AttributeError):
        parsed = json.loads(call.arguments_raw.strip() or "{}")
        return {name: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for name, v in parsed.items()}
    return {"arguments": call.arguments_raw}


def argument_summary(call: Call) -> str:
    """Return a call's argument values on one line. All but the first are in quotes."""
    values = list(named_arguments(call).values())
    return " ".join(f'"{value}"' if index else value for index, value in enumerate(values))
