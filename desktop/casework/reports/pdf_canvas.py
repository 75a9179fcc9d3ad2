"""Draw shapes and lines of text on the pages of a PDF."""

import io
from collections.abc import Iterable
from functools import cache
from typing import Any

from reportlab.lib.colors import HexColor
from reportlab.pdfgen.canvas import Canvas

from casework.reports import fonts
from casework.reports.document import TextSpan
from casework.reports.pdf_fonts import EmbeddedFont, outline
from casework.reports.shapes import Box, Label, PlacedLine, Shape, Stroke
from casework.reports.styles import colour, styles
from casework.reports.text_layout import GlyphRun, lines

_LEFT_OF_X = {"start": 0, "middle": 0.5, "end": 1}


class PdfCanvas:
    """A PDF that is being drawn, page by page. Positions are measured from the top left of a page."""

    def __init__(self, width: float, height: float, title: str = "", subject: str = "") -> None:
        self._width, self._height, self._stream = width, height, io.BytesIO()
        self._canvas: Any = Canvas(self._stream, (width, height), lang="en")
        self._canvas.setTitle(title)
        self._canvas.setSubject(subject)
        self._canvas.setAuthor("")
        self._canvas.setCreator("Casework")
        self._canvas.setViewerPreference("DisplayDocTitle", "true")
        self._fonts: dict[str, EmbeddedFont] = {}
        self._outline: list[int] = []

    def draw(self, shapes: Iterable[Shape], down: float = 0, right: float = 0) -> None:
        canvas, top = self._canvas, self._height - down
        for shape in shapes:
            match shape:
                case Box(x, y, width, height):
                    canvas.addLiteral(f"{_rgb(shape.colour)} rg")
                    if shape.radius:
                        canvas.roundRect(right + x, top - y - height, width, height, shape.radius, stroke=0, fill=1)
                    else:
                        canvas.rect(right + x, top - y - height, width, height, stroke=0, fill=1)
                case Stroke():
                    first, *rest = (f"{right + x:.2f} {top - y:.2f}" for x, y in shape.points)
                    canvas.addLiteral(f"{_rgb(shape.colour)} RG {shape.width} w {first} m {' l '.join(rest)} l S")
                case Label():
                    line = lines([TextSpan(shape.text)], shape.kind)[0]
                    x = right + shape.x - line.width * _LEFT_OF_X[shape.align]
                    self._text(line.runs, x, top - shape.y, shape.colour)
                case PlacedLine():
                    self._text(shape.line.runs, right + shape.x, top - shape.y)

    def bookmark(self, anchor: str, title: str, level: int, y: float) -> None:
        """Make a place on this page the target of links, and list it in the viewer's outline."""
        self._canvas.bookmarkHorizontalAbsolute(_key(anchor), self._height - y)
        self._outline = [*(above for above in self._outline if above < level), level]
        self._canvas.addOutlineEntry(title, _key(anchor), len(self._outline) - 1, closed=True)

    def watermark(self, text: str) -> None:
        """Draw a word faintly across the page. It is drawn as outlines, so that it is not selected with the text."""
        canvas, look = self._canvas, styles()["watermark"]
        glyphs = [glyph for _, glyph in fonts.shape(text, "bold", "en", right_to_left=False)]
        canvas.saveState()
        canvas.setFillColor(HexColor(colour(look["colour"])), look["opacity"])
        canvas.translate(self._width / 2, self._height / 2)
        canvas.rotate(45)
        canvas.scale(look["size"] / fonts.EM, look["size"] / fonts.EM)
        canvas.translate(-sum(glyph[2] for glyph in glyphs) / 2, -0.36 * fonts.EM)
        for number, _, advance, _, _ in glyphs:
            canvas.addLiteral(outline("bold", number))
            canvas.translate(advance, 0)
        canvas.restoreState()

    def end_page(self) -> None:
        self._canvas.showPage()

    def finish(self) -> bytes:
        for font in self._fonts.values():
            font.embed(self._canvas._doc)
        self._canvas.save()
        return self._stream.getvalue()

    def _text(self, runs: Iterable[GlyphRun], x: float, y: float, other_colour: str = "") -> None:
        for run in runs:
            style, ink = run.style, _rgb(other_colour or run.style.colour)
            low, high = y - 0.28 * style.size, y + style.size
            if style.background:
                self.draw([Box(x, self._height - high, run.width, high - low, style.background)])
            if run.anchor:
                self._canvas.linkAbsolute("", _key(run.anchor), (x, low, x + run.width, high))
            if run.font not in self._fonts:
                self._fonts[run.font] = EmbeddedFont(run.font)
            text = self._fonts[run.font].operators(run.glyphs, style.size, x, y)
            # A font that has no bold of its own is thickened with an outline.
            if style.font == "bold" and not run.font.endswith("bold"):
                text = f"q {ink} RG {style.size / 36:.2f} w 2 Tr {text} Q"
            self._canvas.addLiteral(f"{ink} rg {text}")
            x += run.width


def _key(anchor: str) -> str:
    return anchor.encode().hex()


@cache
def _rgb(name: str) -> str:
    return " ".join(f"{part:.3f}" for part in HexColor(colour(name)).rgb())
