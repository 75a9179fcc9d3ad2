"""Which servers are sent the key in the environment."""

from contextlib import suppress

import pytest

from casework.records.errors import ProviderError
from casework.records.settings import ModelProfile, SettingsOverrides
from casework.workspace import Workspace, doctor
from tests.support.api import api_fixture  # noqa: F401
from tests.support.case_driver import CaseDriver

KEY = "sk-from-the-environment"


@pytest.fixture(autouse=True)
def key_in_the_environment(monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", KEY)


async def use_in_every_way(workspace):
    """Ask a question, run the doctor, list the models and test the connection."""
    case, profile = await workspace.create_case("Keys"), workspace.preferences.profile()
    await CaseDriver(workspace, case, (await case.start_conversation()).id).ask()
    await doctor.examine(workspace)
    with suppress(ProviderError):
        await workspace.models.listed(profile, "")
    with suppress(ProviderError):
        await workspace.models.test(profile, "", None, None)


def got_the_key(api):
    return {KEY in str(request.headers) for request in api.requests}


@pytest.mark.parametrize("needs_key", [False, True])
@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic", "ollama"])
async def test_the_key_goes_only_to_a_profile_that_needs_one(workspace, api, provider, needs_key):
    workspace.preferences.update(models={"test": ModelProfile(provider, api.url, "m", needs_key=needs_key)})

    await use_in_every_way(workspace)

    assert got_the_key(api) == {needs_key}


async def test_the_key_goes_to_the_server_that_the_command_line_names_and_no_other(api):
    workspace = Workspace(SettingsOverrides(base_url=api.url))
    try:
        await use_in_every_way(workspace)
        assert got_the_key(api) == {True}

        api.requests.clear()
        with suppress(ProviderError):
            await workspace.models.listed(ModelProfile(base_url=api.alias), "")
        assert got_the_key(api) == {False}
    finally:
        await workspace.close()
