"""Convert an event's time to one instant in UTC. A time that is incomplete or ambiguous is refused, not guessed."""

import re
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from msgspec import Struct

from casework.analysis.times import PartialTime, readings
from casework.memory.values import clean_text, quoted
from casework.records.errors import UsageError
from casework.records.formatting import stamp

_EXAMPLE = "Write it as 2026-03-09 06:20:00 UTC."
_FRACTION = re.compile(r"(?::\d\d[.,]|^\d{10}\.?)(\d+)")


class EventTime(Struct, frozen=True):
    """An event's time in UTC, the text that it was read from, and the zone that was assumed if the text had none."""

    at: str
    time_text: str
    assumed_zone: str


def parse_event_time(text: str, own_zone: str) -> EventTime:
    """Parse a time, using `own_zone` if the text has no zone. Raises `UsageError` if it is incomplete or ambiguous."""
    text = clean_text(text)
    moment = _unambiguous_time(text)
    digits = found[1] if (found := _FRACTION.search(text)) else ""
    wall_clock = moment.wall_clock.replace(microsecond=int(digits[:6].ljust(6, "0")))
    if moment.offset is not None:
        return EventTime(stamp(wall_clock.replace(tzinfo=timezone(timedelta(minutes=moment.offset)))), text, "")
    if not own_zone:
        raise UsageError(f"{quoted(text)} has no time zone. Add one, such as UTC or +02:00.")
    return EventTime(stamp(_in_zone(wall_clock, own_zone, text)), text, own_zone)


def _unambiguous_time(text: str) -> PartialTime:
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


def _in_zone(wall_clock: datetime, zone: str, text: str) -> datetime:
    early, late = (wall_clock.replace(tzinfo=ZoneInfo(zone), fold=fold) for fold in (0, 1))
    if early.utcoffset() != late.utcoffset():
        raise UsageError(f"The clocks changed in {zone} at {quoted(text)}. Add {early:%z} or {late:%z}.")
    return early
