"""Read the history of a memory item from the ledger."""

from typing import Any

import msgspec
from msgspec.structs import fields

from casework.records.memory import MemoryItem, Revision
from casework.store.ledger import FOR_ITEM, LedgerEntryBody
from casework.store.memory.items import MemoryTables

_BOOKKEEPING = ("generation", "writer")


def history(items: MemoryTables, item: str) -> list[Revision]:
    """Return an item's revisions, oldest first. Raises `NotFoundError` if there is no such item."""
    spec = items.of(type(items.get(item))).spec
    row: dict[str, Any] = {"number": spec.number(item)}
    revisions: list[Revision] = []
    query = f"SELECT body, texts FROM ledger WHERE {FOR_ITEM} ORDER BY seq"
    for entry in items.database.each(query, [item]):
        body = msgspec.json.decode(entry["body"], type=LedgerEntryBody)
        # A redaction's entry changes no field, so it is not a revision.
        if "generation" in body.fields:
            row |= body.fields | msgspec.json.decode(entry["texts"])
            state = spec.load(dict(row))
            changed = tuple(differences(revisions[-1].item, state)) if revisions else ()
            revisions.append(Revision(body.seq, body.at, body.action, state, changed))
    return revisions


def generation_before(items: MemoryTables, item: MemoryItem, turn: str) -> int:
    """Return the generation that the item had when a turn began, or -1 if the item is newer than the turn."""
    began = f"SELECT min(seq) FROM ledger WHERE {FOR_ITEM}"
    since = f"SELECT min(json_extract(body, '$.fields.generation')) FROM ledger WHERE {FOR_ITEM} AND seq > ({began})"
    first_since = items.database.value(since, [item.id, turn])
    return item.generation if first_since is None else int(first_since) - 1


def differences(old: MemoryItem, new: MemoryItem) -> dict[str, Any]:
    """Return the new value of each field that differs, apart from `generation` and `writer`."""
    names = (field.name for field in fields(new) if field.name not in _BOOKKEEPING)
    return {name: getattr(new, name) for name in names if getattr(new, name) != getattr(old, name)}
