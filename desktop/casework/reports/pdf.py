"""Render the report as a PDF with A4 pages."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from casework.records.exports import Rendering
from casework.records.formatting import shortened
from casework.reports.document import (
    Block,
    CodeListing,
    Paragraph,
    ReportCard,
    ReportDocument,
    ReportTable,
    TextSpan,
)
from casework.reports.html import with_preview
from casework.reports.pdf_fonts import colour, paragraph, styles
from casework.reports.references import AnchoredHeading, resolved
from casework.reports.sections import compose
from casework.reports.snapshot import CaseSnapshot

# reportlab measures the whole rest of a table again on every page.
_ROWS_AT_ONCE = 200
_GAP = 7
_INSET = 11


def render(snapshot: CaseSnapshot) -> Rendering:
    document = compose(snapshot)
    return with_preview(write(document), document)


def write(document: ReportDocument) -> bytes:
    document, stream, page = resolved(document), io.BytesIO(), styles()["page"]
    width = A4[0] - 2 * page["side"]
    frame = platypus.Frame(page["side"], page["bottom"], width, A4[1] - page["top"] - page["bottom"], 0, 0, 0, 0)
    template = platypus.PageTemplate(frames=[frame], onPage=partial(_draw_header_and_footer, document))
    opening = [
        paragraph([TextSpan("INVESTIGATION REPORT")], "kicker"),
        paragraph([TextSpan(document.title)], "title"),
        paragraph([TextSpan(document.subtitle, "muted")], "body"),
    ]
    file = platypus.BaseDocTemplate(
        stream, pagesize=A4, pageTemplates=[template], title=document.title, author="", creator="Casework", lang="en"
    )
    file.subject = document.marking
    file.build([*opening, *_flowables(document.blocks, width)])
    return stream.getvalue()


class _Bookmark(Flowable):
    """The target of links to the heading that follows, and that heading's entry in the viewer's outline."""

    def __init__(self, heading: AnchoredHeading) -> None:
        super().__init__()
        self._heading = heading

    def draw(self) -> None:
        self.canv.bookmarkHorizontal(self._heading.anchor, 0, 0)
        self.canv.addOutlineEntry(self._heading.text, self._heading.anchor, 0, closed=True)


class _CardPart(Flowable):
    """One part of a card, on the card's background colour.

    Each part is drawn separately, because a table around the whole card could not break across pages inside a table or
    a long paragraph.
    """

    def __init__(self, inner: Flowable, tone: str) -> None:
        super().__init__()
        self._inner, self._tone = inner, tone

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        self.width, self.height = width, self._inner.wrap(width - 2 * _INSET, height)[1] + self._inner.getSpaceAfter()
        return self.width, self.height

    def split(self, width: float, height: float) -> list[Flowable]:
        parts = self._inner.split(width - 2 * _INSET, height - self._inner.getSpaceAfter())
        return [_CardPart(part, self._tone) for part in parts]

    def draw(self) -> None:
        for name, width in zip(styles()["cards"][self._tone], (self.width, 2.5), strict=True):
            self.canv.setFillColor(colour(name))
            # A little taller, or viewers draw a hairline between two parts.
            self.canv.rect(0, -0.5, width, self.height + 0.5, stroke=0, fill=1)
        self._inner.drawOn(self.canv, _INSET, self._inner.getSpaceAfter())


def _flowables(blocks: Sequence[Block], width: float) -> Iterator[Flowable]:
    for block in blocks:
        match block:
            case AnchoredHeading():
                room = styles()["page"]["room_for_heading"][block.level - 2]
                yield platypus.PageBreak() if block.new_page else platypus.CondPageBreak(room)
                yield _Bookmark(block)
                yield paragraph([TextSpan(block.text)], f"h{block.level}")
            case Paragraph():
                # A line that is all bold introduces the next one, so it must not be the last on a page.
                if all(span.style == "strong" for span in block.spans):
                    yield platypus.CondPageBreak(styles()["page"]["room_for_lead"])
                yield paragraph(block.spans, "body", marker=block.marker, depth=block.depth)
            case ReportTable():
                yield from _table(block, width)
            case CodeListing():
                yield from _listing(block, width)
            case ReportCard():
                parts = [platypus.Spacer(0, _GAP), *_flowables(block.blocks, width - 2 * _INSET), platypus.Spacer(0, 3)]
                yield platypus.CondPageBreak(styles()["page"]["room_for_card"])
                for part in parts:
                    yield part if isinstance(part, platypus.CondPageBreak) else _CardPart(part, block.tone)
                yield platypus.Spacer(0, _GAP)


def _table(table: ReportTable, width: float) -> Iterator[Flowable]:
    if table.caption:
        yield paragraph([TextSpan(table.caption)], "head")
    head = [paragraph([TextSpan(name)], "head") for name, _ in table.columns]
    rows = [[paragraph(cell, "cell") for cell in row] for row in table.rows]
    rules = [("LINEBELOW", (0, 0), (-1, -1), 0.5, colour("border")), ("BACKGROUND", (0, 0), (-1, 0), colour("panel"))]
    yield from _grid([head], rows, [width * share / 100 for _, share in table.columns], rules, 4)


def _listing(listing: CodeListing, width: float) -> Iterator[Flowable]:
    rows = [
        [paragraph([TextSpan(number)], "number"), paragraph([TextSpan(text)], "line")] for number, text in listing.lines
    ]
    gutter = 14 + 4.5 * max(len(number) for number, _ in listing.lines)
    return _grid([], rows, [gutter, width - gutter], [("BACKGROUND", (0, 0), (-1, -1), colour("panel"))], 2)


def _grid(
    head: list[list[Any]], rows: list[list[Any]], widths: list[float], rules: list[Any], padding: int
) -> Iterator[Flowable]:
    whole = (0, 0), (-1, -1)
    style = [("VALIGN", *whole, "TOP"), ("TOPPADDING", *whole, padding), ("BOTTOMPADDING", *whole, padding), *rules]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        cells = head + rows[start : start + _ROWS_AT_ONCE]
        # A row is split only if it cannot fit otherwise, and never into a very thin part.
        yield platypus.LongTable(cells, widths, style=style, repeatRows=len(head), splitInRow=60)
    yield platypus.Spacer(0, _GAP)


def _draw_header_and_footer(document: ReportDocument, canvas: Canvas, _: object) -> None:
    side = styles()["page"]["side"]
    left, right, top = side, A4[0] - side, A4[1] - 40
    canvas.saveState()
    warning = [] if document.verified else [TextSpan("RECORD NOT VERIFIED · ", "bad")]
    warning += [TextSpan("DRAFT · ", "warn")] if document.draft else []
    _fitted(warning, document.title, "header", right - left - 95).drawOn(canvas, left, top)
    _fitted([], document.footer, "footer", right - left - 50).drawOn(canvas, left, 28)
    canvas.setStrokeColor(colour("border"))
    canvas.setLineWidth(0.5)
    canvas.lines([(left, top - 7, right, top - 7), (left, 43, right, 43)])
    canvas.setFont("regular", 7)
    canvas.setFillColor(colour("muted"))
    canvas.drawRightString(right, 30, f"Page {canvas.getPageNumber()}")
    # The TLP standard asks for the marking at the right, in 12 points, in its colour on black.
    width = canvas.stringWidth(document.marking, "bold", 12) + 10
    canvas.setFillColor(colour("#000000"))
    canvas.rect(right - width, top - 2, width, 17, stroke=0, fill=1)
    canvas.setFont("bold", 12)
    canvas.setFillColor(colour(styles()["markings"][document.marking]))
    canvas.drawRightString(right - 5, top + 2, document.marking)
    canvas.restoreState()


def _fitted(lead: list[TextSpan], text: str, kind: str, width: float) -> Flowable:
    """Return a paragraph of `lead` and `text`, with the text shortened until it fits on one line."""
    while (line := paragraph([*lead, TextSpan(text)], kind)).wrap(width, 0)[1] > line.style.leading:
        text = shortened(text, len(text) * 4 // 5)
    return line
