"""Lay out and paint lines of text, pills and chips within a width. A widget for each would be much slower."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from msgspec import Struct
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QTextLayout, QTextOption

from casework.records.formatting import visible
from casework.ui.widgets import theme
from casework.ui.widgets.controls import Handler

ItemStyle = Literal["text", "strong", "mono", "struck", "link", "offer", "pill", "chip", "box", "ticked", "backdrop"]

LINE = 22
_GAP = 6
_LEAST_RUN = 70
# The room inside a line's box at the left, the top and the right, and outside it above and below.
_BOX_LEFT, _BOX_TOP, _BOX_RIGHT, _BOX_GAP = 11, 3, 8, 3
_WRAPPED = ("text", "mono", "struck")
_BOXES = ("box", "ticked")
_PADDING = {"pill": 16, "chip": 9}
_TICK = ((3.5, 7.3), (6.0, 9.8), (10.5, 4.6))


@dataclass(frozen=True)
class FlowItem:
    """A piece of text with its style and an optional action.

    The style "offer" is a link that is visible only on the row that has the focus or the pointer.
    """

    text: str
    style: ItemStyle = "text"
    tone: str = "text"
    tip: str = ""
    action: Handler | None = field(default=None, compare=False)


class FlowLine(Struct, frozen=True):
    """A line of items, which wraps if it is too long."""

    pieces: Sequence[FlowItem]
    # The items at the right end of the first row.
    aside: Sequence[FlowItem] = ()
    # The tone of a box around the line, which only a fact has.
    box: str = ""


class PlacedItem(Struct, frozen=True):
    """An item with the rectangle that the layout gave it."""

    piece: FlowItem
    box: QRectF
    # Set only for text that wraps.
    layout: QTextLayout | None = None


def flow(lines: Sequence[FlowLine], width: float) -> list[PlacedItem]:
    placed: list[PlacedItem] = []
    for line in lines:
        placed += (_boxed if line.box else _flow)(line, max(width, 2 * _LEAST_RUN), height(placed))
    return placed


def height(placed: Sequence[PlacedItem]) -> float:
    return max((each.box.bottom() for each in placed), default=0)


def paint(painter: QPainter, placed: PlacedItem, *, hovered: bool) -> None:
    piece, box = placed.piece, placed.box
    if piece.style == "backdrop":
        inner = box.adjusted(0, _BOX_GAP, 0, -_BOX_GAP)
        painter.fillRect(inner, theme.colour(f"{piece.tone}_soft"))
        painter.fillRect(QRectF(inner.left(), inner.top(), 3, inner.height()), theme.colour(piece.tone))
        return
    if piece.style in _BOXES:
        _paint_box(painter, QRectF(box.left() + 0.5, box.center().y() - 7.5, 14, 14), piece.style == "ticked", hovered)
        return
    if piece.style in _PADDING:
        radius = 9 if piece.style == "pill" else 4
        painter.setPen(theme.colour(piece.tone) if hovered else Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("pill" if piece.tone in ("text", "muted") else f"{piece.tone}_soft"))
        painter.drawRoundedRect(box.adjusted(0, 2, 0, -2), radius, radius)
    painter.setPen(theme.colour(piece.tone))
    if placed.layout:
        placed.layout.draw(painter, QPointF())
    else:
        font = QFont(_font(piece.style))
        font.setUnderline(hovered and piece.style not in _PADDING)
        painter.setFont(font)
        room = box.width() - _PADDING.get(piece.style, 0) + 1
        text = painter.fontMetrics().elidedText(visible(piece.text), Qt.TextElideMode.ElideRight, round(room))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _boxed(line: FlowLine, width: float, top: float) -> Iterator[PlacedItem]:
    inside = list(_flow(line, width - _BOX_RIGHT, top + _BOX_GAP + _BOX_TOP, _BOX_LEFT))
    bottom = height(inside) + _BOX_TOP + _BOX_GAP
    yield PlacedItem(FlowItem("", "backdrop", line.box), QRectF(0, top, width, bottom - top))
    yield from inside


def _flow(line: FlowLine, width: float, top: float, left: float = 0) -> Iterator[PlacedItem]:
    edge = width
    for piece in reversed(line.aside):
        yield PlacedItem(piece, QRectF(edge - _width(piece), top, _width(piece), LINE))
        edge -= _width(piece) + 10
    # Text that follows a checkbox is indented past it on every row.
    margin = _width(line.pieces[0]) + _GAP if line.pieces[0].style in _BOXES else left
    x, y = left, top
    for piece in line.pieces:
        wanted = min(_width(piece), _LEAST_RUN if piece.style in _WRAPPED else width - margin)
        if x + wanted > edge:
            x, y, edge = margin, y + LINE, width
        if piece.style not in _WRAPPED:
            yield PlacedItem(piece, QRectF(x, y, wanted, LINE))
            x += wanted + _GAP
            continue
        layout, start = _layout(piece), QPointF(x, y)
        layout.beginLayout()
        while (run := layout.createLine()).isValid():
            if run.lineNumber():
                x, y, edge = margin, y + LINE - 3, width
            run.setLineWidth(edge - x)
            run.setPosition(QPointF(x, y + (LINE - run.height()) / 2))
            end = x + run.naturalTextWidth()
        layout.endLayout()
        corner = start if layout.lineCount() == 1 else QPointF(margin, start.y())
        yield PlacedItem(piece, QRectF(corner, QPointF(end if layout.lineCount() == 1 else width, y + LINE)), layout)
        x = end + _GAP


def _layout(piece: FlowItem) -> QTextLayout:
    layout = QTextLayout(visible(piece.text, keep="\n").replace("\n", "\u2028"), _font(piece.style))
    option = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    return layout


def _width(piece: FlowItem) -> float:
    if piece.style in _BOXES:
        return 17
    text = visible(piece.text[:200])
    return QFontMetricsF(_font(piece.style)).horizontalAdvance(text) + _PADDING.get(piece.style, 0) + 1


@cache
def _font(style: ItemStyle) -> QFont:
    mono = style in ("mono", "chip")
    font = theme.font(11 if style == "pill" else 12 if mono else 13, bold=style == "strong", mono=mono)
    font.setStrikeOut(style == "struck")
    return font


def _paint_box(painter: QPainter, box: QRectF, ticked: bool, hovered: bool) -> None:
    painter.setPen(theme.colour("accent_fill" if ticked or hovered else "muted"))
    painter.setBrush(theme.colour("accent_fill" if ticked else "page"))
    painter.drawRoundedRect(box, 4, 4)
    if ticked:
        painter.setPen(QPen(QColor("white"), 1.7))
        painter.drawPolyline([box.topLeft() + QPointF(*point) for point in _TICK])
