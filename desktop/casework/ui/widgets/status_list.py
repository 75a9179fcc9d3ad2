"""The list that settings pages show beside a form."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QLayout, QTreeWidget, QTreeWidgetItem

from casework.records.formatting import visible
from casework.ui.widgets import theme
from casework.ui.widgets.controls import column, restyle, row

# A name, its state, and the tone of the state.
Entry = tuple[str, str, str]


def list_with_details(status_list: "StatusList", buttons: QLayout, details: QLayout) -> QLayout:
    layout = row(column(status_list, buttons), spacing=16)
    layout.addLayout(details, 1)
    return layout


class StatusList(QTreeWidget):
    """A short list of names, each with a word for its state. One of them can be selected."""

    # Emitted when the analyst selects a row, and not by `present`.
    picked = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        restyle(self, role="boxed")
        self.setAccessibleName(name)
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setFixedWidth(230)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.currentItemChanged.connect(lambda *_: self.picked.emit())

    def present(self, entries: Sequence[Entry], chosen: int) -> None:
        self.blockSignals(True)
        self.clear()
        for name, state, tone in entries:
            item = QTreeWidgetItem(self, [visible(name), state])
            item.setForeground(1, theme.colour(tone))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setCurrentIndex(self.model().index(chosen, 0))
        self.blockSignals(False)
