"""Captions, anchors, figures and drafts in HTML and Markdown."""

import re

from casework.reports import html, markdown
from casework.reports.document import Heading, Paragraph, TextSpan, sentence
from tests.reports.exported import Markup
from tests.reports.made_documents import SCRIPTS, figure, long_report, report, table

MARKUP = '"><script>x()</script>'


def test_captions_are_numbered_by_kind_and_markdown_leaves_figures_out():
    document = report(table(caption="A"), table(), figure(("h", 0), caption="B"), table(caption="C"), draft=True)

    page, text = Markup(html.write(document)).text, markdown.write(document)

    assert re.findall(r"(?:Table|Figure) \d\. \w", page) == ["Table 1. A", "Figure 1. B", "Table 2. C"]
    assert re.findall(r"(?:Table|Figure) \d\. \w", text) == ["Table 1. A", "Table 2. C"]
    assert "DRAFT" in page and "DRAFT" in text and "DRAFT" not in html.write(report()) + markdown.write(report())


def test_untrusted_headings_get_safe_anchors_and_cannot_take_a_citation():
    cited = Paragraph([TextSpan("Exhibit 1", "citation"), TextSpan("Exhibit 2", "citation")])
    document = report(Heading(MARKUP), Heading("exhibit 1!", 4), cited, Heading("Exhibit 1", 3), figure((MARKUP, 0)))

    page = Markup(html.write(document))

    assert page.values("id") == ["scriptxscript", "exhibit-1", "exhibit-1-1"] and page.values("href") == [
        "#exhibit-1-1"
    ]
    assert "svg" in (tags := {tag for tag, _ in page.elements}) and "script" not in tags and not page.values("style")
    assert "[Exhibit 1](#exhibit-1-1)\\[Exhibit 2\\]" in markdown.write(document)


def test_only_a_long_page_has_contents_and_each_link_has_its_target():
    page = Markup(html.write(long_report()))

    assert {link[1:] for link in page.values("href")} <= set(page.values("id")) and "#summary" in page.values("href")
    assert "<nav" not in html.write(long_report(1))


def test_a_right_to_left_paragraph_keeps_an_address_in_order():
    source = html.write(report(sentence(f"{SCRIPTS['Arabic']} 10[.]0[.]0[.]7"), sentence(SCRIPTS["Japanese"])))

    assert 'dir="rtl">سجّل' in source and '<bdi dir="ltr">10[.]0[.]0[.]7</bdi>' in source and 'lang="ja-JP"' in source
    assert "&lrm; 10[.]0[.]example" in html.write(report(sentence("The user محمد 10[.]0[.]example")))
