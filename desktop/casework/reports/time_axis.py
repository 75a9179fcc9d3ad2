"""Place times along an axis on which long gaps are shortened, so that a burst of steps has room."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, pairwise

_DAY = 86_400
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_ROUND_STEPS = (*_ROUND_SECONDS, *(_DAY * digit * 10**power for power in range(8) for digit in (1, 2, 5)))
_WIDEST_GAP = 44
# Shortening is worth it if it spreads out this many marks, times the square of the number of breaks in the axis.
_COST_OF_A_BREAK = 0.15
_SHORTEST_GAP = 60
_MOST_TRIALS = 40


class TimeAxis:
    """An axis with one scale, except that each gap longer than `longest` seconds has the same small width."""

    def __init__(self, times: Sequence[datetime], left: float, width: float, longest: float) -> None:
        self._times = times
        gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
        self._shortened = [index for index, gap in enumerate(gaps) if gap > longest]
        kept, count = sum(gap for gap in gaps if gap <= longest), len(self._shortened) or 1
        self.gap_width = min(_WIDEST_GAP, 0.55 * width / count) if kept else width / count
        self._scale = (width - self.gap_width * len(self._shortened)) / kept if kept else 0
        steps = (self.gap_width if gap > longest else gap * self._scale for gap in gaps)
        self._places = list(accumulate(steps, initial=left if gaps else left + width / 2))

    @classmethod
    def fitting(cls, times: Iterable[datetime], left: float, width: float, mark: float) -> "TimeAxis":
        """Return the axis that best keeps marks of a given width apart, with the fewest gaps shortened."""
        ordered = sorted(set(times))
        gaps = sorted({(later - earlier).total_seconds() for earlier, later in pairwise(ordered)})
        # The best limits are those just below a much longer gap.
        jumps = sorted(pairwise([0.0, *gaps]), key=lambda pair: pair[0] / pair[1])
        limits = [float("inf"), *[shorter for shorter, longer in jumps if longer >= _SHORTEST_GAP][:_MOST_TRIALS]]
        return min((cls(ordered, left, width, limit) for limit in limits), key=lambda axis: axis._cost(mark))

    def place(self, time: datetime) -> float:
        """Return the position of one of the times that the axis was made for."""
        return self._places[bisect_left(self._times, time)]

    def gaps(self) -> Iterator[tuple[float, float, timedelta]]:
        """Yield the left edge, the right edge and the duration of each gap that is shortened."""
        for index in self._shortened:
            yield self._places[index], self._places[index + 1], self._times[index + 1] - self._times[index]

    def ticks(self, apart: float) -> list[tuple[float, datetime]]:
        """Return positions and times to label: the start of each stretch between gaps, and round times within it."""
        firsts = [0, *(index + 1 for index in self._shortened)]
        stretches = list(zip(firsts, [*self._shortened, len(self._times) - 1], strict=True))
        # The longest stretches choose first, because a reader needs their scale most.
        stretches.sort(key=lambda pair: self._places[pair[0]] - self._places[pair[1]])
        candidates = [(self._places[first], self._times[first]) for first, _ in [(0, 0), *stretches]]
        candidates.insert(2, (self._places[-1], self._times[-1]))
        within = [tick for first, last in stretches for tick in self._round_ticks(first, last, apart)]
        ticks: list[tuple[float, datetime]] = []
        for place, time in [*candidates, *within]:
            if all(abs(place - other) >= apart for other, _ in ticks):
                ticks.append((place, time))
        return sorted(ticks)

    def _round_ticks(self, first: int, last: int, apart: float) -> Iterator[tuple[float, datetime]]:
        step = next((each for each in _ROUND_STEPS if each * self._scale >= apart), 0)
        start = self._times[first]
        if step:
            offset = -(start - start.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds() % step
            while offset <= (self._times[last] - start).total_seconds():
                yield self._places[first] + offset * self._scale, start + timedelta(seconds=offset)
                offset += step

    def _cost(self, mark: float) -> float:
        crowding = sum(max(0, 1 - (right - left) / mark) ** 2 for left, right in pairwise(self._places))
        stretched = any(right - left > time.total_seconds() * self._scale > 0 for left, right, time in self.gaps())
        breaks = len(set(self._shortened) - {index + 1 for index in self._shortened})
        return float("inf") if stretched else crowding + _COST_OF_A_BREAK * (breaks**2 + len(self._shortened) / 2)
