"""Paths that policy treats apart: secrets, case stores and the app's own files."""

import fnmatch
import os
import re
from functools import cache
from pathlib import Path

import casework
from casework.records.errors import FileError
from casework.store.case import is_case
from casework.store.library import Library
from casework.system.files import open_ordinary, resolved
from casework.system.home import Home, resource, resource_table, shared_skills

_PEM_KEY = re.compile(rb"^-----BEGIN [A-Z ]*PRIVATE KEY", re.MULTILINE)


def inside(path: Path, folder: Path) -> bool:
    # Case is ignored on every system: on macOS and Windows, another spelling reaches the same file.
    return f"{path}{os.sep}".casefold().startswith(f"{str(folder).removesuffix(os.sep)}{os.sep}".casefold())


def store_around(path: Path) -> Path | None:
    """The case whose folder is or holds the path."""
    return next((folder for folder in (path, *path.parents) if is_case(folder)), None)


def own_places(home: Home) -> tuple[Path, ...]:
    """The home, and those parts of it that may be links to somewhere else."""
    return home.root, *map(resolved, (home.settings, home.servers, home.skills))


def is_protected(path: Path, home: Home, case_folder: Path) -> bool:
    """Whether changing this path would change a case or the app, by moving a folder above them too."""
    ours = (*own_places(home), case_folder, resolved(home.models), resource(""), resolved(casework.__path__[0]))
    # A skill is followed as instructions, so writing one would be configuring the assistant.
    if inside(path, resolved(shared_skills())):
        return True
    if store_around(path) is not None or any(inside(path, own) or inside(own, path) for own in ours):
        return True
    return path.is_dir() and any(inside(resolved(entry.folder), path) for entry in Library(home).entries())


def is_secret(path: Path) -> bool:
    if _secret_names().match(path.as_posix().casefold()):
        return True
    try:
        # Files under /proc claim to be empty, and reading some of them blocks.
        if not path.stat().st_size:
            return False
        with open_ordinary(path) as stream:
            return bool(_PEM_KEY.search(stream.read(4096)))
    except (OSError, FileError):
        return False


@cache
def _secret_names() -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, resource_table("policy/secrets.toml")["patterns"])))
