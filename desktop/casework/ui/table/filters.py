"""The row that adds a filter, and the filters that are on."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from casework.records.logs import TESTS, Condition
from casework.records.wording import shortened, visible
from casework.ui.kit.controls import STRETCH, as_tip, button, column, empty, line_edit, row


class Filters(QWidget):
    added = Signal(object)
    removed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.column, self.test = QComboBox(), QComboBox()
        self.column.setAccessibleName("Column to filter")
        self.column.setFixedWidth(180)
        self.test.setAccessibleName("Test")
        self.test.addItems(list(TESTS))
        self.value = line_edit("Value", "Type a value and press Enter, or right-click a cell")
        self.test.currentTextChanged.connect(lambda test: self.value.setEnabled("{1}" in TESTS[test]))
        self.value.returnPressed.connect(self._add)
        self._chips = row(spacing=6)
        self.setLayout(column(row(self.column, self.test, self.value, button("Filter", self._add)), self._chips))

    def present(self, columns: Sequence[str], conditions: Sequence[Condition]) -> None:
        chosen = self.column.currentData() or "raw"
        self.column.clear()
        for name in columns:
            self.column.addItem(visible(name), name)
        self.column.setCurrentIndex(max(0, self.column.findData(chosen)))
        empty(self._chips)
        for condition in conditions:
            chip = button(f"{shortened(condition.sentence, 36)}  ✕", partial(self.removed.emit, condition), "chip")
            chip.setAccessibleName(f"Remove the filter {visible(condition.sentence)}")
            chip.setToolTip(as_tip(condition.sentence))
            self._chips.addWidget(chip)
        self._chips.addLayout(row(STRETCH), 1)

    def _add(self) -> None:
        value = self.value.text().strip() if self.value.isEnabled() else ""
        if self.column.count() and (value or not self.value.isEnabled()):
            self.value.clear()
            self.added.emit(Condition(self.column.currentData(), self.test.currentText(), value))
