"""Checking an answer in the window: marks, views of the output, the list of calls, and the seal."""

import json

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLineEdit, QTableView, QTreeWidget

from casework.ui import record_actions, saving
from casework.ui.evidence import pane
from casework.ui.evidence.chart import BarChart
from casework.ui.record_actions import VerificationDialog
from casework.ui.widgets.dialogs import FieldsDialog
from tests.support.case_driver import until
from tests.support.scripted_model import call, calls, says

pytestmark = pytest.mark.slow

SEARCH = call("files__search", path="auth.log", pattern="Failed password")
INVENTED = "3 lines match, from 203.0.113.77 and 192.0.2.99 [E1]."


async def opened(hands, model, request):
    model.script(request, says("See [E1]."))
    hands.ask("Look in ./")
    await hands.sees("Completed")
    await hands.click_mark("E1")
    await hands.sees("hash verified")
    return hands.window.evidence


def answering(monkeypatch, module, name, value):
    """Replace the native file dialog with a fake."""

    async def chosen(*_):
        return value

    monkeypatch.setattr(module, name, chosen)


async def test_an_unsupported_value_is_named_and_a_found_one_leads_to_its_line(hands, model, log):
    model.script(SEARCH, says(INVENTED), says(INVENTED), says("Corrected."))
    hands.ask("Who failed in auth.log?")

    await hands.sees("Completed")
    await hands.sees("1 of 2 values found in the cited evidence.")
    await hands.sees("192.0.2.99 is in no evidence of this case.")
    await hands.click_mark("203.0.113.77")
    (line,) = await until(hands.window.evidence.output.text.view.extraSelections)
    assert "for deploy from 203.0.113.77" in line.cursor.selectedText()
    await hands.sees("2 answers in “Who failed in auth.log?”")

    await hands.press("▸ An earlier answer had 1 warning")
    assert hands.text().count(INVENTED) == 2
    await hands.press("Ask to check it")
    await hands.sees("Corrected.")
    assert "192.0.2.99" not in model.requests[-1]["messages"][-1]["content"]


async def test_a_citation_of_no_such_evidence_says_so(hands, model):
    model.script(says("It is so [E7]."), says("It is so [E7]."))
    hands.ask("Is it?")
    await hands.sees("Completed")

    await hands.click_mark("E7")

    await hands.sees("This case has no evidence E7.", hands.window.evidence)


async def test_find_and_go_to_line_reach_beyond_the_first_page(hands, model, work):
    (work / "big.log").write_text("".join(f"line {number}\n" for number in range(1, 5001)), encoding="utf-16")
    text = (await opened(hands, model, call("files__read", path="big.log"))).output.text
    await hands.sees("1–1,000 of 5,000")

    for typed, expected in (("LINE 4321", "line 4321"), (":2,500", "line 2500")):
        text.find_field.clear()
        hands.type(text.find_field, typed, enter=True)
        await until(lambda e=expected: [s.cursor.selectedText().strip() for s in text.view.extraSelections()] == [e])

    assert text.view.first + text.view.textCursor().blockNumber() == 2500


@pytest.mark.parametrize(
    "content", ['{"user": "a;b", "n": 1.50}\n{"user": "c", "n": 2}\n', '\ufeff"a;b";1.50\r\n"c";2\r\n']
)
async def test_json_lines_and_delimited_text_show_as_a_table(hands, model, work, content):
    (work / "rows").write_bytes(content.encode())
    evidence = await opened(hands, model, call("files__read", path="rows"))

    evidence.output.chooser.setCurrentText("Table")

    cells = (await hands.finds(QTableView, evidence)).model()
    assert [[cells.data(cells.index(r, c)) for c in (0, 1)] for r in (0, 1)] == [["a;b", "1.50"], ["c", "2"]]


async def test_json_shows_as_a_tree_and_is_no_image(hands, model, work):
    (work / "a.json").write_text(json.dumps({"event": {"user": "root"}}))
    evidence = await opened(hands, model, call("files__read", path="a.json"))

    evidence.output.chooser.setCurrentText("JSON")
    (top := (await hands.finds(QTreeWidget, evidence)).topLevelItem(0)).setExpanded(True)

    assert (top.text(0), top.child(0).text(0), top.child(0).text(1)) == ("event", "user", "root")
    evidence.output.chooser.setCurrentText("Image")
    await hands.sees("is not a PNG", evidence)


async def test_an_image_shows_as_itself_and_as_hex_and_saves_byte_for_byte(hands, model, work, monkeypatch):
    QImage(30, 20, QImage.Format.Format_RGB32).save(str(work / "a.png"))
    evidence = await opened(hands, model, call("files__read", path="a.png"))
    answering(monkeypatch, pane, "choose_destination", work / "copy.png")

    for view, expected in (("Image", "30 × 20 pixels"), ("Hex", "89 50 4e 47")):
        evidence.output.chooser.setCurrentText(view)
        await hands.sees(expected, evidence)
    hands.choose("More", "Save a copy")

    await until((work / "copy.png").exists)
    assert (work / "copy.png").read_bytes() == (work / "a.png").read_bytes()


async def test_run_again_makes_a_new_record_and_shows_the_difference(hands, model, log):
    evidence = await opened(hands, model, SEARCH)
    log.write_text(log.read_text() + "Failed password for a newcomer\n")

    await hands.press("Run again")

    await hands.sees("+ 6: Failed password for a newcomer", evidence)
    again = hands.session.case.record("E2")
    assert (again.rerun_of, again.asked_by, "new version" in again.summary) == ("E1", "analyst", True)


async def test_run_again_goes_through_policy(hands, model, work):
    model.script(call("files__write", path="a.txt", content="x"), says("See [E1]."))
    hands.ask("Write")
    await hands.press("Approve")
    await hands.click_mark("E1")
    (work / "a.txt").unlink()

    await hands.press("Run again")
    await hands.press("Deny")

    await hands.sees("E2 has no output to compare with E1.")
    assert list(work.iterdir()) == []


async def test_a_note_is_kept_with_the_evidence(hands, model, log):
    evidence = await opened(hands, model, SEARCH)

    hands.choose("More", "Add a note")
    hands.type((await hands.finds(FieldsDialog)).findChild(QLineEdit), "Known scanner", enter=True)

    await hands.sees("Known scanner", evidence)
    assert [note.text for note in hands.session.case.notes("E1")] == ["Known scanner"]


async def test_the_list_of_calls_filters_searches_and_charts(hands, model, log):
    reads = [("files__search", {"path": "auth.log", "pattern": word}) for word in ("CRON", "Accepted")]
    model.script(calls(*reads, ("files__read", {"path": "absent"})), says("Done."))
    hands.ask("Look in ./")
    await hands.sees("Completed")
    listing = hands.window.calls.content

    def listed():
        return [listing.table.topLevelItem(index).text(1) for index in range(listing.table.topLevelItemCount())]

    hands.window.tabs.setCurrentWidget(hands.window.calls)
    await until(lambda: listed() == ["E3", "E2", "E1"])
    hands.type(listing.text, "203.0.113.77")
    await until(lambda: listed() == ["E2"])
    listing.status.setCurrentText("Failed")
    listing.text.clear()
    await until(lambda: listed() == ["E3"])

    hands.window.tabs.setCurrentWidget(hands.window.activity)
    charts = [chart.accessibleName() for chart in await until(lambda: hands.visible(BarChart))]
    assert charts[:2] == ["Turns, by how they ended: Completed 1", "Tool errors: files__read 1"]


async def test_a_redacted_secret_leaves_the_screen_and_the_record_still_verifies(hands, model):
    model.script(says("Noted."))
    hands.ask("The password is hunter2-hunter2")
    await hands.sees("Completed")

    hands.choose("Case", "Redact a secret")
    for field, text in zip(
        (await hands.finds(FieldsDialog)).findChildren(QLineEdit), ("hunter2-hunter2", "pasted"), strict=True
    ):
        hands.type(field, text)
    await hands.press("Redact")
    await hands.press("Close", await hands.finds(VerificationDialog))

    await hands.sees("The password is")
    assert "hunter2" not in hands.text() + hands.window.windowTitle() + str(hands.window.sidebar.rows)
    hands.choose("Case", "Verify the record")
    await hands.sees("✓ The record is intact")


async def test_a_changed_table_is_reported_at_the_foot_of_the_window(hands, model):
    model.script(says("Nothing happened."))
    hands.ask("Well?")
    await hands.sees("Completed")
    hands.session.case.store.database.sql.execute("UPDATE messages SET text = 'Forged' WHERE number = 2")

    hands.choose("Case", "Verify the record")

    assert "M2" in hands.text(await hands.finds(VerificationDialog))
    await hands.sees("✗ Case failed verification", hands.window.statusBar())


async def test_a_bundle_is_sealed_and_opens_as_a_new_case(hands, model, log, work, monkeypatch):
    await opened(hands, model, SEARCH)
    original = hands.session.case
    answering(monkeypatch, saving, "choose_export_path", work / "case.zip")
    answering(monkeypatch, record_actions, "choose_files", [work / "case.zip"])

    hands.choose("Export", "Sealed bundle")
    await hands.sees("Signer:")
    await hands.press("Close")
    hands.window.case_actions.start(hands.window.case_actions.record.open_bundle)

    await hands.sees("The bundle is open as a new case")
    assert hands.session.case is not original
    assert hands.session.case.record("E1").sha256 == original.record("E1").sha256


async def test_a_result_is_added_as_a_source(hands, model, log):
    evidence = await opened(hands, model, SEARCH)

    hands.choose("More", "Add as a source")

    await hands.sees("The output of E1", evidence)
    assert "E1-files__search.txt" in [source.name for source in hands.session.case.sources()]
