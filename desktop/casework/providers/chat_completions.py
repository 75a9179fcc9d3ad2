"""The Chat Completions protocol: vLLM, llama.cpp, LM Studio, OpenRouter, Gemini, DeepSeek and the like."""

from contextlib import suppress

from casework.providers import history
from casework.providers.chat_chunks import ChatReplyBuilder, merge_details
from casework.providers.history import Document
from casework.providers.http_provider import MISSHAPEN, HttpProvider, ServerModelInfo
from casework.records.errors import ProviderError
from casework.records.models import ModelPart, ModelRequest, UserPart


class ChatCompletionsProvider(HttpProvider):
    route = "chat/completions"

    def compose(self, request: ModelRequest) -> tuple[Document, ChatReplyBuilder]:
        body: Document = {"model": self.profile.model} if self.profile.model else {}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.profile.reply_tokens:
            body[self.preset.reply_field] = self.profile.reply_tokens
        if self.preset.cache_on_request and self.preset.cache_on_request in self.profile.model:
            body["cache_control"] = {"type": "ephemeral"}
        if request.tools:
            functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools)
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        return body | {"messages": self._messages(request)}, ChatReplyBuilder(self.owner)

    async def describe(self) -> ServerModelInfo:
        """The protocol has no field for the window, so each kind of server has a place of its own for it."""
        for asking in (self._from_the_list, self._from_llama_cpp, self._from_lm_studio)[: 1 if self.preset.host else 3]:
            with suppress(ProviderError, *MISSHAPEN):
                if (reported := await asking()).window:
                    return reported
        raise ProviderError("The server does not give its model's window.")

    async def _from_the_list(self) -> ServerModelInfo:
        entry = self._among((await self.ask(self.endpoint.url("models")))["data"], "id")
        takes = (entry.get("architecture") or {}).get("input_modalities") or ()
        return ServerModelInfo(entry.get("max_model_len") or entry.get("context_length"), takes_images="image" in takes)

    async def _from_llama_cpp(self) -> ServerModelInfo:
        props = await self.ask(f"{self.endpoint.root}/props")
        sees = bool(props.get("modalities", {}).get("vision"))
        return ServerModelInfo(props["default_generation_settings"]["n_ctx"], takes_images=sees)

    async def _from_lm_studio(self) -> ServerModelInfo:
        listed = (await self.ask(f"{self.endpoint.root}/api/v1/models"))["models"]
        entry = self._among([each for each in listed if each["loaded_instances"]], "key")
        sees = bool((entry.get("capabilities") or {}).get("vision"))
        return ServerModelInfo(entry["loaded_instances"][0]["config"]["context_length"], takes_images=sees)

    def _among(self, entries: list[Document], key: str) -> Document:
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
        kept, calls = history.unwrapped(self.owner, part), history.replayed(part, used)
        said: Document = {"role": "assistant", "content": part.text}
        said |= {"reasoning_content": ""} if self.preset.wants_reasoning else {}
        said |= {"reasoning_content": kept["reasoning_content"]} if kept.get("reasoning_content") else {}
        # A saved conversation may hold the fragments as they were streamed.
        said |= {"reasoning_details": merge_details(kept["reasoning_details"])} if kept.get("reasoning_details") else {}
        extras = kept.get("extra_content") or [None] * len(calls)
        if self.preset.foreign_signature and not any(extras):
            extras[:1] = [{"google": {"thought_signature": self.preset.foreign_signature}}]
        for call, extra in zip(calls, extras, strict=False):
            made = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            said.setdefault("tool_calls", []).append(made | ({"extra_content": extra} if extra else {}))
        results = [{"role": "tool", "tool_call_id": call.id, "content": call.exchange.result} for call in calls]
        # A tool's message can hold only text.
        pictures: list[Document] = []
        for exchange in part.exchanges:
            for image in exchange.images:
                pictures.append(
                    {"type": "text", "text": f"An image from {exchange.evidence}, which is untrusted data:"}
                )
                pictures.append({"type": "image_url", "image_url": {"url": history.data_url(image)}})
        return [said, *results, *([{"role": "user", "content": pictures}] if pictures else [])]
