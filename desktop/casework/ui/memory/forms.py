"""The form fields of each kind of memory item, and an item's values as text for those fields."""

from collections.abc import Iterable

from msgspec import Struct

from casework.records.memory import (
    Entity,
    EntityKind,
    EntityVerdict,
    Finding,
    Level,
    MemoryItem,
    OpenQuestion,
    Relation,
    Severity,
    TimelineEvent,
    Todo,
    TodoState,
)

KINDS = {kind: kind.capitalize() for kind in EntityKind} | {EntityKind.ADDRESS: "IP", EntityKind.URL: "URL"}


class EditorField(Struct, frozen=True):
    """One field of the memory editor."""

    # The name of a field of `MemoryEntry`.
    name: str
    label: str
    hint: str = ""
    # Each value with its text. The first is the default.
    choices: tuple[tuple[str, str], ...] = ()
    multiline: bool = False


def _choices(values: Iterable[str]) -> tuple[tuple[str, str], ...]:
    return tuple((str(value), value.capitalize()) for value in values)


_LEVELS = _choices((Level.MEDIUM, Level.HIGH, Level.LOW))
_LINKS = EditorField("links", "Evidence, links", "E2, E2:8-9, F1")
_ENTITY = "An entity's value, or its id"
FORMS: dict[type[MemoryItem], tuple[EditorField, ...]] = {
    Entity: (
        EditorField("text", "Value", "203.0.113.7, evil[.]example, an account, a hash…"),
        EditorField(
            "kind", "Kind", choices=(("", "Detect from the value"), *((k.value, text) for k, text in KINDS.items()))
        ),
        EditorField("verdict", "Verdict", choices=_choices(EntityVerdict)),
        EditorField("tags", "Tags", "Separate tags with commas"),
        _LINKS,
    ),
    Relation: (
        EditorField("subject", "From", _ENTITY),
        EditorField("text", "Relation", "logged in as, resolves to, downloaded…"),
        EditorField("target", "To", _ENTITY),
        _LINKS,
    ),
    Finding: (
        EditorField("text", "Observation", "What the evidence shows", multiline=True),
        EditorField("interpretation", "Interpretation", "What you think it means", multiline=True),
        EditorField("severity", "Severity", choices=(("", "Not set"), *_choices(Severity))),
        EditorField("confidence", "Confidence", choices=_LEVELS),
        EditorField("technique", "Technique", "An ATT&CK id, such as T1110.001"),
        _LINKS,
    ),
    OpenQuestion: (
        EditorField("text", "Question", "What is not known yet?", multiline=True),
        EditorField("answer", "Answered by", choices=(("", "Nothing yet"),)),
        _LINKS,
    ),
    TimelineEvent: (
        EditorField("text", "What happened", multiline=True),
        EditorField("time", "When", "2026-03-09 06:21:44 UTC"),
        _LINKS,
    ),
    Todo: (
        EditorField("text", "Title", multiline=True),
        EditorField("priority", "Priority", choices=_LEVELS),
        EditorField("due", "Due", "2026-03-09"),
        EditorField("state", "State", choices=_choices(TodoState)),
        _LINKS,
    ),
}


def form_values(item: MemoryItem) -> dict[str, str]:
    """Return an item's values as the analyst would type them, keyed by the field names of `MemoryEntry`."""
    text = {"text": item.headline, "links": ", ".join(item.evidence + item.links)}
    match item:
        case Entity():
            text |= {"kind": item.kind, "verdict": item.verdict, "tags": ", ".join(item.tags)}
        case Relation():
            text |= {"text": item.label, "subject": item.subject, "target": item.target}
        case Finding():
            text |= {"interpretation": item.interpretation, "confidence": item.confidence}
            text |= {"technique": item.technique, "state": item.state}
            text |= {"severity": item.severity or "", "affected": item.affected}
        case OpenQuestion():
            text |= {"answer": item.answer or ""}
        case TimelineEvent():
            text |= {"time": item.time_text, "affected": item.affected}
        case Todo():
            text |= {"priority": item.priority, "due": item.due or "", "state": item.state}
    return {name: str(value) for name, value in text.items()} | {"removed": "yes" if item.removed else "no"}


def label(item: MemoryItem, name: str) -> str:
    return next((field.label for field in FORMS[type(item)] if field.name == name), name.capitalize())
