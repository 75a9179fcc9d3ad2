"""The main job, by mouse and keyboard: drop, ask, approve, deny, stop, open evidence, quit, come back."""

import asyncio
import threading

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit

from casework.ui.approval import ApprovalDialog
from casework.ui.chat.call_card import CallCard
from casework.workspace import Workspace
from tests.support.case_driver import casework, posix_only, until
from tests.support.scripted_model import call, calls, delta, says
from tests.support.window_driver import LEFT

SEARCH = call("files__search", path="auth.log", pattern="Failed password")


def highlighted(view):
    return [selection.cursor.selectedText().strip() for selection in view.extraSelections()]


async def test_a_dropped_log_is_asked_about_and_its_evidence_opens_also_after_a_restart(launch, workspace, model, log):
    model.script(SEARCH, says("3 lines match [E1], the last for deploy [E1:3]."))
    async with launch(workspace) as hands:
        await hands.drop(log)
        hands.ask("How many failed?")
        await hands.sees("Completed")
        await hands.click_mark("E1")
        await hands.sees("3 matching lines of 5 searched", hands.window.evidence)
    assert "auth.log" in model.requests[0]["messages"][0]["content"]
    log.unlink()

    async with launch(Workspace()) as hands:
        await hands.sees("How many failed?")
        await hands.click_mark("E1:3")

        await hands.sees("hash verified")
        (line,) = await until(lambda: highlighted(hands.window.evidence.output.text.view))
        assert line.startswith("4: Mar  9 06:21:40 gate sshd[103]: Failed password for deploy")


async def test_a_card_opens_the_record_and_exactly_what_the_model_saw(hands, model, log):
    model.script(SEARCH, says("Some."))
    hands.ask("How many failed in auth.log?")
    await hands.sees("Completed")

    hands.qtbot.mouseClick(await hands.finds(CallCard), LEFT)

    await hands.sees("Allowed: read only")
    assert hands.window.evidence.preview.toPlainText() == model.results()[0]


async def test_approving_shows_what_will_happen_and_then_does_it(hands, model, work):
    model.script(call("files__write", path="note.txt", content="exe.\u202etxt"), says("Written."))
    hands.ask("Write a note")
    dialog = await hands.finds(ApprovalDialog)
    shown = hands.text(dialog)
    assert not (work / "note.txt").exists()

    await hands.press("Approve", dialog)

    await hands.sees("Completed")
    for expected in (str(work / "note.txt"), "exe.⟨U+202E⟩txt", "“Write a note”", "Why approval is needed: It writes"):
        assert expected in shown
    assert (work / "note.txt").read_text(encoding="utf-8") == "exe.\u202etxt"
    assert hands.session.case.calls()[0].policy.approver.endswith("(window)")


@pytest.mark.parametrize("how", ["button", "enter", "escape", "close"])
async def test_every_way_out_of_the_dialog_but_approve_denies_with_the_reason(hands, model, work, how):
    model.script(call("files__write", path="note.txt", content="x"), says("Understood."))
    hands.ask("Write a note")
    dialog = await hands.finds(ApprovalDialog)
    hands.type(reason := dialog.findChild(QLineEdit), "not here")

    if how == "button":
        await hands.press("Deny", dialog)
    elif how == "close":
        dialog.close()
    else:
        hands.qtbot.keyClick(reason, Qt.Key.Key_Return if how == "enter" else Qt.Key.Key_Escape)

    await hands.sees("Denied, not run")
    await hands.sees("Completed")
    assert "not here" in model.results()[0]
    assert list(work.iterdir()) == []


async def test_the_calls_of_one_reply_share_a_dialog_with_a_choice_for_each(hands, model, work):
    model.script(calls(*(("files__write", {"path": name, "content": ""}) for name in "ab")), says("One written."))
    hands.ask("Write two")
    dialog = await hands.finds(ApprovalDialog)

    hands.visible(QCheckBox, dialog)[1].click()
    await hands.press("Run approved calls", dialog)

    await hands.sees("Completed")
    assert [path.name for path in work.iterdir()] == ["b"]


async def test_stop_keeps_the_streamed_text_and_continue_goes_on(hands, model):
    model.script([delta(reasoning_content="Hmm."), delta(content="So far"), threading.Event()], says("The rest."))
    hands.ask("Tell me")
    await hands.sees("So far")

    await hands.press("Stop")
    await hands.sees("Incomplete: stopped")
    await hands.press("Continue")

    await hands.sees("The rest.")
    assert "So far" in hands.text()


async def test_stop_closes_an_open_approval_and_nothing_runs(hands, model, work):
    model.script(call("files__write", path="note.txt", content="x"))
    hands.ask("Write a note")
    await hands.finds(ApprovalDialog)

    await hands.press("Stop")

    await hands.sees("Incomplete: stopped")
    assert (hands.visible(ApprovalDialog), hands.window.questions.waiting, list(work.iterdir())) == ([], [], [])


@posix_only
async def test_quitting_in_mid_call_ends_the_process_and_writes_the_stop_reason(launch, workspace, model, work):
    model.script(call("shell__run", command="echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600"))
    async with launch(workspace) as hands:
        hands.ask("Run it")
        await hands.press("Approve")
        await until((work / "pid").exists)
        hands.window.close()
        assert hands.window.closing.is_set()

    assert not psutil.pid_exists(int((work / "pid").read_text()))
    async with launch(Workspace()) as hands:
        await hands.sees("Incomplete: stopped")
        assert [record.status for record in hands.session.case.calls()] == ["cancelled"]


async def test_a_turn_runs_on_while_another_conversation_is_in_view_and_says_when_it_needs_you(hands, model):
    release = threading.Event()
    model.script([delta(content="Begun. "), release, *call("files__write", path="a", content="")], says("Meanwhile."))
    hands.ask("First")
    await hands.sees("Begun.")
    await hands.click_row("+ New conversation")
    hands.ask("Second")
    await hands.sees("Meanwhile.")

    release.set()
    await hands.sees("1 approval waiting")

    assert [row.text for row in hands.window.sidebar.rows if row.aside == "needs you"] == ["First"]
    assert hands.visible(ApprovalDialog) == []
    await hands.press("1 approval waiting")
    assert "“First”" in hands.text(await hands.finds(ApprovalDialog))


async def test_a_turn_from_the_command_line_appears_in_the_open_window(hands, model, log):
    await hands.drop(log)
    model.script(says("Hello."), SEARCH, says("From the terminal."))
    hands.ask("First")
    await hands.sees("Completed")

    run = await asyncio.to_thread(casework, "ask", hands.session.case.folder, "Second", "--conversation", "C1")

    assert run.returncode == 0
    await hands.sees("From the terminal.")
    assert len(hands.visible(CallCard)) == 1
