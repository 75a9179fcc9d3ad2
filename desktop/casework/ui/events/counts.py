"""The table that counts a view's events by the values of one field."""

from collections.abc import Sequence
from datetime import UTC, tzinfo

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QKeySequence, QPainter, QResizeEvent, QShortcut
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from casework.records.browsing import ValueCount
from casework.records.formatting import counted
from casework.ui.events.columns import column_title
from casework.ui.events.painting import ROW_HEIGHT, one_line
from casework.ui.events.times import wall_clock
from casework.ui.widgets import theme
from casework.ui.widgets.controls import STRETCH, ElidedLabel, as_tooltip, button, column, restyle, row
from casework.ui.widgets.grid import Index

MOST_VALUES = 1000
_NARROWEST_VALUE, _NARROWEST_PROGRAM = 340, 440
_HOSTS, _HOSTS_NAMED = 4, 20
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


class ValueCountsPage(QWidget):
    """Lists the values of a field with their counts. It takes the place of the rows until a value is chosen."""

    # The `ValueCount` to narrow the view to.
    chosen = Signal(object)
    # Whether the rarest values should come first.
    order_wanted = Signal(bool)
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.model, self.table, self._title = _CountsModel(self), QTableView(showGrid=False), ElidedLabel()
        self._orders = {
            rarest: button(text, lambda rarest=rarest: self.order_wanted.emit(rarest), "small")  # type: ignore[misc]
            for rarest, text in ((False, "Commonest first"), (True, "Rarest first"))
        }
        table, header = self.table, self.table.horizontalHeader()
        table.setAccessibleName("Counts of values")
        table.setModel(self.model)
        table.setItemDelegateForColumn(1, _ShareDelegate(self.model))
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setTabKeyNavigation(False)
        table.setWordWrap(False)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        restyle(header, role="events")
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.resizeSection(1, 96)
        header.resizeSection(_HOSTS, 160)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        table.activated.connect(lambda index: self.chosen.emit(self.model.counts[index.row()]))
        QShortcut(QKeySequence("Escape"), table, self.closed.emit, context=Qt.ShortcutContext.WidgetShortcut)
        close = button("Show the rows", self.closed.emit, "small")
        heading = row(self._title, STRETCH, *self._orders.values(), close, spacing=6, margins=(16, 2, 16, 6))
        self.setLayout(column(heading, table, spacing=0))
        self.setFocusProxy(table)

    def present(self, field: str, counts: Sequence[ValueCount], zone: tzinfo, *, rarest_first: bool) -> None:
        model, at = self.model, self.table.currentIndex().row()
        if (model.field, model.counts, model.zone) != (field, counts, zone):
            model.beginResetModel()
            model.field, model.counts, model.zone = field, counts, zone
            model.most = max((each.events for each in counts), default=1)
            model.endResetModel()
            at = 0
        if (header := self.table.horizontalHeader()).visualIndex(_HOSTS) != 1:
            header.moveSection(header.visualIndex(_HOSTS), 1)
        self.table.selectRow(at)
        self.table.setColumnHidden(_HOSTS, not any(each.hosts for each in counts))
        for section in (2, 3):
            self.table.setColumnWidth(section, 156 if zone is UTC else 200)
        self._widen_values()
        some = f"The {MOST_VALUES:,} {'rarest' if rarest_first else 'commonest'} values"
        self._title.set_text(
            f"{some if len(counts) >= MOST_VALUES else counted(len(counts), 'value')}. Double-click one."
        )
        for rarest, choice in self._orders.items():
            restyle(choice, chosen=rarest == rarest_first)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._widen_values()

    def _widen_values(self) -> None:
        others = sum(map(self.table.columnWidth, (1, 2, 3, _HOSTS))) + self.table.verticalScrollBar().sizeHint().width()
        # A path or a command needs the room more than its times do.
        least = _NARROWEST_VALUE if self.table.isColumnHidden(_HOSTS) else _NARROWEST_PROGRAM
        self.table.setColumnWidth(0, max(self.width() - others, least))


class _CountsModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.field, self.most = "", 1
        self.counts: Sequence[ValueCount] = ()
        self.zone: tzinfo = UTC

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.counts)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 5

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        each, place = self.counts[index.row()], index.column()
        if place == _HOSTS:
            names = ", ".join(one_line(host) or "unnamed" for host in each.hosts[:_HOSTS_NAMED])
            shown = f"1: {names}" if len(each.hosts) == 1 else f"{len(each.hosts):,}"
            return shown if role == _Role.DisplayRole else as_tooltip(names) if role == _Role.ToolTipRole else None
        if role == _Role.DisplayRole:
            if place < 2:
                return f"{each.events:,}" if place else "(no value)" if each.value is None else one_line(each.value)
            clock, offset = wall_clock(time, self.zone) if (time := (each.first, each.last)[place - 2]) else ("", "")
            return clock[:19] + offset
        if role == _Role.ForegroundRole and (place > 1 or each.value is None):
            return theme.colour("muted")
        if role == _Role.FontRole and place > 1:
            return theme.font(12, mono=True)
        return as_tooltip(each.value or "") if role == _Role.ToolTipRole and not place else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> str | None:
        if role != _Role.DisplayRole or orientation is not Qt.Orientation.Horizontal:
            return None
        return (column_title(self.field), "Events", f"First, {self.zone}", f"Last, {self.zone}", "Hosts")[section]


class _ShareDelegate(QStyledItemDelegate):
    """Draws a bar under each count, in proportion to the largest."""

    def __init__(self, model: _CountsModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        box, share = option.rect, self._model.counts[index.row()].events / self._model.most
        width = max(round((box.width() - 20) * share), 1)
        painter.fillRect(box.left() + 7, box.bottom() - 4, width, 2, theme.colour("accent"))
