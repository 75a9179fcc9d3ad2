"""The stream as real servers send it, through the whole engine."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casework.integrations.definition import tool
from casework.providers import sse
from casework.providers.endpoints import Endpoint
from casework.records.calls import ToolOutcome
from casework.records.errors import UsageError
from casework.records.interfaces import Integration
from casework.records.settings import ModelProfile
from casework.workspace import Workspace
from tests.support.case_driver import CaseDriver
from tests.support.scripted_model import DONE, Failure, calls, delta, fragment, says

END = [delta("tool_calls"), DONE]


def requested(transcript):
    return [(record.tool, record.arguments_raw, record.status) for record in transcript.calls]


async def test_later_chunks_with_no_index_join_the_one_open_call(desk, model, log):
    parts = [fragment("files__read", '{"pa', index=0, id="a"), fragment(None, 'th": "auth'), fragment(None, '.log"}')]
    model.script([*parts, *END], says("Read."))

    assert requested(await desk.ask()) == [("files__read", '{"path": "auth.log"}', "ok")]


async def test_interleaved_chunks_with_no_index_are_matched_by_id(desk, model, log):
    begun = [fragment("files__read", '{"path":', id="a"), fragment("files__hash", '{"path": ', id="b")]
    model.script(
        [*begun, fragment(None, '"auth.log"}', id="b"), fragment(None, '"auth.log"}', id="a"), *END], says(".")
    )

    assert requested(await desk.ask()) == [
        ("files__read", '{"path":"auth.log"}', "ok"),
        ("files__hash", '{"path": "auth.log"}', "ok"),
    ]


async def test_a_chunk_that_could_belong_to_either_call_fails_the_reply(desk, model, log):
    begun = [fragment("files__read", '{"path":', index=0, id="a"), fragment("files__hash", '{"path":', index=1, id="b")]
    model.script([*begun, fragment(None, '"auth.log"}'), *END])

    transcript = await desk.ask()

    assert transcript.turns[0].stop_reason == "provider_error"
    assert [record.status for record in transcript.calls] == ["invalid", "invalid"]


@pytest.mark.parametrize("where", [({"index": 0, "id": "a"}, {"index": 0, "id": "b"}), ({}, {})])
async def test_whole_calls_that_share_an_index_or_have_none_stay_apart(desk, model, log, where):
    whole = [
        fragment(name, '{"path": "auth.log"}', **at)
        for name, at in zip(("files__read", "files__hash"), where, strict=True)
    ]
    model.script([*whole, *END], says("Both."))

    transcript = await desk.ask()

    assert [(tool, status) for tool, _, status in requested(transcript)] == [
        ("files__read", "ok"),
        ("files__hash", "ok"),
    ]
    assert transcript.turns[0].stop_reason == "completed"


async def test_a_name_that_arrives_after_its_id_is_merged(desk, model, log):
    parts = [
        fragment(index=0, id="a"),
        fragment("files__read", index=0),
        fragment(None, '{"path":"auth.log"}', index=0),
    ]
    model.script([*parts, *END], says("Read."))

    assert requested(await desk.ask()) == [("files__read", '{"path":"auth.log"}', "ok")]
    assert model.requests[1]["messages"][-1]["tool_call_id"] == "a"


async def test_chunks_with_only_filter_metadata_and_comments_are_passed_over(desk, model):
    metadata = [{"choices": [], "prompt_filter_results": [{}]}, {"choices": [{"content_filter_results": {}}]}]
    model.script([*metadata, b": keep-alive\r\n\r\n", delta(content="Still "), *metadata, *says("here.")])

    transcript = await desk.ask()

    assert (transcript.answer, transcript.turns[0].stop_reason) == ("Still here.", "completed")


@pytest.mark.parametrize("end", [END, [delta("length"), DONE], []])
async def test_arguments_cut_midway_are_kept_as_text_and_run_nothing(desk, model, work, end):
    desk.person.approves = True
    cut = '{"path": "a.txt", "content": "half'
    model.script([fragment("files__write", cut, index=0, id="a"), *end], says("Sorry."))

    assert requested(await desk.ask()) == [("files__write", cut, "invalid")]
    assert list(work.iterdir()) == []


async def test_empty_arguments_run_a_tool_that_has_no_parameters(workspace, model):
    @tool("clock__tick", "Tick", lambda *_: [])
    def tick(context):
        """Tick."""
        context.write(b"tock\n")
        return ToolOutcome("Ticked.")

    own = Workspace(integrations=[Integration("clock", "Clock", "a test", (tick,))])
    case = await own.create_case("No parameters")
    model.script(calls(("clock__tick", "")), says("Tock."))

    transcript = await CaseDriver(own, case, (await case.start_conversation()).id).ask()
    await own.close()

    assert requested(transcript) == [("clock__tick", "", "ok")]


async def test_line_separators_and_split_surrogates_in_text_survive(desk, model):
    raw = f"data: {json.dumps(delta(content='a' + chr(0x2028) + 'b'), ensure_ascii=False)}\n\n".encode()
    model.script([raw, delta(content="\ud83d"), delta(content="\ude00"), delta("stop"), DONE])

    assert (await desk.ask()).answer == "a\u2028b😀"


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=20), max_size=5), st.integers(1, 9), st.booleans())
@pytest.mark.slow
async def test_events_come_out_the_same_however_the_bytes_are_cut(texts, size, crlf):
    ending = "\r\n\r\n" if crlf else "\n\n"
    stream = "".join(f"data: {json.dumps(text, ensure_ascii=False)}{ending}" for text in texts).encode()

    async def chunks():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    assert [json.loads(data) async for data in sse.event_data(chunks())] == texts


async def test_the_key_comes_from_the_keyring_and_is_written_nowhere(desk, model, vault, home):
    await desk.workspace.models.save_key(model.url, " sk-test-4471 \n")
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, needs_key=True)})
    model.script(Failure(401, {"error": {"message": "Incorrect key: sk-test-4471"}}))

    (turn,) = (await desk.ask()).turns

    assert model.headers[0]["Authorization"] == "Bearer sk-test-4471"
    assert list(vault.stored.values()) == ["sk-test-4471"]
    assert "Incorrect key: [key]" in turn.cause
    assert not [path for path in home.rglob("*") if path.is_file() and b"sk-test-4471" in path.read_bytes()]


async def test_a_key_saved_for_one_server_never_goes_to_another(desk, model):
    await desk.workspace.models.save_key("http://127.0.0.1:9/v1", "sk-other")
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, needs_key=True)})

    (turn,) = (await desk.ask()).turns

    assert ("No key is saved" in turn.cause, model.requests) == (True, [])


async def test_nothing_goes_to_a_hosted_model_without_consent_which_is_asked_once(desk, model, monkeypatch):
    monkeypatch.setattr(Endpoint, "destination", "models.example")
    desk.person.agrees = False
    refused = await desk.ask()
    assert (refused.turns[0].stop_reason, model.requests) == ("cancelled", [])

    desk.person.agrees = True
    model.script(says("One."), says("Two."))
    await desk.ask()
    agreed = await desk.ask()

    assert (agreed.turns[0].destination, len(desk.person.questions)) == ("models.example", 2)


@pytest.mark.parametrize(
    "typed", ["http://localhost:1234", " http://localhost:1234/v1/ ", "HTTP://LOCALHOST:1234/v1/chat/completions"]
)
def test_an_address_works_as_people_type_it(typed):
    endpoint = Endpoint.parse(typed)

    assert (endpoint.url("chat/completions"), endpoint.destination) == ("http://localhost:1234/v1/chat/completions", "")


@pytest.mark.parametrize("typed", ["", "localhost:1234", "ftp://host", "http://host:port", "http://me:pw@host/v1"])
def test_an_address_that_cannot_work_is_refused(typed):
    with pytest.raises(UsageError):
        Endpoint.parse(typed)
