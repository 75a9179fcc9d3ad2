"""Render the report as one web page, which runs no script and loads nothing."""

import base64
import hashlib

from casework.records.exports import HtmlPreview, Rendering
from casework.reports import timeline_figure
from casework.reports.direction import directed, is_right_to_left
from casework.reports.document import ReportDocument, TextSpan
from casework.reports.references import contents, is_long, resolved
from casework.reports.scripts import east_asian_language
from casework.reports.sections import compose
from casework.reports.snapshot import CaseSnapshot
from casework.reports.styles import colour, colours, styles
from casework.reports.templates import render_template
from casework.reports.text_layout import paragraph_style

# The window lays out this many paragraphs and rows without a noticeable delay.
_PREVIEWED = 400


def render(snapshot: CaseSnapshot) -> Rendering:
    document = compose(snapshot)
    return with_preview(write(document).encode(), document)


def write(document: ReportDocument) -> str:
    return _page(document, for_browser=True)


def with_preview(content: bytes, document: ReportDocument) -> Rendering:
    """Return a rendering of `content`, with the start of the document as its HTML preview."""
    opening = document.opening(_PREVIEWED)
    preview = HtmlPreview(_page(opening, for_browser=False))
    return Rendering(content, preview, opening.blocks != document.blocks, document.omissions)


def _page(document: ReportDocument, *, for_browser: bool) -> str:
    sheets = ["report.css", "browser.css"] if for_browser else ["report.css"]
    marking = styles()["markings"][document.marking]
    style = "".join(render_template(sheet, marking=marking, **colours()) for sheet in sheets)
    linked = resolved(document)
    return render_template(
        "report.html",
        document=linked,
        contents=contents(linked) if for_browser and is_long(linked) else [],
        for_browser=for_browser,
        style=style,
        style_digest=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        colour=colour,
        directed=directed,
        drawing=timeline_figure.drawing,
        is_right_to_left=is_right_to_left,
        language=east_asian_language,
        paragraph_style=paragraph_style,
        plain=lambda text: [TextSpan(text)],
    )
