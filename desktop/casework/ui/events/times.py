"""Read the times that the analyst types, and write times for the grid and its chips. This module has no widgets."""

import re
from datetime import UTC, datetime, time, tzinfo

from casework.records.errors import UsageError
from casework.records.formatting import in_zone, shortened, stamp

_NAMED_UTC = re.compile(r" ?(?:UTC|GMT)(?=[-+]|$)")


def typed_time(text: str, zone: tzinfo, near: str | None) -> str:
    """Return the stored form of a typed time, which is in `zone` unless it has an offset. Raises `UsageError`.

    A time of day alone is on the day of the stored time `near`.
    """
    written = text.strip().upper()
    written = _NAMED_UTC.sub("Z" if written.endswith(("UTC", "GMT")) else "", written)
    try:
        if near and (clock := re.fullmatch(r"(\d\d?)(:\d\d.*)", written)):
            at = datetime.combine(local(near, zone).date(), time.fromisoformat(f"{clock[1]:0>2}{clock[2]}"))
        else:
            at = datetime.fromisoformat(written)
        return stamp(at if at.tzinfo else at.replace(tzinfo=zone))
    except (ValueError, OverflowError):
        raise UsageError(f"“{shortened(text, 40)}” is not a time. Write it as in 2026-03-09 14:05:00.") from None


def local(stored: str, zone: tzinfo) -> datetime:
    return in_zone(datetime.fromisoformat(stored), zone)


def wall_clock(stored: str, zone: tzinfo) -> tuple[str, str]:
    """Return a stored time in a zone, as in "2026-03-09 14:05:00.000", and its offset, which is "" in UTC."""
    text = local(stored, zone).isoformat(" ", "milliseconds")
    return text[:23], "" if zone is UTC else text[23:].removesuffix(":00")


def period_text(after: str | None, before: str | None, zone: tzinfo) -> str:
    """Return a range of time in as few characters as say it exactly, with the name of the zone."""
    ends = [wall_clock(each, zone)[0] for each in (after, before) if each]
    digits = next(size for size in (16, 19, 23) if not any(end[size:].strip(":.0") for end in ends))
    first, last = ends[0][:digits], ends[-1][:digits]
    if after and before:
        return f"{first} to {last[11:] if first[:10] == last[:10] else last} {zone}"
    return f"{'from' if after else 'before'} {first} {zone}"
