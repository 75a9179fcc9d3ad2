"""Arranging, writing and saving the report in the window."""

from contextlib import closing

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from casework.records.report import LONGEST_TEXT
from casework.store import report_plan
from casework.store.case import Case
from casework.ui.export.dialog import ExportDialog
from casework.ui.widgets.dialogs import FieldsDialog
from casework.workspace.memory import CaseMemory
from casework.workspace.report import CaseReport
from tests.reports.exported import text_of
from tests.support.case_driver import until
from tests.support.intrusion import triage
from tests.support.scripted_model import says

pytestmark = pytest.mark.slow

LEFT, ALT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
async def view(hands, desk, work):
    await triage(desk, work)
    hands.session.go(desk.case, desk.conversation)
    open_tab(hands, hands.window.middle.tabs, "Report")
    await until(lambda: hands.window.report.content.pages.is_drawn)
    return hands.window.report.content


def open_tab(hands, tabs, title):
    (index,) = (index for index in range(tabs.count()) if tabs.tabText(index) == title)
    hands.qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(index).center())


def click_row(hands, choices, key, *, tick=False):
    area = choices.visualItemRect(choices.item(choices.order.index(key)))
    hands.qtbot.mouseClick(
        choices.viewport(), LEFT, pos=QPoint(area.left() + 12, area.center().y()) if tick else area.center()
    )


async def prints(view, condition):
    await until(
        lambda: view.state.is_current and not view.state.is_saving and condition(text_of("pdf", view.pages.pages.pdf))
    )


def replace_text(hands, editor, text):
    editor.setFocus()
    hands.qtbot.keyClick(editor, Qt.Key.Key_A, CONTROL)
    hands.type(editor, text)


async def test_ticks_and_moves_change_the_pages(hands, desk, view):
    await hands.sees("since 1 finding or incident is not confirmed")
    click_row(hands, view.sections, "exhibits")
    assert view.pages.current == view.pages.pages.headings["Exhibits"] > 0

    click_row(hands, view.sections, "scope", tick=True)
    click_row(hands, view.sections, "chat", tick=True)
    click_row(hands, view.sections, "findings")
    for _ in range(4):
        hands.qtbot.keyClick(view.sections, Qt.Key.Key_Up, ALT)

    await until(lambda: list(view.pages.pages.headings)[:3] == ["Findings", "Summary", "Incidents"])
    await hands.sees("It includes your working notes: questions and answers")
    click_row(hands, view.findings, "F1", tick=True)
    await prints(view, lambda text: "1 finding by the analyst's choice" in text)
    assert (await CaseReport(desk.workspace, desk.case).plan()).findings_off == ("F1",) and hands.failures == []


async def test_the_pages_follow_the_case(hands, desk, view):
    memory = CaseMemory(desk.workspace, desk.case)

    await memory.confirm(await memory.get("F1"))

    await hands.sees("It has no drafts")
    await prints(view, lambda text: "DRAFT" not in text)


async def test_the_summary_is_edited_and_can_be_put_back(hands, view):
    open_tab(hands, view.tabs, "Summary")
    assert view.summary.editor.toPlainText().startswith("**The logs show signs of 1 incident.**")

    replace_text(hands, view.summary.editor, "In <b>our</b> words.")
    await prints(view, lambda text: "In <b>our</b> words." in text and "signs of 1" not in text)

    await hands.press("Use the standard text")
    await hands.press("Use it", await hands.finds(FieldsDialog))
    await prints(view, lambda text: "signs of 1 incident" in text)
    assert view.summary.editor.toPlainText().startswith("**The logs")


async def test_what_was_just_typed_stays_with_its_own_case(hands, desk, view):
    other = await desk.workspace.create_case("Another")
    open_tab(hands, view.tabs, "Cover")
    hands.type(view.cover.fields["prepared_for"], "Acme")
    open_tab(hands, view.tabs, "Advice")
    replace_text(hands, view.advice.editor, "Call us.")

    hands.session.go(other)

    await until(lambda: view.pages.pages)
    await prints(view, lambda text: "Another" in text)
    plan, other_plan = [await CaseReport(desk.workspace, each).plan() for each in (desk.case, other)]
    assert (plan.recommendations, plan.prepared_for, other_plan.id) == ("Call us.", "Acme", "")
    assert "Call us." not in view.advice.editor.toPlainText() and not view.cover.fields["prepared_for"].text()


async def test_the_assistants_draft_waits_for_approval(hands, view, model):
    open_tab(hands, view.tabs, "Summary")
    model.script(says("A first try."), says("Someone came from 192.0.2.99 [E2:1]."))
    await hands.press("Draft with the assistant")
    await hands.press("Discard")
    await until(lambda: view.summary.editor.toPlainText().startswith("**The logs"))

    await hands.press("Draft with the assistant")
    await hands.sees("The evidence does not support all of it", view)
    await prints(view, lambda text: "Someone came" not in text)
    replace_text(hands, view.summary.editor, "Someone came from 203.0.113.77.")
    await hands.press("Approve")

    await prints(
        view, lambda text: "Someone came from 203[.]0[.]113[.]77." in text and "approved by the analyst" in text
    )
    assert hands.window.middle.current is hands.window.report and hands.failures == []


async def test_a_word_report_is_saved_with_what_was_just_typed(hands, view, work):
    open_tab(hands, view.tabs, "Summary")
    replace_text(hands, view.summary.editor, "Just typed.")

    await hands.press("Save for Word…")
    await hands.press("Save…", dialog := await hands.finds(ExportDialog))
    chooser = await hands.finds(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(work / "report.docx"))
    chooser.accept()

    await hands.sees("Saved as", dialog)
    assert "Just typed." in text_of("docx", (work / "report.docx").read_bytes())


async def test_nothing_typed_is_lost_by_leaving_a_draft_or_by_quitting(hands, desk, view, model):
    open_tab(hands, view.tabs, "Summary")
    model.script(says("A first try."))
    await hands.press("Draft with the assistant")
    await hands.sees("A draft by", view)
    replace_text(hands, view.summary.editor, "Half edited")

    hands.session.go(await desk.workspace.create_case("Another"))
    await until(lambda: not view.state.is_saving)
    hands.session.go(desk.case)
    await until(lambda: view.summary.editor.toPlainText() == "Half edited")
    QApplication.clipboard().setText("x" * LONGEST_TEXT)
    hands.qtbot.keyClick(view.summary.editor, Qt.Key.Key_V, CONTROL)
    await until(lambda: view.summary.editor.toPlainText() == "Half edited")
    assert "at most 20,000" in hands.failures.pop()
    open_tab(hands, view.tabs, "Cover")
    hands.type(view.cover.fields["title"], "Typed last")
    await hands.window.end()

    with closing(Case(desk.case.folder, desk.workspace.home.heads)) as case:
        plan = report_plan.read(case)
    assert (plan.title, plan.proposed_text, plan.summary) == ("Typed last", "Half edited", "")


async def test_a_summary_that_the_case_has_outrun_keeps_the_report_a_draft_until_it_is_checked(hands, desk, view):
    memory = CaseMemory(desk.workspace, desk.case)
    await CaseReport(desk.workspace, desk.case).write_summary("Our words.")
    await memory.confirm(await memory.get("F1"))
    await hands.sees("until you check your summary")
    await prints(view, lambda text: "DRAFT" in text and "may no longer be true" in text)

    open_tab(hands, view.tabs, "Summary")
    await hands.press("It is still right")

    await prints(view, lambda text: "DRAFT" not in text and "Our words." in text)
