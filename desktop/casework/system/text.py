"""Bytes into text: by the byte-order mark where there is one, otherwise UTF-8 or a named encoding.

A line ends at a line feed, as for grep and sed, so that line numbers agree with theirs.
"""

import hashlib
from collections.abc import Iterable, Iterator

import webencodings
from msgspec import Struct

from casework.records.errors import FileError, ToolError

LONGEST_LINE = 256 * 10**6


def decode(data: bytes, errors: str = "replace") -> str:
    text: str = webencodings.decode(data, "utf-8", errors)[0]
    return text


def encoding_named(label: str) -> str:
    """Its one name. Raises `ToolError`."""
    if (known := webencodings.lookup(label)) is None:
        raise ToolError(f"{label} is not an encoding. Use a name such as utf-8, utf-16le or windows-1252.")
    return str(known.name)


def line_ends(data: bytes) -> int:
    return occurrences(b"\n", data)


def occurrences(byte: bytes, data: bytes) -> int:
    """Several times quicker than `count`, which looks at a byte at a time where this leaps to the next."""
    return len(data) - len(data.replace(byte, b""))


def whole_lines(chunks: Iterable[bytes], encoding: str = "utf-8") -> Iterator[str]:
    """Regroup bytes into blocks of text in which every line, the last too, ends in a bare line feed."""
    pending: list[str] = []
    waiting = 0
    for text in webencodings.iter_decode(chunks, encoding)[0]:
        cut = text.rfind("\n") + 1
        if cut:
            yield _bare("".join([*pending, text[:cut]]))
            pending, waiting = [], 0
        pending.append(text[cut:])
        waiting += len(text) - cut
        if waiting > LONGEST_LINE:
            raise FileError(f"One line is longer than the limit of {LONGEST_LINE:,} characters.")
    if waiting:
        yield _bare("".join([*pending, "\n"]))


class TextLine(Struct, frozen=True):
    number: int
    text: str
    # Whether the line goes on beyond `text`.
    cut: bool = False


def lines_from(chunks: Iterable[bytes], first: int = 1, width: int = LONGEST_LINE) -> Iterator[TextLine]:
    """Lines from number `first` on, each cut to `width`. Memory stays bounded whatever the bytes hold."""
    number, begun, over = 1, "", False
    for text in webencodings.iter_decode(chunks, "utf-8")[0]:
        if number < first and number + (ends := text.count("\n")) < first:
            number += ends
            continue
        *ended, rest = text.split("\n")
        for piece in ended:
            if number >= first and not over:
                line = (begun + piece).removesuffix("\r")
                yield TextLine(number, line[:width], len(line) > width)
            number, begun, over = number + 1, "", False
        if number >= first and not over:
            begun += rest
            if over := len(begun) > width + 1:
                yield TextLine(number, begun[:width], cut=True)
    if begun and not over:
        yield TextLine(number, begun[:width], len(begun) > width)


class StreamDigest:
    """The hash, size and line count of the bytes that pass through."""

    def __init__(self) -> None:
        self.size = 0
        self._hash = hashlib.sha256()
        self._decoder = webencodings.IncrementalDecoder("latin1")
        self._ends = 0
        self._open_line = False

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._hash.update(chunk)
        self._count(chunk)

    def passing(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.add(chunk)
            yield chunk

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    @property
    def lines(self) -> int:
        self._count(b"", final=True)
        return self._ends + self._open_line

    def _count(self, chunk: bytes, *, final: bool = False) -> None:
        # Only in UTF-16 can the byte 0x0A be part of another character; the rest need no decoding.
        encoding = self._decoder.encoding
        if encoding and not encoding.name.startswith("utf-16"):
            if chunk:
                self._ends += line_ends(chunk)
                self._open_line = not chunk.endswith(b"\n")
        elif text := self._decoder.decode(chunk, final):
            self._ends += text.count("\n")
            self._open_line = not text.endswith("\n")


def _bare(text: str) -> str:
    return text.replace("\r\n", "\n") if "\r" in text else text
