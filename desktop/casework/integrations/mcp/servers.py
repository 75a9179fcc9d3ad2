"""Manage the servers of `mcp.json`, and follow changes to the file."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from casework.integrations.mcp import config, importing
from casework.integrations.mcp.connection import ServerConnection
from casework.integrations.mcp.credentials import ServerCredentials
from casework.integrations.mcp.interface import OpenUrl
from casework.records.errors import NotFoundError, SecretsError, SettingsError, UsageError
from casework.records.interfaces import Integration
from casework.records.servers import ServerConfig, ServerInfo
from casework.records.tools import Readiness, ServerPrompt
from casework.store.case import Case
from casework.system.credentials import CredentialStore
from casework.system.files import stamp
from casework.system.home import Home
from casework.system.threads import in_thread


class ServerRegistry:
    """Holds a connection for each server in `mcp.json`, and adds, changes and removes servers."""

    def __init__(self, home: Home, secrets: CredentialStore) -> None:
        # What is wrong with the file now. The servers keep their last valid configuration.
        self.problem = ""
        self.on_change: Callable[[], object] = lambda: None
        self._home, self._secrets = home, secrets
        # Replaced and never changed, since other threads read it.
        self._connections: dict[str, ServerConnection] = {}
        self._credentials: dict[str, ServerCredentials] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._stamp: object = None

    def integrations(self) -> list[Integration[Case]]:
        return [each.integration for each in self._connections.values()]

    def infos(self) -> list[ServerInfo]:
        return [each.info for each in self._connections.values()]

    def prompts(self) -> list[ServerPrompt]:
        ready = (each for each in self._connections.values() if each.integration.state is Readiness.READY)
        return [prompt for each in ready for prompt in each.prompts]

    def secrets(self) -> set[str]:
        return {secret for credentials in list(self._credentials.values()) for secret in credentials.seen}

    def log(self, name: str) -> str:
        return self._connection(name).log

    def read(self) -> None:
        """Reload the file if it has changed.

        A server whose entry is the same keeps its connection, and none is started.
        """
        path = self._home.servers
        if (current := stamp(path)) == self._stamp:
            return
        self._stamp = current
        try:
            entries = config.load(path)
        except SettingsError as error:
            self.problem = str(error)
        else:
            self.problem = " ".join(entry for entry in entries.values() if isinstance(entry, str))
            self._replace_connections({name: self._connection_for(name, entry) for name, entry in entries.items()})
        self.on_change()

    def start(self, integrations: Collection[str] | None = None) -> list[ServerConnection]:
        """Start connecting the servers with these published names, or all of them, and return their connections."""
        self.read()
        chosen = [c for c in self._connections.values() if integrations is None or c.integration.name in integrations]
        for connection in chosen:
            connection.start()
        return chosen

    async def ready(self, integrations: Collection[str] | None = None) -> list[ServerInfo]:
        """Start the servers, and return their states when each is ready or has failed. Each has its own time limit."""
        return [await connection.settled() for connection in self.start(integrations)]

    async def reconnect(self, name: str, open_url: OpenUrl | None = None) -> ServerInfo:
        """Connect a server again and return its state. With `open_url`, sign in through the browser if it asks."""
        earlier = self._connection(name)
        if earlier.config is None:
            return earlier.info
        fresh = self._new(name, earlier.config)
        self._replace_connections(self._connections | {name: fresh})
        fresh.start(open_url, earlier)
        self.on_change()
        info = await fresh.settled()
        # Connect again without `open_url`, so that no later request can open the browser unasked.
        if open_url and info.state is Readiness.READY and self._connections.get(name) is fresh:
            return await self.reconnect(name)
        return info

    async def test(self, name: str, entry: ServerConfig) -> tuple[ServerInfo, str]:
        """Connect once to a server, which need not be saved, and return its state and its log."""
        trial = ServerConnection(name, replace(entry, disabled=False), self._credentials_for(name), lambda: None)
        trial.start()
        try:
            return await trial.settled(), trial.log
        finally:
            self._close_in_background(trial)

    async def save(self, name: str, entry: ServerConfig) -> None:
        """Save a server's entry, and put its secrets in the keyring.

        Raises `UsageError` for an invalid name. Raises `SecretsError`, and leaves the file unchanged, if there is no
        keyring.
        """
        if not name.strip() or not name.isprintable():
            raise UsageError("A server needs a name, on one line.")
        await in_thread(config.load, self._home.servers)
        cleaned, secrets = importing.without_secrets(entry)
        if secrets:
            await in_thread(self._credentials_for(name).keep, secrets)
        await in_thread(config.save, self._home.servers, {name: cleaned})
        if secrets and name in self._connections:
            self._replace_connections(self._connections | {name: self._new(name, cleaned)})
        self.read()

    async def remove(self, name: str) -> None:
        await in_thread(config.save, self._home.servers, {name: None})
        self.read()
        with suppress(SecretsError):
            await in_thread(self._credentials_for(name).forget)

    async def import_from(self, path: Path) -> list[str]:
        """Import the servers of another program's file, and return a line about each.

        An existing server is never replaced.
        """
        self.read()
        lines = []
        for name, entry in await in_thread(lambda: list(importing.servers_in(path))):
            try:
                if isinstance(entry, str) or name in self._connections:
                    raise UsageError(entry if isinstance(entry, str) else "A server of that name is here already.")
                await self.save(name, entry)
                moved = ", ".join(importing.without_secrets(entry)[1])
                lines.append(f"{name}: imported." + (f" In the keyring: {moved}." if moved else ""))
            except (UsageError, SecretsError) as error:
                lines.append(f"{name}: not imported. {error}")
        return lines

    async def close(self) -> None:
        self._replace_connections({})
        if self._closing:
            await asyncio.wait(self._closing)

    def _connection(self, name: str) -> ServerConnection:
        if name not in self._connections:
            raise NotFoundError(f"There is no server {name}.")
        return self._connections[name]

    def _connection_for(self, name: str, entry: ServerConfig | str) -> ServerConnection:
        known = self._connections.get(name)
        if known and known.config and (isinstance(entry, str) or entry == known.config):
            return known
        return self._new(name, entry)

    def _new(self, name: str, entry: ServerConfig | str) -> ServerConnection:
        return ServerConnection(name, entry, self._credentials_for(name), lambda: self.on_change())

    def _credentials_for(self, name: str) -> ServerCredentials:
        return self._credentials.setdefault(name, ServerCredentials(self._secrets, self._home.locks, f"server:{name}"))

    def _replace_connections(self, connections: dict[str, ServerConnection]) -> None:
        earlier, self._connections = self._connections, connections
        for connection in earlier.values():
            if connection not in connections.values():
                self._close_in_background(connection)

    def _close_in_background(self, connection: ServerConnection) -> None:
        self._closing.add(task := asyncio.create_task(connection.close()))
        task.add_done_callback(self._closing.discard)
