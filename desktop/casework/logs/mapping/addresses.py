"""Give addresses one spelling, and find the client behind a proxy."""

import re
from functools import lru_cache
from ipaddress import ip_address

from casework.analysis.addresses import is_outside, unmapped, without_port

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PLAIN = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}", re.ASCII)
_HOP_SEPARATOR = re.compile(r"[,;\s+]+")


@lru_cache(maxsize=1 << 14)
def valid_address(text: str) -> str | None:
    """Return an address in its usual spelling, without a port or a zone, or None if the text is not an address."""
    if _PLAIN.fullmatch(text):
        return text
    try:
        return str(unmapped(ip_address(without_port(text.strip()).partition("%")[0])))
    except ValueError:
        return None


@lru_cache(maxsize=1 << 14)
def forwarded_client(peer: str | None, header: str) -> str | None:
    """Return the client that a forwarded header names, or None if the header is not to be believed.

    Anyone can send the header, so it is believed only from a peer inside the network. Each proxy adds its own peer at
    the end, so the last outside address is the one that no client could have forged.
    """
    if peer and is_outside(ip_address(peer)):
        return None
    hops = [valid_address(hop.removeprefix("for=").strip('"')) for hop in _HOP_SEPARATOR.split(header)]
    addresses = [hop for hop in hops if hop]
    outside = [hop for hop in addresses if is_outside(ip_address(hop))]
    client = outside[-1] if outside else addresses[-1] if addresses else None
    return client if client != peer else None
