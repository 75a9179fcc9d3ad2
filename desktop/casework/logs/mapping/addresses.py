"""Give addresses one spelling, and find the client behind a proxy."""

import re
from functools import lru_cache
from ipaddress import ip_address

from casework.analysis.addresses import is_outside, unmapped, without_port

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PLAIN = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}", re.ASCII)
# IIS writes a space as a plus sign.
_HOP = re.compile(r'[^,;\s+"]+')
# The standard header, Forwarded, puts `for=` before each hop, and has other parameters.
_NOT_A_HOP = re.compile(r"\b(?:for=|(?:by|host|proto)=[^,;]*)", re.IGNORECASE)


@lru_cache(maxsize=1 << 14)
def valid_address(text: str) -> str | None:
    """Return an address in its usual spelling, without a port or a zone, or None if the text is not an address."""
    if _PLAIN.fullmatch(text):
        return text
    try:
        # Java writes a slash before an address.
        return str(unmapped(ip_address(without_port(text.strip().removeprefix("/")).partition("%")[0])))
    except ValueError:
        return None


@lru_cache(maxsize=1 << 14)
def forwarded_client(peer: str | None, header: str) -> str | None:
    """Return the client that a forwarded header names, or None if the header is not to be believed.

    Anyone can send the header, so it is believed only from a peer inside the network. Each proxy adds its own peer at
    the end, so it is read from the end, to the first outside address. What lies before that, or before a hop that is
    no address, the client may have written.
    """
    if peer and is_outside(ip_address(peer)):
        return None
    inside = None
    for hop in reversed(_HOP.findall(_NOT_A_HOP.sub("", header))):
        if not (address := valid_address(hop)):
            break
        if is_outside(ip_address(address)):
            return address
        # A client that claims to be the server itself is trying to pass a check of its address.
        if address != peer and not ip_address(address).is_loopback:
            inside = inside or address
    return inside
