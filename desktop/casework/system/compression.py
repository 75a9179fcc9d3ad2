"""Recognise compressed files and archives by their first bytes."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP = (b"PK\x03\x04", b"PK\x05\x06")
SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
# What reading a damaged stream raises. bzip2 has no error of its own, and raises `OSError`.
STREAM_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)


def _open_zstd(file: Any) -> Any:
    # By default the library refuses the large windows that `zstd --long` writes.
    window = zstd.DecompressionParameter.window_log_max
    return zstd.open(file, options={window: window.bounds()[1]})


_OPENERS: dict[re.Pattern[bytes], Callable[..., Any]] = {
    re.compile(rb"\x1f\x8b\x08"): gzip.open,
    re.compile(rb"BZh\d1AY"): bz2.open,
    re.compile(rb"\xfd7zXZ"): lzma.open,
    # The second start is a frame to skip, which pzstd writes first.
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): _open_zstd,
}
_UNSUPPORTED = {
    b"Rar!\x1a\x07": "a RAR archive",
    b"\x04\x22\x4d\x18": "an LZ4 file",
    b"\x02\x21\x4c\x18": "an LZ4 file",
    b"MSCF\0\0\0\0": "a cabinet archive",
    b"\x1f\x9d": "a .Z file of compress",
    b"LZIP\x01": "an lzip file",
    b"\x89LZO\0": "an lzop file",
    b"PK\x07\x08": "a part of a split ZIP archive",
}


def decompressing_opener(head: bytes) -> Callable[..., Any] | None:
    """Return the function that opens a gzip, bzip2, xz or zstd file that begins with these bytes, or else None."""
    return next((opener for magic, opener in _OPENERS.items() if magic.match(head)), None)


def is_tar(head: bytes) -> bool:
    """Return whether a file is a tar archive. `head` must be at least its first 262 bytes."""
    return head[257:262] == b"ustar"


def unsupported_archive(head: bytes) -> str | None:
    """Return what a file is and what to do with it, if it is an archive of a kind that is not opened."""
    kind = next((kind for magic, kind in _UNSUPPORTED.items() if head.startswith(magic)), None)
    return kind and f"{kind}, which Casework does not open (unpack it, and attach what it holds)"
