"""Reading only ordinary files, and writing them so that a crash leaves the old content or the new."""

import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from casework.records.errors import FileError

# Past this size, each copy of a block gets fresh pages from the system, which costs more than the copying.
BLOCK = 1 << 18

_NOT_FILES = {
    stat.S_IFDIR: "a folder",
    stat.S_IFIFO: "a pipe",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
    stat.S_IFSOCK: "a socket",
}


class FileStamp(NamedTuple):
    changed_ns: int
    size: int
    inode: int


def explain(error: OSError) -> str:
    """The operating system's own words, with the path if there is one."""
    cause = error.strerror or str(error)
    return f"{cause}: {error.filename}" if error.filename else cause


def resolved(text: str | Path) -> Path:
    """The absolute path with `~` and every link resolved. It need not exist."""
    return Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111 (never raises on ~nobody)


def spelled(path: str | Path) -> str:
    """A path as text that can be stored. Bytes that are not text are escaped, so that two names stay two."""
    return str(path).encode(errors="backslashreplace").decode()


def stamp(path: Path) -> FileStamp | None:
    """What differs once a file has been changed or replaced. None if it is out of reach."""
    try:
        facts = path.stat()
    except OSError:
        return None
    return FileStamp(facts.st_mtime_ns, facts.st_size, facts.st_ino)


def open_ordinary(path: Path) -> BinaryIO:
    """Open a file to read. A device or pipe is refused before it is opened, since opening one can block."""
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
    """Tell whether a file exists, and either it or its folder cannot be written to."""
    if sys.platform != "win32":
        # The file is not opened: closing it would drop the locks that this process holds on it.
        return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
    # On Windows, `access` knows nothing of write-protected media or of permissions.
    try:
        path.open("r+b").close()
    except OSError:
        return path.exists()
    return False


def make_private_folder(folder: Path) -> None:
    """Create a folder, and any missing above it, for its owner alone."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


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
    """A stream whose content takes the place of `path`, whole, if the block ends without an error."""
    temporary = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with temporary.open("xb") as stream:
            if path.exists():
                temporary.chmod(stat.S_IMODE(path.stat().st_mode))
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)
