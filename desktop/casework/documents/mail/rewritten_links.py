"""Restore the links that mail gateways rewrite, without contacting the gateway."""

import base64
import re
import string
from collections.abc import Callable
from urllib.parse import unquote

_MOST_LAYERS = 10
_RUN_LENGTHS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"
_PROOFPOINT = r"https?://urldefense(?:\.proofpoint)?\.(?:com|us)"
_SAFELINKS = r"https?://(?:[\w-]+\.)*safelinks\.protection\.(?:outlook\.com|office365\.us|outlook\.cn)"


def _version_2(found: re.Match[str]) -> str:
    return unquote(found[1].replace("-", "%").replace("_", "/"))


def _version_3(found: re.Match[str]) -> str:
    """Return the address in a Proofpoint v3 link.

    Each `*` stands for one character of the base64 at the end, and `**X` for a run of its bytes.
    """
    taken_out = base64.urlsafe_b64decode(found[2] + "==")
    restored, used = bytearray(), 0
    for token in re.findall(r"\*\*[A-Za-z0-9_-]|\*|[^*]+", found[1]):
        if token[0] != "*":
            restored += token.encode()
            continue
        count = _RUN_LENGTHS.index(token[2]) + 2 if token != "*" else 1
        if used + count > len(taken_out):
            raise ValueError("the link was cut short")
        restored += taken_out[used : used + count]
        used += count
    return re.sub(r"(?i)^(https?:/)(?!/)", r"\1/", restored.decode())


_WRAPPERS: list[tuple[str, str, Callable[[re.Match[str]], str]]] = [
    ("SafeLinks", rf"{_SAFELINKS}/[^?#]*\?(?:[^#]*?&)??url=([^&#]+)", lambda found: unquote(found[1])),
    ("Proofpoint v1", rf"{_PROOFPOINT}/v1/url\?(?:[^#]*?&)??u=([^&#]+)", lambda found: unquote(found[1])),
    ("Proofpoint v2", rf"{_PROOFPOINT}/v2/url\?(?:[^#]*?&)??u=([^&#]+)", _version_2),
    ("Proofpoint v3", rf"{_PROOFPOINT}/v3/__(.+)__;([\w-]*)", _version_3),
]


def unwrap(url: str) -> tuple[str, list[str]]:
    """Return the original address, and the names of its wrappers from the outside in.

    A broken wrapper is left as it is.
    """
    layers: list[str] = []
    while len(layers) < _MOST_LAYERS and (inner := _unwrap_once(url)):
        layers.append(inner[0])
        url = inner[1]
    return url, layers


def _unwrap_once(url: str) -> tuple[str, str] | None:
    for name, pattern, restore in _WRAPPERS:
        if found := re.match(pattern, url, re.IGNORECASE):
            try:
                return name, restore(found)
            except ValueError:
                return None
    return None
