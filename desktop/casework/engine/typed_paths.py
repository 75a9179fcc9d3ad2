"""Find the files and folders of this computer that the analyst named in a question."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from casework.system.files import resolved
from casework.system.paths import has_wildcard, network_host

_MOST_WORDS_IN_A_PATH = 8
_OPENERS, _CLOSERS = "\"'`“‘«(<[{", "\"'`”’»)>]},;:?!"
_QUOTES = "\"'`“‘«"
_WORD = re.compile(r"\S+")
# A separator beside a name, or a file's extension. A plain word is no path, even if a folder has that name.
_PATH_LIKE = re.compile(r"[^\s/\\][/\\]|[/\\][^\s/\\]|\.\w+$")
# Questions quote "." and "../" as text to search for. Of the paths with no name in them, only "./" is taken.
_ONLY_DOTS = re.compile(r"(?!\.[/\\]$)[./\\]*")


def typed_paths(question: str) -> list[Path]:
    """Return the existing paths in a question, resolved. A path may end in a name with wildcards.

    A path may hold spaces, and the longest reading that exists is taken. Network paths are left out. So are the home
    folder and the folders above it, which pasted log lines often name.
    """
    found = (path for line in dict.fromkeys(question.splitlines()) for path in _paths_in(line))
    return [path for path in dict.fromkeys(found) if not is_too_wide(path)]


def is_too_wide(path: Path) -> bool:
    """Return whether a path is the home folder, a folder above it or a drive, or a pattern in one of those."""
    folder = path.parent if has_wildcard(path.name) else path
    return folder == folder.parent or resolved(Path.home()).is_relative_to(folder)


def _paths_in(line: str) -> Iterator[Path]:
    words, position = list(_WORD.finditer(line)), 0
    while position < len(words):
        last = min(position + _MOST_WORDS_IN_A_PATH, len(words)) - 1
        for end in range(last, position - 1, -1):
            if path := _existing(line[words[position].start() : words[end].end()], one_word=end == position):
                yield path
                position = end
                break
        position += 1


def _existing(text: str, *, one_word: bool) -> Path | None:
    quoted = any(sign in _QUOTES for sign in text[:2])
    opened = text.lstrip(_OPENERS)
    if sys.platform != "win32":
        opened = opened.replace("\\ ", " ")
    if network_host(opened) or "\0" in opened:
        return None
    bare = opened.rstrip(_CLOSERS + ".")
    for reading in dict.fromkeys([opened, opened.rstrip(".,?!"), opened.rstrip(_CLOSERS), bare]):
        if _ONLY_DOTS.fullmatch(reading):
            continue
        if (quoted or _PATH_LIKE.search(reading)) and _exists(reading):
            return resolved(reading)
    folder, name = os.path.split(bare)
    # "/*" opens a comment and "*" is a bullet, so a pattern needs a folder's name or an extension.
    if one_word and has_wildcard(name) and (folder.strip("/\\") or re.search(r"\.\w+$", name)):
        pattern = resolved(folder) / name
        return pattern if _exists(folder or ".") and os.path.isdir(pattern.parent) else None  # noqa: PTH112 (never raises)
    return None


def _exists(text: str) -> bool:
    """Return whether a path exists, and so does what comes before each `..` in it, which Windows does not look at."""
    path = os.path.expanduser(text)  # noqa: PTH111 (never raises)
    passed = (each.parent for each in (Path(path), *Path(path).parents) if each.name == "..")
    return all(map(os.path.exists, [path, *map(str, passed)]))
