"""Servers, skills, commands and jobs, by mouse and keyboard."""

import json
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from casework.ui.server_form_dialog import FormDialog
from casework.ui.settings.dialog import SettingsDialog
from tests.support.case_driver import until
from tests.support.scripted_model import call, says
from tests.support.servers import configure, older, state

pytestmark = pytest.mark.slow


async def with_server(hands, home):
    configure(home, lab=older())
    await until(lambda: "lab__echo" in [tool.name for tool in hands.session.workspace.tools()])


def watch_notifications(hands):
    shown = []

    async def show(text):
        shown.append(text)

    hands.window.background_tasks.notifier.show = show
    return shown


async def test_a_server_is_tested_saved_and_removed_in_the_settings(hands, home, vault):
    hands.choose("Integrations", "Servers and skills")
    page = (await hands.finds(SettingsDialog)).servers
    page.form.name.setText("lab")
    page.form.target.setText(sys.executable)
    page.form.arguments.setPlainText("\n".join(older()["args"]))
    page.form.values.setPlainText("API_TOKEN=tok-0123456789")

    await hands.press("Test")
    await hands.sees("Test: ✓ Ready, with 12 tools")
    assert not (home / "mcp.json").exists()
    await hands.press("Save")
    await hands.sees("Protocol 2025-11-25", page.state.parent())
    await hands.sees("API_TOKEN=${keyring:API_TOKEN}")
    await hands.sees("Started with [credential]")
    await hands.press("Remove")
    await until(lambda: "Remove this server?" in hands.text())
    await hands.press("Remove")

    await until(lambda: not vault.stored and not hands.session.workspace.servers.infos())


async def test_a_broken_edit_is_named_while_the_server_runs_on(hands, home):
    await with_server(hands, home)

    (home / "mcp.json").write_text("{\n\noops")

    await hands.sees("line 3")
    assert state(hands.session.workspace, "lab").state == "ready"


async def test_a_tool_marked_as_safe_asks_only_its_own_question(hands, home, model):
    await with_server(hands, home)
    model.script(call("lab__ask"), says("Two."), call("lab__ask"), says("None."))
    hands.ask("Count")
    await hands.sees("The server calls it read-only")
    await hands.press("Mark this tool as safe, in every case, until its definition changes")
    await hands.press("Approve")

    form = await hands.finds(FormDialog)
    hands.type(form.findChildren(QLineEdit)[0], "0")
    await hands.press("Send", form)
    await hands.sees("count must be at least 1")
    form.findChildren(QLineEdit)[0].setText("2")
    await hands.press("Send", form)
    await hands.sees("Completed")
    hands.ask("Again")
    await hands.press("Decline")
    await hands.sees("None.")

    assert '"count": 2' in model.results()[0] and "decline" in model.results()[1]


async def test_a_slow_call_is_moved_to_the_background_and_its_end_is_announced(hands, home, model, work):
    await with_server(hands, home)
    notified = watch_notifications(hands)
    model.script(call("lab__slow", until=work / "go"), says("It has begun."))
    hands.ask("Dig")
    await hands.press("Approve")
    await hands.sees("Digging 25%")

    await hands.press("Move to background")
    await hands.sees("It has begun.")
    await until(lambda: [row for row in hands.window.sidebar.rows if (row.kind, row.aside) == ("job", "25%")])
    (work / "go").touch()

    await hands.sees("A background job has ended")
    await until(lambda: "Job J1 has ended. E1: succeeded." in notified)
    assert "job" not in [row.kind for row in hands.window.sidebar.rows]


async def test_a_slash_completes_a_command_whose_schedule_then_runs_by_itself(hands, log):
    field = hands.window.chat.composer.input
    hands.type(field, "/ev")
    assert hands.window.chat.composer.completion.isVisible()
    hands.qtbot.keyClick(field, Qt.Key.Key_Tab)
    assert field.toPlainText() == "/every "

    hands.type(field, f"1h /call files__hash {json.dumps({'path': str(log)})}", enter=True)
    await hands.sees("Schedule P1 runs every 1 h")
    await hands.click_row((await until(lambda: [r.text for r in hands.window.sidebar.rows if r.kind == "job"]))[0])

    await hands.sees("This is the first run")


async def test_a_skill_is_created_mended_and_switched_off_in_the_settings(hands):
    hands.choose("Integrations", "Servers and skills")
    dialog = await hands.finds(SettingsDialog)
    dialog.tabs.setCurrentWidget(dialog.skills)
    await hands.press("New")
    template = dialog.skills.editor.toPlainText()
    dialog.skills.editor.setPlainText("No front matter")
    await hands.press("Save")
    await hands.sees("must begin with its name")

    dialog.skills.editor.setPlainText(template)
    await hands.press("Save")
    assert "my-skill" in [each.name for each in hands.session.workspace.commands.listed()]
    await hands.press("On")

    assert hands.session.workspace.preferences.read().skills_off == ("my-skill",)
