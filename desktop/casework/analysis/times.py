"""Find dates and times in the formats that logs and people use. Each keeps only the parts that were written."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from casework.system.home import resource_table

# Used where no year was written. It is a leap year, so that 29 February is a date.
_ANY_YEAR = 2000


class PartialTime(Struct, frozen=True):
    """A date, a time of day, or both. A part that was not written is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    hour: int | None = None
    minute: int | None = None
    second: int | None = None
    # Minutes east of UTC.
    offset: int | None = None

    @property
    def wall_clock(self) -> datetime:
        """Return the time as written, with the missing parts filled in and the zone ignored."""
        date = (self.year or _ANY_YEAR, self.month or 1, self.day or 1)
        return datetime(*date, self.hour or 0, self.minute or 0, self.second or 0, tzinfo=UTC)

    def plus(self, minutes: int) -> "PartialTime":
        if self.hour is None:
            return self
        moved = self.wall_clock + timedelta(minutes=minutes)
        year, month, day = (self.year and moved.year, self.month and moved.month, self.day and moved.day)
        return PartialTime(year, month, day, moved.hour, moved.minute, self.second, self.offset)

    def in_zone(self, offset: int) -> "PartialTime":
        """Return the same instant at another offset. A time with no zone is taken as UTC."""
        return replace(self.plus(offset - (self.offset or 0)), offset=offset)

    def describes(self, other: "PartialTime") -> bool:
        """Tell whether `other` is the same time, to this one's precision. `other` may lack the year or the zone."""
        exact = [(self.hour, other.hour), (self.minute, other.minute), (self.second, other.second)]
        loose = [(self.year, other.year), (self.offset, other.offset)]
        dates = [(self.month, other.month), (self.day, other.day)]
        (exact if self.hour is None else loose).extend(dates)
        return all(mine in (None, theirs) for mine, theirs in exact) and all(
            None in pair or pair[0] == pair[1] for pair in loose
        )


class TimeMatch(Struct, frozen=True):
    """A time at `text[start:end]`. An ambiguous date such as `03/09/2026` has two readings."""

    readings: tuple[PartialTime, ...]
    start: int
    end: int


@cache
def months() -> tuple[str, ...]:
    return tuple(resource_table("claims/formats.toml")["months"].split())


@cache
def zones() -> dict[str, int]:
    return dict(resource_table("claims/formats.toml")["zones"])


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    month = "|".join([*months(), "sept", *(name[:3] for name in months())])
    year, nth = r"(?:19|20)\d\d", "(?:st|nd|rd|th)?"
    date = rf"""(?<![\w.])(?:
        (?P<y1>{year})(?P<mark>[-/])(?P<m1>\d\d?)(?P=mark)(?P<d1>\d\d?)(?!\d)
      | (?<!\d:)(?P<d2>\d\d?){nth}(?:[-/]|\ of\ |\ )(?P<m2>{month})\b(?!\ +\d\d?\ \d\d:)
        (?:(?:[-/]|,?\ )(?P<y2>{year})\b)?
      | (?P<m3>{month})\.?\ +(?P<d3>\d\d?){nth}\b(?!:\d|,\d{{3}})(?:,?\ (?P<y3>{year})\b(?!\ (?:lines|times)))?
      | (?P<m4>\d\d?)[/.](?P<d4>\d\d?)[/.](?P<y4>{year})\b
      | (?P<epoch>1\d{{9}})(?:\d{{3}}|\.\d+)?\b)"""
    clock = rf"""(?:(?<![\w:.])|(?<=\dt)|(?<=[a-z]:)(?<!\b[0-9a-f]{{2}}:)|(?<=/\d{{4}}:))
        (?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?(?!:?\d)|(?=\ ?[ap]\.?m\b))
        (?:\ ?(?P<half>[ap])(?:m\b|\.m\.))?
        (?:\ ?(?P<zone>{"|".join(zones())})\b)?
        (?:(?(zone)|(?(second)\ ?(?=[+-]\d\d)(?!-\d\d:\d\d:|-\d\d:(?!00|30))|(?=\+)))
           (?P<sign>[+-])(?P<hours>0\d|1[0-4]|\d)(?::?(?P<minutes>00|30|45))?(?![\d:]))?"""
    flags = re.IGNORECASE | re.VERBOSE | re.ASCII
    return re.compile(date, flags), re.compile(clock, flags)


_DATE_THEN_CLOCK = re.compile(r"[t:]|,? +(?:at |@ )?", re.IGNORECASE)
_CLOCK_THEN_DATE = re.compile(r",? on (?:the )?", re.IGNORECASE)


def find(text: str) -> list[TimeMatch]:
    """Return the times in text order, with no overlap. A date and a time of day that are adjacent count as one."""
    date, clock = _patterns()
    parts = [TimeMatch(_dates(match), *match.span()) for match in date.finditer(text)]
    parts += [TimeMatch(_clocks(match), *match.span()) for match in clock.finditer(text)]
    found: list[TimeMatch] = []
    for part in sorted((part for part in parts if part.readings), key=lambda part: part.start):
        if found and part.start < found[-1].end:
            continue
        if found and (both := _joined(found[-1], part, text[found[-1].end : part.start])):
            found[-1] = both
        else:
            found.append(part)
    return found


def readings(text: str) -> tuple[PartialTime, ...]:
    """Return each time that the whole text could mean.

    The result is empty if any part is not understood, because that part might be the zone.
    """
    text = re.sub(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", "", " ".join(text.strip("[]").split()))
    # The C library and `date` put the year after the time of day.
    text = re.sub(r"(?i)^([a-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: [a-z]{1,4})?) (\d{4})\b", r"\1 \3 \2", text)
    return next((each.readings for each in find(text) if (each.start, each.end) == (0, len(text))), ())


def _joined(first: TimeMatch, second: TimeMatch, between: str) -> TimeMatch | None:
    for date, clock, joint in ((first, second, _DATE_THEN_CLOCK), (second, first, _CLOCK_THEN_DATE)):
        if date.readings[0].hour is None and clock.readings[0].day is None and joint.fullmatch(between):
            readings = (replace(clock.readings[0], year=on.year, month=on.month, day=on.day) for on in date.readings)
            return TimeMatch(tuple(readings), first.start, second.end)
    return None


def _dates(match: re.Match[str]) -> tuple[PartialTime, ...]:
    if match["epoch"]:
        return (PartialTime(*datetime.fromtimestamp(int(match["epoch"]), UTC).timetuple()[:6], offset=0),)
    year, named, day = (next(filter(None, (match[f"{part}{form}"] for form in "1234")), "") for part in "ymd")
    month = int(named) if named.isdigit() else [name[:3] for name in months()].index(named[:3].lower()) + 1
    orders = [(month, int(day)), (int(day), month)] if match["m4"] else [(month, int(day))]
    readings = (PartialTime(int(year) if year else None, *order) for order in dict.fromkeys(orders) if all(order))
    return tuple(filter(_exists, readings))


def _clocks(match: re.Match[str]) -> tuple[PartialTime, ...]:
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    offset = zones()[match["zone"].lower()] if match["zone"] else None
    if match["sign"]:
        offset = (int(match["hours"]) * 60 + int(match["minutes"] or 0)) * (-1 if match["sign"] == "-" else 1)
    minute, second = (int(match[part]) if match[part] else None for part in ("minute", "second"))
    return tuple(filter(_exists, [PartialTime(hour=hour, minute=minute, second=second, offset=offset)]))


def _exists(moment: PartialTime) -> bool:
    try:
        return bool(moment.wall_clock)
    except ValueError:
        return False
