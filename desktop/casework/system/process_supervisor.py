"""Run a command or an MCP server under a supervisor process, which ends its whole process tree.

The supervisor is a small child of the app. It kills every descendant when the program exits or when the parent's pipe
closes, so nothing keeps running after a crash. For a server it also passes on only the lines that look like messages,
so that other output goes to the server's log and not to the window's thread.

For a command, the app calls `run_command`, and the supervisor runs `supervise_command`. For a server, the app starts
the supervisor in the environment from `server_supervisor_environment`, and it runs `supervise_server`.
"""

import ctypes
import errno
import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from casework.system import subprocesses
from casework.system.files import BLOCK
from casework.system.programs import find_program

_PR_SET_CHILD_SUBREAPER = 36
# The server's command is passed in this variable. Other users can read a command line, and standard input carries
# the server's messages.
_SERVER_LAUNCH_VARIABLE = "CASEWORK_ORDER"
LONGEST_MESSAGE = 256 * 10**6
_SERVER_GRACE_SECONDS = 1
_CANNOT_START = 127
_UTF8_CODE_PAGE = 65001


def _adopt_orphans() -> None:
    """Make sure that descendants whose parent has gone, such as a daemon that forked twice, can still be ended.

    On Linux they become children of this process. On Windows they stay in its job, which ends when this process does.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    elif sys.platform == "win32":
        import win32api
        import win32job

        job = win32job.CreateJobObject(None, "")
        limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
        win32job.AssignProcessToJobObject(job, win32api.GetCurrentProcess())
        # The handle stays open until this process exits.
        job.Detach()


def _use_utf8_console() -> None:
    """On Windows, have programs write UTF-8. They share this process's hidden console, and follow its code page."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCP(_UTF8_CODE_PAGE)
        ctypes.windll.kernel32.SetConsoleOutputCP(_UTF8_CODE_PAGE)


def _hide_own_libraries() -> None:
    """On Windows, keep programs from loading the packaged app's libraries, whose folder a child would inherit."""
    if sys.platform == "win32":
        # It is loaded first, since it needs that folder.
        import psutil  # noqa: F401

        ctypes.windll.kernel32.SetDllDirectoryW(None)


def _located(command: list[str], environment: dict[str, str], folder: str | None = None) -> list[str]:
    """Return the command with its program's file, if that is found. Windows needs it for the `.cmd` behind `npx`."""
    name, *arguments = command
    is_path = Path(name).name != name
    found = find_program(str(Path(folder or "", name).absolute()) if is_path else name, environment.get("PATH"))
    if not found and sys.platform == "win32":
        # Windows would go on to search other folders.
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return [found or name, *arguments]


def kill_tree(program: subprocess.Popen[bytes]) -> None:
    """Kill the program's process group, and every descendant of this process."""
    import psutil

    def running_descendants() -> list[psutil.Process]:
        found = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    # Listed first: without a subreaper, a process whose parent has been killed can no longer be traced.
    survivors = running_descendants()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(program.pid, signal.SIGKILL)
    # Several rounds, since a process can fork while it is being killed.
    for _ in range(100):
        for process in survivors:
            with suppress(psutil.Error):
                process.kill()
        if not (survivors := running_descendants()):
            return


def run_command(
    command: str | list[str], write: Callable[[bytes], None], on_stop: Callable[[Callable[[], object]], None]
) -> int:
    """Run a string in the shell, or a list with no shell, and return the exit status.

    Blocking: call it from a thread. Output is passed to `write`, and `on_stop` is given a function that stops the
    command.
    """
    supervisor = subprocesses.start("supervisor", stderr=subprocess.STDOUT)
    try:
        requests, output = subprocesses.pipes(supervisor)
        request = {"command": command, "environment": subprocesses.clean_environment()}
        requests.write(json.dumps(request).encode() + b"\n")
        requests.flush()
        on_stop(lambda: subprocesses.close_stdin(supervisor))
        while chunk := os.read(output.fileno(), BLOCK):
            write(chunk)
        return supervisor.wait()
    finally:
        subprocesses.end(supervisor)


def supervise_command() -> int:
    """Run the command that arrives on standard input, and return its exit status. This runs in the supervisor."""
    request = json.loads(subprocesses.parent_pipe().readline() or "null")
    if request is None:
        return _CANNOT_START
    command, environment = request["command"], request["environment"]
    _adopt_orphans()
    _hide_own_libraries()
    _use_utf8_console()
    try:
        program = subprocess.Popen(
            command if isinstance(command, str) else _located(command, environment),
            shell=isinstance(command, str),
            env=environment,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        print(f"The program could not be started: {error}")
        return _CANNOT_START
    finished = threading.Event()

    def wait_for_command() -> None:
        program.wait()
        finished.set()

    threading.Thread(target=wait_for_command, daemon=True).start()
    subprocesses.on_parent_exit(finished.set)
    finished.wait()
    kill_tree(program)
    status = program.wait()
    return status if status >= 0 else 128 - status


def server_supervisor_environment(
    command: list[str], environment: dict[str, str], folder: str | None
) -> dict[str, str]:
    """Return the environment for a server's supervisor, which tells it the server's command, environment and folder."""
    return subprocesses.clean_environment() | {_SERVER_LAUNCH_VARIABLE: json.dumps([command, environment, folder])}


def supervise_server() -> int:
    """Run an MCP server and relay its messages until it or the app ends.

    This runs in the supervisor. It returns only if the server cannot be started. Otherwise it ends the process.
    """
    command, environment, folder = json.loads(os.environ[_SERVER_LAUNCH_VARIABLE])
    _adopt_orphans()
    _hide_own_libraries()
    try:
        server = subprocess.Popen(
            _located(command, environment, folder),
            env=environment,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError) as error:
        _write_server_log(f"The program could not be started: {error}")
        return _CANNOT_START
    finished = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    app_input = subprocesses.parent_pipe().fileno()
    pending_input: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def queue_app_input() -> None:
        # The input is queued, so that the end of the parent's pipe is seen even if the server has stopped reading.
        while chunk := os.read(app_input, 2**16):
            pending_input.put(chunk)
        pending_input.put(b"")

    def finish_after_grace() -> None:
        finished.wait(_SERVER_GRACE_SECONDS)
        finished.set()

    threading.Thread(target=_write_server_input, args=(server, pending_input), daemon=True).start()
    relay = _start_thread(lambda: _relay_server_output(server), finish_after_grace)
    _start_thread(queue_app_input, finish_after_grace)
    _start_thread(server.wait, finished.set)
    finished.wait()
    status = server.poll()
    kill_tree(server)
    relay.join(_SERVER_GRACE_SECONDS)
    _write_server_log("The server was ended." if status is None else f"The server exited with status {status}.")
    os._exit(0)


def _start_thread(work: Callable[[], object], afterwards: Callable[[], object]) -> threading.Thread:
    """Start and return a thread that runs `work` and then `afterwards`, even if `work` raises `OSError`."""

    def run() -> None:
        with suppress(OSError):
            work()
        afterwards()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def _write_server_input(server: subprocess.Popen[bytes], pending_input: queue.SimpleQueue[bytes]) -> None:
    with suppress(OSError), subprocesses.pipes(server)[0] as stream:
        while chunk := pending_input.get():
            stream.write(chunk)
            stream.flush()


def _relay_server_output(server: subprocess.Popen[bytes]) -> None:
    stream = subprocesses.pipes(server)[1]
    while line := stream.readline(LONGEST_MESSAGE):
        if len(line) == LONGEST_MESSAGE:
            _write_server_log(f"The server sent a line of more than {LONGEST_MESSAGE:,} bytes.")
            return
        is_message = line.lstrip().startswith(b"{") and b'"jsonrpc"' in line
        target = sys.stdout.buffer if is_message else sys.stderr.buffer
        target.write(line)
        target.flush()


def _write_server_log(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"{text}\n".encode(errors="replace"))
