"""The errors of particular services: what they mean, and whether the request is tried again."""

import json

import pytest

from casework.providers import http_provider
from casework.records.settings import ModelProfile
from tests.support.scripted_model import Failure, delta, says

CYBER = {"code": "cyber_policy", "message": "Flagged."}


def through_openrouter(raw):
    return {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}}


def answer(desk, model, provider, *replies):
    desk.workspace.preferences.update(models={"test": ModelProfile(provider, model.url, "m")})
    model.fault_in = lambda _: None
    model.script(*replies)


@pytest.mark.parametrize(
    ("provider", "reply", "advice"),
    [
        ("openai-responses", Failure(400, {"error": CYBER}), "access for security work"),
        ("openai-responses", [{"type": "error", **CYBER}], "access for security work"),
        (
            "openai-responses",
            [{"type": "response.failed", "response": {"error": {"code": "misalignment_policy_violation"}}}],
            "another model",
        ),
        ("openai", Failure(400, {"error": {"code": "content_filter", "message": "No."}}), "another model"),
        ("openai", Failure(400, through_openrouter(json.dumps({"error": CYBER}))), "Flagged."),
        ("openai", [delta(content="It"), {"choices": [{"finish_reason": "error", "error": CYBER}]}], "Flagged."),
    ],
)
async def test_a_block_on_grounds_of_policy_is_a_refusal_with_advice(desk, model, provider, reply, advice):
    answer(desk, model, provider, reply)

    turn = (await desk.ask()).turns[0]

    assert (turn.stop_reason, len(model.requests)) == ("refused", 1) and advice in turn.cause


async def test_a_conversation_goes_on_after_a_request_was_refused(desk, model):
    model.script(Failure(400, {"error": CYBER}), says("Yes."))
    await desk.ask()

    assert (await desk.ask()).answer == "Yes."
    assert all(message["content"] for message in model.requests[1]["messages"])


@pytest.mark.parametrize(
    "raw", ['{"error": {"message": "Bad signature"}}', "Bad signature", {"message": "Bad signature"}]
)
async def test_the_cause_behind_an_error_of_openrouter_is_shown(desk, model, raw):
    model.script(Failure(400, through_openrouter(raw)))

    assert (await desk.ask()).turns[0].cause.endswith("Provider returned error: Bad signature")


async def test_a_wait_that_is_given_in_the_body_is_honoured(desk, model, monkeypatch):
    monkeypatch.setattr(http_provider, "RETRY_PAUSES", (0, 0, 0))
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "120s"}]
    model.script(Failure(429, [{"error": {"message": "Quota.", "details": details}}], {}))

    turn = (await desk.ask()).turns[0]

    assert len(model.requests) == 1 and "asks to wait 2 min" in turn.cause


@pytest.mark.parametrize(
    ("error", "requests"),
    [({"type": "api_error"}, 4), ({"type": "timeout_error"}, 4), ({"code": 503}, 4), ({"type": "permission_error"}, 1)],
)
async def test_a_passing_error_inside_a_stream_is_tried_again(desk, model, monkeypatch, error, requests):
    monkeypatch.setattr(http_provider, "RETRY_PAUSES", (0, 0, 0))
    answer(desk, model, "anthropic", *[[{"type": "error", "error": {"message": "No.", **error}}]] * 9)

    await desk.ask()

    assert len(model.requests) == requests
