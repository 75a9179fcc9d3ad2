"""One reply as each protocol streams it. Every event and every request is held to the provider's own types."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import ollama._types
from anthropic import types as anthropic
from openai.types import chat, responses
from pydantic import TypeAdapter
from typing_extensions import get_type_hints, is_typeddict

from tests.support.scripted_model import DONE, history_fault


@dataclass
class Said:
    text: str = ""
    # Each is an id, a tool's name, and the text of its arguments.
    calls: tuple = ()
    thought: str = ""
    # One of: finished, length, refused, or "" for a stream that just stops.
    ending: str = "finished"


def fits(value, kind):
    """Whether JSON is of a request type. Unlike pydantic, it refuses a key that the type does not have."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Required, NotRequired, Annotated):
        return fits(value, inner[0])
    if origin in (Union, UnionType):
        return any(fits(value, each) for each in inner)
    if origin is Literal:
        return value in inner
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        needed = {name for name, hint in hints.items() if get_origin(hint) is Required}
        return (
            isinstance(value, dict)
            and needed <= value.keys() <= hints.keys()
            and all(fits(value[n], hints[n]) for n in value)
        )
    if origin and issubclass(origin, Mapping):
        return isinstance(value, dict)
    if origin and issubclass(origin, Iterable):
        return isinstance(value, list) and all(fits(each, inner[0]) for each in value)
    return kind in (Any, object) or (kind in (str, int, float, bool, NoneType) and isinstance(value, kind))


def on_the_wire(stream):
    events = (
        each if isinstance(each, bytes) else f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in stream
    )
    return b"".join(each if isinstance(each, bytes) else each.encode() for each in events)


def halves(text):
    return filter(None, (text[: len(text) // 2], text[len(text) // 2 :]))


class Chat:
    provider, path = "openai", "/v1/chat/completions"

    def stream(self, said):
        deltas = [{"reasoning_content": part} for part in halves(said.thought)]
        deltas += [{"refusal" if said.ending == "refused" else "content": part} for part in halves(said.text)]
        for index, (wire_id, name, arguments) in enumerate(said.calls):
            deltas.append({"tool_calls": [{"index": index, "id": wire_id, "function": {"name": name}}]})
            deltas += [
                {"tool_calls": [{"index": index, "function": {"arguments": part}}]} for part in halves(arguments)
            ]
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if said.ending:
            reason = "length" if said.ending == "length" else "tool_calls" if said.calls else "stop"
            usage = {
                "prompt_tokens": 100,
                "completion_tokens": 10,
                "total_tokens": 110,
                "prompt_tokens_details": {"cached_tokens": 60},
            }
            chunks += [
                {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
                {"choices": [], "usage": usage},
            ]
        chunks = [{"id": "c", "created": 1, "model": "m", "object": "chat.completion.chunk", **each} for each in chunks]
        for chunk in chunks:
            chat.ChatCompletionChunk.model_validate(chunk)
        return [*chunks, DONE]

    def fault_in(self, body):
        # Not OpenAI's field, but that of the servers which send it.
        plain = [{key: value for key, value in each.items() if key != "reasoning_content"} for each in body["messages"]]
        typed = fits(body | {"messages": plain}, chat.completion_create_params.CompletionCreateParamsStreaming)
        return history_fault(plain) if typed else "not of the official type"


class Messages:
    provider, path = "anthropic", "/v1/messages"
    _events = TypeAdapter(anthropic.RawMessageStreamEvent)

    def __init__(self):
        self.latest, self._bound_to = None, {}

    def stream(self, said):
        blocks = []
        if said.thought:
            self._bound_to[signature := f"sig-{len(self._bound_to)}"] = self._prefix(self.latest, None)
            deltas = [{"type": "thinking_delta", "thinking": part} for part in halves(said.thought)]
            blocks.append(
                (
                    {"type": "thinking", "thinking": "", "signature": ""},
                    [*deltas, {"type": "signature_delta", "signature": signature}],
                )
            )
        if said.text:
            blocks.append(
                ({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in halves(said.text)])
            )
        for wire_id, name, arguments in said.calls:
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in halves(arguments)]
            blocks.append(({"type": "tool_use", "id": wire_id, "name": name, "input": {}}, deltas))
        usage = {
            "input_tokens": 30,
            "cache_creation_input_tokens": 10,
            "cache_read_input_tokens": 60,
            "output_tokens": 1,
        }
        message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
        events = [{"type": "message_start", "message": message}]
        for index, (block, deltas) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        if said.ending:
            stop = {
                "stop_reason": {"length": "max_tokens", "refused": "refusal", "paused": "pause_turn"}.get(
                    said.ending, "tool_use" if said.calls else "end_turn"
                )
            }
            stop |= {"stop_details": {"type": "refusal", "category": "cyber"}} if said.ending == "refused" else {}
            events += [
                {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}},
                {"type": "message_stop"},
            ]
        for event in events:
            self._events.validate_python(event)
        return [{"type": "ping"}, *events]

    def fault_in(self, body):
        self.latest, owed = body, []
        for number, message in enumerate(body["messages"]):
            if owed != [block["tool_use_id"] for block in message["content"][: len(owed)] if "tool_use_id" in block]:
                return "tool_use ids were found without tool_result blocks immediately after"
            owed = [block["id"] for block in message["content"] if block["type"] == "tool_use"]
            if any(
                self._bound_to.get(b["signature"]) != self._prefix(body, number)
                for b in message["content"]
                if "signature" in b
            ):
                return "the thinking block is bound to a different conversation"
        typed = fits(body, anthropic.message_create_params.MessageCreateParamsStreaming)
        return None if typed and not owed else "not of the official type"

    def _prefix(self, body, end):
        return json.dumps([body.get("tools"), body["system"], body["messages"][:end]])


class Responses:
    provider, path = "openai-responses", "/v1/responses"
    _events = TypeAdapter(responses.ResponseStreamEvent)

    def stream(self, said):
        where, events, items = {"item_id": "i", "output_index": 0}, [], []
        if said.thought:
            events += [
                {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": p, **where}
                for p in halves(said.thought)
            ]
            items.append(
                {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": f"sealed {said.thought}"}
            )
        if said.text:
            kind = "response.refusal.delta" if said.ending == "refused" else "response.output_text.delta"
            events += [
                {"type": kind, "content_index": 0, "logprobs": [], "delta": p, **where} for p in halves(said.text)
            ]
            content = [{"type": "output_text", "text": said.text, "annotations": []}]
            items.append(
                {
                    "type": "message",
                    "id": "msg",
                    "role": "assistant",
                    "status": "completed",
                    "phase": "commentary",
                    "content": content,
                }
            )
        items += [
            {"type": "function_call", "call_id": i, "name": name, "arguments": text} for i, name, text in said.calls
        ]
        events += [
            {"type": "response.output_item.done", "output_index": n, "item": item} for n, item in enumerate(items)
        ]
        if said.ending:
            details = {
                "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 0},
            }
            response = {"id": "r", "created_at": 1, "model": "m", "object": "response", "output": items, "tools": []}
            response |= {"parallel_tool_calls": True, "tool_choice": "auto", "error": None}
            response["usage"] = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110, **details}
            response |= {"incomplete_details": {"reason": "max_output_tokens"}} if said.ending == "length" else {}
            events.append(
                {
                    "type": "response.incomplete" if said.ending == "length" else "response.completed",
                    "response": response,
                }
            )
        events = [event | {"sequence_number": number} for number, event in enumerate(events)]
        for event in events:
            self._events.validate_python(event)
        return events

    def fault_in(self, body):
        made, answered = (
            [each["call_id"] for each in body["input"] if each.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        typed = fits(body, responses.response_create_params.ResponseCreateParamsStreaming)
        return None if typed and made == answered and body["store"] is False else "not of the official type"


class Ollama:
    provider, path = "ollama", "/api/chat"

    def stream(self, said):
        messages = [{"thinking": part} for part in halves(said.thought)] + [{"content": p} for p in halves(said.text)]
        messages += [
            {"tool_calls": [{"id": i, "function": {"name": name, "arguments": json.loads(text)}}]}
            for i, name, text in said.calls
        ]
        lines = [{"message": {"role": "assistant", **message}, "done": False} for message in messages]
        if said.ending:
            ending = {"done": True, "done_reason": "length" if said.ending == "length" else "stop"}
            lines.append({"message": {"role": "assistant"}, "prompt_eval_count": 100, "eval_count": 10, **ending})
        for line in lines:
            ollama.ChatResponse.model_validate(line)
        return [f"{json.dumps(line, ensure_ascii=False)}\n".encode() for line in lines]

    def fault_in(self, body):
        # The package lacks `truncate` and `shift`, which the server takes.
        messages = [
            each | {"images": [{"value": data} for data in each.get("images", ())]} for each in body["messages"]
        ]
        ollama._types.ChatRequest.model_validate(body | {"messages": messages})
        unknown = body.keys() - ollama._types.ChatRequest.model_fields.keys()
        return None if {name: body[name] for name in unknown} == {"truncate": False, "shift": False} else "wrong fields"


DIALECTS = [Chat, Messages, Responses, Ollama]
