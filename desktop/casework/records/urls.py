"""A URL's two halves, and its spelling where it must not become a link."""

import re

_HALVES = re.compile(r"([^/]*//[^/?#]*)(.*)", re.DOTALL)
_WITHIN = re.compile(r"(?i)(?<![^\W_])(https?|ftp)://([^/?#&]*)")
_BLUNT = {"http": "hxxp", "https": "hxxps", "ftp": "fxp"}


def halves(url: str) -> tuple[str, str] | None:
    """The scheme with the host, and all that follows them."""
    parts = _HALVES.fullmatch(url)
    return (parts[1], parts[2]) if parts else None


def defanged_url(url: str) -> str:
    origin, rest = halves(url) or (url, "")
    scheme, mark, host = origin.rpartition("://")
    # A path can hold a second address, as a redirect's does.
    rest = _WITHIN.sub(lambda within: defanged_url(within[0]), rest)
    return f"{_BLUNT.get(scheme.lower(), scheme)}{mark}{host.replace('.', '[.]')}{rest}"
