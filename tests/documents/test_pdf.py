import pytest
from pypdf.actions import JavaScript
from pypdf.annotations import Link
from pypdf.generic import NameObject

from casework.documents.pdf.report import PAGES_IN_A_CALL
from tests.documents.making import pdf, pdf_object, read, words

pytestmark = pytest.mark.slow

PICTURE = "q 10 0 0 10 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


async def test_text_comes_by_page_with_links_and_all_that_would_run(desk, work):
    def arm(writer):
        writer.add_annotation(1, Link(rect=(0, 0, 9, 9), url="https://evil.example/login"))
        writer.add_open_action(JavaScript("app.alert(1)"))
        writer.add_attachment("run.exe", b"MZ")
        launch = pdf_object(S="/Launch", Win=pdf_object(F="cmd.exe", P=" /c calc"))
        writer.root_object[NameObject("/OpenAction")] = pdf_object(S="/URI", URI="https://open.example", Next=launch)

    data = pdf(words("See https://a.example/x."), words("Second"), change=arm)
    call, report = await read(desk, work, data, "pdf__read")
    assert report["text"] == [{"page": 1, "text": "See https://a.example/x."}, {"page": 2, "text": "Second"}]
    assert {link["target"]: link["page"] for link in report["links"]} == {
        "https://a.example/x": 1,
        "https://evil.example/login": 2,
        "https://open.example": None,
    }
    assert {each["kind"]: each["detail"].split() for each in report["active_content"]} == {
        "JavaScript": ["app.alert(1)"],
        "embedded file": ["run.exe"],
        "launch action": ["cmd.exe", "/c", "calc"],
    }
    assert (call.status, call.partial, len(call.reads), "none of it run" in call.summary) == ("ok", False, 1, True)


async def test_only_a_blank_pdf_is_empty_and_every_other_without_text_says_why(desk, work):
    def locked(password):
        return pdf(words("Secret"), change=lambda writer: writer.encrypt(password, "owner", algorithm="AES-128"))

    whole = pdf(words("Some words that will be lost"))
    start = whole.index(b"stream\n") + 7
    cases = [
        (pdf(""), "empty", False, "blank"),
        (pdf(PICTURE), "ok", True, "as in a scan"),
        (pdf(words("Cover"), PICTURE), "ok", True, "1 page has pictures"),
        (whole[:start] + b"\xff" * 20 + whole[start + 20 :], "ok", True, "damaged"),
        (whole[: len(whole) // 2], "error", False, "damaged"),
        (locked("word"), "error", False, "needs a password"),
        (locked(""), "ok", False, "opens without a password"),
        (b"<html>", "error", False, "not a PDF"),
    ]
    for data, status, partial, said in cases:
        call, _ = await read(desk, work, data, "pdf__read")
        assert (call.status, call.partial, said in f"{call.summary} {call.error}") == (status, partial, True), said


async def test_a_long_pdf_says_where_to_go_on(desk, work):
    data = pdf(*[""] * PAGES_IN_A_CALL, words("Last"))
    call, _ = await read(desk, work, data, "pdf__read")
    assert (call.status, call.partial, "first_page 201" in call.summary) == ("ok", True, True)
    assert (await read(desk, work, data, "pdf__read", first_page=201))[1]["text"] == [{"page": 201, "text": "Last"}]
    assert "only 201 pages" in (await read(desk, work, data, "pdf__read", first_page=202))[0].error
