"""The base class of a tab that shows case memory."""

from collections.abc import Callable
from functools import partial
from itertools import chain, repeat

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from casework.records.errors import CaseworkError
from casework.records.memory import NOUNS, MemoryEntry, MemoryItem
from casework.ui.memory.card import CardAction
from casework.ui.memory.editor import add_item, edit_item
from casework.ui.memory.flow_layout import FlowItem
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, Label, button, column, frame, row
from casework.workspace.memory import CaseMemory, citations


class MemoryTab(QWidget):
    """A tab that reloads when the case's memory changes, but only while it is visible."""

    def __init__(self, session: WindowSession, name: str, empty_text: tuple[str, str], first: type[MemoryItem]) -> None:
        """Set up the tab.

        While it is empty, it shows the two lines of `empty_text` and offers to add a `first` item.
        """
        super().__init__()
        self.setAccessibleName(name)
        self.session = session
        self._case = session.case
        self._seen = self._round = 0
        self._stale = self._unchecked = self._busy = False
        self.content = QWidget()
        self.setFocusProxy(self.content)
        lines = Label(empty_text[0], "strong"), Label(empty_text[1], tone="muted", wrap=True)
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        offer = row(STRETCH, button(f"Add {NOUNS[first]}…", lambda: self.add(first)), STRETCH)
        self._empty_page = frame(column(STRETCH, *lines, offer, STRETCH, STRETCH, spacing=10, margins=(40, 16, 40, 16)))
        self.setLayout(column(self.content, self._empty_page))
        self.content.hide()
        self._empty_page.hide()
        session.moved.connect(self._move)
        session.changed.connect(self._check)
        session.rewritten.connect(self._reset)

    async def load(self, memory: CaseMemory) -> bool:
        """Read the memory and show it. Return whether there was anything to show."""
        raise NotImplementedError

    def forget(self) -> None:
        """Clear everything that belongs to the case that was shown."""
        raise NotImplementedError

    def refresh(self) -> None:
        self._stale = True
        self._check()

    def showEvent(self, _: QShowEvent) -> None:
        self.refresh()

    def add(self, kind: type[MemoryItem], start: MemoryEntry | None = None) -> None:
        self.session.tasks.start(add_item(self, self.session, kind, start))

    def edit(self, item: MemoryItem) -> None:
        self.session.tasks.start(edit_item(self, self.session, item))

    def change(self, item: MemoryItem, entry: MemoryEntry) -> None:
        async def run(memory: CaseMemory) -> None:
            await memory.edit(item, entry, self.session.conversation)
            self.session.catch_up()

        if self._case:
            self.session.tasks.start(run(CaseMemory(self.session.workspace, self._case)))

    def evidence_of(self, item: MemoryItem) -> tuple[list[FlowItem], list[CardAction]]:
        """Return a chip for each citation of an item, and a keyboard command for each."""
        chips, commands = [], []
        for cited, key in zip(citations(item), chain("E23456789", repeat("")), strict=False):
            show = partial(self.session.evidence_wanted.emit, cited.evidence, cited.first, cited.last)
            chips.append(FlowItem(str(cited), "chip", "accent", "Show this evidence", show))
            commands.append(CardAction(f"Go to {cited}", show, key))
        return chips, commands

    def _move(self) -> None:
        if self.session.case is not self._case:
            self._reset()

    def _reset(self) -> None:
        """Clear the tab and reload it, after a change of case or a redaction.

        A hidden tab does not reload, so without this it would keep redacted text until it is next opened.
        """
        self._case = self.session.case
        self._round += 1
        self.content.hide()
        self.forget()
        self.refresh()

    def _check(self) -> None:
        # A running load is not cancelled. Otherwise the tab would show nothing while a turn keeps writing.
        self._unchecked = True
        if self.isVisible() and not self._busy:
            self._busy = True
            self.session.tasks.start(self._catch_up())

    async def _catch_up(self) -> None:
        try:
            while self._unchecked and self.isVisible():
                await self._read()
        finally:
            self._busy = False

    async def _read(self) -> None:
        case, began, stale, filled = self._case, self._round, self._stale, False
        self._stale = self._unchecked = False
        try:
            if case is not None:
                memory = CaseMemory(self.session.workspace, case)
                if not stale:
                    self._seen, written = await memory.changed_after(self._seen)
                    if not written:
                        return
                self._seen = case.head().seq
                filled = await self.load(memory)
        except CaseworkError:
            if began == self._round:
                raise
        if began == self._round:
            self._empty_page.setVisible(not filled)
            self.content.setVisible(filled)
        else:
            self.forget()


def zoom_buttons(zoom: Callable[[float], None], factor: float) -> tuple[QPushButton, QPushButton]:
    out, closer = button("−", lambda: zoom(1 / factor), "small"), button("+", lambda: zoom(factor), "small")
    for made, name in ((out, "Zoom out"), (closer, "Zoom in")):
        made.setAccessibleName(name)
        made.setToolTip(name)
    return out, closer
