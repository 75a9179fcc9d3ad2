"""Refuse to look up private addresses and names, and the analyst's own, however they are written or encoded."""

import base64
import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote

from casework.analysis.indicators import refang
from casework.records.errors import UsageError
from casework.records.services import OutOfBoundsError
from casework.records.settings import AnalystSettings
from casework.system import http

# A name under .arpa can hold a private address written backwards.
_INTERNAL = (".arpa", ".lan", ".corp", ".home", ".intranet", ".private", ".localdomain")
# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_WRAPPERS = tuple(map(ip_network, ("::ffff:0:0/96", "::/96", "64:ff9b::/96")))
_IPV4 = re.compile(r"(?<![0-9])(?=([0-9]{1,3}(?:\.[0-9]{1,3}){3})(?![0-9]))")
_IPV6 = re.compile(r"(?<![0-9a-z])[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]+")
_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)+")
# A phishing link often carries its target's e-mail address in Base64.
_BASE64 = re.compile(r"[A-Za-z0-9+_-]{8,}")
_LAYERS = 4


def plain(text: str) -> str:
    """Return the text with escapes, defanging and look-alike characters undone, layer by layer."""
    for _ in range(_LAYERS):
        text = refang(unicodedata.normalize("NFKC", html.unescape(unquote(text)))).replace("\u3002", ".")
    return text


def check_host(host: str, analyst: AnalystSettings) -> None:
    """Raise `OutOfBoundsError` if a host is private or the analyst's own. `host` must be in its canonical format."""
    if _check_address(host, analyst):
        return
    for domain in _own_domains(analyst):
        if f".{host}".endswith(f".{domain}"):
            raise _own(f"{host} is in your own domain {domain}")
    if host.endswith(_INTERNAL) or http.is_private(host):
        raise _private(f"{host} is an internal name")
    # As in 10.0.0.1.nip.io.
    _check_addresses_in(host, analyst)


def check_text(text: str, analyst: AnalystSettings) -> None:
    """Raise `OutOfBoundsError` if text, such as a URL's query, holds a private or own address or name."""
    domains = _own_domains(analyst)
    for form in _decoded_forms(text):
        _check_addresses_in(form, analyst)
        for name in map(_in_ascii, _NAME.findall(form)):
            for domain in domains:
                if re.search(rf"(?<![a-z0-9]){re.escape(domain)}(?![a-z0-9])", name):
                    raise _own(f"It holds your own domain {domain}")
            if http.is_private(name):
                raise _private(f"It holds the internal name {name}")


def _decoded_forms(text: str) -> Iterator[str]:
    yield (text := plain(text)).lower()
    for run in _BASE64.findall(text):
        with suppress(ValueError):
            yield plain(base64.urlsafe_b64decode(run + "==").decode()).lower()


def _check_addresses_in(text: str, analyst: AnalystSettings) -> None:
    for candidate in _IPV4.findall(text):
        _check_address(".".join(str(int(part)) for part in candidate.split(".")), analyst)
    for candidate in _IPV6.findall(text):
        _check_address(candidate, analyst)


def _check_address(text: str, analyst: AnalystSettings) -> bool:
    """Return whether the text is an IP address. Raises `OutOfBoundsError` if it is private or the analyst's own."""
    try:
        outer = ip_address(text)
    except ValueError:
        return False
    for address in (outer, *_wrapped(outer)):
        if analyst.owns(str(address)):
            raise _own(f"{address} is in one of your own address ranges")
        if not address.is_global or address.is_multicast or getattr(address, "is_site_local", False):
            raise _private(f"{address} is a private or reserved address")
    return True


def _wrapped(address: IPv4Address | IPv6Address) -> list[IPv4Address]:
    if isinstance(address, IPv4Address):
        return []
    if any(address in wrapper for wrapper in _WRAPPERS):
        return [IPv4Address(address.packed[-4:])]
    return [address.sixtofour] if address.sixtofour else []


def _own_domains(analyst: AnalystSettings) -> list[str]:
    return [_in_ascii(domain.lower()) for domain in analyst.domains]


def _in_ascii(name: str) -> str:
    with suppress(UsageError):
        return http.canonical_host(name)
    return ".".join(map(_in_ascii, name.split("."))) if "." in name and not name.isascii() else name


def _own(fact: str) -> OutOfBoundsError:
    return OutOfBoundsError("own_indicator", f"{fact}, which is never sent to a lookup.")


def _private(fact: str) -> OutOfBoundsError:
    return OutOfBoundsError("private_indicator", f"{fact}, which is never sent to a lookup.")
