"""List the ways in which a secret can be written. Masking and redaction both look for exactly these.

A secret is first put in each of its encodings. In any of those, each character that is not an ASCII letter or digit may
then be escaped in any of several ways, because every program escapes a different set.
"""

import base64
import html
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import groupby
from urllib.parse import quote_plus

# The character encodings of the bytes that hold an encoded secret, or that Base64 or hex was made from.
CHARSETS = ("utf-8", "utf-16-le", "utf-16-be")
_NEVER_ESCAPED = re.compile("[A-Za-z0-9]+")


def _as_json(text: str) -> str:
    return json.dumps(text)[1:-1]


def _as_php_json(text: str) -> str:
    return _as_json(text).replace("/", "\\/")


def _as_percent(text: str) -> str:
    return f"%{text.encode().hex('%')}"


def _as_upper_percent(text: str) -> str:
    return _as_percent(text).upper()


def _as_unicode_escapes(text: str) -> str:
    return "\\u" + text.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")


def _as_upper_unicode_escapes(text: str) -> str:
    return _as_unicode_escapes(text).upper().replace("U", "u")


# These can be applied to letters and digits too.
_FULL_ESCAPES = (_as_percent, _as_upper_percent, _as_unicode_escapes, _as_upper_unicode_escapes)
_ESCAPES: tuple[Callable[[str], str], ...] = (
    str,
    *_FULL_ESCAPES,
    _as_json,
    _as_php_json,
    quote_plus,
    html.escape,
    lambda character: "&apos;" if character == "'" else character,
    lambda character: f"&#{ord(character)};",
    lambda character: f"&#x{ord(character):x};",
    lambda character: f"&#x{ord(character):X};",
)


class EncodedSecret:
    """One encoding of a secret, with every way of escaping its characters."""

    def __init__(self, text: str, *, escaped: bool = False) -> None:
        """Set `escaped` if every character of the secret is already escaped, so that only this text matches."""
        self.text, self._escaped = text, escaped
        # Every match holds this, so data without it need not be searched.
        self.anchor: str = text if escaped else max(_NEVER_ESCAPED.findall(text), key=len, default="")
        self._parts = ((text,),) if escaped else tuple(_parts(text))
        # The most characters that a match can have.
        self.longest = sum(len(ways[0]) for ways in self._parts)
        self._byte_patterns: dict[str, re.Pattern[bytes]] = {}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._expression(str))

    @cached_property
    def uniformly_escaped(self) -> frozenset[str]:
        """Return the matches that use one way of escaping throughout. A caller can search for parts of these."""
        if self._escaped:
            return frozenset([self.text])
        special = {character for character in set(self.text) if not _NEVER_ESCAPED.match(character)}
        return frozenset(
            self.text.translate({ord(character): escape(character) for character in special})
            for escape in (str, _as_json, _as_php_json, quote_plus, *_FULL_ESCAPES)
        )

    def byte_pattern(self, charset: str) -> re.Pattern[bytes]:
        if charset not in self._byte_patterns:
            expression = self._expression(lambda way: way.encode(charset).decode("latin-1"))
            self._byte_patterns[charset] = re.compile(expression.encode("latin-1"))
        return self._byte_patterns[charset]

    def _expression(self, stored: Callable[[str], str]) -> str:
        return "".join(f"(?:{'|'.join(re.escape(stored(way)) for way in ways)})" for ways in self._parts)


def encodings_of(secret: str) -> Iterator[EncodedSecret]:
    """Yield the secret in each encoding, in an order that is the same for every secret."""
    yield EncodedSecret(secret)
    yield from (EncodedSecret(escape(secret), escaped=True) for escape in _FULL_ESCAPES)
    for data in (secret.encode(charset) for charset in CHARSETS):
        yield from map(EncodedSecret, (data.hex(), data.hex().upper()))
        # Base64 works on three bytes at a time, so its letters depend on how many bytes come before the secret.
        for before in range(3):
            # The letters at each end that also depend on a neighbouring byte are left out.
            own = slice((8 * before + 5) // 6, 8 * (before + len(data)) // 6)
            for encode in (base64.b64encode, base64.urlsafe_b64encode):
                yield EncodedSecret(encode(bytes(before) + data).decode()[own])


def _parts(text: str) -> Iterator[tuple[str, ...]]:
    """Split a text into parts, each given as the ways to write it, the longest first."""
    for index, piece in enumerate(re.split(f"({_NEVER_ESCAPED.pattern})", text)):
        if index % 2:
            yield (piece,)
            continue
        # A run of one character is one part. Otherwise a row of backslashes would take exponential time to match.
        for character, run in groupby(piece):
            count = len(list(run))
            yield tuple(way * count for way in _ways(character))


@cache
def _ways(character: str) -> list[str]:
    ways = {escape(character) for escape in _ESCAPES}
    # JSON is often quoted inside JSON, and a URL inside a URL.
    ways |= {again for way in ways for again in (_as_json(way), _as_php_json(way), way.replace("%", "%25"))}
    return sorted(ways, key=lambda way: (-len(way), way))
