"""An event's time as one instant in UTC. What the text leaves open is asked for, not guessed."""

import re
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from msgspec import Struct

from casework.analysis.times import PartialTime, readings
from casework.memory.values import prose, quoted
from casework.records.errors import UsageError
from casework.records.formatting import stamp

_EXAMPLE = "Write it as 2026-03-09 06:20:00 UTC."
_FRACTION = re.compile(r"(?::\d\d[.,]|^\d{10}\.?)(\d+)")


class EventTime(Struct, frozen=True):
    at: str
    time_text: str
    assumed_zone: str


def instant(text: str, own_zone: str) -> EventTime:
    text = prose(text)
    moment = _one_reading(text)
    digits = found[1] if (found := _FRACTION.search(text)) else ""
    clock = moment.wall_clock.replace(microsecond=int(digits[:6].ljust(6, "0")))
    if moment.offset is not None:
        return EventTime(stamp(clock.replace(tzinfo=timezone(timedelta(minutes=moment.offset)))), text, "")
    if not own_zone:
        raise UsageError(f"{quoted(text)} has no time zone. Add one, such as UTC or +02:00.")
    return EventTime(stamp(_in_zone(clock, own_zone, text)), text, own_zone)


def _one_reading(text: str) -> PartialTime:
    found = readings(text)
    if not found:
        raise UsageError(f"{quoted(text)} is not a time. {_EXAMPLE}")
    for part, name in ((found[0].day, "date"), (found[0].year, "year"), (found[0].hour, "time of day")):
        if part is None:
            raise UsageError(f"{quoted(text)} has no {name}. {_EXAMPLE}")
    if len(found) > 1:
        days = " or ".join(f"{each.wall_clock:%Y-%m-%d}" for each in found)
        raise UsageError(f"{quoted(text)} could be on {days}. Write the one you mean.")
    return found[0]


def _in_zone(clock: datetime, zone: str, text: str) -> datetime:
    early, late = (clock.replace(tzinfo=ZoneInfo(zone), fold=fold) for fold in (0, 1))
    if early.utcoffset() != late.utcoffset():
        raise UsageError(f"The clocks changed in {zone} at {quoted(text)}. Add {early:%z} or {late:%z}.")
    return early
