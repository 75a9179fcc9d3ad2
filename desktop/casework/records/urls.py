"""Split a URL, and defang it so that it cannot become a link."""

import re

_ORIGIN_AND_REST = re.compile(r"([^/]*//[^/?#]*)(.*)", re.DOTALL)
_INNER_URL = re.compile(r"(?i)(?<![^\W_])(https?|ftp)://([^/?#&]*)")
_DEFANGED_SCHEMES = {"http": "hxxp", "https": "hxxps", "ftp": "fxp"}


def split_origin(url: str) -> tuple[str, str] | None:
    """Split a URL into its scheme with the host, and the rest. Return None if it has no such form."""
    parts = _ORIGIN_AND_REST.fullmatch(url)
    return (parts[1], parts[2]) if parts else None


def defanged_url(url: str) -> str:
    """Return the URL in a form that is not a link, as in hxxps://example[.]org/path."""
    origin, rest = split_origin(url) or (url, "")
    scheme, mark, host = origin.rpartition("://")
    # A path can hold a second address, as a redirect's does.
    rest = _INNER_URL.sub(lambda inner: defanged_url(inner[0]), rest)
    return f"{_DEFANGED_SCHEMES.get(scheme.lower(), scheme)}{mark}{host.replace('.', '[.]')}{rest}"
