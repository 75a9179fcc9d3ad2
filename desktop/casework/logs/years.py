"""Place the days of a log that has no year in years relative to each other, going by the order of its lines.

A day is a number in a calendar whose years all have 366 days, so that it does not depend on the year.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct

YEAR = 366
_DAYS_BEFORE = (0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335)
_LEAP_DAY = 59
# Lengths of time, in days.
_NEXT, _WEEK, _MONTH, _QUARTER = 2, 7, 31, 92
_MOST_RUNS_AHEAD = 100
# An earlier date comes from a clock that was never set.
_EARLIEST_YEAR = 1990


def day_number(day: date) -> int:
    """Return the number of a day. Divided by `YEAR`, it gives the year."""
    return day.year * YEAR + _DAYS_BEFORE[day.month - 1] + day.day - 1


def _nearest(day: int, to: int) -> int:
    """Return the same day of the year as `day` that is nearest to another day."""
    return to + (day - to + YEAR // 2) % YEAR - YEAR // 2


class InferredOptions(Struct, frozen=True):
    """What the rest of a file, or the other files, showed about it. A file is read again when this changes."""

    # The year of its first time that has none. With 0, the year is guessed from `ends_by`.
    first_year: int = 0
    date_order: str = ""
    ends_by: date = date(2999, 1, 1)
    # From which run of lines on how many years are added to what the days before it suggest.
    corrections: tuple[tuple[int, int], ...] = ()


class YearlessSpan(Struct, frozen=True):
    """The days of a log that has no year, without late lines and clock resets. Its first line is in the year 0."""

    # The year that the first line was given in this reading.
    first_year: int
    first: int
    last: int
    leap_day_in: int | None = None
    # The year of the first line according to the lines that have one, or 0.
    shown_year: int = 0
    corrections: tuple[tuple[int, int], ...] = ()
    has_strays: bool = False


class _Run(NamedTuple):
    """Consecutive lines of one day."""

    # In the year that is nearest to the run before it.
    day: int
    # The position of its first record.
    start: int
    starts_at_midnight: bool


class YearTracker:
    """Gives a year to each date that has none as the log is read, and says afterwards what the whole log shows."""

    def __init__(self, inferred: InferredOptions) -> None:
        self._inferred, self._corrections = inferred, dict(inferred.corrections)
        self._first_year, self._correction = inferred.first_year, 0
        self._runs: list[_Run] = []
        # The days of lines that have a year, by the number of runs before them.
        self._dated: dict[int, int] = {}
        # The number of records that have been read.
        self.records = 0

    def saw(self, day: date) -> None:
        """Take note of a line that has a year."""
        if day.year >= _EARLIEST_YEAR:
            self._dated[len(self._runs)] = day_number(day)

    def year_of(self, day: date, *, at_midnight: bool) -> int:
        """Return the year for the next line, whose month and day are those of `day`."""
        number = day_number(day) % YEAR
        if self._runs:
            number = _nearest(number, self._runs[-1].day)
        elif not self._first_year and self._dated:
            self._first_year = _nearest(number, self._dated[0]) // YEAR
        elif not self._first_year:
            self._first_year = (day_number(self._inferred.ends_by) - number) // YEAR
        if not self._runs or number != self._runs[-1].day:
            self._correction = self._corrections.get(len(self._runs), self._correction)
            self._runs.append(_Run(number, self.records, at_midnight))
        return self._first_year + number // YEAR + self._correction

    @property
    def span(self) -> YearlessSpan | None:
        """Return what the lines with no year show, or None if there are none."""
        if not self._runs:
            return None
        order = _DayOrder(self._runs, self.records)
        days, corrections, before = order.days, [], 0
        for position, (day, run) in enumerate(zip(days, self._runs, strict=True)):
            if (years := (day - run.day) // YEAR) != before:
                corrections.append((position, before := years))
        beside = (
            (abs(_nearest(day, dated) - dated), (_nearest(day, dated) - day) // YEAR)
            for position, dated in self._dated.items()
            for day in days[max(0, position - 1) : position + 1]
        )
        distance, shown = min(beside, default=(0, 0))
        leap_day_in = next((day // YEAR for day in days if day % YEAR == _LEAP_DAY), None)
        shown = shown if distance <= _QUARTER + _MONTH else 0
        return YearlessSpan(
            self._first_year, order.first, order.last, leap_day_in, shown, tuple(corrections), order.has_strays
        )


class _DayOrder:
    """Tells the days on which a log moves forward from its strays: late lines, clock resets and other hosts' clocks."""

    def __init__(self, runs: Sequence[_Run], records: int) -> None:
        self._runs, self._records = runs, records
        self.first = self.last = runs[0].day
        self.days = [self.first]
        self.has_strays = self._is_sparse = False
        # The latest stray day, and the day on which the log was then.
        self._stray: int | None = None
        self._strayed_on = 0
        while len(self.days) < len(runs):
            self._place(len(self.days))

    def _place(self, position: int) -> None:
        run, before = self._runs[position], self.days[-1]
        day, near = _nearest(run.day, before), _nearest(run.day, self.last)
        if before != self.last and abs(day - before) < min(abs(near - self.last), _MONTH):
            self._add(day, is_stray=day < self.last or self._returns(position))
        elif abs(near - self.last) <= _NEXT:
            self._add(near, is_stray=False)
        elif self._stray is not None and abs((day := _nearest(run.day, self._stray)) - self._stray) <= _NEXT:
            # If the first lines were few, they were the strays.
            is_stray = self._lines(position, position + 1) <= run.start or self._is_reset(run)
            if not is_stray and 4 * run.start < self._records:
                self.first, self.last = min(self.first, day), day
            self._add(day, is_stray=day < self.last or (day > self.last and self._returns(position)))
        else:
            self._jump(position)

    def _jump(self, position: int) -> None:
        """Place a day that is far from those before it."""
        run = self._runs[position]
        ahead = (run.day - self.last) % YEAR
        later, back, end = self.last + ahead, YEAR - ahead, self._end_of_group(position)
        same_year = later // YEAR == self.last // YEAR
        is_dense = not self._is_sparse and run.start >= 3
        is_last = end == len(self._runs)
        if self.last <= _NEXT and same_year and back > 2 * _MONTH and ahead > _MONTH:
            # The log began before its clock was set.
            self.first = self.last = later
            self._add(later, is_stray=False)
        elif self._returns(position):
            is_ahead = ahead <= YEAR // 2 if same_year else ahead <= _MONTH and not self._is_reset(run)
            self._add(later if is_ahead else later - YEAR, is_stray=True)
        else:
            if self._is_reset(run) and min(ahead, back) > _WEEK:
                at_midnight = run.starts_at_midnight and (is_dense or (is_last and ahead > _MONTH))
                is_late = at_midnight or (is_dense and ahead > _QUARTER)
            else:
                are_few = is_dense and 4 * self._lines(position, end) <= run.start
                is_late = is_last and are_few and back <= YEAR // 2
            is_late = is_late or back <= (_MONTH if same_year else _QUARTER)
            self._add(later - YEAR if is_late else later, is_stray=is_late)

    def _add(self, day: int, *, is_stray: bool) -> None:
        self.days.append(day)
        if is_stray:
            self._stray, self._strayed_on = day, self.last
            self.has_strays |= abs(day - self.last) > _MONTH
        else:
            self._is_sparse |= day - self.last > 3 * _WEEK
            self.last = max(self.last, day)
            if self.last - self._strayed_on > _WEEK:
                self._stray = None

    def _end_of_group(self, position: int) -> int:
        """Return the position after the runs that follow this one closely, and are not back on the log's last day."""
        end, limit = position + 1, min(len(self._runs), position + _MOST_RUNS_AHEAD)
        while end < limit:
            day = self._runs[end].day
            if abs(day - self._runs[end - 1].day) >= min(_WEEK, abs(_nearest(day, self.last) - self.last)):
                break
            end += 1
        return end

    def _returns(self, position: int) -> bool:
        """Return whether the log goes on from its last day after this run and those close to it."""
        if (end := self._end_of_group(position)) == len(self._runs):
            return False
        run, following = self._runs[position], self._runs[end]
        gap = _nearest(following.day, self.last) - self.last
        allowed = self._runs[end - 1].day - run.day + (2 * _MONTH if self._is_reset(run) else 2 * _WEEK)
        # A log that only passes through these days, with short gaps, has not left its last day.
        return -_NEXT <= gap <= allowed and gap < (run.day - self.last) % YEAR

    def _lines(self, position: int, end: int) -> int:
        return (self._runs[end].start if end < len(self._runs) else self._records) - self._runs[position].start

    @staticmethod
    def _is_reset(run: _Run) -> bool:
        """Return whether a run is on the day that a clock starts from. West of Greenwich, that is 31 December."""
        return run.day % YEAR in (0, YEAR - 1)
