"""What the reports and the note say."""

import pytest

from casework.records.memory import Finding, MemoryEntry
from casework.reports import appendix
from casework.reports.sections import timeline
from casework.workspace.memory import CaseMemory
from tests.reports.exported import DOCUMENTS, RENDERED, Markup, export, investigate, pages, read
from tests.support.scripted_model import says
from tests.support.sealed import tamper


@pytest.mark.slow
async def test_each_report_holds_the_whole_case_if_asked(desk, log):
    await investigate(desk, log)
    first, head = desk.case.calls()[0], desk.case.head()

    for name in DOCUMENTS:
        text = read(desk, name, with_chat=True)
        confirmed, drafts = text.split("F2 · DRAFT")
        assert "F1 · Confirmed" in confirmed and "guessed too" not in confirmed
        assert "192[.]0[.]2[.]200 [unsupported]" in drafts
        assert "A false lead" not in text and "Left out: 1 rejected finding." in text
        assert text.index("First guess") < text.index("Login from")
        for words in ("malicious by analyst", "Who owns the address?", "Reset the password", "error", "denied"):
            assert words in text
        assert first.sha256 in text and head.hash in text and "The record verified at export." in text
        quoted = text.split("Saved results")[-1]
        assert "Accepted password for deploy from 203[.]0[.]113[.]77" in quoted and "CRON" not in quoted
        assert "path: auth.log" in quoted
        assert "203.0.113.77" not in text


async def test_citations_lead_to_the_appendix_and_every_page_is_marked(desk, log):
    await investigate(desk, log)

    page, sheets = Markup(export(desk, "html").decode()), pages(export(desk, "pdf"))

    assert "#e1" in page.values("href") and {each[1:] for each in page.values("href")} <= set(page.values("id"))
    assert "[E1:5](#e1)" in (markdown := export(desk, "markdown").decode()) and "\n#### E1\n" in markdown
    (quoting,) = (sheet for sheet in sheets if "path: auth.log" in sheet.extract_text())
    links = (link.get_object() for sheet in sheets for link in sheet.get("/Annots", ()))
    assert quoting.indirect_reference.idnum in {link["/Dest"][0].idnum for link in links}
    assert all("TLP:AMBER" in (text := sheet.extract_text()) and "Test case" in text for sheet in sheets)


@pytest.mark.slow
async def test_an_answer_shows_what_is_unsupported_superseded_or_incomplete(desk, log, model):
    await desk.call("files__read", path=log)
    model.script(*[says("203.0.113.77 logged in [E1:5]. So did 192.0.2.9 [E1]. See [E7].")] * 2)
    first = await desk.ask("Who got in?")
    model.script(says("It began with", finish="length"))
    await desk.case.ask(desk.conversation, "Who, then?", desk.frontend, first.turns[0].id)

    text = read(desk, "html", with_chat=True)

    assert text.count("So did 192[.]0[.]2[.]9 [unsupported]") == 1 and "77 [unsupported]" not in text
    assert "[E7: no such evidence]" in text and "Incomplete: output limit" in text
    assert text.index("Who got in?") < text.index("Superseded") < text.index("Who, then?")
    assert "but in no evidence - 192[.]0[.]2[.]9" in read(desk, "note")


async def test_the_note_is_short_defanged_and_keeps_drafts_apart(desk, log):
    await investigate(desk, log)

    note = export(desk, "note").decode()

    assert note.startswith("TLP:AMBER | Test case\n\nConfirmed findings\n- F1 ") and len(note.splitlines()) < 30
    assert "Draft findings, not confirmed\n- F2 " in note and "Unsupported: 192[.]0[.]2[.]200" in note
    assert "203[.]0[.]113[.]77" in note and "203.0.113.77" not in note and desk.case.head().hash in note


@pytest.mark.slow
async def test_a_case_that_does_not_verify_says_so_in_every_format(desk, log):
    await investigate(desk, log)
    tamper(desk.case.store, "UPDATE findings SET state = 'confirmed'; DELETE FROM blobs")

    for name in RENDERED:
        text = read(desk, name)
        assert ",TLP:AMBER,NO" in text if name in ("timeline", "indicators") else "did NOT verify" in text
        assert "record verified" not in text and ",yes" not in text
    assert all("RECORD NOT VERIFIED" in page.extract_text() for page in pages(export(desk, "pdf")))
    assert "Its output is missing" in read(desk, "html") and "Finding F2 in the table" in read(desk, "html")


async def test_an_empty_case_claims_nothing(desk):
    texts = {name: read(desk, name) for name in RENDERED}

    assert all(
        "does not say whether anything happened" in texts[name] and "no finding" in texts[name] for name in DOCUMENTS
    )
    assert texts["timeline"].startswith("message,datetime,timestamp_desc") and '"techniques": []' in texts["navigator"]


async def test_a_report_says_where_it_is_cut(desk, log, monkeypatch):
    memory = await investigate(desk, log)
    log.with_name("long.log").write_text("x" * 5000 + "\n" + "".join(f"row {n}\n" for n in range(2, 500)))
    await desk.call("files__read", path="long.log")
    await memory.add(Finding, MemoryEntry(text="Many rows", links="E4:1-400"))
    monkeypatch.setattr(timeline, "MOST_ROWS", 1)
    await memory.confirm(await memory.get("F4"))

    text = read(desk, "markdown")

    assert "the first 1 of 2 events" in text and "Login from" not in text
    assert f" {'x' * appendix.WIDTH} … [cut]" in text
    assert "row 40 " in text and "row 41" not in text and "Cut after 40 lines" in text


async def test_no_script_vanishes_from_the_pdf(desk):
    await CaseMemory(desk.workspace, desk.case).add(Finding, MemoryEntry(text="Вход σύνδεση 登 \U0001f512 a\u202eb"))

    text = read(desk, "pdf").replace(" ", "")

    assert "Входσύνδεση登⟨U+1F512⟩a⟨U+202E⟩b" in text


@pytest.mark.slow
async def test_text_longer_than_a_page_flows_on_in_the_pdf(desk, model):
    await desk.case.amend(desk.case.info, title="登" * 200)
    await CaseMemory(desk.workspace, desk.case).add(Finding, MemoryEntry(text="登" * 800 + " FINDING-END"))
    table = "| a | b |\n|---|---|\n" + "| x | y |\n" * 70 + f"| {'word ' * 900} | CELL-END |"
    model.script(says(f"{table}\n\n```\n{'zzz ' * 2000} CODE-END\n```\n\n{'> - ' * 30}DEEP-END"))
    await desk.ask()

    text = read(desk, "pdf", with_chat=True)

    assert all(f"{part}-END" in text for part in ("FINDING", "CELL", "CODE", "DEEP"))
