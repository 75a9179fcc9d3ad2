"""The histogram above the grid."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, tzinfo

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from casework.records.browsing import TimeBin
from casework.records.detection import LEVELS
from casework.records.formatting import counted
from casework.ui.events.scale import SECOND, TimeRange, from_stamp, to_stamp
from casework.ui.events.times import period_text
from casework.ui.widgets import theme
from casework.ui.widgets.controls import as_tooltip
from casework.ui.widgets.levels import level_colours

_TOP, _BASE, _HEIGHT = 12, 56, 76
_TICK_ROOM = 110
_HELP = (
    "Drag to zoom, or click to go to a time. Keys: Left and Right choose a bar, and with Shift several. "
    "Enter goes there, + zooms in, − zooms out, and 0 shows all times."
)
_Key = Qt.Key
_WIDEST_BAR = 24


class EventHistogram(QWidget):
    """Draws counts of events over time, with a dot for alerts. The bars of the rows in sight stand out."""

    # A `TimeRange` to filter by, or None for all times.
    zoom_wanted = Signal(object)
    # A stored time to scroll the grid to.
    jump_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.period = TimeRange(0, 1)
        self.bars: list[tuple[TimeRange, TimeBin]] = []
        self._zone: tzinfo = UTC
        self._in_sight: list[int] = []
        self._pointer: float | None = None
        self._pressed: float | None = None
        # The bars at which a choice by keyboard began and now ends.
        self._chosen: tuple[int, int] | None = None
        self.setFixedHeight(_HEIGHT)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Histogram of events")
        self.setAccessibleDescription(_HELP)
        self.setToolTip(as_tooltip(_HELP))

    def present(self, bins: Sequence[TimeBin], zone: tzinfo) -> None:
        bars = [(TimeRange(from_stamp(each.start), from_stamp(each.end)), each) for each in bins]
        if bars:
            self.period = TimeRange(bars[0][0].start, max(bars[-1][0].end, bars[0][0].start + 1))
        if (bars := [bar for bar in bars if bar[1].events]) != self.bars:
            self.bars, self._chosen = bars, None
        self._zone = zone
        self.update()

    def mark(self, times: Sequence[str]) -> None:
        """Make the bars that hold these stored times stand out."""
        self._in_sight = list(map(from_stamp, times))
        self.update()

    def x_of(self, at: int) -> float:
        return self.period.share(at) * self.width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, last = event.key(), len(self.bars) - 1
        began, at = self._chosen or (start := min(self._marked(), default=0), start)
        moves: dict[int, int] = {_Key.Key_Left: at - 1, _Key.Key_Right: at + 1, _Key.Key_Home: 0, _Key.Key_End: last}
        if key == _Key.Key_0:
            self.zoom_wanted.emit(None)
        elif last < 0 or event.modifiers() & Qt.KeyboardModifier.AltModifier:
            event.ignore()
        elif key in moves:
            at = min(max(moves[key], 0), last)
            self._chosen = began if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else at, at
            self.setAccessibleDescription(f"{self._caption()}. {_HELP}")
        elif key in (_Key.Key_Return, _Key.Key_Enter) and began == at:
            self.jump_wanted.emit(self.bars[at][1].start)
        elif key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Plus, _Key.Key_Equal):
            closer = self.period.zoomed(4, self.bars[at][0].at(0.5))
            self.zoom_wanted.emit(self._span(began, at) if self._chosen else closer.rounded())
        elif key == _Key.Key_Minus:
            self.zoom_wanted.emit(self.period.zoomed(1 / 4, self.period.at(0.5)).rounded())
        elif key == _Key.Key_Escape:
            self._pressed = self._chosen = None
        else:
            event.ignore()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.bars:
            self._pressed = self._pointer = event.position().x()
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().x()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().x()
        if dragged := self._dragged():
            self.zoom_wanted.emit(dragged)
        elif self._pressed is not None:
            at = self._bar_at(self._time_at(self._pointer))
            self.jump_wanted.emit(to_stamp(self._time_at(self._pointer)) if at is None else self.bars[at][1].start)
        self._pressed = None
        self.update()

    def leaveEvent(self, _: object) -> None:
        self._pointer = None
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour("muted"))
            painter.fillRect(0, _BASE, self.width(), 1, theme.colour("accent" if self.hasFocus() else "border"))
            if self.bars:
                self._paint_axis(painter)
                self._paint_bars(painter)

    def _time_at(self, x: float) -> int:
        return self.period.at(min(max(x / self.width(), 0), 1))

    def _bar_at(self, at: int) -> int | None:
        index = bisect_right(self.bars, at, key=lambda bar: bar[0].start) - 1
        return index if index >= 0 and at < self.bars[index][0].end else None

    def _marked(self) -> set[int]:
        return {index for index in map(self._bar_at, self._in_sight) if index is not None}

    def _span(self, one: int, other: int) -> TimeRange:
        return TimeRange(self.bars[min(one, other)][0].start, self.bars[max(one, other)][0].end)

    def _dragged(self) -> TimeRange | None:
        if self._pressed is None or self._pointer is None:
            return None
        if abs(self._pointer - self._pressed) < QApplication.startDragDistance():
            return None
        start, end = sorted(map(self._time_at, (self._pressed, self._pointer)))
        return TimeRange(start, max(end, start + 1)).rounded()

    def _pointed(self) -> tuple[int, int] | None:
        """Return the first and the last of the bars that the pointer or the keys are on."""
        if self._pointer is not None and (at := self._bar_at(self._time_at(self._pointer))) is not None:
            return at, at
        return (min(self._chosen), max(self._chosen)) if self._chosen and self.hasFocus() else None

    def _caption(self) -> str:
        if dragged := self._dragged():
            return period_text(to_stamp(dragged.start), to_stamp(dragged.end), self._zone)
        if not (pointed := self._pointed()):
            return "Drag to zoom"
        bins = [each for _, each in self.bars[pointed[0] : pointed[1] + 1]]
        worst = max((each.level for each in bins if each.level), key=LEVELS.index, default=None)
        events = counted(sum(each.events for each in bins), "event") + (f", worst alert {worst}" if worst else "")
        span = self._span(*pointed)
        # The ends of a bar are seldom round, and a long bar's milliseconds would only be in the way.
        ends = (to_stamp(at // SECOND * SECOND if span.length > 5 * SECOND else at) for at in (span.start, span.end))
        return f"{events}, {period_text(next(ends), next(ends), self._zone)}"

    def _paint_axis(self, painter: QPainter) -> None:
        metrics, caption = painter.fontMetrics(), self._caption()
        end, free = self.width() - metrics.horizontalAdvance(caption), 0.0
        painter.drawText(end, _BASE + 16, caption)
        context = ""
        for tick in self.period.ticks(max(2, self.width() // _TICK_ROOM), self._zone):
            x, context = self.x_of(tick.at), tick.context or context
            painter.fillRect(round(x), _BASE, 1, 4, theme.colour("edge"))
            text = f"{tick.text}, {context}" if context and ":" in tick.text else f"{tick.text} {context}".strip()
            left = max(x - metrics.horizontalAdvance(tick.text) / 2, 0)
            if left >= free and (right := left + metrics.horizontalAdvance(text) + 10) <= end:
                painter.drawText(QPointF(left, _BASE + 16), text)
                free, context = right, ""

    def _paint_bars(self, painter: QPainter) -> None:
        pointed, marked, top = self._pointed(), self._marked(), max(each.events for _, each in self.bars)
        if chosen := self._dragged() or (pointed and self._span(*pointed)):
            left, right = self.x_of(chosen.start), self.x_of(chosen.end)
            painter.fillRect(QRectF(left - 1, 0, right - left + 1, _BASE), theme.colour("accent_soft"))
        for index, (bar, each) in enumerate(self.bars):
            left, right = round(self.x_of(bar.start)), round(self.x_of(bar.end))
            # A bar of one event must be visible next to a bar of a million.
            height = max(2, round(each.events / top * (_BASE - _TOP)))
            colour = theme.colour("accent" if index in marked else "edge")
            # The events of one moment would otherwise fill the whole chart.
            width = min(max(right - left - 1, 1), _WIDEST_BAR)
            painter.fillRect((left + right - width) // 2, _BASE - height, width, height, colour)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        alerts = [(each.level, bar) for bar, each in self.bars if each.level]
        for level, bar in sorted(alerts, key=lambda alert: LEVELS.index(alert[0])):
            radius = 3 if LEVELS.index(level) >= LEVELS.index("medium") else 1.5
            painter.setBrush(level_colours(level)[0])
            painter.drawEllipse(QPointF(min(max(self.x_of(bar.at(0.5)), 3), self.width() - 3), 5), radius, radius)
