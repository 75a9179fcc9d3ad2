"""Rename and delete files that another program may have open.

Windows refuses both while a file is open, and antivirus, indexing and backup programs open every new file for a
moment. So every rename and deletion of Casework's own files goes through this module.
"""

import errno
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

WAIT_SECONDS = 3.0
_PAUSE_SECONDS = 0.02
# A deleted file stays in its folder until it is closed, so the folder is not yet empty.
_HELD = (errno.EACCES, errno.ENOTEMPTY)


def retry_while_held(action: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run an action on files, and repeat it for up to `WAIT_SECONDS` while Windows says that the file is in use."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            return action(*args, **kwargs)
        except OSError as error:
            if sys.platform != "win32" or error.errno not in _HELD or time.monotonic() > deadline:
                raise
        time.sleep(_PAUSE_SECONDS)


def remove_leftover(path: Path) -> None:
    """Delete a file that is no longer needed, if it exists. One that stays in use is left, and that is no error."""
    with suppress(PermissionError):
        retry_while_held(path.unlink, missing_ok=True)


def is_blocked(path: Path) -> bool:
    """Return whether a file that was just written and closed has been removed, or cannot be opened.

    An antivirus program scans a new file, and holds up its next opening until it has decided.
    """
    try:
        retry_while_held(path.open, "rb").close()
    except OSError:
        return True
    return False
