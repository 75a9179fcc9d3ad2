"""The box where the analyst types a question, attaches files and switches integrations on or off."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit

from casework.records.errors import CaseworkError
from casework.ui.case_actions import CaseActions
from casework.ui.chat.completion import CommandCompleter
from casework.ui.chat.drafts import DraftKeeper
from casework.ui.chat.integrations_menu import IntegrationsMenu
from casework.ui.chat.meter import ContextMeter
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, ElidedLabel, button, column, frame, menu_button, restyle, row

_MOST_LINES = 9
_EDITING = "You are editing your last question. The original stays in the record."


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class _Input(QPlainTextEdit):
    submitted = Signal()
    escaped = Signal()
    paged = Signal(int)
    files_pasted = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        restyle(self, role="bare")
        self.setAccessibleName("Question")
        self.setPlaceholderText("Ask about this case, or type / for commands")
        self.setTabChangesFocus(True)
        # The main window handles drops, and attaches the files.
        self.setAcceptDrops(False)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.blockCountChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif enter:
            self.submitted.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.paged.emit(-1 if event.key() == Qt.Key.Key_PageUp else 1)
        else:
            super().keyPressEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if paths := dropped_paths(source):
            self.files_pasted.emit(paths)
        else:
            super().insertFromMimeData(source)

    def _fit(self) -> None:
        lines = min(max(int(self.document().size().height()), self.blockCount()), _MOST_LINES)
        self.setFixedHeight(lines * 18 + 16)


class Composer(QFrame):
    """The question field with its controls: Attach, Integrations, the context meter, Send and Stop."""

    def __init__(self, session: WindowSession, actions: CaseActions) -> None:
        super().__init__()
        restyle(self, role="composer")
        self._session, self._actions = session, actions
        # The turn whose question is being edited.
        self._replacing: str | None = None
        self._before_editing = ""
        self.input = _Input()
        self.drafts = DraftKeeper(session, self.input)
        self._editing = frame(
            row(ElidedLabel(_EDITING, tone="accent"), STRETCH, button("Cancel", self._stop_editing, "link"))
        )
        self._editing.hide()
        self.input.escaped.connect(self._stop_editing)
        self.input.submitted.connect(self._send)
        self.input.files_pasted.connect(lambda paths: session.tasks.start(session.attach(paths)))
        self.input.textChanged.connect(self._update_send)
        self.completion = CommandCompleter(self.input, session.workspace.commands.listed)
        toggles = IntegrationsMenu(session, lambda tab: actions.start(partial(actions.open_settings, tab)))
        self._send_button = button("Send", self._send, "primary")
        self._stop_button = button("Stop", lambda: session.tasks.start(session.stop()), "primary")
        attach = menu_button("Attach", self._fill_attach)
        controls = row(attach, toggles, STRETCH, ContextMeter(session), self._send_button, self._stop_button)
        parts = self.completion, self.completion.about, self._editing, self.input, controls
        self.setLayout(column(*parts, spacing=4, margins=(10, 8, 10, 10)))
        self.setFocusProxy(self.input)
        session.moved.connect(self._leave_editing)
        session.edit_wanted.connect(self._edit)
        session.changed.connect(self._update)
        self._update()

    def _send(self) -> None:
        text = self.input.toPlainText().strip()
        if text and not self._session.running:
            self.input.clear()
            self._session.tasks.start(self._ask(text, self._replacing))
            self._stop_editing()
            self.drafts.save()

    async def _ask(self, text: str, replacing: str | None) -> None:
        try:
            await self._session.ask(text, replacing)
        except CaseworkError:
            # The turn never began, so the question was not saved. Put it back in the field.
            self.input.setPlainText(f"{text}\n{self.input.toPlainText()}".strip())
            raise

    def add(self, text: str) -> None:
        """Add text below what is already typed, unless the field contains it already."""
        if text not in self.input.toPlainText():
            self.input.appendPlainText(text)
        self.input.moveCursor(QTextCursor.MoveOperation.End)
        self.input.setFocus()

    def _edit(self, question: str, replacing: str | None) -> None:
        """Put an earlier question in the field. If it replaces a turn, set the draft aside until editing ends."""
        if replacing:
            self._stop_editing()
            self._replacing, self._before_editing = replacing, self.input.toPlainText()
            self.input.clear()
            self._editing.show()
        self.add(question)

    def _stop_editing(self) -> None:
        if self._replacing:
            self.input.setPlainText(self._before_editing)
            self._leave_editing()

    def _leave_editing(self) -> None:
        self._replacing = None
        self._editing.hide()

    def _update(self) -> None:
        running = self._session.running
        self._send_button.setVisible(not running)
        self._stop_button.setVisible(running)
        self._update_send()

    def _update_send(self) -> None:
        self._send_button.setEnabled(not self.input.document().isEmpty())

    def _fill_attach(self, menu: QMenu) -> None:
        self._actions.offer(menu, "Files…", self._actions.attach)
        self._actions.offer(menu, "A folder…", partial(self._actions.attach, folder=True))
