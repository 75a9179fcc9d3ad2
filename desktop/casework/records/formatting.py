"""How times, sizes and untrusted text are spelled for people, in every face."""

import time
import unicodedata
from datetime import UTC, datetime

# Letters that draw nothing, and so escape the test on Unicode categories.
_BLANK_LETTERS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_YEAR_3000 = 32_503_680_000


def now() -> str:
    """The present moment as records keep it: ISO 8601 in UTC, to the millisecond."""
    return stamp_of(time.time())


def stamp_of(seconds: float) -> str:
    """A file system can hold a time that no calendar has. It becomes the nearest that one does."""
    return stamp(datetime.fromtimestamp(min(max(seconds, 0), _YEAR_3000), UTC))


def stamp(at: datetime) -> str:
    """Spelled so, two times compare as text."""
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:19]} UTC"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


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
    unit, name = next(pair for pair in ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s")) if seconds % pair[0] == 0)
    return f"{seconds // unit} {name}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def visible(text: str, *, keep: str = "") -> str:
    """Spell out each character that hides, reorders or controls text, except those in `keep`."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(c if c in keep or not _is_hidden(c) else f"⟨U+{ord(c):04X}⟩" for c in text)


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
