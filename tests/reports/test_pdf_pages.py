"""How the PDF is drawn: its pages, its scripts and its links."""

import io
import re
import subprocess
import sys
from contextlib import closing

import pypdfium2
import pytest
from PIL import Image
from pypdf import PdfReader

from casework.reports import fonts, pdf
from casework.reports.document import CodeListing, Heading, Paragraph, ReportCard, ReportTable, TextSpan, sentence
from casework.reports.pages import page_picture, printed
from casework.reports.pdf_strips import Column, paginated
from casework.reports.references import resolved
from casework.reports.shapes import PlacedLine
from casework.reports.text_layout import lines
from tests.reports.made_documents import FIGURES, HEAD, PROSE, SCRIPTS, long_report, report, table
from tests.support.case_driver import PROJECT


def page_texts(document):
    """What a viewer copies from each page."""
    with closing(pypdfium2.PdfDocument(pdf.write(document))) as file:
        return [page.get_textpage().get_text_range() for page in file]


def drawn(line):
    """The characters of a line, from left to right."""
    return "".join(glyph[1] for run in line.runs for glyph in run.glyphs)


def test_every_page_has_its_marks_and_its_number():
    texts = page_texts(long_report(draft=True, verified=False))

    assert len(texts) > 5
    for number, text in enumerate(texts, 1):
        for words in ("TLP:AMBER", "DRAFT", "RECORD NOT VERIFIED", HEAD, f"Page {number} of {len(texts)}"):
            assert words in text
    assert not re.search("DRAFT|NOT VERIFIED", "".join(page_texts(long_report(1))))


def test_only_a_draft_has_a_watermark_and_it_is_faint():
    def darkest_in_the_middle(document):
        return Image.open(io.BytesIO(page_picture(pdf.write(document), 0, 300))).convert("L").crop((90, 170, 210, 260))

    assert darkest_in_the_middle(report()).getextrema()[0] == 255
    assert 235 < darkest_in_the_middle(report(draft=True)).getextrema()[0] < 252


@pytest.mark.parametrize("incidents", [4, pytest.param(40, marks=pytest.mark.slow)])
def test_the_contents_give_the_page_of_each_heading(incidents):
    texts = page_texts(long_report(incidents))

    entries = re.findall(r"(?m)^(Incident \d+: .*WS-\d+|Summary|Exhibits) (\d+)\r?$", "\n".join(texts[:2]))
    assert len(entries) == incidents + 2 and "Exhibit 1" not in texts[0]
    assert all(f"{heading}\r\n" in texts[int(page) - 1] for heading, page in entries)
    assert "Contents" not in page_texts(long_report(1))[0]


def test_a_citation_leads_to_its_exhibit_or_is_plain_text():
    cited = Paragraph([TextSpan("Exhibit 1", "citation"), TextSpan("Exhibit 9", "citation")])
    content = pdf.write(report(Heading("Exhibit 1!)", 4), cited, Heading("Exhibit 1", 3, new_page=True)))

    first, second = PdfReader(io.BytesIO(content)).pages
    assert [link.get_object()["/Dest"][0] for link in first["/Annots"]] == [second.indirect_reference]
    assert "[Exhibit 9]" in first.extract_text()


def test_no_heading_caption_or_table_head_ends_a_page():
    rows = table(*[("row", "text")] * 9, caption="CAPTION")
    blocks = Heading("HEADING"), Heading("HEADING", 3), sentence("LEAD", "strong"), rows, FIGURES["one step"]
    blocks += sentence("LEAD of an exhibit"), CodeListing([("", "record")])
    strips = list(Column(0, 480).strips(resolved(report(*blocks * 3)).blocks))

    for height in range(220, 700, 7):
        for page in paginated(strips, height):
            texts = [drawn(x.line) for strip in page for x in strip.shapes if isinstance(x, PlacedLine)]
            assert not re.search("HEADING|LEAD|CAPTION|Remark", texts[-1])
            assert texts[0] != "row" and any(strip.shapes for strip in page)
            assert not re.match("Figure", texts[0]) or page[0].height > 50
            assert sum(strip.height for strip in page if not strip.is_gap) <= height


@pytest.mark.slow
def test_blocks_higher_than_a_page_lose_nothing():
    words = [f"w{n}x" for n in range(2500)]
    text = " ".join(words)
    inner = table(("a", text)), CodeListing([("1", text)]), Heading(text, 3), sentence(text, "strong")
    empty = ReportCard("plain", []), CodeListing([]), table(), ReportTable([(text, 100)], [[[]]])

    found = re.findall(r"w\d+x", " ".join(page_texts(report(ReportCard("warn", inner), *empty, title="登" * 900))))

    assert found[-5 * len(words) :] == words * 5


@pytest.mark.parametrize("language", SCRIPTS)
def test_each_script_is_printed_everywhere_and_can_be_copied(language):
    text = SCRIPTS[language]
    blocks = Heading(text), sentence(text), table(("a", text)), CodeListing([("", text)]), Heading("b", new_page=True)

    first, second = (page.replace("\r\n", "") for page in page_texts(report(*blocks, title=text)))

    assert "U+" not in first
    assert [first.count(word) >= 5 and word in second for word in text.split()] == [True] * len(text.split())


def test_fonts_are_embedded_and_cut_down_to_what_is_used():
    content = pdf.write(report(sentence(SCRIPTS["Chinese"])))

    used = [font.get_object() for font in PdfReader(io.BytesIO(content)).pages[0]["/Resources"]["/Font"].values()]
    (chinese,) = (font["/DescendantFonts"][0].get_object() for font in used if "CJK" in font["/BaseFont"])
    assert "/FontFile2" in chinese["/FontDescriptor"] and len(content) < 40_000


@pytest.mark.slow
def test_a_latin_report_opens_no_other_font():
    program = (
        "from casework.reports import fonts, pdf; from tests.reports.made_documents import *;"
        "pdf.write(report(sentence('é · – “x” …'), *long_report().blocks)); print(fonts.load.cache_info().currsize)"
    )

    assert subprocess.run([sys.executable, "-c", program], cwd=PROJECT, capture_output=True).stdout.strip() == b"3"


def test_arabic_letters_are_joined():
    shaped = fonts.shape("ععع ع", "arabic", "ar", right_to_left=True)

    assert len({glyph[0] for _, glyph in shaped if glyph[1] == "ع"}) == 4


def test_japanese_gets_its_own_forms_of_shared_characters():
    chinese, japanese = (lines([TextSpan(text)], "body")[0].runs[0].glyphs[0] for text in ("直接", "直ちに"))

    assert chinese[1] == japanese[1] and chinese[0] != japanese[0]


@pytest.mark.parametrize(
    ("written", "from_the_left"),
    [
        ("אבג דה signed in as (וז) again", "הד גבא signed in as (זו) again"),
        ("من 10[.]0[.]0[.]7 في 2026-03-09 تم", "مت 2026-03-09 يف 10[.]0[.]0[.]7 نم"),
        ("user من 10[.]0[.]0[.]7 is new", "user 10[.]0[.]0[.]7 نم is new"),
        ("אב run(x) גד 12 הו.", ".וה 12 דג run(x) בא"),
    ],
)
def test_mixed_directions_are_in_order_and_values_stay_whole(written, from_the_left):
    assert drawn(lines([TextSpan(written)], "body")[0]) == from_the_left


def test_wrapped_lines_fit_and_keep_the_reading_order():
    arabic = lines([TextSpan(text := " ".join([SCRIPTS["Arabic"]] * 5))], "body", 120)
    chinese = lines([TextSpan(SCRIPTS["Chinese"] * 9)], "body", 100)
    unbroken = lines([TextSpan("9f3c" * 60 + PROSE, "code")], "body", 120)

    assert " ".join(drawn(line)[::-1] for line in arabic) == text and len(arabic) > 3
    assert "".join(map(drawn, chinese)) == SCRIPTS["Chinese"] * 9 and all(drawn(x)[0] not in "，。" for x in chinese)
    assert max(line.width for line in (*arabic, *chinese, *unbroken)) <= 120


def test_a_character_that_no_font_has_is_shown_by_its_code():
    (line,) = lines([TextSpan("த\U0001f512\ue000\x00\ud800\u202e a  != b", "code")], "body")

    assert drawn(line) == "⟨U+0BA4⟩⟨U+1F512⟩⟨U+E000⟩⟨U+0000⟩⟨U+D800⟩⟨U+202E⟩ a  != b"
    assert all(glyph[0] for run in line.runs for glyph in run.glyphs)


def test_a_page_becomes_a_picture_of_the_width_asked_for():
    content = pdf.write(report(Heading("One"), Heading("Two", new_page=True)))

    assert printed(content).count == 2 and Image.open(io.BytesIO(page_picture(content, 1, 333))).width == 333
    with pytest.raises(IndexError):
        page_picture(content, 2, 100)
