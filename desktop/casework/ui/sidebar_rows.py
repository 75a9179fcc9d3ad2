"""The rows of the sidebar, and how they are drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from casework.records.cases import CaseEntry
from casework.records.formatting import visible
from casework.ui.widgets import theme
from casework.ui.widgets.controls import Handler
from casework.ui.widgets.eliding import fitted_name
from casework.ui.widgets.grid import Index

_DETAIL_HEIGHT = 14


@dataclass(frozen=True)
class SidebarRow:
    """The content of one sidebar row. A row without `activate` cannot be selected."""

    text: str
    # One of: search, heading, case, open case, conversation, source, job, action.
    kind: str
    key: object = None
    aside: str = ""
    tone: str = "muted"
    chosen: bool = False
    indent: int = 0
    tip: str = ""
    activate: Handler | None = field(default=None, compare=False)
    # A second, smaller line.
    detail: str = ""
    detail_tone: str = "muted"
    # For a folder: whether its entries are shown.
    is_open: bool | None = None
    # How many characters at the start of its text are also those of a row beside it.
    differs_at: int = 0

    @property
    def identity(self) -> object:
        """Return a value that identifies this row, even after it is renamed or moved."""
        if isinstance(self.key, CaseEntry):
            return self.key.folder
        return self.kind, getattr(self.key, "shown_as", "") or getattr(self.key, "id", self.text)


class SidebarRowPainter(QStyledItemDelegate):
    """Paints the rows of the sidebar."""

    def __init__(self, parent: QWidget, row_at: Callable[[int], SidebarRow]) -> None:
        super().__init__(parent)
        self._row_at = row_at

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        row = self._row_at(index.row())
        return QSize(
            0, {"heading": 42, "search": 44, "source": 27}.get(row.kind, 32) + (_DETAIL_HEIGHT if row.detail else 0)
        )

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._row_at(index.row())
        box = option.rect.adjusted(12 + row.indent, 1, -12, -1)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        focused = option.state & QStyle.StateFlag.State_HasFocus
        pointed = option.state & QStyle.StateFlag.State_MouseOver
        if row.kind == "search":
            box.adjust(0, 10, 0, 0)
            painter.setPen(theme.colour("accent" if focused else "edge" if pointed else "border"))
            painter.setBrush(theme.colour("page"))
            painter.drawRoundedRect(box.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        elif row.chosen or (row.activate and (focused or pointed)):
            painter.setPen(theme.colour("accent") if focused else Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent_soft" if row.chosen else "pill"))
            painter.drawRoundedRect(box, 6, 6)
        box.adjust(8, 14 if row.kind == "heading" else 0, -8, 0)
        if row.is_open is not None:
            _paint_arrow(painter, QPointF(box.left() + 3, box.center().y() + 1), row.is_open)
            box.setLeft(box.left() + 13)
        if row.detail:
            self._paint_detail(painter, row, box.adjusted(0, 0, 0, -4))
            box.adjust(0, 0, 0, -_DETAIL_HEIGHT - 2)
        box.setRight(box.right() - self._paint_aside(painter, row, box))
        font = theme.font(11 if row.kind == "heading" else 13, bold=row.chosen or row.kind in ("heading", "open case"))
        painter.setFont(font)
        painter.setPen(
            theme.colour("muted" if row.kind in ("search", "heading", "action") and not row.chosen else "text")
        )
        text = fitted_name(visible(row.text), row.differs_at, QFontMetrics(font), box.width())
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
        painter.restore()

    def _paint_detail(self, painter: QPainter, row: SidebarRow, box: QRect) -> None:
        painter.setFont(theme.font(11))
        painter.setPen(theme.colour(row.detail_tone))
        text = painter.fontMetrics().elidedText(visible(row.detail), Qt.TextElideMode.ElideRight, box.width())
        painter.drawText(box, Qt.AlignmentFlag.AlignBottom, text)

    def _paint_aside(self, painter: QPainter, row: SidebarRow, box: QRect) -> int:
        """Paint the short text at the right of a row, and return the width that it used."""
        if not row.aside:
            return 0
        pill = row.kind == "open case"
        painter.setFont(theme.font(10 if pill else 12))
        width = painter.fontMetrics().horizontalAdvance(row.aside) + (14 if pill else 0) + 1
        area = QRect(box.right() - width + (6 if pill else 0), box.center().y() - 8, width, 19)
        tone = {"RED": "bad", "AMBER": "warn", "GREEN": "good"}.get(row.aside, "") if pill else ""
        if pill:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(f"{tone}_soft" if tone else "pill"))
            painter.drawRoundedRect(area, 9, 9)
        painter.setPen(theme.colour(tone or row.tone))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, row.aside)
        return width + 4


def _paint_arrow(painter: QPainter, centre: QPointF, is_open: bool) -> None:
    corners = ((-4, -2), (4, -2), (0, 3)) if is_open else ((-2, -4), (-2, 4), (3, 0))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour("muted"))
    painter.drawPolygon([centre + QPointF(*corner) for corner in corners])
