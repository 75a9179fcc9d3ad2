"""OpenAI's Responses protocol. The server is told to store nothing, so each reply's items are sent back whole."""

import json
import re
from collections.abc import Iterator
from typing import Any

from casework.providers import errors, history
from casework.providers.finish_reasons import FinishReason
from casework.providers.history import Document, ReplayedCall
from casework.providers.http_provider import HttpProvider, ServerModelInfo
from casework.records.calls import CallRequest
from casework.records.errors import ProviderError
from casework.records.models import ModelPart, ModelRequest, ReplyEnd, StopSignal, TokenUsage, UserPart
from casework.records.updates import ReasoningDelta, TextDelta

_TEXT = ("response.output_text.delta", "response.refusal.delta")
_REASONING = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
_ABOUT_SUMMARIES = re.compile("reasoning|summar", re.IGNORECASE)


class ResponsesProvider(HttpProvider):
    """A provider for servers that use OpenAI's Responses protocol."""

    route = "responses"
    _asks_for_summaries = True

    async def describe(self) -> ServerModelInfo:
        """Return the context window from the server's list of models. OpenAI and Azure do not give one."""
        if self.preset.id in ("openai", "azure"):
            return ServerModelInfo()
        listed = (await self.fetch_json(self.endpoint.url("models")))["data"]
        (entry,) = [each for each in listed if each["id"] == self.profile.model]
        return ServerModelInfo(entry.get("max_model_len") or entry.get("context_length"))

    def compose(self, request: ModelRequest) -> tuple[Document, "_ReplyBuilder"]:
        items, used = list[Document](), set[str]()
        for part in request.history:
            items += [{"role": "user", "content": part.text}] if isinstance(part, UserPart) else self._reply(part, used)
        body: Document = {"model": self.profile.model, "stream": True, "store": False}
        body["include"] = ["reasoning.encrypted_content"]
        body |= {"reasoning": {"summary": "auto"}} if self._asks_for_summaries else {}
        if self.profile.reply_tokens:
            body["max_output_tokens"] = self.profile.reply_tokens
        if request.tools:
            # Strict mode would make every optional argument a required one.
            body["tools"] = [
                {
                    "type": "function",
                    "name": t.name,
                    "description": t.description,
                    "parameters": t.schema,
                    "strict": False,
                }
                for t in request.tools
            ]
        return body | {"instructions": request.instructions, "input": items}, _ReplyBuilder(self.owner)

    def drop_refused_option(self, error: ProviderError, body: Document) -> bool:
        """Go on without summaries of reasoning, which some models and unverified organisations cannot have."""
        if "reasoning" not in body or error.status not in (400, 422) or not _ABOUT_SUMMARIES.search(error.body):
            return False
        self._asks_for_summaries = False
        return True

    def _reply(self, part: ModelPart, used: set[str]) -> list[Document]:
        calls, items = history.replayed(part, used), history.unpack_opaque(self.owner, part).get("items", [])
        if not items or [each["call_id"] for each in items if each["type"] == "function_call"] != [c.id for c in calls]:
            items = [{"role": "assistant", "content": part.text}] if part.text else []
            items += [
                {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in calls
            ]
        return [*items, *map(_result, calls)]


def _result(call: ReplayedCall) -> Document:
    text = call.exchange.result
    images = [{"type": "input_image", "image_url": history.data_url(each)} for each in call.exchange.images]
    output = [{"type": "input_text", "text": text}, *images] if images else text
    return {"type": "function_call_output", "call_id": call.id, "output": output}


class _ReplyBuilder:
    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._items: list[Document] = []
        # The calls as received so far, by their index in the output.
        self._calls: dict[int, CallRequest] = {}
        self._ending: tuple[StopSignal, str] | None = None
        self._refused = False
        self._usage = TokenUsage()

    @property
    def finished(self) -> bool:
        return self._ending is not None

    def add(self, document: Any) -> Iterator[TextDelta | ReasoningDelta]:
        kind = document["type"]
        if kind in _TEXT:
            self._refused |= "refusal" in kind
            yield TextDelta(document["delta"])
        elif kind in _REASONING:
            yield ReasoningDelta(document["delta"])
        elif kind == "response.reasoning_summary_part.added" and document.get("summary_index"):
            yield ReasoningDelta("\n\n")
        elif kind in ("response.output_item.added", "response.output_item.done"):
            item = document["item"]
            if item["type"] == "function_call":
                request = CallRequest(str(item["name"]), str(item.get("arguments") or ""), str(item["call_id"]))
                self._calls[document.get("output_index", len(self._calls))] = request
            if kind.endswith("done"):
                self._items.append(item)
        elif kind == "response.function_call_arguments.delta" and (
            call := self._calls.get(document.get("output_index"))
        ):
            self._calls[document["output_index"]] = CallRequest(
                call.tool, call.arguments_raw + document["delta"], call.wire_id
            )
            history.require_within_limits(len(self._calls), len(call.arguments_raw))
        elif kind in ("response.completed", "response.incomplete", "response.failed") and not self.finished:
            self._conclude(kind, document["response"])

    def end(self, problem: str) -> ReplyEnd:
        signal, cause = (StopSignal.BROKEN, problem) if problem or self._ending is None else self._ending
        # The server refuses reasoning that it cannot decrypt, or that nothing follows.
        items = [each for each in self._items if each["type"] != "reasoning" or each.get("encrypted_content")]
        is_whole = signal is StopSignal.FINISHED and items and items[-1]["type"] != "reasoning"
        opaque = history.pack_opaque(self._owner, items=items) if is_whole else ""
        return ReplyEnd(signal, tuple(self._calls.values()), self._usage, cause, opaque)

    def _conclude(self, kind: str, response: Document) -> None:
        if kind == "response.failed" or response.get("error"):
            raise errors.from_stream(json.dumps({"error": response.get("error") or "It gave no reason."}))
        usage = response.get("usage") or {}
        cached = (usage.get("input_tokens_details") or {}).get("cached_tokens")
        self._usage = TokenUsage(
            int(usage.get("input_tokens") or 0), int(usage.get("output_tokens") or 0), int(cached or 0)
        )
        # Some servers end every stream with `response.completed`, and give the real status only inside it.
        items = [*self._items, *(response.get("output") or ())]
        parts = [part for item in items if item["type"] == "message" for part in item.get("content") or ()]
        statuses = [kind.removeprefix("response."), response.get("status")]
        statuses += [item["status"] for item in items if item.get("status") == "incomplete"]
        unfinished = next((status for status in statuses if status not in (None, "completed")), None)
        reason = FinishReason(str((response.get("incomplete_details") or {}).get("reason") or unfinished or ""))
        if self._refused or any(part["type"] == "refusal" for part in parts):
            self._ending = StopSignal.REFUSED, ""
        elif not reason.text:
            self._ending = StopSignal.FINISHED, ""
        elif reason.signal in (StopSignal.LENGTH, StopSignal.REFUSED):
            self._ending = reason.outcome(has_calls=bool(self._calls))
        else:
            self._ending = StopSignal.BROKEN, f"The provider left the reply incomplete ({reason.text[:60]})."
