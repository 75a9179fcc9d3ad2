"""The Word report, with and without a firm's template."""

import io
import zipfile

import docx as python_docx
import pytest

from casework.records.errors import FileError
from casework.reports import docx, docx_template
from casework.reports.document import CodeListing, Heading, Paragraph, ReportCard, TextSpan, sentence
from casework.reports.docx_template import find
from tests.reports.made_documents import HEAD, SCRIPTS, figure, long_report, report, table
from tests.reports.made_templates import SECRET, firm_template, logo, rewritten

DOCUMENT_TYPE = b"application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"


def written(document, template=None):
    return python_docx.Document(io.BytesIO(docx.write(document, template)))


def text(element):
    return "".join(find(element, ".//w:t/text()"))


def styled(file, name):
    return [paragraph.text for paragraph in file.paragraphs if paragraph.style.name == name]


def margins(file, kind):
    return [getattr(x, which + kind).part.element for x in file.sections for which in ("", "first_page_", "even_page_")]


def test_headings_tables_captions_and_links_are_word_s_own():
    file = written(long_report())

    body = file.element.body
    assert styled(file, "Heading 1") == ["Summary", "Incidents", "Exhibits"] and len(styled(file, "Heading 3")) == 4
    assert styled(file, "Caption")[:3] == ["Figure 1. Steps", "Table 1. What happened", "Figure 2. Steps"]
    codes = [code.split()[0] for code in find(body, "//w:instrText/text()")]
    assert codes == ["TOC", *["SEQ"] * 8] and "Incident 4" in text(find(body, "w:sdt")[0])
    assert [text(row) for row in find(body, "//w:tr[w:trPr/w:tblHeader]")] == ["NameRemark"] * 4
    for link in find(body, "//w:hyperlink"):
        (target,) = find(body, f"//w:p[w:bookmarkStart/@w:name = '{link.anchor}']")
        assert text(target) == text(link).strip("[]")
    assert all(x.startswith("Timeline of 5 steps on WS-01") for x in find(body, "//@descr"))
    assert len(find(body, "//@descr")) == 4 and len(file.inline_shapes) == 4
    used = set(find(body, "//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val"))
    assert used <= {style.style_id for style in file.styles}


def test_a_list_is_numbered_as_the_report_numbers_it():
    items = [("3.", 1), ("•", 2), ("4.", 1), ("1.", 1), ("", 0), ("2.", 1)]

    file = written(report(*(Paragraph([TextSpan("x")], marker, depth) for marker, depth in items)))

    numbering, lists = file.part.numbering_part.element, find(file.element, "//w:numId/@w:val")
    definition = (
        "w:abstractNum[@w:abstractNumId = ../w:num[@w:numId = {}]/w:abstractNumId/@w:val]/w:lvl[1]/w:start/@w:val"
    )
    assert [find(numbering, definition.format(each))[0] for each in lists] == ["3", "1", "3", "1", "2"]
    assert lists[0] == lists[2] and len(set(lists)) == 4


def test_only_a_short_row_is_kept_on_one_page():
    body = written(report(table(("short", "x" * 600), ("x" * 600, "narrow and long")))).element

    assert [bool(find(row, "w:trPr/w:cantSplit")) for row in find(body, "//w:tr")] == [True, True, False]


def test_any_text_stays_text():
    odd, shown = "</w:t>&\x00\x0b\ud800\uffff{{ 7*7 }}", "</w:t>&⟨U+0000⟩⟨U+000B⟩⟨U+D800⟩⟨U+FFFF⟩{{ 7*7 }}"
    blocks = Heading(odd), sentence(odd), table((odd, ""), caption=odd), CodeListing([("1", odd)]), figure((odd, 0))

    file = written(report(ReportCard("bad", blocks), ReportCard("plain", []), title=odd * 20))

    assert text(file.element).count(shown) == 25 and file.core_properties.title.startswith(shown)
    assert not find(file.element, "//w:tc[not(*[last()][self::w:p])]")


def test_direction_and_language_are_marked():
    arabic = f"{SCRIPTS['Arabic']} 10[.]0[.]0[.]7"

    body = written(report(sentence(arabic), sentence(f"By {SCRIPTS['Japanese']}"), sentence(SCRIPTS["Thai"]))).element

    assert [text(each) for each in find(body, "//w:p[w:pPr/w:bidi]")] == [arabic.replace(" 10", " \u200e10")]
    assert find(body, "//w:r[w:rPr/w:rtl]/w:t/text()") == [SCRIPTS["Arabic"] + " "]
    assert find(body, "//w:r[w:rPr/w:lang/@w:eastAsia = 'ja-JP']/w:t/text()") == [SCRIPTS["Japanese"]]
    assert find(body, "//w:r[w:rPr/w:cs]/w:t/text()") == [SCRIPTS["Thai"]]


@pytest.mark.parametrize("cover", [None, False, True])
def test_every_kind_of_page_is_marked_and_nothing_private_is_left(work, cover):
    template = None if cover is None else firm_template(work / "firm.docx", cover=cover)

    content = docx.write(long_report(1, draft=True, verified=False), template)

    file = python_docx.Document(io.BytesIO(content))
    for header in margins(file, "header"):
        assert [text(header).count(words) for words in ("TLP:AMBER", "DRAFT", "NOT VERIFIED")] == [1, 1, 1]
    assert all(HEAD in text(x) and " PAGE " in find(x, "//w:instrText/text()") for x in margins(file, "footer"))
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        assert [name for name in package.namelist() if SECRET.encode() in package.read(name)] == []
        assert not any(word in name for name in package.namelist() for word in ("comments", "thumbnail", "custom"))
    assert (file.core_properties.title, file.core_properties.author) == ("Intrusion at Meridian", "")


def test_a_template_keeps_its_look_and_loses_its_sample_text(work):
    file = written(long_report(1), firm_template(work / "firm.docx", cover=False))

    (section,) = file.sections
    assert str(file.styles["Heading 1"].font.color.rgb) == "0B6B4F" and section.page_width.inches == 8.5
    assert [part.blob for part in section.header.part.related_parts.values()] == [logo().getvalue()]
    assert section.footer.paragraphs[0].text == "Halden & Co, Oslo, Norway"
    assert styled(file, "Title") == ["Intrusion at Meridian"] and "Terms of business" not in text(file.element)
    assert "DRAFT" not in section.header.part.blob.decode()


def test_the_report_replaces_its_mark_so_that_a_cover_survives(work):
    file = written(report(Heading("Summary")), firm_template(work / "firm.docx", cover=True))

    assert [each.text for each in file.paragraphs if each.text] == [
        *("Prepared by Halden, Norway", "On Intrusion at Meridian, for you"),
        *("Case opened 2026-03-09", "Summary", "Terms of business"),
    ]


def test_a_dotx_from_german_word_works(work):
    changes = (DOCUMENT_TYPE, DOCUMENT_TYPE.replace(b".document.", b".template.")), (b'"Normal"', b'"Standard"')
    names = (b'name w:val="Standard"', b'name w:val="Normal"'), (b'"Heading1"', b'"berschrift1"')
    template = rewritten(firm_template(work / "firm.dotx", cover=False), *changes, *names)

    file = written(long_report(1), template)

    assert {each.style.style_id for each in file.paragraphs if each.text == "Summary"} == {"berschrift1"}
    assert file.styles["Report listing"].base_style.style_id == "Standard"
    assert len({style.name for style in file.styles}) == len(file.styles)


def test_an_unfit_template_is_refused_in_plain_words(work, monkeypatch):
    def changed(name, *changes):
        return rewritten(firm_template(work / name, cover=True), *changes)

    (work / "text.docx").write_text("Dear client")
    (work / "locked.docx").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600))
    boxed = python_docx.Document()
    boxed.add_table(1, 1).cell(0, 0).text = "{{report}}"
    boxed.save(work / "boxed.docx")
    unfit = {
        work / "absent.docx": "does not exist",
        work: "is not a file",
        work / "text.docx": "is not a Word document",
        work / "locked.docx": "is encrypted",
        work / "boxed.docx": "is in a table",
        changed("m.docx", (DOCUMENT_TYPE, b"application/vnd.ms-word.document.macroEnabled.main+xml")): "macro-enabled",
        changed("sheet.docx", (b"wordprocessingml.document.main", b"spreadsheetml.sheet.main")): "is not a Word",
        changed("cut.docx", (b"</w:body>", b"")): "is damaged",
    }
    for path, why in unfit.items():
        with pytest.raises(FileError, match=why):
            docx.write(report(), path)
    monkeypatch.setattr(docx_template, "LARGEST", 100_000)
    with pytest.raises(FileError, match="too large"):
        docx.write(report(), changed("large.docx"))
