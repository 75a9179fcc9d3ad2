"""Show the pages of a PDF one below another, as they will print."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea
from shiboken6 import isValid

from casework.records.report import PrintedPages
from casework.ui.widgets import theme
from casework.ui.widgets.controls import restyle
from casework.ui.widgets.tasks import TaskRunner

# The height of an A4 page, for a width of 1.
_A4 = 297 / 210
_GAP = 14
_WIDEST_FIT = 900
_ZOOMS = (1, 1.4, 2, 2.8)
_ZOOM_KEYS = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}


class PageView(QAbstractScrollArea):
    """Draws only the pages in view. A page keeps its earlier picture until the new one is ready."""

    # Another page is at the top, or the pages have changed.
    moved = Signal()

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self.setAccessibleName("Pages of the report")
        restyle(self, role="pages")
        self._tasks, self._zoom, self._is_drawing = tasks, 0, False
        self.pages: PrintedPages | None = None
        # By page: its picture, and the pages and the width that it was drawn for.
        self._pictures: dict[int, tuple[QImage, PrintedPages, int]] = {}
        for bar in (self.verticalScrollBar(), self.horizontalScrollBar()):
            bar.setSingleStep(40)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().valueChanged.connect(self.moved)
        self._step = self._page_rect(0).height() + _GAP

    @property
    def current(self) -> int:
        """Return the page that the reader is on. The first is 0."""
        return min((self.verticalScrollBar().value() + self._step // 3) // self._step, self._count - 1)

    @property
    def is_drawn(self) -> bool:
        """Return whether every page in view shows its present picture."""
        return bool(self.pages) and not self._due()

    def present(self, pages: PrintedPages | None) -> None:
        self.pages = pages
        if not pages:
            self._pictures.clear()
        self._lay_out()
        self.moved.emit()

    def go_to(self, page: int) -> None:
        self.verticalScrollBar().setValue(page * self._step)

    def zoom(self, steps: int) -> None:
        self._zoom = max(0, min(self._zoom + steps, len(_ZOOMS) - 1))
        self._lay_out()
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().maximum() // 2)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._lay_out()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1 if event.angleDelta().y() > 0 else -1)
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if steps := _ZOOM_KEYS.get(Qt.Key(event.key())):
            self.zoom(steps)
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.go_to(0 if event.key() == Qt.Key.Key_Home else self._count)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(theme.colour("edge"))
            for page in self._in_view():
                painter.fillRect(area := self._page_rect(page), QColor("white"))
                if page in self._pictures:
                    painter.drawImage(area, self._pictures[page][0])
                painter.drawRect(area.adjusted(-1, -1, 0, 0))
        if self._due() and not self._is_drawing:
            self._is_drawing = True
            self._tasks.start(self._draw())

    @property
    def _count(self) -> int:
        return self.pages.count if self.pages else 0

    @property
    def _pixels(self) -> int:
        return round(self._page_rect(0).width() * self.devicePixelRatioF())

    def _page_rect(self, page: int) -> QRect:
        room = self.viewport().width() - 2 * _GAP
        width = max(round(min(room, _WIDEST_FIT) * _ZOOMS[self._zoom]), 100)
        height = round(width * _A4)
        left = _GAP + max((room - width) // 2, 0) - self.horizontalScrollBar().value()
        return QRect(left, _GAP + page * (height + _GAP) - self.verticalScrollBar().value(), width, height)

    def _lay_out(self) -> None:
        """Fit the scroll bars to the pages, and keep the reader's place."""
        down, size, page = self.verticalScrollBar(), self.viewport().size(), self._page_rect(0)
        place, self._step = down.value() / self._step, page.height() + _GAP
        down.setRange(0, max(self._count * self._step + _GAP - size.height(), 0))
        down.setPageStep(size.height())
        down.setValue(round(place * self._step))
        self.horizontalScrollBar().setRange(0, max(page.width() + 2 * _GAP - size.width(), 0))
        self.horizontalScrollBar().setPageStep(size.width())
        self.viewport().update()

    def _in_view(self) -> range:
        top = self.verticalScrollBar().value()
        return range(top // self._step, min((top + self.viewport().height()) // self._step + 1, self._count))

    def _due(self) -> list[int]:
        wanted = self.pages, self._pixels
        return [page for page in self._in_view() if page not in self._pictures or self._pictures[page][1:] != wanted]

    async def _draw(self) -> None:
        from casework.workspace.report import page_picture

        try:
            while isValid(self) and (pages := self.pages) and (due := self._due()):
                width = self._pixels
                picture = QImage.fromData(await page_picture(pages, due[0], width))
                if isValid(self) and self.pages:
                    near = range(due[0] - 4, due[0] + 5)
                    self._pictures = {
                        page: each for page, each in self._pictures.items() if page in near or page in self._in_view()
                    }
                    self._pictures[due[0]] = picture, pages, width
                    self.viewport().update()
        finally:
            self._is_drawing = False
