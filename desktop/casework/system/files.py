"""Read only ordinary files, and write files so that a crash leaves either the old content or the new."""

import os
import secrets
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from casework.records.errors import FileError
from casework.system.held_files import remove_leftover, retry_while_held

# Past this size, each copy of a block gets fresh pages from the system, which costs more than the copying.
BLOCK = 1 << 18

# A file that `replacing` has not written to for this long belongs to a process that was killed.
_ABANDONED_SECONDS = 3600
_NOT_FILES = {
    stat.S_IFDIR: "a folder",
    stat.S_IFIFO: "a pipe",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
    stat.S_IFSOCK: "a socket",
}


class FileStamp(NamedTuple):
    """A file's modification time, size and inode. It changes when the file is changed or replaced."""

    changed_ns: int
    size: int
    inode: int


def explain(error: OSError) -> str:
    """Return the operating system's message for an error, with the path if there is one."""
    cause = error.strerror or str(error)
    return f"{cause}: {error.filename}" if error.filename else cause


def resolved(text: str | Path) -> Path:
    """Return the absolute path with `~` and every link resolved. The path does not have to exist."""
    return Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111 (never raises on ~nobody)


def path_text(path: str | Path) -> str:
    """Return a path as text that can be stored. Bytes that are not text are escaped, so that names stay distinct."""
    return str(path).encode(errors="backslashreplace").decode()


def stamp(path: Path) -> FileStamp | None:
    """Return a file's stamp, or None if the file is missing or cannot be reached."""
    try:
        status = path.stat()
    except OSError:
        return None
    return FileStamp(status.st_mtime_ns, status.st_size, status.st_ino)


def open_ordinary(path: Path) -> BinaryIO:
    """Open a file for reading.

    Raises `FileError` if it cannot be read or is not an ordinary file. A device or a pipe is refused before it is
    opened, because opening one can block.
    """
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            kind = _NOT_FILES.get(stat.S_IFMT(mode), "a special file")
            raise FileError(f"{path} is {kind}, not an ordinary file.")
        return path.open("rb")
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def blocks(stream: BinaryIO) -> Iterator[bytes]:
    while block := stream.read(BLOCK):
        yield block


def is_read_only(path: Path) -> bool:
    """Return whether a file exists, and either it or its folder cannot be written to."""
    if sys.platform != "win32":
        # The file is not opened: closing it would drop the locks that this process holds on it.
        return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
    # On Windows, `access` ignores write-protected media and permissions.
    try:
        path.open("r+b").close()
    except OSError:
        return path.exists()
    return False


def make_private_folder(folder: Path) -> None:
    """Create a folder and any missing parents, with access for their owner only."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def sync_file(descriptor: int) -> None:
    """Write an open file's content to the disk itself, so that it survives a loss of power."""
    if sys.platform == "darwin":
        import fcntl

        # On macOS, `fsync` leaves the bytes in the drive's cache. Some file systems offer nothing more.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a rename inside the folder durable. Windows has no such call, and journals renames itself."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` atomically if the block ends without an error.

    With `durable`, the file and its folder are synced to disk.
    """
    temporary = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with temporary.open("xb") as stream:
            if path.exists():
                temporary.chmod(stat.S_IMODE(path.stat().st_mode))
            yield stream
            if durable:
                stream.flush()
                sync_file(stream.fileno())
        retry_while_held(temporary.replace, path)
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        remove_leftover(temporary)
    if durable:
        sync_folder(path.parent)


def remove_abandoned_parts(folder: Path) -> None:
    """Remove what killed processes left of `replacing`. Use it only on Casework's own folders."""
    for part in folder.glob(".*.part"):
        with suppress(OSError):
            if time.time() - part.stat().st_mtime > _ABANDONED_SECONDS:
                part.unlink()
