"""Describe the process of a record: its logon, its ancestors, its descendants and what it did."""

from collections import deque
from collections.abc import Generator, Iterator

from casework.logs.browsing.filter_sql import FilterCompiler
from casework.logs.browsing.related import NO_LOGON, RelatedEvents
from casework.logs.browsing.stored_events import StoredEvents
from casework.logs.browsing.values import shown_sql, text_value, time_value
from casework.logs.index.connection import Connection
from casework.logs.index.event_table import EventTable
from casework.logs.pivots import rows
from casework.logs.pivots.report import ProcessFamily
from casework.logs.pivots.rows import Row
from casework.logs.processes import IS_START
from casework.records.browsing import EventCondition, EventFilter, RelatedEvent

# The children of each process take a few queries.
_MOST_OPENED = 30
_MOST_ACTS = 60
# The logs of one host record the same start at slightly different times.
_SLACK = "INTERVAL 5 SECONDS"
_IS_LOGON = "action = 'login' AND outcome = 'success'"
_ANCHOR = {name: shown_sql(name) for name in ("timestamp", "host", "source", "process_id", "process", "logon_id")}
_ANCHOR["is_logon"] = _IS_LOGON
_PROGRAM = r"lower(regexp_extract({}, '[^/\\]*$'))"
# Each kind of action is listed before any is listed twice, so that a thousand library loads hide no connection.
_EACH_ACTION_IN_TURN = "row_number() OVER (PARTITION BY any_value(action) ORDER BY min(timestamp)), min(timestamp)"


def process_family(ref: str, table: EventTable, connection: Connection) -> Generator[bytes, None, ProcessFamily]:
    """Yield the rows about a record's process, or about what was done in a logon. Raises `NotFoundError`."""
    anchor = rows.record(connection, ref, _ANCHOR)
    place = _place(connection, table, anchor)
    # The process in a logon's record is only the one that checked the password.
    if anchor.get("is_logon") and anchor.get("logon_id") not in NO_LOGON:
        session = _while_in_use(
            f"{place} AND logon_id = {text_value(anchor['logon_id'])}", _IS_LOGON, anchor.get("timestamp")
        )
        total, listed = yield from _activity(connection, session)
        return ProcessFamily(has_logon=True, events=total, listed=listed, of_logon=True)
    stored = StoredEvents(connection, table)
    related = RelatedEvents(connection, stored)
    tree, logon = related.of(stored.find([ref])[ref])
    yield rows.lines([_row("logon", logon)] if logon else [])
    if "process_id" not in anchor:
        return ProcessFamily(has_logon=bool(logon), named=False)
    own = next((each for each in tree if each.is_current), None)
    ancestors = tree[: own.depth] if own else ()
    yield rows.lines(_row("ancestor", each, depth=each.depth - len(ancestors)) for each in ancestors)
    yield rows.lines([_row("process", own, depth=0) | {"ref": own.ref or ref}] if own else [])
    children, cut = _children(related, stored, ref, tree)
    below = list(_descendants(children, ref, 1))
    yield rows.lines(below)
    where = _of_process(place, anchor, own.timestamp if own else None)
    total, listed = yield from _activity(connection, where)
    return ProcessFamily(len(ancestors), len(below), cut, bool(logon), bool(own), total, listed)


def _row(role: str, event: RelatedEvent, **more: int) -> Row:
    found = {"ref": event.ref, "timestamp": event.timestamp} if event.ref else {"start_logged": False}
    return {"is": role, **more, **found, "summary": event.text}


def _children(
    related: RelatedEvents, stored: StoredEvents, ref: str, tree: tuple[RelatedEvent, ...]
) -> tuple[dict[str, list[RelatedEvent]], bool]:
    """Return the children of each process by its ref, the nearest generations first, and whether any are missing."""
    found: dict[str, list[RelatedEvent]] = {}
    waiting, seen, cut = deque([ref]), {ref}, False
    while waiting and len(found) < _MOST_OPENED:
        parent = waiting.popleft()
        tree = related.of(stored.find([parent])[parent])[0] if found else tree
        depth = next((each.depth for each in tree if each.is_current), len(tree))
        children = [each for each in tree if each.depth > depth and each.ref not in seen]
        found[parent], cut = [each for each in children if each.ref], cut or not all(each.ref for each in children)
        waiting += (refs := [each.ref for each in children if each.ref])
        seen.update(refs)
    return found, cut or bool(waiting)


def _descendants(children: dict[str, list[RelatedEvent]], ref: str, depth: int) -> Iterator[Row]:
    for child in children.get(ref, ()):
        yield _row("descendant", child, depth=depth)
        yield from _descendants(children, child.ref or "", depth + 1)


def _of_process(place: str, anchor: Row, start: str | None) -> str:
    """Return the condition for a process's records other than its start."""
    tests = [
        _while_in_use(f"{place} AND process_id = {anchor['process_id']}", IS_START, start or anchor.get("timestamp"))
    ]
    if "process" in anchor:
        program = _PROGRAM.format(text_value(anchor["process"]))
        tests.append(f"(process IS NULL OR {_PROGRAM.format('process')} = {program})")
    return " AND ".join([*tests, "action IS DISTINCT FROM 'process_start'"])


def _while_in_use(same_id: str, is_start: str, at: str | None) -> str:
    """Return the condition for the records of an id from its last start before a time, until it is used again."""
    if not at:
        return same_id
    time, starts = time_value(at), f"FROM event_rows WHERE {same_id} AND {is_start}"
    earlier = f"(SELECT max(timestamp) {starts} AND timestamp <= {time} + {_SLACK})"
    later = f"(SELECT min(timestamp) {starts} AND timestamp > {time} + {_SLACK})"
    since = f"timestamp >= coalesce({earlier} - {_SLACK}, '-infinity')"
    return f"{same_id} AND {since} AND timestamp < coalesce({later}, 'infinity')"


def _place(connection: Connection, table: EventTable, anchor: Row) -> str:
    """Return the condition for the events of a record's host, or of its file if it names no host."""
    host = EventFilter(conditions=(EventCondition("host", (anchor.get("host", ""),)),))
    return FilterCompiler(connection, table).where(host if "host" in anchor else EventFilter((anchor["source"],)))


def _activity(connection: Connection, where: str) -> Generator[bytes, None, tuple[int, int]]:
    """Yield a row for each summary, in time order, and return how many events there are and how many are listed."""
    acts = rows.groups(connection, {"summary": "left(summary, 600)"}, where, _MOST_ACTS, _EACH_ACTION_IN_TURN)
    for act in sorted(acts, key=lambda each: each.get("first", "")):
        del act["groups"]
        yield rows.lines([{"is": "activity"} | act])
    return rows.count(connection, where), sum(each["events"] for each in acts)
