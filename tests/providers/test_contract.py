"""What every protocol must do alike, through the whole engine."""

import base64
import hashlib
import json
from itertools import permutations

import pytest

from casework.providers import http_provider
from casework.records.settings import ModelProfile
from casework.records.updates import Progress
from casework.workspace import exports
from tests.providers.dialects import DIALECTS, Chat, Messages, Ollama, Said, fits
from tests.support.mcp_older import PNG
from tests.support.scripted_model import Failure

pytestmark = pytest.mark.slow

READ = ("c1", "files__read", '{"path": "auth.log"}')
MISSING = ("c2", "files__read", '{"path": "missing"}')


def speak(desk, model, dialect, *replies, **settings):
    profile = ModelProfile(dialect.provider, model.url, "m", **settings)
    desk.workspace.preferences.update(models={"test": profile})
    model.fault_in = dialect.fault_in
    model.script(*((lambda _, each=each: dialect.stream(each)) if isinstance(each, Said) else each for each in replies))


@pytest.fixture(params=DIALECTS)
def dialect(request, log, monkeypatch):
    monkeypatch.setattr(http_provider, "RETRY_PAUSES", (0, 0, 0))
    return request.param()


def test_the_check_of_types_can_fail():
    from anthropic.types import TextBlockParam

    good = {"type": "text", "text": "x"}
    verdicts = [fits(each, TextBlockParam) for each in (good, good | {"text": 1}, good | {"more": 1}, {"text": "x"})]
    assert verdicts == [True, False, False, False]


async def test_text_reasoning_calls_and_usage_arrive_and_the_opaque_part_goes_back(desk, model, dialect):
    speak(desk, model, dialect, Said("Looking.", (READ, MISSING), "Hidden plan"), Said("Fine\u2028now."), Said("Yes."))

    transcript = await desk.ask()
    await desk.ask()

    turn = transcript.turns[0]
    assert (turn.stop_reason, transcript.answer, set(model.paths)) == ("completed", "Fine\u2028now.", {dialect.path})
    assert [(call.wire_id, call.status) for call in transcript.calls] == [("c1", "ok"), ("c2", "error")]
    assert (transcript.messages[1].text, transcript.messages[1].reasoning) == ("Looking.", "Hidden plan")
    assert (turn.input_tokens, turn.output_tokens, turn.cached_tokens) == (
        200,
        20,
        0 if type(dialect) is Ollama else 120,
    )
    assert turn.instructions_sha256 == hashlib.sha256(turn.instructions.encode()).hexdigest()
    _, second, third = (json.dumps(body).removesuffix("]}") for body in model.requests)
    assert "Hidden plan" in second and "Accepted password" in second and third.startswith(second)


@pytest.mark.parametrize(("ending", "reason"), [("length", "output_limit"), ("", "provider_error")])
async def test_a_call_in_a_reply_that_did_not_finish_never_runs(desk, model, dialect, ending, reason):
    speak(desk, model, dialect, Said("So", (READ,), "Hm", ending), Said("Again."))

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, transcript.calls[0].status) == (reason, "invalid")
    assert (await desk.ask()).answer == "Again."


async def test_a_refusal_is_named(desk, model, dialect):
    if type(dialect) is Ollama:
        pytest.skip("the protocol has no sign for a refusal")
    speak(desk, model, dialect, Said("No.", ending="refused"))

    turn = (await desk.ask()).turns[0]

    assert turn.stop_reason == "refused" and ("cyber" in turn.cause) == (type(dialect) is Messages)


@pytest.mark.parametrize(
    ("status", "error", "headers", "requests", "cause"),
    [
        (401, {"type": "authentication_error"}, {}, 1, "did not accept the API key"),
        (429, {"code": "insufficient_quota"}, {}, 1, "no credit"),
        (402, {"type": "billing_error"}, {}, 1, "no credit"),
        (429, {"type": "rate_limit_error"}, {"Retry-After": "3600"}, 1, "asks to wait 60 min"),
        (429, {"type": "rate_limit_error"}, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 1, "asks to wait"),
        (529, {"type": "overloaded_error"}, {}, 4, "overloaded"),
        (308, {}, {"Location": "https://example.org/v1"}, 1, "moved to https://example.org/v1"),
    ],
)
async def test_each_failure_says_what_it_is_and_retries_are_bounded(
    desk, model, dialect, status, error, headers, requests, cause
):
    speak(desk, model, dialect, *[Failure(status, {"error": {"message": "No.", **error}}, headers)] * 9)

    turn = (await desk.ask()).turns[0]

    assert (turn.stop_reason, len(model.requests)) == ("provider_error", requests) and cause in turn.cause


async def test_a_retry_is_shown_and_runs_no_tool_twice(desk, model, dialect):
    busy = b'{"error": "overloaded"}\n' if type(dialect) is Ollama else {"error": {"type": "overloaded_error"}}
    broken = lambda _: [*dialect.stream(Said(calls=(READ,), ending=""))[: -1 if type(dialect) is Chat else None], busy]  # noqa: E731
    speak(desk, model, dialect, broken, Said(calls=(READ,)), Failure(429, {}, {"retry-after-ms": "20"}), Said("Done."))

    transcript = await desk.ask()

    assert ([call.status for call in transcript.calls], transcript.answer, transcript.turns[0].steps) == (
        ["ok"],
        "Done.",
        2,
    )
    assert any(isinstance(event, Progress) and "Retry 1 of 3 in 20 ms" in event.text for event in desk.events)


@pytest.mark.parametrize("takes", [True, False])
async def test_an_image_goes_as_an_image_to_a_model_that_takes_one_and_never_as_text(desk, model, dialect, work, takes):
    (work / "a.png").write_bytes(base64.b64decode(PNG))
    speak(desk, model, dialect, Said(calls=(("c", "files__read", '{"path": "a.png"}'),)), Said("A dot."), images=takes)

    transcript = await desk.ask()

    assert transcript.answer == "A dot." and PNG not in transcript.calls[0].preview
    assert (PNG in json.dumps(model.requests[1])) is takes


@pytest.mark.parametrize(("first", "second"), list(permutations(DIALECTS, 2)))
async def test_a_conversation_can_change_provider_midway(desk, model, log, first, second):
    speak(desk, model, first(), Said(calls=(READ,), thought="Hidden plan"), Said("Read."))
    await desk.ask()
    speak(desk, model, second(), Said("Still here."))

    assert (await desk.ask()).answer == "Still here."
    assert "Accepted password" in json.dumps(model.requests[-1]) and "Hidden plan" not in json.dumps(model.requests[-1])


@pytest.mark.parametrize("change", ["switch", "redact"])
async def test_thinking_whose_prefix_has_changed_is_left_out(desk, model, log, change):
    speak(
        desk,
        model,
        Messages(),
        Said(calls=(MISSING,), thought="Hidden plan"),
        Said("Gone."),
        Said("Yes.", thought="New"),
        Said("Yes."),
    )
    await desk.ask()
    assert model.requests[1]["messages"][-1]["content"][0]["is_error"] is True

    if change == "switch":
        await desk.case.switch(desk.conversation, {"shell": False})
    else:
        await exports.redact(desk.workspace, desk.case, "Hidden plan", "Test")

    assert [(await desk.ask()).answer for _ in range(2)] == ["Yes."] * 2
    assert ["sig-0" in json.dumps(model.requests[-1]), "sig-1" in json.dumps(model.requests[-1])] == [False, True]


async def test_a_paused_reply_is_sent_back_to_go_on(desk, model):
    speak(desk, model, Messages(), Said("One moment.", ending="paused"), Said("Done."))

    assert (await desk.ask()).answer == "Done."
