"""A table view of text."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView, QWidget

from casework.records.formatting import shortened, visible, well_formed
from casework.records.logs import TextGrid
from casework.ui.widgets import theme
from casework.ui.widgets.controls import restyle

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


def cell_text(text: str) -> str:
    return visible(well_formed(shortened(text, 500)))


class GridView(QTableView):
    """Shows a `TextGrid` as a read-only table."""

    def __init__(self, name: str) -> None:
        super().__init__(wordWrap=False)
        restyle(self, role="boxed")
        self.setAccessibleName(name)
        self.setFont(theme.font(12, mono=True))
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.horizontalHeader().setMaximumSectionSize(360)
        self._model = _GridModel(self)
        self.setModel(self._model)

    @property
    def grid(self) -> TextGrid:
        return self._model.grid

    def present(self, grid: TextGrid) -> None:
        self._model.beginResetModel()
        self._model.grid = grid
        self._model.endResetModel()
        self.resizeColumnsToContents()


class _GridModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.grid = TextGrid((), ())

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.grid.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.grid.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        cells = self.grid.rows[index.row()]
        return (
            cell_text(cells[index.column()])
            if role == Qt.ItemDataRole.DisplayRole and index.column() < len(cells)
            else None
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return cell_text(self.grid.columns[section]) if orientation is Qt.Orientation.Horizontal else str(section + 1)
