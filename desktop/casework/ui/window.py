"""The main window: three panes, the menus, and files dropped anywhere on it."""

import asyncio
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QTextCursor
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget

from casework.records.errors import SettingsError
from casework.records.settings import Settings
from casework.ui.asking import Questions, WindowAsker
from casework.ui.case_actions import CaseActions
from casework.ui.chat.composer import dropped_paths
from casework.ui.chat.pane import ChatPane
from casework.ui.evidence.activity import ActivityView
from casework.ui.evidence.call_list import CallList
from casework.ui.evidence.pane import EvidencePane
from casework.ui.graph.view import GraphView
from casework.ui.kit import theme
from casework.ui.kit.controls import restyle
from casework.ui.memory.panel import MemoryPanel
from casework.ui.menus import Menus
from casework.ui.session import Session
from casework.ui.sidebar import Sidebar
from casework.ui.status_bar import StatusBar
from casework.ui.table.window import open_table
from casework.ui.timeline.view import TimelineView
from casework.ui.upkeep import Upkeep
from casework.workspace import Workspace


class Window(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setWindowTitle("Casework")
        self.setAcceptDrops(True)
        self.resize(1440, 880)
        self.closing = asyncio.Event()
        self.questions = Questions(self, workspace, lambda: self.session.spot)
        self.session = session = Session(workspace, partial(WindowAsker, self.questions))
        self.apply_theme()
        self.upkeep = Upkeep(self, session, self.questions)
        self.case_actions = actions = CaseActions(self, session)
        self.menus = menus = Menus(self)
        self.sidebar = Sidebar(session, self.questions, actions, menus.find)
        self.sidebar.setMinimumWidth(180)
        self.chat = ChatPane(session, actions, menus.fill_models)
        self.evidence = EvidencePane(session, actions.record)
        self.panel = MemoryPanel(session, self.evidence)
        self.timeline, self.graph = TimelineView(session), GraphView(session)
        self.calls, self.activity = CallList(session), ActivityView(session)
        self.tabs = QTabWidget()
        self.tabs.setMinimumWidth(380)
        self.tabs.addTab(self.panel, "Evidence")
        self.tabs.addTab(self.timeline, "Timeline")
        self.tabs.addTab(self.graph, "Graph")
        self.tabs.addTab(self.calls, "Calls")
        self.tabs.addTab(self.activity, "Activity")
        panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        for pane in (self.sidebar, self.chat, self.tabs):
            panes.addWidget(pane)
        panes.setStretchFactor(1, 1)
        panes.setSizes([240, 730, 470])
        self.setCentralWidget(panes)
        self.setStatusBar(StatusBar(session, self.questions, partial(actions.start, actions.verify)))
        menus.build()
        session.moved.connect(self.questions.look_again)
        session.changed.connect(self._entitle)
        for wanted in (session.evidence_wanted, self.panel.memory_actions.wanted):
            wanted.connect(lambda *_: self.tabs.setCurrentWidget(self.panel))
        self.panel.memory_actions.drafted.connect(session.drafted)
        session.drafted.connect(self._draft)
        session.table_wanted.connect(lambda arguments: session.tasks.start(open_table(self, session, arguments)))
        session.changed.emit()
        self.chat.composer.setFocus()

    async def begin(self, *, demo: bool = False) -> None:
        """Take up the case that was worked on last, or the sample."""
        await self.session.refresh()
        self.session.tasks.start(self.session.keep_up())
        self.session.tasks.start(self.upkeep.run())
        usable = [entry for entry in self.session.cases if not entry.archived and not entry.problem]
        if demo:
            self.case_actions.start(self.case_actions.demo)
        elif usable and self.session.case is None:
            self.session.open(self.session.workspace.last_used(usable).folder)

    async def end(self) -> None:
        """Stop every turn on the record, and every child process."""
        self.hide()
        self.upkeep.stop()
        await self.session.workspace.wind_down()
        await self.session.tasks.close()
        self.session.go(None)
        await self.session.workspace.close()

    def apply_theme(self) -> None:
        theme.apply(self.settings().theme)
        if (sheet := theme.sheet("memory.qss")) != self.styleSheet():
            self.setStyleSheet(sheet)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.set()
        event.accept()

    def changeEvent(self, event: QEvent) -> None:
        # The command line may have made a case, or an editor changed the settings, while we were behind.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and not self.closing.is_set():
            self.session.tasks.replace(self, self.session.refresh())
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            # Never the proposed action: a move would have the file manager delete the original.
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
            self.session.tasks.start(self.session.attach(paths))

    def settings(self) -> Settings:
        """For looks only. The chat pane says what is wrong with a broken file."""
        with suppress(SettingsError):
            return self.session.workspace.preferences.read()
        return Settings()

    def _entitle(self) -> None:
        case = self.session.case
        self.setWindowTitle(f"{case.info.title.replace('[*]', '[*][*]')} – Casework" if case else "Casework")

    def _draft(self, message: str) -> None:
        field = self.chat.composer.input
        field.appendPlainText(message)
        field.moveCursor(QTextCursor.MoveOperation.End)
        field.setFocus()
