"""A message, whichever format it was saved in."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.headerregistry import HeaderRegistry
from email.utils import parsedate_to_datetime

from msgspec import Struct

from casework.integrations.mail.limits import MOST_HEADERS, hold

# Every header as plain text: the parsers for particular headers raise on much that spam holds.
_UNSTRUCTURED = HeaderRegistry(use_default_map=False)


class Part(Struct, frozen=True):
    """An attachment. Outlook keeps an attached message as a `letter`, and a file on a share as neither."""

    name: str | None
    declared_type: str | None
    data: bytes | None
    inline: bool = False
    letter: "Letter | None" = None


@dataclass
class Letter:
    format: str
    # From the top down, unfolded, with the names in lower case.
    headers: list[tuple[str, str]]
    texts: list[str] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    # What is wrong with its structure, each as the end of a sentence.
    faults: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        hold(len(self.headers), MOST_HEADERS, "headers")

    def all(self, name: str) -> list[str]:
        return [value for each, value in self.headers if each == name]

    def first(self, name: str) -> str:
        return next(iter(self.all(name)), "")


def decoded(header: str) -> str:
    """With its encoded words, such as `=?utf-8?Q?caf=C3=A9?=`, spelled out."""
    return str(_UNSTRUCTURED("", header)).strip() if "=?" in header else header.strip()


def without_comments(header: str) -> str:
    """Blanks out what is in round brackets, so that everything else keeps its place."""
    kept, depth = [], 0
    for token in re.findall(r'\\.|"[^"\\]*"|[^()"\\]+|.', header):
        depth += token == "("
        kept.append(" " * len(token) if depth else token)
        depth -= token == ")" and depth > 0
    return "".join(kept)


def moment(text: str) -> datetime | None:
    """A header's date in UTC. One that names no known zone is no instant, and so is None."""
    try:
        parsed = parsedate_to_datetime(re.sub(r"(?<=:\d\d)\.\d+", "", text))
        if parsed.tzinfo is None:
            return parsed.replace(tzinfo=UTC) if "-0000" in text else None
        return parsed.astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def stamp(instant: datetime | None) -> str | None:
    return instant.isoformat(timespec="seconds").replace("+00:00", "Z") if instant else None
