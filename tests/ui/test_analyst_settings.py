"""The Preferences page, whose settings apply to all cases."""

import pytest

from casework.records.settings import AnalystSettings
from casework.ui.settings.dialog import SettingsDialog
from tests.support.scripted_model import says


@pytest.fixture
async def page(hands):
    dialog = SettingsDialog(hands.window, hands.session)
    dialog.tabs.setCurrentWidget(dialog.analyst)
    dialog.show()
    return dialog.analyst


async def test_saved_preferences_reach_the_model(hands, page, workspace, model):
    hands.type(page.notes, "gate is our bastion")
    hands.type(page.ranges, "10.0.0.0/8; 192.0.2.0/24 10.0.0.0/8,")
    hands.type(page.zone, " Europe/Berlin")
    await hands.sees("Not saved yet")
    await hands.press("Save", page)
    page.window().close()
    model.script(says("Noted."))
    hands.ask("What do you know?")
    await hands.sees("Completed")

    saved = AnalystSettings("gate is our bastion", ("10.0.0.0/8", "192.0.2.0/24"), "Europe/Berlin")
    assert workspace.preferences.read().analyst == saved
    assert "gate is our bastion" in str(model.requests[0]["messages"])


@pytest.mark.parametrize(
    ("field", "text", "message"),
    [("ranges", "10.0.0.0/33", "is not an address range"), ("zone", "Mars/Olympus", "is not a time zone")],
)
async def test_a_wrong_value_is_named_and_nothing_is_saved_or_lost(hands, page, workspace, field, text, message):
    hands.type(page.notes, "Keep answers short")
    hands.type(getattr(page, field), text, enter=True)

    await hands.sees(f"'{text}' {message}", page)
    assert workspace.preferences.read().analyst == AnalystSettings()
    assert (page.notes.toPlainText(), getattr(page, field).text()) == ("Keep answers short", text)
