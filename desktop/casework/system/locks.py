"""Provide file locks that the operating system releases when their process dies, which is how a crash is detected."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from casework.records.errors import BusyError


class ProcessLock:
    """A lock on a file, which one process can hold at a time. Any thread of that process may release it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = FileLock(path, blocking=False, thread_local=False)

    def take(self) -> bool:
        """Try to take the lock without waiting, and return whether that succeeded."""
        try:
            self._lock.acquire()
        except Timeout:
            return False
        return True

    def release(self, *, keep_file: bool = False) -> None:
        """Release the lock and delete its file.

        Use `keep_file` if other processes compete for the lock, because deleting the file would let two of them hold it
        at once.
        """
        self._lock.release()
        if not keep_file:
            with suppress(OSError):
                self._path.unlink()


def claim(path: Path, what: str) -> ProcessLock:
    """Take a lock and return it. Raises `BusyError`, naming `what`, if it is already held."""
    lock = ProcessLock(path)
    if not lock.take():
        raise BusyError(f"Another process holds the lock of {what}.")
    return lock


def is_held(path: Path) -> bool:
    """Return whether a running process holds the lock. The file of an abandoned lock is deleted."""
    lock = ProcessLock(path)
    if not lock.take():
        return True
    lock.release()
    return False
