"""The JSON that scripts rely on. Fields may be added here, but never renamed or removed."""

from typing import Any

import msgspec

from casework.records.calls import Call
from casework.records.claims import Claim
from casework.records.placed_facts import PlacedText, ShownFact
from casework.records.tools import ToolSpec
from casework.workspace import Transcript

_RECORD_FIELDS = (
    *("id", "tool", "arguments_raw", "status", "error", "credential", "partial", "truncated", "sha256", "size"),
    *("started_at", "ended_at", "duration_ms", "conversation", "turn", "generation", "asked_by", "valid"),
    *("integration", "system", "error_flag", "summary", "lines", "reads", "effects", "preview", "rerun_of", "job"),
    *("index_key", "affected", "notes"),
)
_NO_DECISION = {"decision": None, "rule": None, "reason": None, "approver": None}


def record(call: Call) -> dict[str, Any]:
    fields = msgspec.to_builtins(call)
    return {name: fields[name] for name in _RECORD_FIELDS} | {"policy": fields["policy"] or _NO_DECISION}


def claim(checked: Claim) -> dict[str, Any]:
    return {name: getattr(checked, name) for name in ("value", "kind", "verdict", "evidence", "line", "note")}


def fact(shown: ShownFact) -> dict[str, Any]:
    own = {name: getattr(shown.fact, name) for name in ("id", "sentence", "value")}
    return own | {"standing": shown.standing, "note": shown.note, "now": shown.now and fact(shown.now)}


def facts(text: PlacedText) -> list[dict[str, Any]]:
    """Return each fact of a text once, with the spans that its sentence has in the text as JSON gives it."""
    moved = text.with_sentences()[1]
    return [
        fact(shown) | {"spans": [[each.start, each.end] for each in moved if each.evidence == shown.fact.id]}
        for shown in text.facts
    ]


def tool(spec: ToolSpec) -> dict[str, Any]:
    names = ("name", "integration", "original_name", "description", "schema")
    return {name: getattr(spec, name) for name in names}


def answer(transcript: Transcript) -> dict[str, Any]:
    turn = transcript.turns[0]
    doubts = [each.plain for each in transcript.placed_answer.facts if not each.holds]
    return {
        "conversation": turn.conversation,
        "stop_reason": turn.stop_reason,
        "cause": turn.cause,
        "answer": transcript.answer,
        "facts": facts(transcript.placed_answer),
        "calls": [record(call) for call in transcript.calls],
        "claims": [claim(each) for each in transcript.assessment.claims],
        "caveats": [caveat.text for caveat in transcript.assessment.caveats] + doubts,
        "basis": transcript.assessment.basis,
        "model": turn.model,
        "steps": turn.steps,
        "tokens": {kind: getattr(turn, f"{kind}_tokens") for kind in ("input", "output", "cached", "schema")},
    }


def failure(command: str, message: str) -> dict[str, Any]:
    """Return the JSON for a command that could not begin."""
    unanswered: dict[str, Any] = {"conversation": None, "stop_reason": None, "answer": ""}
    unanswered |= {"facts": [], "calls": [], "claims": []}
    return {"error": message} | (unanswered if command in ("ask", "demo") else {})
