"""The names of the grid's columns, their header, and the dialog in which they are chosen."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QHeaderView, QListWidget, QListWidgetItem, QWidget

from casework.records.approvals import Confirmation
from casework.records.browsing import OWN_FIELD, PROGRAM_COMMAND, PROGRAM_PATH, EventView
from casework.records.formatting import shortened, visible
from casework.ui.widgets.controls import as_tooltip, line_edit, restyle
from casework.ui.widgets.dialogs import FieldsDialog, run_dialog

TIME, SUMMARY, SOURCE = "timestamp", "summary", "source"
STAR_WIDTH = 30
_TITLES = {TIME: "Time", SUMMARY: "What happened", PROGRAM_PATH: "Program", PROGRAM_COMMAND: "What it starts"}
_WORDS = {"ip": "IP", "id": "ID", "guid": "GUID", "dest": "destination"}
_NAME = Qt.ItemDataRole.UserRole


def column_title(name: str) -> str:
    """Return a column's heading. An own field keeps the name that its log gives it."""
    if name.startswith(OWN_FIELD):
        return visible(shortened(name.removeprefix(OWN_FIELD), 80))
    words = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return _TITLES.get(name) or visible(words[:1].upper() + words[1:])


class ColumnHeader(QHeaderView):
    """The headings of the grid. Section 0 is that of the stars, and section N is column N - 1 of the view."""

    sort_wanted = Signal(str)
    # The names of the columns, in the order that the analyst has dragged them into.
    order_wanted = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        restyle(self, role="events")
        self.setAccessibleName("Columns")
        self.names: tuple[str, ...] = ()
        self._model = QStandardItemModel(self)
        self.setModel(self._model)
        self.setSectionsClickable(True)
        self.setSectionsMovable(True)
        self.setFirstSectionMovable(False)
        self.setMinimumSectionSize(STAR_WIDTH)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.sectionClicked.connect(lambda section: self.sort_wanted.emit(self.names[section - 1]) if section else None)
        self.sectionMoved.connect(lambda *_: self.order_wanted.emit(self._dragged_order()))

    def present(self, view: EventView, zone: str) -> None:
        if self._dragged_order() != view.columns or self.names != view.columns:
            self.names = view.columns
            self._model.clear()
            self._model.setHorizontalHeaderLabels(["★", *view.columns])
            self.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
            self.resizeSection(0, STAR_WIDTH)
        for section, name in enumerate(view.columns, 1):
            title = f"Time, {zone}" if name == TIME else column_title(name)
            item = QStandardItem(title + ("" if name != view.sort else " ↓" if view.descending else " ↑"))
            item.setToolTip(as_tooltip(f"{title} ({name})\nClick to sort, drag to move, or right-click for more."))
            self._model.setHorizontalHeaderItem(section, item)

    def name_at(self, x: int) -> str | None:
        section = self.logicalIndexAt(x)
        return self.names[section - 1] if section > 0 else None

    def _dragged_order(self) -> tuple[str, ...]:
        sections = (self.logicalIndex(place) for place in range(self.count()))
        return tuple(self.names[section - 1] for section in sections if section)


async def choose_columns(parent: QWidget, shown: Sequence[str], known: Sequence[str]) -> tuple[str, ...] | None:
    """Ask which columns to show. Return them in order, or None if the analyst cancelled or chose none."""
    search, names = line_edit("Find a field", "Find a field"), QListWidget()
    names.setAccessibleName("Columns")
    names.setUniformItemSizes(True)
    names.setMinimumHeight(320)
    names.setDragDropMode(QListWidget.DragDropMode.InternalMove)
    restyle(names, role="columns")
    for name in dict.fromkeys([*shown, *known]):
        item = QListWidgetItem(visible(name) if name.startswith(OWN_FIELD) else column_title(name), names)
        item.setData(_NAME, name)
        item.setSizeHint(QSize(0, 26))
        item.setCheckState(Qt.CheckState.Checked if name in shown else Qt.CheckState.Unchecked)

    def items() -> list[QListWidgetItem]:
        return [names.item(row) for row in range(names.count())]

    def narrow(typed: str) -> None:
        for item in items():
            item.setHidden(typed.lower() not in f"{item.text()} {item.data(_NAME)}".lower())

    search.textChanged.connect(narrow)
    advice = "Tick the columns to show, and drag them into order. A record's own fields are at the end."
    if not await run_dialog(FieldsDialog(parent, Confirmation("Columns", advice, "Show"), search, names)):
        return None
    return tuple(item.data(_NAME) for item in items() if item.checkState() == Qt.CheckState.Checked) or None
