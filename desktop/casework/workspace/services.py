"""Set up the lookups and the SIEM, and keep their integrations in step with `settings.toml`."""

import asyncio
import hashlib
import threading
from contextlib import suppress
from typing import cast

import msgspec
from msgspec.structs import replace

from casework.integrations import siem
from casework.integrations.intel import LOOKUPS
from casework.integrations.intel.client import LookupClient
from casework.integrations.mcp.naming import LOOKUP_PREFIX
from casework.integrations.siem.cluster import connected
from casework.integrations.siem.indices import resolve_indices
from casework.integrations.siem.tools import tools as siem_tools
from casework.records.errors import SecretsError, SettingsError, ToolError, UsageError
from casework.records.interfaces import Integration
from casework.records.services import KeyNeed, ServiceInfo
from casework.records.settings import LookupName, ServiceSettings, Settings, SiemSettings
from casework.records.tools import Readiness
from casework.store.case import Case
from casework.system import http
from casework.system.credentials import CredentialStore
from casework.system.files import stamp
from casework.system.threads import in_thread
from casework.workspace.preferences import Preferences

_KINDS = {kind.name: kind for kind in (*LOOKUPS, siem.KIND)}
_TEST_SECONDS = 30


class ServiceRegistry:
    """Builds the integrations of the lookups and the SIEM, and saves their settings and keys."""

    def __init__(self, preferences: Preferences, secrets: CredentialStore) -> None:
        self._preferences, self._secrets = preferences, secrets
        self._lock = threading.Lock()
        self._stamp: object = ()
        self._built: dict[ServiceInfo, Integration[Case]] = {}

    def integrations(self) -> list[Integration[Case]]:
        """Return the integrations for the current settings.

        While the settings file is broken they stay as they were, and the policy denies every call.
        """
        with self._lock:
            if (current := stamp(self._preferences.path)) != self._stamp:
                self._stamp, infos = current, list(self._built) or _infos(Settings())
                with suppress(SettingsError):
                    infos = self.infos()
                self._built = {info: self._built.get(info) or self._build(info) for info in infos}
            return list(self._built.values())

    def infos(self) -> list[ServiceInfo]:
        return _infos(self._preferences.read())

    def info(self, name: str) -> ServiceInfo:
        if name not in _KINDS:
            raise UsageError(f"There is no such service. There are: {', '.join(_KINDS)}.")
        return ServiceInfo(_KINDS[name], self._preferences.read().services[name])

    async def save(self, name: str, entered: ServiceSettings, key: str = "") -> ServiceInfo:
        """Save a service's settings and key. Raises `UsageError` if they are not valid, or `SecretsError`.

        With no `key`, the saved key stays if `has_key` is set, and is deleted if it is not.
        """
        return await in_thread(self._save, name, entered, key)

    async def test(self, entered: SiemSettings, key: str = "") -> int:
        """Connect once to a SIEM that need not be saved. Returns how many names may be searched."""
        info = await in_thread(self._checked, siem.KIND.name, replace(entered, on=True), key)
        if info.credential and not key:
            stored = await in_thread(self._secrets.get, info.credential)
            if not stored:
                raise SecretsError("Its key is not in the keyring. Enter it again.")
            key = stored
        try:
            async with asyncio.timeout(_TEST_SECONDS), connected(entered, key) as cluster:
                return len((await resolve_indices(cluster, entered.indices)).members)
        except TimeoutError as error:
            raise ToolError(f"The cluster did not answer within {_TEST_SECONDS} s.") from error

    def _save(self, name: str, entered: ServiceSettings, key: str) -> ServiceInfo:
        before, after = self.info(name), self._checked(name, entered, key)
        if key and after.credential:
            self._secrets.set(after.credential, key)
        settings = self._with(name, after.saved)
        self._preferences.update(lookups=settings.lookups, siem=settings.siem)
        if before.credential and before.credential != after.credential:
            try:
                self._secrets.delete(before.credential)
            except SecretsError as error:
                raise SecretsError(f"It was saved, but the earlier key could not be deleted. {error}") from error
        return after

    def _checked(self, name: str, entered: ServiceSettings, key: str) -> ServiceInfo:
        before = self.info(name)
        kept = before.credential is not None and ServiceInfo(before.kind, entered).credential == before.credential
        info = ServiceInfo(before.kind, replace(entered, has_key=bool(key) or kept))
        self._with(name, info.saved)
        if key:
            _check_key(info, key)
        elif entered.has_key and before.credential and not kept:
            raise UsageError("A key is never taken to a new address. Enter it again, or forget it first.")
        if entered.on and info.lacks:
            raise UsageError(f"{info.kind.title} needs {info.lacks}.")
        if entered.on and isinstance(entered, SiemSettings) and entered.ca_file:
            http.ca_context(entered.ca_file)
        return info

    def _with(self, name: str, service: ServiceSettings) -> Settings:
        settings = self._preferences.read()
        try:
            if isinstance(service, SiemSettings):
                return replace(settings, siem=service)
            return replace(settings, lookups=settings.lookups | {cast(LookupName, name): service})
        except ValueError as error:
            raise UsageError(f"{str(error)[0].upper()}{str(error)[1:]}.") from error

    def _build(self, info: ServiceInfo) -> Integration[Case]:
        if isinstance(info.saved, SiemSettings):
            name, tools = info.kind.name, siem_tools(info.saved)
        else:
            client = LookupClient(info, lambda: self._preferences.read().analyst)
            name, tools = LOOKUP_PREFIX + info.kind.name, LOOKUPS[info.kind](client)
        return Integration[Case](
            name=name,
            title=info.kind.title,
            system=f"{info.kind.title} at {info.address}" if info.address else info.kind.title,
            tools=tuple(tools),
            state=Readiness.READY if info.ready else Readiness.NEEDS_SETUP,
            problem=info.problem,
            revision=hashlib.sha256(msgspec.json.encode(info.saved)).hexdigest(),
            credential=info.credential,
        )


def _infos(settings: Settings) -> list[ServiceInfo]:
    return [ServiceInfo(kind, settings.services[name]) for name, kind in _KINDS.items()]


def _check_key(info: ServiceInfo, key: str) -> None:
    if info.kind.key is KeyNeed.NONE:
        raise UsageError(f"{info.kind.title} takes no key.")
    is_password = isinstance(info.saved, SiemSettings) and bool(info.saved.user)
    token = key.removeprefix("Bearer ") if isinstance(info.saved, SiemSettings) else key
    if not key.isprintable() or not (is_password or (token.isascii() and " " not in token)):
        raise UsageError("That is not a key: it holds a space, a line break or a character from outside ASCII.")
    if not info.address:
        raise UsageError(f"{info.kind.title} needs an address before it can have a key.")
    url = http.parse_url(info.address.replace("{service}", "service"))
    if url.scheme == "http" and not http.is_private(url.raw_host.decode()):
        raise UsageError("A key is not sent to a public host without encryption. Use an https address.")
