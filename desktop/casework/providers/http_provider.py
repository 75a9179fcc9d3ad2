"""The base class of all HTTP providers: the key, the connection, retries, and asking a server about its model."""

import asyncio
import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from casework.providers import errors, forwarding, sse, tool_specs
from casework.providers.endpoints import Endpoint
from casework.providers.errors import RefusedByPolicyError, RetryableError
from casework.providers.history import Document
from casework.providers.presets import preset_for
from casework.records.errors import ContextOverflowError, ProviderError
from casework.records.formatting import duration, shortened
from casework.records.interfaces import StreamItem, UserPrompter
from casework.records.models import UNKNOWN_DESTINATION, ModelFacts, ModelRequest, ReplyEnd, StopSignal, is_small
from casework.records.settings import ModelProfile
from casework.records.updates import Emit, Progress, ReasoningDelta, TextDelta
from casework.system import http
from casework.system.imports import hiding
from casework.system.threads import in_thread

# The command line of httpx takes longer to import than the rest of httpx.
with hiding("httpx._main"):
    import httpx

ASSUMED_WINDOW = 32_768
RETRY_PAUSES = (0.5, 2, 6)
LONGEST_WAIT = 60
LONGEST_SILENCE = 600
_FETCH_SECONDS = 5
_MODEL_INFO_SECONDS = 60
# After the stop signal, only a count of tokens can follow. Some servers then never close the stream.
_AFTER_THE_END_SECONDS = 2
_LAST_BYTES_SECONDS = 0.05
_LONGEST_ERROR = 2**16
# The statuses that say nothing of whether a route exists.
_FAILING = {408, 429, 500, *range(502, 600)}
# What reading a document of the wrong shape can raise.
SHAPE_ERRORS = (LookupError, TypeError, AttributeError, ValueError)


class ReplyBuilder(Protocol):
    """Builds one reply from the JSON documents of its stream."""

    @property
    def finished(self) -> bool:
        """Return whether the server has sent its stop signal."""

    def add(self, document: Any) -> Iterator[TextDelta | ReasoningDelta | Progress]:
        """Read the next document, and yield what it adds for the analyst to see."""

    def end(self, problem: str) -> ReplyEnd:
        """Return the end of the reply. `problem` says why the stream failed, or is "" if it did not."""


class ServerModelInfo(Struct, frozen=True):
    """What a server says of its model."""

    window: int | None = None
    reply_tokens: int = 0
    takes_images: bool = False
    parameters: float | None = None


class HttpProvider(ABC):
    """The base class of a provider that talks to a server over HTTP.

    A subclass sets `route`, and implements `compose` and `describe`.
    """

    route: str
    split = staticmethod(sse.event_data)
    may_forward = True

    def __init__(self, profile: ModelProfile, find_key: Callable[[], str | None] | None = None) -> None:
        self.profile, self.preset = profile, preset_for(profile)
        self.endpoint = self.locate(profile.base_url)
        # Identifies the server and model. A reply's opaque data is sent back only to its owner.
        self.owner = f"{profile.provider} {self.endpoint.origin} {profile.model}"
        self.key: str | None = None
        self.facts = ModelFacts("", "", ASSUMED_WINDOW)
        self._find_key = find_key
        self._needs_checking = self.may_forward and (self._is_ollama or not self.preset.hosts(self.endpoint.host))
        # The host that the server passes requests on to, or "". It is None until the server has said.
        self._forwards_to: str | None = None if self._needs_checking else ""
        self._reported: tuple[float, ServerModelInfo] | None = None
        try:
            # A model on this computer may read a long prompt for longer. The turn's time budget still ends that.
            silence = LONGEST_SILENCE if self.endpoint.destination else None
            self._client = http.client_for(self.endpoint.origin, read_seconds=silence)
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            raise ProviderError("The proxy that this computer's environment names cannot be used.") from error

    @abstractmethod
    def compose(self, request: ModelRequest) -> tuple[Document, ReplyBuilder]:
        """Return the body of the request, and a builder for its reply."""

    @abstractmethod
    async def describe(self) -> ServerModelInfo:
        """Ask the server about its model. If this raises `ProviderError`, the previous answer is kept."""

    def locate(self, base_url: str) -> Endpoint:
        return Endpoint.parse(base_url)

    def drop_refused_option(self, error: ProviderError, body: Document) -> bool:
        """Stop sending an optional part of `body` that the server has refused. Return whether there was one."""
        return False

    def headers(self) -> dict[str, str]:
        if self.key and self.preset.key_header:
            return {self.preset.key_header: self.key}
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    @property
    def destination(self) -> str:
        if self._forwards_to is not None:
            return self._forwards_to or self.endpoint.destination
        # Another computer needs consent in any case, and is taken to run the model itself unless it is Ollama.
        assumed = "" if self._is_ollama else self.endpoint.destination
        return forwarding.host_by_name(self.profile.model) or assumed or UNKNOWN_DESTINATION

    async def check_destination(self) -> None:
        """Ask the server where its model runs. If it does not say, its previous answer is kept."""
        if self._needs_checking:
            await self._load_key()
            host = await forwarding.find_host(self._look_up, self.profile.model, is_ollama=self._is_ollama)
            self._forwards_to = self._forwards_to if host == UNKNOWN_DESTINATION else host

    async def prepare(self, emit: Emit, prompter: UserPrompter) -> ModelFacts:
        await self._load_key()
        if self._reported is None or time.monotonic() - self._reported[0] > _MODEL_INFO_SECONDS:
            known = self._reported[1] if self._reported else ServerModelInfo()
            try:
                self._reported = time.monotonic(), await self.describe()
            except (ProviderError, *SHAPE_ERRORS):
                self._reported = time.monotonic(), known
        profile, reported = self.profile, self._reported[1]
        server_window = reported.window if isinstance(reported.window, int) and reported.window >= 256 else None
        window = profile.context_window or server_window or self.preset.window or ASSUMED_WINDOW
        small = is_small(reported.parameters) if profile.small is None else profile.small
        self.facts = ModelFacts(
            profile.model or self.endpoint.origin,
            self.destination,
            window,
            window_assumed=not (profile.context_window or server_window),
            # A small model echoes a long preview instead of answering, however fast it runs.
            slow=small,
            small=small,
            window_source="your setting"
            if profile.context_window
            else "from the server"
            if server_window
            else "assumed",
            reply_tokens=profile.reply_tokens or min(reported.reply_tokens, window // 4),
            takes_images=reported.takes_images or self.preset.takes_images
            if profile.images is None
            else profile.images,
            instructions=profile.instructions,
        )
        return self.facts

    async def models(self) -> list[str]:
        """Return the sorted names of the server's models. Raises `ProviderError` if they cannot be fetched."""
        await self._load_key()
        try:
            return sorted(await self.model_names())
        except SHAPE_ERRORS as error:
            raise ProviderError("The server's list of models is not in a form that is known.") from error

    async def model_names(self) -> list[str]:
        return [
            str(each["id"]).removeprefix("models/")
            for each in (await self.fetch_json(self.endpoint.url("models")))["data"]
        ]

    async def stream(self, request: ModelRequest) -> AsyncGenerator[StreamItem, None]:
        async with aclosing(self._stream_with_retries(tool_specs.sendable(request))) as items:
            async for item in items:
                yield tool_specs.with_own_names(item, request) if isinstance(item, ReplyEnd) else item

    async def _stream_with_retries(self, request: ModelRequest) -> AsyncGenerator[StreamItem, None]:
        """Stream a reply, and retry a temporary failure only while nothing has been shown.

        No call runs before the reply has ended, so a retry cannot run a call twice.
        """
        pauses = list(RETRY_PAUSES)
        yield Progress("Waiting for the model")
        while True:
            body, builder = self.compose(request)
            begun = shown = False
            try:
                async with aclosing(self._documents(body, builder)) as documents:
                    async for document in documents:
                        begun = True
                        for item in _read(builder, document):
                            shown |= not isinstance(item, Progress)
                            yield item
            except RefusedByPolicyError as error:
                yield replace(builder.end(self._masked(str(error))), signal=StopSignal.REFUSED)
            except ProviderError as error:
                if self.drop_refused_option(error, body):
                    continue
                problem = self._masked(str(error))
                if isinstance(error, RetryableError) and pauses and not shown:
                    wait = pauses.pop(0) if error.wait is None else max(error.wait, pauses.pop(0) / 100)
                    if wait <= LONGEST_WAIT:
                        count = f"{len(RETRY_PAUSES) - len(pauses)} of {len(RETRY_PAUSES)}"
                        yield Progress(f"{shortened(problem, 80)} Retry {count} in {duration(round(wait * 1000))}")
                        await asyncio.sleep(wait)
                        continue
                    problem += f" It asks to wait {duration(round(wait * 1000))}."
                if not shown and (isinstance(error, ContextOverflowError) or not begun):
                    error.args = (problem,)
                    raise error from None
                yield builder.end(problem)
            else:
                yield builder.end("")
            return

    async def close(self) -> None:
        await self._client.aclose()

    async def fetch_json(self, url: str, body: Document | None = None) -> Any:
        """Fetch one small JSON answer, trying once more if the server is busy. Raises `ProviderError`."""
        try:
            return await self._fetch_once(url, body)
        except RetryableError as error:
            if not error.status:
                raise
        await asyncio.sleep(RETRY_PAUSES[0])
        return await self._fetch_once(url, body)

    async def _fetch_once(self, url: str, body: Document | None, seconds: float | None = _FETCH_SECONDS) -> Any:
        method = "GET" if body is None else "POST"
        with self._network_errors():
            async with (
                asyncio.timeout(seconds),
                self._client.stream(method, url, json=body, headers=self.headers()) as response,
            ):
                await self._require_success(response)
                return self._parsed(await _at_most(response.aiter_bytes(), sse.LONGEST_EVENT))

    @property
    def _is_ollama(self) -> bool:
        return "ollama" in (self.profile.provider, self.preset.id) or self.endpoint.origin.endswith(":11434")

    async def _look_up(self, route: str, body: Document | None) -> Document | None:
        """Ask one of Ollama's own routes, as `forwarding.LookUp` describes."""
        try:
            answer = await self.fetch_json(self.endpoint.own_url(route), body)
        except ProviderError as error:
            # Nobody should be asked for consent only because a server is not running.
            if isinstance(error.__cause__, httpx.ConnectError) and self.destination == UNKNOWN_DESTINATION:
                raise
            failed = isinstance(error.__cause__, httpx.HTTPError | TimeoutError) or error.status in _FAILING
            # Other servers reject an unknown route with any status, but Ollama has these routes.
            withheld = (self._is_ollama or body is not None) and error.status != 404
            return None if failed or withheld else {}
        return answer if isinstance(answer, dict) else {}

    async def _load_key(self) -> None:
        if self._find_key:
            self.key = await in_thread(self._find_key)
            if not self.key:
                raise ProviderError(f"No key is saved for {self.endpoint.origin}. Enter one in the model settings.")
            if not re.fullmatch("[!-~]+", self.key):
                raise ProviderError("The key holds a space or an unusual character. Copy it again.")

    async def _documents(self, body: Document, builder: ReplyBuilder) -> AsyncGenerator[Any, None]:
        url, headers = self.endpoint.url(self.route), self.headers() | {"Content-Type": "application/json"}
        with self._network_errors():
            async with self._client.stream("POST", url, content=json.dumps(body).encode(), headers=headers) as response:
                await self._require_success(response)
                # From a server that answers whole although it was asked to stream, or from a proxy's own page.
                if self.split is sse.event_data and re.search("json|html", response.headers.get("content-type", "")):
                    yield self._parsed(await _at_most(response.aiter_bytes(), sse.LONGEST_EVENT))
                    return
                pieces = self.split(response.aiter_bytes())
                while (data := await self._next(pieces, builder.finished)) not in (None, b"[DONE]"):
                    if data:
                        yield self._parsed(data)
                # The connection can be reused only if the reply is read to its end.
                with suppress(httpx.HTTPError, TimeoutError):
                    async with asyncio.timeout(_LAST_BYTES_SECONDS):
                        await anext(pieces, None)

    async def _next(self, pieces: AsyncIterator[bytes], finished: bool) -> bytes | None:
        try:
            async with asyncio.timeout(_AFTER_THE_END_SECONDS if finished else None):
                return await anext(pieces, None)
        except (httpx.HTTPError, TimeoutError) as error:
            if finished:
                return None
            raise RetryableError(
                f"The connection to {self.endpoint.origin} broke: {http.root_cause(error)}."
            ) from error

    @contextmanager
    def _network_errors(self) -> Iterator[None]:
        """Turn a network error inside this block into a `ProviderError`."""
        try:
            yield
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            # A server on this computer that is not running will not be running in a moment either.
            temporary = self.endpoint.destination or isinstance(error, httpx.RemoteProtocolError)
            kind = RetryableError if temporary else ProviderError
            raise kind(f"Cannot reach the model at {self.endpoint.origin}: {http.root_cause(error)}.") from error

    async def _require_success(self, response: httpx.Response) -> None:
        if not response.is_success:
            text = (await _at_most(response.aiter_bytes(), _LONGEST_ERROR)).decode(errors="replace")
            raise errors.from_response(response.status_code, response.headers, self._masked(text))

    def _parsed(self, data: bytes) -> Any:
        text = data.decode(errors="replace")
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ProviderError(
                f"The server sent something other than JSON: {shortened(self._masked(text), 120)}"
            ) from error
        if isinstance(document, dict) and (document.get("error") or document.get("type") == "error"):
            raise errors.from_stream(self._masked(text))
        return document

    def _masked(self, text: str) -> str:
        """Return the text with the key hidden, since some servers quote a key that they reject."""
        return text.replace(self.key, "[key]") if self.key else text


def _read(builder: ReplyBuilder, document: Any) -> list[TextDelta | ReasoningDelta | Progress]:
    try:
        items = list(builder.add(document))
        if all(isinstance(item.text, str) for item in items):
            return items
    except SHAPE_ERRORS:
        pass
    raise ProviderError("The server's reply is not in the form of its protocol. Check which one it speaks.")


async def _at_most(chunks: AsyncIterator[bytes], limit: int) -> bytes:
    received = bytearray()
    async for chunk in chunks:
        received += chunk
        if len(received) > limit:
            break
    return bytes(received)
