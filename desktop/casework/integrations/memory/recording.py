"""The tools that write case memory."""

from typing import Any

from msgspec.structs import fields, replace

from casework.integrations.definition import Context, tool
from casework.integrations.memory import calls
from casework.integrations.memory.entries import ids_in
from casework.integrations.memory.values import quoted
from casework.records.calls import Outcome
from casework.records.errors import ToolError
from casework.records.memory import NOUNS, Entity, EntityKind, Entry, Relation

_KINDS = {noun: kind for kind, noun in NOUNS.items()} | dict.fromkeys(EntityKind, Entity)
_FIELDS = [field.name for field in fields(Entry)]
# What an item calls the fields that an entry calls otherwise. The model reads items, and so uses these names too.
_ALIASES = dict.fromkeys(("value", "label", "observation", "title"), "text") | {"time_text": "time"}


@tool("memory__record", "Record in memory", calls.writes, keywords="remember timeline indicator conclusion")
async def record(
    context: Context, kind: str, text: str, links: str = "", interpretation: str = "", time: str = ""
) -> Outcome:
    """Note a finding, entity, relation, question or event. links: ids, as E2:8."""
    if (kind := kind.strip().lower()) not in _KINDS:
        raise ToolError(f"{quoted(kind)} is not a kind of item. Choose from: {', '.join(_KINDS)}.")
    entry = Entry(text=text, links=links, interpretation=interpretation, time=time)
    if kind in list(EntityKind):
        entry = replace(entry, kind=kind)
    if _KINDS[kind] is Relation:
        ids = ids_in(links)
        if len(ends := [each for each in ids if context.case.memory.of(Entity).find(each)]) != 2:
            raise ToolError('A relation needs two entities in links, as "X1 X2", and text to go between them.')
        entry = replace(entry, subject=ends[0], target=ends[1], links=" ".join(i for i in ids if i not in ends))
    return await calls.add(context, _KINDS[kind], entry)


@tool("memory__update", "Update memory", calls.writes, keywords="finding entity malicious benign")
async def update(context: Context, id: str, field: str, value: str) -> Outcome:  # noqa: A002 (the published name)
    """Set an item's text, verdict, tags, confidence, technique, answer or due."""
    current = context.case.memory.get(id.strip().upper())
    name = _ALIASES.get(field := field.strip().lower(), field)
    # An entry's `links` holds both of these, and setting one must not clear the other.
    if name in ("evidence", "links"):
        name, value = "links", " ".join([value, *(current.links if name == "evidence" else current.evidence)])
    if name not in _FIELDS:
        raise ToolError(f"{quoted(field)} is not a field. Choose from: {', '.join(_FIELDS)}.")
    if name == "removed" and value.lower() not in ("true", "false"):
        raise ToolError("removed is true or false.")
    change: dict[str, Any] = {name: value.lower() == "true" if name == "removed" else value}
    return await calls.edit(context, current, Entry(**change))
