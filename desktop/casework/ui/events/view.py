"""The Events view."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QMouseEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton, QStackedWidget, QWidget

from casework.records.browsing import (
    MEMORY_SOURCE,
    Comparison,
    EventCondition,
    EventFilter,
    EventView,
    ValueCount,
    ViewSummary,
)
from casework.records.errors import CaseworkError
from casework.records.formatting import counted
from casework.ui.events.chips import FilterPart, FilterPartKind, narrowed, parts_of
from casework.ui.events.completion import FilterCompleter
from casework.ui.events.counts import ValueCountsPage
from casework.ui.events.filter_bar import EventFilterBar
from casework.ui.events.grid import EventGrid
from casework.ui.events.histogram import EventHistogram
from casework.ui.events.navigation import EventNavigator, LoadState
from casework.ui.events.ready_views import READY_VIEWS
from casework.ui.events.scale import TimeRange, to_stamp
from casework.ui.events.selection_commands import SelectionCommands, condition_for
from casework.ui.events.sql_panel import SqlPanel
from casework.ui.events.status import GridNotice, blind_spots, count_text, omissions
from casework.ui.events.view_commands import ViewCommands
from casework.ui.session import WindowSession
from casework.ui.widgets import theme
from casework.ui.widgets.controls import (
    STRETCH,
    ElidedLabel,
    Handler,
    Label,
    add_action,
    as_tooltip,
    button,
    column,
    frame,
    menu_button,
    restyle,
    row,
)
from casework.workspace.events import CaseBrowser

STARRED = EventCondition("starred", ("yes",))
WITH_ALERT = EventCondition("alert", ("medium",), Comparison.AT_LEAST)
_OF_MEMORY = EventCondition("source", (MEMORY_SOURCE,))
_TRY_NEXT = "Try fewer filters, or any text in place of a field.\nOnly what was logged and attached can be found."


class EventsView(QWidget):
    """Shows the filter bar, the histogram, the grid and its footer, for the open case."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.setAccessibleName("Events view")
        self._session, self._case, self._sheet = session, session.case, ""
        self.filter_bar, self.sql, self.histogram = EventFilterBar(session), SqlPanel(session), EventHistogram()
        self.grid, self.counts, self._notice = EventGrid(session.column_widths), ValueCountsPage(), GridNotice()
        self.navigator = navigator = EventNavigator(session, self.grid, self)
        self._selection = SelectionCommands(session, self.grid, navigator)
        self.commands = commands = ViewCommands(session, self.grid, navigator)
        self._back, self._forward = _arrow("←", "Back", navigator.back), _arrow("→", "Forward", navigator.forward)
        self._sql_toggle = button("SQL", self._toggle_sql)
        self._starred = button("Starred only", self._toggle_starred)
        self._export = button("Export CSV", commands.starter(commands.export))
        self._ask = button("Ask about the selection", self._selection.ask, "primary")
        self._refusal, self._count = Label(tone="bad", wrap=True), ElidedLabel(tone="muted")
        self._missing, self._notes, self._said = (
            ElidedLabel(role="note", tone="warn"),
            ElidedLabel(role="note", tone="muted"),
            "",
        )
        self._why = button("See why", partial(session.incident_wanted.emit, ""), "link")
        self._unfold = button("", self._show_folded, "link")
        self._ready = [button(each.title, partial(navigator.go, each.place), "link") for each in READY_VIEWS]
        self._pages = QStackedWidget()
        self._lay_out()
        self.completer = FilterCompleter(session, self.filter_bar.field, self)
        self._connect()
        self._follow_theme()
        self._present()

    def show_events(self, wanted: EventFilter, ref: str = "") -> None:
        self._follow_case()
        self.navigator.show(wanted, ref)
        self.grid.setFocus()

    def showEvent(self, _: QShowEvent) -> None:
        self.navigator.set_active(True)

    def hideEvent(self, _: QHideEvent) -> None:
        self.navigator.set_active(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._follow_theme()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.BackButton:
            self.navigator.back()
        elif event.button() == Qt.MouseButton.ForwardButton:
            self.navigator.forward()

    def _lay_out(self) -> None:
        menus = menu_button("Columns", self.commands.fill_columns_menu), menu_button("Views", self._fill_views_menu)
        tools = row(self._back, self._forward, self.filter_bar, self._sql_toggle, *menus, spacing=6)
        for control in (self._back, self._forward, self._sql_toggle, *menus):
            control.setFixedHeight(32)
            restyle(control, tool=True)
            tools.setAlignment(control, Qt.AlignmentFlag.AlignTop)
        self._pages.addWidget(self.grid)
        self._pages.addWidget(self.counts)
        self.grid.viewport().setLayout(column(self._notice))
        actions = row(self._count, self._starred, self._export, self._ask, spacing=6)
        actions.setStretch(0, 1)
        for link, ready in zip(self._ready, READY_VIEWS, strict=True):
            link.setToolTip(as_tooltip(f"The rarest across hosts first ({ready.shown_keys})"))
        links = row(*self._ready, STRETCH, self._unfold, spacing=14)
        layout = column(
            column(tools, self._refusal, self.sql, links, self.histogram, spacing=6, margins=(16, 10, 16, 2)), spacing=0
        )
        layout.addWidget(self._pages, 1)
        notes = row(self._missing, self._why, self._notes)
        notes.setStretch(2, 1)
        layout.addWidget(frame(column(notes, actions, spacing=4, margins=(16, 7, 16, 7)), "footer"))
        self.setLayout(layout)
        self._refusal.hide()
        self.sql.hide()
        self.setFocusProxy(self.grid)

    def _connect(self) -> None:
        session, navigator, commands = self._session, self.navigator, self.commands
        navigator.changed.connect(self._present)
        navigator.charted.connect(self._present_histogram)
        self.grid.selected.connect(lambda: self._say(""))
        self.grid.scrolled.connect(self._mark_histogram)
        self.filter_bar.wanted.connect(navigator.set_filter)
        self.filter_bar.edit_wanted.connect(self._edit)
        self.filter_bar.refused.connect(self._refuse)
        self.filter_bar.left.connect(self.setFocus)
        self.filter_bar.wanted.connect(self.completer.dismiss)
        self.histogram.zoom_wanted.connect(self._zoom)
        self.histogram.jump_wanted.connect(navigator.jump)
        self.sql.condition_wanted.connect(lambda sql: navigator.set_filter(replace(navigator.view.filter, sql=sql)))
        self.counts.chosen.connect(self._narrow_to)
        self.counts.order_wanted.connect(lambda rarest: navigator.count_by(navigator.place.counted, rarest))
        self.counts.closed.connect(partial(navigator.count_by, ""))
        for source in (commands, self._selection, navigator):
            source.reported.connect(self._say)
        session.events_wanted.connect(self.show_events)
        session.moved.connect(self._follow_case)
        session.rewritten.connect(self._forget)
        session.zone_changed.connect(navigator.retry)
        session.indexer.changed.connect(self._present_status)
        for keys, handler in (
            (QKeySequence("Alt+Left"), navigator.back),
            (QKeySequence("Alt+Right"), navigator.forward),
            (QKeySequence("Ctrl+F"), self.filter_bar.field.setFocus),
            (QKeySequence("Ctrl+G"), commands.starter(commands.go_to_time)),
        ):
            # These work anywhere in the window while the view is shown, as after a click in the Record pane.
            QShortcut(keys, self, handler)
        for ready in READY_VIEWS:
            QShortcut(QKeySequence(ready.keys), self, partial(navigator.go, ready.place))
        within = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence("/"), self.grid, self.filter_bar.field.setFocus, context=within)

    def _fill_views_menu(self, menu: QMenu) -> None:
        commands = self.commands
        commands.fill_views_menu(menu)
        menu.addSeparator()
        add_action(menu, "All events", self._clear_filter)
        for each in READY_VIEWS:
            add_action(menu, f"{each.title}\t{each.shown_keys}", partial(self.navigator.go, each.place))
        add_action(menu, "Events with alerts", partial(self.show_events, EventFilter(conditions=(WITH_ALERT,))))
        add_action(menu, "Events of case memory", partial(self.show_events, EventFilter(conditions=(_OF_MEMORY,))))
        add_action(menu, "Time range…", commands.starter(commands.ask_period))
        add_action(menu, "Go to a time…\tCtrl+G", commands.starter(commands.go_to_time))
        menu.addSeparator()
        add_action(menu, "Add an event to case memory…\tN", self._selection.add_event)

    def _follow_theme(self) -> None:
        if (sheet := theme.sheet("events.qss")) != self._sheet:
            self._sheet = sheet
            self.setStyleSheet(sheet)

    def _follow_case(self) -> None:
        if self._case is not self._session.case:
            self._forget()

    def _forget(self) -> None:
        """Drop all text, after a change of case or a redaction."""
        self._case, self.commands.saved = self._session.case, []
        self.filter_bar.clear()
        self.completer.dismiss()
        self.sql.forget()
        self.grid.forget_widths()
        self.grid.setAccessibleDescription("")
        self.navigator.forget()

    def _present(self) -> None:
        navigator, zone, place = self.navigator, self._session.zone, self.navigator.place
        self.filter_bar.present(place.view.filter, zone)
        self._back.setEnabled(bool(navigator.earlier))
        self._forward.setEnabled(bool(navigator.later))
        restyle(self._starred, chosen=STARRED in place.view.filter.conditions)
        if navigator.state is LoadState.STARTED:
            self._said = ""
            return
        counting = bool(place.counted and navigator.counts)
        self.counts.present(place.counted, navigator.counts if counting else [], zone, rarest_first=place.rarest_first)
        if (page := self.counts if counting else self.grid) is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            self.setFocusProxy(page)
            if not self.filter_bar.field.hasFocus():
                page.setFocus()
        self._present_status()

    def _present_status(self) -> None:
        navigator, indexer = self.navigator, self._session.indexer
        summary, selected = navigator.summary, len(self.grid.selection)
        self._count.set_text(count_text(summary, selected, navigator.milliseconds) if summary else "")
        missing = list(blind_spots(summary, indexer)) if summary else []
        notes = self._said or " ".join(omissions(summary) if summary else ())
        for label, text in ((self._missing, " ".join(missing)), (self._notes, notes)):
            label.set_text(text)
            label.setVisible(bool(missing or notes) if label is self._notes else bool(text))
        self._why.setVisible(bool(summary and missing and not summary.unindexed))
        folded = summary.folded if summary and not navigator.place.counted else 0
        self._unfold.setText(f"Show {counted(folded, 'folded file-system row')}")
        self._unfold.setAccessibleName(self._unfold.text())
        self._unfold.setVisible(bool(folded))
        self._export.setEnabled(bool(summary and summary.rows))
        self._ask.setEnabled(bool(selected))
        back: dict[str, Handler] = {"Go back": navigator.back} if navigator.earlier else {}
        if navigator.state is LoadState.FAILED:
            offers = back | {"Try again": navigator.retry}
            self._notice.present("These events cannot be shown", navigator.problem, offers, "bad")
        elif summary is None:
            headline = "Reading the logs…" if indexer.progress else "Finding the events…"
            self._notice.present(headline, indexer.progress.text if indexer.progress else "", back)
        elif summary.rows:
            self._notice.present("", "", {})
        else:
            self._present_no_rows(summary, [*missing, *omissions(summary)], back)

    def _present_no_rows(self, summary: ViewSummary, notes: list[str], back: dict[str, Handler]) -> None:
        parts = "  ·  ".join(part.text for part in parts_of(self.navigator.view.filter, self._session.zone))
        if summary.total and parts:
            lines = [f"Searched {counted(summary.total, 'event')} for:  {parts}", " ".join(notes), _TRY_NEXT]
            offers = back | {"Show all events": self._clear_filter}
            self._notice.present("No events match", "\n".join(filter(None, lines)), offers)
        else:
            lines = [*notes, "Drop logs, a folder or an archive on this window, or add an event yourself."]
            headline = "Reading the logs…" if self._session.indexer.progress else "No events yet"
            self._notice.present(headline, "\n".join(lines), {"Add an event…": self._selection.add_event})

    def _present_histogram(self) -> None:
        self.histogram.present(self.navigator.bins, self._session.zone)
        if (browser := self._session.browser) and self.navigator.state is not LoadState.WAITING:
            self._session.tasks.replace(self, self._read_the_rest(browser, self.navigator.view))

    async def _read_the_rest(self, browser: CaseBrowser, view: EventView) -> None:
        """Read what may come after the rows are painted: the view's SQL, and the saved views."""
        query = ""
        # The grid reports a view that cannot be shown.
        with suppress(CaseworkError):
            await self.commands.read_saved()
            query = await browser.sql(view) if self.sql.isVisible() else ""
        self.sql.present(view.filter.sql, query)

    def _mark_histogram(self) -> None:
        self.histogram.mark([each.timestamp for each in self.grid.in_sight() if each.timestamp])

    def _say(self, text: str) -> None:
        self._said = text
        self._present_status()

    def _refuse(self, text: str) -> None:
        self._refusal.set_text(text)
        self._refusal.setVisible(bool(text))
        if text:
            self.completer.dismiss()

    def _edit(self, part: FilterPart) -> None:
        if part.kind is FilterPartKind.SQL:
            self._toggle_sql(show=True)
        elif part.kind is FilterPartKind.UNFOLDED:
            self.navigator.set_filter(part.rest)
        else:
            self.commands.edit(part)

    def _toggle_sql(self, *, show: bool = False) -> None:
        self.sql.setVisible(show := show or self.sql.isHidden())
        restyle(self._sql_toggle, chosen=show)
        if show:
            self.sql.setFocus()
            self._present_histogram()

    def _toggle_starred(self) -> None:
        shown = self.navigator.view.filter
        others = replace(shown, conditions=tuple(each for each in shown.conditions if each != STARRED))
        self.navigator.set_filter(narrowed(shown, STARRED) if others == shown else others)

    def _show_folded(self) -> None:
        self.navigator.set_filter(replace(self.navigator.view.filter, unfolded=True))
        self.setFocus()

    def _clear_filter(self) -> None:
        self.show_events(EventFilter())

    def _zoom(self, period: TimeRange | None) -> None:
        after, before = (to_stamp(period.start), to_stamp(period.end)) if period else (None, None)
        self.navigator.set_filter(replace(self.navigator.view.filter, after=after, before=before))

    def _narrow_to(self, count: ValueCount) -> None:
        place = self.navigator.place
        self.show_events(narrowed(place.view.filter, condition_for(place.counted, count.value)))


def _arrow(sign: str, name: str, move: Callable[[], None]) -> QPushButton:
    made = button(sign, move, "arrow")
    made.setAccessibleName(name)
    made.setToolTip(as_tooltip(f"{name} (Alt+{'Left' if sign == '←' else 'Right'})"))
    return made
