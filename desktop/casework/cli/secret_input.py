"""Read a secret. It is never an argument, because the shell's history and the list of processes would show it."""

import getpass
import signal
import sys

from casework.workspace import in_thread

# Far more than any secret that Casework accepts, so that one which is too long is refused and not cut.
_MOST_READ = 100_000


async def read_secret(prompt: str) -> str:
    """Read from a prompt that does not echo, or from standard input if that is not a terminal. It may be empty."""
    if sys.stdin and sys.stdin.isatty():
        return _prompt(prompt)
    return (await in_thread(_piped)).rstrip("\r\n") if sys.stdin else ""


def _piped() -> str:
    # Not through sys.stdin, whose lock a waiting thread would still hold when Python exits.
    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as stream:
        return stream.read(_MOST_READ)


def _prompt(text: str) -> str:
    """Prompt on this thread, with Python's own Ctrl+C handler, so that the terminal's echo is always restored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return getpass.getpass(text)
    except (KeyboardInterrupt, EOFError):
        return ""
    finally:
        signal.signal(signal.SIGINT, handler)
