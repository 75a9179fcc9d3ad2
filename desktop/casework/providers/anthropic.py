"""Anthropic's Messages protocol."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from casework.providers import history
from casework.providers.endpoints import Endpoint
from casework.providers.finish_reasons import FinishReason
from casework.providers.history import Document, ReplayedCall
from casework.providers.http_provider import HttpProvider, ServerModelInfo
from casework.records.calls import CallRequest
from casework.records.formatting import shortened
from casework.records.models import ModelPart, ModelRequest, ReplyEnd, StopSignal, TokenUsage, UserPart
from casework.records.updates import ReasoningDelta, TextDelta

VERSION = "2026-10-21"
_REPLY_TOKENS = 16_000
_REPLY_TOKENS_IF_UNKNOWN = 4096
_THINKING = ("thinking", "redacted_thinking")
# The reasons that only this protocol has.
_ENDINGS = {
    "model_context_window_exceeded": (StopSignal.LENGTH, "The reply filled the model's window."),
    "pause_turn": (StopSignal.PAUSED, ""),
    "schema_enforcement_failed": (StopSignal.BROKEN, "The provider could not hold the reply to a tool's schema."),
    "server_timeout": (StopSignal.BROKEN, "The provider ran out of time."),
}
_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


class AnthropicProvider(HttpProvider):
    """A provider for servers that use Anthropic's Messages protocol."""

    route = "messages"
    _thinks = False

    def locate(self, base_url: str) -> Endpoint:
        """Return the endpoint with `/v1` at the end.

        Gateways give their address without it, as Anthropic's own library expects.
        """
        endpoint = Endpoint.parse(base_url)
        return replace(endpoint, path=endpoint.path.removesuffix("/v1") + "/v1")

    def headers(self) -> dict[str, str]:
        headers = {"anthropic-version": VERSION}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
            # Some gateways, such as Microsoft Foundry, read only the older header.
            if self.endpoint.host != self.preset.host:
                headers["x-api-key"] = self.key
        if self.profile.workspace_id:
            headers["anthropic-workspace-id"] = self.profile.workspace_id
        return headers

    async def describe(self) -> ServerModelInfo:
        model = await self.fetch_json(self.endpoint.url(f"models/{quote(self.profile.model, safe='')}"))
        capabilities = model.get("capabilities") or {}
        self._thinks = bool(capabilities.get("thinking", {}).get("types", {}).get("adaptive", {}).get("supported"))
        longest = min(model.get("max_tokens") or _REPLY_TOKENS_IF_UNKNOWN, _REPLY_TOKENS)
        return ServerModelInfo(
            model.get("max_input_tokens"), longest, capabilities.get("image_input", {}).get("supported", True)
        )

    async def model_names(self) -> list[str]:
        return [
            str(each["id"]) for each in (await self.fetch_json(f"{self.endpoint.root}/v1/models?limit=1000"))["data"]
        ]

    def compose(self, request: ModelRequest) -> tuple[Document, "_ReplyBuilder"]:
        tools = [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools]
        messages: list[Document] = []
        # A thinking block's signature covers all that came before it, so the block is sent back only if that is
        # unchanged.
        prefix, hashed, used = hashlib.sha256(json.dumps([tools, request.instructions]).encode()), 0, set[str]()

        def prefix_hash() -> str:
            nonlocal hashed
            prefix.update("".join(map(json.dumps, messages[hashed:])).encode())
            hashed = len(messages)
            return prefix.hexdigest()

        for part in request.history:
            if isinstance(part, UserPart):
                _append(messages, "user", [{"type": "text", "text": part.text}])
                continue
            calls = [replace(call, id=re.sub("[.:]", "_", call.id)) for call in history.replayed(part, used)]
            kept = history.unpack_opaque(self.owner, part)
            is_whole = kept.get("prefix") == prefix_hash() and kept.get("digest") == _digest(kept.get("blocks"))
            same_calls = [b.get("id") for b in kept.get("blocks", ()) if b["type"] == "tool_use"] == [
                c.id for c in calls
            ]
            _append(messages, "assistant", kept["blocks"] if is_whole and same_calls else _blocks(part, calls))
            _append(messages, "user", list(map(_result, calls)))
        body: Document = {
            "model": self.profile.model,
            "max_tokens": self.facts.reply_tokens or min(_REPLY_TOKENS_IF_UNKNOWN, self.facts.window // 8),
            "stream": True,
            "cache_control": {"type": "ephemeral"},
        }
        body |= {"thinking": {"type": "adaptive", "display": "summarized"}} if self._thinks else {}
        body |= {"tools": tools} if tools else {}
        return body | {"system": request.instructions, "messages": messages}, _ReplyBuilder(self.owner, prefix_hash())


def _append(messages: list[Document], role: str, blocks: list[Document]) -> None:
    if messages and messages[-1]["role"] == role:
        messages[-1] = {"role": role, "content": [*messages[-1]["content"], *blocks]}
    elif blocks:
        messages.append({"role": role, "content": blocks})


def _blocks(part: ModelPart, calls: list[ReplayedCall]) -> list[Document]:
    uses = [{"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in calls]
    return [*([{"type": "text", "text": part.text}] if part.text.strip() else []), *uses]


def _result(call: ReplayedCall) -> Document:
    exchange = call.exchange
    sources = (
        {"type": "base64", "media_type": each.media_type, "data": history.encoded(each)} for each in exchange.images
    )
    images = [{"type": "image", "source": source} for source in sources]
    content = [{"type": "text", "text": exchange.result}, *images] if images else exchange.result
    return {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": exchange.failed}


def _digest(blocks: object) -> str:
    """Return a hash that shows whether a redaction has changed the blocks, which would invalidate their signatures."""
    return hashlib.sha256(json.dumps(blocks).encode()).hexdigest()


class _ReplyBuilder:
    def __init__(self, owner: str, prefix: str) -> None:
        self._owner, self._prefix = owner, prefix
        self._blocks: dict[int, Document] = {}
        self._arguments: dict[int, str] = {}
        self._usage: dict[str, int] = {}
        self._stop: Document = {}

    @property
    def finished(self) -> bool:
        return bool(self._stop.get("stop_reason"))

    def add(self, document: Any) -> Iterator[TextDelta | ReasoningDelta]:
        usage = document.get("usage") or document.get("message", {}).get("usage") or {}
        self._usage |= {name: count for name, count in usage.items() if isinstance(count, int)}
        match document["type"]:
            case "content_block_start":
                self._blocks[document["index"]] = block = dict(document["content_block"])
                if block["type"] == "tool_use":
                    block["id"], block["name"], self._arguments[document["index"]] = (
                        str(block["id"]),
                        str(block["name"]),
                        "",
                    )
                yield from _deltas(block)
            case "content_block_delta":
                index, delta = document["index"], document["delta"]
                if field := _FIELDS.get(delta["type"]):
                    self._blocks[index][field] = (self._blocks[index].get(field) or "") + delta[field]
                    yield from _deltas(delta)
                elif index in self._arguments:
                    self._arguments[index] += delta["partial_json"]
                    history.require_within_limits(len(self._arguments), len(self._arguments[index]))
            case "message_delta" if not self.finished:
                self._stop = dict(document["delta"])

    def end(self, problem: str) -> ReplyEnd:
        reason = str(self._stop.get("stop_reason"))
        signal, cause = _ENDINGS.get(reason) or FinishReason(reason).outcome(has_calls=bool(self._arguments))
        if problem or not self.finished:
            signal, cause = StopSignal.BROKEN, problem
        elif signal is StopSignal.REFUSED and isinstance(details := self._stop.get("stop_details"), dict):
            category = f" ({details['category']})" if details.get("category") else ""
            cause = shortened(
                f"The provider refused to answer{category}. {details.get('explanation') or ''}".strip(), 500
            )
        calls = []
        for index, text in self._arguments.items():
            block = self._blocks[index]
            calls.append(CallRequest(block["name"], text or json.dumps(block.get("input") or {}), block["id"]))
        cached = self._usage.get("cache_read_input_tokens", 0)
        read = self._usage.get("input_tokens", 0) + self._usage.get("cache_creation_input_tokens", 0) + cached
        usage = TokenUsage(read, self._usage.get("output_tokens", 0), cached)
        return ReplyEnd(
            signal,
            tuple(calls),
            usage,
            cause,
            self._opaque() if signal in (StopSignal.FINISHED, StopSignal.PAUSED) else "",
        )

    def _opaque(self) -> str:
        blocks = []
        for index, block in self._blocks.items():
            if block["type"] in _THINKING:
                blocks.append(block)
            elif block["type"] == "text" and block.get("text", "").strip():
                blocks.append({"type": "text", "text": block["text"]})
            elif block["type"] == "tool_use":
                given = json.loads(history.object_or_empty(self._arguments[index] or json.dumps(block.get("input"))))
                blocks.append({"type": "tool_use", "id": block["id"], "name": block["name"], "input": given})
        if not any(block["type"] in _THINKING for block in blocks):
            return ""
        return history.pack_opaque(self._owner, prefix=self._prefix, blocks=blocks, digest=_digest(blocks))


def _deltas(piece: Document) -> Iterator[TextDelta | ReasoningDelta]:
    if piece.get("thinking"):
        yield ReasoningDelta(piece["thinking"])
    elif piece.get("text"):
        yield TextDelta(piece["text"])
