"""What the analyst can say of a log that it does not say itself."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from casework.ui.kit.controls import Label, line_edit, row

_ORDERS = {"Dates as they show": "", "Day first": "day", "Month first": "month"}


class Assumptions(QWidget):
    changed = Signal()

    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__()
        self._texts = {
            "year": line_edit("Year", "Year that it ends in", "small"),
            "time_zone": line_edit("Time zone", "Time zone, as Europe/Berlin", "small"),
            "encoding": line_edit("Encoding", "Encoding, as windows-1252", "small"),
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
        """A year that is no number goes as it was typed, and the call says what is wrong with it."""
        typed = {name: field.text().strip() for name, field in self._texts.items()}
        typed["date_order"] = self._order.currentData()
        return {
            name: int(text) if name == "year" and text.isdecimal() else text for name, text in typed.items() if text
        }
