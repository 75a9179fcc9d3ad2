"""A model that a local Ollama runs in its cloud is a hosted model, in every protocol."""

import pytest

from casework.providers.forwarding import host_by_name
from casework.records.cases import Tlp
from casework.records.models import UNKNOWN_DESTINATION
from casework.records.settings import ModelProfile
from tests.support.api import Answer, api_fixture  # noqa: F401

CLOUD = {"remote_host": "https://cloud.example:443", "remote_model": "big"}
LISTED = {"models": [{"name": "other:latest", **CLOUD}, {"name": "mine:latest"}]}
FAILING = Answer({"error": "busy"}, 500, {"x-should-retry": "false"})
PROVIDERS = ["ollama", "openai", "openai-responses", "anthropic"]
# A model's name, the answers to /api/tags and /api/show, and where it runs.
MODELS = {
    "shown": ("mine", LISTED, CLOUD, "cloud.example"),
    "listed": ("Other", LISTED, FAILING, "cloud.example"),
    "named": ("big:120b-cloud", FAILING, FAILING, "ollama.com"),
    "not said": ("mine", FAILING, FAILING, UNKNOWN_DESTINATION),
    "not shown": ("library/other", LISTED, Answer({}, 403), UNKNOWN_DESTINATION),
    "local": ("mine", LISTED, {}, ""),
    "listed as local": ("mine", LISTED, FAILING, ""),
}


def serve(desk, api, provider, kind):
    name, tags, shown, destination = MODELS[kind]
    api.answers = {"/api/tags": tags, "/api/show": shown}
    desk.workspace.preferences.update(models={"test": ModelProfile(provider, api.url, name)})
    return destination


def was_sent(api):
    return any("What happened?" in str(request.values) for request in api.requests)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_red_case_goes_only_to_a_model_that_is_known_to_run_here(desk, api, provider, kind):
    destination = serve(desk, api, provider, kind)
    await desk.case.amend(desk.case.info, tlp=Tlp.RED)

    turn = (await desk.ask()).turns[0]

    assert (was_sent(api), "TLP:RED" in turn.cause) == (not destination, bool(destination))


@pytest.mark.parametrize("kind", ["shown", "named", "not said"])
async def test_consent_is_asked_for_the_real_host_and_the_turn_records_it(desk, api, kind):
    destination = serve(desk, api, "openai", kind)
    desk.person.agrees = False
    await desk.ask()
    assert not was_sent(api)

    desk.person.agrees = True
    turn = (await desk.ask()).turns[0]

    assert was_sent(api) and turn.destination == destination
    assert (destination in desk.person.questions[0].text) == (destination != UNKNOWN_DESTINATION)


async def test_a_name_that_comes_to_mean_a_cloud_model_is_noticed_and_not_forgotten_on_a_failure(desk, api):
    turns = []
    for kind in ("local", "shown", "not said"):
        serve(desk, api, "ollama", kind)
        turns += (await desk.ask()).turns

    assert [turn.destination for turn in turns] == ["", "cloud.example", "cloud.example"]


async def test_a_server_that_is_not_running_asks_for_no_consent(desk, api):
    serve(desk, api, "ollama", "local")
    api.close()

    turn = (await desk.ask()).turns[0]

    assert (turn.stop_reason, desk.person.questions) == ("provider_error", []) and "Cannot reach" in turn.cause


def test_only_the_tag_of_a_name_marks_a_cloud_model():
    names = ["a:cloud", "a:1b-CLOUD ", "a:1b:cloud", "a-cloud", "cloud:1b", "host:1/a-cloud", "a:soundcloud"]

    assert [name for name in names if host_by_name(name)] == names[:3]
