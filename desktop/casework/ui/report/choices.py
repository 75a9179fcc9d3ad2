"""The lists in which the analyst ticks and orders the report's sections and findings."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QLayout, QListWidget, QListWidgetItem, QWidget

from casework.ui.widgets.controls import STRETCH, Label, as_tooltip, button, restyle, row

ROW_HEIGHT = 23
_KEY = Qt.ItemDataRole.UserRole
_MOVES = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class ReportChoice(Struct, frozen=True):
    """One row of a `ChoiceList`."""

    key: str
    text: str
    is_on: bool
    tooltip: str = ""


class ChoiceList(QListWidget):
    """Rows with a tick each. They are moved by dragging, with Alt+Up and Alt+Down, or with the arrows in `heading`."""

    ticked = Signal()
    reordered = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        restyle(self, role="columns")
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self._shown: Sequence[ReportChoice] = ()
        self.itemChanged.connect(self.ticked)
        self.model().rowsMoved.connect(self.reordered)

    @property
    def order(self) -> tuple[str, ...]:
        return tuple(self.item(index).data(_KEY) for index in range(self.count()))

    @property
    def off(self) -> tuple[str, ...]:
        states = (self.item(index).checkState() for index in range(self.count()))
        return tuple(key for key, state in zip(self.order, states, strict=True) if state != Qt.CheckState.Checked)

    @property
    def selected(self) -> str:
        return self.order[self.currentRow()] if self.currentRow() >= 0 else ""

    def heading(self, *more: QWidget) -> QLayout:
        """Return a row with the list's name, and the buttons that move the selected row."""
        arrows = [button(sign, partial(self._move, step), "arrow") for sign, step in (("↑", -1), ("↓", 1))]
        for arrow, direction in zip(arrows, ("up", "down"), strict=True):
            arrow.setAccessibleName(f"Move {direction} in {self.accessibleName()}")
            arrow.setToolTip(as_tooltip(f"Move the selected row {direction} (Alt+{direction.capitalize()})"))
            arrow.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return row(Label(self.accessibleName(), "strong"), STRETCH, *more, *arrows, spacing=4)

    def present(self, choices: Sequence[ReportChoice]) -> None:
        """Show these rows, and keep the selection and the scroll position."""
        is_shown = self.order == tuple(x.key for x in choices) and self.off == tuple(
            x.key for x in choices if not x.is_on
        )
        if is_shown and choices == self._shown:
            return
        self._shown, selected, position = choices, self.selected, self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        for choice in choices:
            item = QListWidgetItem(choice.text, self)
            item.setData(_KEY, str(choice.key))
            item.setSizeHint(QSize(0, ROW_HEIGHT))
            item.setToolTip(as_tooltip(choice.tooltip))
            item.setCheckState(Qt.CheckState.Checked if choice.is_on else Qt.CheckState.Unchecked)
            if choice.key == selected:
                self.setCurrentItem(item)
        self.blockSignals(False)
        self.verticalScrollBar().setValue(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _MOVES.get(Qt.Key(event.key()))
        if step and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._move(step)
        else:
            super().keyPressEvent(event)

    def _move(self, step: int) -> None:
        index, root = self.currentRow(), self.rootIndex()
        if index >= 0 and 0 <= index + step < self.count():
            # The destination is the row before which it is put.
            self.model().moveRow(root, index, root, index + step + (step > 0))
