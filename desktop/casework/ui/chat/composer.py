"""Where the analyst types, attaches files and switches integrations."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit

from casework.records.errors import CaseworkError
from casework.ui.case_actions import CaseActions
from casework.ui.chat.completion import Completion
from casework.ui.chat.meter import Meter
from casework.ui.chat.toggles import Toggles
from casework.ui.kit.controls import STRETCH, button, column, menu_button, restyle, row
from casework.ui.session import Session, Spot

_MOST_LINES = 9


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class _Input(QPlainTextEdit):
    submitted = Signal()
    files_pasted = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        restyle(self, role="bare")
        self.setAccessibleName("Question")
        self.setPlaceholderText("Ask about this case, or type / for commands")
        self.setTabChangesFocus(True)
        # A drop falls through to the window, which attaches it.
        self.setAcceptDrops(False)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif enter:
            self.submitted.emit()
        else:
            super().keyPressEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if paths := dropped_paths(source):
            self.files_pasted.emit(paths)
        else:
            super().insertFromMimeData(source)

    def _fit(self) -> None:
        lines = min(max(int(self.document().size().height()), 1), _MOST_LINES)
        self.setFixedHeight(lines * 18 + 16)


class Composer(QFrame):
    def __init__(self, session: Session, actions: CaseActions) -> None:
        super().__init__()
        restyle(self, role="composer")
        self._session, self._actions = session, actions
        self._spot = session.spot
        self._drafts: dict[Spot, str] = {}
        self.input = _Input()
        self.input.submitted.connect(self._send)
        self.input.files_pasted.connect(lambda paths: session.tasks.start(session.attach(paths)))
        self.input.textChanged.connect(self._update_send)
        self.completion = Completion(self.input, session.workspace.commands.listed)
        toggles = Toggles(session, lambda page: actions.start(partial(actions.open_settings, page)))
        self._send_button = button("Send", self._send, "primary")
        self._stop_button = button("Stop", lambda: session.tasks.start(session.stop()), "primary")
        attach = menu_button("Attach", self._fill_attach)
        controls = row(attach, toggles, STRETCH, Meter(session), self._send_button, self._stop_button)
        self.setLayout(column(self.completion, self.input, controls, spacing=4, margins=(10, 8, 10, 10)))
        self.setFocusProxy(self.input)
        session.moved.connect(self._swap_draft)
        session.changed.connect(self._update)
        self._update()

    def _send(self) -> None:
        text = self.input.toPlainText().strip()
        if text and not self._session.running:
            self.input.clear()
            self._session.tasks.start(self._ask(text))

    async def _ask(self, text: str) -> None:
        try:
            await self._session.ask(text)
        except CaseworkError:
            # The turn never began, so the question is in no record. Give it back.
            self.input.setPlainText(f"{text}\n{self.input.toPlainText()}".strip())
            raise

    def _swap_draft(self) -> None:
        left, self._spot = self._spot, self._session.spot
        if not self._session.same_page:
            self._drafts[left] = self.input.toPlainText()
            self.input.setPlainText(self._drafts.pop(self._spot, ""))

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
