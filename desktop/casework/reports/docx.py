"""Render the report as a Word document, in Casework's styles or in those of a firm's template."""

import io
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement, parse_xml
from docx.parts.numbering import NumberingPart
from docx.section import Section
from docx.shared import Pt
from msgspec import Struct

from casework.records.exports import Rendering
from casework.records.formatting import shortened, visible
from casework.reports import docx_template, timeline_figure
from casework.reports.direction import is_right_to_left
from casework.reports.document import Block, Paragraph, ReportCard, ReportDocument, Spans, TextSpan, TimelineFigure
from casework.reports.docx_runs import runs_of
from casework.reports.docx_template import find
from casework.reports.html import with_preview
from casework.reports.pages import page_picture
from casework.reports.pdf_canvas import PdfCanvas
from casework.reports.references import headings, introduces, is_long, resolved
from casework.reports.sections import compose
from casework.reports.snapshot import CaseSnapshot
from casework.reports.styles import badges, colour, styles
from casework.reports.templates import render_template
from casework.reports.text_layout import fitted

_TWIPS_IN_A_POINT = 20
_USUAL_WIDTH = 9000
_PIXELS_IN_A_POINT = 4
# With more entries than this, the contents list only the sections.
_MOST_CONTENTS = 30
# A row or a card with fewer lines than this is kept on one page. Word cuts off a kept row that is too high.
_FEW_LINES = 16
_LONGEST_PROPERTY = 255
# Above the ids that a template is likely to have for its own bookmarks and pictures.
_FIRST_ID = 70_000


class _Picture(Struct, frozen=True):
    """A picture that is in the package. Its size is in Word's units for drawings."""

    relationship: str
    number: int
    width: int
    height: int
    description: str


def render(snapshot: CaseSnapshot) -> Rendering:
    document = compose(snapshot)
    return with_preview(write(document, snapshot.options.template), document)


def write(document: ReportDocument, template: Path | None = None) -> bytes:
    """Return the report as a .docx file. Raises `FileError` if the template cannot be used."""
    file = docx_template.opened(template) if template else docx_template.blank()
    writer, stream = _Writer(file, resolved(document)), io.BytesIO()
    writer.add_body()
    writer.add_headers_and_footers()
    writer.set_properties()
    file.save(stream)
    return stream.getvalue()


class _Writer:
    def __init__(self, file: Any, document: ReportDocument) -> None:
        self._file, self._document, self._ids = file, document, count(_FIRST_ID)
        self._values = {
            "document": document,
            "style": _add_missing_styles(file.styles.element),
            "bookmarks": {each.anchor: f"_Ref9{n:08}" for n, each in enumerate(headings(document))},
            "colour": _hex,
            "next_id": self._ids.__next__,
            "plain": lambda text, style="": [TextSpan(text, style)],
            "runs_of": runs_of,
        }

    def add_body(self) -> None:
        document, mark = self._document, docx_template.report_mark(self._file)
        setup = find(mark, "w:pPr/w:sectPr | following::w:sectPr")
        contents = [each for each in headings(document) if each.level <= 3] if is_long(document) else []
        if len(contents) > _MOST_CONTENTS:
            contents = [each for each in contents if each.level == 2]
        body = self._xml(
            "body",
            width=_text_width(Section(setup[0], self._file.part)) if setup else _USUAL_WIDTH,
            with_title=not docx_template.fill_title(self._file, visible(document.title)),
            contents=contents,
            cards=styles()["cards"],
            add_picture=self._add_picture,
            head_of=lambda table: [[TextSpan(name)] for name, _ in table.columns],
            introduces=introduces,
            is_right_to_left=is_right_to_left,
            is_short=_is_short,
            is_short_card=_is_short_card,
            with_lists=self._with_lists,
        )
        for element in list(body):
            mark.addprevious(element)
        # The mark's paragraph may be the one that ends its section.
        mark.clear_content()
        if not find(mark, "w:pPr/w:sectPr"):
            mark.getparent().remove(mark)
        if contents:
            # Only Word knows on which page each heading falls, so it is asked to add the page numbers.
            settings = self._file.settings.element
            later = find(
                settings, "w:compat | w:themeFontLang | w:clrSchemeMapping | w:decimalSymbol | w:listSeparator"
            )
            settings.insert(len(settings) - len(later), OxmlElement("w:updateFields", {qn("w:val"): "true"}))

    def add_headers_and_footers(self) -> None:
        """Add a line to every kind of header and footer, so that no setting of the template leaves a page unmarked."""
        document, done = self._document, set()
        self._file.element.body.get_or_add_sectPr()
        for section in self._file.sections:
            width, shown = _text_width(section), badges(document)
            room = width / _TWIPS_IN_A_POINT - sum(8 * len(text) + 12 for text, _, _ in shown)
            title = fitted(document.title, "header", max(room, 20))
            for kind in ("header", "footer"):
                for prefix in ("", "first_page_", "even_page_"):
                    if (part := getattr(section, prefix + kind).part) in done:
                        continue
                    done.add(part)
                    codes = " ".join(find(part.element, "//w:instrText/text() | //w:fldSimple/@w:instr")).split()
                    line = self._xml(kind, width=width, title=title, badges=shown, with_page="PAGE" not in codes)
                    if not find(part.element, "//w:r | //w:tbl"):
                        part.element[:] = []
                    part.element.append(line)

    def set_properties(self) -> None:
        properties = self._file.core_properties
        properties.title = shortened(visible(self._document.title), _LONGEST_PROPERTY)
        properties.subject = self._document.marking
        properties.last_modified_by = "Casework"
        properties.created = properties.modified = datetime.now(UTC)

    def _xml(self, name: str, **values: object) -> Any:
        return parse_xml(render_template(f"word/{name}.xml", **self._values, **values).strip())

    def _add_picture(self, figure: TimelineFigure, width: int) -> _Picture:
        points = width / _TWIPS_IN_A_POINT
        drawing = timeline_figure.drawing(figure, points)
        canvas = PdfCanvas(drawing.width, drawing.height)
        canvas.draw(drawing.shapes)
        canvas.end_page()
        picture = page_picture(canvas.finish(), 0, round(points * _PIXELS_IN_A_POINT))
        relationship, _ = self._file.part.get_or_add_image(io.BytesIO(picture))
        return _Picture(relationship, next(self._ids), Pt(points), Pt(drawing.height), drawing.description)

    def _with_lists(self, blocks: Sequence[Block]) -> Iterator[tuple[Block, int]]:
        """Yield each block with the id of its Word list, or 0. A new list begins wherever the numbers do not run on."""
        # For each depth, the open list and the number of its next item, which is None for bullets.
        lists: dict[int, tuple[int, int | None]] = {}
        for block in blocks:
            depth = block.depth if isinstance(block, Paragraph) else 0
            lists = {above: state for above, state in lists.items() if above <= depth}
            if not isinstance(block, Paragraph) or not block.marker:
                yield block, 0
                continue
            number = int(digits) if (digits := block.marker.rstrip(".)")).isdecimal() else None
            same = depth in lists and lists[depth][1] == number
            lists[depth] = lists[depth][0] if same else self._add_list(number), None if number is None else number + 1
            yield block, lists[depth][0]

    def _add_list(self, start: int | None) -> int:
        part = self._file.part
        if not any(each.reltype == RELATIONSHIP_TYPE.NUMBERING for each in part.rels.values()):
            name, empty = PackURI("/word/numbering.xml"), OxmlElement("w:numbering")
            part.relate_to(
                NumberingPart(name, CONTENT_TYPE.WML_NUMBERING, empty, part.package), RELATIONSHIP_TYPE.NUMBERING
            )
        numbering, number = part.numbering_part.element, next(self._ids)
        earlier = find(numbering, "w:numPicBullet | w:abstractNum")
        numbering.insert(len(earlier), self._xml("list", number=number, start=start))
        return int(numbering.add_num(number).numId)


def _add_missing_styles(present: Any) -> dict[str, str]:
    """Add the styles that a document lacks, and return the id of each of the report's styles by its name.

    Word translates the id of a built-in style but not its name, so "heading 1" has the id "berschrift1" in German.
    """
    ours = parse_xml(render_template("word/styles.xml", colour=_hex, spans=styles()["spans"]).strip())
    if not len(present):
        present.append(ours[0])
    theirs = {(style.name_val or "").lower(): style.styleId for style in present.style_lst}
    taken, ids, by_name = {each.lower() for each in theirs.values() if each}, {}, {}
    for style in ours.style_lst:
        free = next(f"{style.styleId}{n or ''}" for n in count() if f"{style.styleId}{n or ''}".lower() not in taken)
        ids[style.styleId] = by_name[style.name_val] = theirs.get(style.name_val.lower()) or free
    for style in ours.style_lst:
        if style.name_val.lower() not in theirs:
            style.styleId = ids[style.styleId]
            for reference in find(style, "w:basedOn | w:next"):
                reference.set(qn("w:val"), ids[reference.get(qn("w:val"))])
            present.append(style)
    return by_name


def _text_width(section: Section) -> int:
    """Return the width between a section's margins, in twentieths of a point."""
    if not section.page_width:
        return _USUAL_WIDTH
    margins = (section.left_margin, section.right_margin, section.gutter)
    return int(section.page_width.twips) - sum(each.twips for each in margins if each)


def _hex(name: str) -> str:
    return colour(name)[1:].upper()


def _is_short(row: Sequence[Spans], columns: Sequence[tuple[str, int]]) -> bool:
    return all(_line_count(cell, share) < _FEW_LINES for cell, (_, share) in zip(row, columns, strict=False))


def _line_count(spans: Spans, share: int) -> float:
    """Return about how many lines a text takes in a percentage of the page's width."""
    return 1 + sum(1 if span.style == "break" else len(span.text) / max(share, 1) for span in spans)


def _is_short_card(card: ReportCard) -> bool:
    texts = [block.spans for block in card.blocks if isinstance(block, Paragraph)]
    return len(texts) == len(card.blocks) and sum(_line_count(text, 100) for text in texts) < _FEW_LINES
