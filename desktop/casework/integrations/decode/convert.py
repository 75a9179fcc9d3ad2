"""The tools that explain a timestamp, an IP address or a Windows code."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from ipaddress import ip_address
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from casework.analysis.addresses import classify, unmapped, without_port
from casework.analysis.indicators import refang
from casework.documents.output import one_line
from casework.integrations.definition import ToolContext, about, tool
from casework.memory.event_time import parse_event_time
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.errors import ToolError
from casework.records.formatting import counted, shortened
from casework.system.home import resource_table

_UNIX, _WINDOWS = datetime(1970, 1, 1, tzinfo=UTC), datetime(1601, 1, 1, tzinfo=UTC)
# For each format, the time at which its count starts, and its number of steps in a second.
_EPOCHS = {
    "Windows FILETIME": (_WINDOWS, 10**7),
    "WebKit (Chrome)": (_WINDOWS, 10**6),
    "Unix seconds": (_UNIX, 1),
    "Unix milliseconds": (_UNIX, 10**3),
    "Unix microseconds": (_UNIX, 10**6),
    "Unix nanoseconds": (_UNIX, 10**9),
}
# 1970 is left out, since every small number is a time in that year in one of the finer formats.
_EARLIEST, _LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"(?i)0x[0-9a-f]+|-?[0-9]+(?:\.[0-9]+)?(?:e\+?[0-9]{1,2})?")
_MICROSECOND = timedelta(microseconds=1)
Kind = Literal["event", "logon_type", "status"]

_CODE = re.compile(r"(?i)(?P<hex>0x[0-9a-f]{1,16}|c[0-9a-f]{7})|-?[0-9]{1,10}")


@tool("decode__time", "Convert timestamp", lambda *_: [], keywords="epoch unix filetime webkit chrome offset")
def convert_timestamp(
    context: ToolContext, text: Annotated[str, about("One timestamp", max_length=100)]
) -> ToolOutcome:
    """Convert a Unix, FILETIME, WebKit or ISO timestamp to UTC. Not for the present time."""
    text, zone = text.strip(), context.settings().analyst.time_zone
    if _NUMBER.fullmatch(text):
        readings = _readings(Fraction(int(text, 16) if "x" in text.lower() else text))
    else:
        found = parse_event_time(text, zone)
        name = f"a time in {found.assumed_zone}, assumed" if found.assumed_zone else "a time with its zone"
        readings = {name: datetime.fromisoformat(found.at)}
    for name, moment in readings.items():
        row = {"read_as": name, "utc": moment.isoformat().replace("+00:00", "Z"), "unix": int(moment.timestamp())}
        local = {"local": moment.astimezone(ZoneInfo(zone)).isoformat()} if zone else {}
        context.write(f"{one_line(row | local)}\n".encode())
    several = f"{len(readings)} readings. Which is right depends on what wrote the number."
    return ToolOutcome(several if len(readings) > 1 else "1 reading.", counts=(len(readings),))


def _readings(number: Fraction) -> dict[str, datetime]:
    found = {}
    for name, (start, steps) in _EPOCHS.items():
        elapsed = number * 10**6 // steps
        if (_EARLIEST - start) // _MICROSECOND <= elapsed < (_LATEST - start) // _MICROSECOND:
            found[name] = start + elapsed * _MICROSECOND
    if not found:
        raise ToolError(
            f"By no known clock is that a time from {_EARLIEST.year} to {_LATEST.year - 1}. "
            "Zero and the largest value usually stand for never."
        )
    return found


@tool("decode__address", "Classify IP addresses", lambda *_: [], keywords="internal rfc1918 routable loopback cgnat")
def classify_addresses(
    context: ToolContext, addresses: Annotated[str, about("Separated by commas", max_length=100_000)]
) -> ToolOutcome:
    """Say whether IP addresses are private, public or the analyst's own. Not for reputation or owner."""
    analyst = context.settings().analyst
    words = list(dict.fromkeys(re.findall(r"[^\s,;]+", refang(addresses))))
    if not words:
        raise ToolError("Give at least one IP address.")
    rows = []
    for word in words:
        bare = without_port(word)
        try:
            address = unmapped(ip_address(bare))
        except ValueError:
            raise ToolError(f"{shortened(word, 100)} is not an IP address.") from None
        own = analyst.owns(str(address)) if analyst.address_ranges else None
        rows.append({"address": bare, "class": classify(address), "own": own})
    context.write("".join(f"{one_line(row)}\n" for row in rows).encode())
    unset = " The analyst has listed no address ranges, so which are their own is unknown."
    summary = f"Classified {counted(len(rows), 'address', 'addresses')}.{'' if analyst.address_ranges else unset}"
    return ToolOutcome(summary, counts=(len(rows),))


@tool("decode__windows", "Explain Windows code", lambda *_: [], keywords="eventid sysmon substatus kerberos meaning")
def explain_windows_code(
    context: ToolContext, code: Annotated[str, about("Such as 4625 or 0xC000006A")], kind: Kind = "event"
) -> ToolOutcome:
    """Explain a Windows event id, logon type or logon failure status. Not for searching a log."""
    if not (found := _CODE.fullmatch(code.strip())):
        raise ToolError("Give one number, such as 4625 or 0xC000006A.")
    # Some exports print a status as a signed number.
    number = int(found[0], 16 if found["hex"] else 10) % 2**32
    # No event id is written in hex.
    rows = list(_meanings("status" if found["hex"] and kind == "event" else kind, number))
    context.write("".join(f"{one_line(row)}\n" for row in rows).encode())
    if not rows:
        return ToolOutcome(
            "That code is unknown to Casework's list. This says nothing of its importance.", CallStatus.EMPTY
        )
    which = " The log that the event came from decides which applies." if kind == "event" and not found["hex"] else ""
    return ToolOutcome(f"{counted(len(rows), 'meaning')}, from Casework's list and not from the case.{which}")


def _meanings(kind: Kind, number: int) -> Iterator[dict[str, str]]:
    key = f"0x{number:X}" if kind == "status" else str(number)
    for source, meanings in resource_table("decode/windows.toml")[kind].items():
        if key in meanings:
            # The code is not repeated: "event N" in an output would read as an event that was seen.
            yield {"source": source, "meaning": meanings[key]}
