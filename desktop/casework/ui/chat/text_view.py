"""Selectable text views that are as tall as their content."""

import math
from collections.abc import Iterator, Sequence
from typing import cast

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, QUrl, Signal
from PySide6.QtGui import QHelpEvent, QImage, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent, QTextLayout
from PySide6.QtWidgets import QSizePolicy, QTextBrowser, QToolTip

from casework.records.claims import Claim, Verdict, explanation
from casework.records.formatting import visible
from casework.records.placed_facts import PlacedText
from casework.ui.chat import markdown
from casework.ui.chat.fact_html import FactLink
from casework.ui.widgets import theme
from casework.ui.widgets.controls import as_tooltip
from casework.workspace import Citation

# These are all grey, because a value that was found can still be part of a false statement.
_UNDERLINES = {
    Verdict.SUPPORTED: Qt.PenStyle.SolidLine,
    Verdict.DERIVED: Qt.PenStyle.DashLine,
    Verdict.UNCITED: Qt.PenStyle.DashDotDotLine,
    Verdict.GIVEN: Qt.PenStyle.DotLine,
}


class TextView(QTextBrowser):
    """Read-only text that grows to fit its content. It never loads a resource or opens a link."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(1)
        self.document().setIndentWidth(22)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def set_text(self, text: str) -> None:
        self.setPlainText(visible(text.replace("\r\n", "\n"), keep="\n\t\ufe0f"))

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        # Returning None would make Qt go on to load the file itself.
        return QImage()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(math.ceil(self.document().size().height()))


class AnswerView(TextView):
    """Shows a model's text, with a box for each fact, a chip for each citation and a line under each checked value."""

    # The analyst has chosen a `Citation` or a `FactLink`.
    cited = Signal(object)

    def __init__(self) -> None:
        self._shown: tuple[PlacedText, tuple[Claim, ...]] = (PlacedText(""), ())
        self._marks: list[markdown.Mark] = []
        self._drawn: list[tuple[markdown.Mark, QRectF]] | None = None
        super().__init__("Answer")
        self.document().documentLayout().update.connect(self._forget_boxes)
        self.anchorClicked.connect(self._follow)

    def present(self, text: PlacedText | str, claims: Sequence[Claim] = ()) -> None:
        text = PlacedText(text) if isinstance(text, str) else text
        if (text, tuple(claims)) != self._shown:
            self._shown = (text, tuple(claims))
            self._render()

    def citation_of_selection(self) -> Citation | None:
        """Return the first citation from the start of the selection to the end of its paragraph, or None."""
        start = self.textCursor().selectionStart()
        block = self.document().findBlock(start)
        runs = [run for run in block.textFormats() if run.format.anchorHref() and block.position() + run.start >= start]
        marks = (self._marks[int(run.format.anchorHref())] for run in runs)
        return next((mark for mark in marks if isinstance(mark, Citation)), None)

    def boxes(self) -> Iterator[tuple[markdown.Mark, QRectF]]:
        """Yield each mark with the rectangle where it is drawn. A mark that wraps has one for each line."""
        block = self.document().begin()
        while block.isValid():
            spans: dict[str, tuple[int, int]] = {}
            for run in block.textFormats():
                if href := run.format.anchorHref():
                    spans[href] = (spans.get(href, (run.start,))[0], run.start + run.length)
            origin = self.document().documentLayout().blockBoundingRect(block).topLeft()
            for href, (start, end) in spans.items():
                for box in _line_boxes(block.layout(), start, end):
                    yield self._marks[int(href)], box.translated(origin)
            block = block.next()

    def paintEvent(self, event: QPaintEvent) -> None:
        missing = {claim.value for claim in self._shown[1] if claim.kind == "citation"}
        if self._drawn is None:
            self._drawn = list(self.boxes())
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for mark, box in self._drawn:
                if isinstance(mark, Claim):
                    _draw_verdict(painter, mark.verdict, box)
                elif isinstance(mark, FactLink):
                    continue
                elif mark.evidence in missing:
                    _draw_verdict(painter, Verdict.UNSUPPORTED, box)
                else:
                    _fill(painter, box.adjusted(0, 0.5, 0, 1), "accent_soft")
        super().paintEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        is_restyled = event.type() == QEvent.Type.StyleChange and self._shown[0].text
        if is_restyled and self.document().defaultStyleSheet() != theme.sheet("answer.css"):
            self._render()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (href := self.anchorAt(event.pos())):
            QToolTip.showText(event.globalPos(), as_tooltip(_tip(self._marks[int(href)])), self)
            return True
        return super().viewportEvent(event)

    def _render(self) -> None:
        rendered = markdown.render(*self._shown)
        self._marks = rendered.marks
        self.document().setDefaultStyleSheet(theme.sheet("answer.css"))
        self.setHtml(rendered.html)

    def _forget_boxes(self) -> None:
        self._drawn = None

    def _follow(self, address: QUrl) -> None:
        mark = self._marks[int(address.toString())]
        if not isinstance(mark, Claim):
            self.cited.emit(mark)
        elif mark.evidence:
            self.cited.emit(Citation(mark.evidence[0], mark.line, mark.line))


def _tip(mark: markdown.Mark) -> str:
    if isinstance(mark, FactLink):
        return mark.command
    return explanation(mark) if isinstance(mark, Claim) else f"Open the evidence {mark}"


def _line_boxes(layout: QTextLayout, start: int, end: int) -> Iterator[QRectF]:
    while start < end and (line := layout.lineForTextPosition(start)).isValid():
        if (last := min(end, line.textStart() + line.textLength())) <= start:
            return
        left, right = (cast(tuple[float, int], line.cursorToX(at))[0] for at in (start, last))
        yield QRectF(left, line.y(), right - left, line.height())
        start = last


def _fill(painter: QPainter, box: QRectF, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(colour))
    painter.drawRoundedRect(box, 4, 4)


def _draw_verdict(painter: QPainter, verdict: Verdict, box: QRectF) -> None:
    """Draw the line under a value. Each verdict has its own shape of line, and only a warning has a colour."""
    y = round(box.bottom()) + 0.5
    if not verdict.warns:
        painter.setPen(QPen(theme.colour("muted"), 1, _UNDERLINES[verdict]))
        painter.drawLine(QPointF(box.left(), y), QPointF(box.right(), y))
        return
    tone = "bad" if verdict is Verdict.UNSUPPORTED else "warn"
    _fill(painter, box, f"{tone}_soft")
    painter.setPen(QPen(theme.colour(tone), 1.2))
    if verdict is Verdict.SEPARATE:
        painter.drawLines([QLineF(box.left(), at, box.right(), at) for at in (y - 1, y + 2)])
        return
    wave = [QPointF(box.left() + x, y + 1.2 * math.sin(x * 0.9)) for x in range(int(box.width()))]
    painter.drawPolyline(QPolygonF(wave))
