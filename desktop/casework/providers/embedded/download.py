"""Download one model file from the hub. A download reports progress, can resume, and is checked by its hash."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import httpx
from msgspec.structs import replace

from casework.records.errors import DownloadRefusedError, ProviderError
from casework.records.models import CatalogueEntry, ModelFile
from casework.system import http
from casework.system.files import BLOCK, sync_file
from casework.system.held_files import retry_while_held
from casework.system.threads import in_thread, uninterruptible

_REFUSALS = (401, 403, 404, 410, 451)
_SILENCE_SECONDS = 300


def hub() -> str:
    """Return the address of the model hub. `HF_ENDPOINT` names a mirror, as it does for the hub's own clients."""
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")


async def check_served(entry: CatalogueEntry) -> CatalogueEntry:
    """Check that the hub serves the model, and return the entry with the revision under which it does.

    Raises `DownloadRefusedError` if the hub refuses, and `ProviderError` if it fails or cannot be reached.
    """
    try:
        async with http.client_for(hub(), read_seconds=_SILENCE_SECONDS) as client:
            response = await client.head(_url(entry, entry.files[-1]), follow_redirects=True)
    except httpx.HTTPError as error:
        raise ProviderError(
            f"Cannot reach {hub()} to download a model: {http.root_cause(error)}. "
            "Choose a GGUF file or a model server instead."
        ) from error
    if response.status_code == httpx.codes.NOT_FOUND and entry.branch:
        return await check_served(replace(entry, revision=entry.branch, branch=""))
    _check(response, entry)
    return entry


async def fetch(entry: CatalogueEntry, file: ModelFile, folder: Path, progress: Callable[[int], None]) -> None:
    """Download a file into `folder` and verify it.

    An unfinished download is kept, and resumed the next time. Raises `ProviderError` if the download fails or has the
    wrong hash.
    """
    target, part = folder / file.name, folder / f"{file.name}.part"
    if target.exists():
        return
    part.touch()
    cause = "the connection closed early"
    if part.stat().st_size < file.size:
        try:
            await _receive(entry, file, part, progress)
        except httpx.HTTPError as error:
            cause = http.root_cause(error)
    if part.stat().st_size < file.size:
        raise ProviderError(f"The download of {entry.title} broke off: {cause}. Ask again to resume it.")
    if await in_thread(_sha256, part) != file.sha256:
        retry_while_held(part.unlink)
        raise ProviderError(f"{file.name} does not have the SHA-256 that the catalogue gives, so it was discarded.")
    retry_while_held(part.replace, target)


async def _receive(entry: CatalogueEntry, file: ModelFile, part: Path, progress: Callable[[int], None]) -> None:
    have = part.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    async with (
        http.client_for(hub(), read_seconds=_SILENCE_SECONDS) as client,
        client.stream("GET", _url(entry, file), headers=headers, follow_redirects=True) as response,
    ):
        _check(response, entry)
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        with part.open("ab" if resumed else "wb") as stream:
            async for chunk in response.aiter_bytes(BLOCK):
                await uninterruptible(in_thread(stream.write, chunk))
                progress(stream.tell())
                if stream.tell() > file.size:
                    return


def _check(response: httpx.Response, entry: CatalogueEntry) -> None:
    if response.status_code in _REFUSALS:
        raise DownloadRefusedError(f"The download of {entry.title} was refused (HTTP {response.status_code}).")
    if not response.is_success:
        raise ProviderError(f"{hub()} failed to serve {entry.title} (HTTP {response.status_code}). Try again later.")


def _url(entry: CatalogueEntry, file: ModelFile) -> str:
    return f"{hub()}/{entry.repository}/resolve/{entry.revision}/{file.name}"


def _sha256(path: Path) -> str:
    with path.open("r+b") as stream:
        sync_file(stream.fileno())
        return hashlib.file_digest(stream, "sha256").hexdigest()
