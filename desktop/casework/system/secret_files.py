"""Recognise files that hold keys or passwords, by the patterns in `resources/policy/secrets.toml`."""

import fnmatch
import re
from functools import cache
from pathlib import Path

from casework.records.errors import FileError
from casework.system.files import open_ordinary
from casework.system.home import resource_table
from casework.system.paths import network_host

_PRIVATE_KEY = re.compile(rb'(?:^|"private_key": *")-----BEGIN [A-Z ]*PRIVATE KEY|^PuTTY-User-Key-File', re.MULTILINE)
# The header of a hive, and of its logs, has the end of the path at which Windows keeps it.
_HIVE_PATH = slice(48, 112)
_SECRET_HIVES = ("sam", "security")
# The first line of a shadow file, or of a passwd file that holds the hashes itself.
_SHADOW_LINE = re.compile(rb"[\w.-]++:(?:!*+\$\w++\$[^:\s]++:\d*+:|(?:[*!]\w*+)++(?::\d*+){7}\r?(?:\n|$))")
# The tables in which browsers keep cookies and passwords. A database lists its tables in its first pages.
_SECRET_TABLE = re.compile(
    rb'CREATE TABLE "?(?:moz_cookies|moz_logins|nssPrivate|cookies"? ?\(creation_utc|logins"? ?\(origin_url)'
)
_DATABASE, _DATABASE_HEAD, _HEAD = b"SQLite format 3\0", 1 << 17, 4096


def holds_secret(name: str, content: Path) -> bool:
    """Return whether a file is a key or a password store, by its name or by how its `content` begins."""
    if _matches("secrets", name):
        return True
    try:
        # Files under /proc claim to be empty, and reading some of them blocks.
        if network_host(content) or not content.stat().st_size:
            return False
        with open_ordinary(content) as stream:
            return _begins_as_secret(stream.read(_DATABASE_HEAD))
    except (OSError, FileError):
        return False


def is_secret(name: str, content: bytes) -> bool:
    """Return what `holds_secret` does, for content that is not in a file of its own."""
    return _matches("secrets", name) or _begins_as_secret(content[:_DATABASE_HEAD])


def may_hold_secret(path: Path) -> bool:
    """Return whether a file of this computer is a secret, or lies where secrets are usual."""
    return _matches("private", str(path)) or holds_secret(str(path), path)


def _begins_as_secret(head: bytes) -> bool:
    if head.startswith(b"regf"):
        path = head[_HIVE_PATH].decode("utf-16-le", "replace").partition("\0")[0]
        return path.rpartition("\\")[2].lower() in _SECRET_HIVES
    if head.startswith(_DATABASE):
        return bool(_SECRET_TABLE.search(head))
    return bool(_PRIVATE_KEY.search(head, 0, _HEAD) or _SHADOW_LINE.match(head, 0, _HEAD))


def _matches(group: str, name: str) -> bool:
    return bool(_patterns(group).match("/" + name.replace("\\", "/").lstrip("/").casefold()))


@cache
def _patterns(group: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, resource_table("policy/secrets.toml")[group])))
