"""A timestamp in UTC, with every reading that a bare number allows."""

import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Annotated
from zoneinfo import ZoneInfo

from casework.documents.output import one_line
from casework.integrations.definition import Context, about, tool
from casework.memory.event_time import instant
from casework.records.calls import Outcome
from casework.records.errors import ToolError

_UNIX, _WINDOWS = datetime(1970, 1, 1, tzinfo=UTC), datetime(1601, 1, 1, tzinfo=UTC)
# Each is where its count starts, and its steps in a second.
_CLOCKS = {
    "Windows FILETIME": (_WINDOWS, 10**7),
    "WebKit (Chrome)": (_WINDOWS, 10**6),
    "Unix seconds": (_UNIX, 1),
    "Unix milliseconds": (_UNIX, 10**3),
    "Unix microseconds": (_UNIX, 10**6),
    "Unix nanoseconds": (_UNIX, 10**9),
}
# Every small number is some moment of 1970 by one of the finer clocks.
_EARLIEST, _LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"(?i)0x[0-9a-f]+|-?[0-9]+(?:\.[0-9]+)?(?:e\+?[0-9]{1,2})?")
_MICROSECOND = timedelta(microseconds=1)


@tool("decode__time", "Convert timestamp", lambda *_: [], keywords="epoch unix filetime webkit chrome offset")
def convert(context: Context, text: Annotated[str, about("One timestamp", max_length=100)]) -> Outcome:
    """Convert a Unix, FILETIME, WebKit or ISO timestamp to UTC. Not for the present time."""
    text, zone = text.strip(), context.settings().analyst.time_zone
    if _NUMBER.fullmatch(text):
        readings = _readings(Fraction(int(text, 16) if "x" in text.lower() else text))
    else:
        found = instant(text, zone)
        name = f"a time in {found.assumed_zone}, assumed" if found.assumed_zone else "a time with its zone"
        readings = {name: datetime.fromisoformat(found.at)}
    for name, moment in readings.items():
        row = {"read_as": name, "utc": moment.isoformat().replace("+00:00", "Z"), "unix": int(moment.timestamp())}
        local = {"local": moment.astimezone(ZoneInfo(zone)).isoformat()} if zone else {}
        context.write(f"{one_line(row | local)}\n".encode())
    several = f"{len(readings)} readings. Which is right depends on what wrote the number."
    return Outcome(several if len(readings) > 1 else "1 reading.", counts=(len(readings),))


def _readings(number: Fraction) -> dict[str, datetime]:
    found = {}
    for name, (start, steps) in _CLOCKS.items():
        elapsed = number * 10**6 // steps
        if (_EARLIEST - start) // _MICROSECOND <= elapsed < (_LATEST - start) // _MICROSECOND:
            found[name] = start + elapsed * _MICROSECOND
    if not found:
        raise ToolError(
            f"By no known clock is that a time from {_EARLIEST.year} to {_LATEST.year - 1}. "
            "Zero and the largest value usually stand for never."
        )
    return found
