"""The report as one web page, which runs nothing and loads nothing."""

import base64
import hashlib

from casework.records.exports import Page, Rendering
from casework.reports.document import Document
from casework.reports.sections import compose
from casework.reports.snapshot import Dossier
from casework.reports.templates import filled
from casework.system.home import resource_table

# The window lays out this many paragraphs and rows with no stall to speak of.
_PREVIEWED = 400


def render(dossier: Dossier) -> Rendering:
    document = compose(dossier)
    return with_preview(_page(document, "report.css", "browser.css").encode(), document)


def with_preview(content: bytes, document: Document) -> Rendering:
    opening = document.opening(_PREVIEWED)
    return Rendering(content, Page(_page(opening, "report.css")), opening.blocks != document.blocks, document.omissions)


def _page(document: Document, *sheets: str) -> str:
    colours = resource_table("themes/colours.toml")["light"]
    marking = resource_table("reports/styles.toml")["markings"][document.marking]
    style = "".join(filled(sheet, marking=marking, **colours) for sheet in sheets)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return filled("report.html", document=document, style=style, style_digest=digest)
