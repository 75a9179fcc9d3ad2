"""The main window."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QSize, Qt, SignalInstance
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget, QWidget

from casework.records.browsing import OWN_FIELD, EventFilter
from casework.ui.alerts import alerts_view, incident_count
from casework.ui.background import BackgroundTasks
from casework.ui.case_actions import CaseActions
from casework.ui.chat.composer import dropped_paths
from casework.ui.chat.pane import ChatPane
from casework.ui.evidence.pane import EvidencePane
from casework.ui.memory.panel import MemoryPanel
from casework.ui.menus import MenuBar
from casework.ui.middle_pane import MiddlePane
from casework.ui.prompts import PromptQueue, WindowPrompter
from casework.ui.record_actions import BUNDLE_ENDING
from casework.ui.search_dialog import EVENTS, events_filter, find
from casework.ui.session import WindowSession
from casework.ui.sidebar import Sidebar
from casework.ui.status_bar import StatusBar
from casework.ui.widgets import theme
from casework.ui.widgets.controls import restyle
from casework.ui.widgets.lazy_page import LazyPage
from casework.workspace import LaunchRequest, Workspace
from casework.workspace.ui_state import UiStateStore, WindowLayout

if TYPE_CHECKING:
    from casework.ui.events.view import EventsView
    from casework.ui.record.pane import RecordPane
    from casework.ui.report.view import ReportView


class MainWindow(QMainWindow):
    """Holds the three panes, the menus and the status bar, and accepts files dropped anywhere on it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setWindowTitle("Casework")
        self.setAcceptDrops(True)
        self.resize(QSize(1440, 880).boundedTo(self.screen().availableSize() * 0.96))
        self.closing = asyncio.Event()
        self.questions = PromptQueue(self, workspace, lambda: self.session.conversation_ref)
        self.session = session = WindowSession(workspace, partial(WindowPrompter, self.questions))
        self.apply_theme()
        self.background_tasks = BackgroundTasks(self, session, self.questions)
        self.case_actions = actions = CaseActions(self, session)
        self.sidebar = Sidebar(session, self.questions, actions, self._search_all_cases)
        self.sidebar.setMinimumWidth(180)
        self.chat = ChatPane(session, actions)
        self.evidence = EvidencePane(session, actions.record)
        # The views besides the chat. Each is built when it is first needed.
        self.alerts = LazyPage(partial(alerts_view, session))
        self.events = LazyPage(self._build_events)
        self.report = LazyPage(self._build_report)
        self.views: dict[str, QWidget] = {
            "Chat": self.chat,
            "Alerts": self.alerts,
            "Events": self.events,
            "Report": self.report,
        }
        self.middle = MiddlePane(session, actions, self.views)
        self.graph = self._lazy_page("graph.view:GraphView")
        self.calls = self._lazy_page("evidence.call_list:CallList")
        self.activity = self._lazy_page("evidence.activity:ActivityView")
        self.tabs = QTabWidget()
        self.record = LazyPage(self._build_record)
        self.tabs.addTab(self.record, "Record")
        self.tabs.addTab(self.evidence, "Evidence")
        self.tabs.addTab(self.graph, "Graph")
        self.tabs.addTab(self.calls, "Calls")
        self.tabs.addTab(self.activity, "Activity")
        self.panel = MemoryPanel(session, self.tabs, self.evidence)
        self.panel.setMinimumWidth(380)
        self._panes = panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        # While it is empty, because Qt styles every widget again when an ancestor gets a new parent.
        self.setCentralWidget(panes)
        for pane in (self.sidebar, self.middle, self.panel):
            panes.addWidget(pane)
        panes.setStretchFactor(1, 1)
        panes.setSizes([240, 790, 410] if self.width() >= 1400 else [200, 700, 380])
        self.setStatusBar(StatusBar(session, self.questions, partial(actions.start, actions.verify)))
        self.menus = MenuBar(
            self,
            session,
            actions,
            sidebar=self.sidebar,
            middle=self.middle,
            chat=self.chat,
            tabs=self.tabs,
            panel=self.panel,
            search=self._search_all_cases,
            apply_theme=self.apply_theme,
        )
        self.menus.build()
        self._open_on(session.incident_wanted, self.alerts, self.middle.show_view)
        session.changed.connect(lambda: self.middle.show_count(self.alerts, incident_count(session)))
        session.indexer.changed.connect(self._count_events)
        session.moved.connect(self.questions.recheck)
        session.changed.connect(self._update_title)
        session.evidence_wanted.connect(lambda *_: self.tabs.setCurrentWidget(self.evidence))
        for to_chat in (session.drafted, session.edit_wanted, session.asked):
            to_chat.connect(lambda *_: self.middle.show_view(self.chat))
        self.panel.memory_actions.drafted.connect(session.drafted)
        self._open_on(session.events_wanted, self.events, self.middle.show_view)
        self._open_on(session.record_wanted, self.record, self.tabs.setCurrentWidget)
        session.drafted.connect(self.chat.composer.add)
        self._ui_state = UiStateStore(workspace.home)
        self._saved_layout = self._ui_state.layout()
        self._restore(self._saved_layout)
        session.changed.emit()
        self.chat.composer.setFocus()

    async def begin(self) -> None:
        """Start background work, and reopen the case that was last shown."""
        await self.session.refresh()
        self.session.tasks.start(self.session.poll_for_changes())
        self.session.tasks.start(self.background_tasks.run())
        self.session.tasks.start(self.background_tasks.load_views())
        usable = [entry for entry in self.session.cases if not entry.archived and not entry.problem]
        if usable and self.session.case is None:
            if self._saved_layout.case not in [str(entry.folder) for entry in usable]:
                self.session.open(self.session.workspace.last_used(usable).folder)
            elif self._saved_layout.conversation:
                self.session.open(Path(self._saved_layout.case), self._saved_layout.conversation)
            else:
                self.session.go(self.session.workspace.open(Path(self._saved_layout.case)))

    def run_launch_request(self, launch_request: LaunchRequest) -> None:
        if launch_request.demo:
            self.case_actions.start(self.case_actions.demo)
        if launch_request.paths:
            self.case_actions.start(
                partial(self.case_actions.open_paths, [Path(os.fsdecode(each)) for each in launch_request.paths])
            )

    def bring_to_front(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    async def end(self) -> None:
        """Save the layout, stop every turn and store its stop reason, and end every child process."""
        self._ui_state.keep_layout(self._layout())
        self.hide()
        self.background_tasks.stop()
        if self.report.is_built:
            await self.report.content.finish_saving()
        await self.session.workspace.shutdown()
        await self.session.tasks.close()
        if self.session.case:
            # A view may have started the browser again while the turns were stopping.
            await self.session.case.close_readers()
        self.session.go(None)
        await self.session.workspace.close()

    def apply_theme(self) -> None:
        theme.apply(self.session.settings_or_defaults().theme)
        if (sheet := theme.sheet("memory.qss") + theme.sheet("record.qss")) != self.styleSheet():
            self.setStyleSheet(sheet)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Move the focus pane by pane. Qt goes by the order of creation, which puts a view that is built late last."""
        parts, current = (self.sidebar, self.middle, self.tabs, self.panel, self), self.focusWidget()
        chain = [self.nextInFocusChain()]
        while chain[-1] and chain[-1] is not self:
            chain.append(chain[-1].nextInFocusChain())
        stops = [each for each in chain if each and (each is current or _takes_tab(each, self))]
        stops.sort(key=lambda each: [part is each or part.isAncestorOf(each) for part in parts].index(True))
        if current not in stops:
            return super().focusNextPrevChild(forward)
        reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
        # Qt sets this itself on a move by keyboard, and draws the focus only if it is set.
        self.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        stops[(stops.index(current) + (1 if forward else -1)) % len(stops)].setFocus(reason)
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.set()
        event.accept()

    def changeEvent(self, event: QEvent) -> None:
        # The command line may have created a case, or an editor changed the settings, while the window was inactive.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and not self.closing.is_set():
            self.session.tasks.replace(self, self.session.refresh())
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            # Always copy. If the drop were a move, the file manager would delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            restyle(self.chat.composer, chosen=True)

    def dragLeaveEvent(self, _: QDragLeaveEvent) -> None:
        restyle(self.chat.composer, chosen=False)

    def dropEvent(self, event: QDropEvent) -> None:
        restyle(self.chat.composer, chosen=False)
        if paths := dropped_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            bundles = all(path.name.lower().endswith(BUNDLE_ENDING) for path in paths)
            self.session.tasks.start(self.case_actions.open_paths(paths) if bundles else self.session.attach(paths))

    async def _search_all_cases(self) -> None:
        if (hit := await find(self, self.session)) and hit.noun == EVENTS:
            self.session.events_wanted.emit(events_filter(hit.id), "")
        elif hit:
            self.panel.memory_actions.visit(hit)

    def _lazy_page(self, name: str) -> LazyPage[QWidget]:
        """Return a page for the view of that name under `casework.ui`, which takes only the session."""
        return LazyPage(lambda: resolve_name(f"casework.ui.{name}")(self.session))

    def _build_events(self) -> "EventsView":
        from casework.ui.events.view import EventsView

        return EventsView(self.session)

    def _build_report(self) -> "ReportView":
        from casework.ui.report.view import ReportView

        return ReportView(self.session)

    def _build_record(self) -> "RecordPane":
        from casework.ui.record.pane import RecordPane

        def shown() -> EventFilter:
            return self.events.content.navigator.view.filter if self.events.is_built else EventFilter()

        return RecordPane(self.session, self.panel.memory_actions.wanted.emit, shown)

    def _open_on(self, signal: SignalInstance, page: LazyPage[Any], show: Callable[[QWidget], object]) -> None:
        """Show a page whenever a signal asks for something in it. Its content handles the signal itself."""

        def open_page(*values: object) -> None:
            was_built = page.is_built
            show(page)
            # The content connects to the signal only now, and so has missed it.
            if not was_built and page.content:
                signal.emit(*values)

        signal.connect(open_page)

    def _count_events(self) -> None:
        records = self.session.indexer.records
        self.middle.show_count(self.events, f"{records:,}" if records else "")

    def _update_title(self) -> None:
        case = self.session.case
        self.setWindowTitle(f"{case.info.title.replace('[*]', '[*][*]')} – Casework" if case else "Casework")

    def _layout(self) -> WindowLayout:
        conversation_ref = self.session.conversation_ref
        return WindowLayout(
            bytes(self.saveGeometry().data()),
            bytes(self._panes.saveState().data()),
            self.tabs.currentIndex(),
            str(conversation_ref.folder or ""),
            conversation_ref.conversation,
            zone=str(self.session.zone),
            column_widths={name: width for name, width in self.session.column_widths.items() if OWN_FIELD not in name},
        )

    def _restore(self, layout: WindowLayout) -> None:
        self.restoreGeometry(layout.geometry)
        self.session.set_zone(layout.zone)
        self.session.column_widths.update(layout.column_widths)
        self._panes.restoreState(layout.panes)
        # No record is selected at launch, so the first tab would be empty.
        self.tabs.setCurrentIndex(layout.tab or self.tabs.indexOf(self.evidence))


def _takes_tab(widget: QWidget, window: QWidget) -> bool:
    usable = widget.isVisible() and widget.isEnabled() and window.isAncestorOf(widget)
    return usable and bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()
