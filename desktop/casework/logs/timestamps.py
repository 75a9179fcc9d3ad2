"""Turn the times of one file's records into instants in UTC, and say what had to be assumed."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from casework.logs.time_text import UNIX, SplitTime, WrittenDay, counted_time, split_time
from casework.logs.time_zones import abbreviations, zone_named
from casework.logs.years import YEAR, InferredOptions, YearTracker, day_number
from casework.records.coverage import HOST_ZONE, LoadNote, correction_hint
from casework.records.logs import ParseOptions

# A time as a record has it, and the zone that it is in if it names none. That is a zone, or the name that a heading
# gives one. With no zone, the options decide.
WrittenTime = tuple[str, tzinfo | str | None]

_LONGEST = 100
# The year in which the abbreviations of a time with no year are looked up.
_USUAL_YEAR = 2025
_MIDNIGHT = time(tzinfo=UTC)
_NO_TIME, _HOUR, _DAY = timedelta(), timedelta(hours=1), timedelta(days=1)
# How far lines may be out of order, and a wrapper's clock from the record's.
_JITTER = timedelta(minutes=2)
_LONGEST_DELAY = timedelta(minutes=30)
# The offsets that are in use, in minutes.
_OFFSETS = {*range(-660, 841, 60), -210, -150, 210, 270, 330, 345, 390, 570, 630}
# What multiplies an epoch of this many digits to give microseconds.
_MICROSECONDS = {10: 1_000_000, 13: 1000, 16: 1}
_MICROSECOND = timedelta(microseconds=1)

_SERIAL_NOTE = LoadNote("Times are read as a spreadsheet's serial numbers, which count days from 1900.")
_CLOCK_CHANGE_NOTE = LoadNote(
    "Some times fall in an hour when the clocks changed. They are placed by the order of the records, and may be an "
    "hour off."
)
_SHORT_YEAR_NOTE = LoadNote("Two digits in a date are taken for its year, from 2000 on.")
_OTHER_ORDER_NOTE = LoadNote("Some dates can only be read in the other order than date_order, and were.")
_MIDNIGHT_NOTE = LoadNote("Some records have a date but no time of day, and are put at the start of that day.")
_MONTH_NOTE = LoadNote("The name of a month means another month in another language, so check the dates.")
_UNKNOWN_ZONE_NOTE = LoadNote(
    f"Some times name a zone that is not known, so they have no timestamp{correction_hint('time_zone')}.", "time_zone"
)
_GIVEN_ZONE_NOTE = LoadNote("Some times name a zone that is not known, and are taken to be in time_zone.")
_WRAPPER_ZONE_NOTE = LoadNote("A record's own time that lacks a zone takes it from the time of its export or header.")

# Stands for the text of a wrapper's time where there is none.
_NO_WRAPPER = "\0"


class _Shortcut(NamedTuple):
    """How to read the next time, if it differs from the last one only in its time of day."""

    length: int = -1
    # The zone that came with the text.
    zone: object = None
    # What the wrapper's time must begin with.
    wrapper: str = ""
    head: str = ""
    tail: str = ""
    # The part of the text that completes `iso_start`, which is empty for an epoch.
    clock: slice | None = None
    iso_start: str = ""
    offset: timedelta = _NO_TIME


_NO_SHORTCUT = _Shortcut()


class TimestampParser:
    """Parses the times of one file, and keeps notes of what it had to assume."""

    def __init__(self, options: ParseOptions, usual_zone: str, inferred: InferredOptions, host_zone: str = "") -> None:
        self._given_order, self._date_order = options.date_order, options.date_order or inferred.date_order
        self._zone = ZoneInfo(zone := options.time_zone or host_zone or usual_zone)
        self._own_zones, self._zone_is_given = (self._zone, ZoneInfo(usual_zone)), bool(options.time_zone)
        self._orders: set[str] = set()
        self._first_ambiguous: tuple[date, date] | None = None
        hint, assumed = (", as given", "") if options.time_zone else (correction_hint("time_zone"), "time_zone")
        whose = f", {HOST_ZONE}" if host_zone and not options.time_zone else ""
        self._zone_note = LoadNote(f"Times with no zone are taken as {zone}{whose}{hint}.", assumed)
        self._shortcut = _NO_SHORTCUT
        self._previous: datetime | None = None
        self._newest_first = self._in_repeated_hour = False
        self._wrapper_offset: timedelta | None = None
        self.notes: dict[LoadNote, None] = {}
        self.years = YearTracker(inferred)
        # Whether a date was left without a timestamp, because its order was not known when it was met.
        self.left_ambiguous = False

    def read_all(self, times: Sequence[tuple[WrittenTime | None, WrittenTime | None]]) -> list[datetime | None]:
        """Return the instants of consecutive records, each given by its own time and by its wrapper's."""
        if not self.order:
            self._learn_order(times)
        found: list[datetime | None] = []
        add, from_iso, before = found.append, datetime.fromisoformat, self.years.records
        length, zone, wrapper, head, tail, clock, iso_start, offset = self._shortcut
        # This loop runs for every record, so the common cases are spelled out in it.
        for own, outer in times:
            text, its_zone = own or outer or ("", None)
            try:
                fits = len(text) == length and its_zone == zone
                if fits and (not wrapper or (outer[0] if own and outer else _NO_WRAPPER).startswith(wrapper)):
                    if clock and text.startswith(head) and text.endswith(tail):
                        instant = from_iso(f"{iso_start}{text[clock]}Z")
                        add(instant - offset if offset else instant)
                        continue
                    if not clock and (epoch := _plain_epoch(text)):
                        add(epoch)
                        continue
                if tail == "Z" and text[-1:] == "Z" and text.startswith("20") and text[10:11] == "T":
                    add(from_iso(text))
                    continue
            except ValueError:
                pass
            self._previous = (found[-1] if found else None) or self._previous
            self.years.records = before + len(found)
            add(self._read(own, outer) if text else None)
            length, zone, wrapper, head, tail, clock, iso_start, offset = self._shortcut
        self._previous = (found[-1] if found else None) or self._previous
        self.years.records = before + len(found)
        return found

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

    def _learn_order(self, times: Sequence[tuple[WrittenTime | None, WrittenTime | None]]) -> None:
        """Look ahead for a date that shows the order, if the first date leaves it open. That saves a second reading."""
        texts = (written[0] for own, outer in times if (written := own or outer))
        for text in texts:
            if isinstance(split := parsed_time(text), SplitTime) and not split.day.usual_order:
                if len(split.day.dates) == 2:
                    continue
                self._orders.update(filter(None, [split.day.dates[0][0]]))
            return

    def _read(self, own: WrittenTime | None, outer: WrittenTime | None) -> datetime | None:
        self._shortcut = _NO_SHORTCUT
        found = parsed_time(own[0]) if own else None
        if not (own and found):
            instant = self._read(outer, None) if outer else None
            self._shortcut = _NO_SHORTCUT if own else self._shortcut
            return instant
        text, default = own
        if isinstance(found, datetime):
            self.years.saw(found)
            self._shortcut = _Shortcut(len(text), default)
            return found
        written, clock = found.day, found.clock or _NO_TIME
        zone = self._stated_zone(written, default)
        is_whole = bool(zone and written.has_year and len(written.dates) == 1)
        wrapper, wrapper_zone = self._wrapper_time(outer) if outer and not is_whole else (None, None)
        if not (day := self._day(written, clock, wrapper)):
            return None
        wall = datetime.combine(day, _MIDNIGHT) + clock
        if not zone and wrapper and wrapper_zone and found.clock is not None:
            zone = self._zone_from_wrapper(wall, wrapper, wrapper_zone)
        if not (zone := zone or self._assumed_zone(written.zone or (default if isinstance(default, str) else ""))):
            return None
        self._note_form(found)
        if (offset := _offset_all_day(zone, day)) is None:
            return self._on_day_of_change(wall, zone)
        if found.place and text == text.strip():
            hours, minutes, end = found.place
            # With AM or PM the hour must stay the same, and where a wrapper decided, the minute of both.
            start, iso_start = (hours, f"{day}T") if written.half is None else (minutes, f"{day}T{wall.hour:02}:")
            head = text[: minutes + 2 if wrapper else start]
            around = "" if is_whole else _to_the_minute(outer[0]) if outer else _NO_WRAPPER
            self._shortcut = _Shortcut(
                len(text), default, around, head, text[end:], slice(start, end), iso_start, offset
            )
        return wall - offset

    def _note_form(self, found: SplitTime) -> None:
        if found.is_serial:
            self.notes[_SERIAL_NOTE] = None
        if found.clock is None:
            self.notes[_MIDNIGHT_NOTE] = None
        if found.day.short_year:
            self.notes[_SHORT_YEAR_NOTE] = None
        if found.day.unsure_month:
            self.notes[_MONTH_NOTE] = None

    def _day(self, written: WrittenDay, clock: timedelta, wrapper: datetime | None) -> date | None:
        """Return the day that is meant, or None if it is ambiguous or does not exist in its year."""
        order, day = written.dates[0]
        if len(written.dates) == 2:
            meanings = dict(written.dates)
            close = [key for key, each in written.dates if wrapper and abs(wrapper.date() - each) <= _DAY]
            usual = written.usual_order and (self._given_order or written.usual_order)
            if not (order := close[0] if close else usual or self.order):
                self.left_ambiguous = True
                self._first_ambiguous = self._first_ambiguous or (meanings["month"], meanings["day"])
                return None
            day = meanings[order]
        elif order and not written.usual_order:
            self._orders.add(order)
            if self._given_order not in ("", order):
                self.notes[_OTHER_ORDER_NOTE] = None
        if written.has_year:
            self.years.saw(day)
            return day
        if wrapper:
            # A record is wrapped after it was written, but its clock may be ahead.
            self.years.saw(wrapper)
            year = (day_number(wrapper) + 31 - day_number(day) % YEAR) // YEAR
        else:
            year = self.years.year_of(day, at_midnight=clock < _HOUR)
        try:
            return day.replace(year=year)
        except ValueError:
            return None

    def _stated_zone(self, written: WrittenDay, default: tzinfo | str | None) -> tzinfo | None:
        """Return the zone that a time, its heading or its format names, or None if it is missing or unclear."""
        year = written.dates[0][1].year if written.has_year else _USUAL_YEAR
        if written.zone:
            return _zone_named(written.zone, year, self._own_zones)
        if not isinstance(default, str):
            return default
        zone = _zone_named(default, year, self._own_zones)
        if zone and abbreviations().get(default):
            # A heading such as "Date (PST)" often stays the same in summer.
            if self._zone_is_given and _uses(self._zone, default, year):
                return self._zone
            self.notes[_heading_note(default, zone)] = None
        return zone

    def _assumed_zone(self, name: str) -> tzinfo | None:
        """Return the zone for a time that names none, or names one that is not clear, and note that."""
        if not name:
            self.notes[self._zone_note] = None
            return self._zone
        if name in abbreviations():
            text = f"The zone {name} has several meanings, so its times have no timestamp"
            self.notes[LoadNote(f"{text}{correction_hint('time_zone')}.", "time_zone")] = None
            return None
        self.notes[_GIVEN_ZONE_NOTE if self._zone_is_given else _UNKNOWN_ZONE_NOTE] = None
        return self._zone if self._zone_is_given else None

    def _wrapper_time(self, outer: WrittenTime) -> tuple[datetime | None, tzinfo | None]:
        """Return a wrapper's time if it has a year, and its zone if it has one. Nothing is assumed or noted."""
        found = parsed_time(outer[0])
        if not isinstance(found, SplitTime):
            return found, UTC
        meanings = [day for order, day in found.day.dates if len(found.day.dates) == 1 or order == self.order]
        if not (found.day.has_year and meanings):
            return None, None
        wall = datetime.combine(meanings[0], _MIDNIGHT) + (found.clock or _NO_TIME)
        zone = self._stated_zone(found.day, outer[1])
        return wall - _offset(zone, wall) if zone else wall, zone

    def _zone_from_wrapper(self, wall: datetime, wrapper: datetime, wrapper_zone: tzinfo) -> tzinfo | None:
        """Return the zone in which a record's own time agrees with its wrapper's, or None if there is none."""
        difference = wall - wrapper
        minutes = round(difference.total_seconds() / 900) * 15
        exact = timedelta(minutes=minutes)
        known = (self._wrapper_offset, _offset(wrapper_zone, wall))
        offset = next(
            (each for each in known if each is not None and -_JITTER <= each - difference < _LONGEST_DELAY), None
        )
        if minutes in _OFFSETS and abs(exact - difference) <= _JITTER and (offset is None or minutes % 60 == 0):
            offset = self._wrapper_offset = exact
        if offset is None:
            return None
        self.notes[_WRAPPER_ZONE_NOTE] = None
        return timezone(offset)

    def _on_day_of_change(self, wall: datetime, zone: tzinfo) -> datetime:
        """Return the instant of a time on a day when the clocks change. In the repeated hour, the order decides."""
        early, late = (wall - _offset(zone, wall.replace(fold=fold)) for fold in (0, 1))
        was_in_it, self._in_repeated_hour = self._in_repeated_hour, early < late
        if early != late:
            self.notes[_CLOCK_CHANGE_NOTE] = None
        if early >= late or not self._previous:
            return early
        if not was_in_it:
            self._newest_first = self._previous > late
        if self._newest_first:
            return late if late <= self._previous + _JITTER else early
        return early if early >= self._previous - _JITTER else late


_zone_named = lru_cache(maxsize=1024)(zone_named)


def parsed_time(text: str) -> datetime | SplitTime | None:
    """Return the instant of a count such as an epoch, the parts of any other time, or None."""
    if len(text := text.strip()) > _LONGEST:
        return None
    return (None if ":" in text else counted_time(text)) or split_time(text)


def _to_the_minute(text: str) -> str:
    """Return the start of a time's text that stays the same for about a minute."""
    if isinstance(found := parsed_time(text), datetime):
        return text[:8]
    return text[: found.place[1] + 2] if found and found.place else text


def _plain_epoch(text: str) -> datetime | None:
    """Return the instant of an epoch of our own decades, or None. Raises `ValueError` for some other texts."""
    if "15" <= text < "19" and text.isascii():
        if (factor := _MICROSECONDS.get(len(text))) and text.isdecimal():
            return UNIX + _MICROSECOND * (int(text) * factor)
        if text[10:11] == "." and len(text) <= 17:
            return datetime.fromtimestamp(float(text), UTC)
        if len(text) == 19 and text.isdecimal():
            return UNIX + _MICROSECOND * int(text[:16])
    return None


def _offset(zone: tzinfo, wall: datetime) -> timedelta:
    return wall.replace(tzinfo=zone).utcoffset() or _NO_TIME


@lru_cache(maxsize=8192)
def _offset_all_day(zone: tzinfo, day: date) -> timedelta | None:
    """Return a zone's offset on a day, or None if it changes on that day."""
    start = _offset(zone, datetime.combine(day, time.min))
    return start if start == _offset(zone, datetime.combine(day, time.max.replace(fold=1))) else None


@lru_cache(maxsize=256)
def _uses(zone: ZoneInfo, abbreviation: str, year: int) -> bool:
    return any(datetime(year, month, 15, tzinfo=zone).tzname() == abbreviation for month in (1, 7))


@lru_cache(maxsize=256)
def _heading_note(abbreviation: str, zone: tzinfo) -> LoadNote:
    text = f"A heading names the zone {abbreviation}, which is taken as {zone} all year"
    return LoadNote(f"{text}{correction_hint('time_zone')}.", "time_zone")
