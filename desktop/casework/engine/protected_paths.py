"""Recognise the paths that policy protects: case folders and Casework's own files."""

import os
from pathlib import Path

import casework
from casework.store.case import is_case
from casework.store.case_list import CaseList
from casework.system.files import resolved
from casework.system.home import Home, resource, shared_skills
from casework.system.paths import network_host


def inside(path: Path, folder: Path) -> bool:
    """Return whether the path is the folder or is below it."""
    # Letter case is ignored on every system, because on macOS and Windows it does not change which file is meant.
    return f"{path}{os.sep}".casefold().startswith(f"{str(folder).removesuffix(os.sep)}{os.sep}".casefold())


def store_around(path: Path) -> Path | None:
    """Return the case folder that is or holds the path, or None."""
    if network_host(path):
        return None
    return next((folder for folder in (path, *path.parents) if is_case(folder)), None)


def own_paths(home: Home) -> tuple[Path, ...]:
    """Return Casework's home folder, and the targets of those parts of it that may be links to somewhere else."""
    return home.root, *map(resolved, (home.settings, home.servers, home.skills, home.rules))


def is_protected(path: Path, home: Home, case_folder: Path) -> bool:
    """Return whether changing this path would change a case or Casework. Moving a folder above them counts."""
    if network_host(path):
        return any(inside(path, own) or inside(own, path) for own in (*own_paths(home), case_folder))
    ours = (*own_paths(home), case_folder, resolved(home.models), resource(""), resolved(casework.__path__[0]))
    # A skill is followed as instructions, so writing one would be configuring the assistant.
    if inside(path, resolved(shared_skills())):
        return True
    if store_around(path) is not None or any(inside(path, own) or inside(own, path) for own in ours):
        return True
    return path.is_dir() and any(inside(resolved(entry.folder), path) for entry in CaseList(home).entries())
