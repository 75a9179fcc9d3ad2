"""What each kind of server says of its models, and the quirks of particular services."""

import json
import threading

import pytest

from casework.providers import http_provider
from casework.providers.endpoints import Endpoint
from casework.providers.ollama import _inlined
from casework.providers.presets import preset_for, presets
from casework.records.settings import ModelProfile
from casework.records.updates import ContextUsed
from casework.workspace import doctor
from tests.providers.dialects import Messages, Responses, Said
from tests.support.api import Answer, api_fixture  # noqa: F401
from tests.support.scripted_model import DONE, Failure, call, delta, says

LOADED = [{"key": "m", "loaded_instances": [{"config": {"context_length": 5000}}]}]
TRAINED = {"model_info": {"llama.context_length": 5000}}


def use(desk, model, **settings):
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, model="m", **settings)})


async def facts(workspace, model, provider, **settings):
    profile = ModelProfile(provider, model.url, "m", **settings)
    return await workspace.models.provider(profile).prepare(None, None)


@pytest.mark.parametrize(
    ("provider", "pages"),
    [
        ("openai", {"/v1/models": {"data": [{"id": "x", "max_model_len": 1}, {"id": "m", "max_model_len": 5000}]}}),
        ("openai", {"/v1/models": {"data": [{"id": "m", "context_length": 5000}]}}),
        ("openai", {"/props": {"default_generation_settings": {"n_ctx": 5000}}, "/v1/models": {"data": [{"id": "m"}]}}),
        ("openai", {"/api/v1/models": {"models": LOADED}}),
        ("anthropic", {"/v1/models/m": {"max_input_tokens": 5000, "max_tokens": 64000}}),
        ("ollama", {"/api/show": TRAINED}),
        ("ollama", {"/api/show": {"parameters": "stop x\nnum_ctx    5000", "model_info": {"a.context_length": 9}}}),
        ("ollama", {"/api/show": {}, "/api/ps": {"models": [{"name": "m:latest", "context_length": 5000}]}}),
    ],
    ids=["vLLM", "OpenRouter", "llama.cpp", "LM Studio", "Anthropic", "Ollama", "Ollama's file", "Ollama loaded"],
)
async def test_the_window_is_the_servers_unless_the_analyst_has_set_one(workspace, model, provider, pages):
    model.pages = pages

    told, chosen = await facts(workspace, model, provider), await facts(workspace, model, provider, context_window=999)

    assert (told.window, told.window_assumed, told.window_source) == (5000, False, "from the server")
    assert (chosen.window, chosen.window_source) == (999, "your setting")


@pytest.mark.parametrize("page", [None, [], {"data": 3}, {"data": [{"id": "m", "max_model_len": "many"}]}])
async def test_an_unknown_window_is_shown_as_assumed(desk, model, page):
    model.pages["/v1/models"] = page
    use(desk, model)
    model.script(says("Yes."))

    await desk.ask()

    assert [event.assumed for event in desk.events if isinstance(event, ContextUsed)] == [True]


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic", "ollama"])
async def test_the_list_of_models_comes_from_the_provider(workspace, model, provider):
    model.pages = {
        "/v1/models": {"data": [{"id": "b"}, {"id": "a"}]},
        "/api/tags": {"models": [{"name": "b"}, {"name": "a"}]},
    }

    assert await workspace.models.listed(ModelProfile(provider, model.url), "") == ["a", "b"]


def test_each_hosted_preset_is_known_by_its_address():
    hosted = [each for each in presets().values() if each.host]

    assert [preset_for(ModelProfile(base_url=each.base_url)) for each in hosted] == hosted


async def test_signatures_and_reasoning_details_are_sent_back_as_they_came(desk, model, log):
    use(desk, model, preset="gemini")
    signed = {"id": "a", "function": {"name": "files__list", "arguments": '{"path": "."}'}, "extra_content": {"g": 1}}
    model.script([delta(tool_calls=[signed], reasoning_details=[{"data": "x"}]), delta("stop"), DONE], says("Done."))

    await desk.ask()

    said = model.requests[1]["messages"][2]
    assert (said["tool_calls"][0]["extra_content"], said["reasoning_details"]) == ({"g": 1}, [{"data": "x"}])


@pytest.mark.parametrize(
    ("preset", "wanted"),
    [("deepseek", '"reasoning_content": ""'), ("kimi", '"reasoning_content": ""'), ("gemini", "thought_signature")],
)
async def test_a_service_gets_the_field_that_it_insists_on(desk, model, preset, wanted):
    use(desk, model, preset=preset)
    model.script(call("files__list", path="."), says("Done."))

    await desk.ask()

    assert wanted in json.dumps(model.requests[1]["messages"][2])


async def test_azure_takes_its_key_and_its_reply_limit_in_its_own_way(desk, model, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", "key-123456789")
    use(desk, model, preset="azure", needs_key=True, reply_tokens=500)
    model.script(says("Yes."))

    await desk.ask()

    assert (model.headers[0]["api-key"], model.headers[0]["Authorization"]) == ("key-123456789", None)
    assert model.requests[0]["max_completion_tokens"] == 500


async def test_a_profile_can_bring_its_own_instructions(desk, model, log):
    await desk.attach(log)
    use(desk, model, instructions="It costs $5. Files: $sources")
    model.script(says("Yes."))

    turn = (await desk.ask()).turns[0]

    assert turn.instructions == model.requests[0]["messages"][0]["content"]
    assert turn.instructions.startswith('It costs $5. Files: ["auth.log"]')


@pytest.mark.parametrize("size", [1, 5, 100])
async def test_reasoning_in_tags_is_kept_out_of_the_answer(desk, model, size):
    text = "\n<think>Is it 192.0.2.1?</think>It is a <think> tag."
    model.script([*(delta(content=text[at : at + size]) for at in range(0, len(text), size)), delta("stop"), DONE])

    message = (await desk.ask()).messages[1]

    assert (message.reasoning, message.text) == ("Is it 192.0.2.1?", "It is a <think> tag.")


async def test_a_stream_that_stays_open_after_its_stop_signal_still_ends(desk, model, monkeypatch):
    monkeypatch.setattr(http_provider, "_AFTER_THE_END_SECONDS", 0.05)
    model.script([delta(content=[{"type": "text", "text": "Yes."}]), delta("stop"), threading.Event()])

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, transcript.answer) == ("completed", "Yes.")


def test_references_are_inlined_for_ollama_even_if_they_go_round():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    schema = {"properties": {"first": {"$ref": "#/$defs/Node", "description": "x"}}, "$defs": {"Node": node}}

    inlined = _inlined(schema, schema)

    assert "$" not in json.dumps(inlined) and inlined["properties"]["first"].keys() == {
        "type",
        "properties",
        "description",
    }


async def test_fragments_of_reasoning_go_back_as_whole_blocks(desk, model):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 0}
    others = [sealed | {"id": "a", "data": "A"}, sealed | {"id": "b", "data": "B"}, text | {"index": 1, "text": "Then"}]
    fragments = [text | {"text": "Let", "signature": ""}, text | {"text": " me"}, text | {"signature": "S"}, *others]
    model.script([*(delta(reasoning_details=[each]) for each in fragments), *call("files__list", path=".")], says("."))

    await desk.ask()

    whole = text | {"text": "Let me", "signature": "S"}
    assert model.requests[1]["messages"][2]["reasoning_details"] == [whole, *others]


@pytest.mark.parametrize("preset", ["openai", "azure", "gemini", "anthropic"])
async def test_a_service_that_gives_no_window_gets_the_one_that_its_models_have(workspace, model, preset):
    found = await facts(workspace, model, presets()[preset].provider, preset=preset)

    assert found.window >= 128_000 and found.window_assumed


@pytest.mark.parametrize(
    ("provider", "pages"),
    [
        ("anthropic", {"/v1/models/m": {"max_input_tokens": 1_000_000}}),
        ("openai", {"/v1/models": {"data": [{"id": "m", "context_length": 1_000_000}]}}),
        ("openai-responses", {"/v1/models": {"data": [{"id": "m", "context_length": 1_000_000}]}}),
        ("ollama", {"/api/show": {"parameters": "num_ctx 1000000", "capabilities": ["vision"]}}),
    ],
)
async def test_a_failed_lookup_keeps_the_facts_that_were_known(workspace, model, monkeypatch, provider, pages):
    monkeypatch.setattr(http_provider, "_MODEL_INFO_SECONDS", -1)
    model.pages = pages
    known = await facts(workspace, model, provider)
    model.pages = {}

    assert known.window == 1_000_000 and await facts(workspace, model, provider) == known


async def test_a_lookup_that_meets_a_busy_server_is_tried_again(workspace, api, monkeypatch):
    monkeypatch.setattr(http_provider, "RETRY_PAUSES", (0, 0, 0))
    answers = iter([Answer({}, 529), {"max_input_tokens": 1_000_000}])
    api.answers["/models/m"] = lambda _: next(answers)

    assert (await facts(workspace, api, "anthropic")).window == 1_000_000


@pytest.mark.parametrize(("loaded", "window"), [(2048, 5000), (64_000, 64_000)])
async def test_a_window_that_another_program_gave_ollama_is_kept_only_if_larger(workspace, model, loaded, window):
    model.pages = {"/api/show": TRAINED, "/api/ps": {"models": [{"name": "m", "context_length": loaded}]}}

    assert (await facts(workspace, model, "ollama")).window == window


@pytest.mark.parametrize(("address", "older"), [("https://api.anthropic.com", None), ("https://gateway.test", "key")])
async def test_anthropic_gets_a_bearer_token_and_the_workspace(workspace, address, older):
    provider = workspace.models.provider(ModelProfile("anthropic", address, "m", workspace_id="wrkspc_1"))
    provider.key = "key"

    sent = [provider.headers().get(name) for name in ("Authorization", "anthropic-workspace-id", "x-api-key")]

    assert sent == ["Bearer key", "wrkspc_1", older]


async def test_anthropic_is_asked_to_show_its_thinking(desk, model):
    use(desk, model, provider="anthropic")
    model.pages["/v1/models/m"] = {"capabilities": {"thinking": {"types": {"adaptive": {"supported": True}}}}}
    model.fault_in = (dialect := Messages()).fault_in
    model.script(dialect.stream(Said("Yes.")))

    assert (await desk.ask()).answer == "Yes."
    assert model.requests[0]["thinking"] == {"type": "adaptive", "display": "summarized"}


async def test_summaries_of_reasoning_are_asked_for_until_the_server_refuses_them(desk, model):
    use(desk, model, provider="openai-responses")
    model.fault_in = (dialect := Responses()).fault_in
    refusal = Failure(400, {"error": {"message": "Not verified.", "param": "reasoning.summary"}})
    model.script(refusal, dialect.stream(Said("Yes.")), dialect.stream(Said("Yes.")))

    assert [(await desk.ask()).answer for _ in range(2)] == ["Yes.", "Yes."]
    assert [request.get("reasoning") for request in model.requests] == [{"summary": "auto"}, None, None]


async def test_a_hosted_server_that_stays_silent_is_tried_again(desk, model, monkeypatch):
    monkeypatch.setattr(Endpoint, "destination", "hosted.test")
    monkeypatch.setattr(http_provider, "LONGEST_SILENCE", 0.3)
    monkeypatch.setattr(http_provider, "RETRY_PAUSES", (0,) * 20)
    desk.limit(time_budget=20)
    model.script([threading.Event()])
    model.otherwise = lambda _: says("Yes.")

    assert (await desk.ask()).answer == "Yes."


@pytest.mark.parametrize(("name", "asked"), [("anthropic/claude", True), ("qwen/qwen", False)])
async def test_claude_is_asked_to_cache_through_openrouter(desk, model, name, asked):
    desk.workspace.preferences.update(models={"test": ModelProfile("openai", model.url, name, preset="openrouter")})
    model.script(says("Yes."))

    await desk.ask()

    assert ("cache_control" in model.requests[0]) is asked


async def test_a_base_model_that_azure_lists_is_not_taken_for_a_deployment(desk, model):
    use(desk, model, preset="azure")
    model.pages["/v1/models"] = {"data": [{"id": "m"}]}

    (found,) = [each for each in await doctor.examine(desk.workspace) if each.subject == "Model test"]

    assert found.state == "note"
