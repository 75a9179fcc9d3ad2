"""Create temporary files that hold case data. They are private, and the next start of Casework removes any left."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from casework.system.files import make_private_folder, remove_abandoned_parts, sync_file, sync_folder
from casework.system.held_files import retry_while_held
from casework.system.home import Home
from casework.system.locks import ProcessLock, is_held

_OWN_DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def staging_folder(home: Home, parent: Path) -> Iterator[Path]:
    """Reserve a hidden name in `parent` for a folder, which the caller makes and which is removed after the block.

    A marker file in the home says where it is, so that `remove_abandoned` finds it if this process is killed.
    """
    marker = home.root / f"staging-{secrets.token_hex(8)}.path"
    lock = ProcessLock(marker.with_suffix(".lock"))
    # A home that is full or read-only must not stop an export to another disk.
    with suppress(OSError):
        make_private_folder(home.root)
        lock.take()
        marker.write_bytes(os.fsencode(parent))
    try:
        yield _folder_of(marker, parent)
    finally:
        _remove(marker, parent)
        lock.release()


def remove_abandoned(home: Home) -> None:
    """Remove the staging folders and unfinished files of processes that have died, and of no others."""
    for folder in (home.root, home.heads, home.scheduled, home.rules, home.rules / "cache"):
        remove_abandoned_parts(folder)
    for marker in home.root.glob("staging-*.path"):
        with suppress(OSError, ValueError):
            # A folder that cannot be reached may be on a drive that is connected again later, so its marker is kept.
            if not is_held(marker.with_suffix(".lock")) and (parent := Path(os.fsdecode(marker.read_bytes()))).is_dir():
                _remove(marker, parent)
    # Earlier releases staged imports and deletions under these names, with no marker.
    for folder in (*home.cases.glob(".importing-*"), *home.cases.glob(".deleting-*")):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing_privately(path: Path, staging: Path) -> Iterator[BinaryIO]:
    """Open a stream whose content replaces `path`, for its owner alone, if the block ends without an error.

    The stream can also be read. Where the system allows it, the file has no name until it is complete.
    Otherwise it is written in `staging`, which comes from `staging_folder` for the folder of `path`.
    """
    draft = staging / "draft"
    try:
        if (nameless := _open_nameless(path.parent)) is None:
            staging.mkdir(mode=0o700)
            draft.touch(mode=0o600, exist_ok=False)
        with draft.open("r+b") if nameless is None else os.fdopen(nameless, "r+b") as stream:
            yield stream
            stream.flush()
            sync_file(stream.fileno())
            if nameless is not None:
                staging.mkdir(mode=0o700)
                # Python follows the link in /proc only when it is given a folder's descriptor, which goes unused.
                os.link(_OWN_DESCRIPTORS / str(nameless), draft, src_dir_fd=nameless)
        retry_while_held(draft.replace, path)
    except OSError as error:
        if error.filename in (None, str(staging), str(draft)):
            error.filename = str(path)
        raise
    sync_folder(path.parent)


def _open_nameless(folder: Path) -> int | None:
    if sys.platform == "linux" and _OWN_DESCRIPTORS.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600)
    return None


def _folder_of(marker: Path, parent: Path) -> Path:
    return parent / f".casework-{marker.stem}"


def _remove(marker: Path, parent: Path) -> None:
    shutil.rmtree(folder := _folder_of(marker, parent), ignore_errors=True)
    with suppress(OSError):
        if not folder.exists():
            marker.unlink()
