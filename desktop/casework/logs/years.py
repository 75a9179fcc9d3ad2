"""Work out what a log leaves unsaid about its dates: the year, and whether the day or the month comes first."""

from calendar import isleap
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from msgspec import Struct

from casework.records.coverage import LoadNote, correction_hint


class InferredOptions(Struct, frozen=True):
    """What the rest of a file, or the other files, showed about it. A file is read again when this changes."""

    # The year of its first time that has none. With 0, the year is guessed from `ends_by`.
    first_year: int = 0
    date_order: str = ""
    ends_by: date = date(2999, 1, 1)


class YearlessSpan(Struct, frozen=True):
    """The days of a log that has no year. Each is a number of years after the first day's, a month and a day."""

    # The year that the first day was given in this reading.
    first_year: int
    first: tuple[int, int, int]
    last: tuple[int, int, int]
    leap_day_in: int | None = None


class YearTracker:
    """Gives a year to each date that has none, in the order of the log."""

    def __init__(self, inferred: InferredOptions) -> None:
        self._inferred = inferred
        self._first_year = 0
        self._first = self._last = (0, 0, 0)
        self._leap_day_in: int | None = None

    def year_of(self, month: int, day: int) -> int:
        if not self._first_year:
            ends_by = self._inferred.ends_by
            self._first_year = self._inferred.first_year or ends_by.year - ((month, day) > (ends_by.month, ends_by.day))
            self._first = self._last = (0, month, day)
        years, before, _ = self._last
        years += 1 if before - month > 2 else -1 if month - before > 9 else 0
        self._last = (years, month, day)
        if (month, day) == (2, 29) and self._leap_day_in is None:
            self._leap_day_in = years
        return self._first_year + years

    @property
    def span(self) -> YearlessSpan | None:
        return YearlessSpan(self._first_year, self._first, self._last, self._leap_day_in) if self._first_year else None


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


def latest_day(modified: date, given_year: int) -> date:
    """Return the last day that a log can reach. A day is added, since only the file's time is surely in UTC."""
    return date(given_year, 12, 31) if given_year else min(modified, date(2999, 1, 1)) + timedelta(days=1)


def infer_dates(files: Sequence[FileDates]) -> list[DateInference]:
    """Return the inference for each file, given all the files of a case."""
    return [_inference(each, files) for each in files]


def _inference(file: FileDates, files: Sequence[FileDates]) -> DateInference:
    order = file.date_order if file.left_ambiguous else ""
    if not (span := file.yearless):
        return DateInference(InferredOptions(date_order=order) if order else None)
    latest = latest_day(file.modified, file.given_year)
    first_year = latest.year - (span.last[1:] > (latest.month, latest.day)) - span.last[0]
    while not file.given_year and span.leap_day_in is not None and not isleap(first_year + span.leap_day_in):
        first_year -= 1
    assumed = "" if file.given_year else "year"
    reason = f"going by the file's date{correction_hint(assumed)}" if assumed else "as given"
    notes = [LoadNote(f"The log has no year. It is taken to end in {first_year + span.last[0]}, {reason}.", assumed)]
    if span.last[0] > 0:
        notes.append(LoadNote("Where its months go back, a new year is taken to begin."))
    again = first_year != span.first_year or order
    return DateInference(InferredOptions(first_year, order) if again else None, tuple(notes))
