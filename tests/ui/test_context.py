"""The meter, a summary and a service's preset, by mouse and keyboard."""

from PySide6.QtWidgets import QAbstractButton, QMenu

from casework.ui.chat.summary import SummaryView
from casework.ui.settings.dialog import SettingsDialog
from tests.support.case_driver import until
from tests.support.scripted_model import Failure, call, says


async def test_a_summary_opens_to_the_messages_and_evidence_that_it_condenses(hands, model, log):
    model.script(call("files__search", path="auth.log", pattern="Failed"), says("Some failed [E1]."), says("Notes."))
    await hands.drop(log)
    hands.ask("Did any login fail?")
    await hands.sees("tokens")
    await until(lambda: not hands.session.running)
    hands.ask("/compact")

    summary = await hands.finds(SummaryView)
    hands.visible(QAbstractButton, summary)[0].click()
    await hands.sees("Notes.", summary)
    await hands.press("Show the messages", summary)

    await hands.sees("Did any login fail?", summary)
    await hands.click_mark("E1")
    await hands.sees("Failed password", hands.window.tabs)


async def test_a_retry_is_shown_while_it_waits(hands, model, log):
    model.script(Failure(429, {"error": {"message": "Slow down"}}, headers={"Retry-After": "1"}), says("Hello."))
    await hands.drop(log)
    hands.ask("Hi")

    await hands.sees("Retry 1 of 3")
    await hands.sees("Hello.")


async def test_a_service_fills_in_its_address_and_lists_its_models(hands, model):
    hands.choose("test", "Model settings")
    page = (await hands.finds(SettingsDialog)).models
    page.profiles.setCurrentIndex(page.profiles.count() - 1)
    page.service.setCurrentIndex(page.service.findText("vLLM"))
    page.service.activated.emit(page.service.currentIndex())
    assert (page.name.text(), page.address.text()) == ("vLLM", "http://localhost:8000/v1")

    model.pages["/v1/models"] = {"data": [{"id": "big"}, {"id": "small"}]}
    page.address.setText(model.url)
    await hands.press("List…")
    menu = await hands.finds(QMenu)
    menu.actions()[1].trigger()
    menu.close()
    await hands.press("Save and use")

    await hands.sees("✓ Saved")
    profile = hands.session.workspace.preferences.profile()
    assert (profile.preset, profile.model) == ("vllm", "small")
