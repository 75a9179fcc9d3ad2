"""Convert a body that Outlook keeps as RTF to HTML. The RTF usually wraps the HTML that was sent (MS-OXRTFEX)."""

import html
import re
from dataclasses import dataclass, replace

from oxmsg.domain.encodings import encoding_from_codepage

_TOKEN = re.compile(
    r"(?P<bytes>(?:\\'[0-9a-fA-F]{2})+)|\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\(?P<symbol>.)"
    r"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_NOT_BODY = {"fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "pntext"}
_CHARACTERS = {"par": "\n", "line": "\n", "row": "\n", "tab": "\t", "cell": "\t", "lquote": "‘", "rquote": "’"}
_CHARACTERS |= {"ldblquote": "“", "rdblquote": "”", "bullet": "•", "endash": "–", "emdash": "—"}
_SYMBOLS = {"\\": "\\", "{": "{", "}": "}", "~": " ", "_": "-", "\n": "\n", "\r": "\n"}
# Control characters mark where a field's instruction begins, and where its result begins and ends.
_FIELD = re.compile("\x01([^\x01\x02]*)\x02([^\x01\x03]*)\x03")


@dataclass
class _Group:
    skipped: bool = False
    # Whether this is there only for readers of RTF, and was not in the HTML.
    added: bool = False
    # How many characters follow a Unicode character as its fallback for old readers.
    fallback_length: int = 1
    closing: str = ""


class _Reader:
    def __init__(self, encoding: str) -> None:
        self.pieces: list[str] = []
        self._encoding = encoding
        self._groups = [_Group()]
        self._to_drop = 0

    def take(self, token: re.Match[str]) -> None:
        group = self._groups[-1]
        if token["brace"] == "{":
            self._groups.append(replace(group, closing=""))
        elif token["brace"] and len(self._groups) > 1:
            self._write(group.closing)
            self._groups.pop()
        elif token["word"]:
            self._word(group, token["word"], int(token["number"] or 1))
        elif token["symbol"]:
            group.skipped |= token["symbol"] == "*"
            self._write(_SYMBOLS.get(token["symbol"], ""))
        elif not token["brace"]:
            data = token["text"].encode("latin-1") if token["text"] else bytes.fromhex(token[0].replace("\\'", ""))
            self._write(data[self._to_drop :].decode(self._encoding, "replace"))
        if token["word"] != "u":
            self._to_drop = 0

    def _word(self, group: _Group, word: str, number: int) -> None:
        if word == "htmltag":
            group.skipped = group.added = False
        elif word == "htmlrtf":
            group.added = bool(number)
        elif word == "fldinst":
            group.skipped = False
            self._write("\x01")
        elif word == "fldrslt":
            group.closing = "\x03"
            self._write("\x02")
        elif word == "uc":
            group.fallback_length = number
        elif word == "u":
            self._write(chr(number % 0x10000))
            self._to_drop = group.fallback_length
        else:
            group.skipped |= word in _NOT_BODY
            self._write(_CHARACTERS.get(word, ""))

    def _write(self, text: str) -> None:
        if not (self._groups[-1].skipped or self._groups[-1].added):
            self.pieces.append(text)


def as_html(rtf: bytes) -> str:
    source = rtf.decode("latin-1")
    page = re.search(r"\\ansicpg([1-9]\d*)", source[:200])
    reader = _Reader(encoding_from_codepage(int(page[1]) if page else 1252))
    for token in _TOKEN.finditer(source):
        reader.take(token)
    text = "".join(reader.pieces)
    if "\\fromhtml" not in source[:200]:
        text = _FIELD.sub(_field, html.escape(text, quote=False).replace("\n", "<br>"))
    return re.sub("[\0-\x03]", "", text)


def _field(found: re.Match[str]) -> str:
    link = re.search(r'HYPERLINK\s+"?([^"\s]+)', found[1])
    return f'<a href="{link[1]}">{found[2]}</a>' if link else found[2]
