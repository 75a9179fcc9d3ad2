"""What the analyst can do with a whole view: choose its columns, times and sources, save it and export it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace
from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QMenu

from casework.records.approvals import Confirmation
from casework.records.browsing import USUAL_COLUMNS
from casework.records.errors import UsageError
from casework.records.formatting import counted, shortened, visible
from casework.records.logs import RecordRef
from casework.records.marks import SavedView
from casework.ui.events.chips import FilterPart, FilterPartKind
from casework.ui.events.columns import choose_columns, column_title
from casework.ui.events.grid import EventGrid
from casework.ui.events.navigation import EventNavigator, ViewPlace
from casework.ui.events.times import typed_time, wall_clock
from casework.ui.saving import save_export
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import Label, add_action, column, line_edit, split_values, temporary_menu
from casework.ui.widgets.dialogs import FieldsDialog, run_dialog
from casework.ui.widgets.tasks import Work

T = TypeVar("T")

_WIDTH_STEP = 80
_EXAMPLE = "2026-03-09 14:05:00"


class ViewCommands(QObject):
    """Opens the dialogs and fills the menus that change the whole view."""

    # A sentence that says what was done.
    reported = Signal(str)

    def __init__(self, session: WindowSession, grid: EventGrid, navigator: EventNavigator) -> None:
        super().__init__(grid)
        self._session, self._grid, self._navigator = session, grid, navigator
        self.saved: list[SavedView] = []
        grid.header.sort_wanted.connect(navigator.sort)
        grid.header.order_wanted.connect(navigator.set_columns)
        grid.header.customContextMenuRequested.connect(self._offer_header_menu)

    def starter(self, work: Callable[[], Work]) -> Callable[[], object]:
        return lambda: self._session.tasks.start(work())

    def fill_columns_menu(self, menu: QMenu, name: str | None = None) -> None:
        """Offer what can be done with a column, which is the current one unless it is named."""
        navigator, grid, name = self._navigator, self._grid, name or self._grid.column
        add_action(menu, "Choose columns…", self.starter(self._choose_columns))
        add_action(menu, "The usual columns", self._reset_columns)
        if name not in (names := navigator.view.columns) or names != grid.header.names:
            return
        others, place = [each for each in names if each != name], names.index(name)
        menu.addSeparator()
        add_action(menu, column_title(name), lambda: None).setEnabled(False)
        add_action(menu, "Sort ascending", partial(navigator.sort, name, False))
        add_action(menu, "Sort descending", partial(navigator.sort, name, True))
        add_action(menu, "Count, commonest first", partial(navigator.count_by, name))
        add_action(menu, "Count, rarest first", partial(navigator.count_by, name, True))
        for text, to in (("Move left", place - 1), ("Move right", place + 1)):
            moved = partial(navigator.set_columns, (*others[:to], name, *others[to:]))
            add_action(menu, text, moved).setEnabled(0 <= to < len(names))
        add_action(menu, "Fit to its text", partial(grid.fit, name))
        for text, step in (("Wider", _WIDTH_STEP), ("Narrower", -_WIDTH_STEP)):
            add_action(menu, text, partial(grid.set_width, name, grid.cell_box(grid.top, name).width() + step))
        add_action(menu, "Hide", partial(navigator.set_columns, tuple(others))).setEnabled(bool(others))

    def fill_views_menu(self, menu: QMenu) -> None:
        navigator = self._navigator
        for each in self.saved:
            opened = partial(navigator.go, ViewPlace(each.view))
            add_action(menu, visible(each.name), opened, checked=each.view == navigator.view)
        add_action(menu, "Save this view…", self.starter(self._save))
        if self.saved:
            removal = menu.addMenu("Remove a saved view")
            for each in self.saved:
                add_action(removal, visible(each.name), self.starter(partial(self._remove, each.name)))

    def edit(self, part: FilterPart) -> None:
        asks = {
            FilterPartKind.PERIOD: self.ask_period,
            FilterPartKind.SOURCES: self.ask_sources,
            FilterPartKind.REFS: self._ask_refs,
        }
        self._session.tasks.start(asks[part.kind]())

    async def read_saved(self) -> None:
        self.saved = await marks.views() if (marks := self._session.marks) else []

    async def go_to_time(self) -> None:
        question = Confirmation("Go to a time", self._time_advice(), "Go")
        if at := await self._ask(question, {"Time": ""}, lambda texts: self._time(texts[0])):
            self._navigator.jump(at)

    async def ask_period(self) -> None:
        def read(texts: Sequence[str]) -> tuple[str | None, str | None]:
            after, before = (self._time(text) if text else None for text in texts)
            if after and before and after >= before:
                raise UsageError("The end must be later than the start.")
            return after, before

        shown, advice = self._navigator.view.filter, f"{self._time_advice()} Leave one empty for no limit."
        fields = {"From": self._typed(shown.after), "Up to, but not including": self._typed(shown.before)}
        if ends := await self._ask(Confirmation("Time range", advice, "Filter"), fields, read):
            self._navigator.set_filter(replace(shown, after=ends[0], before=ends[1]))

    async def ask_sources(self) -> None:
        shown, advice = self._navigator.view.filter, "Name sources, folders or files in archives, with | between them."
        fields = {"Sources": " | ".join(shown.sources)}
        if texts := await self._ask(Confirmation("Sources", advice, "Filter"), fields, list):
            names = tuple(filter(None, map(str.strip, texts[0].split("|"))))
            self._navigator.set_filter(replace(shown, sources=names))

    async def export(self) -> None:
        session, view, summary = self._session, self._navigator.view, self._navigator.summary
        if (marks := session.marks) is None:
            return

        async def write(path: Path, force: bool) -> int:
            with session.working("Exporting the events"):
                return await marks.export_csv(view, path, force=force)

        if saved := await save_export(self._grid.window(), "Export the view as CSV", "events.csv", write):
            session.catch_up()
            folded = " The folded rows are among them." if summary and summary.folded else ""
            self.reported.emit(f"Saved {counted(saved[1], 'event')} as {saved[0].name}, with times in UTC.{folded}")

    async def _ask_refs(self) -> None:
        def read(texts: Sequence[str]) -> tuple[str, ...]:
            return tuple(str(RecordRef.parse(each)) if ":" in each else each for each in split_values(texts[0]))

        shown = self._navigator.view.filter
        question = Confirmation("Records", "Give the refs of the records to show, such as S3:1042.", "Filter")
        refs = await self._ask(question, {"Refs": " ".join(shown.refs or ())}, read)
        if refs is not None and refs != shown.refs:
            self._navigator.set_filter(replace(shown, refs=refs or None, refs_label=""))

    async def _choose_columns(self) -> None:
        if browser := self._session.browser:
            known = [name for name in await browser.field_names() if name not in ("fields", "duplicate_of")]
            if chosen := await choose_columns(self._grid, self._navigator.view.columns, known):
                self._navigator.set_columns(chosen)

    def _reset_columns(self) -> None:
        self._grid.forget_widths()
        self._navigator.set_columns(USUAL_COLUMNS)

    async def _save(self) -> None:
        view, advice = self._navigator.view, "Its filter, columns and order are kept. It replaces a view of that name."
        texts = await self._ask(Confirmation("Save this view", advice, "Save"), {"Name": ""}, list)
        if texts and (marks := self._session.marks):
            self.reported.emit(f"Saved the view “{(await marks.save_view(texts[0], view)).name}”.")
            await self.read_saved()
            self._session.catch_up()

    async def _remove(self, name: str) -> None:
        if marks := self._session.marks:
            await marks.remove_view(name)
            self.reported.emit(f"Removed the view “{shortened(name, 60)}”.")
            await self.read_saved()
            self._session.catch_up()

    def _offer_header_menu(self, point: QPoint) -> None:
        menu = temporary_menu(self._grid)
        self.fill_columns_menu(menu, self._grid.header.name_at(point.x()))
        menu.popup(self._grid.header.mapToGlobal(point))

    def _time_advice(self) -> str:
        return f"Write a time in {self._session.zone}, as in {_EXAMPLE}, or 14:05 for the day in sight."

    def _time(self, text: str) -> str:
        rows = filter(None, [self._grid.current_row, *self._grid.in_sight()])
        return typed_time(text, self._session.zone, next((row.timestamp for row in rows if row.timestamp), None))

    def _typed(self, stored: str | None) -> str:
        clock, offset = wall_clock(stored, self._session.zone) if stored else ("", "")
        return clock.removesuffix(".000") + offset

    async def _ask(self, question: Confirmation, fields: dict[str, str], read: Callable[[list[str]], T]) -> T | None:
        """Ask for some texts until `read` accepts them. Return its result, or None if the analyst cancelled."""
        case, texts, problem = self._session.case, list(fields.values()), ""
        while True:
            inputs = [line_edit(name) for name in fields]
            for field, text in zip(inputs, texts, strict=True):
                field.setMaxLength(2**30)
                field.setText(text)
            parts = [column(Label(field.accessibleName(), tone="muted"), field, spacing=4) for field in inputs]
            notes = [Label(visible(problem), tone="bad", wrap=True)] if problem else []
            accepted = await run_dialog(FieldsDialog(self._grid.window(), question, *parts, *notes))
            if not accepted or case is not self._session.case:
                return None
            texts = [field.text().strip() for field in inputs]
            try:
                return read(texts)
            except UsageError as error:
                problem = str(error)
