"""Locks that the operating system frees when their process dies, which is how a crash is recognised."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from casework.records.errors import BusyError


class ProcessLock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = FileLock(path, blocking=False, thread_local=False)

    def take(self) -> bool:
        try:
            self._lock.acquire()
        except Timeout:
            return False
        return True

    def release(self, *, keep_file: bool = False) -> None:
        """Keep the file if others contend for it: removing it would let two of them hold it at once."""
        self._lock.release()
        if not keep_file:
            with suppress(OSError):
                self._path.unlink()


def claim(path: Path, what: str) -> ProcessLock:
    lock = ProcessLock(path)
    if not lock.take():
        raise BusyError(f"Another process holds the lock of {what}.")
    return lock


def is_held(path: Path) -> bool:
    """Whether a living process holds the lease. An abandoned one is cleared away."""
    lock = ProcessLock(path)
    if not lock.take():
        return True
    lock.release()
    return False
