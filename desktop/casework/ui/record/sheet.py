"""The scrolling part of the Record pane, with a place for everything that a record can have."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from casework.ui.record.blocks import FoldedPart, TextBlock
from casework.ui.record.rows import RowList, SheetRow
from casework.ui.widgets.controls import STRETCH, Item, Label, button, column, frame, row


class TitledRows(QFrame):
    """A list of rows under a heading. Both are hidden while there are no rows."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.list = RowList(title)
        self.setLayout(column(_inset(Label(title, "strong")), self.list, spacing=4, margins=(0, 6, 0, 0)))
        self.hide()

    def present(self, rows: Iterable[SheetRow]) -> None:
        self.list.present(rows := list(rows))
        self.setVisible(bool(rows))


class RecordSheet(QScrollArea):
    """Holds the widgets, in the order in which they are read. Each hides itself while it is empty."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Record")
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would change the width, and with it the height of every wrapped text.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.verticalScrollBar()
        bar.setEnabled(False)
        bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
        self.summary, self.alerts = RowList("Summary"), RowList("Alerts")
        self.marks, self.fields = RowList("Tags and comments"), RowList("Fields")
        self.command_title, self.decode = Label("Command", tone="muted"), button("Decode", role="link")
        self.command_bar = _inset(self.command_title, STRETCH, self.decode)
        self.command = TextBlock("Command", 6)
        self.decoded_title, self.decoded = Label(tone="muted", wrap=True), TextBlock("Decoded text", 18)
        self.decoded_bar = _inset(self.decoded_title)
        self.warnings, self.body = RowList("Warnings about the mail"), TextBlock("Text of the mail", 18, mono=False)
        self.attachments, self.links = TitledRows("Attachments"), TitledRows("Links")
        self.headers = TextBlock("Headers", 24)
        self.headers_part = FoldedPart(self.headers)
        self.tree, self.logon = TitledRows("Process tree"), TitledRows("Logon")
        self.copies, self.citing = TitledRows("The same record elsewhere"), TitledRows("Cited by")
        self.own_fields, self.original = RowList("All fields"), TextBlock("The original", 30)
        self.own_part, self.original_part = FoldedPart(self.own_fields), FoldedPart(self.original)
        layout = column(
            *(self.summary, self.alerts, self.marks, self.fields),
            *(self.command_bar, self.command, self.decoded_bar, self.decoded),
            *(self.warnings, self.body, self.attachments, self.links, self.tree, self.logon, self.copies),
            *(self.headers_part, self.own_part, self.original_part, self.citing, STRETCH),
            spacing=6,
            margins=(12, 8, 4, 12),
        )
        self.setWidget(frame(layout))
        self.lists = self.findChildren(RowList)
        for each in self.lists:
            each.reached.connect(partial(self._reveal, each))

    def forget(self) -> None:
        """Remove all text, including that of folded parts."""
        for part in self.findChildren(FoldedPart):
            part.present("", lambda: None)
        for titled in self.findChildren(TitledRows):
            titled.present(())
        for each in self.lists:
            each.present(())
        for block in self.findChildren(TextBlock):
            block.present("")
        self.command_bar.hide()
        self.decoded_bar.hide()

    def _reveal(self, rows: RowList, point: QPoint) -> None:
        at = rows.mapTo(self.widget() or self, point)
        self.ensureVisible(0, at.y(), 0, 30)


def _inset(*items: Item) -> QWidget:
    """Return items in a row that begins where the text of a list does."""
    return frame(row(*items, margins=(4, 0, 4, 0)))
