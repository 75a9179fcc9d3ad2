"""Search the raw output of one call, a block at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from msgspec import Struct

from casework.claims.terms import SearchTerm, fold, line_around
from casework.records.errors import CaseworkError
from casework.system.files import blocks
from casework.system.text import whole_lines

# Of a longer line, only this much on each side of a value is read as its record.
REACH = 2000
NUMBERED = re.compile(r"(?:[^\n]{0,300}?:)??(\d+)([:-]) ")
_TRAILER = re.compile(rb"^(?:\d+ matching lines of \d+ searched|\[exit status \d+\])\n\Z", re.MULTILINE)


class OutputLine(Struct, frozen=True):
    """One case-folded line of output, with its number in that output."""

    number: int
    text: str
    # The number that a search put before it, which is its place in the file searched.
    source_number: int | None = None
    # Whether a search showed it only because it is near a match.
    is_context: bool = False


@dataclass
class MemoryBudget:
    """How many more bytes one check may keep in memory. What does not fit is read again for each value."""

    left: int = 64 * 10**6


class SearchableOutput:
    """The case-folded output of one call. `numbered` says that a search put a line number before each line."""

    def __init__(self, opener: Callable[[], BinaryIO], size: int, budget: MemoryBudget, *, numbered: bool) -> None:
        self._opener, self._size, self._budget = opener, size, budget
        self._kept: list[tuple[int, bytes]] | None = None
        self.numbered = numbered
        self.unreadable = False

    def lines(self, wanted: Sequence[SearchTerm] = ()) -> Iterator[OutputLine]:
        """Yield the lines that hold every term."""
        if self._kept is None and self._size <= self._budget.left:
            self._budget.left -= self._size
            self._kept = list(self._folded())
        for number, block in self._folded() if self._kept is None else self._kept:
            start = 0
            while start < len(block) and (position := wanted[0].find(block, start) if wanted else start) >= 0:
                number += block.count(b"\n", start, position)
                text = line_around(block, position, REACH)
                if all(term.is_in(text) for term in wanted[1:]):
                    yield self._line(number, text)
                start, number = block.index(b"\n", position) + 1, number + 1

    def texts(self) -> Iterator[str]:
        """Yield the output as it is, in blocks of whole lines."""
        try:
            if self._size:
                with self._opener() as stream:
                    yield from whole_lines(blocks(stream))
        except (CaseworkError, OSError):
            self.unreadable = True

    def _line(self, number: int, text: str) -> OutputLine:
        if self.numbered and (prefix := NUMBERED.match(text)):
            return OutputLine(number, text[prefix.end() :], int(prefix[1]), prefix[2] == "-")
        return OutputLine(number, text)

    def _folded(self) -> Iterator[tuple[int, bytes]]:
        """Yield each case-folded block with the number of its first line. Leave out the tool's own last line."""
        number, held = 1, b""
        for text in self.texts():
            yield number, held
            number, held = number + held.count(b"\n"), fold(text).encode(errors="replace")
        trailer = _TRAILER.search(held, max(0, len(held) - 100))
        yield number, held[: trailer.start()] if trailer else held
