"""Talk to one MCP server through the SDK. Results leave this module as plain JSON, never as the SDK's types."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import anyio
from mcp import Client, MCPError, types
from mcp.client.oauth import AuthorizationRequiredError, Challenge
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError

from casework import __version__
from casework.integrations.definition import ToolContext
from casework.integrations.mcp import transports
from casework.integrations.mcp.credentials import ServerCredentials
from casework.integrations.mcp.interface import Document, OpenUrl, ServerListing, ServerRefusedError, SignInError
from casework.records.approvals import InputForm
from casework.records.errors import CaseworkError, ToolError
from casework.records.formatting import shortened
from casework.records.servers import ServerConfig
from casework.system import http

T = TypeVar("T")

MOST_PAGES = 1000
_SIGN_IN_SECONDS = 300
_RELIST_PAUSE = 0.2
_RELISTEN_PAUSE = 5

# The SDK's own log can quote a message, and so a secret. Casework keeps a masked log for each server instead.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("mcp").propagate = False


class _DisconnectedError(ToolError):
    """The connection closed, and the SDK does not know why."""


@dataclass(eq=False)
class _Caller:
    context: ToolContext
    questions: list[asyncio.Task[Any]] = field(default_factory=list)


_caller: ContextVar[_Caller | None] = ContextVar("caller", default=None)


class McpSession:
    """One session with a server, from connecting until it ends. A reconnection uses a new session."""

    def __init__(
        self, name: str, config: ServerConfig, credentials: ServerCredentials, log: Callable[[bytes], None]
    ) -> None:
        self._name, self._config, self._credentials, self._log = name, config, credentials, log
        self._client: Client | None = None
        self._cancel_scope = anyio.CancelScope()
        self._callers: list[_Caller] = []
        self._outdated = asyncio.Event()
        self._stop_error: CaseworkError | None = None
        self.challenge: Challenge | None = None

    async def run(self, listed: Callable[[ServerListing], None], open_url: OpenUrl | None) -> None:
        """Stay connected until `stop`, passing each new listing to `listed`.

        Raises `CaseworkError` if the session ends in any other way.
        """
        seconds = self._config.connect_timeout + (_SIGN_IN_SECONDS if open_url else 0)
        self._cancel_scope.deadline = anyio.current_time() + seconds
        try:
            with self._cancel_scope:
                async with self._new_client(open_url) as self._client, anyio.create_task_group() as group:
                    group.start_soon(self._listen_for_changes, self._client)
                    while True:
                        listing = await self._list(self._client)
                        self._cancel_scope.deadline = math.inf
                        listed(listing)
                        await self._outdated.wait()
                        await asyncio.sleep(_RELIST_PAUSE)
                        self._outdated.clear()
        except Exception as error:
            found = self._translated(error)
            raise (self._stop_error if self._stop_error and isinstance(found, _DisconnectedError) else found) from error
        finally:
            self._client = None
        if self._stop_error or self._cancel_scope.deadline <= anyio.current_time():
            raise self._stop_error or ToolError(f"It did not answer within {seconds:g} s.")

    def stop(self, stop_error: CaseworkError | None = None) -> None:
        """End the session through its cancel scope, since cancelling the task would interrupt the SDK's clean-up."""
        if not self._cancel_scope.cancel_called:
            self._stop_error = stop_error
            self._cancel_scope.cancel()

    async def call_tool(self, name: str, arguments: Document, context: ToolContext) -> Document:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            context.progress(shortened(message or "Working", 200), min(progress / total, 1) if total else None)

        return _plain(await self._request(context, lambda c: c.call_tool(name, arguments, progress_callback=progress)))

    async def get_prompt(self, name: str, arguments: Document, context: ToolContext) -> Document:
        return _plain(await self._request(context, lambda client: client.get_prompt(name, arguments)))

    async def read_resource(self, uri: str, context: ToolContext) -> Document:
        return _plain(await self._request(context, lambda client: client.read_resource(uri)))

    async def resources(self, context: ToolContext) -> list[Document]:
        return await self._request(context, _resources)

    async def _request(self, context: ToolContext, request: Callable[[Client], Awaitable[T]]) -> T:
        if self._client is None:
            raise ToolError("The server is not connected.")
        caller = _Caller(context)
        self._callers.append(caller)
        _caller.set(caller)
        try:
            return await request(self._client)
        except Exception as error:
            translated = self._translated(error)
            if isinstance(translated, SignInError):
                self.stop(translated)
            raise translated from error
        finally:
            self._callers.remove(caller)
            for question in caller.questions:
                question.cancel()

    def _new_client(self, open_url: OpenUrl | None) -> Client:
        loop = asyncio.get_running_loop()

        def log(chunk: bytes) -> None:
            self._log(chunk)
            if not chunk:
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(self.stop, ToolError("The server has ended."))

        config, credentials = self._config, self._credentials
        return Client(
            transports.to_program(config, credentials, log)
            if config.command
            else transports.to_address(config, credentials, open_url, self.challenge),
            client_info=types.Implementation(name="casework", version=__version__),
            elicitation_callback=self._elicit,
            message_handler=self._handle_message,
            # A result that breaks its own schema is still evidence, and a cached one would not be.
            validate_tool_results=False,
            cache=None,
        )

    async def _list(self, client: Client) -> ServerListing:
        offers = client.server_capabilities
        tools = await _all_pages(client.list_tools, "tools") if offers.tools else []
        prompts, has_resources = [], False
        with suppress(MCPError):
            prompts = await _all_pages(client.list_prompts, "prompts") if offers.prompts else []
        with suppress(MCPError):
            has_resources = bool(offers.resources and await _resources(client, first_page=True))
        return ServerListing(client.protocol_version, tools, prompts, has_resources)

    async def _listen_for_changes(self, client: Client) -> None:
        """Subscribe to changes of the server's lists. The older protocol sends them to `_handle_message` instead."""
        offers = client.server_capabilities
        wanted: dict[str, Any] = {
            f"{kind}_list_changed": bool(getattr(getattr(offers, kind), "list_changed", False))
            for kind in ("tools", "prompts", "resources")
        }
        again = False
        with suppress(ListenNotSupportedError, MCPError):
            while any(wanted.values()):
                with suppress(SubscriptionLost):
                    async with client.listen(**wanted) as changes:
                        if again:
                            self._outdated.set()
                        async for _ in changes:
                            self._outdated.set()
                again = True
                await asyncio.sleep(_RELISTEN_PAUSE)

    async def _handle_message(self, message: Any) -> None:
        if isinstance(message, Exception):
            self._log(f"Not understood: {shortened(str(message), 300)}\n".encode(errors="replace"))
        elif message.method.endswith("/list_changed"):
            self._outdated.set()
        elif message.method == "notifications/message":
            self._log(f"{message.params.level}: {message.params.data}\n".encode(errors="replace"))

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        # The older protocol does not say which call asks. A question that comes during none is declined.
        caller = _caller.get() or next(reversed(self._callers), None)
        if caller is None:
            return types.ElicitResult(action="decline")
        asked = _plain(params)
        form = InputForm(self._name, params.message, asked.get("requestedSchema", {}), asked.get("url", ""))
        caller.questions.append(question := asyncio.create_task(caller.context.ask(form)))
        await asyncio.wait([question])
        if question.cancelled() or question.exception():
            return types.ElicitResult(action="cancel")
        answer = question.result()
        filled = form.defaults | answer.values if answer.action == "accept" and not form.url else None
        return types.ElicitResult(action=answer.action, content=filled)

    def _translated(self, error: BaseException) -> CaseworkError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, CaseworkError):
            return error
        if isinstance(error, AuthorizationRequiredError):
            self.challenge = error.challenge
            return SignInError("Sign in to it, in the settings or with casework servers --sign-in.")
        if isinstance(error, ConnectionClosedError):
            return _DisconnectedError("The connection to the server closed.")
        if isinstance(error, MCPError):
            return ServerRefusedError(f"The server answered with error {error.code}: {shortened(error.message, 2000)}")
        return ToolError(f"The connection failed: {shortened(http.root_cause(error), 600)}.")


def _plain(model: Any) -> Document:
    document: Document = model.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return document


async def _all_pages(page_at: Callable[..., Awaitable[Any]], name: str, *, first_page: bool = False) -> list[Document]:
    items, cursor = list[Document](), None
    for _ in range(MOST_PAGES):
        page = await page_at(cursor=cursor)
        items += map(_plain, getattr(page, name))
        if (cursor := page.next_cursor) is None or first_page:
            return items
    raise ToolError(f"Its list of {name} goes on past {MOST_PAGES:,} pages.")


async def _resources(client: Client, *, first_page: bool = False) -> list[Document]:
    every = partial(_all_pages, first_page=first_page)
    found = await every(client.list_resources, "resources")
    with suppress(MCPError):
        found += await every(client.list_resource_templates, "resource_templates")
    return found
