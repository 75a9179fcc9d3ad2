"""Create HTTP clients, which use the system's certificates and proxy, but no proxy for loopback addresses.

Addresses are read by the same parser that connects, so that the policy and the socket always agree on the host.
"""

import ipaddress
import re
import ssl
from contextlib import aclosing
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from casework import __version__
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import byte_size
from casework.system.files import resolved

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 15
LONGEST_URL = 8000

_DEFANGED = re.compile(r"h[x*]{2}ps?\b|[^/]*(?://)?[^/?#]*?[\[({](?:\.|dot|:|://)[\])}]", re.IGNORECASE)
_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
# The system's resolver treats 127.1, 0x7f.1 and 2130706433 as IP addresses.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_PRIVATE_NAMES = (".localhost", ".local", ".internal", ".home.arpa")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_private(host: str) -> bool:
    """Return whether a host is this computer or on a private network, judging by its text and with no DNS lookup."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_NAMES)


def canonical_host(text: str) -> str:
    """Return a host in lower case, in ASCII and with no final dot. Raises `UsageError` if it is not a valid host."""
    import httpx

    try:
        host = httpx.URL(scheme="http", host=text).raw_host.decode().removesuffix(".")
    except (httpx.InvalidURL, UnicodeError):
        host = ""
    if _NAME.fullmatch(host) and not _NUMBER.fullmatch(host.rpartition(".")[2]):
        return host
    try:
        address = ipaddress.ip_address(host.replace("%", "/"))
    except ValueError:
        raise UsageError(f"{text!r} is neither a host's name nor an IP address in its usual form.") from None
    return str(getattr(address, "ipv4_mapped", None) or address)


def parse_url(text: str, base: "httpx.URL | None" = None) -> "httpx.URL":
    """Return a URL with its host in canonical form and no fragment. Raises `UsageError` if it may not be fetched."""
    import httpx

    if _DEFANGED.match(text):
        raise UsageError("The address is defanged, which marks it as not to be visited. It was not repaired.")
    if len(text) > LONGEST_URL:
        raise UsageError(f"The address is longer than the limit of {LONGEST_URL:,} characters.")
    if "\\" in text or not text.isprintable():
        raise UsageError("The address holds a backslash or a hidden character, which programs read in different ways.")
    try:
        url = base.join(text) if base else httpx.URL(text)
    except (httpx.InvalidURL, ValueError) as error:
        raise UsageError(f"The address is not valid. {error}") from error
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise UsageError("The address must begin with http:// or https:// and a host.")
    if url.userinfo:
        raise UsageError("The address must not hold a name or password before its host.")
    if url.port is not None and not 0 < url.port < 2**16:
        raise UsageError("The address's port must be from 1 to 65535.")
    return url.copy_with(host=canonical_host(url.raw_host.decode()), fragment=None)


def client_for(url: str, *, read_seconds: float | None = None, ca_file: str = "") -> "httpx.AsyncClient":
    import httpx
    import truststore

    return httpx.AsyncClient(
        verify=ca_context(ca_file) if ca_file else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        trust_env=not is_loopback(urlsplit(url).hostname or ""),
        timeout=httpx.Timeout(read_seconds, connect=CONNECT_SECONDS),
        headers={"User-Agent": f"Casework/{__version__}"},
    )


def ca_context(ca_file: str) -> ssl.SSLContext:
    """Return a TLS context that trusts only the certificate authorities in this file.

    Blocking: call it from a thread. Raises `UsageError` if the file cannot be read or holds no certificate.
    """
    try:
        return ssl.create_default_context(cafile=resolved(ca_file))
    except ssl.SSLError as error:
        raise UsageError(f"The CA file {ca_file} holds no certificate in PEM form.") from error
    except OSError as error:
        raise UsageError(f"Cannot read the CA file {ca_file}: {error.strerror}.") from error


async def exchange(client: "httpx.AsyncClient", request: "httpx.Request", limit: int) -> tuple["httpx.Response", bytes]:
    """Send one request, and return the response and its whole body.

    No redirect is followed, so a key is never sent on to another host. Raises `ToolError` if the request fails or the
    body is larger than `limit`.
    """
    import httpx

    body = bytearray()
    try:
        async with aclosing(await client.send(request, stream=True)) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > limit:
                    raise ToolError(f"The reply of {request.url.host} passed the limit of {byte_size(limit)}.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ToolError(f"The request to {request.url.host} failed: {root_cause(error)}.") from error
    return response, bytes(body)


def root_cause(error: BaseException) -> str:
    """Describe the innermost error. httpx wraps "Connection refused" in layers of "All connection attempts failed"."""
    while (inner := _inner_error(error)) is not None:
        error = inner
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused"
    return str(error) or ("it timed out" if isinstance(error, TimeoutError) else type(error).__name__)


def _inner_error(error: BaseException) -> BaseException | None:
    if isinstance(error, BaseExceptionGroup):
        first: BaseException = error.exceptions[0]
        return first
    return None if isinstance(error, TimeoutError) else error.__cause__ or error.__context__
