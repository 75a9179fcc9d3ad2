"""The fields that each kind of item has, and an item spelled as the analyst would type it."""

from collections.abc import Iterable

from msgspec import Struct

from casework.records.memory import (
    Entity,
    EntityKind,
    EntityVerdict,
    Finding,
    Item,
    Level,
    Question,
    Relation,
    TimelineEvent,
    Todo,
    TodoState,
)

KINDS = {kind: kind.capitalize() for kind in EntityKind} | {EntityKind.ADDRESS: "IP", EntityKind.URL: "URL"}


class Field(Struct, frozen=True):
    # As in `Entry`.
    name: str
    label: str
    hint: str = ""
    # Each value with its text. The first is the default.
    choices: tuple[tuple[str, str], ...] = ()
    prose: bool = False


def _choices(values: Iterable[str]) -> tuple[tuple[str, str], ...]:
    return tuple((str(value), value.capitalize()) for value in values)


_LEVELS = _choices((Level.MEDIUM, Level.HIGH, Level.LOW))
_LINKS = Field("links", "Evidence, links", "E2, E2:8-9, F1")
_ENTITY = "An entity's value, or its id"
FORMS: dict[type[Item], tuple[Field, ...]] = {
    Entity: (
        Field("text", "Value", "203.0.113.7, evil[.]example, an account, a hash…"),
        Field("kind", "Kind", choices=(("", "Tell from the value"), *((k.value, text) for k, text in KINDS.items()))),
        Field("verdict", "Verdict", choices=_choices(EntityVerdict)),
        Field("tags", "Tags", "With commas between"),
        _LINKS,
    ),
    Relation: (
        Field("subject", "From", _ENTITY),
        Field("text", "Relation", "logged in as, resolves to, downloaded…"),
        Field("target", "To", _ENTITY),
        _LINKS,
    ),
    Finding: (
        Field("text", "Observation", "What the evidence shows", prose=True),
        Field("interpretation", "Interpretation", "What you take it to mean", prose=True),
        Field("confidence", "Confidence", choices=_LEVELS),
        Field("technique", "Technique", "An ATT&CK id, such as T1110.001"),
        _LINKS,
    ),
    Question: (
        Field("text", "Question", "What is not known yet?", prose=True),
        Field("answer", "Answered by", choices=(("", "Nothing yet"),)),
        _LINKS,
    ),
    TimelineEvent: (
        Field("text", "What happened", prose=True),
        Field("time", "When", "2026-03-09 06:21:44 UTC"),
        _LINKS,
    ),
    Todo: (
        Field("text", "Title", prose=True),
        Field("priority", "Priority", choices=_LEVELS),
        Field("due", "Due", "2026-03-09"),
        Field("state", "State", choices=_choices(TodoState)),
        _LINKS,
    ),
}


def typed(item: Item) -> dict[str, str]:
    """By the names in `Entry`."""
    text = {"text": item.headline, "links": ", ".join(item.evidence + item.links)}
    match item:
        case Entity():
            text |= {"kind": item.kind, "verdict": item.verdict, "tags": ", ".join(item.tags)}
        case Relation():
            text |= {"text": item.label, "subject": item.subject, "target": item.target}
        case Finding():
            text |= {"interpretation": item.interpretation, "confidence": item.confidence}
            text |= {"technique": item.technique, "state": item.state}
        case Question():
            text |= {"answer": item.answer or ""}
        case TimelineEvent():
            text |= {"time": item.time_text}
        case Todo():
            text |= {"priority": item.priority, "due": item.due or "", "state": item.state}
    return {name: str(value) for name, value in text.items()} | {"removed": "yes" if item.removed else "no"}


def label(item: Item, name: str) -> str:
    return next((field.label for field in FORMS[type(item)] if field.name == name), name.capitalize())
