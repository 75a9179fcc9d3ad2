"""Look for a secret in places where a redaction cannot replace it, such as archives and encoded mail.

The bytes may be hostile. They are only read, within limits, and nothing is unpacked to disk.
"""

import binascii
import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from casework.store.redaction_mask import RedactionMask
from casework.system.compression import SEVEN_ZIP, STREAM_ERRORS, decompressing_opener, is_tar

_WINDOW = 4 * 2**20
_HEAD = 512
_MOST_DEPTH = 6
# An archive may unpack to the larger of these.
_ALWAYS_UNPACKED = 500 * 10**6
_LARGEST_RATIO = 250
_ZIP = b"PK\x03\x04"
# What the libraries raise for damage, encryption and methods that they lack.
_UNREADABLE = (*STREAM_ERRORS, ValueError, RuntimeError, zipfile.BadZipFile, tarfile.TarError)
# UTF-16 text and Windows event logs look binary, but hold their text as it is.
_PLAIN_STARTS = (b"\xff\xfe", b"\xfe\xff", b"ElfFile\0")
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
# The rest of a run of Base64, which may be wrapped, and may be inside JSON.
_BASE64_CONTINUATION = rb"(?:(?:\r?\n|\\r|\\n|\\/)[\w+/-]*)*"
_BASE64_RUN = re.compile(rb"[\w+/-]{20,}" + _BASE64_CONTINUATION)
# How gzip, ZIP, bzip2, xz and zstd begin in Base64.
_BASE64_ARCHIVE = re.compile(rb"(?:H4sI|UEsDB|Qlpo|/Td6WF|KLUv/)[\w+/-]*" + _BASE64_CONTINUATION)
_BASE64_BREAK = re.compile(rb"\\[rn]|[\r\n\\]")
_MAIL_PART = re.compile(rb"(?i)transfer-encoding:\s*base64[^\n]*\n(?:[^\r\n][^\n]*\n){0,50}\r?\n([A-Za-z0-9+/\s]+)")
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def is_checksummed(head: bytes) -> bool:
    """Return whether the bytes are the start of an archive, which could not be unpacked if a part were masked."""
    return head.startswith((_ZIP, SEVEN_ZIP)) or decompressing_opener(head) is not None


class _TooLargeError(Exception):
    """The search has read as much as it may."""


class RemainingSecretSearch:
    """Searches one source or output. Afterwards `found` says whether it holds the secret."""

    def __init__(self, mask: RedactionMask, size: int) -> None:
        self._mask = mask
        self._bytes_left = max(_ALWAYS_UNPACKED, _LARGEST_RATIO * size)
        self.found = False
        # Why the secret could be there though it was not found, or "" if all of the content was searched.
        self.unchecked_because = ""

    def run(self, stream: IO[bytes]) -> None:
        try:
            self._search(stream, 0)
        except _TooLargeError:
            self.unchecked_because = "it unpacks to more than the limit"

    def _search(self, content: Any, depth: int) -> None:
        if self.found:
            return
        if depth > _MOST_DEPTH:
            self.unchecked_because = "its archives are nested too deeply"
            return
        with self._noting_damage(), io.BufferedReader(content) as stream:
            head = stream.peek(_HEAD)[:_HEAD]
            if opener := decompressing_opener(head):
                self.found = self._mask.is_in(head)
                self._search(opener(stream), depth + 1)
            elif head.startswith(_ZIP):
                self._search_zip(stream, depth)
            elif is_tar(head):
                with tarfile.open(fileobj=stream, mode="r:") as archive:
                    for entry in archive:
                        self.found |= self._mask.is_in(entry.name.encode(errors="replace"))
                        if entry.isfile():
                            self._search(archive.extractfile(entry), depth + 1)
            else:
                self._search_file(stream, head, depth)

    def _search_zip(self, stream: IO[bytes], depth: int) -> None:
        # As bytes first, for its names and comments, and in case it is damaged.
        self.found = any(map(self._mask.is_in, self._windows(stream)))
        with zipfile.ZipFile(stream) as archive:
            for entry in archive.infolist():
                with self._noting_damage(), archive.open(entry) as member:
                    self._search(member, depth + 1)

    def _search_file(self, stream: IO[bytes], head: bytes, depth: int) -> None:
        if _is_opaque(head):
            self.unchecked_because = (
                "it has content that is not text, such as a PDF, a picture or another binary format"
            )
        for window in self._windows(stream):
            # Without its NULs, UTF-16 reads as ASCII.
            text = window.replace(b"\0", b"")
            self.found = self._mask.is_in(window) or any(map(self._mask.is_in, self._variants(text, head)))
            self._search_base64(text, depth)
            if self.found:
                return

    def _variants(self, text: bytes, head: bytes) -> Iterator[bytes]:
        """Yield variants that undo what can hide a secret: line wraps, quoted-printable, markup and Windows-1252."""
        yield text.translate(None, b" \t\r\n")
        if b"=" in text:
            yield (text := binascii.a2b_qp(text))
        if b"<" in head:
            yield re.sub(rb"<[^<>]*>", b"", text)
        if not self._mask.is_ascii:
            yield text.decode("cp1252", errors="replace").encode()

    def _search_base64(self, text: bytes, depth: int) -> None:
        for part in _MAIL_PART.findall(text):
            self._search(io.BytesIO(_decoded(b"".join(part.split()))), depth + 1)
        # Most other runs are not Base64 at all, so binary data from them is not reported as unchecked.
        self.found = self.found or self._mask.is_in(b"\n".join(map(_decoded, set(_BASE64_RUN.findall(text)))))
        for archive in filter(is_checksummed, map(_decoded, _BASE64_ARCHIVE.findall(text))):
            self._search(io.BytesIO(archive), depth + 1)

    def _windows(self, stream: IO[bytes]) -> Iterator[bytes]:
        """Yield the stream in parts that overlap by more than the longest occurrence of the secret."""
        tail, overlap = b"", max(_WINDOW // 16, 2 * self._mask.longest)
        while block := stream.read(_WINDOW):
            self._bytes_left -= len(block)
            if self._bytes_left < 0:
                raise _TooLargeError
            yield (window := tail + block)
            tail = window[-overlap:]

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except _UNREADABLE:
            self.unchecked_because = "a part of it is damaged, encrypted or packed by an unknown method"


def _is_opaque(head: bytes) -> bool:
    """Return whether a file has a format that can hold text in ways that are not searched."""
    if head.startswith(_PLAIN_STARTS):
        return False
    return head.lstrip().startswith((b"%PDF-", b"{\\rtf")) or head.translate(None, _CONTROL_BYTES) != head


def _decoded(run: bytes) -> bytes:
    characters = _BASE64_BREAK.sub(b"", run).translate(_FROM_URL_SAFE)
    # A single character left over does not hold a whole byte.
    return binascii.a2b_base64((characters[:-1] if len(characters) % 4 == 1 else characters) + b"==")
