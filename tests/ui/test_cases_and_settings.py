"""Managing cases and conversations, and the settings."""

import keyring
import keyring.backends.fail
import pytest
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QLineEdit

from casework.ui.chat.turn_view import TurnView
from casework.ui.settings.dialog import SettingsDialog
from casework.ui.widgets.dialogs import FieldsDialog
from tests.support.case_driver import until
from tests.support.scripted_model import Failure, call, says

pytestmark = pytest.mark.slow


async def fill(hands, text):
    hands.type((await hands.finds(FieldsDialog)).findChild(QLineEdit), text, enter=True)


def rows(hands, kind):
    return [row.text for row in hands.window.sidebar.rows if row.kind == kind]


async def settings(hands):
    hands.choose("test", "Model settings")
    return await hands.finds(SettingsDialog)


async def test_a_case_and_a_conversation_are_created_renamed_archived_and_deleted(hands, model, home):
    await hands.click_row("+ New case")
    await fill(hands, "../CON")
    await until(lambda: rows(hands, "open case") == ["../CON"])
    assert hands.session.case.folder.parent == (home / "cases").resolve()
    model.script(says("Hello."))
    hands.ask("Hi")
    await hands.sees("Completed")

    hands.choose("Case", "Rename conversation")
    await fill(hands, "Greeting")
    await until(lambda: rows(hands, "conversation") == ["Greeting"])
    hands.choose("Case", "Archive conversation")
    await until(lambda: rows(hands, "conversation") == [])
    await hands.click_row("Show 1 archived")
    assert rows(hands, "conversation") == ["Greeting"]
    hands.choose("Case", "TLP level", "RED")
    await until(lambda: hands.session.case.info.tlp == "RED")
    hands.choose("Case", "Delete case")
    await hands.press("Delete")

    await until(lambda: not hands.session.cases)
    assert list((home / "cases").iterdir()) == []


async def test_an_integration_is_switched_off_for_this_conversation_only(hands, model, log):
    await hands.drop(log)
    model.script(says("Yes."), says("No."))
    known = sum(each.state == "ready" for each in hands.session.workspace.integrations())

    hands.choose("Integrations", "Shell")
    await hands.sees(f"Integrations {known - 1} of {known}")
    hands.ask("First")
    await hands.sees("Yes.")
    await hands.click_row("+ New conversation")
    hands.ask("Second")
    await hands.sees("No.")

    assert ["shell__run" in str(request["tools"]) for request in model.requests] == [False, True]


async def test_a_draft_stays_with_its_conversation(hands, model):
    model.script(says("Yes."))
    hands.ask("First")
    await hands.sees("Completed")
    field = hands.window.chat.composer.input
    hands.type(field, "for the first")

    await hands.click_row("+ New conversation")
    assert field.toPlainText() == ""
    hands.type(field, "for a new one")
    await hands.click_row("First")

    assert field.toPlainText() == "for the first"
    await hands.click_row("+ New conversation")
    assert field.toPlainText() == "for a new one"


async def test_only_the_latest_turns_are_built_until_earlier_ones_are_asked_for(launch, desk, model):
    model.otherwise = lambda _: says("Yes.")
    for number in range(15):
        await desk.ask(f"Question {number}?")

    async with launch(desk.workspace) as hands:
        await hands.sees("Question 14?")
        assert len(hands.visible(TurnView)) == 8
        await hands.press("Show earlier turns")
        await until(lambda: len(hands.visible(TurnView)) == 15)


async def test_a_file_that_cannot_be_attached_is_named_and_the_others_still_are(hands, log, work):
    await hands.drop(work / "gone.log", log)

    await hands.sees("gone.log: No such file")
    await until(lambda: rows(hands, "source") == ["auth.log"])


async def test_broken_settings_are_named_kept_and_give_the_question_back(hands, home, model):
    (home / "settings.toml").write_text('theme = "dark"\nmodel = \n')

    hands.ask("Anything?")

    await hands.sees("line 2")
    await until(lambda: hands.window.chat.composer.input.toPlainText() == "Anything?")
    assert ((home / "settings.toml").read_text(), model.requests) == ('theme = "dark"\nmodel = \n', [])


async def test_a_server_is_tested_and_saved_with_its_key_in_the_keyring(hands, model, vault, home):
    page = (await settings(hands)).models
    page.profiles.setCurrentText("Add a server…")
    for field, text in ((page.name, "Lab"), (page.address, model.url), (page.key, "sk-lab-0042")):
        hands.type(field, text)
    model.script(Failure(401, {"error": "no"}), says("No tools here."), call("test__ping", word="hello"))

    for expected in ("did not accept the API key", "did not call the test tool", "and called the test tool"):
        await hands.press("Test connection")
        await hands.sees(expected)
    await hands.press("Save and use")

    await hands.sees("✓ Saved")
    assert (hands.session.workspace.preferences.read().model, list(vault.stored.values())) == ("Lab", ["sk-lab-0042"])
    assert "sk-lab" not in (home / "settings.toml").read_text()


async def test_with_no_keyring_the_key_lasts_until_quitting_and_the_analyst_is_told(hands, model):
    keyring.set_keyring(keyring.backends.fail.Keyring())
    dialog = await settings(hands)
    hands.type(dialog.models.key, "sk-held-0042")

    await hands.press("Save and use")
    await hands.sees("only until you quit. This computer has no keyring")
    dialog.close()
    model.script(says("Hello."))
    hands.ask("Hi")

    await hands.sees("Hello.")
    assert model.headers[0]["Authorization"] == "Bearer sk-held-0042"


async def test_a_rule_is_added_takes_effect_and_is_revoked(hands, model, log):
    dialog = await settings(hands)
    dialog.tabs.setCurrentWidget(page := dialog.rules)
    page.decision.setCurrentText("Deny")
    page.subject.setCurrentText("On the path")
    await hands.press("Add rule")
    await hands.sees("Type the path.")
    hands.type(page.value, str(log))
    await hands.press("Add rule")
    await hands.sees("Never allow any tool on")

    model.script(call("files__read", path=log), says("Refused."))
    hands.session.tasks.start(hands.session.ask("Read it"))
    await hands.sees("Denied, not run")
    await hands.press("Revoke")

    assert hands.session.workspace.preferences.read().rules == ()


async def test_the_theme_follows_the_setting(hands):
    def page_is_dark():
        return QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128

    for name in ("dark", "light"):
        hands.session.workspace.preferences.update(theme=name)
        hands.window.apply_theme()
        assert page_is_dark() == (name == "dark")
