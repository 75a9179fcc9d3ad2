"""Find an Ollama or LM Studio server that is running on this computer with a model that can call tools."""

import asyncio
import os
from contextlib import suppress

from msgspec import Struct

from casework.providers.chat_completions import ChatCompletionsProvider
from casework.providers.endpoints import Endpoint
from casework.providers.forwarding import host_by_name
from casework.providers.http_provider import SHAPE_ERRORS, HttpProvider
from casework.providers.ollama import OllamaProvider
from casework.providers.presets import presets
from casework.records.errors import ProviderError, UsageError
from casework.records.settings import ModelProfile

_SECONDS = 3
_MOST_INSPECTED = 10


class LocalServer(Struct, frozen=True):
    """A server that was found: the name of its product, and a profile for one of its models."""

    title: str
    profile: ModelProfile


async def find() -> LocalServer | None:
    """Return the first server that has a suitable model, or None. No case data and no key is sent.

    `CASEWORK_LOCAL_SERVERS` lists the addresses to try in place of the usual ones.
    """
    listed = os.environ.get("CASEWORK_LOCAL_SERVERS")
    searches = [
        (preset, address)
        for preset in (presets()["ollama"], presets()["lmstudio"])
        for address in ([preset.base_url] if listed is None else listed.split())
        if _is_on_this_computer(address)
    ]
    names = await asyncio.gather(*(_suitable_model(preset.id, address) for preset, address in searches))
    for (preset, address), name in zip(searches, names, strict=True):
        if name:
            return LocalServer(preset.title, ModelProfile(preset.provider, address, name, preset=preset.id))
    return None


def _is_on_this_computer(address: str) -> bool:
    with suppress(UsageError):
        return not Endpoint.parse(address).destination
    return False


async def _suitable_model(preset: str, address: str) -> str:
    protocol, choose = (OllamaProvider, _of_ollama) if preset == "ollama" else (ChatCompletionsProvider, _of_lm_studio)
    with suppress(ProviderError, TimeoutError, *SHAPE_ERRORS):
        server = protocol(ModelProfile(base_url=address))
        try:
            return await asyncio.wait_for(choose(server), _SECONDS)
        finally:
            await server.close()
    return ""


async def _of_ollama(server: HttpProvider) -> str:
    """Return a model that is loaded, or else the one that was installed last. Cloud models are left out."""
    installed = (await server.fetch_json(server.endpoint.url("api/tags")))["models"]
    loaded = {each["name"] for each in (await server.fetch_json(server.endpoint.url("api/ps")))["models"]}
    names = [str(each["name"]) for each in installed if not (each.get("remote_host") or host_by_name(each["name"]))]
    for name in sorted(names, key=lambda name: name not in loaded)[:_MOST_INSPECTED]:
        shown = await server.fetch_json(server.endpoint.url("api/show"), {"model": name})
        if "tools" in (shown.get("capabilities") or ()) and not shown.get("remote_host"):
            return name
    return ""


async def _of_lm_studio(server: HttpProvider) -> str:
    """Return a model that is loaded, or else the first one."""
    installed = (await server.fetch_json(server.endpoint.own_url("api/v1/models")))["models"]
    able = [each for each in installed if (each.get("capabilities") or {}).get("trained_for_tool_use")]
    return str(min(able, key=lambda each: not each["loaded_instances"])["key"]) if able else ""
