"""Render the report as a PDF with A4 pages."""

from collections.abc import Iterator, Sequence

from reportlab.lib.pagesizes import A4

from casework.records.exports import Rendering
from casework.records.formatting import visible
from casework.reports.document import ReportDocument, TextSpan
from casework.reports.pages import printed
from casework.reports.pdf_canvas import PdfCanvas
from casework.reports.pdf_strips import Column, Fill, Strip, paginated
from casework.reports.references import AnchoredHeading, Link, contents, resolved
from casework.reports.sections import compose
from casework.reports.shapes import Box, Label, PlacedLine, Shape, Stroke, moved
from casework.reports.snapshot import CaseSnapshot
from casework.reports.styles import badges, styles
from casework.reports.text_layout import fitted, lines, paragraph_style

_WIDTH, _HEIGHT = A4
# A report with more pages than this gets a first page of its own, with the contents.
_FEW_PAGES = 4
_HEADER_BASELINE = 41
_FOOTER_BASELINE = _HEIGHT - 32


def render(snapshot: CaseSnapshot) -> Rendering:
    document = compose(snapshot)
    content = write(document)
    return Rendering(content, printed(content), omissions=document.omissions)


def write(document: ReportDocument) -> bytes:
    document, margins = resolved(document), styles()["page"]
    column = Column(0, _WIDTH - 2 * margins["side"])
    room = _HEIGHT - margins["top"] - margins["bottom"]
    body = list(column.strips(document.blocks))
    pages = paginated([_title(document, column, above=14), *body], room)
    if len(pages) > _FEW_PAGES and (headings := contents(document)):
        title, pages = _title(document, column, above=110), paginated(_from_first_line(body), room)
        # The contents take the same room whatever numbers they hold, so a first layout says where the rest begins.
        front = len(paginated([title, *_contents(headings, column, {})], room))
        numbers = {x.heading.anchor: n for n, page in enumerate(pages, front + 1) for x in page if x.heading}
        pages = paginated([title, *_contents(headings, column, numbers)], room) + pages
    canvas = PdfCanvas(_WIDTH, _HEIGHT, visible(document.title), document.marking)
    running_title = fitted(document.title, "header", _badges(document, column.width)[0] - 12)
    footer = fitted(document.footer, "footer", column.width - 70)
    for number, page in enumerate(pages, 1):
        _draw_strips(canvas, page)
        header = _header(document, running_title if number > 1 else None, column.width)
        canvas.draw([*header, *_footer(footer, f"Page {number} of {len(pages)}", column.width)], right=margins["side"])
        if document.draft:
            canvas.watermark("DRAFT")
        canvas.end_page()
    return canvas.finish()


def _from_first_line(strips: Sequence[Strip]) -> Sequence[Strip]:
    return strips[next((index for index, strip in enumerate(strips) if not strip.is_gap), 0) :]


def _title(document: ReportDocument, column: Column, above: float) -> Strip:
    """Return the title on its band of colour, which reaches the edges of the page."""
    margins = styles()["page"]
    kind = "title" if len(lines([TextSpan(document.title)], "title", column.width)) <= 3 else "long_title"
    shapes: list[Shape] = []
    y = above
    for text, style, most in (
        ("INVESTIGATION REPORT", "kicker", 1),
        (document.title, kind, 10),
        (document.subtitle, "subtitle", 4),
    ):
        for strip in column.text([TextSpan(fitted(text, style, column.width, most))], style):
            shapes += [moved(shape, 0, y) for shape in strip.shapes]
            y += strip.height
    y += 14 + above / 4
    band = Box(-margins["side"], -margins["top"], _WIDTH, margins["top"] + y, "cover")
    return Strip(y + 16, [band, Box(-margins["side"], y, _WIDTH, 3, "accent"), *shapes])


def _contents(headings: Sequence[AnchoredHeading], column: Column, numbers: dict[str, int]) -> Iterator[Strip]:
    yield column.gap(16)
    yield from column.text([TextSpan("Contents")], "h2")
    for heading in headings:
        style = paragraph_style(kind := f"contents{heading.level}")
        left, baseline = (heading.level - 2) * styles()["page"]["indent"], style["leading"] - 5
        room = column.width - left - 40
        *above, text = lines([Link(fitted(heading.text, kind, room, 2), "", heading.anchor)], kind, room)
        yield from (Strip(style["size"] + 3, [PlacedLine(left, baseline, x)], keep_with_next=True) for x in above)
        number = lines([Link(str(numbers.get(heading.anchor, "")), "", heading.anchor)], kind)[0]
        right = column.width - number.width
        leader = Stroke([(left + text.width + 6, baseline), (right - 6, baseline)], "border")
        yield Strip(style["leading"], [PlacedLine(left, baseline, text), leader, PlacedLine(right, baseline, number)])


def _draw_strips(canvas: PdfCanvas, strips: Sequence[Strip]) -> None:
    margins = styles()["page"]
    while strips and strips[-1].is_gap:
        strips = strips[:-1]
    # A background is drawn as one box for all its strips, or viewers would show a hairline between them.
    backgrounds: list[tuple[Fill, list[float]]] = []
    previous: dict[Fill, list[float]] = {}
    y = margins["top"]
    for strip in strips:
        backgrounds += [(fill, previous.setdefault(fill, [y, y])) for fill in strip.fills if fill not in previous]
        previous = {fill: previous[fill] for fill in strip.fills}
        y += strip.height
        for extent in previous.values():
            extent[1] = y
    boxes = (Box(left, top, width, bottom - top, colour) for (left, width, colour), (top, bottom) in backgrounds)
    canvas.draw(boxes, right=margins["side"])
    y = margins["top"]
    for strip in strips:
        if heading := strip.heading:
            canvas.bookmark(heading.anchor, visible(heading.text), heading.level, y - 10)
        canvas.draw(strip.shapes, y, margins["side"])
        y += strip.height


def _badges(document: ReportDocument, right: float) -> tuple[float, list[Shape]]:
    """Return the left edge and the shapes of the header's marking and warnings."""
    shapes: list[Shape] = []
    for text, ink, fill in badges(document):
        width = lines([TextSpan(text)], "marking")[0].width + 12
        right -= width
        shapes += [Box(right, _HEADER_BASELINE - 13, width, 17.5, fill)]
        shapes += [Label(right + 6, _HEADER_BASELINE, text, "marking", colour=ink)]
        right -= 5
    return right, shapes


def _header(document: ReportDocument, title: str | None, width: float) -> Iterator[Shape]:
    if title is not None:
        yield Label(0, _HEADER_BASELINE - 1, title, "header")
        yield Stroke([(0, _HEADER_BASELINE + 10), (width, _HEADER_BASELINE + 10)], "border")
    yield from _badges(document, width)[1]


def _footer(text: str, page: str, width: float) -> Iterator[Shape]:
    yield Stroke([(0, _FOOTER_BASELINE - 13), (width, _FOOTER_BASELINE - 13)], "border")
    yield Label(0, _FOOTER_BASELINE, text, "footer")
    yield Label(width, _FOOTER_BASELINE, page, "header", "end")
