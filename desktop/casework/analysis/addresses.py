"""Tell what kind of network an IP address belongs to."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_network

Address = IPv4Address | IPv6Address

# The standard library calls most of these private, and its lists differ between releases.
_RANGES = {
    "unspecified": "0.0.0.0/32 ::/128",
    "loopback": "127.0.0.0/8 ::1/128",
    "private": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7",
    "link-local": "169.254.0.0/16 fe80::/10",
    "carrier-grade NAT": "100.64.0.0/10",
    "documentation": "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20",
    "multicast": "224.0.0.0/4 ff00::/8",
    "broadcast": "255.255.255.255/32",
}
_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")
_NETWORKS = [(kind, ip_network(text)) for kind, texts in _RANGES.items() for text in texts.split()]


def without_port(text: str) -> str:
    """Return the address in `10.0.0.1:443` or `[::1]:443`. Any other text is returned unchanged."""
    return found[1] or found[2] if (found := _WITH_PORT.fullmatch(text)) else text


def unmapped(address: Address) -> Address:
    """Return the IPv4 address in one such as `::ffff:10.0.0.1`. Any other address is returned unchanged."""
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def classify(address: Address) -> str:
    """Return the kind of the address's range, such as "private", "loopback" or "public"."""
    address = unmapped(address)
    otherwise = "public" if address.is_global and not address.is_reserved else "reserved"
    return next((kind for kind, network in _NETWORKS if address in network), otherwise)


def is_outside(address: Address) -> bool:
    """Tell whether the address means a machine on the internet.

    The documentation ranges count, because exercises and redacted mail use them for such machines.
    """
    return classify(address) in ("public", "documentation")
