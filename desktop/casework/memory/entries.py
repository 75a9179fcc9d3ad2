"""Convert a typed entry into the fields of a memory item. An invalid entry raises `UsageError`."""

import re
from typing import Any

from msgspec.structs import asdict

from casework.analysis.citations import Citation, brackets
from casework.analysis.placements import placements
from casework.memory import values
from casework.memory.event_time import parse_event_time
from casework.memory.values import choice, clean_text, quoted
from casework.records.errors import UsageError
from casework.records.formatting import counted
from casework.records.memory import (
    NOUNS,
    Entity,
    EntityKind,
    EntityVerdict,
    Finding,
    FindingState,
    Level,
    MemoryEntry,
    MemoryItem,
    OpenQuestion,
    Relation,
    Severity,
    TimelineEvent,
    Todo,
    TodoState,
)
from casework.store.case import Case
from casework.store.facts import FactReader, read_fact

MOST_LINKS = 200

# For each kind of item: the field that takes the entry's text, the other required fields, and the optional fields.
_ENTRY_FIELDS: dict[type[MemoryItem], tuple[str, str, str]] = {
    Entity: ("value", "", "kind verdict tags"),
    Relation: ("label", "subject target", ""),
    Finding: ("observation", "", "interpretation confidence technique state severity key affected"),
    OpenQuestion: ("text", "", "answer"),
    TimelineEvent: ("text", "time", "affected"),
    Todo: ("title", "", "priority due state"),
}


def fields(
    case: Case, kind: type[MemoryItem], entry: MemoryEntry, own_zone: str, current: MemoryItem | None = None
) -> dict[str, Any]:
    """Return the fields of a new item, or the fields that change in `current`.

    Nothing is written. Raises `UsageError` if the entry is not valid.
    """
    given = _given_fields(kind, entry, is_new=current is None)
    found: dict[str, Any] = {}
    for name, typed in given.items():
        found |= _parse_field(case, kind, name, typed, own_zone)
    if kind is Entity and given.keys() & {"text", "kind"}:
        found |= _identity(found, current if isinstance(current, Entity) else None)
    if isinstance(current, TimelineEvent) and found.get("time_text") == current.time_text:
        # The analyst's zone may have changed since, and an unchanged text must not move the event.
        found |= {"at": current.at, "assumed_zone": current.assumed_zone}
    if kind is Finding and (cited := [each for name in ("text", "interpretation") for each in _cited(given, name)]):
        known = found.get("evidence", current.evidence if current else ())
        found["evidence"] = tuple(dict.fromkeys([*known, *(_checked_citation(case, each) for each in cited)]))
    if kind in (Finding, OpenQuestion, TimelineEvent, Todo):
        found |= _with_facts(case, kind, found, current)
    return found


def ids_in(text: str) -> list[str]:
    """Split a list of ids and citations, and return them in upper case."""
    return re.findall(r"[^\s,;\[\]\"']+", re.sub(r" ?([:–-]) ?", r"\1", clean_text(text).upper()))


def _with_facts(
    case: Case, kind: type[MemoryItem], found: dict[str, Any], current: MemoryItem | None
) -> dict[str, Any]:
    """Return the fields that change because the item's text places facts, each of which becomes its evidence.

    Only a finding keeps its placements. Any other item gets the sentences as plain text.
    """
    names = ("observation", "interpretation") if kind is Finding else _ENTRY_FIELDS[kind][:1]
    texts = {name: found.get(name, getattr(current, name, "")) for name in names if kind is Finding or name in found}
    placed = [each.evidence for text in texts.values() for each in placements(text)]
    if not placed or not found.keys() & {*names, "evidence"}:
        return {}
    if wrong := next((each for each in placed if not read_fact(case, each)), None):
        raise UsageError(f"{wrong} is not a fact: only events__measure gives one. To cite it, write [{wrong}].")
    evidence = tuple(dict.fromkeys([*found.get("evidence", current.evidence if current else ()), *placed]))
    reader = FactReader(case.database)
    sentences = {
        name: clean_text(reader.in_text(text).with_sentences()[0])
        for name, text in texts.items()
        if kind is not Finding
    }
    return {"evidence": evidence, **sentences}


def _given_fields(kind: type[MemoryItem], entry: MemoryEntry, is_new: bool) -> dict[str, Any]:
    _, needed, optional = _ENTRY_FIELDS[kind]
    allowed = f"text links removed {needed} {optional}".split()
    given = {name: typed for name, typed in asdict(entry).items() if typed is not None}
    if unexpected := [name for name, typed in given.items() if name not in allowed and typed]:
        raise UsageError(f"No {NOUNS[kind]} has {' or '.join(unexpected)}.")
    for name in ["text", *needed.split()]:
        if (is_new or name in given) and not given.get(name, "").strip():
            raise UsageError(f"The {NOUNS[kind]} needs its {name}.")
    return {name: typed for name, typed in given.items() if name in allowed}


def _parse_field(case: Case, kind: type[MemoryItem], name: str, typed: Any, own_zone: str) -> dict[str, Any]:
    if name == "links":
        return _links(case, typed)
    if name == "time":
        return asdict(parse_event_time(typed, own_zone))
    parsers: dict[str, Any] = {
        "removed": bool,
        "kind": lambda text: choice(EntityKind, "kind of entity", text) if text else None,
        "verdict": lambda text: choice(EntityVerdict, name, text or EntityVerdict.UNKNOWN),
        "confidence": lambda text: choice(Level, name, text or Level.MEDIUM),
        "severity": lambda text: choice(Severity, name, text) if text else None,
        "affected": _cleared_mark,
        "priority": lambda text: choice(Level, name, text or Level.MEDIUM),
        "state": lambda text: choice(TodoState, name, text) if kind is Todo else _finding_state(text),
        "subject": lambda text: _entity_id(case, text),
        "target": lambda text: _entity_id(case, text),
        "answer": lambda text: _answer_id(case, text),
        "tags": values.tags,
        "technique": values.technique,
        "due": values.due_date,
    }
    return {_ENTRY_FIELDS[kind][0] if name == "text" else name: parsers.get(name, clean_text)(typed)}


def _finding_state(text: str) -> FindingState:
    if (state := choice(FindingState, "state", text)) is FindingState.REPLACED:
        raise UsageError("A finding is replaced by confirming the draft that proposes to replace it.")
    return state


def _cleared_mark(text: str) -> str:
    if text:
        raise UsageError("An item is marked as affected when the options of its source change. It can only be cleared.")
    return text


def _identity(found: dict[str, Any], current: Entity | None) -> dict[str, Any]:
    text = found.get("value", current.value if current else "")
    kind = found.get("kind", current and current.kind) or values.kind_of(text)
    return {"kind": kind, "value": values.entity_value(kind, text)}


def _cited(given: dict[str, Any], name: str) -> list[Citation]:
    return [citation for bracket in brackets(given.get(name, "")) for citation in bracket.citations]


def _links(case: Case, text: str) -> dict[str, tuple[str, ...]]:
    if len(ids := ids_in(text)) > MOST_LINKS:
        raise UsageError(f"An item may have at most {MOST_LINKS} links.")
    evidence, links = [], []
    for link in ids:
        if cited := brackets(f"[{link}]"):
            evidence.append(_checked_citation(case, cited[0].citations[0]))
        elif case.memory.find(link):
            links.append(link)
        else:
            raise UsageError(f"{quoted(link)} is not the id of evidence or of an item in this case, such as E2 or F1.")
    return {"evidence": tuple(dict.fromkeys(evidence)), "links": tuple(dict.fromkeys(links))}


def _checked_citation(case: Case, citation: Citation) -> str:
    if (call := case.calls.find(citation.evidence)) is None:
        raise UsageError(f"This case has no evidence {citation.evidence}.")
    if citation.first == 0 or (citation.last or 0) > call.lines:
        raise UsageError(f"{citation} is outside {call.id}, which has {counted(call.lines, 'line')}.")
    return str(citation)


def _entity_id(case: Case, text: str) -> str:
    entities = case.memory.of(Entity)
    if (named := entities.find(text.strip().upper())) and not named.removed:
        return named.id
    candidates = [values.entity_value(kind, text) for kind in (values.kind_of(text), EntityKind.HOST)]
    found = entities.where("removed = 0 AND (value = ? OR (value = ? AND kind = 'host'))", candidates)
    if len(found) > 1:
        raise UsageError(f"{quoted(text)} could be {' or '.join(each.id for each in found)}. Give the id.")
    if not found:
        raise UsageError(f"{quoted(text)} is not an entity of this case. Record it first.")
    return found[0].id


def _answer_id(case: Case, text: str) -> str | None:
    if not text.strip():
        return None
    finding = case.memory.of(Finding).find(text.strip().upper())
    if finding is None or finding.removed or finding.state in (FindingState.REJECTED, FindingState.REPLACED):
        raise UsageError(f"{quoted(text)} is not the id of a draft or confirmed finding, such as F1.")
    return finding.id
