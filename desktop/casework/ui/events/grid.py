"""The grid of events. It is not a QTableView, whose selection and header do work for each of millions of rows."""

from collections.abc import Iterator
from datetime import UTC, tzinfo
from itertools import takewhile

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from casework.records.browsing import OWN_FIELD, USUAL_COLUMNS, EventView, GridRow
from casework.records.formatting import counted, zoned_moment
from casework.ui.events.columns import STAR_WIDTH, SUMMARY, TIME, ColumnHeader, column_title
from casework.ui.events.painting import PADDING, ROW_HEIGHT, RowPainter, one_line
from casework.ui.events.rows import RowCache, RowSelection
from casework.ui.widgets import theme
from casework.ui.widgets.controls import as_tooltip

_HEADER_HEIGHT = 28
_WIDEST_USUAL, _WIDEST_FITTED, _NARROWEST_USUAL, _NARROWEST_MAIN = 220, 1600, 96, 280
# Other columns are narrowed, within the limit above, to leave this share of the grid to the main one.
_MAIN_SHARE = 0.46
_Key, _Modifier = Qt.Key, Qt.KeyboardModifier


class EventGrid(QAbstractScrollArea):
    """Paints the rows in sight from a `RowCache`. The vertical scroll bar counts rows."""

    # Other rows are in sight, and some may have to be fetched.
    scrolled = Signal()
    # The selection or the current row has changed.
    selected = Signal()
    # The position of a row whose star was clicked.
    star_clicked = Signal(int)
    # Enter or a double click on the current row.
    activated = Signal()
    copy_wanted = Signal()
    # A menu is wanted for the current cell: the point on the screen, and the word under the pointer or "".
    menu_wanted = Signal(QPoint, str)

    def __init__(self, widths: dict[str, int]) -> None:
        """`widths` holds the widths that the analyst has set, and the grid keeps it up to date."""
        super().__init__()
        self.setAccessibleName("Events")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setViewportMargins(0, _HEADER_HEIGHT, 0, 0)
        self.rows, self.selection = RowCache(EventView()), RowSelection()
        self.current: int | None = None
        self.column = SUMMARY
        self._anchor = 0
        self._zone: tzinfo = UTC
        self._painter = RowPainter(self.rows.view, UTC)
        # The widths that the rows have needed so far.
        self._needed: dict[str, int] = {}
        self.widths = widths
        self._arranging = self._dragging = False
        self.header = ColumnHeader(self)
        self.header.sectionResized.connect(self._keep_width)
        self.header.sectionHandleDoubleClicked.connect(lambda at: self.fit(self.header.names[at - 1]) if at else None)
        self.horizontalScrollBar().setSingleStep(24)

    @property
    def top(self) -> int:
        return self.verticalScrollBar().value()

    @property
    def page(self) -> int:
        """Return how many whole rows are in sight."""
        return max(self.viewport().height() // ROW_HEIGHT, 1)

    @property
    def current_row(self) -> GridRow | None:
        return None if self.current is None else self.rows.get(self.current)

    def in_sight(self) -> list[GridRow]:
        return list(filter(None, map(self.rows.get, range(self.top, self.top + self.page + 1))))

    def present(self, rows: RowCache, zone: tzinfo, top: int, *, years: bool) -> None:
        """Show other rows from the position `top`. Times have their year if `years` is set or there is room."""
        if zone is not self._zone:
            self._needed.pop(TIME, None)
        self.rows, self._zone, self._painter = rows, zone, RowPainter(rows.view, zone)
        self.column = self.column if self.column in rows.view.columns else self._painter.main
        self._arranging = True
        self.header.present(rows.view, str(zone))
        sample = list(filter(None, map(rows.get, range(top, top + self.page + 1))))
        for section, name in enumerate(rows.view.columns, 1):
            if name != SUMMARY:
                extra = self._painter.year_width() if years and name == TIME else 0
                widths = [self._painter.width_of(row, name, brief=True) + extra for row in sample]
                needed = min(max([self.header.sectionSizeHint(section), *widths]), _WIDEST_USUAL)
                self._needed[name] = max(needed, self._needed.get(name, 0))
        self._arrange()
        self.verticalScrollBar().setValue(top)

    def forget_widths(self) -> None:
        """Forget the widths that depend on the case."""
        self._needed = {}
        for name in [each for each in self.widths if each.startswith(OWN_FIELD)]:
            del self.widths[name]

    def fit(self, name: str) -> None:
        """Make a column as wide as the rows in sight need."""
        widths = [self._painter.width_of(row, name, brief=False) for row in self.in_sight()]
        self.set_width(name, min(max([60, *widths]), _WIDEST_FITTED))

    def set_width(self, name: str, width: int) -> None:
        self.widths[name] = max(width, STAR_WIDTH)
        self._arrange()

    def select(self, current: int | None, selection: RowSelection | None = None) -> None:
        """Make a row the current one. Unless a selection is given, it is the only selected row."""
        if selection is None:
            selection = RowSelection() if current is None else RowSelection.between(current, current)
            self._anchor = current or 0
        self.current, self.selection = current, selection
        self.viewport().update()
        self.selected.emit()

    def announce(self) -> None:
        """Tell a screen reader about the current cell and its row."""
        if (row := self.current_row) and self.current is not None:
            cells = sorted(self.rows.view.columns, key=lambda name: name != self.column)
            said = [f"{column_title(name)}: {one_line(text)}" for name in cells if (text := self.text_of(row, name))]
            text = ". ".join([*said, *_marks_of(row), f"Row {self.current + 1:,} of {self.rows.count:,}"])
            self.setAccessibleDescription(text)
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def text_of(self, row: GridRow, name: str) -> str:
        """Return the whole text of a cell. A time names its zone."""
        if name == TIME:
            return zoned_moment(row.timestamp, self._zone, milliseconds=True) if row.timestamp else ""
        return row.cells[self.rows.view.columns.index(name)]

    def cell_box(self, position: int, name: str | None) -> QRect:
        """Return the place in the viewport of a cell, or of a row's star if `name` is None."""
        section = 0 if name is None else self.header.names.index(name) + 1
        left, width = self.header.sectionViewportPosition(section), self.header.sectionSize(section)
        return QRect(left, (position - self.top) * ROW_HEIGHT, width, ROW_HEIGHT)

    def paintEvent(self, _: QPaintEvent) -> None:
        width = self.viewport().width()
        boxes = [(name, self.cell_box(self.top, name)) for name in self.header.names]
        boxes = [(name, box) for name, box in boxes if box.right() > 0 and box.left() < width]
        # Using the current row keeps its block in the cache, however far the analyst scrolls from it.
        has_current = self.current_row is not None
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position in range(self.top, min(self.top + self.page + 1, self.rows.count)):
                y = (position - self.top) * ROW_HEIGHT
                if position in self.selection:
                    painter.fillRect(0, y, width, ROW_HEIGHT, theme.colour("accent_soft"))
                painter.fillRect(0, y + ROW_HEIGHT - 1, width, 1, theme.colour("pill"))
                cells = [(name, box.translated(0, y)) for name, box in boxes]
                if row := self.rows.get(position):
                    self._painter.paint(painter, row, cells, self.cell_box(position, None))
                else:
                    for _name, box in cells:
                        painter.fillRect(box.adjusted(PADDING, 10, -box.width() // 4, -11), theme.colour("pill"))
            if (
                has_current
                and self.current is not None
                and self.hasFocus()
                and 0 <= self.current - self.top <= self.page
            ):
                painter.setPen(theme.colour("accent"))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                outline = self.cell_box(self.current, self.column).toRectF()
                painter.drawRoundedRect(outline.adjusted(0.5, 0.5, -0.5, -1.5), 3, 3)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._arrange()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.header.setOffset(self.horizontalScrollBar().value())
        self.viewport().update()
        if dy:
            self.scrolled.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        at, last, key = self.top - 1 if self.current is None else self.current, self.rows.count - 1, event.key()
        targets: dict[int, int] = {
            _Key.Key_Down: at + 1,
            _Key.Key_PageDown: at + self.page,
            _Key.Key_End: last,
            _Key.Key_Up: at - 1,
            _Key.Key_PageUp: at - self.page,
            _Key.Key_Home: 0,
        }
        if last < 0 or event.modifiers() & _Modifier.AltModifier:
            event.ignore()
        elif key in targets:
            self._move_to(min(max(targets[key], 0), last), event.modifiers())
        elif key in (_Key.Key_Left, _Key.Key_Right):
            names = self.header.names
            place = names.index(self.column) + (1 if key == _Key.Key_Right else -1)
            self.column = names[min(max(place, 0), len(names) - 1)]
            self._reveal_column()
            self.announce()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.selectAll()
        elif key == _Key.Key_Space and self.current is not None:
            self.select(self.current, self.selection.toggled(self.current))
        elif key in (_Key.Key_Return, _Key.Key_Enter):
            self.activated.emit()
        elif key == _Key.Key_Escape:
            self.select(self.current if len(self.selection) > 1 else None)
        else:
            event.ignore()

    def copy(self) -> None:
        self.copy_wanted.emit()

    def selectAll(self) -> None:
        if self.rows.count:
            self.select(self.top if self.current is None else self.current, RowSelection((range(self.rows.count),)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, position = event.position().toPoint(), self._position_at(event.position().toPoint())
        if event.button() != Qt.MouseButton.LeftButton or position is None:
            event.ignore()
        elif self.header.logicalIndexAt(point.x()) == 0:
            self.star_clicked.emit(position)
        else:
            self.column = self.header.name_at(point.x()) or self.column
            self._dragging = not event.modifiers()
            if event.modifiers() == _Modifier.ControlModifier:
                self._anchor = position
                self.select(position, self.selection.toggled(position))
            else:
                self._move_to(position, event.modifiers(), reveal=False)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = min(max(self.top + int(event.position().y() // ROW_HEIGHT), 0), self.rows.count - 1)
        if self._dragging and position != self.current and position >= 0:
            self._move_to(position, _Modifier.ShiftModifier)

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:
        self._dragging = False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if event.isAccepted() and self.header.name_at(int(event.position().x())):
            self._dragging = False
            self.activated.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point, word = event.pos(), ""
        if event.reason() != QContextMenuEvent.Reason.Mouse:
            if self.current is None:
                return
            self._reveal(self.current)
            self._reveal_column()
            point = self.cell_box(self.current, self.column).intersected(self.viewport().rect()).center()
        elif (position := self._position_at(point)) is not None and (row := self.rows.get(position)):
            self.column = self.header.name_at(point.x()) or self.column
            self.select(position, self.selection if position in self.selection else None)
            box = self.cell_box(position, self.column)
            word = self._painter.word_at(row, self.column, point.x() - box.left(), box.width())
        else:
            return
        self.menu_wanted.emit(self.viewport().mapToGlobal(point), word)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        position, name, lines = self._position_at(event.pos()), self.header.name_at(event.x()), []
        if position is not None and (row := self.rows.get(position)):
            lines = [self.text_of(row, name)] if name else []
            lines += _marks_of(row) if name in (None, self._painter.main) else ()
        QToolTip.showText(event.globalPos(), as_tooltip("\n".join(lines)), self.viewport())
        return True

    def _position_at(self, point: QPoint) -> int | None:
        position = self.top + point.y() // ROW_HEIGHT
        return position if 0 <= position < self.rows.count else None

    def _move_to(self, position: int, modifiers: Qt.KeyboardModifier, *, reveal: bool = True) -> None:
        """Move the current row. Shift selects up to it, and Ctrl keeps what was selected."""
        selection = self.selection if modifiers & _Modifier.ControlModifier else None
        if modifiers & _Modifier.ShiftModifier and self.current is not None:
            selection = (selection or RowSelection()) | RowSelection.between(self._anchor, position)
        if reveal:
            self._reveal(position)
        self.select(position, selection)

    def _reveal(self, position: int) -> None:
        self.verticalScrollBar().setValue(min(max(self.top, position - self.page + 1), position))

    def _reveal_column(self) -> None:
        box, bar = self.cell_box(self.top, self.column), self.horizontalScrollBar()
        bar.setValue(bar.value() + min(max(box.right() + 1 - self.viewport().width(), 0), box.left() - STAR_WIDTH))
        self.viewport().update()

    def _keep_width(self, section: int, _: int, width: int) -> None:
        if section and not self._arranging:
            self.set_width(self.header.names[section - 1], width)

    def _arrange(self) -> None:
        """Size the columns and the scroll bars. The main column takes the room that the others leave."""
        self._arranging, room, main = True, self.viewport().width(), self._painter.main
        widths = {name: self.widths.get(name) or self._needed.get(name, 0) for name in self.header.names}
        if main in widths and main not in self.widths:
            loose = {name: width for name, width in widths.items() if name not in (main, TIME, *self.widths)}
            spare = room * (1 - _MAIN_SHARE) - STAR_WIDTH - sum(widths.values()) + widths[main] + sum(loose.values())
            fitting = (
                most
                for most in range(_WIDEST_USUAL, _NARROWEST_USUAL, -2)
                if sum(min(width, most) for width in loose.values()) <= spare
            )
            # If no narrowing is enough for a view with more columns than usual, it scrolls sideways instead.
            most = next(fitting, _NARROWEST_USUAL if len(widths) <= len(USUAL_COLUMNS) + 1 else _WIDEST_USUAL)
            widths |= {name: min(width, most) for name, width in loose.items()}
            others = STAR_WIDTH + sum(widths.values()) - widths[main]
            if room - others < _NARROWEST_MAIN:
                # In a narrow window the columns after the main one are reached by scrolling.
                others = STAR_WIDTH + sum(widths[name] for name in takewhile(main.__ne__, widths))
            widths[main] = max(room - others, widths[main], _WIDEST_USUAL)
        for section, width in enumerate(widths.values(), 1):
            self.header.resizeSection(section, width)
        self._arranging = False
        self.header.setGeometry(0, 0, room, _HEADER_HEIGHT)
        for bar, whole, page in (
            (self.horizontalScrollBar(), self.header.length(), room),
            (self.verticalScrollBar(), self.rows.count, self.page),
        ):
            bar.setRange(0, max(whole - page, 0))
            bar.setPageStep(page)
        self.viewport().update()
        self.scrolled.emit()


def _marks_of(row: GridRow) -> Iterator[str]:
    marks = (
        f"{row.level.capitalize()} alert" if row.level else "",
        "An event of case memory. Press Enter to edit it" if row.from_memory else "",
        "Starred" if row.starred else "",
        f"Tags: {', '.join(row.tags)}" if row.tags else "",
        counted(row.comments, "comment") if row.comments else "",
    )
    return filter(None, marks)
