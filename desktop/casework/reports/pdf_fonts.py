"""Set a report's text in the PDF's fonts, so that no character is lost and none is read as markup."""

from functools import cache
from html import escape
from itertools import groupby
from typing import Any

from reportlab.lib.colors import Color, HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

from casework.reports.document import Spans, TextSpan
from casework.reports.references import Link
from casework.system.home import resource, resource_table

_LAST_MAPPED = 0xFFFF


def styles() -> dict[str, Any]:
    return resource_table("reports/styles.toml")


def colour(name: str) -> Color:
    return HexColor(_hex(name))


def paragraph(spans: Spans, kind: str, *, marker: str = "", depth: int = 0) -> Paragraph:
    style = _style(kind, depth)
    return Paragraph("".join(_markup(span, style) for span in spans), style, bulletText=marker or None)


def _hex(name: str) -> str:
    return str(resource_table("themes/colours.toml")["light"].get(name, name))


@cache
def _glyphs() -> dict[str, frozenset[str]]:
    """Register the fonts, and return the characters that each one can draw."""
    found = {}
    for name, file in styles()["fonts"].items():
        pdfmetrics.registerFont(font := TTFont(name, str(resource(file))))
        found[name] = frozenset(
            chr(code) for code, glyph in font.face.charToGlyph.items() if glyph and code <= _LAST_MAPPED
        )
    return found


@cache
def _style(kind: str, depth: int) -> ParagraphStyle:
    _glyphs()
    values = styles()["paragraphs"]["body"] | styles()["paragraphs"][kind]
    step = styles()["page"]["indent"]
    placed = {"leftIndent": depth * step, "bulletIndent": (depth - 1) * step, "textColor": colour(values["textColor"])}
    return ParagraphStyle(kind, **values | placed)


def _markup(span: TextSpan, style: ParagraphStyle) -> str:
    if span.style == "break":
        return "<br/>"
    span_style = styles()["spans"].get(span.style, {})
    font = span_style.get("font", style.fontName)
    attributes = f'size="{style.fontSize * span_style.get("scale", 1):.1f}"'
    attributes += "".join(
        f' {name}="{_hex(span_style[name])}"' for name in ("color", "backColor") if name in span_style
    )
    text = f"[{span.text}]" if span.style == "citation" else span.text
    runs = groupby(text, key=_glyphs()[font].__contains__)
    markup = "".join(
        f'<font name="{font if in_font else "mono"}" {attributes}>{_escaped("".join(run), in_font)}</font>'
        for in_font, run in runs
    )
    return f'<a href="#{span.anchor}">{markup}</a>' if isinstance(span, Link) else markup


def _escaped(text: str, in_font: bool) -> str:
    """Escape text for reportlab.

    If the span's own font lacks the characters, they are set in the fixed-width font, and any that this lacks too are
    written as code points.
    """
    if not in_font:
        text = "".join(c if c in _glyphs()["mono"] else f"⟨U+{ord(c):04X}⟩" for c in text)
    # Runs of spaces would collapse, and in a log they can be the evidence.
    return escape(text, quote=False).replace("  ", " &#160;")
