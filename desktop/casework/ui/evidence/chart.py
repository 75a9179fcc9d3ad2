"""A small chart of stacked bars over time."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from casework.records.formatting import shortened, visible
from casework.ui.widgets import theme
from casework.ui.widgets.controls import as_tooltip

_TITLE, _PLOT, _LINE = 26, 84, 19
_AXIS = 58


class ChartSeries(Struct, frozen=True):
    """One named, coloured series of a chart, with a value for each bar."""

    name: str
    colour: str
    values: Sequence[int]
    # What the legend says beside the name, such as a total.
    legend_value: str = ""


class BarChart(QWidget):
    """Draws series as stacked bars with a legend. Series that are all zero are left out."""

    def __init__(
        self, title: str, series: Sequence[ChartSeries], times: Sequence[str], formatter: Callable[[int], str]
    ) -> None:
        super().__init__()
        self._title, self._times, self._formatter = title, times, formatter
        self.series = [each for each in series if any(each.values)]
        self.setFixedHeight(
            _TITLE + _PLOT + _LINE * (1 + (len(self.series) + 1) // 2) + 4 if self.series else _TITLE + _LINE
        )
        self.setAccessibleName(
            f"{title}: {', '.join(f'{each.name} {each.legend_value}' for each in self.series) or 'none'}"
        )

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(theme.font(bold=True))
            painter.drawText(0, 14, self._title)
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour("muted"))
            if self.series:
                self._paint_bars(painter)
                self._paint_legend(painter)
            else:
                painter.drawText(0, _TITLE + 8, "None")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.series and event.pos().x() >= _AXIS:
            at = min(len(self._times) - 1, int((event.pos().x() - _AXIS) / self._step))
            lines = [f"{each.name}: {self._formatter(each.values[at])}" for each in self.series if each.values[at]]
            QToolTip.showText(event.globalPos(), as_tooltip("\n".join([self._times[at], *lines])), self)
            return True
        return super().event(event)

    @property
    def _step(self) -> float:
        return (self.width() - _AXIS) / len(self._times)

    def _paint_bars(self, painter: QPainter) -> None:
        top = max(map(sum, zip(*(each.values for each in self.series), strict=True)))
        for level, text in ((_TITLE, self._formatter(top)), (_TITLE + _PLOT, "0")):
            painter.fillRect(_AXIS, level, self.width(), 1, theme.colour("border"))
            painter.drawText(QRectF(0, level - 7, _AXIS - 6, 14), Qt.AlignmentFlag.AlignRight, text)
        below = QRectF(_AXIS, _TITLE + _PLOT + 3, self.width() - _AXIS, 14)
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, self._times[0])
        if len(self._times) > 1:
            painter.drawText(below, Qt.AlignmentFlag.AlignRight, self._times[-1])
        width = min(28.0, max(1.0, self._step - 2))
        for at in range(len(self._times)):
            x, y = _AXIS + (at + 0.5) * self._step - width / 2, float(_TITLE + _PLOT)
            for each in self.series:
                if height := each.values[at] / top * _PLOT:
                    y -= height
                    painter.fillRect(QRectF(x, y, width, max(height - 1, 1)), theme.colour(each.colour))

    def _paint_legend(self, painter: QPainter) -> None:
        painter.setPen(theme.colour("text"))
        for index, each in enumerate(self.series):
            x = _AXIS + index % 2 * (self.width() - _AXIS) // 2
            y = _TITLE + _PLOT + _LINE * (index // 2 + 2)
            painter.fillRect(x, y - 9, 9, 9, theme.colour(each.colour))
            painter.drawText(x + 14, y, f"{visible(shortened(each.name, 22))}  {each.legend_value}")
