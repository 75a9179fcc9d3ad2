"""Choose the field that says when a record happened, in a table or JSON whose format does not name one."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from casework.logs.fields import Fields, key
from casework.logs.parser import LoadContext
from casework.logs.time_text import SplitTime, split_time
from casework.logs.time_words import folded
from casework.logs.time_zones import split_zone
from casework.logs.timestamps import WrittenTime, parsed_time
from casework.system.home import resource_table

TimeFinder = Callable[[Fields], WrittenTime | None]

_VALUES_TRIED = 20
_MOST_SHAPES = 1000
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_SUFFIX = re.compile(r"(?:utc|gmt|local|iso|unix|epoch|millis|micros|nanos?|[mun]s|sec|seconds)+$")
# A spreadsheet keeps a date alone as its midnight, and a time of day alone as one on its first day.
_EMPTY_CLOCK = re.compile(r"[ T](?:0?0[:.]00(?:[:.]00(?:\.0+)?)?|12:00:00 AM)$")
_EMPTY_DATE = re.compile(r"^(?:1899-12-3[01]|1900-01-0[01]|1970-01-01)[ T]")
_FRACTION_OF_A_DAY = re.compile(r"0[.,]\d{3,}", re.ASCII)


class _Rank(IntEnum):
    """How well the name of a field fits the time of the event."""

    USUAL = 0
    EVENT = 1
    TIME = 2
    UNNAMED = 3
    LESSER = 4
    NEVER = 5


class _Choice(NamedTuple):
    """The fields that make up a time."""

    name: str
    rank: _Rank
    has_clock: bool
    values: list[str]
    # The field with the time of day, if that is apart.
    clock: str = ""


def time_finder(sample: Sequence[Fields], context: LoadContext) -> TimeFinder:
    """Return the function that gives a record's time, going by a sample of the records."""
    name, usual = _finder(sample, context, _Rank.LESSER)
    if name is None and sample and (parts := _date_parts(sample[0])):
        joined = time_finder([_with_date(fields, parts) for fields in sample], context)
        return lambda fields: joined(_with_date(fields, parts))
    by_shape: dict[tuple[str, ...], TimeFinder] = {}

    def find(fields: Fields) -> WrittenTime | None:
        if name in fields:
            return usual(fields)
        # One file may hold the records of several programs, each with its own name for the time.
        if (shape := tuple(fields)) not in by_shape:
            if len(by_shape) >= _MOST_SHAPES:
                return None
            by_shape[shape] = _finder([fields], context, _Rank.TIME)[1]
        return by_shape[shape](fields)

    return find


def names_a_time(name: str) -> bool:
    """Return whether a name is one of the usual ones for a record's time."""
    return key(name).lstrip("@_") in _words("usual")


def _finder(sample: Sequence[Fields], context: LoadContext, worst: _Rank) -> tuple[str | None, TimeFinder]:
    """Return the field that holds the time, if any, and the function that reads it with its zone."""
    columns: dict[str, list[str]] = {}
    for fields in sample:
        for name, value in fields.items():
            if len(values := columns.setdefault(name, [])) < _VALUES_TRIED and (text := _text(value)):
                values.append(text)
    choices = sorted(filter(None, (_choice(name, columns) for name in columns)), key=_preference)
    if not choices or choices[0].rank > worst:
        if choices and choices[0].rank is _Rank.NEVER:
            context.note("The only times are of another kind than the event's, such as an export or an expiry.")
        return None, lambda _: None
    chosen = choices[0]
    if chosen.rank is _Rank.LESSER or any(each.values != chosen.values for each in choices[1:]):
        why = "Several fields hold times."
        if chosen.rank is _Rank.LESSER:
            why = "No field names the time of the event, only such times as a receipt or a change."
        context.note(
            f"{why} The timestamp is from field {list(columns).index(chosen.name) + 1}, counted from the left."
        )
    heading = _zone_in_name(chosen.clock) or _zone_in_name(chosen.name)
    zone_field = None if heading else next((name for name in columns if _holds_zones(name, columns[name])), None)
    name, clock = chosen.name, chosen.clock

    def find(fields: Fields) -> WrittenTime | None:
        if not (text := _text(fields.get(name))):
            return None
        if clock and (time_of_day := _text(fields.get(clock))):
            text = _joined(text, time_of_day)
        if zone_field and (zone := _text(fields.get(zone_field))):
            return _with_zone(text, zone)
        return text, heading

    return name, find


def _date_parts(fields: Fields) -> list[str]:
    """Return the names of the fields for the year, the month and the day, or none unless there are all three."""
    names = {_bare(name): name for name in fields}
    parts = [next((names[word] for word in _words(part) if word in names), "") for part in ("year", "month", "day")]
    return parts if all(parts) else []


def _with_date(fields: Fields, parts: list[str]) -> Fields:
    """Return the fields with one date in place of its parts."""
    others = {name: value for name, value in fields.items() if name not in parts}
    return others | {"date": "-".join(_text(fields.get(name)) for name in parts)}


def _text(value: object) -> str:
    if type(value) is list and len(value) == 1:
        value = value[0]
    return "" if value is None or value == "-" else str(value)


def _joined(day: str, clock: str) -> str:
    if _FRACTION_OF_A_DAY.fullmatch(clock):
        clock = str(timedelta(seconds=min(round(float(clock.replace(",", ".")) * 86_400), 86_399)))
    if len(day) == 5 and day.isdecimal() and (serial := split_time(day)):
        day = str(serial.day.dates[0][1])
    clock = clock.zfill(6) if clock.isdecimal() else _EMPTY_DATE.sub("", clock)
    return f"{_EMPTY_CLOCK.sub('', day)} {clock}"


def _choice(name: str, columns: dict[str, list[str]]) -> _Choice | None:
    """Return a field as a choice if most of its values are times or dates, with the field for its time of day."""
    rank, values = _rank(name), columns[name]
    # Any number could be read as a time, so a bare number counts only if the field's name suggests a time.
    may_be_numbers = rank <= _Rank.TIME or _has(_bare(name), "times") or name.endswith(("_at", "At"))
    tried = [each for each in values if may_be_numbers or not re.fullmatch(r"\d+(?:[.,]\d+)?", each.strip())]
    times = [each for each in map(parsed_time, tried) if each]
    if not 2 * len(times) >= len(values) > 0 or _has(_bare(name), "durations"):
        return None
    if all(map(_EMPTY_DATE.match, values)) and len(columns) > 1 and values[0] < "1970":
        return None
    if any(isinstance(each, datetime) or each.clock for each in times):
        return _Choice(name, rank, True, values)
    names = list(columns)
    clocks = [each for each in names if each != name and _holds_clocks(each, columns[each])]
    # Of two that are equally near, the time of day is the one after the date.
    clock = min(clocks, key=lambda each: abs(names.index(each) - names.index(name) - 0.25), default="")
    if clock and _rank(clock) >= _Rank.LESSER > rank:
        clock = ""
    return _Choice(name, rank, bool(clock), values, clock)


def _preference(choice: _Choice) -> tuple[object, ...]:
    bare, usual = _bare(choice.name), _words("usual")
    # A time that is the same in every record is more likely that of the export.
    is_constant = len(choice.values) > 2 and len(set(choice.values)) == 1 and not choice.clock
    position = usual.index(bare) if bare in usual else len(usual)
    # "Created" is often about the thing that the event concerns, so a name that points to the event comes first.
    is_weak = choice.rank is _Rank.USUAL and position > usual.index("date")
    rank = _Rank.EVENT + 0.5 if is_weak else choice.rank
    has_zone = bool(_zone_in_name(choice.name))
    return max(choice.rank, _Rank.UNNAMED), not choice.has_clock, rank > 0 and is_constant, rank, position, not has_zone


def _holds_clocks(name: str, values: list[str]) -> bool:
    bare = _bare(name)
    if _has(bare, "durations") or not values:
        return False
    form = r"\D{0,6}\d\d?(?::\d\d|\.\d\d\.\d\d|[時时시]).*"
    if _has(bare, "times") or bare in _words("short"):
        form += r"|\d\d?\.\d\d|\d\d? ?h ?\d\d.*|\d{5,6}|0[.,]\d{3,}"
    tried = (each for each in values if re.fullmatch(form, _EMPTY_DATE.sub("", each)))
    return 2 * sum(bool(split_time(_joined("2000-01-01", each))) for each in tried) > len(values)


def _holds_zones(name: str, values: list[str]) -> bool:
    if not (bare := folded(key(_BRACKETED.sub("", name)))).endswith(_words("zones")):
        return False
    if re.search("time|utc|gmt|tz", bare) and any(ending in bare for ending in ("timezone", "offset", "tz")):
        return any(_zone_in_cell(each) for each in values)
    # "Zone" and "offset" have other meanings too, so there a bare number does not count.
    return 2 * sum(bool(split_zone(each)[0]) and not re.fullmatch(r"-\d{1,3}", each) for each in values) > len(values)


@lru_cache(maxsize=1024)
def _zone_in_cell(text: str) -> str:
    """Return the zone in a cell, or "". A bare number is in hours, minutes or seconds east of UTC."""
    if re.fullmatch(r"[+-]?(?:0|[1-9]\d{0,4})(?:\.\d+)?", text) and not re.fullmatch(r"[+-]1[0-4][03]0", text):
        size = abs(float(text))
        hours, minutes = divmod(round(size * 60 if size <= 14 else size if size <= 840 else size / 60), 60)
        return f"{'-' if text.startswith('-') else '+'}{hours:02}:{minutes:02}"
    return split_zone(f"+{text}" if re.fullmatch(r"\d\d:\d\d(?::00)?", text) else text)[0]


def _with_zone(text: str, cell: str) -> WrittenTime:
    zone = _zone_in_cell(cell)
    if zone.isalpha() and isinstance(found := parsed_time(text), SplitTime) and found.clock and not found.day.zone:
        # Unlike one in a heading, an abbreviation in each row follows the seasons.
        return f"{text} {zone}", None
    return text, zone or (None if "local" in cell.lower() else cell)


def _zone_in_name(name: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=UTC|Utc|GMT|[A-Z]{3,4}$)|(?i:(?<=^utc)(?=time|date))|/(?=Time)", " ", name)
    # Without brackets, "Event Time" could be taken for the name of a zone, and "time-1" for an offset.
    bracketed = _BRACKETED.search(words)
    zone = split_zone(bracketed[0])[0] if bracketed else ""
    last = re.search(r"(?i)[ _.]([a-z]{2,3}t)$", words)
    zone = zone or split_zone(words)[0] or (split_zone(last[1].upper())[0] if last and len(last[1]) > 2 else "")
    return zone if zone and (bracketed or not re.fullmatch(r"[+-]\d\d?|\w{1,2}", zone)) else None


@lru_cache(maxsize=4096)
def _rank(name: str) -> _Rank:
    bare, last = _bare(name), _bare(name.rpartition(".")[2])
    if _has(last, "never") or (_has(bare, "never") and last in _words("usual")):
        return _Rank.NEVER
    # In the Elastic Common Schema, event.created is when an agent read the record.
    if _has(bare, "lesser") or name == "event.created":
        return _Rank.LESSER
    if bare in _words("usual"):
        return _Rank.USUAL
    if not (_has(last, "times") or last in _words("usual") + _words("short") or name.endswith(("_at", "At"))):
        return _Rank.UNNAMED
    return (
        _Rank.EVENT if _has(bare, "events") or last in _words("usual")[: _words("usual").index("date")] else _Rank.TIME
    )


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    """Return a name without its punctuation, and without the zone or the unit at its end."""
    whole = re.sub("^(?:utc|local)(?=time|date)", "", folded(key(_BRACKETED.sub("", name) or name)).lstrip("@_"))
    return _SUFFIX.sub("", whole) or ("time" if whole in ("utc", "gmt", "epoch") else whole)


@cache
def _words(kind: str) -> tuple[str, ...]:
    return tuple(folded(resource_table("logs/times.toml")["fields"][kind]).split())


def _has(bare: str, kind: str) -> bool:
    return any(part in bare for part in _words(kind))
