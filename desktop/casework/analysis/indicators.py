"""Find addresses, domains, URLs, e-mail addresses, hashes and CVE ids in text, and normalise their format."""

import ipaddress
import re
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING

import re2
from msgspec import Struct

from casework.records.urls import defanged_url, split_origin
from casework.system.home import resource_table

if TYPE_CHECKING:
    import tldextract


class IndicatorKind(StrEnum):
    """The kinds of indicator that can be found in text."""

    URL = "url"
    EMAIL = "email"
    IP = "ip"
    CVE = "cve"
    HASH = "hash"
    DOMAIN = "domain"


class Indicator(Struct, frozen=True):
    """An indicator in a text. `value` is the normalised form of `text[start:end]`."""

    kind: IndicatorKind
    value: str
    start: int
    end: int


_DOT = r"(?:\.|[\[({](?:\.|dot)[\])}])"
_OCTETS = rf"[0-9]{{1,3}}(?:{_DOT}[0-9]{{1,3}}){{3}}"
_HOST = rf"(?:[^\W_](?:[\w-]{{0,61}}[^\W_])?{_DOT}){{1,20}}[^\W\d_][^\W_-]*(?:--[a-z0-9-]+)?"
_CANDIDATE = re.compile(
    rf"""(?<![^\W_])(?:
      (?P<url>(?:h(?:tt|xx)ps?|f[tx]p)(?:://|\[:\]//|\[://\])(?:[^\s<>"'`|*\[\]“”’]|\[(?:[.:0-9a-f]*[.:][0-9a-f]*|dot)\])+)
    | (?P<email>[^\W_][\w.+%-]{{0,63}}(?:@|[\[(](?:@|at)[\])]){_HOST})
    | (?<![0-9]\.)(?P<ip>{_OCTETS}(?!{_DOT}[0-9])
        | (?<![0-9a-f:]:)(?:[0-9a-f]{{0,4}}:){{2,7}}(?:{_OCTETS}|[0-9a-f]{{1,4}}|(?<=::))(?!:[0-9a-f]))
    | (?P<cve>cve[-‑–][0-9]{{4}}[-‑–][0-9]{{4,7}})
    | (?P<hash>[0-9a-f]{{128}}|[0-9a-f]{{64}}|[0-9a-f]{{40}}|[0-9a-f]{{32}})
    | (?P<domain>{_HOST})
    )(?![^\W_])""",
    re.IGNORECASE | re.VERBOSE,
)
_FANGS = re.compile(r"(?i)[\[({](\.|dot|@|at|:|://)[\])}]|\b(hxxps?|fxp)\b")
# RE2 is many times quicker at finding that a large text has no match.
_ANY_FANG = re2.compile(_FANGS.pattern.encode())
_PLAIN = {"dot": ".", "at": "@", "hxxp": "http", "hxxps": "https", "fxp": "ftp"}


def refang(text: str) -> str:
    """Undo defanging, so that `hxxp://evil[.]com` becomes `http://evil.com`."""
    if not _ANY_FANG.search(text.encode(errors="replace")):
        return text
    return _FANGS.sub(lambda found: _PLAIN.get(mark := (found[1] or found[2]).lower(), mark), text)


def defang(text: str) -> str:
    """Defang each indicator, so that `http://evil.com/a.js` becomes `hxxp://evil[.]com/a.js`. `refang` undoes it."""
    pieces, done = [], 0
    for each in find(text):
        pieces += [text[done : each.start], _defanged(refang(text[each.start : each.end]), each.kind)]
        done = each.end
    return "".join([*pieces, text[done:]])


def registered_domain(host: str) -> str:
    """Return the part of a host name that one owner holds, such as `example.co.uk` or `someone.github.io`."""
    host = host.lower().rstrip(".")
    parts = suffixes()(host, include_psl_private_domains=True)
    if parts.suffix:
        return parts.top_domain_under_public_suffix or host
    return _address(host) or ".".join(host.split(".")[-2:])


def find(text: str) -> list[Indicator]:
    """Return the indicators in text order. They do not overlap, so the host of a URL is not listed again."""
    found = []
    for match in _CANDIDATE.finditer(text):
        kind = IndicatorKind(match.lastgroup or "")
        written = _without_closing_marks(match[0]) if kind is IndicatorKind.URL else match[0]
        if value := _normal(kind, written):
            found.append(Indicator(kind, value, match.start(), match.start() + len(written)))
    return found


def parse(text: str) -> Indicator | None:
    """Return the indicator if the whole text is one, or else None."""
    text = text.strip()
    return next((each for each in find(text) if (each.start, each.end) == (0, len(text))), None)


def is_file_name(name: str) -> bool:
    return "." in name and name.rpartition(".")[2].lower() in _listed("extensions")


def _defanged(plain: str, kind: IndicatorKind) -> str:
    if kind is IndicatorKind.URL:
        return defanged_url(plain)
    if kind is IndicatorKind.IP and "." not in plain:
        return plain.replace(":", "[:]")
    return plain.replace(".", "[.]").replace("@", "[@]")


def _normal(kind: IndicatorKind, written: str) -> str | None:
    plain = refang(written)
    match kind:
        case IndicatorKind.URL:
            parts = split_origin(plain)
            return parts[0].lower() + parts[1] if parts else None
        case IndicatorKind.IP:
            return _address(plain)
        case IndicatorKind.CVE:
            return re.sub("[‑–]", "-", plain.upper())
        case IndicatorKind.DOMAIN if plain == written and (is_file_name(plain) or not _has_suffix(plain.lower())):
            return None
    return plain.lower()


def _address(text: str) -> str | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        return str(address.ipv4_mapped)
    # With no digit it is more likely a scope operator, as in `Add::Face`.
    return str(address) if any(map(str.isdigit, text)) else None


def _without_closing_marks(url: str) -> str:
    url = url.rstrip(".,;:!?")
    while url.endswith(")") and url.count(")") > url.count("("):
        url = url[:-1].rstrip(".,;:!?")
    return url


def _has_suffix(name: str) -> bool:
    return name.rpartition(".")[2] in _listed("private_suffixes") or bool(suffixes()(name).suffix)


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(resource_table("claims/formats.toml")[name].split())


@cache
def suffixes() -> "tldextract.TLDExtract":
    import tldextract

    # The bundled list only: no request, and no cache on disk.
    return tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
