"""The filter bar and the parsing options of the table window."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from casework.records.formatting import shortened, visible
from casework.records.logs import OPERATORS, ColumnCondition
from casework.ui.widgets.controls import STRETCH, Label, as_tooltip, button, clear_layout, column, line_edit, row

_ORDERS = {"Detect the date order": "", "Day first": "day", "Month first": "month"}


class FilterBar(QWidget):
    """A row of controls that adds a filter, and a chip for each active filter."""

    added = Signal(object)
    removed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.column, self.test = QComboBox(), QComboBox()
        self.column.setAccessibleName("Column to filter")
        self.column.setFixedWidth(180)
        self.test.setAccessibleName("Test")
        self.test.addItems(list(OPERATORS))
        self.value = line_edit("Value", "Type a value and press Enter, or right-click a cell")
        self.test.currentTextChanged.connect(lambda test: self.value.setEnabled("{1}" in OPERATORS[test]))
        self.value.returnPressed.connect(self._add)
        self._chips = row(spacing=6)
        self.setLayout(column(row(self.column, self.test, self.value, button("Filter", self._add)), self._chips))

    def present(self, columns: Sequence[str], conditions: Sequence[ColumnCondition]) -> None:
        chosen = self.column.currentData() or "raw"
        self.column.clear()
        for name in columns:
            self.column.addItem(visible(name), name)
        self.column.setCurrentIndex(max(0, self.column.findData(chosen)))
        clear_layout(self._chips)
        for condition in conditions:
            chip = button(f"{shortened(condition.sentence, 36)}  ✕", partial(self.removed.emit, condition), "chip")
            chip.setAccessibleName(f"Remove the filter {visible(condition.sentence)}")
            chip.setToolTip(as_tooltip(condition.sentence))
            self._chips.addWidget(chip)
        self._chips.addLayout(row(STRETCH), 1)

    def _add(self) -> None:
        value = self.value.text().strip() if self.value.isEnabled() else ""
        if self.column.count() and (value or not self.value.isEnabled()):
            self.value.clear()
            self.added.emit(ColumnCondition(self.column.currentData(), self.test.currentText(), value))


class ParseOptionsForm(QWidget):
    """Fields for the year, time zone, encoding and date order with which a log is read."""

    changed = Signal()

    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__()
        self._texts = {
            "year": line_edit("Year", "Year of the last entry", "small"),
            "time_zone": line_edit("Time zone", "Time zone, such as Europe/Berlin", "small"),
            "encoding": line_edit("Encoding", "Encoding, such as windows-1252", "small"),
        }
        for name, field in self._texts.items():
            field.setText(str(given.get(name, "")))
            field.returnPressed.connect(self.changed)
        self._order = QComboBox()
        self._order.setProperty("role", "small")
        self._order.setAccessibleName("Order of dates")
        for text, order in _ORDERS.items():
            self._order.addItem(text, order)
        self._order.setCurrentIndex(max(0, self._order.findData(given.get("date_order"))))
        self._order.activated.connect(self.changed)
        self.setLayout(row(Label("Read with", tone="muted"), *self._texts.values(), self._order))

    @property
    def arguments(self) -> dict[str, Any]:
        """Return the options as tool arguments. A year that is not a number is passed on for the tool to reject."""
        typed = {name: field.text().strip() for name, field in self._texts.items()}
        typed["date_order"] = self._order.currentData()
        return {
            name: int(text) if name == "year" and text.isdecimal() else text for name, text in typed.items() if text
        }
