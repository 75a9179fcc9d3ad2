"""The table window."""

import asyncio
import json
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QProgressBar, QSplitter, QWidget

from casework.records.calls import Call
from casework.records.formatting import duration, shortened
from casework.records.logs import PAGE_ROWS, ColumnCondition, LogQuery, TextGrid
from casework.records.updates import CallProgress, EngineUpdate
from casework.ui.evidence.lines import LineView
from casework.ui.session import ConversationRef, WindowSession
from casework.ui.widgets.controls import ElidedLabel, Label, add_action, button, column, restyle, row, temporary_menu
from casework.ui.widgets.dialogs import run_dialog
from casework.ui.widgets.grid import GridView
from casework.ui.widgets.row_menu import on_row_menu
from casework.ui.widgets.statuses import style_of
from casework.ui.workbench.filters import FilterBar, ParseOptionsForm
from casework.workspace import Citation, Frontend, OpenCase

_RUN_KEYS = "Ctrl+Return"
_LONGEST_DETAIL = 20_000


async def open_table(parent: QWidget, session: WindowSession, arguments: dict[str, Any]) -> None:
    """Show the table window until it closes. `arguments` hold a log's path, and optionally SQL and options."""
    if session.case:
        window = TableWindow(parent, session, session.case, arguments)
        try:
            await run_dialog(window, modal=False)
        finally:
            window.cancel_tasks()


class TableWindow(QDialog):
    """Shows a log as a table. Each view is a call of `logs__query`, so it is evidence that can be cited."""

    def __init__(self, parent: QWidget, session: WindowSession, case: OpenCase, arguments: dict[str, Any]) -> None:
        super().__init__(parent)
        self._session, self._case, self._path = session, case, str(arguments["path"])
        self._query, self._earlier = LogQuery(str(arguments.get("sql", ""))), list[LogQuery]()
        self.call: Call | None = None
        self._running: asyncio.Task[Any] | None = None
        self.setWindowTitle(f"{self._path.replace('[*]', '[*][*]')} – Table")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.resize(min(1180, parent.width()), min(720, parent.height()))
        self.filters, self.parse_options = FilterBar(), ParseOptionsForm(arguments)
        self.sql = QPlainTextEdit(tabChangesFocus=True)
        restyle(self.sql, role="output")
        self.sql.setAccessibleName("SQL")
        self.sql.setFixedHeight(58)
        self._run, self._back = button("Run", self._run_or_stop, "primary"), button("Back", self._go_back)
        self._run.setToolTip(QKeySequence(_RUN_KEYS).toString(QKeySequence.SequenceFormat.NativeText))
        self.rows, self._detail = GridView("Rows"), LineView("The selected row")
        self._detail.setPlaceholderText("Click a row to see all of it.")
        self._chip, self._status = button("", self._show_evidence, "chip"), Label(tone="muted", wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(140)
        self._previous = button("‹ Previous", partial(self._turn_page, -1), "small")
        self._next = button("Next ›", partial(self._turn_page, 1), "small")
        self._lay_out()
        self._connect()
        self._show(self._query)

    def _lay_out(self) -> None:
        panes = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        restyle(panes, role="bare")
        panes.addWidget(self.rows)
        panes.addWidget(self._detail)
        panes.setSizes([430, 90])
        panes.setStretchFactor(0, 1)
        foot = row(self._chip, self._bar)
        foot.addWidget(self._status, 1)
        foot.addLayout(row(self._previous, self._next, spacing=6))
        query = row(self.sql, self._back, self._run)
        layout = column(ElidedLabel(self._path, "title"), self.filters, query, spacing=8, margins=(18, 14, 18, 14))
        layout.addWidget(panes, 1)
        layout.addLayout(column(foot, self.parse_options))
        self.setLayout(layout)
        self.filters.value.setFocus()

    def _connect(self) -> None:
        self.filters.added.connect(lambda condition: self._go(self._query.narrowed(condition)))
        self.filters.removed.connect(lambda condition: self._go(self._query.without(condition)))
        self.parse_options.changed.connect(lambda: self._show(self._query))
        self.rows.setTabKeyNavigation(False)
        self.rows.horizontalHeader().sectionClicked.connect(
            lambda number: self._go(self._query.sorted_by(self.rows.grid.columns[number]))
        )
        on_row_menu(self.rows, self._offer_menu)
        self.rows.selectionModel().currentRowChanged.connect(self._show_row)
        QShortcut(QKeySequence(_RUN_KEYS), self).activated.connect(self._run_typed)
        # Close when the case changes, and after a redaction, because the rows may show the redacted secret.
        self._session.moved.connect(self._follow_case)
        self._session.rewritten.connect(self.reject)

    def _follow_case(self) -> None:
        if self._session.case is not self._case:
            self.reject()

    def stop(self) -> None:
        self._session.tasks.replace(self, None)

    def cancel_tasks(self) -> None:
        """Stop the query and ignore its result, because the window is deleted before the query ends."""
        self._running = None
        self.stop()

    def _run_or_stop(self) -> None:
        if self._running:
            self.stop()
        else:
            self._run_typed()

    def _run_typed(self) -> None:
        typed = self.sql.toPlainText().strip()
        self._go(self._query if typed == self._query.sql else LogQuery(typed))

    def _turn_page(self, by: int) -> None:
        self._show(replace(self._query, page=self._query.page + by))

    def _go(self, query: LogQuery) -> None:
        if query != self._query:
            self._earlier.append(self._query)
        self._show(query)

    def _go_back(self) -> None:
        self._show(self._earlier.pop())

    def _show(self, query: LogQuery) -> None:
        self._query = query
        if self.sql.toPlainText().strip() != query.sql:
            self.sql.setPlainText(query.sql)
        self._back.setEnabled(bool(self._earlier))
        self._session.tasks.replace(self, self._fetch(query))

    async def _fetch(self, query: LogQuery) -> None:
        self._running = mine = asyncio.current_task()
        self._present(None, TextGrid((), ()), "Running the query…")
        frontend = self._session.frontend(ConversationRef(self._case.folder, None))
        arguments = json.dumps(
            {"path": self._path, "sql": query.sql} | self.parse_options.arguments, ensure_ascii=False
        )
        call, grid, status = None, TextGrid((), ()), "Stopped."
        try:
            call = await self._case.call(
                "logs__query", arguments, Frontend(frontend.prompter, partial(self._handle_update, frontend))
            )
            status = (
                f"{style_of(call).words}. {call.error}"
                if call.error
                else f"{call.summary} {duration(call.duration_ms)}."
            )
            if call.status.succeeded and call.size:
                grid, whole = await self._case.evidence(call).table()
                status += "" if whole else f" The first {len(grid.rows):,} rows are shown."
        finally:
            if self._running is mine:
                self._running = None
                self._present(call, grid, status)
            self._session.catch_up()

    def _handle_update(self, frontend: Frontend, event: EngineUpdate) -> None:
        frontend.emit(event)
        if isinstance(event, CallProgress) and self._running:
            fraction = event.progress.fraction
            self._status.set_text(event.progress.text + ("…" if fraction is None else f", {fraction:.0%}"))
            self._bar.setMaximum(0 if fraction is None else 1000)
            self._bar.setValue(round((fraction or 0) * 1000))

    def _present(self, call: Call | None, grid: TextGrid, status: str) -> None:
        self.call, query = call, self._query
        self._run.setText("Stop" if self._running else "Run")
        self._bar.setVisible(bool(self._running))
        self._bar.setMaximum(0)
        self._chip.setVisible(call is not None)
        self._chip.setText(call.id if call else "")
        self._status.set_text(
            shortened(status, 900), "bad" if call and call.error else "warn" if call and call.partial else "muted"
        )
        self._previous.setEnabled(query.page > 0)
        self._next.setEnabled(len(grid.rows) == PAGE_ROWS and query.sql != query.written)
        known = [self.filters.column.itemData(index) for index in range(self.filters.column.count())]
        self.filters.present(grid.columns or known, query.conditions)
        self._detail.present([])
        self.rows.present(grid)

    def _show_evidence(self) -> None:
        if self.call:
            self._session.evidence_wanted.emit(self.call.id, None, None)
            self.parentWidget().activateWindow()  # type: ignore[union-attr]

    def _show_row(self, index: QModelIndex) -> None:
        grid = self.rows.grid
        cells = zip(grid.columns, grid.rows[index.row()], strict=True) if index.isValid() else ()
        # The raw record is the last column, but it is the most useful, so it is shown first.
        filled = sorted(((name, value) for name, value in cells if value), key=lambda cell: cell[0] != "raw")
        self._detail.present([f"{name}: {shortened(value, _LONGEST_DETAIL)}" for name, value in filled])

    def _offer_menu(self, position: QPoint) -> None:
        if not (index := self.rows.indexAt(position)).isValid() or self.call is None:
            return
        grid, query, menu = self.rows.grid, self._query, temporary_menu(self)
        name, value = grid.columns[index.column()], grid.rows[index.row()][index.column()]
        only, others = ("is", "is not") if value else ("is empty", "is not empty")
        add_action(
            menu, "Only rows with this value", lambda: self._go(query.narrowed(ColumnCondition(name, only, value)))
        )
        add_action(menu, "Leave out this value", lambda: self._go(query.narrowed(ColumnCondition(name, others, value))))
        counted = query.counted_by(name, repeats="repeats" in grid.columns)
        add_action(menu, "Count by this column", lambda: self._go(counted))
        if value:
            add_action(menu, "Copy", lambda: QApplication.clipboard().setText(value))
            menu.addSeparator()
            self._session.selected.emit(menu, value, Citation(self.call.id, index.row() + 1, index.row() + 1))
        menu.popup(self.rows.viewport().mapToGlobal(position))
