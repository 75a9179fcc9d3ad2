"""Word templates such as a firm would supply."""

import io
import zipfile

import docx
from docx.enum.section import WD_SECTION
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, RGBColor
from PIL import Image, ImageDraw

SECRET = "OLDCLIENT"


def logo():
    picture, stream = Image.new("RGB", (480, 120), "#0b6b4f"), io.BytesIO()
    ImageDraw.Draw(picture).text((30, 25), "HALDEN & CO", "white", font_size=60)
    picture.save(stream, "PNG")
    return stream


def firm_template(path, *, cover):
    """A Letter document with a logo, three kinds of header, and an earlier client's name wherever one can hide."""
    file = docx.Document()
    file.core_properties.author = file.core_properties.title = file.core_properties.comments = SECRET
    file.styles["Heading 1"].font.color.rgb = RGBColor(0x0B, 0x6B, 0x4F)
    file.styles["Normal"].font.name = "Georgia"
    file.settings.odd_and_even_pages_header_footer = True
    file.settings.element.append(
        parse_xml(f'<w:docVars {nsdecls("w")}><w:docVar w:name="client" w:val="{SECRET}"/></w:docVars>')
    )
    section = file.sections[0]
    section.different_first_page_header_footer = True
    section.header.paragraphs[0].add_run().add_picture(logo(), Inches(1.3))
    section.even_page_header.paragraphs[0].text = "Halden, even page"
    section.footer.paragraphs[0].text = "Halden & Co, Oslo"
    by = f'{nsdecls("w")} w:id="1" w:author="{SECRET}"'
    for paragraph in (section.footer.paragraphs[0], file.add_paragraph("Prepared by Halden")):
        paragraph._p.append(parse_xml(f"<w:del {by}><w:r><w:delText>{SECRET}</w:delText></w:r></w:del>"))
        paragraph._p.append(parse_xml(f"<w:ins {by}><w:r><w:t>, Norway</w:t></w:r></w:ins>"))
        paragraph.add_run(SECRET).font.hidden = True
    file.add_comment(paragraph.runs[0], SECRET, author=SECRET)
    file.styles["Quote"].font.hidden = True
    file.add_paragraph(SECRET, "Quote")
    bound = '<w:dataBinding w:prefixMappings="extended-properties" w:xpath="/ns0:Properties/ns0:Company"/>'
    content = f"<w:sdtContent><w:r><w:t>{SECRET}</w:t></w:r></w:sdtContent>"
    paragraph._p.append(parse_xml(f"<w:sdt {nsdecls('w')}><w:sdtPr>{bound}</w:sdtPr>{content}</w:sdt>"))
    file.add_picture(logo(), Inches(4))
    title = file.add_paragraph("On {{ti", "Title")
    title.add_run("tle}}, for you")
    file.add_section(WD_SECTION.NEW_PAGE).different_first_page_header_footer = False
    file.add_paragraph("{{report}}" if cover else f"Sample text about {SECRET}")
    file.add_paragraph("Terms of business")
    file.save(path)
    return path


def rewritten(path, *changes):
    """Replace bytes throughout a package."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            for old, new in changes:
                content = content.replace(old, new)
            target.writestr(name, content)
    return path
