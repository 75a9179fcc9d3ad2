"""The two transports to a server: a program's standard streams, and Streamable HTTP."""

import os
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.oauth import Challenge, UserAuth, authorize_in_browser
from mcp.client.streamable_http import streamable_http_client

from casework import __version__
from casework.integrations.mcp import oauth
from casework.integrations.mcp.credentials import ServerCredentials
from casework.integrations.mcp.interface import OpenUrl
from casework.records.errors import ToolError
from casework.records.servers import ServerConfig
from casework.system import http, process_supervisor, subprocesses
from casework.system.threads import in_thread


@asynccontextmanager
async def to_program(
    config: ServerConfig, credentials: ServerCredentials, log: Callable[[bytes], None]
) -> AsyncIterator[Any]:
    """Start a server's program and yield its streams.

    `log` is called from a thread with the program's error output, and with no bytes when the program has ended.
    """

    def prepare() -> StdioServerParameters:
        program = os.path.expanduser(credentials.expand(config.command))  # noqa: PTH111 (Path would drop a leading ./)
        own = {name: credentials.expand(value) for name, value in config.env.items()}
        folder = str(Path(credentials.expand(config.cwd)).expanduser()) if config.cwd else None
        command = [program, *map(credentials.expand, config.args)]
        ours, *arguments = subprocesses.command_for("server-supervisor")
        environment = process_supervisor.server_supervisor_environment(
            command, subprocesses.server_environment(program) | own, folder
        )
        return StdioServerParameters(command=ours, args=arguments, env=environment)

    def listen(descriptor: int) -> None:
        with os.fdopen(descriptor, "rb", buffering=0) as stream:
            while chunk := stream.read(2**16):
                log(chunk)
        log(b"")

    parameters = await in_thread(prepare)
    reading, writing = os.pipe()
    threading.Thread(target=listen, args=(reading,), daemon=True).start()
    with os.fdopen(writing, "w") as errors:
        async with stdio_client(parameters, errors) as streams:
            # While this process holds the pipe open, the log would never reach its end.
            errors.close()
            yield streams


@asynccontextmanager
async def to_address(
    config: ServerConfig, credentials: ServerCredentials, open_url: OpenUrl | None, challenge: Challenge | None
) -> AsyncIterator[Any]:
    """Connect over HTTP and yield the streams. `challenge` is the server's earlier request for a sign-in, if any."""
    if config.type == "sse":
        raise ToolError("It is set to the old SSE transport. Give its Streamable HTTP address, and remove `type`.")
    url = await in_thread(credentials.expand, config.url.strip())
    host = http.parse_url(url).host

    def new_client(**options: Any) -> httpx2.AsyncClient:
        headers = {"User-Agent": f"Casework/{__version__}"} | options.pop("headers", {})
        return httpx2.AsyncClient(headers=headers, trust_env=not http.is_loopback(host), **options)

    def prepare() -> httpx2.AsyncClient:
        headers = {name: credentials.expand(value) for name, value in config.headers.items()}
        has_own = "authorization" in map(str.lower, headers)
        auth = None if has_own else oauth.auth_for(url, config.oauth, credentials, new_client, open_url)
        return new_client(headers=headers, auth=auth, timeout=httpx2.Timeout(None, connect=http.CONNECT_SECONDS))

    async with await in_thread(prepare) as client:
        if open_url and challenge and isinstance(client.auth, UserAuth):
            await authorize_in_browser(client.auth, challenge, open_url=open_url)
        async with streamable_http_client(
            url, http_client=client, max_sse_event_size=process_supervisor.LONGEST_MESSAGE
        ) as streams:
            yield streams
