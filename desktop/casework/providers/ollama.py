"""Ollama's own protocol. Unlike Chat Completions, it can set the context window and forbid silent truncation."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from casework.providers import history, sse
from casework.providers.endpoints import Endpoint
from casework.providers.finish_reasons import FinishReason
from casework.providers.history import Document
from casework.providers.http_provider import SHAPE_ERRORS, HttpProvider, ServerModelInfo
from casework.records.calls import CallRequest
from casework.records.errors import ProviderError
from casework.records.models import ModelRequest, ReplyEnd, StopSignal, TokenUsage, UserPart
from casework.records.updates import ReasoningDelta, TextDelta

# The limit if none is set. The whole context window that a model was trained for may not fit in memory.
LARGEST_DEFAULT_WINDOW = 32_768
_DEEPEST_REFERENCE = 4


class OllamaProvider(HttpProvider):
    """A provider for an Ollama server, through Ollama's own protocol."""

    route = "api/chat"
    split = staticmethod(sse.json_lines)

    def locate(self, base_url: str) -> Endpoint:
        endpoint = Endpoint.parse(base_url)
        return replace(endpoint, path=endpoint.path.removesuffix("/v1").removesuffix("/api"))

    async def describe(self) -> ServerModelInfo:
        """Return the model's context window and whether it accepts images.

        The size is the one that the model file sets or that it was trained for, unless it is loaded with a larger one.
        """
        name, in_use = self.profile.model, 0
        shown = await self.fetch_json(self.endpoint.url("api/show"), {"model": name})
        with suppress(ProviderError, *SHAPE_ERRORS):
            loaded = (await self.fetch_json(self.endpoint.url("api/ps")))["models"]
            (in_use,) = [each["context_length"] for each in loaded if each["name"] in (name, f"{name}:latest")]
        chosen = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
        trained = [size for key, size in (shown.get("model_info") or {}).items() if key.endswith(".context_length")]
        own = int(chosen[1]) if chosen else min(*trained, LARGEST_DEFAULT_WINDOW) if trained else 0
        window = max(own, in_use or 0) or None
        parameters = (shown.get("model_info") or {}).get("general.parameter_count")
        has_vision = "vision" in (shown.get("capabilities") or ())
        return ServerModelInfo(window, takes_images=has_vision, parameters=parameters)

    async def model_names(self) -> list[str]:
        return [str(each["name"]) for each in (await self.fetch_json(self.endpoint.url("api/tags")))["models"]]

    def compose(self, request: ModelRequest) -> tuple[Document, "_ReplyBuilder"]:
        messages: list[Document] = [{"role": "system", "content": request.instructions}]
        used: set[str] = set()
        for part in request.history:
            if isinstance(part, UserPart):
                messages.append({"role": "user", "content": part.text})
                continue
            calls, message = history.replayed(part, used), dict[str, Any](role="assistant", content=part.text)
            if kept := history.unpack_opaque(self.owner, part):
                message["thinking"] = kept["thinking"]
            uses = [{"id": c.id, "function": {"name": c.name, "arguments": json.loads(c.arguments)}} for c in calls]
            messages.append(message | ({"tool_calls": uses} if uses else {}))
            for call in calls:
                result = {
                    "role": "tool",
                    "tool_name": call.name,
                    "tool_call_id": call.id,
                    "content": call.exchange.result,
                }
                images = list(map(history.encoded, call.exchange.images))
                messages.append({**result, **({"images": images} if images else {})})
        options = {"num_ctx": self.facts.window} | (
            {"num_predict": self.facts.reply_tokens} if self.facts.reply_tokens else {}
        )
        body: Document = {
            "model": self.profile.model,
            "stream": True,
            "truncate": False,
            "shift": False,
            "options": options,
        }
        body |= {"think": False} if self.facts.small else {}
        if request.reply_schema:
            body |= {"format": request.reply_schema, "options": options | {"temperature": 0}}
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": _inlined(tool.schema, tool.schema)}
            for tool in request.tools
        ]
        body |= {"tools": [{"type": "function", "function": each} for each in functions]} if functions else {}
        return body | {"messages": messages}, _ReplyBuilder(self.owner)


def _inlined(node: Any, schema: Document, depth: int = 0) -> Any:
    """Return the schema with each `$ref` replaced by its target.

    Ollama drops `$ref`, so the model would not see the type of the argument.
    """
    if isinstance(node, list):
        return [_inlined(each, schema, depth) for each in node]
    if not isinstance(node, dict):
        return node
    if isinstance(pointer := node.get("$ref"), str):
        section, _, name = pointer.removeprefix("#/").partition("/")
        target = schema.get(section, {}).get(name) if depth < _DEEPEST_REFERENCE else None
        rest = {key: value for key, value in node.items() if key != "$ref"}
        return _inlined((target if isinstance(target, dict) else {"type": "object"}) | rest, schema, depth + 1)
    kept = (key for key in node if node is not schema or key not in ("$defs", "definitions"))
    return {key: _inlined(node[key], schema, depth) for key in kept}


class _ReplyBuilder:
    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._thinking = ""
        self._calls: list[CallRequest] = []
        self._reason: str | None = None
        self._usage = TokenUsage()

    @property
    def finished(self) -> bool:
        return self._reason is not None

    def add(self, document: Any) -> Iterator[TextDelta | ReasoningDelta]:
        message = document.get("message") or {}
        if message.get("thinking"):
            self._thinking += message["thinking"]
            yield ReasoningDelta(message["thinking"])
        if message.get("content"):
            yield TextDelta(message["content"])
        for call in message.get("tool_calls") or ():
            given = call["function"].get("arguments")
            text = given if isinstance(given, str) else json.dumps({} if given is None else given, ensure_ascii=False)
            self._calls.append(CallRequest(str(call["function"]["name"]), text, str(call.get("id") or "")))
            history.require_within_limits(len(self._calls), len(text))
        if document.get("done") and not self.finished:
            self._reason = str(document.get("done_reason") or "stop")
            self._usage = TokenUsage(int(document.get("prompt_eval_count") or 0), int(document.get("eval_count") or 0))

    def end(self, problem: str) -> ReplyEnd:
        if problem or self._reason is None:
            signal = StopSignal.BROKEN
        else:
            signal, problem = FinishReason(self._reason).outcome(has_calls=bool(self._calls))
        return ReplyEnd(
            signal, tuple(self._calls), self._usage, problem, history.pack_opaque(self._owner, thinking=self._thinking)
        )
