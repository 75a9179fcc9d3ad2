"""Check the indicator of a lookup, and convert it to the one format that is sent."""

import re
from collections.abc import Collection
from contextlib import suppress
from enum import StrEnum
from ipaddress import ip_address
from urllib.parse import urlsplit

from casework.analysis.indicators import refang
from casework.integrations.intel import private_indicators
from casework.records.errors import UsageError
from casework.records.settings import AnalystSettings
from casework.system import http


class LookupKind(StrEnum):
    """The kinds of indicator that can be looked up. Each value is the phrase that messages use."""

    IP = "an IP address"
    DOMAIN = "a domain"
    URL = "a URL"
    MD5 = "an MD5"
    SHA1 = "a SHA-1"
    SHA256 = "a SHA-256"


HOSTS = (LookupKind.IP, LookupKind.DOMAIN)
HASHES = (LookupKind.MD5, LookupKind.SHA1, LookupKind.SHA256)

_BY_LENGTH = {32: LookupKind.MD5, 40: LookupKind.SHA1, 64: LookupKind.SHA256}
_HEX = re.compile(r"[0-9A-Fa-f]+")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_RANGE = re.compile(r"[0-9.]+/[0-9]{1,2}|[0-9A-Fa-f:]*:[0-9A-Fa-f:]*/[0-9]{1,3}")
_LONGEST_NAME = 253


def kind_of(subject: str) -> LookupKind:
    if _SCHEME.match(subject):
        return LookupKind.URL
    with suppress(ValueError):
        ip_address(subject)
        return LookupKind.IP
    return _BY_LENGTH[len(subject)] if _HEX.fullmatch(subject) else LookupKind.DOMAIN


def checked_indicator(typed: str, takes: Collection[LookupKind], analyst: AnalystSettings) -> str:
    """Return an indicator as it will be sent.

    An e-mail address is reduced to its host, and so is a URL if the lookup takes no URLs. Raises `UsageError` if the
    indicator is invalid, or `OutOfBoundsError` if it is private or the analyst's own.
    """
    if len(typed) > http.LONGEST_URL:
        raise UsageError(f"The indicator is longer than the limit of {http.LONGEST_URL:,} characters.")
    text = refang(typed.strip())
    if not text or " " in text or not text.isprintable():
        raise UsageError("Give one indicator, with no space or hidden character in it.")
    if not _HEX.fullmatch(text):
        subject = _host_or_url(text, analyst, whole=LookupKind.URL in takes)
    elif len(text) in _BY_LENGTH:
        subject = text.lower()
    else:
        raise UsageError("A hash has 32, 40 or 64 digits: MD5, SHA-1 or SHA-256.")
    if kind_of(subject) not in takes:
        raise UsageError(f"This lookup takes {' or '.join(takes)}, and that is {kind_of(subject)}.")
    return subject


def _host_or_url(text: str, analyst: AnalystSettings, *, whole: bool) -> str:
    bare = text if _SCHEME.match(text) else f"//{text}"
    try:
        # An IPv6 address comes without brackets, unless it has a port.
        is_bare_address = not _SCHEME.match(text) and text.count(":") > 1 and not re.search(r"[\[@?]", text)
        written_host = text.partition("/")[0] if is_bare_address else urlsplit(bare).hostname or ""
        host = http.canonical_host(
            private_indicators.plain(written_host.partition("%")[0] if ":" in written_host else written_host)
        )
    except (ValueError, UsageError):
        private_indicators.check_text(text, analyst)
        raise UsageError("That is not an IP address in its usual form, a domain, a URL or a hash.") from None
    private_indicators.check_host(host, analyst)
    as_host = rf"(?i)(?<![^/@\[]){re.escape(written_host)}(?![^:/?#\]])"
    private_indicators.check_text(re.sub(as_host, "/", text, count=1), analyst)
    if _RANGE.fullmatch(text):
        raise UsageError("Give one address, and not a range.")
    if len(host) > _LONGEST_NAME:
        raise UsageError(f"A domain has at most {_LONGEST_NAME} characters.")
    if whole and "/" in text:
        return text if _SCHEME.match(text) else f"http://{text}"
    return host
