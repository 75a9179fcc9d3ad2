"""Finding a server on this computer, and leading a small model behind one. Each is a fake on a port of its own."""

import pytest

from casework.records.models import ModelRequest
from casework.records.settings import ModelProfile
from casework.workspace import Workspace
from casework.workspace.doctor import examine
from tests.support.case_driver import ScriptedAnalyst


def ollama(*models, loaded=(), **shown):
    return {
        "/api/tags": {"models": list(models)},
        "/api/ps": {"models": [{"name": name, "context_length": 4096} for name in loaded]},
        "/api/show": {"capabilities": ["tools"]} | shown,
    }


def lm_studio(size="8B", loaded=True):
    instances = [{"config": {"context_length": 8192}}] if loaded else []
    chat = {"key": "m", "loaded_instances": instances, "params_string": size}
    embedding = {"key": "embedder", "loaded_instances": []}
    return {"/api/v1/models": {"models": [embedding, chat | {"capabilities": {"trained_for_tool_use": True}}]}}


def llama_server(parameters):
    return {
        "/v1/models": {"data": [{"id": "file.gguf", "meta": {"n_params": parameters}}]},
        "/props": {"default_generation_settings": {"n_ctx": 8192}},
    }


@pytest.fixture
async def fresh(model, monkeypatch):
    monkeypatch.setenv("CASEWORK_LOCAL_SERVERS", model.url)
    opened = Workspace()
    yield opened
    await opened.close()


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        (ollama({"name": "a"}, {"name": "b"}, loaded=["b"]), ("Ollama", "b")),
        (ollama({"name": "a:cloud"}, {"name": "b", "remote_host": "ollama.com"}, {"name": "c"}), ("Ollama", "c")),
        (ollama({"name": "a"}, capabilities=["embedding"]), None),
        (lm_studio(loaded=False), ("LM Studio", "m")),
        ({"/api/tags": ["another program"], "/api/v1/models": {"models": 3}}, None),
    ],
)
async def test_only_a_local_model_that_can_call_tools_is_found(fresh, model, pages, expected):
    model.pages = pages
    found = await fresh.models.local_server()
    assert (found and (found.title, found.profile.model)) == expected


@pytest.mark.parametrize("agrees", [True, False])
async def test_the_server_is_offered_once_and_saved_only_if_the_analyst_agrees(fresh, model, agrees):
    model.pages, analyst = ollama({"name": "qwen3:8b"}), ScriptedAnalyst()
    analyst.agrees = agrees
    fresh.preferences.update(models={"Ollama": ModelProfile(base_url=model.url, model="mine")})

    await fresh.models.offer_local_server(analyst)
    await fresh.models.offer_local_server(analyst)

    assert [question.title for question in analyst.questions] == ["Use Ollama?"]
    assert fresh.preferences.profile().model == ("qwen3:8b" if agrees else "")
    assert fresh.preferences.read().models["Ollama"].model == "mine"


async def test_the_doctor_names_the_server(fresh, model):
    model.pages = lm_studio()
    assert f"--base-url {model.url} --model m." in str(await examine(fresh))


@pytest.mark.parametrize(
    ("provider", "pages", "setting", "small"),
    [
        ("ollama", ollama(model_info={"general.parameter_count": 3_212_749_888}), None, True),
        ("ollama", ollama(model_info={"general.parameter_count": 4_022_468_096}), None, False),
        ("openai", lm_studio("270M", loaded=False), None, True),
        ("openai", lm_studio("30B-A3B"), None, False),
        ("openai", lm_studio("128x1.8B"), None, False),
        ("openai", llama_server(1_700_000_000), None, True),
        ("openai", llama_server(1_700_000_000), False, False),
        ("openai", {}, True, True),
    ],
)
async def test_a_small_model_behind_a_server_is_led_without_thinking(fresh, model, provider, pages, setting, small):
    model.pages = pages
    server = fresh.models.provider(ModelProfile(provider, model.url, "m", small=setting))

    assert (await server.prepare(print, None)).small is small
    assert bool({"think", "chat_template_kwargs"} & set(server.compose(ModelRequest("", ()))[0])) is small
