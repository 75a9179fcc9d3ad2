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
        self._cache: dict[Path | None, dict[str, str]] = {}
        self._timer = QTimer(field, singleShot=True, interval=_SAVE_AFTER_MS)
        self._timer.timeout.connect(self.save)
        self._restore()
        field.textChanged.connect(self._timer.start)
        session.moved.connect(self._switch_conversation)
        session.rewritten.connect(self._drop_cache)

    def save(self) -> None:
        self._store(self._field.toPlainText())

    def _store(self, text: str) -> None:
        self._timer.stop()
        drafts, key = self._case_drafts(), self._conversation_ref.conversation or ""
        if drafts.get(key, "") != text:
            drafts[key] = text
            self._ui_state.keep_drafts(self._conversation_ref.folder, drafts)

    def _case_drafts(self) -> dict[str, str]:
        if (folder := self._conversation_ref.folder) not in self._cache:
            self._cache[folder] = self._ui_state.drafts(folder)
        return self._cache[folder]

    def _switch_conversation(self) -> None:
        keep_text = self._session.same_page
        self._store("" if keep_text else self._field.toPlainText())
        self._conversation_ref = self._session.conversation_ref
        if keep_text:
            self.save()
        else:
            self._restore()

    def _restore(self) -> None:
        self._field.setPlainText(self._case_drafts().get(self._conversation_ref.conversation or "", ""))
        self._field.moveCursor(QTextCursor.MoveOperation.End)

    def _drop_cache(self) -> None:
        """Drop the cached drafts. A redaction has removed the saved ones, and they must not be written back."""
        self._cache.pop(self._conversation_ref.folder, None)
