"""Find the collections among some files by their names, and the path that each file had on its host."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from casework.system.home import resource_table

_NOTHING = "(?!)"
# Only so much of a name is searched for the start of a collection, since an archive's names can be very long.
_LONGEST_ROOT = 1000


class _Layout(Struct, frozen=True):
    """One entry of `resources/logs/collections.toml`."""

    marker: str
    collector: str = ""
    also: str = ""
    percent_encoded: bool = False
    drive: str = ""
    host_files: str = _NOTHING
    output: str = _NOTHING
    bookkeeping: str = _NOTHING


class FilePlace(Struct, frozen=True):
    """Where a file is in a collection."""

    # The collection's folder. It is empty, or ends in a slash.
    root: str
    # Empty for a plain copy of a drive's files.
    collector: str
    # The path on the host with forward slashes, or for a file that the collector wrote, its path below `root`.
    path: str
    is_host_file: bool = False
    is_bookkeeping: bool = False

    @property
    def original_path(self) -> str:
        """Return the path as the host writes it, or "" if the collector wrote the file."""
        if not self.is_host_file:
            return ""
        return self.path.replace("/", "\\") if not self.path.startswith("/") or self.path[1] == "/" else self.path


def places_of(names: Collection[str]) -> dict[str, FilePlace]:
    """Return the place of each file that is in a collection, by its name."""
    paths = {name: name.replace("\\", "/") for name in names}
    present, roots = set(paths.values()), dict[str, list[_Layout]]()
    for layout in _layouts():
        marker = _compiled(layout.marker, "(?<![^/])")
        found = {path[: each.start()] for path in present if (each := marker.search(path, 0, _LONGEST_ROOT))}
        for root in found:
            if not layout.also or root + layout.also in present:
                roots.setdefault(root, []).append(layout)
    places = {}
    for name, path in paths.items() if roots else ():
        fitting = (_place(layout, root, path) for root in _folders(path) for layout in roots.get(root, ()))
        if place := next(filter(None, fitting), None):
            places[name] = place
    return places


def _folders(path: str) -> Iterator[str]:
    """Yield the folders above a path, from the outermost."""
    yield ""
    yield from (path[: slash.end()] for slash in re.finditer("/", path[:_LONGEST_ROOT]))


def _place(layout: _Layout, root: str, path: str) -> FilePlace | None:
    inner = path.removeprefix(root)
    if layout.percent_encoded:
        inner = unquote(inner).replace("\\", "/")
    if _compiled(layout.bookkeeping).fullmatch(inner):
        return FilePlace(root, layout.collector, inner, is_bookkeeping=True)
    if found := _compiled(layout.host_files).fullmatch(inner):
        drive = _drive(found.groupdict().get("drive") or layout.drive)
        return FilePlace(root, layout.collector, f"{drive}/{found['path']}", is_host_file=True)
    return FilePlace(root, layout.collector, inner) if _compiled(layout.output).fullmatch(inner) else None


def _drive(written: str) -> str:
    """Return a drive's letter with its colon, or the name of a volume that has none, such as a shadow copy."""
    letter = written.removesuffix(":")
    return written and (f"{letter.upper()}:" if len(letter) == 1 else f"//?/{written}")


@cache
def _compiled(pattern: str, before: str = "") -> re.Pattern[str]:
    flags = re.IGNORECASE | re.DOTALL | (re.VERBOSE if pattern.startswith("(?x)") else 0)
    return re.compile(f"{before}(?:{pattern.removeprefix('(?x)')})", flags)


@cache
def _layouts() -> list[_Layout]:
    return msgspec.convert(resource_table("logs/collections.toml")["layout"], list[_Layout])
