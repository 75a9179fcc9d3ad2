"""Say what a file is that gives no events, and what to do with it. `resources/logs/unread_files.toml` has the kinds."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from casework.records.errors import FileError
from casework.system.files import open_ordinary
from casework.system.home import resource_table

# How much of a file's start decides.
START = 4096

_Kind = tuple[re.Pattern[bytes], re.Pattern[str], str]


def image_advice(name: str, head: bytes) -> str | None:
    """Return what the file is and what to do, if it is an image of a disk or of memory."""
    return _advice("image", name, head)


def image_advice_at(path: Path) -> str | None:
    """Return what `image_advice` does for the file at a path, or None if that is no file that can be read."""
    with suppress(FileError, OSError), open_ordinary(path) as stream:
        return image_advice(path.name, stream.read(START))
    return None


def binary_advice(name: str, head: bytes) -> str | None:
    """Return what a binary file is that no reader knows, if it is of a known kind."""
    return _advice("other", name, head)


def _advice(group: str, name: str, head: bytes) -> str | None:
    path = "/" + unquote(name[-START:]).replace("\\", "/")
    return next((says for start, end, says in _kinds(group) if start.match(head, 0, START) and end.search(path)), None)


@cache
def _kinds(group: str) -> list[_Kind]:
    table = resource_table("logs/unread_files.toml")
    return [
        (
            re.compile(kind.get("start", "").encode(), re.DOTALL),
            re.compile(f"(?:{kind['name']})$" if "name" in kind else "", re.IGNORECASE),
            kind["says"].format_map(table["advice"]),
        )
        for kind in table[group]
    ]
