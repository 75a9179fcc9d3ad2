"""Search lines with RE2, which takes time in proportion to the input for any pattern."""

import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import re2
from msgspec import Struct

from casework.records.errors import ToolError
from casework.records.formatting import counted, well_formed
from casework.system.text import line_ends, whole_lines

BARE_RETURNS = " Carriage returns with no line feed were not taken as line ends."

_ESCAPES = re.compile(rb"\\Q.*?(?:\\E|$)|\\.", re.DOTALL)
# The text that RE2 is given is a block of many lines, but a pattern is written for one line.
_LINE_ANCHORS = {rb"\A": b"^", rb"\z": b"$"}
# A limit on the bytes multiplied by the pattern's size. At worst, such a search takes about a second.
_QUICK_EFFORT = 10**8
_LEAST_PATTERN_SIZE = 50


class SearchQuery(Struct, frozen=True):
    """A pattern to search for, and the options of the search."""

    pattern: str
    ignore_case: bool = False
    context_lines: int = 0
    encoding: str = "utf-8"
    literal: bool = False

    def compiled(self) -> Any:
        """Return the compiled pattern. Raises `ToolError` if it is not valid."""
        options = re2.Options()
        options.log_errors = False
        options.never_nl = options.never_capture = True
        options.case_sensitive = not self.ignore_case
        pattern = well_formed(self.pattern).encode()
        pattern = re2.escape(pattern) if self.literal else pattern
        pattern = _ESCAPES.sub(lambda escape: _LINE_ANCHORS.get(escape[0], escape[0]), pattern)
        try:
            return re2.compile(b"(?m)" + pattern, options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").replace("(?m)", "")
            raise ToolError(
                f"The pattern is not a valid regular expression ({cause}). Put a backslash before a character "
                "that is meant literally. Look-around and back-references are not supported."
            ) from error

    def is_quick(self, size: int) -> bool:
        """Tell whether a search of `size` bytes is sure to end soon, and so needs no worker that can be killed."""
        return bool(size * max(self.compiled().programsize, _LEAST_PATTERN_SIZE) < _QUICK_EFFORT)


@dataclass
class SearchTotals:
    """The counts and the warnings that a search collects as it runs."""

    matches: int = 0
    lines: int = 0
    # Whether some of the bytes were not text in the query's encoding, so that a match could be missed.
    unreadable: bool = False
    # Whether a carriage return stood where some editors would see the end of a line.
    bare_returns: bool = False

    @property
    def count(self) -> str:
        verb = "matches" if self.matches == 1 else "match"
        return f"{counted(self.matches, 'line')} {verb}, of {self.lines:,} searched"

    @property
    def doubts(self) -> str:
        unreadable = " Some bytes are not text in the encoding used, so matches may be missed."
        return (unreadable if self.unreadable else "") + (BARE_RETURNS if self.bare_returns else "")

    def footer(self) -> bytes:
        return f"{self.matches} matching lines of {self.lines} searched\n".encode()


def search(
    chunks: Iterable[bytes], query: SearchQuery, found: SearchTotals, label: str = ""
) -> Generator[bytes, None, None]:
    """Yield each matching line as `N: text`, and each line of context as `N- text`. Adds to `found`."""
    regex = query.compiled()
    prefix = well_formed(label).encode()
    context = _ContextLines(query.context_lines)
    before = 0
    for text in whole_lines(chunks, query.encoding):
        found.unreadable |= "\ufffd" in text or "\0" in text
        found.bare_returns |= "\r" in text
        block = text.encode()
        hits = dict(_matching_lines(regex, block, before))
        if " " in query.pattern and "\xa0" in text:
            hits = _with_plain_spaces(regex, block, before, hits)
        shown = context.of(hits, block, before) if query.context_lines else hits.items()
        if output := b"".join(b"%s%d%s %s\n" % (prefix, n, b":" if n in hits else b"-", line) for n, line in shown):
            yield output
        lines = line_ends(block)
        before += lines
        found.lines += lines
        found.matches += len(hits)


def first_match(chunks: Iterable[bytes], query: SearchQuery, after: int = 0) -> int | None:
    """Return the number of the first matching line after line `after`, or None."""
    regex = query.compiled()
    before = 0
    for text in whole_lines(chunks, query.encoding):
        lines = text.count("\n")
        if before + lines > after:
            for number, _ in _matching_lines(regex, text.encode(), before):
                if number > after:
                    return number
        before += lines
    return None


def _with_plain_spaces(regex: Any, block: bytes, before: int, hits: dict[int, bytes]) -> dict[int, bytes]:
    """Add the lines that match once no-break spaces, as in text copied from a web page, are read as spaces."""
    lines = block.split(b"\n")
    numbers = {*hits, *(number for number, _ in _matching_lines(regex, block.replace(b"\xc2\xa0", b" "), before))}
    return {number: lines[number - before - 1] for number in sorted(numbers)}


def _matching_lines(regex: Any, block: bytes, before: int) -> Iterator[tuple[int, bytes]]:
    """Yield each matching line with its number. Searching a block is many times quicker than searching each line."""
    position, number = 0, before
    while position < len(block) and (match := regex.search(block, position, len(block) - 1)):
        start = max(position, block.rfind(b"\n", position, match.start()) + 1)
        end = block.index(b"\n", match.start())
        number += line_ends(block[position:start]) + 1
        yield number, block[start:end]
        position = end + 1


class _ContextLines:
    """Adds lines of context to the hits, across the borders of blocks."""

    def __init__(self, reach: int) -> None:
        self._reach = reach
        self._behind: deque[tuple[int, bytes]] = deque(maxlen=reach)
        self._show_until = 0

    def of(self, hits: dict[int, bytes], block: bytes, before: int) -> Iterator[tuple[int, bytes]]:
        for number, line in enumerate(block.split(b"\n")[:-1], before + 1):
            if number in hits:
                yield from self._behind
                self._behind.clear()
                self._show_until = number + self._reach
            if number <= self._show_until:
                yield number, line
            else:
                self._behind.append((number, line))
