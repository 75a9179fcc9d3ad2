"""Work out from all the files of a case what each leaves unsaid: its year, and whether the day comes first."""

import re
from bisect import bisect_right
from calendar import isleap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import accumulate, pairwise

from msgspec import Struct

from casework.logs.years import YEAR, InferredOptions, YearlessSpan, day_number
from casework.records.coverage import LoadNote, correction_hint

_PACKED = re.compile(r"\.(?:gz|bz2|xz|zst|lz4|z|zip|7z)$", re.IGNORECASE)
_NAMED_DAY = re.compile(r"[._-]?(?<!\d)((?:19|20)\d\d)[._-]?(\d\d)[._-]?(\d\d)(?:[_-]?\d{2,10})?(?!\d)(?=[^/]*$)")
# A month in the file's name, or the folders in which a collector sorts logs by year, month and day.
_NAMED_MONTH = re.compile(r"[._-]?(?<!\d)(20\d\d)(?:[_-](?=\d\d(?!\d)[^/]*$)|/(?=\d\d/))(\d\d)(?:/(\d\d)(?=/))?")
_ROTATION = re.compile(r"\.(\d{1,4})(?=(?:\.log|\.txt)?$)")
# In days: how near another source must be, how far rotated files may overlap, and how far a log may pass its name.
_NEAR, _OVERLAP, _PAST_ITS_NAME = 7, 62, 31
# A source that is more years older than the rest of the case is about something else.
_RELATED_YEARS = 3

_GIVEN = "as given"
_OWN_LINES = "going by its lines that have one"
_NAME = "going by the date in its name"
_SIBLINGS = "going by the files that it was rotated with"
_SOURCES = "going by the case's other sources"
_FILE_DATE = "going by the file's date"
_NEWEST_FILE_DATE = "going by the files that it was rotated with, and the newest file's date"
_NEW_YEAR_NOTE = LoadNote("Where its months go back, a new year is taken to begin.")
_STRAYS_NOTE = LoadNote("Some lines are months away from those around them, as after a clock reset: check their year.")


class FileDates(Struct, frozen=True):
    """What the first reading of a file showed about its dates."""

    name: str
    modified: date
    # The year in which the analyst says that the log ends, or 0.
    given_year: int
    yearless: YearlessSpan | None
    # Its earliest and latest timestamps, as read.
    first: datetime | None
    last: datetime | None
    # The order that its dates showed, if they did, and whether some were left without a timestamp.
    date_order: str
    left_ambiguous: bool


class DateInference(Struct, frozen=True):
    """How a file is to be read again, if it is, and the notes that say why."""

    options: InferredOptions | None = None
    notes: tuple[LoadNote, ...] = ()


class _Member(Struct):
    """A file among those that it was rotated with. Its days are `first` and `last` plus `year` years."""

    file: FileDates
    first: int
    last: int
    year: int = 0
    # Why it has that year, once this is settled.
    reason: str = ""


def latest_day(modified: date, given_year: int) -> date:
    """Return the last day that a log can reach. A day is added, since only the file's time is surely in UTC."""
    return date(given_year, 12, 31) if given_year else min(modified, date(2999, 1, 1)) + timedelta(days=1)


def infer_dates(files: Sequence[FileDates]) -> list[DateInference]:
    """Return the inference for each file, given all the files of a case."""
    members = [_member(file) for file in files]
    if any(file.yearless for file in files):
        _settle_years([each for each in members if each.file.yearless or each.file.first])
    orders: dict[str, set[str]] = {}
    if any(file.left_ambiguous for file in files):
        for file in (each for each in files if each.date_order):
            orders.setdefault(_series(file.name), set()).add(file.date_order)
    return [_inference(each, orders) for each in members]


def _member(file: FileDates) -> _Member:
    if file.yearless:
        return _Member(file, file.yearless.first, file.yearless.last)
    first, last = (day_number(each) if each else 0 for each in (file.first, file.last))
    return _Member(file, first, last, reason=_OWN_LINES)


@lru_cache(maxsize=1 << 15)
def _rotation(name: str) -> tuple[str, int, int]:
    """Return the name before the file was rotated, the number that it got, and the day in its name or 0."""
    name, day = _PACKED.sub("", name), 0
    if named := _NAMED_DAY.search(name) or _NAMED_MONTH.search(name):
        with suppress(ValueError):
            day = day_number(date(int(named[1]), int(named[2]), int(named[3] or 28)))
            name = name[: named.start()] + name[named.end() :]
    number = _ROTATION.search(name)
    return _ROTATION.sub("", name), int(number[1]) + 1 if number else 0, day


def _series(name: str) -> str:
    """Return what the names of a log's parts have in common, as in `export-1.csv` and `export-2.csv`."""
    folder, _, base = _rotation(name)[0].rpartition("/")
    return folder + "/" + re.sub(r"[\W\d_]+", "", base)


def _newest_first(member: _Member) -> tuple[bool, int, int]:
    _, number, day = _rotation(member.file.name)
    return bool(day), -day, number


def _settle_years(members: Sequence[_Member]) -> None:
    families: dict[str, list[_Member]] = {}
    for member in members:
        families.setdefault(_rotation(member.file.name)[0], []).append(member)
    for family in families.values():
        family.sort(key=_newest_first)
        _settle_family(family)
    known = _KnownDays((each.first + each.year * YEAR, each.last + each.year * YEAR) for each in members if each.reason)
    for family in (each for each in families.values() if not each[0].reason):
        _date_family(family, known)


def _settle_family(family: Sequence[_Member]) -> None:
    """Give each file its year if any of them shows one, and otherwise its year relative to the newest."""
    for newer, this in zip([None, *family], family, strict=False):
        if not (span := this.file.yearless):
            continue
        given, named = this.file.given_year, _rotation(this.file.name)[2]
        if newer:
            this.year = _years_before(this, newer) + newer.year
        follows = newer and newer.reason and newer.file.given_year == given
        if given and newer and follows and (newer.file.yearless or newer.last // YEAR == given):
            this.reason = _GIVEN
            if named:
                this.year = min((named + _PAST_ITS_NAME - this.last) // YEAR, given - this.last // YEAR)
        elif given:
            this.year, this.reason = given - this.last // YEAR, _GIVEN
        elif span.shown_year:
            this.year, this.reason = span.shown_year, _OWN_LINES
        elif named:
            this.year, this.reason = (named + _PAST_ITS_NAME - this.last) // YEAR, _NAME
        elif newer and newer.reason:
            this.reason = _SIBLINGS
    for older, this in pairwise(reversed(family)):
        if older.reason and not this.reason:
            this.year, this.reason = older.year - _years_before(older, this), _SIBLINGS


def _years_before(older: _Member, newer: _Member) -> int:
    """Return the years to add to a file's days, so that it ends about when the next file begins."""
    return (min(newer.last, newer.first + _OVERLAP) + _NEAR - older.last) // YEAR


class _KnownDays:
    """The spans of the files whose years are known."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        ordered = sorted(spans)
        self._starts = [first for first, _ in ordered]
        # For each span, the one that ends last among it and those that begin before it.
        self._furthest = list(accumulate(((last, first) for first, last in ordered), max))

    def latest_by(self, day: int) -> tuple[int, int] | None:
        """Return the last and the first day of the span that ends last, among those that have begun by a day."""
        return self._furthest[count - 1] if (count := bisect_right(self._starts, day)) else None


def _date_family(family: Sequence[_Member], known: _KnownDays) -> None:
    """Give years to files that show none, from the other sources or else from the date of the newest."""
    first, last = min(each.first + each.year * YEAR for each in family), family[0].last
    limit = day_number(latest_day(family[0].file.modified, 0))
    spans = [(each.year, each.file.yearless) for each in family if each.file.yearless]
    leap_days = [year + span.leap_day_in for year, span in spans if span.leap_day_in is not None][:1]

    def possible(start: int, count: int) -> list[int]:
        return [year for year in range(start, start - count, -1) if all(isleap(year + each) for each in leap_days)]

    year, reason = possible((limit - last) // YEAR, 9)[0], ""
    newest = known.latest_by(limit + _NEAR)
    for each in possible(min(year, (newest[0] + _NEAR - first) // YEAR), _RELATED_YEARS + 1) if newest else ():
        other = known.latest_by(last + each * YEAR + _NEAR)
        if not (other and newest and other[0] >= first + each * YEAR - _NEAR):
            continue
        # A long log holds the days of any short capture by chance, and a file that ends on its own date was not copied.
        is_alike = last - first <= 2 * (other[0] - other[1] + _NEAR) and limit - last - year * YEAR > 2
        is_recent = year - each <= (_RELATED_YEARS if limit - last - year * YEAR > 2 else 1)
        if (is_recent or is_alike) and min(newest[0], limit) - other[0] <= _RELATED_YEARS * YEAR:
            year, reason = each, _SOURCES
            break
    for member in family:
        member.year += year
        member.reason = reason or (_FILE_DATE if member is family[0] else _NEWEST_FILE_DATE)


def _inference(member: _Member, orders: dict[str, set[str]]) -> DateInference:
    file, notes = member.file, []
    order = file.date_order if file.left_ambiguous else ""
    if file.left_ambiguous and not order and len(shown := orders.get(_series(file.name), set())) == 1:
        (order,) = shown
        text = f"The {order} is taken to come first in dates, as in the files of like name"
        notes.append(LoadNote(f"{text}{correction_hint('date_order')}.", "date_order"))
    if not (span := file.yearless):
        return DateInference(InferredOptions(date_order=order) if order else None, tuple(notes))
    assumed = "" if member.reason == _GIVEN else "year"
    reason = member.reason + (correction_hint(assumed) if assumed else "")
    end = member.year + span.last // YEAR
    if not assumed and end != file.given_year:
        reason = f"since the files that it was rotated with end in {file.given_year}, as given"
    notes.append(LoadNote(f"The log has no year. It is taken to end in {end}, {reason}.", assumed))
    notes += [_NEW_YEAR_NOTE] * (span.last // YEAR > span.first // YEAR) + [_STRAYS_NOTE] * span.has_strays
    again = member.year != span.first_year or order or span.corrections
    options = InferredOptions(member.year, order, corrections=span.corrections)
    return DateInference(options if again else None, tuple(notes))
