"""The embedded model as a provider: Chat Completions against a server that it starts itself."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from casework.providers.chat_chunks import ChatReplyBuilder
from casework.providers.chat_completions import ChatCompletionsProvider
from casework.providers.embedded.model_store import ModelStore
from casework.providers.embedded.prefix_cache import PrefixCache
from casework.providers.embedded.server import LlamaServer, LlamaServerOptions
from casework.providers.history import Document
from casework.providers.http_provider import ServerModelInfo
from casework.records.errors import FileError, ProviderError
from casework.records.interfaces import StreamItem, UserPrompter
from casework.records.models import ModelFacts, ModelRequest
from casework.records.settings import ModelProfile
from casework.records.updates import Emit, Progress
from casework.system.files import resolved
from casework.system.threads import in_thread, stoppable

_LONGEST_REPLY = 4096
# With sampling, a small model gets names and numbers wrong. After two calls at once, it repeats both.
_FOR_A_SMALL_MODEL = {"temperature": 0, "parallel_tool_calls": False}


class _Chat(ChatCompletionsProvider):
    window = 0
    may_forward = False
    prefixes: PrefixCache | None = None

    def compose(self, request: ModelRequest) -> tuple[Document, ChatReplyBuilder]:
        body, builder = super().compose(request)
        return {"return_progress": True, **(_FOR_A_SMALL_MODEL if self.facts.small else {}), **body}, builder

    async def describe(self) -> ServerModelInfo:
        return ServerModelInfo(self.window)

    async def post(self, route: str, body: Document) -> Any:
        return await self._fetch_once(self.endpoint.own_url(route), body, seconds=None)

    async def stream(self, request: ModelRequest) -> AsyncGenerator[StreamItem, None]:
        # The server takes one request at a time anyway. None may come between reading a prefix and saving it.
        async with self._slot:
            if self.prefixes and request.shared_instructions:
                async for progress in self.prefixes.load(request.instructions, self.compose(request)[0]):
                    yield progress
            async with aclosing(super().stream(request)) as items:
                async for item in items:
                    yield item

    @cached_property
    def _slot(self) -> asyncio.Lock:
        return asyncio.Lock()


class EmbeddedProvider:
    """A provider that runs a model on this computer. It starts llama.cpp's server when it is first needed."""

    destination = ""

    def __init__(self, model_store: ModelStore, profile: ModelProfile) -> None:
        self._model_store = model_store
        self._profile = profile
        self._model, self._window = profile.model, profile.context_window
        self._starting = asyncio.Lock()
        self._running: tuple[LlamaServer, ChatCompletionsProvider, ModelFacts] | None = None

    async def check_destination(self) -> None:
        """Do nothing, since this model always runs here."""

    async def prepare(self, emit: Emit, prompter: UserPrompter) -> ModelFacts:
        async with self._starting:
            if self._running is None or not self._running[0].alive:
                await self.close()
                self._running = await self._start(*await self._choose(emit, prompter), emit, prompter)
            return self._running[2]

    def stream(self, request: ModelRequest) -> AsyncGenerator[StreamItem, None]:
        if self._running is None:
            raise ProviderError("The embedded model has been stopped.")
        return self._running[1].stream(request)

    async def close(self) -> None:
        running, self._running = self._running, None
        if running is not None:
            await in_thread(running[0].stop)
            await running[1].close()

    async def _choose(self, emit: Emit, prompter: UserPrompter) -> tuple[str, LlamaServerOptions]:
        wanted = next((entry for entry in self._model_store.entries if entry.id == self._model), None)
        if self._model and wanted is None:
            return Path(self._model).stem, LlamaServerOptions(str(resolved(self._model)), self._window)
        entry = await self._model_store.obtain(wanted, emit, prompter)
        return entry.title, LlamaServerOptions(
            str(self._model_store.path(entry)), self._window or entry.window, entry.template, entry.small
        )

    async def _start(
        self, name: str, options: LlamaServerOptions, emit: Emit, prompter: UserPrompter
    ) -> tuple[LlamaServer, ChatCompletionsProvider, ModelFacts]:
        emit(Progress(f"Starting {name}"))
        slots = self._model_store.prefix_folder()
        options = options if self._profile.small is None else replace(options, small=self._profile.small)
        try:
            server = LlamaServer(replace(options, slots=str(slots or "")))
        except FileError as error:
            known = ", ".join(entry.id for entry in self._model_store.entries)
            raise ProviderError(f"{error} The model must be a GGUF file or one of: {known}.") from error
        try:
            listening = await stoppable(in_thread(server.wait_until_listening), server.interrupt)
            longest = self._profile.reply_tokens or min(_LONGEST_REPLY, listening.window // 8)
            profile = replace(self._profile, base_url=listening.address, model=name, reply_tokens=longest)
            profile = replace(profile, small=listening.small)
            chat = _Chat(profile, lambda: server.key)
            chat.window = listening.window
            if slots and listening.small:
                chat.prefixes = PrefixCache(slots, Path(options.path), chat.post)
            facts = await chat.prepare(emit, prompter)
        except BaseException:
            server.stop()
            raise
        return server, chat, replace(facts, slow=facts.slow or not listening.accelerated)
