"""Hide Casework's own credentials in text that goes to the model, the error log or the fields of a record."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from casework.system.secret_encodings import EncodedSecret, encodings_of

# Local servers accept placeholders such as "none" as a key. Masking such short values would only hide evidence.
_SHORTEST = 8
# A shorter piece matches by chance too often.
_SHORTEST_PIECE = 4
# Four digits of hex are often an ordinary number, such as a port.
_SHORTEST_ENCODED_PIECE = 8
_LABEL = "[credential]"
_LINE_NUMBER = re.compile(r"(?:\d+[:-] )*")


class CredentialMask:
    """Hides credentials in text, in their plain and encoded forms.

    The replacement is as long as the hidden text, so that column numbers match those of the raw output.
    """

    def __init__(self, credentials: Iterable[str]) -> None:
        values = {line.strip() for value in credentials for line in value.splitlines()}
        self._values = {value for value in values if len(value) >= _SHORTEST}
        self._encodings = [encoding for value in self._values for encoding in _distinct_encodings(value)]
        # Twice, for UTF-16.
        self.longest = 2 * max((encoding.longest for encoding in self._encodings), default=0)

    def over(self, text: str, *, excerpt: bool = False) -> str:
        """Return the text with every credential hidden.

        Set `excerpt` if the text is a line that may have been cut at either end, in the middle of a credential.
        """
        if not self._encodings:
            return text
        # UTF-16 that came with no byte-order mark reads as text with a NUL beside each character.
        plain = text.replace("\0", "")
        spans = sorted([*self._whole(plain), *self._pieces(plain, excerpt)])
        if spans and plain != text:
            positions = [position for position, character in enumerate(text) if character != "\0"]
            spans = [(positions[start], positions[end - 1] + 1) for start, end in spans]
        for start, end in _merged(spans):
            replacement = _LABEL.ljust(end - start, "*") if end - start >= len(_LABEL) else "*" * (end - start)
            text = text[:start] + replacement + text[end:]
        return text

    def _whole(self, text: str) -> Iterator[tuple[int, int]]:
        for encoding in self._encodings:
            # From the next character and not from the end of a match, since two matches can overlap.
            start = 0
            while encoding.anchor in text and (found := encoding.pattern.search(text, start)):
                yield found.span()
                start = found.start() + 1

    def _pieces(self, line: str, excerpt: bool) -> Iterator[tuple[int, int]]:
        """Find the start of a credential at the end of the line, and the rest of one at its start."""
        numbered = _LINE_NUMBER.match(line)
        starts = {0, numbered.end() if numbered else 0}
        for encoding in self._encodings:
            encoded = encoding.text not in self._values
            shortest = _SHORTEST_ENCODED_PIECE if encoded else _SHORTEST_PIECE
            if excerpt:
                for value in encoding.uniformly_escaped:
                    yield from _at_edges(value, line, starts, shortest)
            elif encoded:
                # Base64 and hex are often wrapped, so any line may hold a piece.
                yield from _at_edges(encoding.text, line, starts, shortest)


@lru_cache(maxsize=256)
def _distinct_encodings(value: str) -> list[EncodedSecret]:
    return list({encoding.text: encoding for encoding in encodings_of(value)}.values())


def _at_edges(value: str, line: str, starts: Iterable[int], shortest: int) -> Iterator[tuple[int, int]]:
    for at in _positions(line, value[:shortest], max(0, len(line) - len(value))):
        if value.startswith(line[at:]):
            yield at, len(line)
    for start in starts:
        if len(opening := line[start : start + shortest]) == shortest:
            for at in _positions(value, opening, 0):
                if value.startswith(piece := line[start : start + len(value) - at], at):
                    yield start, start + len(piece)


def _positions(text: str, part: str, start: int) -> Iterator[int]:
    while (start := text.find(part, start)) >= 0:
        yield start
        start += 1


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join the sorted spans that overlap."""
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
