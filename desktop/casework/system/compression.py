"""Recognise compressed files and tar archives by their first bytes."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable
from typing import Any

_OPENERS: dict[re.Pattern[bytes], Callable[..., Any]] = {
    re.compile(rb"\x1f\x8b\x08"): gzip.open,
    re.compile(rb"BZh\d1AY"): bz2.open,
    re.compile(rb"\xfd7zXZ"): lzma.open,
}


def decompressing_opener(head: bytes) -> Callable[..., Any] | None:
    """Return the function that opens a gzip, bzip2 or xz file that begins with these bytes, or None for any other."""
    return next((opener for magic, opener in _OPENERS.items() if magic.match(head)), None)


def is_tar(head: bytes) -> bool:
    """Return whether a file is a tar archive. `head` must be at least its first 262 bytes."""
    return head[257:262] == b"ustar"
