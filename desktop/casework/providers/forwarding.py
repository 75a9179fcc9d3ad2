"""Find out whether a server passes requests on to another host, as Ollama does for its cloud models.

Ollama does so in every protocol that it supports, but says so only on its own routes.
"""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from casework.providers.history import Document
from casework.records.models import UNKNOWN_DESTINATION

OLLAMA_CLOUD = "ollama.com"
# Ollama forwards any name with such a tag, even one that it does not list.
_CLOUD_TAG = re.compile(r":\s*([^:/]*-)?cloud\s*$", re.IGNORECASE)

# Takes a route and a body. Returns the answer, an empty one if there is no such route, or None if the server failed.
LookUp = Callable[[str, Document | None], Awaitable[Document | None]]


def host_by_name(model: str) -> str:
    """Return the host that a model's name alone sends requests to, or ""."""
    return OLLAMA_CLOUD if _CLOUD_TAG.search(model) else ""


async def find_host(look_up: LookUp, model: str, *, is_ollama: bool) -> str:
    """Return the host that requests for a model are passed on to, "" for none, or `UNKNOWN_DESTINATION`."""
    tags = await look_up("api/tags", None)
    listed = (tags or {}).get("models")
    descriptions = [each for each in listed if _describes(each, model)] if isinstance(listed, list) else []
    answered = tags is not None
    if is_ollama or isinstance(listed, list):
        shown = await look_up("api/show", {"model": model})
        answered = shown is not None or bool(descriptions)
        descriptions.insert(0, shown or {})
    hosts = [*map(_remote_host, descriptions), host_by_name(model)]
    return next(filter(None, hosts), "" if answered else UNKNOWN_DESTINATION)


def _describes(entry: Any, model: str) -> bool:
    name = model.strip().lower()
    return isinstance(entry, dict) and str(entry.get("name") or entry.get("model")).lower() in (name, f"{name}:latest")


def _remote_host(description: Document) -> str:
    address = str(description.get("remote_host") or "")
    if not address:
        return OLLAMA_CLOUD if description.get("remote_model") else ""
    with suppress(ValueError):
        if host := urlsplit(address if "//" in address else f"//{address}").hostname:
            return host
    return OLLAMA_CLOUD
