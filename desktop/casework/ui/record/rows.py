"""A list of painted rows that is as tall as its content. A widget for each row would be too slow to rebuild."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
    QTextLayout,
    QTextOption,
)
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from casework.records.detection import RuleLevel
from casework.records.formatting import shortened, visible
from casework.ui.record.actions import copy_value
from casework.ui.widgets import theme
from casework.ui.widgets.controls import as_tooltip, restyle
from casework.ui.widgets.levels import level_colours
from casework.ui.widgets.row_menu import on_row_menu

_Index = QModelIndex | QPersistentModelIndex
_PAD, _GAP, _INDENT, _DEEPEST = 4, 10, 14, 8
_LONGEST, _LONGEST_LABEL = 320, 80


@dataclass(frozen=True)
class SheetRow:
    """One row: a label or a badge, then a text, with a quieter note below it."""

    text: str
    label: str = ""
    note: str = ""
    # A badge has the colours of `level`, or else of the accent.
    badge: str = ""
    level: RuleLevel | None = None
    tone: str = "text"
    mono: bool = False
    # Whether a long text is shown in full, or else cut to one line.
    whole: bool = False
    one_line: bool = False
    # In a tree: how far down it is, and whether it is the record that is shown.
    depth: int = 0
    is_current: bool = False
    # The field and the whole value that its menu is for.
    value: tuple[str, str] | None = None
    action: Callable[[], object] | None = field(default=None, compare=False)


class RowList(QListWidget):
    """Shows rows. A click or Enter runs a row's action, or else asks for the menu of its value."""

    # The field, the value, and where on the screen the menu belongs.
    menu_wanted = Signal(str, str, QPoint)
    # A point of this list that the keyboard has moved to.
    reached = Signal(QPoint)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows: Sequence[SheetRow] = ()
        self.setAccessibleName(name)
        restyle(self, role="sheet")
        self.setItemDelegate(painter := _RowPainter(self))
        self._painter = painter
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)
        self.setMouseTracking(True)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.itemClicked.connect(self._activate)
        self.currentItemChanged.connect(self._follow)
        on_row_menu(self, lambda at: self._offer_menu(self.itemAt(at)))
        self.hide()

    def present(self, rows: Sequence[SheetRow]) -> None:
        """Show these rows, or hide the list if there are none."""
        unchanged, self.rows = list(rows) == list(self.rows), rows
        if unchanged:
            return
        self.clear()
        for row in rows:
            item = QListWidgetItem(self)
            said = ", ".join(filter(None, (row.label, row.badge, shortened(row.text, _LONGEST), row.note)))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, visible(said))
            item.setToolTip(as_tooltip(row.text) if row.one_line or len(row.text) > _LONGEST else "")
        self.setVisible(bool(rows))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != self._painter.width:
            self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.currentItem()
        at_end = {Qt.Key.Key_Up.value: 0, Qt.Key.Key_Down.value: self.count() - 1}.get(event.key()) == self.currentRow()
        if item and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._activate(item)
        elif item and event.matches(QKeySequence.StandardKey.Copy):
            row = self.rows[self.row(item)]
            copy_value(row.value[1] if row.value else row.text)
        elif at_end:
            self.focusNextPrevChild(event.key() == Qt.Key.Key_Down)
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        heights = self._painter.lay_out(self.rows, self.viewport().width())
        for number, height in enumerate(heights):
            self.item(number).setSizeHint(QSize(1, height))
        self.setFixedHeight(sum(heights))

    def _follow(self, item: QListWidgetItem | None) -> None:
        if item and self.hasFocus():
            self.reached.emit(self.visualItemRect(item).center())

    def _activate(self, item: QListWidgetItem) -> None:
        if action := self.rows[self.row(item)].action:
            action()
        else:
            self._offer_menu(item)

    def _offer_menu(self, item: QListWidgetItem | None) -> None:
        if item and (value := self.rows[self.row(item)].value):
            corner = self.visualItemRect(item).bottomLeft() + QPoint(self._painter.label_width, 0)
            self.menu_wanted.emit(*value, self.viewport().mapToGlobal(corner))


class _RowPainter(QStyledItemDelegate):
    def __init__(self, parent: RowList) -> None:
        super().__init__(parent)
        self.width = self.label_width = 0
        # For each row: its texts, each with its place and its colour.
        self._placed: list[tuple[SheetRow, list[tuple[QTextLayout, QPointF, str]]]] = []

    def lay_out(self, rows: Sequence[SheetRow], width: int) -> list[int]:
        """Place the texts of these rows, and return the height of each row."""
        plain, small, mono = theme.font(), theme.font(12), theme.font(12, mono=True)
        widest = max((QFontMetrics(plain).horizontalAdvance(row.label[:_LONGEST_LABEL]) for row in rows), default=0)
        self.width, self.label_width, self._placed = width, min(widest + 2, int(width * 0.4)), []
        heights = []
        for row in rows:
            left, texts, bottom = _PAD + min(row.depth, _DEEPEST) * _INDENT, [], 0.0
            if row.label:
                label, bottom = _wrapped(shortened(row.label, _LONGEST_LABEL), plain, self.label_width)
                texts.append((label, QPointF(left, _PAD), "muted"))
                left += self.label_width + _GAP
            left += _badge_width(row.badge) + 8 if row.badge else 0
            top = 0.0
            for text, font, tone in ((row.text, mono if row.mono else plain, row.tone), (row.note, small, "muted")):
                if row.one_line:
                    text = QFontMetrics(font).elidedText(visible(text), Qt.TextElideMode.ElideRight, width - left - 8)
                if text:
                    layout, height = _wrapped(
                        text if row.whole else shortened(text, _LONGEST), font, width - left - _PAD
                    )
                    texts.append((layout, QPointF(left, _PAD + top), tone))
                    top += height
            self._placed.append((row, texts))
            heights.append(round(max(top, bottom, 16)) + 2 * _PAD)
        return heights

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        row, texts = self._placed[index.row()]
        box, state = QRectF(option.rect), option.state
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        pointed = state & QStyle.StateFlag.State_MouseOver and (row.action or row.value)
        painter.setPen(theme.colour("accent") if state & QStyle.StateFlag.State_HasFocus else Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("accent_soft" if row.is_current else "panel" if pointed else "page"))
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        if row.depth:
            x, y = box.left() + _PAD + min(row.depth, _DEEPEST) * _INDENT - 10.5, box.top() + _PAD + 8.5
            painter.setPen(theme.colour("muted"))
            painter.drawPolyline([QPointF(x, y - 8), QPointF(x, y), QPointF(x + 6, y)])
        if row.badge:
            ink, fill = level_colours(row.level) if row.level else map(theme.colour, ("accent", "accent_soft"))
            badge = QRectF(box.left() + _PAD, box.top() + _PAD - 1, _badge_width(row.badge), 19)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(fill)
            painter.drawRoundedRect(badge, 5, 5)
            painter.setPen(ink)
            painter.setFont(theme.font(12))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, row.badge)
        for layout, at, tone in texts:
            painter.setPen(theme.colour(tone))
            layout.draw(painter, box.topLeft() + at)
        painter.restore()


def _badge_width(text: str) -> int:
    return QFontMetrics(theme.font(12)).horizontalAdvance(text) + 14


def _wrapped(text: str, font: QFont, width: float) -> tuple[QTextLayout, float]:
    """Return a text laid out within a width, and its height."""
    layout, option, height = QTextLayout(visible(text, keep="\n").replace("\n", "\u2028"), font), QTextOption(), 0.0
    # Qt would break a Windows path after its drive's letter.
    modes = QTextOption.WrapMode
    option.setWrapMode(modes.WrapAnywhere if text[1:3] == ":\\" else modes.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(max(width, 40))
        line.setPosition(QPointF(0, height))
        height += max(line.height(), 17)
    layout.endLayout()
    return layout, height
