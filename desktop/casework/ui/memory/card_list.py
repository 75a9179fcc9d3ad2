"""A list view that paints cards."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from casework.ui.memory import flow_layout
from casework.ui.memory.card import ENTER, CardAction, CardModel, MemoryCard
from casework.ui.memory.flow_layout import FlowItem, FlowLine, PlacedItem
from casework.ui.widgets import theme
from casework.ui.widgets.controls import add_action, as_tooltip, temporary_menu
from casework.ui.widgets.grid import Index

_SIDE, _INSET, _GAP, _PAD = 16, 10, 8, 5
_SAME_KEYS = {"Return": ENTER, "F2": ENTER, "Backspace": "Del"}
_TEMPORARY_FOCUS_LOSS = (
    Qt.FocusReason.PopupFocusReason,
    Qt.FocusReason.MenuBarFocusReason,
    Qt.FocusReason.ActiveWindowFocusReason,
)
_MENU = FlowItem("···", "link", "muted", "Show all actions")


class CardList(QListView):
    """Shows cards. Each command of a card can be clicked, chosen from its menu, or run with a key."""

    # The focus has moved to another control after the analyst used this list.
    left = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAccessibleDescription("Enter edits an item, N adds one, and the menu key lists all actions.")
        self.setMouseTracking(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._model = CardModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_CardPainter(self))
        # The commands that do not need a current card.
        self.commands: Sequence[CardAction] = ()
        # Whether another control has the focus and moves the selection in this list.
        self.externally_focused = False
        # Room above the first card, which scrolls away with it.
        self.top_margin = 0
        # Whether the analyst has pressed a key or a button here, and not left since.
        self.in_use = False
        self.hovered: PlacedItem | None = None
        self._pressed: tuple[str, FlowItem] | None = None
        self._flows: dict[int, list[PlacedItem]] = {}
        self._flowed_for = 0

    @property
    def cards(self) -> list[MemoryCard]:
        return self._model.cards

    @property
    def row(self) -> int:
        """Return the index of the current row, or -1."""
        return self.currentIndex().row()

    @property
    def current(self) -> MemoryCard | None:
        return self.cards[self.row] if self.row >= 0 else None

    def present(self, cards: list[MemoryCard], *, select_next: bool = True) -> None:
        """Show the cards and keep the current one selected.

        If the current card is gone, select the next one if `select_next` is true, and otherwise select none.
        """
        before, row, scroll = self.current, self.row, self.verticalScrollBar().value()
        self._flows = {}
        if cards == self.cards:
            # They look the same, but their commands hold newer items.
            self._model.cards = cards
            return
        self._model.replace(cards)
        fallback = min(row, len(cards) - 1) if select_next else -1
        kept = next((index for index, card in enumerate(cards) if before and card.key == before.key), fallback)
        self.doItemsLayout()
        self.setCurrentIndex(self._model.index(kept))
        self.verticalScrollBar().setValue(scroll)
        if kept != row and self.hasFocus():
            self.scrollTo(self.currentIndex())

    def go_to(self, row: int) -> None:
        self.setCurrentIndex(self._model.index(row))
        self.scrollTo(self.currentIndex())

    def choose(self, key: str) -> None:
        for row, card in enumerate(self.cards):
            if card.key == key:
                self.go_to(row)

    def box(self, row: int) -> QRect:
        return self.visualRect(self._model.index(row))

    def placed(self, row: int) -> list[PlacedItem]:
        """Return the items of a row with their positions."""
        # The width always leaves room for the scroll bar, so that nothing moves when the bar appears.
        if self._flowed_for != (width := self.width() - 2 * (_SIDE + _INSET)):
            self._flows, self._flowed_for = {}, width
        if row not in self._flows:
            card = self.cards[row]
            first, *rest = card.lines
            menu = [_MENU] if len(card.commands) > 1 else []
            self._flows[row] = flow_layout.flow([FlowLine(first.pieces, [*first.aside, *menu]), *rest], width)
        return self._flows[row]

    def edges(self, row: int) -> tuple[bool, bool]:
        """Return whether the row is the first of a frame, and whether it is the last."""
        frame = self.cards[row].frame
        opens = row == 0 or self.cards[row - 1].frame != frame
        closes = row + 1 == len(self.cards) or self.cards[row + 1].frame != frame
        return bool(frame and opens), bool(frame and closes)

    def above(self, row: int) -> int:
        return 0 if row else self.top_margin

    def origin(self, row: int) -> QPointF:
        top = self.box(row).top()
        return QPointF(_SIDE + _INSET, top + self.above(row) + 3 + (_PAD if self.edges(row)[0] else 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.in_use = True
        key = QKeySequence(event.keyCombination()).toString().removeprefix("Num+")
        offered = [*(self.current.commands if self.current else ()), *self.commands]
        if command := next((each for each in offered if key and each.key == _SAME_KEYS.get(key, key)), None):
            if not event.isAutoRepeat():
                command.run()
        elif not event.text().strip():
            super().keyPressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        found = self._at(event.position())
        self.hovered = found if found and (found.piece.action or found.piece is _MENU) else None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if self.hovered else Qt.CursorShape.ArrowCursor)
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.in_use, self._pressed = True, self._clicked(event)
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        # The list updates itself, so another card may have moved under the pointer since the press.
        pressed, self._pressed = self._pressed, None
        if pressed and pressed == self._clicked(event):
            if pressed[1] is _MENU:
                self.open_menu(event.globalPosition().toPoint())
            elif pressed[1].action:
                pressed[1].action()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        clicked = self._clicked(event)
        if self.current and self.indexAt(event.position().toPoint()).isValid() and not (clicked and clicked[1].action):
            for command in self.current.commands:
                if command.key == ENTER:
                    command.run()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        where = event.globalPos()
        if event.reason() != QContextMenuEvent.Reason.Mouse and self.current:
            self.scrollTo(self.currentIndex())
            where = self.viewport().mapToGlobal(self.box(self.row).intersected(self.viewport().rect()).center())
        self.open_menu(where)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        # A menu or a dialog gives the focus back when it closes.
        if self.in_use and event.reason() not in _TEMPORARY_FOCUS_LOSS:
            self.in_use = False
            self.left.emit()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            row, found = self.indexAt(event.pos()).row(), self._at(QPointF(event.pos()))
            tip = (found and found.piece.tip) or (self.cards[row].tip if row >= 0 else "")
            QToolTip.showText(event.globalPos(), as_tooltip(tip), self)
            return True
        return super().viewportEvent(event)

    def _at(self, position: QPointF) -> PlacedItem | None:
        if (row := self.indexAt(position.toPoint()).row()) < 0:
            return None
        under = [each for each in self.placed(row) if each.box.contains(position - self.origin(row))]
        under = [each for each in under if each.piece.style != "backdrop"]
        return min(under, key=lambda each: each.layout is not None, default=None)

    def _clicked(self, event: QMouseEvent) -> tuple[str, FlowItem] | None:
        if event.button() == Qt.MouseButton.LeftButton and (found := self._at(event.position())):
            return self.cards[self.indexAt(event.position().toPoint()).row()].key, found.piece
        return None

    def open_menu(self, where: QPoint) -> None:
        """Open a menu with the commands of the current card and of the list, at a position on the screen."""
        self.in_use = True
        menu = temporary_menu(self)
        for commands in (self.current.commands if self.current else (), self.commands):
            for command in commands:
                add_action(menu, f"{command.text}\t{command.key}", command.run)
            menu.addSeparator()
        menu.popup(where)


class _CardPainter(QStyledItemDelegate):
    def __init__(self, view: CardList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        view, row = self._view, index.row()
        opens, closes = view.edges(row)
        padding = view.above(row) + 6 + (_PAD if opens else 0) + (_PAD + _GAP if closes else 0)
        return QSize(0, round(flow_layout.height(view.placed(row))) + padding)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, row = self._view, index.row()
        card, (opens, closes) = view.cards[row], view.edges(row)
        box = QRectF(_SIDE + 0.5, option.rect.top() + 0.5, view.width() - 2 * _SIDE - 1, option.rect.height() - 1)
        box.adjust(0, view.above(row), 0, -_GAP if closes else 0)
        focused = (view.hasFocus() or view.externally_focused) and row == view.row
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(option.rect)
        if card.frame:
            painter.setPen(theme.colour("warn_edge" if card.warns else "border"))
            painter.setBrush(theme.colour("warn_soft" if card.warns else "page"))
            painter.drawRoundedRect(box.adjusted(0, 0 if opens else -20, 0, 0 if closes else 20), 8, 8)
        if focused:
            painter.setPen(theme.colour("accent_soft" if view.externally_focused else "accent"))
            painter.setBrush(theme.colour("accent_soft") if view.externally_focused else Qt.BrushStyle.NoBrush)
            shared = box.adjusted(4, _PAD if opens else 0, -4, -_PAD if closes else 0) if card.frame else box
            painter.drawRoundedRect(*((box, 8, 8) if opens and closes else (shared, 6, 6)))
        painter.translate(view.origin(row))
        for placed in view.placed(row):
            pointed = bool(option.state & QStyle.StateFlag.State_MouseOver)
            if placed.piece.style != "offer" or focused or pointed:
                flow_layout.paint(painter, placed, hovered=pointed and placed is view.hovered)
        painter.restore()
