"""Read case memory in results of bounded size. Removed items are left out unless the caller asks for them."""

from collections.abc import Sequence

from casework.records.conversations import Conversation, StopReason, TurnRecord
from casework.records.memory import (
    Entity,
    EntityGraph,
    Finding,
    MemoryCounts,
    MemoryItem,
    OpenQuestion,
    Relation,
    TimelineEvent,
    Todo,
)
from casework.store.ledger import compact_json
from casework.store.memory.items import MemoryTables, T
from casework.store.memory.matching import searchable_text, words_in
from casework.store.memory.placed_texts import among, placed_texts

# In these queries, a `+` before a column stops SQLite from using its index, where a plain scan is much faster.
LIVE = "removed = 0"
# The findings that are not removed, rejected or replaced.
STANDING_FINDINGS = f"{LIVE} AND state IN ('draft', 'confirmed')"
_AMONG = "IN (SELECT value FROM json_each(?))"
_MOST_RELATIONS_EACH = 10
# The most important items come first.
ORDERS: dict[type[MemoryItem], str] = {
    Finding: "state IN ('rejected', 'replaced'), state = 'draft', number DESC",
    OpenQuestion: "answer IS NOT NULL, number DESC",
    Todo: "state = 'done', priority != 'high', priority = 'low', due IS NULL, due, number",
    Entity: "verdict != 'malicious', verdict != 'suspicious', verdict = 'benign', number DESC",
    Relation: "number DESC",
    TimelineEvent: "at, number",
}


def conversation_state(conversation: Conversation, last: TurnRecord | None) -> str:
    """Return a word or two that describe a conversation, given its last turn."""
    if conversation.archived or last is None:
        return "archived" if conversation.archived else "not begun"
    return {None: "running", StopReason.COMPLETED: "answered"}.get(last.stop_reason, "incomplete")


def counts(items: MemoryTables) -> MemoryCounts:
    with items.database.snapshot():
        return MemoryCounts(
            **{table.spec.name: table.count(LIVE) for table in items.tables.values()},
            pending_todos=items.of(Todo).count(f"{LIVE} AND state != 'done'"),
            conflicts=items.conflicts.count("NOT settled"),
        )


def page(
    items: MemoryTables,
    kind: type[T],
    limit: int,
    offset: int = 0,
    variants: Sequence[str] = (),
    removed: bool = False,
) -> list[T]:
    """Return one page of the items of a type. With `variants`, an item must have every word of one of them."""
    table = items.of(kind)
    matches, patterns = words_in(searchable_text(table.spec), variants)
    if patterns and (placed := placed_texts(items.database, table.spec)):
        matches = f"({matches} OR {among(items.database, placed, variants)})"
    condition = f"{'+' if patterns else ''}removed = ? AND {matches}"
    return _page(items, kind, condition, [removed, *patterns], limit, offset)


def citing(items: MemoryTables, evidence: str, limit: int) -> list[MemoryItem]:
    """Return at most `limit` items that cite this evidence."""
    found: list[MemoryItem] = []
    cites = f"+{LIVE} AND (instr(evidence, ?) OR instr(evidence, ?))"
    for kind in ORDERS:
        found += items.of(kind).where(cites, [f'"{evidence}"', f'"{evidence}:'], limit=limit - len(found))
    return found


def graph(items: MemoryTables, limit: int, around: str | None) -> EntityGraph:
    """Return at most `limit` entities with their relations.

    The graph grows outwards from the entity `around`, or else from the entities that have the most relations.
    """
    entities = items.of(Entity)
    with items.database.snapshot():
        chosen: dict[str, Entity] = {}
        for seed in [around] if around else _best_connected(items, limit):
            _grow(items, chosen, seed, limit)
        if not around:
            unconnected = (entity for entity in page(items, Entity, limit) if entity.id not in chosen)
            chosen |= {entity.id: entity for _, entity in zip(range(limit - len(chosen)), unconnected, strict=False)}
        ids = compact_json(list(chosen))
        between = f"{LIVE} AND subject {_AMONG} AND +target {_AMONG}"
        relations = items.of(Relation).where(between, [ids, ids], limit=limit * _MOST_RELATIONS_EACH)
        return EntityGraph(tuple(chosen.values()), tuple(relations), entities.count(LIVE) - len(chosen))


def _best_connected(items: MemoryTables, limit: int) -> list[str]:
    ends = f"SELECT subject AS id FROM relations WHERE {LIVE} UNION ALL SELECT target FROM relations WHERE {LIVE}"
    query = f"SELECT id FROM ({ends}) GROUP BY id ORDER BY count(*) DESC, id LIMIT ?"
    return [row["id"] for row in items.database.rows(query, [limit])]


def _grow(items: MemoryTables, chosen: dict[str, Entity], seed: str, limit: int) -> None:
    neighbours = (
        f"SELECT iif(subject = ?1, target, subject) AS id FROM relations"
        f" WHERE {LIVE} AND (subject = ?1 OR target = ?1) LIMIT ?2"
    )
    queue = [seed]
    for entity in queue:
        if len(chosen) >= limit:
            return
        if entity not in chosen and not (found := items.of(Entity).get(entity)).removed:
            chosen[entity] = found
            queue += [row["id"] for row in items.database.rows(neighbours, [entity, limit])]


def _page(
    items: MemoryTables, kind: type[T], condition: str, values: Sequence[object], limit: int, offset: int
) -> list[T]:
    table, order = items.of(kind), ORDERS[kind]
    numbers = f"SELECT number FROM {table.spec.name} WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
    return table.where(f"number IN ({numbers})", [*values, limit, offset], order=order)
