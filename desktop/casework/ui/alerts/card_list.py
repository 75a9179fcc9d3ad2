"""A list of cards that paints only the rows in sight."""

from collections.abc import Callable, Container, Sequence

from PySide6.QtCore import QAbstractListModel, QEvent, QModelIndex, QPersistentModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from casework.records.formatting import visible
from casework.ui.alerts.painting import ALERT_HEIGHT, PADDING, SIDE, AlertRowPainter, events_area, height_of
from casework.ui.alerts.rows import (
    AlertCommand,
    ButtonsRow,
    CardRow,
    ContextRow,
    FoldRow,
    HeadRow,
    OutlineRow,
    StepRow,
    TextRow,
    row_text,
)
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, add_action, as_tooltip, button, frame, row, temporary_menu
from casework.ui.widgets.row_menu import on_row_menu
from casework.workspace.alerts import AlertLine

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
# Wrapping needs each text to be measured, so the rest of a long list has one line each.
_WRAPPED_LINES = 6


class AlertCardList(QTableView):
    """Shows the rows that `build` returns, and calls it again when a card or a fold is opened or closed.

    It is a table because Qt's list asks for the height of every row, and its table only for the unusual ones.
    """

    # The current row has changed. The value is the row, or None.
    picked = Signal(object)
    # A row's link to its events was clicked, or Enter was pressed on the row.
    entered = Signal(object)

    def __init__(self, name: str, session: WindowSession, build: Callable[[], list[CardRow]]) -> None:
        super().__init__()
        self.session, self._build = session, build
        self.rows: list[CardRow] = []
        # The numbers of the rows that are not alerts, of which there can be very many, all of one height.
        self._others: list[int] = []
        self._measured: set[int] = set()
        # The keys of the cards and folds that are open, and the offsets of the alerts that are marked as harmless.
        self.opened: set[str] = set()
        self.harmless: Container[int] = ()
        # Whether an alert is shown by the values that matched, because its card has its title.
        self.by_values = False
        self.actions_for: Callable[[CardRow], Sequence[AlertCommand]] = lambda _: ()
        self._model, self._rebuilding = _RowModel(self), False
        self.setModel(self._model)
        self.setItemDelegate(_RowDelegate(self))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(20)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(ALERT_HEIGHT)
        on_row_menu(self, self._offer)
        session.zone_changed.connect(self.viewport().update)

    @property
    def current(self) -> CardRow | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def rebuild(self) -> None:
        """Build the rows again, and keep the place and the current row."""
        before, place = self.current, self.verticalScrollBar().value()
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        if had_focus:
            # The focus may be on a button that is about to be deleted.
            self.setFocus()
        self._rebuilding = True
        self._model.beginResetModel()
        self.rows = self._build()
        self._model.endResetModel()
        self._others = [number for number, kind in enumerate(map(type, self.rows)) if kind is not AlertLine]
        self._measure()
        wanted, kept = _identity(before), self.rows.index(before) if before and before in self.rows else None
        for number in self._others:
            if isinstance(each := self.rows[number], ButtonsRow):
                buttons = (button(*action) for action in each.actions)
                bar = frame(row(*buttons, STRETCH, margins=(SIDE + PADDING - 4, 0, SIDE, 8 * self.is_last(number))))
                self.setIndexWidget(self._model.index(number), bar)
            elif wanted and _identity(each) == wanted:
                kept = number
        if kept is not None:
            self.setCurrentIndex(self._model.index(kept))
        self.verticalScrollBar().setValue(place)
        self._rebuilding = False
        if before and kept is None:
            self.picked.emit(None)

    def rebuild_if_shown(self) -> None:
        if self.isVisible():
            self.rebuild()

    def reveal(self, key: str) -> None:
        """Open the card with this key, and scroll to it."""
        self.opened.add(key)
        self.rebuild()
        self.go_to(lambda each: isinstance(each, HeadRow) and each.key == key, QTableView.ScrollHint.PositionAtTop)

    def go_to(self, is_wanted: Callable[[CardRow], bool], where: QTableView.ScrollHint) -> None:
        """Select the first row that is wanted, and scroll to it."""
        if (number := next((each for each in self._others if is_wanted(self.rows[each])), None)) is not None:
            self.setCurrentIndex(self._model.index(number))
            self.scrollTo(self._model.index(number), where)

    def lines(self, key: str, texts: Sequence[str], tone: str = "text") -> list[CardRow]:
        """Return a row for each text. All but the first few are behind a fold."""
        rows: list[CardRow] = [TextRow(text, tone) for text in texts[:_WRAPPED_LINES]]
        rest = texts[_WRAPPED_LINES:]
        return rows + (self.folded(key, f"{len(rest):,} more", rest) if rest else [])

    def folded(self, key: str, title: str, texts: Sequence[str]) -> list[CardRow]:
        """Return a fold, and if it is open a row for each text."""
        is_open = key in self.opened
        return [FoldRow(title, key, is_open), *(TextRow(text, wrapped=False) for text in (texts if is_open else ()))]

    def is_last(self, number: int) -> bool:
        return number + 1 == len(self.rows) or type(self.rows[number + 1]) is HeadRow

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not self._rebuilding:
            self.picked.emit(self.current)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._measure()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(point := event.position().toPoint())
        was_current, on_link = index == self.currentIndex(), self._is_on_link(point)
        super().mousePressEvent(event)
        if index.isValid() and event.button() == Qt.MouseButton.LeftButton:
            clicked = self.rows[index.row()]
            if on_link:
                self.entered.emit(clicked)
            elif not self._toggle(clicked) and was_current:
                self.picked.emit(clicked)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.current and not isinstance(self.current, HeadRow | FoldRow):
            self.entered.emit(self.current)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(point := event.position().toPoint())
        clickable = self._is_on_link(point) or (index.isValid() and _key_of(self.rows[index.row()]) != "")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, current = event.key(), self.current
        if key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            control = Qt.KeyboardModifier.ControlModifier
            super().keyPressEvent(QKeyEvent(QEvent.Type.KeyPress, key, control))
        elif not current:
            super().keyPressEvent(event)
        elif event.matches(QKeySequence.StandardKey.Copy):
            self._copy(current)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            if not self._toggle(current):
                self.entered.emit(current)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            if isinstance(current, HeadRow | FoldRow) and current.is_open == (key == Qt.Key.Key_Left):
                self._toggle(current)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, _: str) -> None:
        """Do nothing. Qt would ask every row for its text."""

    def _toggle(self, target: CardRow) -> bool:
        if not (key := _key_of(target)):
            return False
        self.opened ^= {key}
        self.rebuild()
        return True

    def _is_on_link(self, point: QPoint) -> bool:
        index = self.indexAt(point)
        return index.isValid() and events_area(self.rows[index.row()], self.visualRect(index)).contains(point)

    def _measure(self) -> None:
        header, width, rows = self.verticalHeader(), self.viewport().width(), self.rows
        unusual = {*self._others, *(number - 1 for number in (*self._others, len(rows)) if number)}
        # Otherwise Qt works out the position of every row after each change.
        header.setUpdatesEnabled(False)
        header.blockSignals(True)
        # A row keeps the height of the one that was in its place before a rebuild.
        for number in unusual | {each for each in self._measured if each < len(rows)}:
            header.resizeSection(number, height_of(rows[number], width, is_last=self.is_last(number)))
        self._measured = unusual
        header.blockSignals(False)
        header.setUpdatesEnabled(True)
        self.updateGeometries()
        self.viewport().update()

    def _offer(self, point: QPoint) -> None:
        if (index := self.indexAt(point)).isValid():
            target, menu = self.rows[index.row()], temporary_menu(self)
            for action in self.actions_for(target):
                add_action(menu, action.text, action.run)
            add_action(menu, "Copy", lambda: self._copy(target))
            menu.popup(self.viewport().mapToGlobal(point))

    def _copy(self, target: CardRow) -> None:
        lines = visible(row_text(target, self.session.zone), keep="\n").split("\n")
        # A spreadsheet would run a line that begins like a formula.
        QGuiApplication.clipboard().setText("\n".join(f"'{x}" if x.lstrip()[:1] in tuple("=+-@") else x for x in lines))


def _identity(target: CardRow | None) -> object:
    """Return what a row has in common with the same row after a rebuild, or ""."""
    match target:
        case StepRow(step):
            return id(step)
        case ContextRow(record):
            return id(record)
        case OutlineRow(line):
            return line
    return _key_of(target)


def _key_of(target: CardRow | None) -> str:
    return target.key if isinstance(target, HeadRow | FoldRow) else ""


class _RowModel(QAbstractListModel):
    def __init__(self, cards: AlertCardList) -> None:
        super().__init__(cards)
        self._cards = cards

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self._cards.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        # The arrow keys pass over the buttons, which Tab reaches.
        if not index.isValid() or isinstance(self._cards.rows[index.row()], ButtonsRow):
            return Qt.ItemFlag.NoItemFlags
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable

    def data(self, index: Index, role: int = _Role.DisplayRole) -> str | None:
        if role not in (_Role.AccessibleTextRole, _Role.ToolTipRole):
            return None
        text = row_text(self._cards.rows[index.row()], self._cards.session.zone)
        return as_tooltip(text) if role == _Role.ToolTipRole else visible(text, keep="\n")


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, cards: AlertCardList) -> None:
        super().__init__(cards)
        self._cards = cards

    def paint(self, painter: QPainter, _: QStyleOptionViewItem, index: Index) -> None:
        cards, number = self._cards, index.row()
        painter.save()
        AlertRowPainter(painter, cards.visualRect(index), cards.session.zone, cards.harmless, cards.by_values).paint(
            cards.rows[number],
            is_last=cards.is_last(number),
            selected=number == cards.currentIndex().row(),
            focused=cards.hasFocus(),
        )
        painter.restore()
