"""What the window says about where a model runs, and where it sends a key."""

import pytest

from casework.records.settings import ModelProfile
from casework.ui.settings.models import ModelsPage
from tests.support.api import api_fixture  # noqa: F401


async def test_a_profile_that_is_given_another_address_does_not_take_the_key_along(hands, workspace, api, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", "sk-from-the-environment")
    workspace.preferences.update(models={"test": ModelProfile(base_url=api.alias, model="m", needs_key=True)})
    page = ModelsPage(hands.session)
    page.setParent(hands.window)
    page.show()

    page.address.setText(api.url)
    await hands.press("List…", page)
    await hands.sees("HTTP 404", page)

    assert [request.headers["Authorization"] for request in api.requests] == [None]


@pytest.mark.parametrize(
    ("shown", "said"),
    [({"remote_host": "https://ollama.com:443"}, "Model runs at ollama.com"), ({}, "Model runs on this computer")],
)
async def test_the_status_bar_says_where_the_model_runs_before_any_question(hands, workspace, api, shown, said):
    api.answers = {"/api/show": shown}
    workspace.preferences.update(models={"test": ModelProfile("ollama", api.url, "mine")})

    hands.session.changed.emit()

    assert "on this computer" not in hands.text(hands.window.statusBar())
    await hands.sees(said, hands.window.statusBar())
