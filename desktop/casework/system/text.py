"""Decode bytes into text: by the byte-order mark if there is one, and otherwise as UTF-8 or a named encoding.

A line ends at a line feed, as it does for grep and sed, so that line numbers agree with theirs.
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
    """Return the standard name of an encoding. Raises `ToolError` if the label is not known."""
    if (known := webencodings.lookup(label)) is None:
        raise ToolError(f"{label} is not an encoding. Use a name such as utf-8, utf-16le or windows-1252.")
    return str(known.name)


def line_ends(data: bytes) -> int:
    return occurrences(b"\n", data)


def occurrences(byte: bytes, data: bytes) -> int:
    """Count a byte. This is several times faster than `count`, because `replace` skips ahead to each match."""
    return len(data) - len(data.replace(byte, b""))


def whole_lines(chunks: Iterable[bytes], encoding: str = "utf-8") -> Iterator[str]:
    """Yield blocks of text in which every line, including the last, ends in a line feed with no carriage return.

    Raises `FileError` if a line is longer than `LONGEST_LINE`.
    """
    pending: list[str] = []
    pending_length = 0
    for text in webencodings.iter_decode(chunks, encoding or "utf-8")[0]:
        cut = text.rfind("\n") + 1
        if cut:
            yield _without_carriage_returns("".join([*pending, text[:cut]]))
            pending, pending_length = [], 0
        pending.append(text[cut:])
        pending_length += len(text) - cut
        if pending_length > LONGEST_LINE:
            raise FileError(f"One line is longer than the limit of {LONGEST_LINE:,} characters.")
    if pending_length:
        yield _without_carriage_returns("".join([*pending, "\n"]))


class TextLine(Struct, frozen=True):
    """One line of text without its line end. Lines are numbered from 1."""

    number: int
    text: str
    # Whether the line goes on beyond `text`.
    cut: bool = False


def lines_from(chunks: Iterable[bytes], first: int = 1, width: int = LONGEST_LINE) -> Iterator[TextLine]:
    """Yield the lines from number `first` on, each cut to `width`. Memory use is bounded for any input."""
    number, line_start, too_long = 1, "", False
    for text in webencodings.iter_decode(chunks, "utf-8")[0]:
        if number < first and number + (ends := text.count("\n")) < first:
            number += ends
            continue
        *ended, rest = text.split("\n")
        for piece in ended:
            if number >= first and not too_long:
                line = (line_start + piece).removesuffix("\r")
                yield TextLine(number, line[:width], len(line) > width)
            number, line_start, too_long = number + 1, "", False
        if number >= first and not too_long:
            line_start += rest
            if too_long := len(line_start) > width + 1:
                yield TextLine(number, line_start[:width], cut=True)
    if line_start and not too_long:
        yield TextLine(number, line_start[:width], len(line_start) > width)


class StreamDigest:
    """Computes the hash, size and line count of bytes that arrive in chunks."""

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
        """Yield the chunks unchanged, adding each one to the digest."""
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


def _without_carriage_returns(text: str) -> str:
    return text.replace("\r\n", "\n") if "\r" in text else text
