"""One window for a home. A later launch leaves a note of what it was to open, and the first takes it up.

Notes are files in the home's private folder, so no socket is opened and no other user can leave one.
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
from casework.system.locks import ProcessLock

_PATIENCE_SECONDS = 15
_PAUSE_SECONDS = 0.05


class LaunchRequest(Struct, frozen=True):
    """What a launch is for, besides showing the window."""

    demo: bool = False
    # Absolute, as the system's own bytes, since a file's name need not be text.
    paths: tuple[bytes, ...] = ()


class SingleInstance:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = ProcessLock(folder / "window.lock")

    def acquire_or_forward(self, launch_request: LaunchRequest) -> bool:
        """True if this process is to open the window, until it ends. False once the open one has the errand."""
        make_private_folder(self.folder)
        if self._lock.take():
            return True
        if sys.platform == "win32":
            import ctypes

            # Only the process that the person has just started may pass the focus on.
            ctypes.windll.user32.AllowSetForegroundWindow(-1)
        note, deadline = self.folder / f"{secrets.token_hex(6)}.errand", time.monotonic() + _PATIENCE_SECONDS
        with replacing(note, durable=False) as stream:
            stream.write(msgspec.json.encode(launch_request))
        try:
            while note.exists():
                # The other may have been on its way out.
                if self._lock.take():
                    return True
                if time.monotonic() > deadline:
                    raise BusyError("Casework is already open, and is not answering. Close it, and try again.")
                time.sleep(_PAUSE_SECONDS)
        finally:
            note.unlink(missing_ok=True)
        return False

    def errands(self) -> Iterator[LaunchRequest]:
        for note in sorted(self.folder.glob("*.errand")):
            with suppress(OSError, msgspec.DecodeError):
                content = note.read_bytes()
                note.unlink()
                yield msgspec.json.decode(content, type=LaunchRequest)
