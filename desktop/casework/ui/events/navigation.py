"""Move the grid from one view to another, remember the way back, and fetch what is in sight."""

import asyncio
import time
from collections import deque
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from casework.records.browsing import EventFilter, EventView, TimeBin, ValueCount, ViewSummary
from casework.records.errors import CaseworkError
from casework.ui.events.columns import TIME
from casework.ui.events.counts import MOST_VALUES
from casework.ui.events.grid import EventGrid
from casework.ui.events.rows import BLOCK, RowCache
from casework.ui.session import WindowSession
from casework.workspace.events import CaseBrowser

_MOST_MOVES = 200
_BAR_ROOM = 6
# The earlier rows stay for this long, so that a quick move does not flicker.
_PATIENCE_SECONDS = 0.35
_REFRESH_SECONDS = 0.3


class LoadState(Enum):
    """How far the grid has come with the place that was asked for."""

    # The rows of the place before are still shown.
    STARTED = auto()
    WAITING = auto()
    SHOWN = auto()
    FAILED = auto()


class ViewPlace(Struct, frozen=True):
    """Where the analyst is. Back and Forward restore all of it."""

    view: EventView = EventView()
    # The field whose counts are shown in place of the rows.
    counted: str = ""
    rarest_first: bool = False
    # The row to select, by its ref or else by a time, and how many rows it is below the first in sight.
    ref: str = ""
    time: str | None = None
    offset: int | None = None
    # The first row in sight, if none is selected.
    top: int = 0


class EventNavigator(QObject):
    """Loads places into the grid. It does no work while the grid's view is hidden."""

    # The place, the state or the summary has changed.
    changed = Signal()
    # The histogram's bins have arrived.
    charted = Signal()
    # A sentence that says that a move could not show its row.
    reported = Signal(str)

    def __init__(self, session: WindowSession, grid: EventGrid, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._grid = session, grid
        self.place, self.state, self.problem = ViewPlace(), LoadState.WAITING, ""
        self.summary: ViewSummary | None = None
        self.bins: list[TimeBin] = []
        self.counts: list[ValueCount] = []
        self.milliseconds = 0
        # The ref that the last move was to show, if it was given one.
        self._sought = ""
        # The ref of the last row whose record was asked for.
        self._told = ""
        self.earlier: deque[ViewPlace] = deque(maxlen=_MOST_MOVES)
        self.later: deque[ViewPlace] = deque(maxlen=_MOST_MOVES)
        self._active = self._untold = self._stale = False
        self._seen: object = None
        self._loading: asyncio.Task[object] | None = None
        self._fetching: asyncio.Task[object] | None = None
        grid.scrolled.connect(self._fetch_soon)
        grid.selected.connect(self._tell)
        session.changed.connect(self._check)
        session.indexer.changed.connect(self._check)

    @property
    def view(self) -> EventView:
        return self.place.view

    @property
    def spans_years(self) -> bool:
        return self.summary is not None and (self.summary.first or "")[:4] != (self.summary.last or "")[:4]

    def set_active(self, active: bool) -> None:
        self._active = active
        self._check()

    def forget(self) -> None:
        """Drop every row, filter and earlier place."""
        for task in filter(None, (self._loading, self._fetching)):
            task.cancel()
        self.place, self._loading, self._fetching, self._seen = ViewPlace(), None, None, None
        self._told = ""
        self.earlier.clear()
        self.later.clear()
        self._empty(LoadState.WAITING)
        self._check()

    def here(self) -> ViewPlace:
        grid = self._grid
        if self.state is not LoadState.SHOWN:
            return self.place
        ref, offset = (row.ref, (grid.current or 0) - grid.top) if (row := grid.current_row) else ("", None)
        return replace(self.place, ref=ref, time=None, offset=offset, top=grid.top)

    def go(self, place: ViewPlace) -> None:
        if place != (here := self.here()):
            # A view that was never loaded is no place to go back to.
            if self._loading:
                self.earlier.append(here)
            self.later.clear()
        self._start(place)

    def back(self) -> None:
        if self.earlier:
            self.later.append(self.here())
            self._start(self.earlier.pop())

    def forward(self) -> None:
        if self.later:
            self.earlier.append(self.here())
            self._start(self.later.pop())

    def retry(self) -> None:
        self._start(self.here())

    def set_filter(self, wanted: EventFilter, ref: str = "", *, rows: bool = False) -> None:
        """Show other events. The row `ref`, or else the selected row, stays in sight if it is among them."""
        here = self.here()
        in_sight = ref in ("", here.ref) and here.offset is not None and 0 <= here.offset < self._grid.page
        # In a new range of time, what came before the row matters as much as what followed.
        in_sight = in_sight and wanted.after == here.view.filter.after
        place = replace(here, view=replace(here.view, filter=wanted), ref=ref or here.ref, time=None, top=0)
        place = replace(place, offset=here.offset if in_sight else None, counted="" if rows else here.counted)
        if (place.view, place.counted) != (here.view, here.counted) or ref:
            self.go(place)
            self._sought = ref

    def show(self, wanted: EventFilter, ref: str = "") -> None:
        """Show the rows of a filter. Another range of time or set of records is told in order of time."""
        shown = self.view
        if shown.sort != TIME and (wanted.refs, wanted.after) not in (
            (shown.filter.refs, shown.filter.after),
            (None, None),
        ):
            self.go(ViewPlace(EventView(wanted, shown.columns), ref=ref))
            self._sought = ref
        else:
            self.set_filter(wanted, ref, rows=True)

    def set_columns(self, columns: tuple[str, ...]) -> None:
        view = replace(self.view, columns=columns)
        if view.sort not in (*columns, TIME):
            view = replace(view, sort=TIME, descending=False)
        self.go(replace(self.here(), view=view, counted=""))

    def sort(self, name: str, descending: bool | None = None) -> None:
        """Sort by a column, and show the first rows. Without a direction, sorting again reverses the order."""
        if descending is None:
            descending = name == self.view.sort and not self.view.descending
        self.go(ViewPlace(replace(self.view, sort=name, descending=descending)))

    def count_by(self, name: str, rarest_first: bool = False) -> None:
        self.go(replace(self.here(), counted=name, rarest_first=rarest_first))

    def jump(self, at: str) -> None:
        """Select the first row at a time, sorting by time if the view is not."""
        view = self.view if self.view.sort == TIME else replace(self.view, sort=TIME, descending=False)
        self.go(ViewPlace(view, time=at))

    def _start(self, place: ViewPlace) -> None:
        self.place, self.problem, self._sought = place, "", ""
        self.state = LoadState.STARTED if self.state in (LoadState.SHOWN, LoadState.STARTED) else LoadState.WAITING
        if browser := self._session.browser:
            self._seen, self._stale = self._inputs(), False
            self._run(browser, moved=True)
        self.changed.emit()

    def _inputs(self) -> object:
        case, indexer = self._session.case, self._session.indexer
        return case and (case.head().seq, indexer.progress is None, len(indexer.files), self._session.browser)

    def _check(self) -> None:
        """Load the place again if the case has changed. A load that is running is left to finish first."""
        if self._active and (browser := self._session.browser) and self._seen != (inputs := self._inputs()):
            self._seen, self._stale = inputs, True
            if not self._loading or self._loading.done():
                self._stale = False
                self._run(browser, moved=self.state is not LoadState.SHOWN)

    def _run(self, browser: CaseBrowser, *, moved: bool) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading = self._session.tasks.start(self._load(browser, moved=moved))

    async def _load(self, browser: CaseBrowser, *, moved: bool) -> None:
        while True:
            patience = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._stop_showing_earlier_rows)
            try:
                await (self._show_place(browser) if moved else self._show_again(browser))
                self.bins = await browser.histogram(self.view.filter, max(self._grid.width() // _BAR_ROOM, 20))
                self.charted.emit()
            except CaseworkError as error:
                self._fail(error)
            finally:
                patience.cancel()
            if not self._stale:
                return
            await asyncio.sleep(_REFRESH_SECONDS)
            self._stale, moved = False, self.state is not LoadState.SHOWN

    async def _show_place(self, browser: CaseBrowser) -> None:
        place, grid, began = self.place, self._grid, time.perf_counter()
        summary, current = await browser.summary(place.view), None
        if summary.rows and place.ref:
            current = await browser.position(place.view, ref=place.ref)
            if current is None and self._sought and summary.folded:
                unfolded = replace(place.view, filter=replace(place.view.filter, unfolded=True))
                if await browser.position(unfolded, ref=place.ref) is not None:
                    self.place = replace(place, view=unfolded)
                    await self._show_place(browser)
                    return
        elif summary.rows and place.time:
            current = await browser.position(place.view, time=place.time)
        top = place.top if current is None else current - (grid.page // 3 if place.offset is None else place.offset)
        top = max(min(top, summary.rows - grid.page), 0)
        rows = await self._rows_at(browser, summary, top, current)
        self.milliseconds = round((time.perf_counter() - began) * 1000)
        self._present(summary, rows, top)
        self._select(current, "" if self._sought else self._told)
        if self._sought and current is None:
            self.reported.emit(f"{self._sought} is not among these events.")

    async def _show_again(self, browser: CaseBrowser) -> None:
        """Read the same view again. The analyst may scroll and select meanwhile."""
        grid, summary = self._grid, await browser.summary(self.view)
        was, row = grid.current, grid.current_row
        current = await browser.position(self.view, ref=row.ref) if row else None
        shift = 0 if current is None or was is None else current - was
        rows = await self._rows_at(browser, summary, max(min(grid.top + shift, summary.rows - grid.page), 0), current)
        if grid.current != was and summary.rows != grid.rows.count:
            # Another row was selected meanwhile, and its new position is not known.
            await self._show_again(browser)
            return
        same = summary.rows == grid.rows.count and (row is None or current == was)
        self._present(summary, rows, grid.top + shift)
        if not same:
            self._select(current, row.ref if row else "")

    async def _rows_at(self, browser: CaseBrowser, summary: ViewSummary, top: int, current: int | None) -> RowCache:
        rows, place = RowCache(self.view, summary.rows), self.place
        for start, end in ((top, top + self._grid.page + 1), (0, 0) if current is None else (current, current + 1)):
            if missing := rows.missing(start, end):
                await _read_blocks(browser, rows, missing)
        if place.counted:
            self.counts = await browser.counts(place.view.filter, place.counted, place.rarest_first, MOST_VALUES)
        return rows

    def _present(self, summary: ViewSummary, rows: RowCache, top: int) -> None:
        if rows.view.filter != self._grid.rows.view.filter:
            self.bins = []
        self.summary, self.state = summary, LoadState.SHOWN
        self._grid.present(rows, self._session.zone, top, years=self.spans_years)
        self.changed.emit()

    def _select(self, position: int | None, known_ref: str) -> None:
        """Select a row. The Record pane is not told of it again, since the analyst may have left that pane."""
        row = None if position is None else self._grid.rows.get(position)
        self._grid.blockSignals(row is not None and row.ref == known_ref)
        self._grid.select(position)
        self._grid.blockSignals(False)
        self.changed.emit()

    def _stop_showing_earlier_rows(self) -> None:
        if self.state is LoadState.STARTED:
            self._empty(LoadState.WAITING)

    def _fail(self, error: CaseworkError) -> None:
        self.place, self.problem = self.here(), str(error)
        self._empty(LoadState.FAILED)

    def _empty(self, state: LoadState) -> None:
        self.state, self.summary, self.bins, self.counts = state, None, [], []
        self._grid.select(None)
        self._grid.present(RowCache(self.view), self._session.zone, 0, years=False)
        self.changed.emit()
        self.charted.emit()

    def _tell(self) -> None:
        """Ask for the current row's record, now or when its block has arrived."""
        row = self._grid.current_row
        self._untold = row is None and self._grid.current is not None
        if row:
            self._told = row.ref
            self._grid.announce()
            self._session.record_wanted.emit(row.ref)

    def _fetch_soon(self) -> None:
        if (browser := self._session.browser) and (not self._fetching or self._fetching.done()) and self._wanted():
            self._fetching = self._session.tasks.start(self._fetch(browser))

    def _wanted(self) -> list[int]:
        """Return the missing blocks: those in sight, and then those that a little scrolling would bring."""
        rows, top, end = self._grid.rows, self._grid.top, self._grid.top + self._grid.page + 1
        if self.state is not LoadState.SHOWN:
            return []
        return rows.missing(top, end) or rows.missing(top - BLOCK, top) or rows.missing(end, end + BLOCK)

    async def _fetch(self, browser: CaseBrowser) -> None:
        # One request at a time, so that dragging the scroll bar fetches only the places where it is.
        while wanted := self._wanted():
            rows = self._grid.rows
            try:
                await _read_blocks(browser, rows, wanted)
            except CaseworkError as error:
                if rows is self._grid.rows and self.state is LoadState.SHOWN:
                    self._fail(error)
            self._grid.viewport().update()
            self._grid.scrolled.emit()
            if self._untold:
                self._tell()


async def _read_blocks(browser: CaseBrowser, rows: RowCache, numbers: list[int]) -> None:
    """Put some neighbouring blocks into the cache, with one request."""
    first, last = numbers[0], numbers[-1]
    found = await browser.rows(rows.view, first * BLOCK, (last + 1 - first) * BLOCK)
    for number in numbers:
        rows.put(number, found[(number - first) * BLOCK :][:BLOCK])
