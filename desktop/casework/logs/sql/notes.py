"""Say what is easy to misread in a query's result: a LIMIT, an empty result, a join or a count of records."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import duckdb

from casework.logs.index.connection import Connection
from casework.logs.sql.empty import empty_note
from casework.logs.sql.parts import Node, QueryPart, column_names, nodes
from casework.records.formatting import counted
from casework.records.logs import quoted
from casework.records.query_notes import QueryNote, QueryNoteKind

# For all the notes of one query. A note that is not ready by then is left out.
MOST_SECONDS = 3.0
_MOST_PARTS = 12
_INTERRUPT_EVERY = 0.02
_ROW_NUMBER = "casework_row"
_TOTALS = ("sum", "count", "avg")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


def query_notes(connection: Connection, tree: Node, rows: int, *, found_nothing: bool) -> tuple[QueryNote, ...]:
    """Return the notes on a query that gave this many rows, at most one of each kind. It never raises.

    `found_nothing` is whether the result is empty, or may be a count of nothing.
    """
    finders: list[Callable[[QueryPart], QueryNote | None]] = [_join_note, _count_note]
    notes: list[QueryNote | None] = []
    with _time_limit(connection) as late, suppress(Exception):
        whole = QueryPart(connection, tree["statements"][0]["node"])
        notes.append(_limit_note(whole, rows))
        parts = list(islice(whole.parts(), _MOST_PARTS))
        for part in parts:
            with suppress(duckdb.Error):
                part.resolve_aliases()
        finders += [empty_note] if found_nothing else []
        finders += [] if notes[0] else [_inner_limit_note]
        for find in finders:
            notes.append(next(filter(None, (_attempt(find, part) for part in parts if not late.is_set())), None))
    return tuple(filter(None, notes))


def _attempt(find: Callable[[QueryPart], QueryNote | None], part: QueryPart) -> QueryNote | None:
    try:
        return find(part)
    except duckdb.Error:
        return None


@contextmanager
def _time_limit(connection: Connection) -> Iterator[threading.Event]:
    """Yield an event that is set when the time is up. From then on, whatever the connection runs is interrupted."""
    late, done = threading.Event(), threading.Event()

    def watch() -> None:
        done.wait(MOST_SECONDS)
        while not done.is_set():
            late.set()
            connection.interrupt()
            done.wait(_INTERRUPT_EVERY)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield late
    finally:
        done.set()
        watcher.join()


def _limit(part: QueryPart) -> Node | None:
    return next((each for each in part.node["modifiers"] if each["type"].startswith("LIMIT")), None)


def _without_limit(part: QueryPart) -> int:
    return part.count(modifiers=[each for each in part.node["modifiers"] if each["type"] == "DISTINCT_MODIFIER"])


def _limit_note(part: QueryPart, rows: int) -> QueryNote | None:
    if not (limit := _limit(part)):
        return None
    most = (limit["limit"] or {}).get("literal", {}).get("text", "") if limit.get("limit_type") == "ROW_COUNT" else ""
    if most.isdigit() and rows < int(most) and not limit["offset"]:
        return None
    try:
        total = _without_limit(part)
    except duckdb.Error:
        return QueryNote(QueryNoteKind.LIMIT, f"LIMIT kept {counted(rows, 'row')}, and there may be more.", rows)
    text = f"LIMIT kept {rows:,} of {counted(total, 'row')}."
    return QueryNote(QueryNoteKind.LIMIT, text, rows, total) if total > rows else None


def _inner_limit_note(part: QueryPart) -> QueryNote | None:
    # A subquery with LIMIT 1 picks a value, and nobody takes it for a total.
    if not part.inner or not _limit(part) or (kept := part.count()) < 2 or (total := _without_limit(part)) <= kept:
        return None
    text = f"In a subquery, LIMIT kept {kept:,} of {counted(total, 'row')}."
    return QueryNote(QueryNoteKind.LIMIT, text, kept, total, inner=True)


def _calls(part: QueryPart, *names: str) -> list[Node]:
    """Return the calls of these functions in SELECT and HAVING, apart from those with DISTINCT or OVER."""
    found = nodes([part.node.get("select_list"), part.node.get("having")], subqueries=False)
    calls = (each for each in found if each.get("class") == "FUNCTION")
    return [each for each in calls if each["function_name"].lower() in names and not each["distinct"]]


def _join_note(part: QueryPart) -> QueryNote | None:
    """Return a note if a join repeats the rows of its first table, or of one whose columns are added up."""
    if part.table["type"] != "JOIN":
        return None
    totals = _calls(part, *_TOTALS, "count_star")
    merged = any(each["type"] == "DISTINCT_MODIFIER" for each in part.node["modifiers"])
    grouped = part.node["group_expressions"] or part.node["aggregate_handling"] == "FORCE_AGGREGATES"
    if not totals and (merged or grouped or any(each.get("distinct") for each in nodes(part.node["select_list"]))):
        return None
    keys: dict[str, str] = {}
    table = _with_row_keys(part, part.table, keys)
    counts = [f"count({distinct}{key})" for key in keys.values() for distinct in ("", "DISTINCT ")]
    found = part.select(counts, part.where, table=table)[0] if keys else ()
    added = {each["column_names"][0].lower() for each in nodes(totals) if len(each.get("column_names", ())) > 1}
    for number, (name, ordinal) in enumerate(zip(keys, _ORDINALS, strict=False)):
        rows, different = found[2 * number : 2 * number + 2]
        if rows > different and (not number or name in added):
            text = (
                f"The join multiplied rows: {counted(different, 'row')} of its {ordinal} table became {rows:,}, "
                "so a count or a sum over them counts some more than once."
            )
            return QueryNote(QueryNoteKind.JOIN, text, rows, different, part.inner)
    return None


def _with_row_keys(part: QueryPart, table: Node, keys: dict[str, str]) -> Node:
    """Return a join in which each row of each table has a key, and add the SQL of those keys to `keys`."""
    if table["type"] == "JOIN":
        sides = ("left",) if table["join_type"] in ("SEMI", "ANTI") else ("left", "right")
        return table | {side: _with_row_keys(part, table[side], keys) for side in sides}
    if table["type"] not in ("BASE_TABLE", "SUBQUERY"):
        return table
    name = table["alias"] or table.get("table_name") or f"{_ROW_NUMBER}_{len(keys)}"
    if part.is_events(table):
        keys[name.lower()] = f"{quoted(name)}.ref"
        return table
    keys[name.lower()] = f"{quoted(name)}.{(column := f'{_ROW_NUMBER}_{len(keys)}')}"
    numbered = f"SELECT *, row_number() OVER () AS {column} FROM {part.table_text(table)}"
    return part.parsed_table(f"({numbered}) AS {quoted(name)}")


def _count_note(part: QueryPart) -> QueryNote | None:
    """Return a note if a count leaves out `repeats` or takes in duplicates, and that changes the number."""
    sums = [each for each in _calls(part, "sum") if column_names(each["arguments"]) == {"repeats"}]
    if not (counts := sums or _calls(part, "count_star", "count")) or part.table["type"] in ("JOIN", "EMPTY"):
        return None
    columns = {"repeats", "duplicate_of"} if part.is_events(part.table) else part.columns
    # A query that names a column has taken it into account.
    named = column_names([part.node["select_list"], part.node["where_clause"], part.node["group_expressions"]])
    repeats = "coalesce(repeats, 1)" if "repeats" in columns and (sums or "repeats" not in named) else "1"
    original = "duplicate_of IS NULL" if "duplicate_of" in columns - named else "true"
    weight = repeats if sums else "1"
    changed = f"{repeats} != {weight} OR NOT ({original})"
    if (repeats, original) == (weight, "true") or not part.select(["1"], [changed], "LIMIT 1"):
        return None
    for call in counts[:_MOST_PARTS]:
        where = [*part.where, *(f"{part.text(each['expression'])} IS NOT NULL" for each in call["arguments"])]
        where += [part.text(call["filter"])] if call["filter"] else []
        totals = [
            f"sum({weight})",
            f"sum({repeats}) FILTER (WHERE {original})",
            f"sum({weight}) FILTER (WHERE {original})",
        ]
        given, actual, once = (int(each or 0) for each in part.select(totals, where)[0])
        if given != actual:
            faults = ["ignores repeats"] * (once != actual) + ["takes in duplicates"] * (once != given)
            remedy = "sum(repeats)" if "repeats" in columns else "count(*)"
            remedy += " where duplicate_of IS NULL" if "duplicate_of" in columns else ""
            text = (
                f"The count {' and '.join(faults)}: it comes to {given:,} in all, for {counted(actual, 'event')}. "
                f"To count events, use {remedy}."
            )
            return QueryNote(QueryNoteKind.COUNT, text, given, actual, part.inner)
    return None
