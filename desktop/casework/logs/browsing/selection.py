"""Work out which events pass a filter, and in what order a view has them. This runs in a worker."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from casework.logs.browsing.filter_sql import FilterClause, FilterCompiler, order_sql
from casework.logs.browsing.requests import FIRST_ROWS
from casework.logs.browsing.stored_events import UNTIMED, RowIds, RowMask, StoredEvents, microseconds
from casework.records.browsing import OWN_FIELD, EventFilter, EventView
from casework.records.coverage import ARTEFACT_FORMATS, FILE_SYSTEM_FORMATS

T = TypeVar("T")

# A view of so few rows is sorted by itself.
_FEW_ROWS = 10_000
# A column of few values is sorted by their ranks, which is many times quicker than comparing its texts.
_MOST_RANKS = 300_000
_WIDE_COLUMNS = ("summary", "command", "fields", "raw")
# In microseconds: how far from the logs the times of artefacts are charted, if the logs last less long than this.
_CHARTED_MARGIN = 30 * 86_400 * 10**6


class RecentResults(Generic[T]):
    """Keeps the few results that were used last."""

    def __init__(self, most: int) -> None:
        self._most, self._held = most, dict[Hashable, T]()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._held

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the result for a key, after making it if it is not held."""
        result = self._held.pop(key) if key in self._held else make()
        self._held[key] = result
        if len(self._held) > self._most:
            del self._held[next(iter(self._held))]
        return result

    def clear(self) -> None:
        self._held.clear()


class SelectedEvents(Struct, frozen=True):
    """The events that pass a filter, in time order. The first `timed` of them have a time."""

    ids: RowIds
    timed: int
    # As in `ViewSummary`.
    duplicates: int
    untimed: int
    spellings: tuple[str, ...]
    folded: int = 0


class EventSelector:
    """Filters and sorts stored events. It remembers which rows passed each recent condition."""

    def __init__(self, events: StoredEvents, compiler: FilterCompiler) -> None:
        self._events, self._compiler = events, compiler
        self._passed = RecentResults[NDArray[np.uint8]](40)
        self._selections = RecentResults[SelectedEvents](2)
        self._orders = RecentResults[RowIds](2)
        self._sorted = RecentResults[RowIds](2)
        self._ranks = RecentResults[NDArray[Any] | None](4)
        self._first = RecentResults[RowIds](10)

    def forget_filters(self) -> None:
        """Forget what depends on marks and alerts."""
        for each in (self._selections, self._orders, self._first):
            each.clear()

    def selected(self, wanted: EventFilter) -> SelectedEvents:
        return self._selections.get(wanted, lambda: self._fold(wanted, self._select(wanted)))

    def charted(self, wanted: EventFilter) -> RowIds:
        """Return a filter's rows that have a time, without those of artefacts that lie far from the logs.

        The logs are the filter's own, or else the case's, or else the latest rows stand in for them. A filter's own
        range of time is charted whole.
        """
        found = self.selected(wanted)
        ids, times = found.ids[: found.timed], self._events.times
        if wanted.after or not (len(ids) and len(self._artefacts)):
            return ids
        logs = ids[~self._mask(self._artefacts)[ids] & (ids < self._events.records)]
        spans = [times[logs[[0, -1]]].tolist()] if len(logs) else []
        if (case := self._events.table.coverage).first and case.last:
            spans.append([microseconds(case.first), microseconds(case.last)])
        # A few files are always dated in the future.
        for first, last in (*spans, [int(times[ids[len(ids) * 19 // 20]])] * 2):
            margin = max(last - first, _CHARTED_MARGIN)
            if len(near := ids[self.place(ids, first - margin) : self.place(ids, last + margin)]):
                break
        return near

    @cached_property
    def _artefacts(self) -> RowIds:
        return self._events.of_formats(ARTEFACT_FORMATS)

    @cached_property
    def _file_system(self) -> RowIds:
        return self._events.of_formats(FILE_SYSTEM_FORMATS)

    def _fold(self, wanted: EventFilter, found: SelectedEvents) -> SelectedEvents:
        """Leave out the file-system rows that have no alert or mark, unless there is nothing else to show."""
        if not (wanted.folds and len(self._file_system)):
            return found
        folds = self._mask(self._file_system)
        if folds[found.ids[found.ids < self._events.records]].all():
            return found
        marked = (ref for values in self._compiler.marked.values() for refs in values.values() for ref in refs)
        folds[list(self._events.find(marked).values())] = False
        ids = found.ids[~folds[found.ids]]
        return replace(found, ids=ids, timed=self.place(ids, UNTIMED), folded=len(found.ids) - len(ids))

    def ordered(self, view: EventView, needed: int | None = None) -> RowIds:
        """Return the ids of a view's rows in order. If only the first `needed` are asked for, others may be missing."""
        key, selected = (view.filter, view.sort, view.descending), self.selected(view.filter)
        if view.sort == "timestamp" and not view.descending:
            return selected.ids
        # The SQL of a filter, by which the first rows are found quickly, folds nothing.
        is_known = key in self._orders or key[1:] in self._sorted or selected.folded
        if needed is not None and needed <= FIRST_ROWS and not is_known and self._needs_full_sort(view, selected):
            where = self._compiler.where(view.filter)
            return self._first.get(key, lambda: self._sort(view, f"WHERE {where}", f"LIMIT {FIRST_ROWS}"))
        return self._orders.get(key, lambda: self._in_order(view, selected))

    def _needs_full_sort(self, view: EventView, selected: SelectedEvents) -> bool:
        return view.sort != "timestamp" and len(selected.ids) > _FEW_ROWS and self._ranks_of(view.sort) is None

    def _in_order(self, view: EventView, selected: SelectedEvents) -> RowIds:
        ids, timed = selected.ids, selected.timed
        if self._needs_full_sort(view, selected):
            every = self._sorted.get((view.sort, view.descending), lambda: self._sort(view))
            return every[self._mask(ids)[every]]
        if view.sort != "timestamp" and len(ids) <= _FEW_ROWS:
            order = order_sql(view, "id")
            return self._events.ids(f"SELECT id FROM {self._events.only(ids, order)} ORDER BY {order}")
        if view.descending:
            ids = np.concatenate([ids[:timed][::-1], ids[timed:][::-1]])
        if view.sort == "timestamp" or (ranks := self._ranks_of(view.sort)) is None:
            return ids
        # Either way the rank 0 wraps round to the largest key, so that the rows with no value come last.
        keys = np.invert(ranks[ids]) if view.descending else ranks[ids] - ranks.dtype.type(1)
        return ids[np.argsort(keys, kind="stable")]

    def _ranks_of(self, field: str) -> NDArray[Any] | None:
        """Return the rank of each row's value, or 0 where it has none. Return None if there are too many values."""
        if field in _WIDE_COLUMNS or field.startswith(OWN_FIELD):
            return None
        return self._ranks.get(field, lambda: self._events.ranks(field, _MOST_RANKS))

    def _sort(self, view: EventView, where: str = "", limit: str = "") -> RowIds:
        rest = f"{where} ORDER BY {order_sql(view, 'id')} {limit}"
        return self._events.ids(f"SELECT id FROM {self._events.relation(rest)} {rest}")

    def _select(self, wanted: EventFilter) -> SelectedEvents:
        events, clauses = self._events, self._compiler.clauses(wanted)
        bits = np.full((len(events) + 7) // 8, 255, np.uint8)
        for clause in clauses:
            passed = self._passed.get(clause.sql, lambda: np.packbits(self._passing(clause)))  # noqa: B023
            bits &= ~passed if clause.negated else passed
        mask = np.unpackbits(bits, count=len(events)).view(np.bool_)
        first = microseconds(wanted.after) if wanted.after else -UNTIMED
        end = microseconds(wanted.before) if wanted.before else UNTIMED
        limited, duplicates = bool(wanted.after or wanted.before), 0
        if wanted.refs is None:
            times = events.times[events.duplicates[mask[events.duplicates]]]
            duplicates = int(np.count_nonzero((times >= first) & (times < end))) if limited else len(times)
            mask[events.duplicates] = False
        ids = events.by_time if mask.all() else events.by_time[mask[events.by_time]]
        timed = self.place(ids, UNTIMED)
        spellings = tuple(dict.fromkeys(each for clause in clauses for each in clause.spellings))
        if not limited:
            return SelectedEvents(ids, timed, duplicates, 0, spellings)
        within = ids[self.place(ids, first) : self.place(ids, end)]
        return SelectedEvents(within, len(within), duplicates, len(ids) - timed, spellings)

    def place(self, ids: RowIds, time: int) -> int:
        """Return how many of some events, which are in time order, come before a time."""
        times: Any = self._events.times
        return bisect_left(ids, time, key=times.__getitem__)

    def _passing(self, clause: FilterClause) -> RowMask:
        if clause.refs is not None:
            return self._mask(np.array(list(self._events.find(clause.refs).values()), np.int32))
        rows = self._events.relation(clause.sql, as_json=clause.is_analysts)
        return self._mask(self._events.ids(f"SELECT id FROM {rows} WHERE ({clause.sql})"))

    def _mask(self, ids: RowIds) -> RowMask:
        mask = np.zeros(len(self._events), np.bool_)
        mask[ids] = True
        return mask
