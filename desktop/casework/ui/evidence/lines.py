"""A read-only text view with line numbers."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from casework.records.formatting import visible
from casework.ui.widgets import theme
from casework.ui.widgets.controls import restyle


class _Gutter(QWidget):
    def __init__(self, view: "LineView") -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, _: QPaintEvent) -> None:
        view = self._view
        block = view.firstVisibleBlock()
        with QPainter(self) as painter:
            painter.setFont(view.font())
            painter.setPen(theme.colour("muted"))
            while block.isValid() and view.first is not None:
                top = round(view.blockBoundingGeometry(block).translated(view.contentOffset()).top())
                if top > self.height():
                    break
                box = QRect(0, top, self.width() - 4, view.fontMetrics().height())
                painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(view.first + block.blockNumber()))
                block = block.next()


class LineView(QPlainTextEdit):
    """Shows lines of text with their numbers, and can highlight the lines of a citation."""

    def __init__(self, name: str) -> None:
        super().__init__()
        restyle(self, role="output")
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setMinimumHeight(70)
        # The number of the first line, or None for text that has no line numbers.
        self.first: int | None = None
        # The first and last block of a citation. They are kept in view until the analyst scrolls or moves the cursor.
        self._cited: tuple[int, int] | None = None
        self._gutter = _Gutter(self)
        self.cursorPositionChanged.connect(self._release_citation)
        self.verticalScrollBar().actionTriggered.connect(self._release_citation)
        # Lines are wrapped only as they come into view, so the range is at first too short to reach the last ones.
        self.verticalScrollBar().rangeChanged.connect(self._scroll_to_citation, Qt.ConnectionType.QueuedConnection)
        self.updateRequest.connect(self._gutter.update)

    def present(self, lines: Sequence[str], first: int | None = None) -> None:
        self.first, self._cited = first if lines else None, None
        self.setExtraSelections([])
        # Each line must be one block. A separator inside a line would make all later line numbers wrong.
        self.setPlainText("\n".join(visible(line, keep="\t") for line in lines))
        self._place_gutter()

    def wrap(self, on: bool) -> None:
        self.setLineWrapMode(self.LineWrapMode.WidgetWidth if on else self.LineWrapMode.NoWrap)
        self._scroll_to_citation()

    def highlight(self, first: int, last: int) -> None:
        """Highlight a range of line numbers, and scroll to it."""
        begin, end = (min(line - (self.first or 1), self.blockCount() - 1) for line in (first, max(first, last)))
        self.tint(dict.fromkeys(range(begin, end + 1), "highlight"))
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(begin)))
        self._cited = begin, end
        self._scroll_to_citation()

    def selected_lines(self) -> tuple[int, int]:
        cursor, find = self.textCursor(), self.document().findBlock
        first, last = find(cursor.selectionStart()), find(max(cursor.selectionStart(), cursor.selectionEnd() - 1))
        return first.blockNumber() + (self.first or 1), last.blockNumber() + (self.first or 1)

    def tint(self, colours: dict[int, str]) -> None:
        """Colour the background of lines. The keys are positions in the view, counted from 0."""
        selections = []
        for index, colour in colours.items():
            selection = QTextEdit.ExtraSelection()
            cursor = QTextCursor(self.document().findBlockByNumber(index))
            if not cursor.movePosition(QTextCursor.MoveOperation.NextBlock, QTextCursor.MoveMode.KeepAnchor):
                cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
            selection.cursor = cursor
            selection.format.setBackground(theme.colour(colour))
            selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selections.append(selection)
        self.setExtraSelections(selections)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()
        self._scroll_to_citation()

    def _release_citation(self) -> None:
        self._cited = None

    def _scroll_to_citation(self) -> None:
        """Centre the cited lines if they fit. Show only whole earlier lines, and only if there is room."""
        if self._cited is None:
            return
        top = block = self.document().findBlockByNumber(self._cited[0])
        spare = float(self.viewport().height())
        while spare > 0 and block.isValid() and block.blockNumber() <= self._cited[1]:
            spare -= self.blockBoundingRect(block).height()
            block = block.next()
        above = spare / 2
        while top.previous().isValid() and (above := above - self.blockBoundingRect(top.previous()).height()) >= 0:
            top = top.previous()
        self.verticalScrollBar().setValue(top.firstLineNumber())

    def _place_gutter(self) -> None:
        digits = 0 if self.first is None else len(str(self.first + self.blockCount()))
        width = digits and self.fontMetrics().horizontalAdvance("0" * digits) + 10
        self.setViewportMargins(width, 0, 0, 0)
        area = self.viewport().geometry()
        self._gutter.setGeometry(area.left() - width, area.top(), width, area.height())
