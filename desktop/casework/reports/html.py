"""The report as one web page, which runs nothing and loads nothing."""

import base64
import hashlib

from casework.records.exports import HtmlPreview, Rendering
from casework.reports.document import ReportDocument
from casework.reports.sections import compose
from casework.reports.snapshot import CaseSnapshot
from casework.reports.templates import filled
from casework.system.home import resource_table

# The window lays out this many paragraphs and rows with no stall to speak of.
_PREVIEWED = 400


def render(snapshot: CaseSnapshot) -> Rendering:
    document = compose(snapshot)
    return with_preview(_page(document, "report.css", "browser.css").encode(), document)


def with_preview(content: bytes, document: ReportDocument) -> Rendering:
    opening = document.opening(_PREVIEWED)
    return Rendering(
        content, HtmlPreview(_page(opening, "report.css")), opening.blocks != document.blocks, document.omissions
    )


def _page(document: ReportDocument, *sheets: str) -> str:
    colours = resource_table("themes/colours.toml")["light"]
    marking = resource_table("reports/styles.toml")["markings"][document.marking]
    style = "".join(filled(sheet, marking=marking, **colours) for sheet in sheets)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return filled("report.html", document=document, style=style, style_digest=digest)
