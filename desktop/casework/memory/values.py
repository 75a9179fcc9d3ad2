"""Convert typed text to the values that memory stores.

Each value has one form, and invalid text raises `UsageError`.
"""

import re
from contextlib import suppress
from datetime import date
from enum import StrEnum
from typing import TypeVar

from casework.analysis import indicators, times
from casework.analysis.indicators import IndicatorKind
from casework.records.errors import UsageError
from casework.records.formatting import shortened, visible, well_formed
from casework.records.memory import EntityKind

E = TypeVar("E", bound=StrEnum)

LONGEST_TEXT = 10_000
LONGEST_TAG = 100
MOST_TAGS = 100

_KINDS = {
    IndicatorKind.IP: EntityKind.ADDRESS,
    IndicatorKind.DOMAIN: EntityKind.DOMAIN,
    IndicatorKind.URL: EntityKind.URL,
    IndicatorKind.HASH: EntityKind.HASH,
    IndicatorKind.EMAIL: EntityKind.ACCOUNT,
    IndicatorKind.CVE: EntityKind.OTHER,
}
_EXAMPLES = {
    EntityKind.ADDRESS: "an IP address, such as 203.0.113.7",
    EntityKind.DOMAIN: "a domain, such as example.org",
    EntityKind.URL: "a URL, such as https://example.org/a",
    EntityKind.HASH: "a hash of 32, 40, 64 or 128 hexadecimal digits",
}
_DOMAIN = re.compile(r"(?:\w[\w-]{0,62}\.)+[^\W\d_][\w-]{1,62}")
_URL = re.compile(r"([a-z][a-z0-9+.-]*://[^\s/?#]+)(\S*)", re.IGNORECASE)


def quoted(text: str) -> str:
    """Return the text shortened and in quotation marks, for an error message."""
    return f"“{visible(shortened(text, 60))}”"


def clean_text(text: str) -> str:
    """Return the text trimmed, with line ends and invalid characters normalised.

    Raises `UsageError` if it is too long.
    """
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"A text in memory may have at most {LONGEST_TEXT:,} characters.")
    return well_formed(text).replace("\r\n", "\n").replace("\0", "\ufffd").strip()


def choice(options: type[E], name: str, text: str) -> E:
    try:
        return options(text.strip().lower())
    except ValueError:
        raise UsageError(f"{quoted(text)} is not a {name}. Choose from: {', '.join(options)}.") from None


def kind_of(text: str) -> EntityKind:
    """Guess the kind of an entity from its value."""
    text = _unquoted(text)
    if found := indicators.parse(text) or indicators.parse(text.removesuffix(".")):
        return _KINDS[found.kind]
    if _URL.fullmatch(indicators.refang(text)):
        return EntityKind.URL
    is_path = re.match(r"/|~/|[A-Za-z]:\\|\\\\", text)
    return EntityKind.FILE if is_path or indicators.is_file_name(text) else EntityKind.OTHER


def entity_value(kind: EntityKind, text: str) -> str:
    """Return an entity's value in its stored form.

    Raises `UsageError` if it is not a value of this kind. Accounts and files keep their letter case, because some
    systems treat `Admin` and `admin` as different.
    """
    text = _unquoted(text)
    if "\n" in text or not text.strip("."):
        raise UsageError("An entity needs a value, on one line.")
    plain = indicators.refang(text)
    if kind is EntityKind.URL and (parts := _URL.fullmatch(plain)):
        return parts[1].lower() + parts[2]
    if (found := indicators.parse(text)) and _KINDS[found.kind] is kind:
        return found.value
    name = plain.lower().removesuffix(".")
    if kind is EntityKind.HOST or (kind is EntityKind.DOMAIN and _DOMAIN.fullmatch(name)):
        return name
    if kind in _EXAMPLES:
        raise UsageError(f"{quoted(text)} is not {_EXAMPLES[kind]}.")
    return text


def tags(text: str) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(filter(None, (" ".join(tag.split()) for tag in clean_text(text).split(",")))))
    if len(found) > MOST_TAGS or any(len(tag) > LONGEST_TAG for tag in found):
        raise UsageError(f"An entity may have {MOST_TAGS} tags of {LONGEST_TAG} characters, with commas between.")
    return found


def technique(text: str) -> str:
    normalised = text.strip().upper().replace("/", ".")
    if normalised and not re.fullmatch(r"T[01][0-9]{3}(\.[0-9]{3})?", normalised):
        raise UsageError(f"{quoted(text)} is not an ATT&CK technique id, such as T1110 or T1110.001.")
    return normalised


def due_date(text: str) -> str | None:
    """Return the date in ISO format, or None for empty text. Raises `UsageError` unless it is one date with a year."""
    if not (text := clean_text(text)):
        return None
    days = []
    for reading in times.readings(text):
        with suppress(TypeError):
            days.append(date(reading.year, reading.month, reading.day).isoformat())  # type: ignore[arg-type]
    if len(days) > 1:
        raise UsageError(f"{quoted(text)} could be {' or '.join(days)}. Write the one you mean.")
    if not days:
        raise UsageError(f"{quoted(text)} is not a date with a year. Write it as 2026-03-09.")
    return days[0]


def _unquoted(text: str) -> str:
    """Return the text without the quotation marks or angle brackets that are often selected with a value."""
    text = clean_text(text)
    return text[1:-1].strip() if len(text) > 2 and text[0] + text[-1] in ('""', "''", "``", "“”", "<>") else text
