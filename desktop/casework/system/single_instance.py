"""Allow one window per `CASEWORK_HOME`. A second launch passes its request to the first and exits.

Requests are files in the home's private folder, so no socket is opened and no other user can send one.
"""

import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from casework.records.errors import BusyError
from casework.system.files import make_private_folder, replacing
from casework.system.held_files import remove_leftover, retry_while_held
from casework.system.locks import ProcessLock

_TIMEOUT_SECONDS = 15
_POLL_SECONDS = 0.05


class LaunchRequest(Struct, frozen=True):
    """What a launch asks the window to open: the sample case, some files, or nothing."""

    demo: bool = False
    # Absolute paths. They are bytes, because a file's name does not have to be valid text.
    paths: tuple[bytes, ...] = ()


class SingleInstance:
    """The lock that the window's process holds, and the folder in which other launches leave their requests."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = ProcessLock(folder / "window.lock")

    def acquire_or_forward(self, launch_request: LaunchRequest) -> bool:
        """Return True if this process now holds the lock and must open the window. It holds the lock until it ends.

        Otherwise pass the request to the open window, and return False once that has read it. Raises `BusyError` if it
        does not answer in time.
        """
        make_private_folder(self.folder)
        if self._lock.take():
            return True
        if sys.platform == "win32":
            import ctypes

            # Only the process that the person has just started may pass the focus on.
            ctypes.windll.user32.AllowSetForegroundWindow(-1)
        request_file = self.folder / f"{secrets.token_hex(6)}.errand"
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        with replacing(request_file, durable=False) as stream:
            stream.write(msgspec.json.encode(launch_request))
        try:
            while request_file.exists():
                # The other process may have been quitting.
                if self._lock.take():
                    return True
                if time.monotonic() > deadline:
                    raise BusyError("Casework is already open, and is not answering. Close it, and try again.")
                time.sleep(_POLL_SECONDS)
        finally:
            remove_leftover(request_file)
        return False

    def pending_requests(self) -> Iterator[LaunchRequest]:
        """Yield the requests that other launches have left, and delete their files."""
        for request_file in sorted(self.folder.glob("*.errand")):
            with suppress(OSError, msgspec.DecodeError):
                content = request_file.read_bytes()
                retry_while_held(request_file.unlink)
                yield msgspec.json.decode(content, type=LaunchRequest)
