"""List the files of a folder without following links that lead out of it."""

import os
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from casework.records.errors import FileError
from casework.records.formatting import visible
from casework.system.files import path_text, resolved
from casework.system.paths import link_target


def files_under(folder: Path, limit: int, pattern: str = "") -> tuple[list[Path], list[str]]:
    """Return the readable ordinary files below a folder, in order, and each entry that is left out, with the reason.

    With a glob `pattern`, only the files that it matches are considered. Raises `FileError` if the folder cannot be
    listed, or has more than `limit` such entries.
    """
    left_out: dict[Path, str] = {}
    root = resolved(folder)
    candidates = (path for path in folder.glob(pattern) if not path.is_dir()) if pattern else _walk(folder, left_out)
    entries = list(islice(candidates, limit + 1))
    if len(entries) + len(left_out) > limit:
        raise FileError(f"{folder / pattern} holds more than {limit:,} files. Choose a smaller part of it.")
    left_out |= {path: reason for path in entries if (reason := _reason_to_leave_out(path, root))}
    return sorted(path for path in entries if path not in left_out), sorted(_described(left_out.items(), folder))


def _walk(folder: Path, left_out: dict[Path, str]) -> Iterator[Path]:
    """Yield files and links. Folders that cannot be listed are added to `left_out`."""

    def on_error(error: OSError) -> None:
        if Path(error.filename) == folder:
            raise FileError(f"Cannot list {folder}: {error.strerror}.") from error
        left_out[Path(error.filename)] = "cannot be listed"

    for parent, folders, names in os.walk(folder, onerror=on_error):
        # Comparing the two paths also finds Windows junctions, which `os.walk` would enter.
        links = [name for name in folders if link_target(Path(parent, name)) != resolved(parent) / name]
        folders[:] = [name for name in folders if name not in links]
        yield from (Path(parent, name) for name in [*links, *names])


def _reason_to_leave_out(path: Path, root: Path) -> str:
    target = link_target(path)
    if not target.is_relative_to(root):
        written = os.readlink(path) if path.is_symlink() else target  # noqa: PTH115 (the text is wanted as it is)
        return f"a link to {path_text(written)}, outside the folder"
    if target.is_dir():
        return f"a link to the folder {path_text(target.relative_to(root).as_posix())}"
    return "" if target.is_file() and _is_readable(target) else "not a file that can be read"


def _is_readable(path: Path) -> bool:
    if sys.platform != "win32":
        return os.access(path, os.R_OK)
    # On Windows, `access` ignores permissions, another program's lock, and an antivirus program's refusal.
    try:
        path.open("rb").close()
    except OSError:
        return False
    return True


def _described(left_out: Iterable[tuple[Path, str]], folder: Path) -> Iterator[str]:
    return (visible(f"{path_text(path.relative_to(folder).as_posix())} ({reason})") for path, reason in left_out)
