"""A mail message, whichever format it was saved in, and the limits on how much of one is read."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.headerregistry import HeaderRegistry
from email.utils import parsedate_to_datetime

from msgspec import Struct

from casework.records.errors import FileError

# Past these, the file is refused.
LARGEST = 150 * 10**6
MOST_PARTS = 2000
DEEPEST_PART = 50
DEEPEST_MESSAGE = 10
MOST_HEADERS = 5000
LONGEST_HEADER = 100_000

# Past these, the rest is left out, and the result says so.
BODY_SHOWN = 20_000
TEXT_SEARCHED = 5_000_000
MOST_LINKS = 2000
MOST_ARCHIVE_NAMES = 100
PDF_PAGES_SEARCHED = 20
# Treats every header as plain text, since the parsers for particular headers often raise on spam.
_UNSTRUCTURED = HeaderRegistry(use_default_map=False)


class MailLimitError(FileError):
    """A message is over a limit, so the whole file is refused. Damage, in contrast, affects only one attachment."""


def check_limit(amount: int, limit: int, what: str) -> None:
    """Raise `MailLimitError` if `amount` is over the limit. `what` names the unit."""
    if amount > limit:
        raise MailLimitError(f"The message is over the limit of {limit:,} {what}. Nothing of it is reported.")


class PartCounter:
    """Counts the parts of one file, through all the messages attached to it."""

    def __init__(self) -> None:
        self._parts = 0

    def add_part(self) -> None:
        self._parts += 1
        check_limit(self._parts, MOST_PARTS, "parts")


class MailPart(Struct, frozen=True):
    """An attachment.

    In an Outlook file, an attached message has `attached_message` instead of `data`.
    A link to a shared file has neither.
    """

    name: str | None
    declared_type: str | None
    data: bytes | None
    inline: bool = False
    attached_message: "MailMessage | None" = None


@dataclass
class MailMessage:
    """A parsed message: its headers, its plain bodies (`texts`), its HTML bodies (`pages`) and its attachments."""

    format: str
    # From the top down, unfolded, with the names as written.
    headers: list[tuple[str, str]]
    texts: list[str] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)
    parts: list[MailPart] = field(default_factory=list)
    # What is wrong with its structure, each as the end of a sentence.
    faults: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_limit(len(self.headers), MOST_HEADERS, "headers")

    def all(self, name: str) -> list[str]:
        return [value for each, value in self.headers if each.lower() == name]

    def first(self, name: str) -> str:
        return next(iter(self.all(name)), "")


def decoded(header: str) -> str:
    """Return a header with its encoded words, such as `=?utf-8?Q?caf=C3=A9?=`, decoded."""
    return str(_UNSTRUCTURED("", header)).strip() if "=?" in header else header.strip()


def without_comments(header: str) -> str:
    """Return a header with spaces in place of its comments, so that all other text keeps its position."""
    kept, depth = [], 0
    for token in re.findall(r'\\.|"[^"\\]*"|[^()"\\]+|.', header):
        depth += token == "("
        kept.append(" " * len(token) if depth else token)
        depth -= token == ")" and depth > 0
    return "".join(kept)


def moment(text: str) -> datetime | None:
    """Return a header's date in UTC, or None if it is invalid or names no known zone."""
    try:
        parsed = parsedate_to_datetime(re.sub(r"(?<=:\d\d)\.\d+", "", text))
        if parsed.tzinfo is None:
            return parsed.replace(tzinfo=UTC) if "-0000" in text else None
        return parsed.astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def stamp(instant: datetime | None) -> str | None:
    return instant.isoformat(timespec="seconds").replace("+00:00", "Z") if instant else None
