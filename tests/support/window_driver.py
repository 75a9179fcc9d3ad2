"""Drive the real window from a test with clicks, keys and drops, and read the text that it shows."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QPlainTextEdit, QPushButton, QTextEdit

from casework.ui.chat.text_view import AnswerView
from tests.support.case_driver import until

LEFT = Qt.MouseButton.LeftButton


class WindowDriver:
    def __init__(self, window, qtbot):
        self.window = window
        self.session = window.session
        self.qtbot = qtbot
        self.failures = []
        window.session.failed.connect(self.failures.append)

    def visible(self, kind, within=None):
        return [widget for widget in (within or self.window).findChildren(kind) if widget.isVisible()]

    def text(self, within=None):
        labels = [widget.text() for kind in (QLabel, QAbstractButton) for widget in self.visible(kind, within)]
        texts = [widget.toPlainText() for kind in (QTextEdit, QPlainTextEdit) for widget in self.visible(kind, within)]
        return "\n".join(labels + texts)

    async def sees(self, text, within=None):
        try:
            return await until(lambda: text in self.text(within))
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared in:\n{self.text(within)}") from None

    async def finds(self, kind, within=None):
        return (await until(lambda: self.visible(kind, within)))[-1]

    async def press(self, text, within=None):
        found = await until(
            lambda: [b for b in self.visible(QAbstractButton, within) if b.text() == text and b.isEnabled()]
        )
        self.qtbot.mouseClick(found[-1], LEFT, pos=QPoint(8, found[-1].height() // 2))

    def choose(self, button, *path):
        """Open the menu of the button whose text begins so, and pick an item by the start of each text."""
        (menu,) = [b.menu() for b in self.visible(QPushButton) if b.text().startswith(button) and b.menu()]
        menu.aboutToShow.emit()
        for text in path:
            (action,) = [action for action in menu.actions() if action.text().startswith(text)]
            menu = action.menu()
        action.trigger()

    def type(self, field, text, *, enter=False):
        self.qtbot.keyClicks(field, text)
        if enter:
            self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def ask(self, question):
        self.type(self.window.chat.composer.input, question, enter=True)

    async def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        how = (Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(500, 300), *how))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(500, 300), *how))
        await until(lambda: self.failures or (self.session.case and len(self.session.case.sources()) >= len(paths)))

    async def click_mark(self, text):
        """Click a citation chip, or a checked value, in the last answer."""

        def boxes():
            marks = [(a, m, box) for a in self.visible(AnswerView) for m, box in a.boxes()]
            return [(answer, box) for answer, mark, box in marks if getattr(mark, "value", str(mark)) == text]

        answer, box = (await until(boxes))[-1]
        self.qtbot.mouseClick(answer.viewport(), LEFT, pos=box.center().toPoint())

    async def click_row(self, text):
        sidebar = self.window.sidebar
        (index,) = await until(lambda: [index for index, row in enumerate(sidebar.rows) if row.text == text])
        self.qtbot.mouseClick(sidebar.viewport(), LEFT, pos=sidebar.visualItemRect(sidebar.item(index)).center())
