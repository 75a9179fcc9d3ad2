"""Save the unsent text of each conversation, so that it survives a change of view, a restart and a crash."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from casework.ui.session import WindowSession
from casework.workspace.ui_state import UiStateStore

_SAVE_AFTER_MS = 700


class DraftKeeper:
    """Saves the composer's text shortly after each change, and restores it when its conversation is shown."""

    def __init__(self, session: WindowSession, field: QPlainTextEdit) -> None:
        self._session, self._field = session, field
        self._ui_state = UiStateStore(session.workspace.home)
        self._conversation_ref = session.conversation_ref
        self._held: dict[Path | None, dict[str, str]] = {}
        self._timer = QTimer(field, singleShot=True, interval=_SAVE_AFTER_MS)
        self._timer.timeout.connect(self.save)
        self._restore()
        field.textChanged.connect(self._timer.start)
        session.moved.connect(self._follow)
        session.rewritten.connect(self._forget)

    def save(self) -> None:
        self._keep(self._field.toPlainText())

    def _keep(self, text: str) -> None:
        self._timer.stop()
        drafts, key = self._of_case(), self._conversation_ref.conversation or ""
        if drafts.get(key, "") != text:
            drafts[key] = text
            self._ui_state.keep_drafts(self._conversation_ref.folder, drafts)

    def _of_case(self) -> dict[str, str]:
        if (folder := self._conversation_ref.folder) not in self._held:
            self._held[folder] = self._ui_state.drafts(folder)
        return self._held[folder]

    def _follow(self) -> None:
        goes_along = self._session.same_page
        self._keep("" if goes_along else self._field.toPlainText())
        self._conversation_ref = self._session.conversation_ref
        if goes_along:
            self.save()
        else:
            self._restore()

    def _restore(self) -> None:
        self._field.setPlainText(self._of_case().get(self._conversation_ref.conversation or "", ""))
        self._field.moveCursor(QTextCursor.MoveOperation.End)

    def _forget(self) -> None:
        """Drop the cached drafts. A redaction has removed the saved ones, and they must not be written back."""
        self._held.pop(self._conversation_ref.folder, None)
