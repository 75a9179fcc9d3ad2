"""Read the lists and patterns of `resources/mail/rules.toml`."""

import re
from functools import cache
from typing import Any

from casework.system.home import resource_table

# A disc image has its signature just past 32 KiB.
_OPENING = 40_000


def table(name: str) -> Any:
    return resource_table("mail/rules.toml")[name]


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(table(name).split())


def type_by_signature(data: bytes) -> str | None:
    """Return the media type that a file's first bytes show, or None."""
    opening = data[:_OPENING].decode("latin-1")
    return next((kind for kind, facts in table("types").items() if re.match(facts["start"], opening, re.DOTALL)), None)


def ending(name: str | None) -> str:
    """Return a file name's extension in lower case. Dots and spaces at the end are dropped first, as Windows does."""
    _, dot, last = (name or "").rstrip(". \0").rpartition(".")
    return last.lower() if dot else ""
