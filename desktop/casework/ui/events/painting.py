"""Paint one row of the grid."""

import math
import re
from collections.abc import Sequence
from datetime import tzinfo

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPolygonF

from casework.records.browsing import Comparison, EventView, GridRow
from casework.records.formatting import counted, shortened, visible, well_formed
from casework.ui.events.columns import SOURCE, STAR_WIDTH, SUMMARY, TIME
from casework.ui.events.times import wall_clock
from casework.ui.widgets import theme
from casework.ui.widgets.eliding import before_match, fitted_summary
from casework.ui.widgets.levels import level_colours

ROW_HEIGHT, PADDING = 28, 7
_LONGEST_CELL, _LONGEST_SEARCHED = 400, 20_000
_MOST_TAGS = 3
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_STAR = QPolygonF(
    [
        QPointF(math.sin(step * math.pi / 5), -math.cos(step * math.pi / 5)) * (2.6 if step % 2 else 6)
        for step in range(10)
    ]
)
# The parts of "2026-03-09 14:05:00.000" that a time column shows, from the widest column to the narrowest.
_TIME_PARTS = (slice(0, 23), slice(0, 19), slice(5, 19))
# Files often differ only at the end of their names.
_ELIDING = {SOURCE: Qt.TextElideMode.ElideLeft}
_Badge = tuple[str, int, QColor, QColor]
_WORD = re.compile(r"""[^\s"'(),;=<>|\[\]]+""")


def one_line(text: str) -> str:
    """Return the start of a cell's text, with line ends and control characters made visible."""
    text = well_formed(shortened(text, _LONGEST_CELL))
    return visible(text.replace("\r\n", "↵").replace("\n", "↵").replace("\t", "→"))


class RowPainter:
    """Paints and measures the rows of one view, in one zone."""

    def __init__(self, view: EventView, zone: tzinfo) -> None:
        self._columns, self._zone = view.columns, zone
        self._fonts = {TIME: theme.font(12, mono=True), SOURCE: theme.font(12)}
        self._usual, self._small = theme.font(13), theme.font(11)
        self._metrics = {font: QFontMetrics(font) for font in (*self._fonts.values(), self._usual, self._small)}
        # The column that carries a row's level, tags and comments.
        self.main = SUMMARY if SUMMARY in view.columns else view.columns[-1]
        searched = (
            each
            for each in view.filter.conditions
            if each.test is Comparison.CONTAINS or each.field in ("text", "anywhere")
        )
        words = [re.escape(word) for each in searched if not each.negated for word in each.values if word]
        self._searched = re.compile("|".join(words), re.IGNORECASE) if words else None

    def width_of(self, row: GridRow, name: str, *, brief: bool) -> int:
        """Return the width of a column that would show a cell, either whole or in its brief form."""
        text = one_line(row.cells[self._columns.index(name)])
        if name == TIME and row.timestamp:
            clock, offset = wall_clock(row.timestamp, self._zone)
            text = clock[_TIME_PARTS[2 if brief else 0]] + offset
        elif brief:
            text = _brief(name, text)
        return self._metrics[self._font(name)].horizontalAdvance(text) + 2 * PADDING + 2

    def year_width(self) -> int:
        return self._metrics[self._font(TIME)].horizontalAdvance("2026-")

    def word_at(self, row: GridRow, name: str, x: int, width: int) -> str:
        """Return the word that is `x` pixels from the left edge of a cell of this width, or ""."""
        whole, metrics = row.cells[self._columns.index(name)], self._metrics[self._font(name)]
        text = self._laid_out(row, name, width - 2 * PADDING)[0]
        for found in _WORD.finditer(text):
            if metrics.horizontalAdvance(text[: found.end()]) >= x - PADDING:
                word = found[0].rstrip(".:")
                return word if word in whole else ""
        return ""

    def paint(self, painter: QPainter, row: GridRow, cells: Sequence[tuple[str, QRect]], line: QRect) -> None:
        """Paint a row's marks and the given cells. `line` begins at the left edge of the column of stars."""
        if row.level or row.from_memory:
            colour = level_colours(row.level)[0] if row.level else theme.colour("violet")
            painter.fillRect(0, line.top() + 1, 3, ROW_HEIGHT - 3, colour)
        _paint_star(painter, QPointF(line.left() + STAR_WIDTH / 2 + 1, line.top() + ROW_HEIGHT / 2), row.starred)
        for name, cell in cells:
            self._paint_cell(painter, row, name, cell.adjusted(PADDING, 0, -PADDING, -1))

    def _font(self, name: str) -> QFont:
        return self._fonts.get(name, self._usual)

    def _laid_out(self, row: GridRow, name: str, width: int) -> tuple[str, list[_Badge], int]:
        """Return a cell's text before its end is cut, its badges, and the room that they leave for the text."""
        metrics, text = self._metrics[self._font(name)], one_line(row.cells[self._columns.index(name)])
        badges = self._badges(row, width * 2 // 5) if name == self.main else []
        room = width - sum(badge[1] + 5 for badge in badges)
        if name == TIME:
            text = self._time_text(row, metrics, room)
        elif metrics.horizontalAdvance(text) > room:
            text = self._shorter(name, row.cells[self._columns.index(name)], room)
        return text, badges, room

    def _paint_cell(self, painter: QPainter, row: GridRow, name: str, box: QRect) -> None:
        metrics, (text, badges, room) = self._metrics[self._font(name)], self._laid_out(row, name, box.width())
        text = metrics.elidedText(text, _ELIDING.get(name, Qt.TextElideMode.ElideRight), room)
        for found in self._searched.finditer(text) if self._searched else ():
            left, right = (metrics.horizontalAdvance(text[:end]) for end in found.span())
            painter.fillRect(box.left() + left, box.top() + 5, right - left, 18, theme.colour("highlight"))
        painter.setFont(self._font(name))
        painter.setPen(theme.colour("muted" if name in self._fonts else "violet" if row.from_memory else "text"))
        painter.drawText(box, _LEFT, text)
        left = box.left() + (metrics.horizontalAdvance(text) + 7 if badges else 0)
        for label, width, ink, fill in badges:
            area = QRectF(left, box.top() + 5, width, 18)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(fill)
            painter.drawRoundedRect(area, 5, 5)
            painter.setFont(self._small)
            painter.setPen(ink)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, label)
            left += width + 5

    def _shorter(self, name: str, whole: str, room: int) -> str:
        """Return the part of a long value that tells most. Any text that the filter looks for stays in sight."""
        metrics, text = self._metrics[self._font(name)], one_line(whole)
        text = fitted_summary(text, metrics, room) if name in (SUMMARY, "command") else _brief(name, text)
        if not self._searched or name in _ELIDING or not (found := self._searched.search(whole, 0, _LONGEST_SEARCHED)):
            return text
        if self._searched.search(metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)):
            return text
        before, half = whole[: found.start()], _LONGEST_CELL // 2
        before = one_line(before if len(before) <= _LONGEST_CELL else before[:half] + before[-half:])
        return before_match(before, one_line(found[0]), metrics, room) + one_line(whole[found.start() :])

    def _time_text(self, row: GridRow, metrics: QFontMetrics, room: int) -> str:
        if not row.timestamp:
            return "no time"
        clock, offset = wall_clock(row.timestamp, self._zone)
        texts = [clock[part] + offset for part in _TIME_PARTS]
        return next((text for text in texts if metrics.horizontalAdvance(text) <= room), texts[-1])

    def _badges(self, row: GridRow, room: int) -> list[_Badge]:
        """Return the text, width and colours of each badge. Those that do not fit are counted in a last one."""
        plain = theme.colour("muted"), theme.colour("pill")
        wanted = [(row.level.capitalize(), *level_colours(row.level))] if row.level else []
        wanted += [("Failed", *plain)] if row.failed else []
        wanted += [(f"Memory {row.ref}", theme.colour("violet"), plain[1])] if row.from_memory else []
        wanted += [(one_line(shortened(tag, 18)), theme.colour("accent"), theme.colour("bubble")) for tag in row.tags]
        wanted += [(counted(row.comments, "comment"), *plain)] if row.comments else []
        badges: list[_Badge] = []
        always = max(bool(row.level) + row.failed, 1)
        for label, ink, fill in wanted:
            width = self._metrics[self._small].horizontalAdvance(label) + 12
            room -= width + 5
            if len(badges) >= always and (room < 0 or len(badges) > _MOST_TAGS):
                return [*badges, (f"+{len(wanted) - len(badges)}", 28, *plain)]
            badges.append((label, width, ink, fill))
        return badges


def _brief(name: str, text: str) -> str:
    """Return the part of a value that tells most: a host or an account without its domain, or a file's own name."""
    if name == SOURCE:
        return text.rpartition("/")[2]
    if name == "host" and "." in text and text[:1].isalpha():
        return text.partition(".")[0] + "…"
    if name in ("user", "actor", "process", "parent") and (at := max(text.rfind("\\"), text.rfind("/"))) > 1:
        return "…" + text[at:]
    return text


def _paint_star(painter: QPainter, centre: QPointF, starred: bool) -> None:
    painter.setPen(QPen(theme.colour("star" if starred else "edge"), 1))
    painter.setBrush(theme.colour("star") if starred else Qt.BrushStyle.NoBrush)
    painter.drawPolygon(_STAR.translated(centre))
