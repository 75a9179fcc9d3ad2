"""Extract the text and links of an HTML body. Nothing is rendered or fetched."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

_UNSEEN = {"script", "style", "title"}
_BREAKS = {"p", "div", "tr", "li", "table", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "hr"}
_GAPS = {"br": "\n", "td": " ", "th": " "} | dict.fromkeys(_BREAKS, "\n\n")
# Browsers take these for the marks of a comment. This parser raises on the first, and reads past the others.
_COMMENTS = {"<![": "<!_[", "<!-->": "<!---->", "<!--->": "<!---->", "--!>": "-->"}
# Besides anchors: the attribute with the address, and what kind of link that makes.
_TARGETS = {
    "area": ("href", "link"),
    "v:roundrect": ("href", "link"),
    "form": ("action", "form"),
    "iframe": ("src", "frame"),
    "script": ("src", "script"),
    "img": ("src", "image"),
}


class HtmlBody(HTMLParser):
    """A parsed HTML body: its visible text, its links, and whether it has a script or asks for a password."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        # Each is a kind, a target, and the text shown for it.
        self.links: list[tuple[str, str, str]] = []
        self.asks_for_password = False
        self.has_script = False
        self._pieces: list[str] = []
        self._base = ""
        self._unseen = False
        self._anchor: tuple[str, int] | None = None
        for odd, plain in _COMMENTS.items():
            markup = markup.replace(odd, plain)
        self.feed(markup + "<br>")
        # What is never closed is taken as text: `close` would try it again from each `<`, in quadratic time.
        self._pieces.append(self.rawdata.removesuffix("<br>"))
        self._end_anchor()

    @property
    def text(self) -> str:
        return "".join(self._pieces).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Of two attributes with one name, a browser takes the first.
        values = {name: value or "" for name, value in reversed(attrs)}
        self._pieces.append(_GAPS.get(tag, ""))
        self._unseen = tag in _UNSEEN
        self.has_script |= tag == "script" or "onload" in values or "onerror" in values
        self.asks_for_password |= tag == "input" and values.get("type", "").lower() == "password"
        if tag == "a":
            self._end_anchor()
            self._anchor = values.get("href") or values.get("xlink:href", ""), len(self._pieces)
        elif tag == "base":
            self._base = self._base or values.get("href", "")
        elif tag == "meta" and values.get("http-equiv", "").lower() == "refresh":
            self._add("redirect", re.sub(r"(?i)^[\d.\s;,]*(?:url\s*=)?", "", values.get("content", "")).strip("'\" "))
        elif tag in _TARGETS:
            attribute, kind = _TARGETS[tag]
            self._add(kind, values.get(attribute, ""))

    def handle_endtag(self, tag: str) -> None:
        self._pieces.append(_GAPS.get(tag, ""))
        self._unseen = False
        if tag == "a":
            self._end_anchor()

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(re.sub(r"\s+", " ", data))

    def _end_anchor(self) -> None:
        if self._anchor:
            target, start = self._anchor
            self._add("link", target, " ".join("".join(self._pieces[start:]).split()))
        self._anchor = None

    def _add(self, kind: str, target: str, text: str = "") -> None:
        target = re.sub(r"[\t\r\n]", "", target).strip()
        carried = kind == "image" and target.lower().startswith(("cid:", "data:"))
        if target and not target.startswith("#") and not carried:
            with suppress(ValueError):
                target = urljoin(self._base, target)
            self.links.append((kind, target, text))
