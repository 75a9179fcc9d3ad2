"""A reply is completed only when its server gives a reason that is known to be good."""

import json

import pytest

from casework.records.settings import ModelProfile
from tests.support.scripted_model import DONE, calls, delta

TEXT = "The login was"


def chat(*reasons, **fields):
    ends = [{"choices": [{"delta": {}, "finish_reason": reason, **fields}]} for reason in reasons]
    return "openai", [delta(content=TEXT), *ends, DONE]


def messages(*reasons):
    start = {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": TEXT}}
    return "anthropic", [start, *({"type": "message_delta", "delta": {"stop_reason": each}} for each in reasons)]


def responses(kind="completed", **response):
    text = {"type": "response.output_text.delta", "delta": TEXT}
    return "openai-responses", [text, {"type": f"response.{kind}", "response": response}]


def ollama(reason):
    return "ollama", [json.dumps({"message": {"content": TEXT}, "done": True, "done_reason": reason}).encode() + b"\n"]


@pytest.mark.parametrize(
    ("reply", "stop_reason", "cause"),
    [
        (chat("content_filter: PROHIBITED_CONTENT"), "refused", "PROHIBITED_CONTENT"),
        (chat("function_call_filter: MALFORMED_FUNCTION_CALL"), "provider_error", "MALFORMED_FUNCTION_CALL"),
        (chat("SAFETY"), "refused", "SAFETY"),
        (chat("MAX_TOKENS"), "output_limit", ""),
        (chat("something_new"), "provider_error", "something_new"),
        (chat("content_filter", "stop"), "refused", ""),
        (chat("stop", "content_filter"), "refused", ""),
        (chat("stop", native_finish_reason="RECITATION"), "refused", "RECITATION"),
        (chat("stop", native_finish_reason="completed"), "completed", ""),
        (chat("STOP"), "completed", ""),
        (chat("eos_token"), "completed", ""),
        (messages("something_new"), "provider_error", "something_new"),
        (messages("tool_use"), "provider_error", "sent none"),
        (messages("refusal", "end_turn"), "refused", ""),
        (messages("stop_sequence"), "completed", ""),
        (responses(status="incomplete", incomplete_details={"reason": "content_filter"}), "refused", ""),
        (responses(status="cancelled"), "provider_error", "cancelled"),
        (responses(error={"message": "Lost."}), "provider_error", "Lost."),
        (responses(output=[{"type": "message", "content": [{"type": "refusal"}]}]), "refused", ""),
        (responses(output=[{"type": "message", "status": "incomplete"}]), "provider_error", "incomplete"),
        (responses("incomplete", incomplete_details={"reason": "stop"}), "provider_error", "incomplete"),
        (responses(status="completed"), "completed", ""),
        (ollama("something_new"), "provider_error", "something_new"),
        (ollama("content_filter"), "refused", ""),
        (ollama("unload"), "provider_error", "unload"),
        (ollama("stop"), "completed", ""),
    ],
)
async def test_a_blocked_reply_or_an_unknown_reason_is_never_completed(desk, model, reply, stop_reason, cause):
    provider, stream = reply
    desk.workspace.preferences.update(models={"test": ModelProfile(provider, model.url, "m")})
    model.fault_in = lambda _: None
    model.script(stream)

    turn = (await desk.ask()).turns[0]

    assert turn.stop_reason == stop_reason and cause in turn.cause


async def test_a_call_in_a_reply_with_an_unknown_reason_does_not_run(desk, model):
    model.script(calls(("files__list", {"path": "."}), finish="function_call_filter: MALFORMED_FUNCTION_CALL"))

    assert (await desk.ask()).calls[0].status == "invalid"
