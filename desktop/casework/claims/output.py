"""Search the raw output of one call, a block at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import BinaryIO

from msgspec import Struct

from casework.claims.terms import SearchTerm, fold, line_around, line_prefix
from casework.records.errors import CaseworkError
from casework.system.files import blocks
from casework.system.text import whole_lines

# Of a longer line, only this much on each side of a value is read as its record.
_REACH = 2000
_BATCH = 1000
_NUMBERED = re.compile(r"(?:[^\n]{0,300}?:)??(\d+)([:-]) ")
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
        self._opener = opener
        self._size = size
        self._budget = budget
        self._kept: list[tuple[int, bytes]] | None = None
        # Where each term first is in each block, since one value is asked about several times.
        self._firsts: dict[tuple[SearchTerm, int], int] = {}
        self.numbered = numbered
        self.unreadable = False

    def lines(self, wanted: Sequence[SearchTerm] = ()) -> Iterator[OutputLine]:
        """Yield the lines that hold every term."""
        for number, block, start in self._candidates(wanted):
            yield from self._in_block(number, block, wanted, start)

    def lines_within(self, wanted: Sequence[SearchTerm], numbers: range) -> Iterator[OutputLine]:
        """Yield the lines that hold every term and have one of these numbers, in the output or the searched file."""
        for number, block, _ in self._candidates(wanted):
            first, stop = max(numbers.start - number, 0), numbers.stop - number
            if stop > 0 and first < block.count(b"\n"):
                part = b"".join(line + b"\n" for line in block.split(b"\n")[:-1][first:stop])
                yield from self._in_block(number + first, part, wanted, 0)
        if self.numbered and numbers:
            prefixed = self.lines([line_prefix(numbers), *wanted])
            yield from (line for line in prefixed if (line.source_number or 0) in numbers)

    def count(self, wanted: Sequence[SearchTerm], limit: float) -> int:
        """Return how many lines hold every term. Counting stops just after `limit`."""
        return sum(1 for _ in islice(self._filtered(wanted), int(min(limit, self._size)) + 1))

    def values(self, pattern: re.Pattern[bytes], limit: float, wanted: Sequence[SearchTerm] = ()) -> set[object]:
        """Return the different matches on the lines that hold every term. The search stops soon after `limit`."""
        seen: set[object] = set()
        lines = self._filtered(wanted)
        while len(seen) <= limit and (batch := list(islice(lines, _BATCH))):
            seen.update(pattern.findall(b"\n".join(batch)))
        return seen

    def _filtered(self, wanted: Sequence[SearchTerm]) -> Iterator[bytes]:
        """Filter all lines by the terms. If most lines match, this is quicker than skipping from one to the next."""
        lines: Iterator[bytes] = chain.from_iterable(
            block[start:-1].split(b"\n") for _, block, start in self._candidates(wanted) if block
        )
        for term in sorted(wanted, key=lambda term: term.confirms is not None):
            lines = term.among(lines)
        return lines

    def _candidates(self, wanted: Sequence[SearchTerm]) -> Iterator[tuple[int, bytes, int]]:
        """Yield the blocks that hold every term, each with the start of the first line that might hold them all."""
        for number, block in self._blocks():
            latest = 0
            for term in wanted:
                if (term, number) not in self._firsts:
                    self._firsts[term, number] = term.find(block)
                if self._firsts[term, number] < 0:
                    break
                latest = max(latest, self._firsts[term, number])
            else:
                yield number, block, block.rfind(b"\n", 0, latest) + 1

    def _in_block(self, number: int, block: bytes, wanted: Sequence[SearchTerm], start: int) -> Iterator[OutputLine]:
        counted = 0
        for position in _positions(block, wanted, start):
            number += block.count(b"\n", counted, position)
            counted = position
            yield self._line(number, line_around(block, position, _REACH))

    def _line(self, number: int, text: str) -> OutputLine:
        if self.numbered and (prefix := _NUMBERED.match(text)):
            return OutputLine(number, text[prefix.end() :], int(prefix[1]), prefix[2] == "-")
        return OutputLine(number, text)

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        if self._kept is None and self._size <= self._budget.left:
            self._budget.left -= self._size
            self._kept = list(self._read())
        return self._read() if self._kept is None else iter(self._kept)

    def _read(self) -> Iterator[tuple[int, bytes]]:
        """Yield each case-folded block with the number of its first line. Leave out the tool's own last line."""
        if not self._size:
            return
        number, held = 1, b""
        try:
            with self._opener() as stream:
                for text in whole_lines(blocks(stream)):
                    if held:
                        yield number, held
                    number += held.count(b"\n")
                    held = fold(text).encode(errors="replace")
        except (CaseworkError, OSError):
            self.unreadable = True
        trailer = _TRAILER.search(held, max(0, len(held) - 100))
        yield number, held[: trailer.start()] if trailer else held


def _positions(block: bytes, wanted: Sequence[SearchTerm], start: int) -> Iterator[int]:
    """Yield a position on each line that holds every term.

    Each term in turn skips to its next line, so the rarest term decides the speed.
    """
    agreed = turn = 0
    while start < len(block):
        position = wanted[turn % len(wanted)].find(block, start) if wanted else start
        if position < 0:
            return
        begun = block.rfind(b"\n", start, position) + 1
        start, agreed, turn = begun or start, 1 if begun else agreed + 1, turn + 1
        if agreed >= len(wanted):
            yield position
            start, agreed = block.index(b"\n", position) + 1, 0
