"""Time ranges, and the round steps for the axis of the histogram. This module has no widgets."""

from datetime import UTC, datetime, timedelta, tzinfo

from msgspec import Struct

from casework.records.formatting import in_zone, stamp

SECOND = 1000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
_MONTH = DAY * 365.25 / 12
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_EARLIEST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND
_LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND
_NARROWEST = 20
_STEPS = (
    *(1, 2, 5, 10, 20, 50, 100, 200, 500),
    *(unit * count for unit in (SECOND, MINUTE) for count in (1, 2, 5, 10, 15, 30)),
    *(HOUR * count for count in (1, 2, 3, 6, 12)),
    *(DAY * count for count in (1, 2, 4, 7, 14, 30, 60, 90, 180, 365, 730, 1825, 3650, 7300, 36_500, 365_000)),
)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * count * 10**power for power in range(4) for count in (1, 2, 5)))
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def to_time(at: int) -> datetime:
    return _EPOCH + min(max(at, _EARLIEST), _LATEST) * _MILLISECOND


def from_time(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def to_stamp(at: int) -> str:
    return stamp(to_time(at))


def from_stamp(stored: str) -> int:
    return from_time(datetime.fromisoformat(stored))


class AxisTick(Struct, frozen=True):
    """One labelled tick on the time axis."""

    at: int
    text: str
    # The day or the year, if it differs from that of the previous tick.
    context: str


class TimeRange(Struct, frozen=True):
    """A range of milliseconds since 1970 in UTC. It includes its start and excludes its end."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    def at(self, share: float) -> int:
        return self.start + round(share * self.length)

    def share(self, at: int) -> float:
        return (at - self.start) / self.length

    def zoomed(self, factor: float, pivot: int) -> "TimeRange":
        """Return the range zoomed in by `factor`. The time `pivot` keeps its position on the screen."""
        length = max(round(self.length / factor), _NARROWEST)
        start = pivot - (pivot - self.start) * length // self.length
        return TimeRange(start, start + length)

    def rounded(self) -> "TimeRange":
        """Return the range widened a little, to ends that are easy to read."""
        step = _step(self.length / 60)
        return TimeRange(self.start // step * step, -(-self.end // step) * step)

    def ticks(self, most: int, zone: tzinfo) -> list[AxisTick]:
        """Return about `most` ticks, at times that are round on the clocks of a zone."""
        wall = TimeRange(*(_on_the_clock(at, zone) for at in (self.start, self.end)))
        least = self.length / most
        ticks, before = [], ""
        for shown, text, context in wall._by_months(least) if least > 14 * DAY else wall._by_steps(_step(least)):
            at = from_time(to_time(shown).replace(tzinfo=zone))
            # A time that the clocks skip when summer begins gets no tick.
            if self.start <= at <= self.end and _on_the_clock(at, zone) == shown:
                ticks.append(AxisTick(at, text, context if context != before else ""))
                before = context
        return ticks

    def _by_steps(self, step: int) -> list[tuple[int, str, str]]:
        found = []
        for at in range(self.start // step * step, self.end + 1, step):
            time = to_time(at)
            day = f"{time.day} {_MONTHS[time.month - 1]}"
            clock = time.time().isoformat(
                "milliseconds" if step < SECOND else "seconds" if step < MINUTE else "minutes"
            )
            found.append((at, day, str(time.year)) if step >= DAY else (at, clock, f"{day} {time.year}"))
        return found

    def _by_months(self, least: float) -> list[tuple[int, str, str]]:
        step = next(count for count in _MONTH_STEPS if count * _MONTH >= least)
        first, last = (time.year * 12 + time.month - 1 for time in map(to_time, (self.start, self.end)))
        found = []
        for year, month in (divmod(index, 12) for index in range(-(-first // step) * step, last + 1, step)):
            at = from_time(datetime(year, month + 1, 1, tzinfo=UTC))
            found.append((at, str(year), "") if step >= 12 else (at, _MONTHS[month], str(year)))
        return found


def _on_the_clock(at: int, zone: tzinfo) -> int:
    return from_time(in_zone(to_time(at), zone).replace(tzinfo=UTC))


def _step(least: float) -> int:
    return next(step for step in _STEPS if step >= least)
