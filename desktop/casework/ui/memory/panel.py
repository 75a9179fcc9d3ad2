"""The right pane of the main window: its tabs, above the case's memory and its to-dos."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from casework.records.memory import Entity, Finding, OpenQuestion, Todo
from casework.ui.memory.actions import MemoryActions
from casework.ui.memory.section import HEADING_HEIGHT, MemorySection
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import Label, button, column, frame, row
from casework.workspace.memory import CaseMemory

_NO_MEMORY = "Case memory is empty. Select text in the evidence or an answer and right-click it, or press Add."
_NO_TODOS = "No to-dos yet. Press Add, or ask the assistant to keep a list."
# The height of the tabs while they show nothing, while they show evidence, and while they show anything else.
_BLANK, _LEAST_EVIDENCE, _LEAST_OTHER = 150, 390, 560
_ROOM_FOR_ONE = 140


class MemoryPanel(QWidget):
    """Stacks the tabs, the memory list and the to-do list, and divides the height between them."""

    def __init__(self, session: WindowSession, tabs: QTabWidget, evidence: QStackedWidget) -> None:
        super().__init__()
        self._session, self._tabs, self._evidence = session, tabs, evidence
        self.memory_actions = actions = MemoryActions(self, session)
        self.memory = MemorySection(session, actions, "Case memory", (Finding, Entity, OpenQuestion), _NO_MEMORY)
        self.todos = MemorySection(session, actions, "To-do", (Todo,), _NO_TODOS)
        self._dragged = False
        # The sections that were collapsed automatically because there was too little room.
        self._auto_collapsed: set[MemorySection] = set()
        self._panes = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        for pane in (tabs, self.memory, self.todos):
            self._panes.addWidget(pane)
        self._message, self._undo = Label(wrap=True), button("Undo", actions.undo, "link")
        line = row(spacing=12, margins=(16, 4, 16, 4))
        line.addWidget(self._message, 1)
        line.addLayout(row(self._undo, button("Hide", lambda: self._show_message("", ""), "link", "muted"), spacing=12))
        self._notice = frame(line, "panel")
        self._notice.hide()
        layout = column(spacing=0)
        layout.addWidget(self._panes, 1)
        layout.addWidget(self._notice)
        self.setLayout(layout)
        self._panes.splitterMoved.connect(self._keep_sizes)
        for pages in (tabs, evidence):
            pages.currentChanged.connect(lambda: self._divide_height())
        for section in (self.memory, self.todos):
            section.folded.connect(partial(self._divide_height, section))
        actions.reported.connect(self._show_message)
        actions.wanted.connect(lambda item: session.tasks.replace(self, self._reveal(item)))
        self._divide_height()

    def resizeEvent(self, _: QResizeEvent) -> None:
        if not self._dragged:
            self._divide_height()

    def _keep_sizes(self) -> None:
        self._dragged = True

    def _divide_height(self, touched: MemorySection | None = None) -> None:
        """Divide the height again. The tabs are small while they are empty, and otherwise tall enough to read."""
        self._dragged = False
        on_evidence = self._tabs.currentWidget() is self._evidence
        showing = not on_evidence or self._evidence.currentIndex() > 0
        self._tabs.setMinimumHeight(_LEAST_EVIDENCE - 60 if showing else _BLANK)
        least = max(_LEAST_EVIDENCE, self.height() * 0.5) if on_evidence else max(_LEAST_OTHER, self.height() * 0.8)
        spare = max(self.height() - (least if showing else _BLANK) - 2 * HEADING_HEIGHT, 0)
        self._fold_to_fit(int(spare // _ROOM_FOR_ONE) if showing else 2, touched)
        spare = max(spare, _ROOM_FOR_ONE * 1.5 if touched and not on_evidence else 0)
        weights = (0.62 if self.memory.is_open else 0, 0.38 if self.todos.is_open else 0)
        below = [HEADING_HEIGHT + round(spare * weight / (sum(weights) or 1)) for weight in weights]
        self._panes.setSizes([self.height() - sum(below) - 2, *below])

    def _fold_to_fit(self, room: int, touched: MemorySection | None) -> None:
        """Fold lists until there is room for those that are open, and unfold them again when there is more."""
        sections = [self.memory, self.todos]
        if touched is self.todos or (touched is None and self.todos.list.hasFocus()):
            sections.reverse()
        self._auto_collapsed -= {touched}
        wanted = [each for each in sections if each.is_open or each in self._auto_collapsed]
        # A list that the analyst has just opened stays open.
        kept = wanted[: max(room, 1 if touched and touched.is_open else 0)]
        self._auto_collapsed = set(wanted) - set(kept)
        for section in wanted:
            with QSignalBlocker(section):
                section.fold(section not in kept)

    def _show_message(self, text: str, tone: str) -> None:
        self._message.set_text(text, tone)
        self._undo.setVisible(self.memory_actions.undoable is not None)
        self._notice.setVisible(bool(text))

    async def _reveal(self, item: str) -> None:
        if case := self._session.case:
            found = await CaseMemory(self._session.workspace, case).get(item)
            if case is self._session.case:
                (self.todos if isinstance(found, Todo) else self.memory).reveal(item)
