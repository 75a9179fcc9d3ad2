"""What the analyst can do with the selected rows and with the current cell, by key or from their menu."""

import csv
import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from ipaddress import ip_address

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QMenu

from casework.records.browsing import Comparison, EventCondition, EventFilter
from casework.records.errors import UsageError
from casework.records.formatting import counted, shortened, spreadsheet_cell, visible, well_formed
from casework.records.marks import MOST_MARKED
from casework.records.memory import MemoryEntry, TimelineEvent
from casework.ui.events.chips import narrowed
from casework.ui.events.columns import SUMMARY, TIME, column_title
from casework.ui.events.grid import EventGrid
from casework.ui.events.navigation import EventNavigator, LoadState
from casework.ui.events.rows import RowCache, RowSelection
from casework.ui.memory.editor import add_item, edit_item
from casework.ui.record.actions import RecordSelectionActions
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import Handler, add_action, temporary_menu
from casework.workspace.events import CaseBrowser
from casework.workspace.memory import CaseMemory

# Rows are copied in pieces this large, so that the window goes on responding.
_COPIED_AT_ONCE = 500


def condition_for(field: str, value: str | None) -> EventCondition:
    """Return the condition that a field has a value, or has none."""
    return EventCondition(field, (value,)) if value else EventCondition(field, (), Comparison.EXISTS, negated=True)


class SelectionCommands(QObject):
    """Marks, cites and copies the grid's selection, and offers the menu of a cell."""

    # A sentence that says what was done.
    reported = Signal(str)

    def __init__(self, session: WindowSession, grid: EventGrid, navigator: EventNavigator) -> None:
        super().__init__(grid)
        self._session, self._grid, self._navigator = session, grid, navigator
        self._shared = shared = RecordSelectionActions(grid, session)
        self.ask = partial(self._with_refs, shared.ask_about)
        # Each command's text, by its key.
        self._commands: dict[str, tuple[str, Handler]] = {
            "S": ("Star or unstar", self._star_selection),
            "T": ("Tag…", partial(self._with_refs, shared.tag)),
            "C": ("Comment…", partial(self._with_refs, shared.comment)),
            "F": ("Make a finding…", partial(self._with_refs, shared.make_finding)),
            "A": ("Ask about the selection", self.ask),
            "Ctrl+C": ("Copy as a table", self.copy),
        }
        keys: dict[str, Handler] = {
            **{key: handler for key, (_, handler) in self._commands.items()},
            "N": self.add_event,
            "=": partial(self._narrow, negated=False),
            "-": partial(self._narrow, negated=True),
            "#": lambda: navigator.count_by(grid.column),
        }
        for key, handler in keys.items():
            QShortcut(QKeySequence(key), grid, handler, context=Qt.ShortcutContext.WidgetShortcut, autoRepeat=False)
        shared.done.connect(self.reported)
        grid.copy_wanted.connect(self.copy)
        grid.star_clicked.connect(self._star_row)
        grid.activated.connect(self._open_current)
        grid.menu_wanted.connect(self._offer_menu)

    def copy(self) -> None:
        if self._grid.selection and (browser := self._session.browser):
            self._session.tasks.replace(self, self._copy(browser, self._grid.rows, self._grid.selection))

    def add_event(self) -> None:
        """Open the form for an event of case memory, at the time of the current row."""
        row = self._grid.current_row

        async def add() -> None:
            start = MemoryEntry(time=row.timestamp if row else None)
            if event := await add_item(self._grid.window(), self._session, TimelineEvent, start):
                self._session.catch_up()
                self._navigator.set_filter(self._navigator.view.filter, event.id, rows=True)

        self._session.tasks.start(add())

    def _open_current(self) -> None:
        async def edit(memory: CaseMemory, item: str) -> None:
            await edit_item(self._grid.window(), self._session, await memory.get(item))
            self._session.catch_up()

        if (row := self._grid.current_row) and row.from_memory and (case := self._session.case):
            self._session.tasks.start(edit(CaseMemory(self._session.workspace, case), row.ref))
        elif row:
            self._session.record_wanted.emit(row.ref)

    def _narrow(self, *, negated: bool) -> None:
        if (row := self._grid.current_row) and (name := self._grid.column) != TIME:
            same = condition_for(name, self._grid.text_of(row, name))
            wanted = EventCondition(name, same.values, same.test, same.negated != negated)
            self._navigator.set_filter(narrowed(self._navigator.view.filter, wanted))

    def _star_row(self, position: int) -> None:
        if row := self._grid.rows.get(position):
            self._shared.star([row.ref], not row.starred)

    def _star_selection(self) -> None:
        """Star the selection, unless every selected row in sight has a star already."""
        grid = self._grid
        places = [*range(grid.top, grid.top + grid.page + 1), grid.current or 0]
        seen = list(filter(None, (grid.rows.get(place) for place in places if place in grid.selection)))
        self._with_refs(lambda refs: self._shared.star(refs, not (seen and all(row.starred for row in seen))))

    def _with_refs(self, act: Callable[[list[str]], object]) -> None:
        rows, selection = self._grid.rows, self._grid.selection

        async def fetch(browser: CaseBrowser) -> None:
            _require_few(selection)
            # The rows on screen are the ones that the analyst means, even if the case has changed since.
            held = [rows.get(place) for each in selection.ranges for place in each] if len(selection) < 1000 else [None]
            refs = [row.ref for row in held if row]
            if not all(held):
                pieces = selection.pieces(MOST_MARKED)
                refs = [ref for start, count in pieces for ref in await browser.refs(rows.view, start, count)]
                await _require_unchanged(browser, rows)
            act(refs)

        if not selection:
            self.reported.emit("Select some rows first.")
        elif browser := self._session.browser:
            self._session.tasks.start(fetch(browser))

    async def _copy(self, browser: CaseBrowser, rows: RowCache, selection: RowSelection) -> None:
        _require_few(selection)
        names, text = [name for name in rows.view.columns if name != "ref"], io.StringIO()
        table = csv.writer(text, "excel-tab", lineterminator="\n")
        table.writerow([*(spreadsheet_cell(column_title(name)) for name in names), "Ref"])
        for start, count in selection.pieces(_COPIED_AT_ONCE):
            for row in await browser.rows(rows.view, start, count):
                cells = dict(zip(rows.view.columns, row.cells, strict=True))
                cells[TIME] = self._session.time_text(row.timestamp, milliseconds=True) if row.timestamp else ""
                table.writerow([*(spreadsheet_cell(visible(well_formed(cells[name]))) for name in names), row.ref])
        await _require_unchanged(browser, rows)
        QApplication.clipboard().setText(text.getvalue())
        self.reported.emit(f"Copied {counted(len(selection), 'row')} as a table.")

    def _offer_menu(self, point: QPoint, word: str) -> None:
        grid, navigator = self._grid, self._navigator
        if (row := grid.current_row) is None or navigator.state is not LoadState.SHOWN:
            return
        menu, name, shown = temporary_menu(grid), grid.column, navigator.view.filter
        offer = partial(self._shared.fill_value_menu, timestamp=row.timestamp, current_filter=shown, ref=row.ref)
        address = _address_in(word) if name == SUMMARY else None
        offer(menu, *(("anywhere", address) if address else (name, grid.text_of(row, name))))
        if name == SUMMARY and word and not address:
            everywhere = EventFilter(conditions=(EventCondition("text", (word,), Comparison.CONTAINS),))
            search = partial(navigator.set_filter, everywhere)
            add_action(menu, f"Search the case for “{visible(shortened(word, 32))}”", search)
        add_action(menu, "Count by this column\t#", partial(navigator.count_by, name))
        menu.addSeparator()
        self._add_row_commands(menu, editable=row.from_memory)
        menu.popup(point)

    def _add_row_commands(self, menu: QMenu, *, editable: bool) -> None:
        if editable:
            add_action(menu, "Edit this event…\tEnter", self._open_current)
        for key, (text, handler) in self._commands.items():
            add_action(menu, f"{text}\t{QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)}", handler)


def _address_in(word: str) -> str | None:
    """Return the address that a word is, without any port, or None."""
    for candidate in (word, word.rpartition(":")[0]):
        with suppress(ValueError):
            return str(ip_address(candidate))
    return None


def _require_few(selection: RowSelection) -> None:
    if len(selection) > MOST_MARKED:
        raise UsageError(
            f"{len(selection):,} rows are selected, and the most is {MOST_MARKED:,}. "
            "Select fewer, or save the view or export it as CSV."
        )


async def _require_unchanged(browser: CaseBrowser, rows: RowCache) -> None:
    if (await browser.summary(rows.view)).rows != rows.count:
        raise UsageError("The events changed while you were selecting them. Check the selection, and try again.")
