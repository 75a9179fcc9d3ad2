"""Format times, sizes and untrusted text for people. Both front ends use these functions."""

import re
import time
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo

# These characters are invisible, but their Unicode categories count as printable.
_BLANK_LETTERS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_YEAR_3000 = 32_503_680_000
# Where the semicolon is the list separator, a spreadsheet begins a cell after each one, quotes or no quotes.
_INNER_FORMULA = re.compile(r';(?="*[-=+@＝＋－＠])')
_FORMULA = re.compile(r'[\s"]*[-=+@＝＋－＠]')


def now() -> str:
    """Return the current time in the format of records: ISO 8601 in UTC, to the millisecond."""
    return stamp_of(time.time())


def stamp_of(seconds: float) -> str:
    """Format a Unix time as `stamp` does.

    A file system can hold an impossible time, so the time is limited to the years 1970 to 3000.
    """
    return stamp(datetime.fromtimestamp(min(max(seconds, 0), _YEAR_3000), UTC))


def stamp(at: datetime) -> str:
    """Format a time as ISO 8601 in UTC, to the millisecond. Two such times can be compared as text."""
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment(stamp: str) -> str:
    """Format a stored time for people, as in "2026-03-09 14:05:00 UTC"."""
    return f"{stamp[:10]} {stamp[11:19]} UTC"


def in_zone(at: datetime, zone: tzinfo) -> datetime:
    """Return a time in a zone. It stays in UTC if the zone would take it outside the years 1 to 9999."""
    at = at if at.tzinfo else at.replace(tzinfo=UTC)
    try:
        return at.astimezone(zone)
    except OverflowError:
        return at


def zoned_moment(stamp: str, zone: tzinfo, *, milliseconds: bool = False) -> str:
    """Format a stored time in a zone, as in "2026-03-09 15:05:00 UTC+01:00".

    The offset is given because an abbreviation such as IST names several zones.
    """
    text = in_zone(datetime.fromisoformat(stamp), zone).isoformat(" ", "milliseconds" if milliseconds else "seconds")
    end = 23 if milliseconds else 19
    return f"{text[:end]} UTC{text[end:].removeprefix('+00:00')}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, as in "1 line" or "1,200 lines"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def series(items: Sequence[str], last: str = "and") -> str:
    """Join some texts as in a sentence: "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def byte_size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return counted(size, "byte")


def duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def interval(seconds: int) -> str:
    """Format seconds in the largest unit that divides them exactly, as in "90 min" or "2 h"."""
    unit, name = next(pair for pair in ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s")) if seconds % pair[0] == 0)
    return f"{seconds // unit} {name}"


def shortened(text: str, limit: int) -> str:
    """Return at most `limit` characters of the text, ending in "…" if it was cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def visible(text: str, *, keep: str = "") -> str:
    """Replace each character that hides, reorders or controls text by its code, except those in `keep`."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(c if c in keep or not _is_hidden(c) else f"⟨U+{ord(c):04X}⟩" for c in text)


def spreadsheet_cell(text: str) -> str:
    """Return one line of text with an apostrophe wherever a spreadsheet would find a formula."""
    return ("'" if _FORMULA.match(text) else "") + _INNER_FORMULA.sub(";'", text)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON and file names can hold but UTF-8 cannot."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _is_hidden(character: str) -> bool:
    return (
        not character.isprintable()
        or character in _BLANK_LETTERS
        or (character >= "\u180b" and "VARIATION SELECTOR" in unicodedata.name(character, ""))
    )
