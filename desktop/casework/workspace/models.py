"""Make providers from model profiles, manage their keys, and test a connection."""

import asyncio
import os
import time
from contextlib import aclosing, suppress
from functools import cached_property, partial
from itertools import count
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from casework.providers.endpoints import Endpoint
from casework.providers.forwarding import host_by_name
from casework.providers.presets import preset_for, presets
from casework.records.approvals import Confirmation
from casework.records.errors import CaseworkError, ProviderError, UsageError
from casework.records.formatting import duration, shortened
from casework.records.interfaces import Provider, UserPrompter
from casework.records.models import (
    UNKNOWN_DESTINATION,
    CatalogueEntry,
    ModelRequest,
    ProviderPreset,
    ReplyEnd,
    StopSignal,
    UserPart,
    describe_destination,
)
from casework.records.settings import ModelProfile
from casework.records.tools import ToolSpec
from casework.records.updates import Emit
from casework.system.credentials import CredentialStore
from casework.system.home import Home
from casework.system.threads import in_thread
from casework.workspace.preferences import Preferences

if TYPE_CHECKING:
    from casework.providers.embedded.model_store import ModelStore
    from casework.providers.http_provider import HttpProvider
    from casework.providers.local_servers import LocalServer

_PROTOCOLS = {
    "openai": "chat_completions:ChatCompletionsProvider",
    "openai-responses": "responses:ResponsesProvider",
    "anthropic": "anthropic:AnthropicProvider",
    "ollama": "ollama:OllamaProvider",
}
_TEST_SECONDS = 180
_PROBE = ModelRequest(
    "This is a test of the connection.",
    (UserPart("Call the tool test__ping with the word hello."),),
    (
        ToolSpec(
            "test__ping",
            "test",
            "ping",
            "Ping",
            "Send a word.",
            {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
        ),
    ),
)


class ProviderRegistry:
    """Makes and keeps one provider for each model profile.

    Providers are imported on first use, since importing httpx would delay the window's first paint.
    """

    def __init__(self, home: Home, secrets: CredentialStore, preferences: Preferences) -> None:
        self._preferences = preferences
        self._home = home
        self._secrets = secrets
        self._providers: dict[ModelProfile, Provider] = {}
        self._offered = False

    def catalogue(self) -> list[tuple[CatalogueEntry, bool]]:
        """Return each model that can be downloaded, and whether it has been."""
        return [(entry, self._model_store.holds(entry)) for entry in self._model_store.entries]

    def needs_download(self, profile: ModelProfile) -> bool:
        """Tell whether the profile's model is one of the catalogue that is not on this computer yet."""
        held = [held for entry, held in self.catalogue() if profile.model in ("", entry.id)]
        return profile.provider == "embedded" and bool(held) and not any(held)

    async def local_server(self) -> "LocalServer | None":
        """Return an Ollama or LM Studio that is running here with a suitable model, or None."""
        from casework.providers import local_servers

        return await local_servers.find()

    async def offer_local_server(self, prompter: UserPrompter) -> None:
        """Offer a running server in place of the first download, once in a run. Save it if the analyst agrees."""
        profile = self._preferences.profile()
        if self._offered or profile.model or not self.needs_download(profile):
            return
        if not (found := await self.local_server()):
            return
        self._offered = True
        question = Confirmation(
            f"Use {found.title}?",
            f"{found.title} is running on this computer with {shortened(found.profile.model, 80)}. "
            "Casework can use that, and then needs no download. Case data stays on this computer. "
            "You can change the model in Settings.",
            f"Use {found.title}",
            "Use the built-in model",
        )
        if await prompter.confirm(question):
            saved = self._preferences.read().models
            names = (f"{found.title} {number}" if number > 1 else found.title for number in count(1))
            name = next(name for name in names if saved.get(name, found.profile) == found.profile)
            self._preferences.update(models=saved | {name: found.profile}, model=name)

    def presets(self) -> dict[str, ProviderPreset]:
        return presets()

    def takes_deployments(self, profile: ModelProfile) -> bool:
        """Tell whether the profile's model must be a deployment's name, which the server does not list."""
        return preset_for(profile).takes_deployments

    async def listed(self, profile: ModelProfile, key: str) -> list[str]:
        """Return the names of the models that a server offers. Raises `ProviderError`."""
        provider = self._http_provider(profile, key.strip())
        try:
            return await provider.models()
        finally:
            await provider.close()

    def destination(self, profile: ModelProfile) -> str:
        """Return the host that case data would go to, as far as is known without asking the server.

        It is "" if the data stays on this computer, and `UNKNOWN_DESTINATION` until a server here has said so.
        """
        if profile.provider == "embedded":
            return ""
        if profile in self._providers:
            return self._providers[profile].destination
        endpoint = Endpoint.parse(profile.base_url)
        return host_by_name(profile.model) or endpoint.destination or UNKNOWN_DESTINATION

    async def check_destination(self, profile: ModelProfile) -> str:
        """Ask the server where its model runs, and return `destination`. Raises `ProviderError`."""
        await self.provider(profile).check_destination()
        return self.destination(profile)

    def provider(self, profile: ModelProfile) -> Provider:
        if profile not in self._providers:
            self._providers[profile] = self._build(profile)
        return self._providers[profile]

    def stored_keys(self) -> list[str]:
        """Return every model key that Casework can read. Blocking: call it from a thread."""
        keys: list[str | None] = [os.environ.get("CASEWORK_API_KEY", "").strip()]
        for profile in self._preferences.read().profiles.values():
            if profile.needs_key:
                with suppress(CaseworkError):
                    keys.append(self._secrets.get(Endpoint.parse(profile.base_url).credential))
        return [key for key in keys if key]

    def keeps_key(self, saved: ModelProfile, base_url: str) -> bool:
        """Tell whether a saved profile still needs its key at this address. A key belongs to one server."""
        with suppress(UsageError):
            return saved.needs_key and Endpoint.parse(saved.base_url).origin == Endpoint.parse(base_url).origin
        return False

    async def save_key(self, base_url: str, key: str) -> None:
        """Save a server's key. With no keyring, this raises `SecretsError`, and the key lasts until Casework quits."""
        await in_thread(self._secrets.set, Endpoint.parse(base_url).credential, key.strip())

    async def forget_key(self, removed: ModelProfile) -> None:
        """Delete a removed profile's key, unless another profile of the same server still needs it."""
        profiles = self._preferences.read().profiles.values()
        needed = {Endpoint.parse(profile.base_url).credential for profile in profiles if profile.needs_key}
        if removed.needs_key and (credential := Endpoint.parse(removed.base_url).credential) not in needed:
            await in_thread(self._secrets.delete, credential)

    async def test(self, profile: ModelProfile, key: str, emit: Emit, prompter: UserPrompter) -> str:
        """Ask the model for one tool call, with no case data. Return a message, or raise `ProviderError`."""
        provider = self.provider(profile) if profile.provider == "embedded" else self._build(profile, key.strip())
        try:
            await provider.check_destination()
            model = await provider.prepare(emit, prompter)
            began, end = time.monotonic(), ReplyEnd(StopSignal.BROKEN)
            async with asyncio.timeout(_TEST_SECONDS), aclosing(provider.stream(_PROBE)) as stream:
                async for item in stream:
                    end = item if isinstance(item, ReplyEnd) else end
        except TimeoutError as error:
            raise ProviderError(f"The model did not answer within {_TEST_SECONDS} s.") from error
        finally:
            if provider not in self._providers.values():
                await provider.close()
        if end.signal is StopSignal.BROKEN or (end.signal is StopSignal.REFUSED and end.problem):
            raise ProviderError(end.problem or "The reply ended with no stop signal.")
        answered = f"{model.name} answered in {duration(round((time.monotonic() - began) * 1000))}"
        if not end.calls:
            raise ProviderError(f"{answered}, but did not call the test tool. Check that tool calls are switched on.")
        window = f"Its window is {model.window:,} tokens, {model.window_source}."
        return f"{answered} and called the test tool. {window} {describe_destination(model.destination)}."

    async def close(self, *, keep: ModelProfile | None = None) -> None:
        for profile in [profile for profile in self._providers if profile != keep]:
            await self._providers.pop(profile).close()

    @cached_property
    def _model_store(self) -> "ModelStore":
        from casework.providers.embedded.model_store import ModelStore, catalogue

        return ModelStore(self._home.models, catalogue())

    def _build(self, profile: ModelProfile, key: str = "") -> Provider:
        if profile.provider == "embedded":
            from casework.providers.embedded.provider import EmbeddedProvider

            return EmbeddedProvider(self._model_store, profile)
        return self._http_provider(profile, key)

    def _http_provider(self, profile: ModelProfile, key: str) -> "HttpProvider":
        endpoint = Endpoint.parse(profile.base_url)
        find_key = partial(self._secrets.get, endpoint.credential) if profile.needs_key else None
        named = self._preferences.named_server
        if not key and (profile.needs_key or (named and Endpoint.parse(named).origin == endpoint.origin)):
            key = os.environ.get("CASEWORK_API_KEY", "").strip()
        protocol: type[HttpProvider] = resolve_name(f"casework.providers.{_PROTOCOLS[profile.provider]}")
        return protocol(profile, (lambda: key) if key else find_key)
