"""Read the period of time that a question asks about, such as "on 29 March between 14:00 and 15:00"."""

import re
from datetime import UTC, datetime, timedelta, timezone

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis import times
from casework.analysis.times import PartialTime, TimeMatch
from casework.records.errors import UsageError

_STARTS = {"after": True, "since": False, "from": False, "starting": False, "on or after": False}
_ENDS = {"before": False, "prior to": False, "until": True, "till": True, "up to": True, "through": True, "by": True}
_RELATION = re.compile(rf"(?i)\b({'|'.join([*_STARTS, *_ENDS])})(?: the)? *$")
_RANGE = re.compile(r"(?i) *(?:and|to|until|till|through|-|–) *(?:the )?")
_AROUND = re.compile(r"(?i)\b(?:around|about|near) *$")
_MARGIN = timedelta(minutes=5)


class AskedPeriod(Struct, frozen=True):
    """A period, from `start` up to but not including `end`, and the question without the words that gave it."""

    start: datetime | None
    end: datetime | None
    rest: str


def asked_period(question: str, first: datetime, last: datetime) -> AskedPeriod:
    """Return the period in a question about logs of this span, which supplies a missing year or day.

    A time with no zone is UTC. Raises `UsageError`, with what to write instead, if the period is ambiguous.
    """
    found = sorted([*(exact := times.find(question)), *_months(question, exact)], key=lambda each: each.start)
    if not found:
        return AskedPeriod(None, None, question)
    if any(len(each.readings) > 1 for each in found):
        raise UsageError("That date can be read in two ways. Write the month's name, as in 9 March 2026.")
    rest = question
    for each in reversed(found):
        rest = f"{rest[: each.start]} {rest[each.end :]}"
    clocks = [each for each in found if each.readings[0].hour is not None]
    dates = [each.readings[0] for each in found if each.readings[0].month]
    bounds = clocks if clocks and len(dates) < 2 else found
    zone = next((each.readings[0].offset for each in found if each.readings[0].offset is not None), 0)
    spans = [_span(_completed(each.readings[0], dates, first, last), zone) for each in bounds]
    if len(bounds) == 2 and _RANGE.fullmatch(question[bounds[0].end : bounds[1].start]):
        end = spans[1][bounds[1] not in clocks]
        return AskedPeriod(spans[0][0], end + timedelta(days=end <= spans[0][0]), rest)
    relations = [_RELATION.search(question[: each.start]) for each in bounds]
    if len(bounds) > 2 or (len(bounds) == 2 and not all(relations)):
        raise UsageError("Ask about one period at a time, as in “between 14:00 and 15:00 on 9 March”.")
    if not relations[0]:
        margin = _MARGIN * bool(clocks and _AROUND.search(question[: bounds[0].start]))
        return AskedPeriod(spans[0][0] - margin, spans[0][1] + margin, rest)
    start, stop = None, None
    for relation, span, bound in zip(filter(None, relations), spans, bounds, strict=True):
        # "After 9 March" begins when that day ends, but "after 14:00" begins at 14:00.
        is_day, word = bound not in clocks, relation[1].lower()
        start = span[_STARTS[word] and is_day] if word in _STARTS else start
        stop = span[_ENDS[word] and is_day] if word in _ENDS else stop
    if clocks and len(found) > len(bounds):
        day = _span(_completed(dates[0], dates, first, last), zone)
        start, stop = start or day[0], stop or day[1]
    return AskedPeriod(start, stop, rest)


def _months(question: str, taken: list[TimeMatch]) -> list[TimeMatch]:
    """Return the months and years that are named with no day."""
    names, year = "|".join(times.months()), r"(?:19|20)\d\d"
    pattern = rf"(?i)\b(?:in|during|since|before|after|until|of|for) +(({names})(?: +({year}))?|({year}))\b(?![-/.:]\d)"
    return [
        TimeMatch((PartialTime(int(m[3] or m[4] or 0) or None, _month(m[2])),), *m.span(1))
        for m in re.finditer(pattern, question)
        if not any(each.start < m.end() and m.start(1) < each.end for each in taken)
    ]


def _month(name: str | None) -> int | None:
    return times.months().index(name.lower()) + 1 if name else None


def _completed(at: PartialTime, dates: list[PartialTime], first: datetime, last: datetime) -> PartialTime:
    """Give a time the day and the year that the question or the logs imply."""
    if at.hour is not None and not at.day:
        if not (dates and dates[0].day) and first.date() != last.date():
            raise UsageError("The logs cover several days. Say which day you mean, as in 14:00 on 9 March.")
        day = dates[0] if dates and dates[0].day else PartialTime(first.year, first.month, first.day)
        at = replace(at, year=day.year, month=day.month, day=day.day)
    if at.year:
        return at
    if named := next((each.year for each in dates if each.year), None):
        return replace(at, year=named)
    days = [(each.year, each.month, each.day if at.day else 0) for each in (first, last)]
    years = [year for year in range(first.year, last.year + 1) if days[0] <= (year, at.month, at.day or 0) <= days[1]]
    if len(years) > 1:
        raise UsageError("The logs cover several years. Say which year you mean.")
    return replace(at, year=years[0] if years else last.year)


def _span(at: PartialTime, zone: int) -> tuple[datetime, datetime]:
    """Return the start and the end of the year, month, day, hour, minute or second that a time names."""
    try:
        start = at.wall_clock.replace(tzinfo=timezone(timedelta(minutes=zone)))
    except ValueError as error:
        raise UsageError("There is no such date in the year of these logs.") from error
    if at.day:
        parts = ((at.second, 1), (at.minute, 60), (at.hour, 3600), (at.day, 86_400))
        end = start + timedelta(seconds=next(seconds for part, seconds in parts if part is not None))
    else:
        end = (start + timedelta(days=31 if at.month else 366)).replace(day=1)
    return start.astimezone(UTC), end.astimezone(UTC)
