"""Download SigmaHQ's release of rules."""

import hashlib
from collections.abc import Callable
from contextlib import aclosing

from casework.records.errors import FileError
from casework.records.formatting import byte_size
from casework.records.settings import DetectionSettings
from casework.system import http

_LARGEST = 100_000_000
_MOST_REDIRECTS = 5
_SILENCE_SECONDS = 60
_OFFLINE = "You can also copy the ZIP to this computer, and import it with: casework rules add PATH"


async def download_release(settings: DetectionSettings, progress: Callable[[int], None]) -> bytes:
    """Return the ZIP at the address of the settings, and report the bytes received so far.

    Raises `FileError` if the download fails, is too large, or lacks a hash that the settings demand.
    """
    import httpx

    address = settings.release_address
    try:
        content = await _receive(address, progress)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FileError(f"Cannot download {address}: {http.root_cause(error)}. {_OFFLINE}") from error
    sha256 = hashlib.sha256(content).hexdigest()
    if settings.release_sha256.lower() not in ("", sha256):
        raise FileError(f"The download has the SHA-256 {sha256}, not that of the settings, so it was discarded.")
    return content


async def _receive(address: str, progress: Callable[[int], None]) -> bytes:
    content = bytearray()
    async with http.client_for(address, read_seconds=_SILENCE_SECONDS) as client:
        request = client.build_request("GET", address, headers={"Accept-Encoding": "identity"})
        for _ in range(_MOST_REDIRECTS + 1):
            async with aclosing(await client.send(request, stream=True)) as response:
                if following := response.next_request:
                    if request.url.scheme == "https" and following.url.scheme != "https":
                        raise FileError(f"{address} redirects to an address that is not encrypted. {_OFFLINE}")
                    request = following
                    continue
                if not response.is_success:
                    raise FileError(f"Cannot download {address}: HTTP {response.status_code}. {_OFFLINE}")
                async for chunk in response.aiter_raw():
                    content += chunk
                    if len(content) > _LARGEST:
                        raise FileError(f"{address} is larger than the limit of {byte_size(_LARGEST)}.")
                    progress(len(content))
                return bytes(content)
    raise FileError(f"{address} redirects more than {_MOST_REDIRECTS} times. {_OFFLINE}")
