"""Render the report as one web page, which runs no script and loads nothing."""

import base64
import hashlib

from casework.records.exports import HtmlPreview, Rendering
from casework.reports.document import ReportDocument
from casework.reports.references import resolved
from casework.reports.sections import compose
from casework.reports.snapshot import CaseSnapshot
from casework.reports.templates import render_template
from casework.system.home import resource_table

# The window lays out this many paragraphs and rows without a noticeable delay.
_PREVIEWED = 400


def render(snapshot: CaseSnapshot) -> Rendering:
    document = compose(snapshot)
    return with_preview(_page(document, "report.css", "browser.css").encode(), document)


def with_preview(content: bytes, document: ReportDocument) -> Rendering:
    """Return a rendering of `content`, with the start of the document as its HTML preview."""
    opening = document.opening(_PREVIEWED)
    return Rendering(
        content, HtmlPreview(_page(opening, "report.css")), opening.blocks != document.blocks, document.omissions
    )


def _page(document: ReportDocument, *sheets: str) -> str:
    colours = resource_table("themes/colours.toml")["light"]
    marking = resource_table("reports/styles.toml")["markings"][document.marking]
    style = "".join(render_template(sheet, marking=marking, **colours) for sheet in sheets)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return render_template("report.html", document=resolved(document), style=style, style_digest=digest)
