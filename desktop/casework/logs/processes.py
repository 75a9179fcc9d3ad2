"""Find the ancestors of the processes that events name."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from casework.logs.event_rows import NO_TIME, EventRow, program_name

# The records that a tree is built from.
IS_START = "action = 'process_start' AND timestamp IS NOT NULL"
_DEEPEST = 20
# The logs of one host record the same start at slightly different times.
_CLOCK_SLACK = timedelta(seconds=5)


class Process(NamedTuple):
    """One run of a program. A host uses an id again, so the start tells runs apart. It is None if it is not logged."""

    host: str
    id: int
    name: str
    start: datetime | None


class ProcessTrees:
    """The logged starts of the processes that some events name, and of their ancestors."""

    def __init__(
        self,
        events: Iterable[tuple[str | None, EventRow]],
        starts_with_ids: Callable[[Collection[int]], Iterable[EventRow]],
        host_of: Callable[[EventRow], str | None],
    ) -> None:
        """Look up the processes of events, each given with its host. `starts_with_ids` fetches records of starts."""
        self._starts: dict[tuple[str, int], list[EventRow]] = {}
        wanted = {(host, event.process_id) for host, event in events if host and event.process_id}
        fetched: set[int] = set()
        for _ in range(_DEEPEST):
            ids = {each for _, each in wanted} - fetched
            fetched |= ids
            for row in starts_with_ids(ids):
                if (host := host_of(row)) and row.process_id:
                    self._starts.setdefault((host, row.process_id), []).append(row)
            starts = ((host, row) for host, each in wanted for row in self._starts.get((host, each or 0), ()))
            parents = {(host, row.parent_id) for host, row in starts if row.parent_id}
            if parents <= wanted:
                break
            wanted |= parents
        for rows in self._starts.values():
            rows.sort(key=_time)

    def lineage(
        self, host: str | None, event: EventRow, roots: Collection[str] = ()
    ) -> Iterator[tuple[Process, EventRow | None]]:
        """Yield an event's process and then its ancestors, each with the record of its start if there is one.

        It stops below a program that is named in `roots`.
        """
        process_id, path, guid, below = event.process_id, event.process, event.process_guid, event
        for _ in range(_DEEPEST):
            if not (host and process_id):
                return
            rows = self.starts_of(host, process_id, program_name(path), guid, below)
            name = program_name(path or (rows[0].process if rows else None))
            if name in roots:
                return
            row = next((each for each in rows if each.parent_id), rows[0] if rows else None)
            yield Process(host, process_id, name, rows[0].timestamp if rows else None), row
            if not row or row.parent_id == process_id:
                return
            process_id, path, guid, below = row.parent_id, row.parent, row.parent_guid, row

    def starts_of(self, host: str, process_id: int, name: str, guid: str | None, later: EventRow) -> list[EventRow]:
        """Return the records of a process's last start before an event, unless they show it to be another process."""
        rows = self._starts.get((host, process_id), [])
        end = bisect_right(rows, later.timestamp + _CLOCK_SLACK, key=_time) if later.timestamp else 0
        if not end:
            return []
        rows = rows[bisect_right(rows, _time(rows[end - 1]) - _CLOCK_SLACK, key=_time) : end]
        names = {program_name(row.process) for row in rows} - {""}
        # Each product makes up its own GUIDs.
        guids = {row.process_guid for row in rows if row.format == later.format} - {None}
        return [] if (name and names and name not in names) or (guid and guids and guid not in guids) else rows


def _time(row: EventRow) -> datetime:
    return row.timestamp or NO_TIME
