"""Open a firm's Word document as the base of a report, with everything private taken out of it."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.part import PartFactory, XmlPart
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from docx.package import Package
from docx.parts.document import DocumentPart
from docx.shared import Pt
from lxml import etree

from casework.records.errors import FileError
from casework.records.formatting import byte_size, visible
from casework.reports.styles import styles

LARGEST = 200 * 1024 * 1024
REPORT_MARK = "{{report}}"
TITLE_MARK = "{{title}}"
_A4 = Pt(595.3), Pt(841.9)
_COMPOUND_FILE = bytes.fromhex("d0cf11e0")
_TEMPLATE_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.template.main+xml"
_NAMESPACES = {"w": qn("w:p")[1:].partition("}")[0], "r": qn("r:id")[1:].partition("}")[0]}
# The parts that are kept although no text refers to them.
_KEPT_PARTS = tuple(getattr(RELATIONSHIP_TYPE, x) for x in ("STYLES", "NUMBERING", "SETTINGS", "THEME", "FONT_TABLE"))
# The settings that say how pages look. The others hold authors' traces, variables, protection and mail merges.
_KEPT_SETTINGS = """displayBackgroundShape embedTrueTypeFonts mirrorMargins gutterAtTop defaultTabStop autoHyphenation
    evenAndOddHeaders characterSpacingControl compat themeFontLang clrSchemeMapping decimalSymbol listSeparator"""
_HIDDEN = "w:vanish[not(@w:val = '0' or @w:val = 'false')]"
_REMOVED = f"""//w:tr[w:trPr/w:del] | //w:tbl[not(.//w:tr[not(w:trPr/w:del)])] | //w:del | //w:moveFrom
    | //w:*[substring(local-name(), string-length(local-name()) - 5) = 'Change']
    | //w:*[contains(local-name(), 'RangeStart') or contains(local-name(), 'RangeEnd')]
    | //w:cellIns | //w:cellDel | //w:cellMerge | //w:commentReference | //w:footnoteReference | //w:endnoteReference
    | //w:r[w:rPr/{_HIDDEN}] | //w:permStart | //w:permEnd | //w:rsid
    | //w:sdtPr/w:placeholder | //w:sdtPr/*[local-name() = 'dataBinding'] | //w:printerSettings | //w:altChunk"""

# python-docx knows only documents, and a template differs from one only in this type.
PartFactory.part_type_for[_TEMPLATE_TYPE] = DocumentPart


def blank() -> Any:
    """Return an empty A4 document that has no styles."""
    file, margins = docx.Document(), styles()["page"]
    file.styles.element.clear()
    file.part.numbering_part.element.clear()
    for compatibility in find(file.settings.element, "w:compat"):
        compatibility.clear()
        values = {"name": "compatibilityMode", "uri": "http://schemas.microsoft.com/office/word", "val": "15"}
        compatibility.append(OxmlElement("w:compatSetting", {qn(f"w:{k}"): v for k, v in values.items()}))
    section = file.sections[0]
    section.page_width, section.page_height = _A4
    section.left_margin = section.right_margin = Pt(margins["side"])
    section.top_margin, section.bottom_margin = Pt(margins["top"]), Pt(margins["bottom"])
    section.header_distance = section.footer_distance = Pt(28)
    return _cleaned(file)


def opened(path: Path) -> Any:
    """Return a template as a document whose body holds the report's mark once. Raises `FileError` if it is unfit."""
    name = visible(path.name)
    try:
        part = Package.open(io.BytesIO(_read(path, name))).main_document_part
        if "macroEnabled" in part.content_type and "word" in part.content_type:
            raise FileError(f"The template {name} is macro-enabled. Save it in Word as .docx or .dotx, and use that.")
        if not isinstance(part, DocumentPart):
            raise FileError(f"The template {name} is not a Word document. Use a .docx or .dotx file.")
        part._content_type = CONTENT_TYPE.WML_DOCUMENT_MAIN
        return _cleaned(part.document)
    except FileError:
        raise
    # The readers of ZIP and XML, and python-docx, have no common class of error.
    except Exception as error:
        raise FileError(f"The template {name} is not a Word document, or is damaged. Use a .docx or .dotx.") from error


def find(element: Any, path: str) -> list[Any]:
    """Return what an XPath finds. It may use the prefixes `w` and `r`."""
    return list(etree.XPath(path, namespaces=_NAMESPACES)(element))


def report_mark(file: Any) -> Any:
    """Return the paragraph that the report replaces, or None."""
    return next((each for each in find(file.element, "//w:p") if _text(each).strip().lower() == REPORT_MARK), None)


def fill_title(file: Any, title: str) -> bool:
    """Put the title in place of each of its marks. Return whether the body had one."""
    in_body = any(TITLE_MARK in _text(each) for each in find(file.element, "//w:p"))
    for paragraph in (each for part in _parts_with_text(file) for each in find(part.element, "//w:p")):
        pieces = _pieces(paragraph)
        # Word divides a word among runs as it likes, so a mark may begin in one and end in another.
        for found in reversed(list(re.finditer(re.escape(TITLE_MARK), _text(paragraph)))):
            start, end = found.span()
            for piece in pieces:
                text = piece.text or ""
                if start < len(text) and end > 0:
                    piece.text = text[: max(start, 0)] + (title if start >= 0 else "") + text[end:]
                    piece.set(qn("xml:space"), "preserve")
                start, end = start - len(text), end - len(text)
    return in_body


def _read(path: Path, name: str) -> bytes:
    too_large = FileError(f"The template {name} is too large. The limit is {byte_size(LARGEST)}, unpacked.")
    if not path.is_file():
        raise FileError(f"The template {visible(str(path))} does not exist, or is not a file.")
    try:
        if path.stat().st_size > LARGEST:
            raise too_large
        content = path.read_bytes()
    except OSError as error:
        raise FileError(f"The template {name} cannot be read: {error.strerror}.") from error
    if content.startswith(_COMPOUND_FILE):
        raise FileError(
            f"The template {name} is encrypted, or in the old .doc format. Save it as .docx or .dotx with no password."
        )
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(each.file_size for each in archive.infolist()) > LARGEST:
            raise too_large
    return content


def _cleaned(file: Any) -> Any:
    hidden = find(file.styles.element, f"w:style[w:rPr/{_HIDDEN}]/@w:styleId")
    for part in (*_parts_with_text(file), file.part._styles_part):
        for run in find(part.element, "//w:r"):
            if any(name in hidden for name in find(run, "w:rPr/w:rStyle/@w:val | ../w:pPr/w:pStyle/@w:val")):
                run.getparent().remove(run)
        _remove_private(part.element)
    if (mark := report_mark(file)) is None:
        _empty_body(file)
    elif find(mark, "ancestor::w:tbl | ancestor::w:txbxContent"):
        raise FileError(f"In the template, {REPORT_MARK} is in a table or a text box. Give it a paragraph outside.")
    for setting in list(settings := file.settings.element):
        if etree.QName(setting).localname not in _KEPT_SETTINGS.split():
            settings.remove(setting)
    _drop_unused_parts(file)
    return file


def _drop_unused_parts(file: Any) -> None:
    """Drop the properties, the comments, and every other part that the remaining text does not need."""
    for part in (*_parts_with_text(file), file.part._settings_part):
        used = set(find(part.element, "//@r:* | //@*[local-name() = 'relid']"))
        for key, relationship in list(part.rels.items()):
            if key not in used and relationship.reltype not in _KEPT_PARTS:
                del part.rels[key]
    package = file.part.package
    for key, relationship in list(package.rels.items()):
        if relationship.reltype != RELATIONSHIP_TYPE.OFFICE_DOCUMENT:
            del package.rels[key]


def _remove_private(root: Any) -> None:
    """Accept the tracked changes, and remove comments, hidden text and what shows the template's properties."""
    for control in find(root, "//w:sdt[w:sdtPr/w:dataBinding[contains(@w:prefixMappings, 'properties')]]"):
        is_title = find(control, "w:sdtPr/w:dataBinding[contains(@w:xpath, ':title')]")
        for index, piece in enumerate(find(control, "w:sdtContent//w:t")):
            piece.text = TITLE_MARK if is_title and not index else ""
    for element in find(root, _REMOVED):
        element.getparent().remove(element)
    etree.strip_tags(root, qn("w:ins"), qn("w:moveTo"))
    for element in find(root, "//*[@*[starts-with(local-name(), 'rsid')]]"):
        for attribute in [each for each in element.attrib if "}rsid" in each]:
            del element.attrib[attribute]
    # The properties are gone, so Word would replace the text of such a field with an error.
    fields = "//w:fldSimple[contains(@w:instr, {0})] | //w:instrText[contains(., {0})]/preceding::w:fldChar[1]"
    for field in find(root, " | ".join(fields.format(code) for code in ("'DOCPROPERTY'", "'DOCVARIABLE'"))):
        field.set(qn("w:fldLock"), "1")


def _empty_body(file: Any) -> None:
    """Leave only the report's mark and the last section's set-up, with the headers and footers that it inherits."""
    body = file.element.body
    last = body.get_or_add_sectPr()
    for reference in reversed(find(body, ".//w:headerReference | .//w:footerReference")):
        if not any(own.get(qn("w:type")) == reference.get(qn("w:type")) for own in last.findall(reference.tag)):
            last.insert(0, reference)
    body[:] = [last]
    file.add_paragraph(REPORT_MARK)


def _parts_with_text(file: Any) -> Iterator[XmlPart]:
    yield file.part
    kinds = RELATIONSHIP_TYPE.HEADER, RELATIONSHIP_TYPE.FOOTER
    yield from [each.target_part for each in file.part.rels.values() if each.reltype in kinds]


def _pieces(paragraph: Any) -> list[Any]:
    """Return a paragraph's text elements, without those of any text box in it."""
    return [each for each in paragraph.iter(qn("w:t")) if next(each.iterancestors(qn("w:p"))) is paragraph]


def _text(paragraph: Any) -> str:
    return "".join(piece.text or "" for piece in _pieces(paragraph))
