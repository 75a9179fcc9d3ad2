"""The histogram of the Timeline tab."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from casework.records.formatting import counted
from casework.records.memory import HistogramBar
from casework.ui.timeline.scale import TimeRange, format_step, from_time
from casework.ui.widgets import theme
from casework.ui.widgets.controls import as_tooltip

_TOP, _BASE, _HEIGHT = 16, 76, 114
_TICK_ROOM = 84
_NOTCH = 120
_HELP = "Scroll, or drag across the bars, to zoom. Drag the axis to move. Keys: +, −, Left, Right, and 0 to show all."


class Histogram(QWidget):
    """Draws event counts over a UTC axis. To zoom or pan it emits `wanted`, and its parent sets the period."""

    wanted = Signal(TimeRange)

    def __init__(self) -> None:
        super().__init__()
        self.whole = self.period = TimeRange(0, 1)
        self.bars: list[tuple[TimeRange, int]] = []
        self._marked: int | None = None
        self._pointer: float | None = None
        self._pressed: float | None = None
        # The period at the start of a pan.
        self._held: TimeRange | None = None
        self.setFixedHeight(_HEIGHT)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Histogram of events")
        self.setAccessibleDescription(_HELP)

    def present(self, bars: Sequence[HistogramBar]) -> None:
        self.bars = [(TimeRange(from_time(bar.start), from_time(bar.end)), bar.count) for bar in bars if bar.count]
        self.update()

    def mark(self, at: int | None) -> None:
        self._marked = at
        self.update()

    def zoom(self, factor: float) -> None:
        """Zoom towards the selected event, or else the bar nearest the middle, so that the view is not empty."""
        middle = self.period.at(0.5)
        near = [bar.at(0.5) for bar, _ in self.bars] if self._marked is None else [self._marked]
        inside = [at for at in near if self.period.start <= at < self.period.end and factor > 1]
        self.wanted.emit(self.period.zoomed(factor, min(inside, key=lambda at: abs(at - middle), default=middle)))

    def x_of(self, at: int) -> float:
        return min(max(self.period.share(at), -1), 2) * self.width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Plus | Qt.Key.Key_Equal:
                self.zoom(2)
            case Qt.Key.Key_Minus:
                self.zoom(0.5)
            case Qt.Key.Key_Left | Qt.Key.Key_Right as key:
                self.wanted.emit(self.period.panned(-0.25 if key == Qt.Key.Key_Left else 0.25))
            case Qt.Key.Key_0:
                self.wanted.emit(self.whole)
            case Qt.Key.Key_Escape if self._pressed is not None:
                self._pressed = self._held = None
                self.update()
            case _:
                event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, down = event.angleDelta().x() / _NOTCH, event.angleDelta().y() / _NOTCH
        if abs(across) > abs(down) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.wanted.emit(self.period.panned(-(across or down) / 10))
        else:
            self.wanted.emit(self.period.zoomed(1.4**down, self._time_at(event.position().x())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._pointer = event.position().x()
        pans = event.position().y() > _BASE or event.button() != Qt.MouseButton.LeftButton
        self._held = self.period if pans else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = x = event.position().x()
        if self._pressed is None:
            on_axis = event.position().y() > _BASE
            self.setCursor(Qt.CursorShape.OpenHandCursor if on_axis else Qt.CursorShape.CrossCursor)
            self.setToolTip(as_tooltip(_HELP) if on_axis or not self._bar_at(x) else "")
        elif self._held:
            self.wanted.emit(self._held.panned((self._pressed - x) / self.width()))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._pressed is not None and not self._held:
            if abs(x - self._pressed) >= QApplication.startDragDistance():
                self.wanted.emit(self._between(self._pressed, x))
            elif found := self._bar_at(x):
                self.wanted.emit(found[0])
        self._pressed = self._held = None
        self.update()

    def leaveEvent(self, _: object) -> None:
        self._pointer = None
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour("muted"))
            self._paint_axis(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_bars(painter)
            if self._marked is not None:
                x = self.x_of(self._marked)
                painter.fillRect(QRectF(round(x) - 1, _TOP, 2, _BASE - _TOP + 5), theme.colour("warn"))

    def _time_at(self, x: float) -> int:
        return self.period.at(min(max(x / self.width(), 0), 1))

    def _between(self, one: float, other: float) -> TimeRange:
        start, end = sorted(map(self._time_at, (one, other)))
        return TimeRange(start, max(end, start + 1))

    def _bar_at(self, x: float) -> tuple[TimeRange, int] | None:
        at = self._time_at(x)
        return next((found for found in self.bars if found[0].start <= at < found[0].end), None)

    def _paint_axis(self, painter: QPainter) -> None:
        width = self.width()
        for tick in self.period.ticks(max(2, width // _TICK_ROOM)):
            x = round(self.x_of(tick.at))
            painter.fillRect(x, _TOP, 1, _BASE - _TOP + 4, theme.colour("border"))
            for text, y in ((tick.text, _BASE + 16), (tick.context, _BASE + 29)):
                room = painter.fontMetrics().horizontalAdvance(text)
                painter.drawText(QPointF(min(max(x - room / 2, 0), width - room), y), text)
        painter.fillRect(0, _BASE, width, 1, theme.colour("accent" if self.hasFocus() else "edge"))
        if self.period != self.whole:
            left = min(self.whole.share(self.period.start) * width, width - 6)
            thumb = QRectF(left, _HEIGHT - 3, max(self.period.length / self.whole.length * width, 6), 3)
            painter.fillRect(0, _HEIGHT - 3, width, 3, theme.colour("pill"))
            painter.fillRect(thumb, theme.colour("muted"))

    def _paint_bars(self, painter: QPainter) -> None:
        top = max((count for _, count in self.bars), default=0)
        caption = (
            f"Each bar covers {format_step(self.bars[0][0].length)}. The tallest has {counted(top, 'event')}."
            if top
            else ""
        )
        pointed = None if self._pointer is None else self._bar_at(self._pointer)
        if pointed:
            caption = f"{counted(pointed[1], 'event')}, {pointed[0]}"
        if self._pressed is not None and self._pointer not in (None, self._pressed) and not self._held:
            chosen = self._between(self._pressed, self._pointer or 0)
            left, right = self.x_of(chosen.start), self.x_of(chosen.end)
            painter.fillRect(QRectF(left, _TOP, right - left, _BASE - _TOP), theme.colour("accent_soft"))
            caption, pointed = str(chosen), None
        painter.drawText(0, 10, caption)
        for bar, count in self.bars:
            left, right = round(self.x_of(bar.start)), round(self.x_of(bar.end))
            # A bar of one event must be visible next to a bar of a thousand.
            height = max(3, round(count / top * (_BASE - _TOP - 2)))
            colour = theme.colour("text" if (bar, count) == pointed else "accent_fill")
            painter.fillRect(left, _BASE - height, max(right - left - 1, 1), height, colour)
