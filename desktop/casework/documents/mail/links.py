"""Find a message's links, the hosts that they lead to, and the hosts that they appear to lead to."""

import re
import socket
import unicodedata
from contextlib import suppress
from urllib.parse import unquote

from msgspec import Struct

from casework.analysis import indicators
from casework.analysis.indicators import IndicatorKind
from casework.documents.mail.markup import HtmlBody
from casework.documents.mail.rewritten_links import unwrap

# As a browser reads it: a backslash is a slash, any number of them will do, and the host follows the last `@`.
_AUTHORITY = re.compile(
    r"(?i)(?:(?:https?|ftp):[/\\]*|(?:[a-z][\w+.-]*:)?[/\\]{2})(?:(?P<user>[^/\\?#]*)@)?"
    r"(?:\[(?P<v6>[^\]]*)\]|(?P<host>[^/\\?#:]*))"
)
_NUMERIC = re.compile(r"[0-9][0-9a-fx.]*")


class MailLink(Struct, frozen=True):
    """A link in a message or an attachment, with any gateway's rewriting undone."""

    kind: str
    text: str
    target: str
    # "body", or the name of the attachment.
    found_in: str
    wrapped_by: tuple[str, ...]

    @property
    def host(self) -> str | None:
        return host_of(self.target)

    @property
    def user(self) -> str | None:
        """Return the text before an `@` in the address, which a reader may mistake for the host."""
        return found["user"] if (found := _AUTHORITY.match(self.target)) else None

    @property
    def shown_host(self) -> str | None:
        """Return the host that the link's text names, if the text is an address or holds a whole URL."""
        text = "".join(c for c in self.text if unicodedata.category(c) != "Cf").strip("<>[]() .")
        for found in indicators.find(text):
            if found.kind is IndicatorKind.URL:
                return host_of(unwrap(found.value)[0])
            if found.kind is IndicatorKind.DOMAIN and found.start == 0 and " " not in text:
                return host_of(f"//{found.value}")
        return None


def link(kind: str, target: str, text: str, found_in: str) -> MailLink:
    inner, layers = unwrap(target)
    return MailLink(kind, text, inner, found_in, tuple(layers))


def in_page(page: HtmlBody, found_in: str) -> list[MailLink]:
    return [link(kind, target, text, found_in) for kind, target, text in page.links]


def in_text(text: str, found_in: str) -> list[MailLink]:
    # `indicators.find` would end a URL at `*`, and Proofpoint's links hold that character.
    targets = re.findall(r"(?i)\b(?:https?|ftp)://[^\s<>\"“”]+", text)
    return [link("link", _trimmed(target), "", found_in) for target in targets]


def host_of(url: str) -> str | None:
    """Return a URL's host, or None.

    It is in ASCII, so that a character of another script cannot look like a Latin one.
    """
    if not (found := _AUTHORITY.match(url)):
        return None
    host = unquote(found["v6"] or found["host"] or "").lower().rstrip(".")
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    if _NUMERIC.fullmatch(host):
        # A browser takes `0xcb.0.113.7` and `3405803783` for addresses. This call only parses.
        with suppress(OSError):
            host = socket.inet_ntoa(socket.inet_aton(host))
    return host or None


def _trimmed(url: str) -> str:
    """Return a URL without the punctuation of the sentence around it."""
    # The semicolon that closes a Proofpoint link is part of it.
    core = url if url.endswith("__;") else url.rstrip(".,;:!?'*)]")
    return core + ")" * min(core.count("(") - core.count(")"), url[len(core) :].count(")"))
