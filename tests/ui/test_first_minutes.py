"""The welcome, the keyboard, what outlasts a restart, and the manual."""

import asyncio
import re
import subprocess

import pytest
from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QAccessible, QAction
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from casework.system.home import resource
from casework.system.single_instance import LaunchRequest, SingleInstance
from casework.ui.manual import ManualWindow, anchor
from casework.ui.record_actions import VerificationDialog
from casework.ui.settings.dialog import SettingsDialog
from casework.workspace import SAMPLE_QUESTION, Workspace, exports, manual
from tests.support.case_driver import command, until
from tests.support.scripted_model import says

slow = pytest.mark.slow


def pick(hands, text):
    (action,) = [each for each in hands.window.menuBar().findChildren(QAction) if each.text() == text]
    action.trigger()


async def test_the_welcome_says_where_data_goes_and_leads_to_the_right_settings(hands):
    await hands.sees("Welcome to Casework")
    assert "stays on this computer" in hands.text() and "goes to that company" in hands.text()

    await hands.press("Enter a key…")

    dialog = await hands.finds(SettingsDialog)
    await hands.sees("Case data will go to api.anthropic.com", dialog)
    dialog.reject()


async def test_a_question_is_edited_retried_and_its_answer_copied_with_what_the_check_found(hands, model):
    model.script(says("First."), says("Second."), *[says("It was 192.0.2.99.")] * 2)
    hands.ask("Who")
    hands.type(field := hands.window.chat.composer.input, "a draft")
    await hands.press("Edit")
    hands.type(field, " was it?", enter=True)
    await hands.sees("Second.")
    assert field.toPlainText() == "a draft"
    await hands.press("Retry")
    await hands.sees("0 of 1 value")
    await hands.press("Copy")

    assert re.fullmatch(r"It was 192.0.2.99.\n\nClaim check: 192.0.2.99 is .*", QApplication.clipboard().text())
    assert hands.text().count("An earlier attempt") == 2 and "First." not in hands.text()
    record = hands.session.case.transcript(hands.session.conversation, 9)
    assert [each.text for each in record.messages if each.author == "analyst"] == ["Who", "Who was it?", "Who was it?"]


@slow
async def test_the_layout_the_place_and_each_draft_outlast_a_restart(launch, workspace):
    async with launch(workspace) as hands:
        hands.ask("/help")
        await hands.sees("Completed")
        first, field = hands.session.conversation_ref, hands.window.chat.composer.input
        hands.session.go(hands.session.case)
        hands.type(field, "for a new one")
        hands.session.go(hands.session.case, first.conversation)
        hands.type(field, "half a thought")
        hands.window.centralWidget().moveSplitter(200, 1)
        hands.window.tabs.setCurrentIndex(3)
        await workspace.create_case("Newer")

    async with launch(Workspace()) as hands:
        field = hands.window.chat.composer.input
        assert (hands.session.conversation_ref, field.toPlainText()) == (first, "half a thought")
        assert (hands.window.tabs.currentIndex(), hands.window.sidebar.width()) == (3, 200)
        hands.session.go(hands.session.case)
        assert field.toPlainText() == "for a new one"


@slow
async def test_a_later_launch_hands_its_files_to_the_open_window_and_ends(hands, home, log, desk, work):
    await exports.export_bundle(desk.workspace, desk.case, work / "a.casework")
    single_instance = SingleInstance(home / "locks")
    assert single_instance.acquire_or_forward(LaunchRequest())

    with subprocess.Popen(command("open", "a.casework", log)) as second:  # noqa: ASYNC220
        (launch_request,) = await until(lambda: list(single_instance.pending_requests()))
        await until(lambda: second.poll() == 0)
    hands.window.run_launch_request(launch_request)

    await hands.press("Close", await hands.finds(VerificationDialog))
    await hands.sees("Run triage on auth.log?")
    assert hands.session.case.info.title == "Test case" and hands.session.case is not desk.case


def nameless(within):
    def stops_there(widget):
        return widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()

    def name(widget):
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)

    stops = filter(stops_there, within.findChildren(QWidget))
    return [
        f"{type(each).__name__} in {type(each.parent()).__name__}" for each in stops if not re.search(r"\w", name(each))
    ]


@slow
async def test_every_screen_fits_1280_by_720_and_every_stop_of_the_tab_key_has_a_name(hands):
    room, window, found = QSize(1280, 680), hands.window, []

    def look(at):
        assert at.minimumSizeHint().boundedTo(room) == at.minimumSizeHint(), type(at)
        found.extend(nameless(at))

    look(window)
    await hands.press("Try the sample case")
    await until(lambda: window.chat.composer.input.toPlainText() == SAMPLE_QUESTION)
    await hands.click_mark("E3:1")
    for index in range(window.tabs.count()):
        window.tabs.setCurrentIndex(index)
        await asyncio.sleep(0.1)
        look(window)
    for text in ("The manual", "About Casework", "Search everything…", "Settings…"):
        pick(hands, text)
        dialog = await hands.finds(QDialog)
        for index in range(dialog.tabs.count() if isinstance(dialog, SettingsDialog) else 1):
            if index:
                dialog.tabs.setCurrentIndex(index)
            look(dialog)
        dialog.reject()
        await until(lambda: not hands.visible(QDialog))

    assert sorted(set(found)) == []


async def test_the_manual_follows_its_links_and_is_searched(hands):
    pick(hands, "Keyboard shortcuts")
    dialog = await hands.finds(ManualWindow)
    assert dialog.contents.currentItem().text() == "The window"

    dialog.page.anchorClicked.emit(QUrl("claims.md#citations"))
    assert dialog.page.toPlainText().startswith("The claim check")
    hands.type(dialog.search, "proofpoint")
    assert dialog.page.textCursor().selectedText() == "Proofpoint"
    dialog.reject()


def test_the_manual_lists_every_page_and_each_link_leads_somewhere():
    pages = {page.name: page.markdown for page in manual.pages()}
    assert set(pages) == {path.name for path in resource("docs").glob("*.md")}
    headings = {name: {"", *map(anchor, re.findall(r"^#+ (.*)", text, re.MULTILINE))} for name, text in pages.items()}
    links = [(name, *link) for name, text in pages.items() for link in re.findall(r"\]\(([\w.-]*)#?([\w-]*)\)", text)]
    assert len(links) > 50
    assert [link for link in links if link[2] not in headings.get(link[1] or link[0], ())] == []
