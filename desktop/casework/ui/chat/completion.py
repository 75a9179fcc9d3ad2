"""The list of commands, skills and server prompts that opens when the analyst types a slash."""

import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QHeaderView, QPlainTextEdit, QTreeWidget, QTreeWidgetItem

from casework.records.formatting import shortened, visible
from casework.records.workflows import CommandInfo
from casework.ui.widgets import theme
from casework.ui.widgets.controls import Label, as_tooltip, restyle

_ROWS, _ROW_HEIGHT, _ABOUT_HEIGHT = 7, 28, 42
_LONGEST_DESCRIPTION = 400


class CommandCompleter(QTreeWidget):
    """Suggests commands for the composer. It never takes the focus, and reads its keys with an event filter."""

    def __init__(self, field: QPlainTextEdit, commands: Callable[[], list[CommandInfo]]) -> None:
        super().__init__()
        restyle(self, role="completion")
        self.setAccessibleName("Commands")
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.header().setStretchLastSection(False)
        self.header().setMaximumSectionSize(200)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self._field, self._commands = field, commands
        self._offered: list[CommandInfo] = []
        # The list cuts a long description short, so the composer puts this label below it.
        self.about = Label(role="note", tone="muted", wrap=True)
        self.about.setContentsMargins(8, 4, 8, 4)
        # With room for two lines, the rows do not move with each key.
        self.about.setMinimumHeight(_ABOUT_HEIGHT)
        self.hide()
        field.textChanged.connect(self._update_matches)
        field.installEventFilter(self)
        self.itemClicked.connect(lambda *_: self._complete())

    def setVisible(self, shown: bool) -> None:
        super().setVisible(shown)
        self.about.setVisible(shown)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self.isVisible()):
            return False
        key, at = event.key(), self.currentIndex().row()
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._choose((at + (1 if key == Qt.Key.Key_Down else -1)) % len(self._offered))
        elif key == Qt.Key.Key_Escape:
            self.hide()
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # If the full name is already typed, Enter sends it.
            if key != Qt.Key.Key_Tab and self._field.toPlainText() == f"/{self._offered[at].name}":
                return False
            self._complete()
        else:
            return False
        return True

    def _update_matches(self) -> None:
        typed = re.fullmatch(r"/([\w:.-]*)", self._field.toPlainText().lower())
        found = [each for each in self._commands() if typed[1] in each.name.lower()] if typed else []
        self._offered = sorted(found, key=lambda each: typed is None or not each.name.lower().startswith(typed[1]))
        self.clear()
        for each in self._offered:
            texts = (f"/{each.name} {each.arguments}", " ".join(each.description.split()), each.origin)
            item = QTreeWidgetItem(self, [visible(shortened(text, 200)) for text in texts])
            item.setFont(0, theme.font(12, mono=True))
            item.setForeground(2, QColor(theme.colour("muted")))
            item.setToolTip(1, as_tooltip(each.description))
        self._choose(0)
        self.setFixedHeight(min(len(found), _ROWS) * _ROW_HEIGHT + 8)
        self.setVisible(bool(found))

    def _choose(self, index: int) -> None:
        for each in self._offered[index : index + 1]:
            text = f"/{each.name} {each.arguments} · {each.description}"
            self.about.set_text(shortened(" ".join(text.split()), _LONGEST_DESCRIPTION))
        self.setCurrentIndex(self.model().index(index, 0))

    def _complete(self) -> None:
        self._field.setPlainText(f"/{self._offered[self.currentIndex().row()].name} ")
        self._field.moveCursor(QTextCursor.MoveOperation.End)
        self._field.setFocus()
