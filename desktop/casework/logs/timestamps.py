"""Parse a record's time, in any of the usual formats, to an instant in UTC."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from casework.analysis.times import readings
from casework.logs.years import InferredOptions, YearTracker
from casework.records.coverage import LoadNote, correction_hint
from casework.records.logs import ParseOptions

_UNIX = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET = datetime(1899, 12, 30, tzinfo=UTC)
# Seconds, milliseconds, microseconds or nanoseconds from 1979 on, bare or as PowerShell wraps them.
# Earlier values look like a Windows FILETIME, or like a date with no punctuation.
_EPOCH = re.compile(r"(?:/Date\()?([3-9]\d{8}|\d{10})((?:\d{3}){0,3}|[.,]\d+)(?:(?:[+-]\d{4})?\)/)?", re.ASCII)
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?", re.ASCII)
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?![\d.])(.*)", re.ASCII)
_SECONDS = re.compile(r"(?<=\d:\d\d:)([0-5]\d)(?:[.,](\d+))?(?![\d:])", re.ASCII)
_YEARLESS = re.compile(r"([A-Z][a-z]{2}) +(\d\d?) (\d\d:\d\d:\d\d(?:\.\d+)?)", re.ASCII)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LONGEST = 64
_SERIAL_NOTE = LoadNote("Times are read as a spreadsheet's serial numbers, which count days from 1900.")
_CLOCK_CHANGE_NOTE = LoadNote("Some times fall in an hour when the clocks changed, and may be an hour off.")
_SHORT_YEAR_NOTE = LoadNote("A date that ends in two digits is taken to end in its year, from 2000 on.")
_OTHER_ORDER_NOTE = LoadNote("Some dates can only be read in the other order than date_order, and were.")


class AmbiguousDate(NamedTuple):
    """Both meanings of a date such as 03/09/2026. The rest of the log may show which is right."""

    month_first: datetime
    day_first: datetime


Time = datetime | AmbiguousDate | None
# A time as a record has it, and the zone that it is in if it names none. With no zone, the options decide.
WrittenTime = tuple[str, tzinfo | None]


class TimestampParser:
    """Parses the times of one file, and keeps notes of what it had to assume."""

    def __init__(self, options: ParseOptions, usual_zone: str, inferred: InferredOptions) -> None:
        self._date_order = options.date_order or inferred.date_order
        self._zone = ZoneInfo(zone := options.time_zone or usual_zone)
        self._orders: set[str] = set()
        self._first_ambiguous: AmbiguousDate | None = None
        hint, assumed = (", as given", "") if options.time_zone else (correction_hint("time_zone"), "time_zone")
        self._zone_note = LoadNote(f"Times with no zone are taken as {zone}{hint}.", assumed)
        self.notes: dict[LoadNote, None] = {}
        self.years = YearTracker(inferred)
        # Whether a date was left without a timestamp, because its order was not known when it was met.
        self.left_ambiguous = False

    def read_all(self, times: Sequence[tuple[WrittenTime | None, WrittenTime | None]]) -> list[datetime | None]:
        """Return the instants of consecutive records, each given by its own time and by its wrapper's."""
        found: list[Time] = []
        before, time = None, None
        for written in times:
            if written != before:
                own, outer = before = written
                time = (self.read(*own) if own else None) or (self.read(*outer) if outer else None)
            found.append(time)
        return [self._settled(each) if isinstance(each, AmbiguousDate) else each for each in found]

    def _settled(self, date: AmbiguousDate) -> datetime | None:
        self.left_ambiguous |= not self.order
        return {"month": date.month_first, "day": date.day_first}.get(self.order)

    def read(self, value: object, zone: tzinfo | None = None) -> Time:
        """Return the time in a value, or None. `zone` is the format's own zone for a time that names none."""
        if value is None or len(text := str(value).strip()) > _LONGEST:
            return None
        with suppress(ValueError, OverflowError):
            if text[4:5] == "-":
                with suppress(ValueError):
                    return self.to_utc(datetime.fromisoformat(text), zone)
            if (yearless := _YEARLESS.fullmatch(text)) and yearless[1] in _MONTHS:
                month, day = _MONTHS.index(yearless[1]) + 1, int(yearless[2])
                date = f"{self.years.year_of(month, day)}-{month:02}-{day:02}"
                return self.to_utc(datetime.fromisoformat(f"{date}T{yearless[3]}"), zone)
            if epoch := _EPOCH.fullmatch(text):
                return _UNIX + timedelta(seconds=int(epoch[1]), microseconds=_microseconds(epoch[2].lstrip(".,")))
            if _SERIAL.fullmatch(text):
                self.notes[_SERIAL_NOTE] = None
                elapsed = timedelta(milliseconds=round(float(text.replace(",", ".")) * 86_400_000, -1))
                return self.to_utc((_SPREADSHEET + elapsed).replace(tzinfo=None), zone)
            if numeric := _NUMERIC_DATE.fullmatch(text):
                return self._parse_numeric_date(numeric, zone)
            return self._parse_formatted(text, zone)
        return None

    def to_utc(self, time: datetime, zone: tzinfo | None = None) -> datetime:
        """Return a time in UTC. A time with no zone is taken to be in `zone`, or else in the zone of the options."""
        if time.tzinfo is None:
            if zone is None:
                zone = self._zone
                self.notes[self._zone_note] = None
            time = time.replace(tzinfo=zone)
            if zone is not UTC and time.utcoffset() != time.replace(fold=1).utcoffset():
                self.notes[_CLOCK_CHANGE_NOTE] = None
        return time.astimezone(UTC)

    @property
    def order(self) -> str:
        """Return "day" or "month", whichever comes first in a date that allows both, or "" if that is unknown."""
        return self._date_order or (next(iter(self._orders)) if len(self._orders) == 1 else "")

    @property
    def ambiguity(self) -> str:
        """Return a message that asks for `date_order` if some dates are still ambiguous, or else ""."""
        if self.order or self._first_ambiguous is None:
            return ""
        first, second = self._first_ambiguous
        return (
            f"The dates are ambiguous: one could be {first:%Y-%m-%d} or {second:%Y-%m-%d}, so they have no "
            'timestamp. Give date_order: "day" or "month", whichever comes first.'
        )

    def _parse_numeric_date(self, date: re.Match[str], zone: tzinfo | None) -> Time:
        first, mark, second, year, rest = date.groups()
        if len(year) == 2:
            year = f"20{year}"
            self.notes[_SHORT_YEAR_NOTE] = None
        by_day = self._parse_formatted(f"{year}-{second}-{first}{rest}", zone)
        if mark == "." and self._date_order != "month":
            return by_day
        by_month = self._parse_formatted(f"{year}-{first}-{second}{rest}", zone)
        if by_month and by_day:
            if int(first) == int(second):
                return by_day
            either = AmbiguousDate(by_month, by_day)
            self._first_ambiguous = self._first_ambiguous or either
            return either
        if by_month or by_day:
            order = "day" if by_day else "month"
            self._orders.add(order)
            if self._date_order not in ("", order):
                self.notes[_OTHER_ORDER_NOTE] = None
        return by_month or by_day

    def _parse_formatted(self, text: str, zone: tzinfo | None) -> datetime | None:
        # Many records share a minute, so with the seconds taken out few texts are ever parsed.
        seconds = _SECONDS.search(text)
        minute = _minute(f"{text[: seconds.start()]}00{text[seconds.end() :]}" if seconds else text)
        if minute and seconds:
            minute = minute.replace(second=int(seconds[1]), microsecond=_microseconds(seconds[2] or ""))
        return minute and self.to_utc(minute, zone)


@lru_cache(maxsize=4096)
def _minute(text: str) -> datetime | None:
    found = readings(text)
    if len(found) != 1 or None in (found[0].year, found[0].day):
        return None
    offset = found[0].offset
    return found[0].wall_clock.replace(tzinfo=None if offset is None else timezone(timedelta(minutes=offset)))


def _microseconds(digits: str) -> int:
    return int(digits[:6].ljust(6, "0"))
