"""Whatever evidence, a model or an analyst wrote stays text."""

import base64
import hashlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.records.memory import Entity, Finding, MemoryEntry, TimelineEvent, Todo
from casework.reports import markdown
from casework.reports.document import Paragraph, ReportTable, TextSpan
from casework.reports.phrases import inert
from casework.workspace.memory import CaseMemory
from tests.reports.exported import DOCUMENTS, RENDERED, Markup, export, from_markdown, pages, read, rows
from tests.support.scripted_model import says

MARKUP = (
    '<script>x()</script> <img src="a.png"> <a href="b">c</a> </font></para> ![d](e) [f](javascript:g) '
    "<http://bad.example/h> www.bad.test smb://host/i j@bad.example &lt; {{ 7*7 }} ``` | `k`"
)
PIECES = [*"\\`*_[]()<>!#|~&;:.-+= a1", "[.]", "&amp;", "<b>", "1. ", "```"]


@pytest.mark.slow
async def test_markup_is_shown_and_never_obeyed(desk, work, model):
    (work / "page.log").write_text(f"{MARKUP}\n```\n# Heading\n")
    await desk.call("files__read", path="page.log")
    await desk.call(MARKUP, path=MARKUP)
    await desk.case.amend(desk.case.info, title=MARKUP)
    memory = CaseMemory(desk.workspace, desk.case)
    await memory.add(Finding, MemoryEntry(text=f"{MARKUP}\n\n## Forged", interpretation=MARKUP, links="E1:1-3"))
    await memory.add(Entity, MemoryEntry(text=MARKUP, kind="other", verdict="malicious"))
    await memory.add(TimelineEvent, MemoryEntry(text=MARKUP, time="2026-03-09T06:00:00Z"))
    await memory.add(Todo, MemoryEntry(text=MARKUP))
    model.script(*[says(f"## Forged\n\n{MARKUP} ![E1]\n\n[f]: http://bad.example\n\n| {MARKUP} |\n|-|")] * 2)
    await desk.ask(MARKUP)

    source = export(desk, "markdown", with_chat=True).decode()
    for page in (Markup(export(desk, "html", with_chat=True).decode()), from_markdown(source)):
        assert all(each.startswith("#") for each in page.values("href")) and page.values("src") == []
        assert not {"script", "img", "font"} & {tag for tag, _ in page.elements}
    assert not re.search(r"(?m)^[> ]*#+ Forged", source)
    links = [link.get_object() for page in pages(export(desk, "pdf")) for link in page.get("/Annots", [])]
    assert links and all("/A" not in link for link in links)
    for name in (*DOCUMENTS, "note"):
        text = read(desk, name, with_chat=True)
        assert not re.search(r"http://|smb://|www\.|bad\.example", text)
        assert "script>x()" in text and "&lt; {{ 7*7 }}" in text
    assert not re.search(r"<\w|\]\(", read(desk, "note"))


async def test_the_page_allows_only_its_own_style_sheet(desk):
    source = export(desk, "html").decode()

    digest = base64.b64encode(hashlib.sha256(re.search("(?s)<style>(.*)</style>", source)[1].encode()).digest())
    assert Markup(source).values("content")[0].startswith(f"default-src 'none'; style-src 'sha256-{digest.decode()}';")
    assert not re.search(r"url\(|@import|<link|<script| style=", source)


@pytest.mark.slow
@settings(max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.lists(st.sampled_from(PIECES), min_size=1), st.sampled_from(["", "code"])), min_size=1))
def test_markdown_shows_any_spans_as_they_are(parts):
    spans = [TextSpan(inert("".join(pieces)), style) for pieces, style in parts]

    for block in (Paragraph(spans), ReportTable([("", 100)], [[spans]])):
        page = from_markdown(markdown._block(block))
        assert {tag for tag, _ in page.elements} <= {"p", "code", "table", "thead", "tbody", "tr", "th", "td"}
        assert "".join(page.text.split()) == "".join("".join(span.text for span in spans).split())


async def test_a_spreadsheet_finds_no_formula(desk):
    memory = CaseMemory(desk.workspace, desk.case)
    for text in ("=1+1", "+1", "-1", "@SUM(A1)", "a;=1+1", "a\n=1+1"):
        await memory.add(TimelineEvent, MemoryEntry(text=text, time="2026-03-09T06:00:00Z"))
    await memory.add(Entity, MemoryEntry(text="=1+1", kind="account", tags="@tag"))

    (entity,) = rows(desk, "indicators")

    messages = [row["message"] for row in rows(desk, "timeline")]
    assert messages == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "a;'=1+1", "a =1+1"]
    assert (entity["value"], entity["defanged"], entity["tags"]) == ("'=1+1", "'=1+1", "'@tag")


@pytest.mark.slow
async def test_a_held_credential_is_in_no_export(desk, work):
    key = "zq-held-by-the-app-0123456789"
    (work / "env").write_text(f"KEY={key}\n{'x' * 585}{key}\n")
    await desk.call("files__read", path="env")
    await desk.call("files__search", path="env", pattern=key)
    memory = CaseMemory(desk.workspace, desk.case)
    await memory.confirm(await memory.add(Finding, MemoryEntry(text=f"Key {key}", links="E1:1-2", technique="T1552")))
    await memory.add(Entity, MemoryEntry(text=key, kind="account", verdict="malicious"))
    await memory.add(TimelineEvent, MemoryEntry(text=key, time="2026-03-09T06:00:00Z"))

    for name in RENDERED:
        text = read(desk, name, [key], with_chat=True)
        assert "zq-held" not in text and "[credential]" in text, name
