"""Turn a zone as a log writes it, whether an offset, an abbreviation or a name, into a time zone."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from casework.system.home import resource_table

_OFFSET = r"(?:(?:UTC|GMT) ?)?([+\u2212-])(\d\d?)(?::?([0-5]\d))?(?::00)?(?!\d)"
_IANA = r"[A-Z][A-Za-z]+(?:/[A-Z][\w+-]+){1,2}"
_WINDOWS = r"(?!Date |Time )(?:[A-Z][A-Za-z.]* ){1,4}Time\b"
# An offset says all, so the name that Go, Java or JavaScript puts after it is only passed over.
_AFTER_OFFSET = rf"(?: ?\([^()]*\)|\[{_IANA}\]| [A-Z]{{3,5}}\b| [+-]\d+\b)?(?: m=[+-][\d.]+)?"
_IN_TEXT = re.compile(rf"(?<![^\W_])(?:({_OFFSET}){_AFTER_OFFSET}|{_IANA}|{_WINDOWS}|[A-Za-z]++)")
# As the settings of Windows show a zone. The offset is that of winter, so the places decide.
_DISPLAYED = re.compile(rf"\((?:{_OFFSET}|UTC|GMT)\) (?P<places>\w.*)")


def abbreviations() -> dict[str, float | list[float]]:
    """Return the hours east of UTC that each abbreviation stands for, or a list if it has several meanings."""
    return resource_table("logs/times.toml")["zones"]  # type: ignore[no-any-return]


def split_zone(text: str) -> tuple[str, str]:
    """Return the first zone that a text names, or "", and the text without it."""
    if shown := _DISPLAYED.search(text):
        return shown[0], text[: shown.start()]
    for found in _IN_TEXT.finditer(text):
        name = found[1] or found[0]
        if name.upper() in abbreviations() and (name.isupper() or name.lower() in ("z", "utc", "gmt")):
            name = name.upper()
        elif name.startswith(("UTC ", "GMT ")) and name[4:] == "Time":
            name = "UTC"
        elif not _named(name):
            continue
        return name, f"{text[: found.start()]} {text[found.end() :]}"
    return "", text


def zone_named(name: str, year: int, own_zones: Sequence[ZoneInfo]) -> tzinfo | None:
    """Return the zone that a name stands for, or None if it is unknown or has several meanings.

    An abbreviation means what it does in the first of `own_zones` that uses it.
    """
    if (hours := abbreviations().get(name)) is None:
        return _named(name)
    meanings = [timedelta(hours=each) for each in (hours if isinstance(hours, list) else [hours])]
    for zone in own_zones:
        seasons = [datetime(year, month, 15, tzinfo=zone) for month in (1, 7)]
        for season in seasons:
            # The database has only numbers for many zones, such as +03 for Arabia's AST.
            unnamed = not (season.tzname() or "").isalpha() and season.utcoffset() in meanings
            if season.tzname() == name or unnamed:
                return timezone(season.utcoffset() or timedelta())
    return timezone(meanings[0]) if len(meanings) == 1 else None


@lru_cache(maxsize=1024)
def _named(name: str) -> tzinfo | None:
    if offset := re.fullmatch(_OFFSET, name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size) if size <= timedelta(hours=14) else None
    if shown := _DISPLAYED.fullmatch(name):
        return _displayed(_named(name[1 : name.index(")")]) or timezone(timedelta()), shown["places"])
    if known := resource_table("logs/times.toml")["zone_names"].get(name):
        return ZoneInfo(known)
    if name.endswith(" Time"):
        from babel.core import get_global

        standard = re.sub(r"(?: Standard| Daylight| Summer)? Time$", " Standard Time", name)
        known = get_global("windows_zone_mapping").get(standard)
        return ZoneInfo(str(known)) if known else None
    return ZoneInfo(name) if "/" in name and name in _iana_names() else None


def _displayed(offset: tzinfo, places: str) -> tzinfo:
    cities = [f"/{place.strip().replace(' ', '_')}" for place in places.split(",")]
    names = [places.partition(" (")[0], *(name for city in cities for name in _iana_names() if name.endswith(city))]
    for zone in filter(None, map(_named, names)):
        if offset.utcoffset(None) in (datetime(2025, month, 15, tzinfo=zone).utcoffset() for month in (1, 7)):
            return zone
    return offset


@cache
def _iana_names() -> list[str]:
    return sorted(available_timezones())
