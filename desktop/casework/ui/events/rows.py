"""The rows of a view that are held in memory, and which rows are selected. This module has no widgets."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from casework.records.browsing import EventView, GridRow

BLOCK = 100
_MOST_BLOCKS = 100


class RowCache:
    """Holds the blocks of a view's rows that were used last, so that memory does not grow with the view."""

    def __init__(self, view: EventView, count: int = 0) -> None:
        self.view, self.count = view, count
        self._blocks: OrderedDict[int, list[GridRow]] = OrderedDict()

    def get(self, position: int) -> GridRow | None:
        """Return the row at a position, or None if it is not held."""
        number, offset = divmod(position, BLOCK)
        if (block := self._blocks.get(number)) is None or offset >= len(block):
            return None
        self._blocks.move_to_end(number)
        return block[offset]

    def put(self, number: int, rows: Sequence[GridRow]) -> None:
        self._blocks[number] = list(rows)
        if len(self._blocks) > _MOST_BLOCKS:
            self._blocks.popitem(last=False)

    def missing(self, start: int, end: int) -> list[int]:
        """Return the numbers of the blocks that the rows from `start` up to `end` need, and that are not held."""
        start, end = max(start, 0), min(end, self.count)
        needed = range(start // BLOCK, (end - 1) // BLOCK + 1) if start < end else ()
        return [number for number in needed if number not in self._blocks]


class RowSelection(Struct, frozen=True):
    """Selected positions, as ranges in order that do not touch. Selecting millions of rows costs as little as one."""

    ranges: tuple[range, ...] = ()

    @classmethod
    def between(cls, one: int, other: int) -> "RowSelection":
        return cls((range(min(one, other), max(one, other) + 1),))

    def __contains__(self, position: int) -> bool:
        return any(position in each for each in self.ranges)

    def __len__(self) -> int:
        return sum(map(len, self.ranges))

    def __or__(self, other: "RowSelection") -> "RowSelection":
        merged: list[range] = []
        for each in sorted(self.ranges + other.ranges, key=lambda each: each.start):
            if merged and each.start <= merged[-1].stop:
                merged[-1] = range(merged[-1].start, max(merged[-1].stop, each.stop))
            else:
                merged.append(each)
        return RowSelection(tuple(merged))

    def toggled(self, position: int) -> "RowSelection":
        if position not in self:
            return self | RowSelection.between(position, position)
        parts = (
            part
            for each in self.ranges
            for part in ((range(each.start, position), range(position + 1, each.stop)) if position in each else (each,))
        )
        return RowSelection(tuple(filter(None, parts)))

    def pieces(self, most: int) -> Iterator[tuple[int, int]]:
        """Yield the start and the length of each piece of the selection. No piece has more than `most` rows."""
        for each in self.ranges:
            for start in each[::most]:
                yield start, min(most, each.stop - start)
