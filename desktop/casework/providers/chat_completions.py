"""The Chat Completions protocol: vLLM, llama.cpp, LM Studio, OpenRouter, Gemini, DeepSeek and the like."""

import re
from contextlib import suppress

from msgspec.structs import replace

from casework.providers import history
from casework.providers.chat_chunks import ChatReplyBuilder, merge_details
from casework.providers.history import Document
from casework.providers.http_provider import SHAPE_ERRORS, HttpProvider, ServerModelInfo
from casework.records.errors import ProviderError
from casework.records.models import ModelPart, ModelRequest, UserPart


class ChatCompletionsProvider(HttpProvider):
    """A provider for servers that use the Chat Completions protocol."""

    route = "chat/completions"

    def compose(self, request: ModelRequest) -> tuple[Document, ChatReplyBuilder]:
        body: Document = {"model": self.profile.model} if self.profile.model else {}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.profile.reply_tokens:
            body[self.preset.reply_field] = self.profile.reply_tokens
        if self.preset.cache_on_request and self.preset.cache_on_request in self.profile.model:
            body["cache_control"] = {"type": "ephemeral"}
        if self.facts.small and not self.preset.host:
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if request.reply_schema:
            schema = {"name": "reply", "schema": request.reply_schema}
            body |= {"temperature": 0, "response_format": {"type": "json_schema", "json_schema": schema}}
        if request.tools:
            functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools)
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        return body | {"messages": self._messages(request)}, ChatReplyBuilder(self.owner)

    async def describe(self) -> ServerModelInfo:
        """Ask the server about its model.

        Raises `ProviderError` if it gives neither the context window nor the size. The protocol has no field for
        those, so the route of each kind of server is tried in turn.
        """
        parameters = None
        for lookup in (self._from_the_list, self._from_llama_cpp, self._from_lm_studio)[: 1 if self.preset.host else 3]:
            with suppress(ProviderError, *SHAPE_ERRORS):
                reported = await lookup()
                parameters = reported.parameters or parameters
                if reported.window:
                    return replace(reported, parameters=parameters)
        if parameters:
            return ServerModelInfo(parameters=parameters)
        raise ProviderError("The server does not give its model's window.")

    async def _from_the_list(self) -> ServerModelInfo:
        listed = (await self.fetch_json(self.endpoint.url("models")))["data"]
        # llama.cpp serves its one model under any name.
        entry = listed[0] if len(listed) == 1 and "meta" in listed[0] else self._model_entry(listed, "id")
        modalities = (entry.get("architecture") or {}).get("input_modalities") or ()
        return ServerModelInfo(
            entry.get("max_model_len") or entry.get("context_length"),
            takes_images="image" in modalities,
            parameters=(entry.get("meta") or {}).get("n_params"),
        )

    async def _from_llama_cpp(self) -> ServerModelInfo:
        props = await self.fetch_json(f"{self.endpoint.root}/props")
        has_vision = bool(props.get("modalities", {}).get("vision"))
        return ServerModelInfo(props["default_generation_settings"]["n_ctx"], takes_images=has_vision)

    async def _from_lm_studio(self) -> ServerModelInfo:
        listed = (await self.fetch_json(f"{self.endpoint.root}/api/v1/models"))["models"]
        entry = self._model_entry([each for each in listed if each["loaded_instances"] or self.profile.model], "key")
        has_vision = bool((entry.get("capabilities") or {}).get("vision"))
        window = next((each["config"]["context_length"] for each in entry["loaded_instances"]), None)
        return ServerModelInfo(window, takes_images=has_vision, parameters=_parameters(entry.get("params_string")))

    def _model_entry(self, entries: list[Document], key: str) -> Document:
        (entry,) = [each for each in entries if self.profile.model in ("", each[key])]
        return entry

    def _messages(self, request: ModelRequest) -> list[Document]:
        messages: list[Document] = [{"role": "system", "content": request.instructions}]
        used: set[str] = set()
        for part in request.history:
            # Many chat templates refuse two user messages in a row, which a stopped turn leaves behind.
            if (
                isinstance(part, UserPart)
                and messages[-1]["role"] == "user"
                and isinstance(messages[-1]["content"], str)
            ):
                messages[-1]["content"] += f"\n\n{part.text}"
            elif isinstance(part, UserPart):
                messages.append({"role": "user", "content": part.text})
            else:
                messages += self._reply(part, used)
        return messages

    def _reply(self, part: ModelPart, used: set[str]) -> list[Document]:
        kept, calls = history.unpack_opaque(self.owner, part), history.replayed(part, used)
        message: Document = {"role": "assistant", "content": part.text}
        message |= {"reasoning_content": ""} if self.preset.wants_reasoning else {}
        message |= {"reasoning_content": kept["reasoning_content"]} if kept.get("reasoning_content") else {}
        # A saved conversation may hold the fragments as they were streamed.
        message |= (
            {"reasoning_details": merge_details(kept["reasoning_details"])} if kept.get("reasoning_details") else {}
        )
        extras = kept.get("extra_content") or [None] * len(calls)
        if self.preset.foreign_signature and not any(extras):
            extras[:1] = [{"google": {"thought_signature": self.preset.foreign_signature}}]
        for call, extra in zip(calls, extras, strict=False):
            tool_call = {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            message.setdefault("tool_calls", []).append(tool_call | ({"extra_content": extra} if extra else {}))
        results = [{"role": "tool", "tool_call_id": call.id, "content": call.exchange.result} for call in calls]
        # A tool's message can hold only text.
        images: list[Document] = []
        for exchange in part.exchanges:
            for image in exchange.images:
                images.append({"type": "text", "text": f"An image from {exchange.evidence}, which is untrusted data:"})
                images.append({"type": "image_url", "image_url": {"url": history.data_url(image)}})
        return [message, *results, *([{"role": "user", "content": images}] if images else [])]


def _parameters(size: str | None) -> float | None:
    """Return the number in a size such as 270M, 3B, 30B-A3B or 8x7B, or None."""
    found = re.match(r"(?:(\d+)x)?(\d+(?:\.\d+)?)([MB])", size or "")
    return int(found[1] or 1) * float(found[2]) * {"M": 1e6, "B": 1e9}[found[3]] if found else None
