"""Replace a redacted secret with a mask, in each of the secret's encodings.

A mask has as many characters and bytes as the text that it hides. Sizes, line numbers, the positions of claims and the
offsets inside binary files therefore stay correct.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, repeat

from casework.records.errors import UsageError
from casework.system.secret_encodings import CHARSETS, EncodedSecret, encodings_of

SHORTEST = 8
LONGEST = 20_000
MASK_WORD = "REDACTED"
# The replacement for a character outside ASCII, by its number of bytes in UTF-8.
_WIDE_FILLERS = {2: "·", 3: "█", 4: "\U0001f512"}
# Titles and errors are cut to length, which can leave the start of a secret before an ellipsis.
_LONGEST_PREFIX = 1000


class RedactionMask:
    """Finds and replaces one secret. Raises `UsageError` if the secret is too short, too long or itself a mask."""

    def __init__(self, secret: str) -> None:
        whole = secret.strip().replace("\r\n", "\n")
        if not SHORTEST <= len(whole) <= LONGEST:
            raise UsageError(f"A secret to redact must have from {SHORTEST} to {LONGEST:,} characters.")
        # A preview numbers its lines, so each line of a long key has to be found by itself too.
        lines = {line.strip() for line in whole.split("\n") if len(line.strip()) >= SHORTEST}
        found = {line: EncodedSecret(line) for line in lines}
        self._masks: dict[str, str] = {}
        for text in {whole, whole.replace("\n", "\r\n")}:
            # The mask is encoded as the secret was, so that Base64 or hex around it still decodes.
            for encoded, mask in zip(encodings_of(text), encodings_of(_masked(text)), strict=True):
                found[encoded.text] = encoded
                self._masks.setdefault(encoded.text, mask.text)
        if any(text == _masked(text) for text in (whole, *lines)):
            raise UsageError("That text is what a redaction leaves behind.")
        encodings = sorted(found.values(), key=lambda each: (-len(each.text), each.text))
        self._searches = [(each.anchor.encode(charset), each, charset) for each in encodings for charset in CHARSETS]
        self._needs_nul = any(character.isascii() for character in whole)
        self._start = whole[:SHORTEST].encode()
        self._prefixes = [whole[:length] for length in reversed(range(SHORTEST, min(len(whole), _LONGEST_PREFIX)))]
        self.is_ascii = whole.isascii()
        # The most bytes that one occurrence can have.
        self.longest = 2 * max(each.longest for each in encodings)

    def is_in(self, data: bytes) -> bool:
        return any(encoded.byte_pattern(charset).search(data) for encoded, charset in self._candidates(data))

    def over_bytes(self, data: bytes) -> bytes:
        for encoded, charset in self._candidates(data):
            data = encoded.byte_pattern(charset).sub(partial(self._replacement, charset), data)
        if self._start in data and "…".encode() in data:
            for prefix in self._prefixes:
                data = data.replace(f"{prefix}…".encode(), f"{_masked(prefix)}…".encode())
        return data

    def over_text(self, text: str) -> str:
        return self.over_bytes(text.encode()).decode(errors="replace")

    def over_stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the masked bytes. A secret that is split between two chunks is masked too."""
        overlap, tail = self.longest, b""
        for chunk in chunks:
            data = self.over_bytes(tail + chunk)
            yield data[:-overlap]
            tail = data[-overlap:]
        yield tail

    def _candidates(self, data: bytes) -> Iterator[tuple[EncodedSecret, str]]:
        """Yield the encodings that may occur. A substring test rules out most, and is much faster than a pattern."""
        may_be_wide = b"\0" in data or not self._needs_nul
        for anchor, encoded, charset in self._searches:
            if (may_be_wide or charset == "utf-8") and anchor in data:
                yield encoded, charset

    def _replacement(self, charset: str, found: re.Match[bytes]) -> bytes:
        text = found[0].decode(charset)
        return (self._masks.get(text) or _masked(text)).encode(charset)


def _masked(text: str) -> str:
    fillers = chain(MASK_WORD, repeat("#"))
    return "".join(c if c in "\r\n" else _WIDE_FILLERS.get(len(c.encode())) or next(fillers) for c in text)
