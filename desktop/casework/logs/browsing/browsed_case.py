"""Answer a browser's requests about one table of events. This runs in the browser's own worker."""

import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from casework.logs.browsing.alert_levels import alert_levels
from casework.logs.browsing.counts import ValueCounter
from casework.logs.browsing.details import record_details
from casework.logs.browsing.filter_sql import FilterCompiler, order_sql
from casework.logs.browsing.related import RelatedEvents
from casework.logs.browsing.requests import CaseOverlay
from casework.logs.browsing.selection import EventSelector
from casework.logs.browsing.stored_events import UNTIMED, RowIds, StoredEvents, microseconds, time_text
from casework.logs.browsing.values import shown_sql
from casework.logs.events import COLUMNS
from casework.logs.index.event_table import EventTable
from casework.logs.index.store import remove_abandoned_work
from casework.logs.index.views import open_tables
from casework.logs.query import explained_errors
from casework.records.browsing import EventFilter, EventView, GridRow, RecordDetails, TimeBin, ValueCount, ViewSummary
from casework.records.detection import LEVELS, RuleLevel
from casework.records.errors import IndexGoneError
from casework.records.marks import RecordMarks
from casework.system import workers
from casework.system.locks import claim

# The worker also holds some 60 bytes for each event. The system's own cache keeps the files that are read often.
_SETTINGS = "SET memory_limit = '650MB'; SET enable_external_file_cache = false; SET parquet_metadata_cache = true"
_BATCH = 2048
_MOST_BINS = 10_000
_UNMARKED = RecordMarks()


class BrowsedCase:
    """The events of a case with its alerts, marks and memory events. `CaseBrowser` describes the public methods."""

    def __init__(self, events: EventTable, *, reads_all: bool = False) -> None:
        """Open the events. Set `reads_all` if `every_row` is to give them all."""
        self._work, self._cleanup = events.root / f"{secrets.token_hex(8)}.work", ExitStack()
        remove_abandoned_work(events.root)
        with self._in_folder():
            tables = open_tables(self._work, events, {}, one_thread=reads_all, settings=_SETTINGS)
            self._connection = self._cleanup.enter_context(tables)
            self._events = StoredEvents(self._connection, events)
        self._overlay, self._levels = CaseOverlay(), dict[str, RuleLevel]()
        # For each row, the position of its level in `LEVELS` from 1, or 0 if it has no alert.
        self._ranks = np.zeros(self._events.records, np.int8)
        self._compiler = FilterCompiler(self._connection, events)
        self._related = RelatedEvents(self._connection, self._events)
        self._selector = EventSelector(self._events, self._compiler)
        self._counter = ValueCounter(self._connection, self._events, self._compiler, self._selector)

    def close(self) -> None:
        # Leaving `open_tables` goes back to the folder of indexes, which may have been removed.
        with chdir(Path.cwd()), suppress(OSError):
            self._cleanup.close()

    def answer(self, overlay: CaseOverlay | None, method: str, arguments: Sequence[object]) -> Any:
        """Take in what has changed in the case, and then call a method, which can be interrupted."""
        with self._in_folder():
            if overlay and overlay is not self._overlay:
                self._update(overlay)
            with workers.interruptible(self._connection.interrupt):
                return getattr(self, method)(*arguments)

    def every_row(self, overlay: CaseOverlay, view: EventView, limit: int | None) -> Iterator[list[tuple[Any, ...]]]:
        """Yield a view's rows in batches. Its first column must be `ref`. Each row ends in its level, star and tags."""
        with self._in_folder():
            self._update(overlay)
            columns = [shown_sql(name) for name in view.columns]
            cells, rest = (
                ", ".join(columns),
                f"WHERE {self._compiler.where(view.filter)} ORDER BY {order_sql(view, 'id')}",
            )
            if limit:
                view = replace(view, filter=replace(view.filter, unfolded=True))
                batches: Iterable[list[Any]] = [self._events.fetch(self._slice(view, 0, limit), columns)]
            else:
                result = self._connection.execute(f"SELECT {cells} FROM {self._events.relation(cells + rest)} {rest}")
                batches = iter(partial(result.fetchmany, _BATCH), [])
            for batch in batches:
                marks = (overlay.marks.get(row[0], _UNMARKED) for row in batch)
                yield [
                    (*row, self._levels.get(row[0]), "yes" if each.starred else "", ", ".join(each.tags))
                    for row, each in zip(batch, marks, strict=True)
                ]

    def summary(self, view: EventView) -> ViewSummary:
        started, events = time.perf_counter(), self._events
        found = self._selector.selected(view.filter)
        first, last = map(time_text, events.times[found.ids[[0, found.timed - 1]]]) if found.timed else (None, None)
        total, taken = len(events) - len(events.duplicates), round((time.perf_counter() - started) * 1000)
        whole = ViewSummary(len(found.ids), total, found.duplicates, found.untimed, first, last, found.spellings, taken)
        return replace(whole, folded=found.folded, uncharted=found.timed - len(self._selector.charted(view.filter)))

    def rows(self, view: EventView, start: int, count: int) -> list[GridRow]:
        events, ids = self._events, self._slice(view, start, count)
        read = [name for name in dict.fromkeys((*view.columns, "outcome")) if name not in ("ref", "timestamp")]
        fetched, rows = events.fetch(ids, [shown_sql(name) for name in read]), []
        for row, ref, values in zip(ids.tolist(), events.refs(ids), fetched, strict=True):
            at = None if events.times[row] == UNTIMED else time_text(events.times[row])
            texts = dict(zip(read, values, strict=True), ref=ref, timestamp=at)
            cells, marks = tuple(texts[name] or "" for name in view.columns), self._overlay.marks.get(ref, _UNMARKED)
            level, from_memory = self._levels.get(ref), row >= events.records
            marked, failed = (marks.starred, marks.tags, len(marks.comments)), texts["outcome"] == "failure"
            rows.append(GridRow(ref, at, cells, level, *marked, from_memory, failed))
        return rows

    def refs(self, view: EventView, start: int, count: int) -> list[str]:
        return self._events.refs(self._slice(view, start, count))

    def sort(self, view: EventView) -> None:
        """Sort all the rows of a view, so that a later jump need not wait for that."""
        self._selector.ordered(view)

    def position(self, view: EventView, ref: str | None, at: str | None) -> int | None:
        found, row = self._selector.selected(view.filter), self._events.find([ref]).get(ref) if ref else None
        if at and found.timed and (row is None or row not in found.ids):
            row = found.ids[min(self._selector.place(found.ids, microseconds(at)), found.timed - 1)]
        if row is None or row not in found.ids:
            return None
        return int(np.argmax(self._selector.ordered(view) == row))

    def histogram(self, wanted: EventFilter, bins: int) -> list[TimeBin]:
        ids, times = self._selector.charted(wanted), self._events.times
        if not len(ids):
            return []
        first = microseconds(wanted.after) if wanted.after else int(times[ids[0]]) // 1000 * 1000
        end = microseconds(wanted.before) if wanted.before else int(times[ids[-1]]) + 1
        # Bars are whole milliseconds wide, since front ends keep times to the millisecond.
        width = -((first - end) // (1000 * min(max(bins, 1), _MOST_BINS))) * 1000
        edges = [*range(first, end, width), end if wanted.before else end + (first - end) % width]
        places = [self._selector.place(ids, edge) for edge in edges]
        ranks = self._ranks[ids] if self._levels else self._ranks[:0]
        worst = (int(ranks[start:stop].max(initial=0)) for start, stop in pairwise(places))
        return [
            TimeBin(time_text(edges[n]), time_text(edges[n + 1]), places[n + 1] - places[n], (None, *LEVELS)[rank])
            for n, rank in enumerate(worst)
        ]

    def counts(self, wanted: EventFilter, field: str, rarest_first: bool, limit: int) -> list[ValueCount]:
        return self._counter.counts(wanted, field, rarest_first, limit)

    def complete(self, field: str, typed: str) -> list[str]:
        return self._counter.complete(field, typed)

    def field_names(self) -> list[str]:
        return [*COLUMNS, *self._compiler.own_fields]

    def details(self, ref: str) -> RecordDetails:
        return record_details(self._connection, self._events, self._related, ref)

    def sql(self, view: EventView) -> str:
        return self._compiler.select(view)

    def _slice(self, view: EventView, start: int, count: int) -> RowIds:
        start, end = max(start, 0), max(start + count, 0)
        return self._selector.ordered(view, end)[start:end]

    def _update(self, overlay: CaseOverlay) -> None:
        earlier, events = self._overlay, self._events
        if overlay.memory != earlier.memory:
            events.set_memory(overlay.memory)
            self._selector = EventSelector(events, self._compiler)
            self._counter = ValueCounter(self._connection, events, self._compiler, self._selector)
        if overlay.matches != earlier.matches:
            self._levels = alert_levels(overlay.matches, events) if overlay.matches else {}
        if (overlay.matches, overlay.memory) != (earlier.matches, earlier.memory):
            self._ranks, found = np.zeros(len(events), np.int8), events.find(self._levels)
            self._ranks[list(found.values())] = [LEVELS.index(self._levels[ref]) + 1 for ref in found]
        marked: dict[str, dict[str, list[str]]] = {"alert": {}, "tag": {}, "starred": {}}
        for ref, level in self._levels.items():
            marked["alert"].setdefault(level, []).append(ref)
        for ref, marks in overlay.marks.items():
            for field, value in [*(("tag", tag) for tag in marks.tags), *[("starred", "true")] * marks.starred]:
                marked[field].setdefault(value, []).append(ref)
        self._overlay, self._compiler.marked = overlay, marked
        self._selector.forget_filters()

    @contextmanager
    def _in_folder(self) -> Iterator[None]:
        """Use the folder of indexes for one request only, since Windows does not delete a folder that is in use."""
        if not self._work.parent.is_dir():
            raise IndexGoneError("The index of the events has been removed.")
        lock = claim(self._work.with_suffix(".lock"), "a working folder")
        try:
            (self._work / "spill").mkdir(parents=True, exist_ok=True)
            with chdir(self._work.parent), explained_errors():
                yield
        finally:
            shutil.rmtree(self._work, ignore_errors=True)
            lock.release()
