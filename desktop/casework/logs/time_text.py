"""Split the text of a time into its time of day and the rest, and work out which day and zone the rest names."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from casework.logs.time_words import DateWords, all_words, english_words, tokens
from casework.logs.time_zones import split_zone

# Stands for a year that was not written. It is a leap year, so that 29 February is a date.
ANY_YEAR = 2000
UNIX = datetime(1970, 1, 1, tzinfo=UTC)
UNKNOWN_ZONE = "?"

_FRACTION = r"(?:[.,:](\d+))?"
# Each has the groups hour, minute, second and fraction. The first that is found is used.
_CLOCKS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?<![\d+])(\d\d?):(\d\d?):(\d\d?){_FRACTION}",
        r"(\d\d?) ?[時时시] ?(\d\d?) ?[分분](?: ?(\d\d?) ?[秒초])?()",
        r"(\d\d?) ?h ?(\d\d)(?: min(?: (\d\d) s)?)?()\b",
        r"(?<![\d+-])(\d\d?):(\d\d)()()(?!\d)",
        rf"(?<=.{{5}}[ T_-])(\d\d?)\.(\d\d)(?:\.(\d\d){_FRACTION})?(?![\d.])",
        r"(?<=.{7}\d[ T_-])(\d\d)-(\d\d)-(\d\d)()(?!\d)",
        r"(?:(?<=^\d{8})|(?<=^\d{8}[ T_-])|(?<=.{7}\d[ T]))"
        r"(\d\d)(\d\d)(?:(\d\d)(?:[.,]?(\d{3,9}|(?<=[.,])\d+))?)?(?!\d)",
    )
]
# Seconds, milliseconds, microseconds or nanoseconds from 1979 on, bare or as PowerShell wraps them.
_EPOCH = re.compile(r"(?:\\?/Date\()?([3-9]\d{8}|\d{10})((?:\d{3}){0,3}|[.,]\d+)(?:(?:[+-]\d{4})?\)\\?/)?", re.ASCII)
# Other counts, as they look from about 1980 to 2050: their pattern, their start and their units in a microsecond.
_COUNTS = (
    (re.compile(r"1[2-4]\d{16}", re.ASCII), datetime(1601, 1, 1, tzinfo=UTC), 10),  # FILETIME
    (re.compile(r"6[2-4]\d{16}", re.ASCII), datetime(1, 1, 1, tzinfo=UTC), 10),  # The ticks of .NET
    (re.compile(r"1[2-4]\d{15}", re.ASCII), datetime(1601, 1, 1, tzinfo=UTC), 1),  # Chromium
)
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?", re.ASCII)
# WMI gives the offset in minutes.
_WMI = re.compile(r"(\d{14}\.\d{6})([+-])(\d{3})", re.ASCII)
_KLOG = re.compile(r"[IWEF]?([01]\d)([0-3]\d) ", re.ASCII)
_UNITS = re.compile(r"(?<=\d) ?[年月日년월일]")
_EAST_ASIAN = re.compile(r"[\u4e00-\u9fff\uac00-\ud7af]")
_SNORT = re.compile(r"\d\d/\d\d/\d\d-")


class WrittenDay(NamedTuple):
    """What the text of a time says besides the time of day."""

    # Its meanings, by what comes first: "day" or "month" if the date is in numbers that leave that open, or else "".
    dates: tuple[tuple[str, date], ...]
    has_year: bool
    # The zone as `split_zone` gives it, or `UNKNOWN_ZONE`.
    zone: str = ""
    # The hours that AM or PM adds, if one is written.
    half: int | None = None
    # The order that is customary for this form, which applies unless the analyst gives the other.
    usual_order: str = ""
    short_year: bool = False
    # Whether the month's name means another month in another language.
    unsure_month: bool = False


class SplitTime(NamedTuple):
    """A time as it is written."""

    day: WrittenDay
    # The time since midnight, or None if only a date is written.
    clock: timedelta | None
    # Where in the text the hours and the minutes begin and the time of day ends, if it is written with colons.
    place: tuple[int, int, int] | None = None
    is_serial: bool = False


def counted_time(text: str) -> datetime | None:
    """Return the instant of a number that counts from a fixed start, such as an epoch or a FILETIME, or None."""
    for pattern, start, units in _COUNTS if 17 <= len(text) <= 18 else ():
        if pattern.fullmatch(text):
            return start + timedelta(microseconds=int(text) // units)
    if epoch := _EPOCH.fullmatch(text):
        return UNIX + timedelta(0, int(epoch[1]), _microseconds(epoch[2].lstrip(".,")))
    return None


def split_time(text: str) -> SplitTime | None:
    """Return the parts of a time, or None if any of the text is not understood, since that might be the zone."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text)
    if ":" not in plain:
        if _SERIAL.fullmatch(plain):
            elapsed = timedelta(milliseconds=round(float(plain.replace(",", ".")) * 86_400_000, -1))
            dates = (("", date(1899, 12, 30) + timedelta(elapsed.days)),)
            since_midnight = None if plain.isdecimal() else elapsed - timedelta(elapsed.days)
            return SplitTime(WrittenDay(dates, True), since_midnight, is_serial=True)
        if wmi := _WMI.fullmatch(plain):
            plain = f"{wmi[1]}{wmi[2]}{int(wmi[3]) // 60:02}{int(wmi[3]) % 60:02}"
    for pattern in _CLOCKS:
        if found := pattern.search(plain):
            break
    else:
        day = _day(plain, "")
        return SplitTime(day, None) if day and day.has_year else None
    start, end = found.span()
    hours, minutes, seconds, fraction = found.groups()
    hour, minute, second = int(hours), int(minutes), int(seconds or 0)
    if not (day := _day(plain[:start], plain[end:])) or minute > 59 or second > 60 or hour > 23:
        return None
    if day.half is not None and hour <= 12:
        hour = hour % 12 + day.half
    clock = timedelta(0, hour * 3600 + minute * 60 + second, _microseconds(fraction) if fraction else 0)
    is_iso = pattern is _CLOCKS[0] and len(plain) == len(text)
    return SplitTime(day, clock, (start, found.start(2), end) if is_iso else None)


def _microseconds(digits: str) -> int:
    return int(digits[:6].ljust(6, "0"))


@lru_cache(maxsize=8192)
def _day(before: str, after: str) -> WrittenDay | None:
    """Return what the text before and after a time of day says. Many records share it, so it is cached."""
    if klog := _KLOG.fullmatch(before):
        before = f"{klog[1]}/{klog[2]}"
    zone, after = split_zone(after)
    first, last = tokens(_UNITS.sub("/", before)), tokens(_UNITS.sub("/", after))
    if not 0 < sum(map(str.isdecimal, first + last)) <= 3:
        return None
    day = _from_words(before, first, last, english_words())
    if not day and not all(map(str.isdecimal, first + last)):
        day = _from_words(before, first, last, all_words())
    if not day and not zone and (unknown := re.search(r"\b[A-Z]{3,5}\b", after)):
        day, zone = _day(before, after.replace(unknown[0], "", 1)), UNKNOWN_ZONE
    return day and day._replace(zone=zone)


def _from_words(written: str, before: list[str], after: list[str], words: DateWords) -> WrittenDay | None:
    half = None
    if after and after[0] in words.halves:
        half, after = words.halves[after[0]], after[1:]
    elif before and before[-1] in words.halves and before[-1] not in words.weekdays:
        half, before = words.halves[before[-1]], before[:-1]
    numbers = [each for each in before + after if each.isdecimal()]
    names = [each for each in before + after if not each.isdecimal() and each not in words.fillers]
    # "mar" is Tuesday as well as March, and a weekday comes before the month.
    named = next((each for each in reversed(names) if each in words.months), None)
    if named and (len(numbers) < 3 or named not in words.weekdays):
        names.remove(named)
    else:
        named = None
    if not words.weekdays.issuperset(names):
        return None
    day = _with_month(numbers, words.months[named]) if named else _from_numbers(numbers, written)
    return day._replace(half=half) if day and day.dates else None


def _with_month(numbers: list[str], months: list[int]) -> WrittenDay | None:
    if len(numbers) > 2:
        return None
    day, year = (*(numbers[::-1] if len(numbers[0]) == 4 else numbers), "")[:2]
    dates = _dates(year, {"": (str(months[0]), day)})
    return WrittenDay(dates, bool(year), short_year=len(year) == 2, unsure_month=len(months) > 1)


def _from_numbers(numbers: list[str], written: str) -> WrittenDay | None:
    # MySQL leaves out the century.
    if len(numbers) == 1 and len(compact := numbers[0]) in (8, 6 if written.endswith(" ") else 8):
        numbers = [f"20{compact[:-4]}"[-4:], compact[-4:-2], compact[-2:]]
    if len(numbers) == 1:
        return None
    first, second, year = (*numbers, "")[:3]
    is_snort, is_asian = _SNORT.fullmatch(written), _EAST_ASIAN.search(written)
    # Snort 2 writes the month first, and Snort 3 the year.
    if year and (len(first) == 4 or (len(year) <= 2 and (is_asian or (is_snort and int(first) > 12)))):
        return WrittenDay(_dates(first, {"": (second, year)}), True, short_year=len(first) == 2)
    dates = _dates(year, {"month": (first, second), "day": (second, first)})
    usual = "day" if re.search(r"\d\. ?\d", written) else "month" if is_snort or not year else ""
    return WrittenDay(dates, bool(year), usual_order=usual, short_year=len(year) == 2)


def _dates(year: str, meanings: dict[str, tuple[str, str]]) -> tuple[tuple[str, date], ...]:
    """Return those of the meanings, each a month and a day, that exist."""
    number = {0: ANY_YEAR, 2: 2000 + int(year or 0), 4: int(year or 0)}.get(len(year), 0)
    found: dict[date, str] = {}
    # Programs write the years 1, 1601 and 9999 where they have no time.
    for order, (month, day) in meanings.items() if 1900 <= number < 2300 else ():
        with suppress(ValueError, OverflowError):
            each = date(number, int(month), int(day))
            found[each] = "" if each in found else order
    return tuple((order, each) for each, order in found.items())
