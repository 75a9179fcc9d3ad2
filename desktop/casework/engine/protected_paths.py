"""Paths that policy treats apart: case stores and the app's own files."""

import os
from pathlib import Path

import casework
from casework.store.case import is_case
from casework.store.case_list import CaseList
from casework.system.files import resolved
from casework.system.home import Home, resource, shared_skills
from casework.system.paths import network_host


def inside(path: Path, folder: Path) -> bool:
    # Case is ignored on every system: on macOS and Windows, another spelling reaches the same file.
    return f"{path}{os.sep}".casefold().startswith(f"{str(folder).removesuffix(os.sep)}{os.sep}".casefold())


def store_around(path: Path) -> Path | None:
    """The case whose folder is or holds the path."""
    if network_host(path):
        return None
    return next((folder for folder in (path, *path.parents) if is_case(folder)), None)


def own_places(home: Home) -> tuple[Path, ...]:
    """The home, and those parts of it that may be links to somewhere else."""
    return home.root, *map(resolved, (home.settings, home.servers, home.skills))


def is_protected(path: Path, home: Home, case_folder: Path) -> bool:
    """Whether changing this path would change a case or the app, by moving a folder above them too."""
    if network_host(path):
        return any(inside(path, own) or inside(own, path) for own in (*own_places(home), case_folder))
    ours = (*own_places(home), case_folder, resolved(home.models), resource(""), resolved(casework.__path__[0]))
    # A skill is followed as instructions, so writing one would be configuring the assistant.
    if inside(path, resolved(shared_skills())):
        return True
    if store_around(path) is not None or any(inside(path, own) or inside(own, path) for own in ours):
        return True
    return path.is_dir() and any(inside(resolved(entry.folder), path) for entry in CaseList(home).entries())
