"""Find the process tree and the logon that a record belongs to. This runs in a worker."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np

from casework.analysis.identities import HostNames
from casework.logs.browsing.stored_events import RowIds, StoredEvents, microseconds, time_text
from casework.logs.browsing.values import text_value
from casework.logs.event_rows import EventRow, logger_of, program_name
from casework.logs.index.connection import Connection
from casework.logs.processes import IS_START, Process, ProcessTrees
from casework.records.browsing import RelatedEvent
from casework.records.formatting import shortened
from casework.records.logs import quoted

_MOST_CHILDREN = 50
# A process id is used again and again, so only this many of its records are read: those nearest in time.
_MOST_READ = 2000
_LONGEST_TEXT = 300
# A logon may be logged just after the first thing that was done in it.
_CLOCK_SLACK = timedelta(seconds=5)
# Windows writes these where there is no logon, and the others are auditd's.
NO_LOGON = (None, "0x0", "4294967295", "-1")
_COLUMNS = [quoted(name) for name in EventRow.__struct_fields__]


class RelatedEvents:
    """Looks up what lies around a record on its host."""

    def __init__(self, connection: Connection, events: StoredEvents) -> None:
        self._connection, self._events = connection, events
        self._names = HostNames({kind.host for kind in events.table.coverage.kinds if kind.host})

    def of(self, row: int) -> tuple[tuple[RelatedEvent, ...], RelatedEvent | None]:
        """Return a record's process tree, from its oldest ancestor down to its children, and its logon."""
        (event,) = self._read(np.array([row], np.int32))
        host, pid = self._host(event), event.process_id
        if not pid:
            return (), self._logon(event, event.logon_id)
        trees = ProcessTrees([(host, event)], lambda ids: self._starts_with("process_id", ids, row), self._host)
        lineage = list(trees.lineage(host, event))
        own, start = lineage[0]
        # A record can name its parent although no start was logged.
        if not start and event.parent_id and event.parent_id != pid:
            lineage.append((Process(host, event.parent_id, program_name(event.parent), None), None))
        tree = [_node(process, started, depth) for depth, (process, started) in enumerate(reversed(lineage))]
        tree[-1] = _node(own, event if event.action == "process_start" else start, len(tree) - 1, is_current=True)
        tree += self._children(trees, own, event, row, len(tree))
        logon = self._logon(event, event.logon_id or (start.logon_id if start else None))
        return tuple(tree) if start or len(tree) > 1 else (), logon

    def _children(self, trees: ProcessTrees, own: Process, event: EventRow, row: int, depth: int) -> list[RelatedEvent]:
        def is_child(child: EventRow) -> bool:
            if self._host(child) != own.host or child.process_id in (None, own.id):
                return False
            if child.format == event.format and child.parent_guid and event.process_guid:
                return child.parent_guid == event.process_guid
            starts = trees.starts_of(own.host, own.id, program_name(child.parent), child.parent_guid, child)
            same_name = not (child.parent and own.name) or program_name(child.parent) == own.name
            return (starts[0].timestamp if starts else None) == own.start and same_name

        candidates = self._starts_with("parent_id", [own.id], row)
        children = list(_once_each(filter(is_child, candidates)))
        nodes = [
            _node(Process(own.host, each.process_id or 0, program_name(each.process), None), each, depth)
            for each in children[:_MOST_CHILDREN]
        ]
        if len(children) > _MOST_CHILDREN:
            more = f"{'At least ' if len(candidates) == _MOST_READ else ''}{len(children) - _MOST_CHILDREN:,} more"
            nodes.append(RelatedEvent(None, None, more, depth))
        return nodes

    def _logon(self, event: EventRow, logon_id: str | None) -> RelatedEvent | None:
        """Return the host's last logon with this id before the event. A host uses an id again after a restart."""
        if logon_id in NO_LOGON or not event.timestamp or (event.action, event.outcome) == ("login", "success"):
            return None
        where = f"logon_id = {text_value(logon_id or '')} AND action = 'login' AND outcome = 'success'"
        ids = self._events.ids(f"SELECT id FROM {self._events.relation()} WHERE {where}")
        latest = microseconds((event.timestamp + _CLOCK_SLACK).isoformat())
        ids = np.setdiff1d(ids[self._events.times[ids] <= latest], self._events.duplicates)
        logons = [each for each in self._read(self._nearest(ids, latest)) if self._host(each) == self._host(event)]
        return RelatedEvent(logons[-1].ref, _time(logons[-1]), logons[-1].summary) if logons else None

    @cached_property
    def _starts(self) -> Any:
        """Return the columns `id`, `process_id` and `parent_id` of every record of a process's start."""
        columns = "id, coalesce(process_id, 0) AS process_id, coalesce(parent_id, 0) AS parent_id"
        sql = f"SELECT {columns} FROM {self._events.relation()} WHERE {IS_START}"
        found: Any = self._connection.execute(sql).fetchnumpy()
        kept = ~np.isin(found["id"], self._events.duplicates)
        return {name: values[kept] for name, values in found.items()}

    def _starts_with(self, column: str, values: Collection[int], near: int) -> list[EventRow]:
        ids = self._starts["id"][np.isin(self._starts[column], list(values))]
        return self._read(self._nearest(ids, int(self._events.times[near])))

    def _nearest(self, ids: RowIds, time: int) -> RowIds:
        """Return the rows that are nearest to a time, in time order."""
        times = self._events.times
        ids = ids[np.argsort(np.abs(times[ids] - float(time)), kind="stable")[:_MOST_READ]]
        return ids[np.lexsort((ids, times[ids]))]

    def _read(self, ids: RowIds) -> list[EventRow]:
        return [EventRow(*values) for values in self._events.fetch(ids, _COLUMNS)]

    def _host(self, event: EventRow) -> str:
        """Return the host that logged an event. Where none is known, each file stands for a host of its own."""
        return logger_of(event, self._names) or event.source


def _once_each(starts: Iterator[EventRow]) -> Iterator[EventRow]:
    """Yield one record of each start, which several logs of a host may have. They must be in time order."""
    last: dict[int | None, EventRow] = {}
    for start in starts:
        earlier = last.get(start.process_id)
        if (
            not (earlier and earlier.timestamp and start.timestamp)
            or start.timestamp - earlier.timestamp > _CLOCK_SLACK
        ):
            last[start.process_id] = start
            yield start


def _node(process: Process, start: EventRow | None, depth: int, *, is_current: bool = False) -> RelatedEvent:
    name = f"{process.name or 'process'} ({process.id})"
    if not start:
        return RelatedEvent(None, None, name, depth, is_current)
    text = f"{name}: {' '.join(shortened(start.command, _LONGEST_TEXT).split())}" if start.command else name
    return RelatedEvent(start.ref, _time(start), text, depth, is_current)


def _time(event: EventRow) -> str | None:
    return time_text(microseconds(event.timestamp.isoformat())) if event.timestamp else None
