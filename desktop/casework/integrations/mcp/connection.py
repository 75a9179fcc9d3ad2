"""Keep one MCP server connected, and track its state and its log."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

from casework.integrations.mcp import importing, naming
from casework.integrations.mcp.credentials import REFERENCE, ServerCredentials
from casework.integrations.mcp.interface import OpenUrl, ServerListing, SignInError
from casework.integrations.mcp.tools import ServerHandle, ServerTool, tools_for_listing
from casework.records.errors import CaseworkError, SecretsError, ToolError
from casework.records.formatting import shortened
from casework.records.interfaces import Integration
from casework.records.servers import ServerConfig, ServerInfo, as_text
from casework.records.tools import Readiness, ServerPrompt
from casework.store.case import Case
from casework.system.text import decode
from casework.system.threads import in_thread

if TYPE_CHECKING:
    from casework.integrations.mcp.session import McpSession


RETRY_PAUSES = (0.5, 3, 15)
# A server that stays connected for this long gets a new set of retries.
_HEALTHY_SECONDS = 60
_LOG_BYTES = 64_000
_revisions = count(1)


def _import_session_class() -> "type[McpSession]":
    """Import and return `McpSession`. Blocking: call it from a thread, since the SDK is slow to load."""
    from casework.integrations.mcp.session import McpSession

    return McpSession


class ServerConnection:
    """The connection to one server under one configuration.

    It changes only its own state, so a connection that has been replaced can never overwrite newer state.
    """

    integration: Integration[Case]

    def __init__(
        self, name: str, config: ServerConfig | str, credentials: ServerCredentials, changed: Callable[[], object]
    ) -> None:
        """Set the initial state. If `config` is a string, it says why the server's entry is invalid."""
        self.name, self.credentials = name, credentials
        self.config = None if isinstance(config, str) else config
        self.prompts: list[ServerPrompt] = []
        self._changed = changed
        self._revision = str(next(_revisions))
        self._tools: list[ServerTool] = []
        self._protocol = ""
        self._log = b""
        self._session: McpSession | None = None
        self._task: asyncio.Task[None] | None = None
        self._closed = asyncio.Event()
        self._settled = asyncio.Event()
        if isinstance(config, str):
            self._set_state(Readiness.FAILED, config)
        else:
            self._set_state(Readiness.DISABLED if config.disabled else Readiness.CONNECTING)

    @property
    def info(self) -> ServerInfo:
        now, specs = self.integration, tuple(tool.spec for tool in self._tools if tool.spec.listed)
        return ServerInfo(self.name, now.name, self.config, now.state, now.problem, self._protocol, specs)

    @property
    def log(self) -> str:
        return self._masked(decode(self._log))

    def start(self, open_url: OpenUrl | None = None, earlier: "ServerConnection | None" = None) -> None:
        """Start connecting in the background.

        With `open_url`, sign in if the server asks for that, or has asked `earlier`.
        """
        if self._task is None and self.config and not self.config.disabled:
            self._task = asyncio.create_task(
                self._stay_connected(self.config, open_url, earlier._session if earlier else None)
            )

    async def settled(self) -> ServerInfo:
        """Wait until the server is no longer connecting, and return its state."""
        await self._settled.wait()
        return self.info

    async def close(self) -> None:
        self._closed.set()
        if self._session:
            self._session.stop()
        if self._task:
            await asyncio.wait([self._task])
        self._settled.set()

    async def _stay_connected(
        self, config: ServerConfig, open_url: OpenUrl | None, earlier: "McpSession | None"
    ) -> None:
        session_class = await in_thread(_import_session_class)
        await in_thread(self._note_secrets, config)
        pauses: list[float] = []
        while not self._closed.is_set():
            self._session = session = session_class(self.name, config, self.credentials, self._append_to_log)
            session.challenge, earlier = earlier.challenge if earlier else None, None
            began, was_new = time.monotonic(), not self._protocol
            try:
                await session.run(lambda listing: self._publish(config, listing), open_url)
                return
            except (SignInError, SecretsError) as error:
                self._set_state(
                    Readiness.NEEDS_SIGN_IN if isinstance(error, SignInError) else Readiness.NEEDS_SETUP, error
                )
                return
            except CaseworkError as error:
                # Only a server that has worked before is retried automatically.
                if self._protocol and (was_new or time.monotonic() - began > _HEALTHY_SECONDS):
                    pauses = list(RETRY_PAUSES)
                self._set_state(Readiness.CONNECTING if pauses else Readiness.FAILED, await self._explained(error))
            if not pauses:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), pauses.pop(0))

    async def _explained(self, error: CaseworkError) -> str:
        # The last output of a program that has just ended may still be in the pipe.
        await asyncio.sleep(0.05)
        last = " ".join(self.log.strip().splitlines()[-2:])
        self._append_to_log(f"{error}\n".encode(errors="replace"))
        return f"{error} {shortened(last, 300)}".strip()

    def _note_secrets(self, config: ServerConfig) -> None:
        with suppress(SecretsError):
            self.credentials.note(*map(self.credentials.expand, importing.named_secrets(config)))

    def _publish(self, config: ServerConfig, listing: ServerListing) -> None:
        server = ServerHandle(self.name, config, self._connected, lambda: self.credentials.expand(config.url.strip()))
        self._protocol = listing.protocol
        self._tools, self.prompts = tools_for_listing(server, listing)
        self._set_state(Readiness.READY)

    def _connected(self) -> "McpSession":
        if self._session is None or self._closed.is_set():
            raise ToolError("The server has been changed or removed.")
        return self._session

    def _set_state(self, state: Readiness, problem: object = "") -> None:
        config = self.config
        values = [*config.args, *config.env.values(), *config.headers.values(), config.url] if config else []
        refers = any(origin == "keyring" for value in values for origin, _ in REFERENCE.findall(as_text(value)))
        has_tokens = bool(config and config.url and self.credentials.seen)
        self.integration = Integration(
            name=naming.integration_name(self.name),
            title=self.name,
            system=f"MCP server {self.name}",
            tools=tuple(self._tools),
            server=True,
            state=state,
            problem=self._masked(str(problem)),
            revision=self._revision,
            credential=self.credentials.credential if refers or has_tokens else None,
        )
        (self._settled.clear if state is Readiness.CONNECTING else self._settled.set)()
        self._changed()

    def _append_to_log(self, chunk: bytes) -> None:
        self._log = (self._log + chunk)[-_LOG_BYTES:]

    def _masked(self, text: str) -> str:
        for secret in sorted(self.credentials.seen, key=len, reverse=True):
            text = text.replace(secret, "[credential]") if len(secret) >= 4 else text
        return text
