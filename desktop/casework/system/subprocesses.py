"""Start child processes that have no secrets in their environment, and that exit when the app does.

Each of Casework's own children reads its requests from the parent's pipe, its standard input, and exits when that
closes. The pipe closes however the app ends, so no child keeps running after a crash.
"""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Literal

from casework.system.programs import find_program

CHILD_FLAG = "--casework-child"
Role = Literal["worker", "supervisor", "server-supervisor", "model"]

# This is an allow list, because no list of secret names could be complete.
_INHERITED = frozenset(
    {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TMPDIR", "LD_LIBRARY_PATH"}
    | {"SSL_CERT_FILE", "SSL_CERT_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"}
    | {"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME", "USERPROFILE"}
    | {"HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "COMPUTERNAME"}
    | {"LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME", "PROCESSOR_ARCHITECTURE"}
    | {"PSMODULEPATH", "PROGRAMFILES(X86)", "PROGRAMW6432", "COMMONPROGRAMFILES", "COMMONPROGRAMFILES(X86)"}
    | {"COMMONPROGRAMW6432", "ALLUSERSPROFILE", "PUBLIC", "USERDOMAIN", "USERDNSDOMAIN", "OS", "NUMBER_OF_PROCESSORS"}
)
_NETWORK = frozenset({"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"})
_LOGIN_SECONDS = 5
_FROZEN: bool = getattr(sys, "frozen", False)


def clean_environment() -> dict[str, str]:
    """Return the environment variables that a child may inherit."""
    environment = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
    if sys.platform == "win32":
        # Windows would look for a program in the working folder first, which may hold files under investigation.
        environment["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
        # Python programs ignore the console's code page when they write to a pipe.
        environment["PYTHONIOENCODING"] = "utf-8"
    if _FROZEN:
        # PyInstaller points this at the bundle's libraries, which would break the system's programs.
        environment.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.get("LD_LIBRARY_PATH_ORIG"):
            environment["LD_LIBRARY_PATH"] = original
        # On Windows it puts them on the PATH.
        if "PATH" in environment:
            libraries, folders = vars(sys)["_MEIPASS"], environment["PATH"].split(os.pathsep)
            environment["PATH"] = os.pathsep.join(each for each in folders if not Path(each).is_relative_to(libraries))
    return environment


def command_for(role: Role) -> list[str]:
    """Return the command line that starts Casework as a child process in this role."""
    if _FROZEN:
        # Use the console program, because on Windows the windowed one beside it has no standard streams.
        program = Path(sys.executable)
        command = [str(program.with_name("casework" + program.suffix))]
    else:
        # -P keeps a `casework.py` or `json.py` among the files under investigation from being imported.
        command = [sys.executable, "-P", "-m", "casework"]
    return [*command, CHILD_FLAG, role]


def start(role: Role, *, stderr: int | IO[bytes] = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command_for(role),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=clean_environment(),
        # Ctrl+C in a terminal is for the app, which then ends its children in order.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def pipes(child: subprocess.Popen[bytes]) -> tuple[IO[bytes], IO[bytes]]:
    """Return the child's standard input and output."""
    assert child.stdin is not None and child.stdout is not None
    return child.stdin, child.stdout


def close_stdin(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        pipes(child)[0].close()


def end(child: subprocess.Popen[bytes], grace: float = 3) -> None:
    """Ask the child to exit, kill it if it has not after `grace` seconds, and close its pipes."""
    close_stdin(child)
    try:
        child.wait(grace)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
    pipes(child)[1].close()


@cache
def parent_pipe() -> IO[bytes]:
    """Return the pipe from the parent. The first call takes it away from standard input, which becomes the null device.

    On Windows, a library such as NumPy examines standard input as it loads, and that waits for as long as another
    thread is reading from it.
    """
    descriptor = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    if sys.platform == "win32":
        import msvcrt

        import win32api

        win32api.SetStdHandle(win32api.STD_INPUT_HANDLE, msvcrt.get_osfhandle(0))
    # It is never closed, because on Windows that too would wait for the thread that reads it.
    return os.fdopen(descriptor, "rb", closefd=False)


def on_parent_exit(action: Callable[[], object]) -> None:
    """Run `action` on a thread once the parent's pipe closes. Call it in a child that has read its request."""

    descriptor = parent_pipe().fileno()

    def watch() -> None:
        while os.read(descriptor, 4096):
            pass
        action()

    threading.Thread(target=watch, daemon=True).start()


def server_environment(program: str) -> dict[str, str]:
    """Return the environment for an MCP server. Blocking: call it from a thread.

    It adds the proxy and certificate settings, and the login shell's PATH if that may be needed to find `program`.
    """
    environment = clean_environment()
    environment |= {name: value for name, value in os.environ.items() if name.upper() in _NETWORK and "@" not in value}
    if sys.platform == "darwin" or (sys.platform != "win32" and not find_program(program)):
        environment["PATH"] = os.pathsep.join(filter(None, [environment.get("PATH"), _login_path()]))
    return environment


@cache
def _login_path() -> str:
    """Return the login shell's PATH, or "" if it cannot be read.

    An app that is started from the desktop lacks the folders that the shell's profile adds, such as Homebrew's.
    """
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryFile() as output:
        subprocess.run(
            [os.environ.get("SHELL", "/bin/sh"), "-l", "-i", "-c", "env"],
            env=clean_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            timeout=_LOGIN_SECONDS,
            start_new_session=True,
        )
        output.seek(0)
        return next((os.fsdecode(line[5:].strip()) for line in output if line.startswith(b"PATH=")), "")
    return ""
