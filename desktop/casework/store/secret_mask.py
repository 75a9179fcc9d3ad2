"""What takes the place of a redacted secret, in each of its spellings.

A mask is as long as what it hides, in characters and in bytes, so that sizes, line numbers,
the positions of claims and the offsets inside binary files all stay true.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, repeat

from casework.records.errors import UsageError
from casework.system.secret_encodings import CHARSETS, EncodedSecret, spellings_of

SHORTEST = 8
LONGEST = 20_000
_WORD = "REDACTED"
# By the number of bytes in UTF-8.
_WIDE_FILLERS = {2: "·", 3: "█", 4: "\U0001f512"}
# Titles and errors are cut to length, which can leave the start of a secret before an ellipsis.
_LONGEST_CUT = 1000


class RedactionMask:
    """Finds and replaces one secret."""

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
            for spelling, mask in zip(spellings_of(text), spellings_of(_masked(text)), strict=True):
                found[spelling.text] = spelling
                self._masks.setdefault(spelling.text, mask.text)
        if any(text == _masked(text) for text in (whole, *lines)):
            raise UsageError("That text is what a redaction leaves behind.")
        spellings = sorted(found.values(), key=lambda each: (-len(each.text), each.text))
        self._searches = [(each.anchor.encode(charset), each, charset) for each in spellings for charset in CHARSETS]
        self._needs_nul = any(character.isascii() for character in whole)
        self._start = whole[:SHORTEST].encode()
        self._cuts = [whole[:length] for length in reversed(range(SHORTEST, min(len(whole), _LONGEST_CUT)))]
        self.is_ascii = whole.isascii()
        # The most bytes that one occurrence can have.
        self.longest = 2 * max(each.longest for each in spellings)

    def is_in(self, data: bytes) -> bool:
        return any(spelling.byte_pattern(charset).search(data) for spelling, charset in self._candidates(data))

    def over_bytes(self, data: bytes) -> bytes:
        for spelling, charset in self._candidates(data):
            data = spelling.byte_pattern(charset).sub(partial(self._cover, charset), data)
        if self._start in data and "…".encode() in data:
            for cut in self._cuts:
                data = data.replace(f"{cut}…".encode(), f"{_masked(cut)}…".encode())
        return data

    def over_text(self, text: str) -> str:
        return self.over_bytes(text.encode()).decode(errors="replace")

    def over_stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        overlap, held = self.longest, b""
        for chunk in chunks:
            data = self.over_bytes(held + chunk)
            yield data[:-overlap]
            held = data[-overlap:]
        yield held

    def _candidates(self, data: bytes) -> Iterator[tuple[EncodedSecret, str]]:
        """Rule out most spellings by a plain search, which is far quicker than a pattern."""
        may_be_wide = b"\0" in data or not self._needs_nul
        for anchor, spelling, charset in self._searches:
            if (may_be_wide or charset == "utf-8") and anchor in data:
                yield spelling, charset

    def _cover(self, charset: str, found: re.Match[bytes]) -> bytes:
        text = found[0].decode(charset)
        return (self._masks.get(text) or _masked(text)).encode(charset)


def _masked(text: str) -> str:
    letters = chain(_WORD, repeat("#"))
    return "".join(c if c in "\r\n" else _WIDE_FILLERS.get(len(c.encode())) or next(letters) for c in text)
