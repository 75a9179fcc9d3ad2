"""Resolve paths that a model or a log supplied, without contacting another computer."""

import ntpath
import os
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from casework.system.files import resolved

_ON_A_DRIVE = re.compile(r"\\[\\?][?.]\\[A-Za-z]:(?:\\|$)")
_NETWORK = re.compile(r"\\(?:[\\?][?.]\\UNC\\|\\(?![?.]\\))([^\\@]+)", re.IGNORECASE)
_DEVICE = ("\\\\", "\\??\\")
UNKNOWN_HOST = "unknown-host.invalid"


def network_host(path: str | Path) -> str:
    r"""Return the host of a Windows network path such as `\\server\share`, or "" for a local path.

    Only the text is read, because Windows contacts the host, and may offer the user's credentials, as soon as such a
    path is resolved or tested. A device path can lead to any host, so it gives `UNKNOWN_HOST`.
    """
    text = str(path).replace("/", "\\") if sys.platform == "win32" else str(path)
    if not text.startswith(_DEVICE) or _ON_A_DRIVE.match(text):
        return ""
    return found[1].lower() if (found := _NETWORK.match(text)) else UNKNOWN_HOST


def resolved_offline(path: str | Path) -> Path:
    """Return the path with `~` and links resolved. A network path is only normalised."""
    return Path(ntpath.normpath(path)) if network_host(path) else resolved(path)


def has_wildcard(text: str) -> bool:
    """Return whether a path would be read as a glob."""
    return any(sign in text for sign in "*?[")


def link_target(path: Path) -> Path:
    """Return where a folder entry leads. A link to a network path is not followed."""
    if path.is_symlink() and network_host(target := os.readlink(path)):  # noqa: PTH115 (the text is wanted as it is)
        return resolved_offline(target)
    return resolved(path)


def matches_glob(name: str, pattern: str) -> bool:
    """Return whether a name with forward slashes matches a pattern. Only `**` enters subfolders."""
    if "**" in pattern:
        return fnmatchcase(name, pattern.replace("**/", "*"))
    return name.count("/") == pattern.count("/") and fnmatchcase(name, pattern)
