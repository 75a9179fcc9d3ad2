"""Run a command or an MCP server under a supervisor process, which ends its whole process tree.

The supervisor is a small child of the app. It kills every descendant when the program exits or when the pipe from the
app closes, so nothing outlives a crash. For a server it also passes on only the lines that look like messages, so that
other output goes to the server's log and not to the window's thread.
"""

import ctypes
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from casework.system import subprocesses
from casework.system.files import BLOCK

_PR_SET_CHILD_SUBREAPER = 36
# In the environment, since other users can read a command line and standard input is taken.
SERVER_VARIABLE = "CASEWORK_ORDER"
LONGEST_MESSAGE = 256 * 10**6
_GRACE_SECONDS = 1
_CANNOT_START = 127


def adopt_orphans() -> None:
    """Have orphans, such as a daemon that forked twice, become our children instead of init's."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_tree(program: subprocess.Popen[bytes]) -> None:
    import psutil

    def living() -> list[psutil.Process]:
        found = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    # Listed first: without a subreaper, a process whose parent has been killed can no longer be traced.
    survivors = living()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(program.pid, signal.SIGKILL)
    # Several rounds, since a process can fork while it is being killed.
    for _ in range(100):
        for process in survivors:
            with suppress(psutil.Error):
                process.kill()
        if not (survivors := living()):
            return


def run_command(
    command: str | list[str], write: Callable[[bytes], None], on_stop: Callable[[Callable[[], object]], None]
) -> int:
    """Run a string in the shell, or a list with no shell. Blocks, and returns the exit status."""
    supervisor = subprocesses.start("supervisor", stderr=subprocess.STDOUT)
    try:
        orders, output = subprocesses.pipes(supervisor)
        order = {"command": command, "environment": subprocesses.clean_environment()}
        orders.write(json.dumps(order).encode() + b"\n")
        orders.flush()
        on_stop(lambda: subprocesses.close_stdin(supervisor))
        while chunk := os.read(output.fileno(), BLOCK):
            write(chunk)
        return supervisor.wait()
    finally:
        subprocesses.end(supervisor)


def supervise_command() -> int:
    """The supervisor's side."""
    order = json.loads(sys.stdin.buffer.readline() or "null")
    if order is None:
        return _CANNOT_START
    adopt_orphans()
    try:
        program = subprocess.Popen(
            order["command"],
            shell=isinstance(order["command"], str),
            env=order["environment"],
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        print(f"The program could not be started: {error}")
        return _CANNOT_START
    over = threading.Event()

    def await_exit() -> None:
        program.wait()
        over.set()

    threading.Thread(target=await_exit, daemon=True).start()
    subprocesses.on_parent_exit(over.set)
    over.wait()
    kill_tree(program)
    status = program.wait()
    return status if status >= 0 else 128 - status


def server_environment(command: list[str], environment: dict[str, str], folder: str | None) -> dict[str, str]:
    """The environment to start the keeper in."""
    return subprocesses.clean_environment() | {SERVER_VARIABLE: json.dumps([command, environment, folder])}


def supervise_server() -> int:
    command, environment, folder = json.loads(os.environ[SERVER_VARIABLE])
    adopt_orphans()
    try:
        # On Windows only a search finds the `.cmd` behind a name such as `npx`.
        command[0] = shutil.which(command[0], path=environment.get("PATH")) or command[0]
        server = subprocess.Popen(
            command,
            env=environment,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, ValueError) as error:
        _say(f"The program could not be started: {error}")
        return _CANNOT_START
    over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def until_let_go() -> None:
        # Queued, so that a server which has stopped reading cannot keep us from seeing the end.
        while chunk := os.read(0, 2**16):
            waiting.put(chunk)
        waiting.put(b"")

    def after_grace() -> None:
        over.wait(_GRACE_SECONDS)
        over.set()

    threading.Thread(target=_feed, args=(server, waiting), daemon=True).start()
    relay = _then(lambda: _relay(server), after_grace)
    _then(until_let_go, after_grace)
    _then(server.wait, over.set)
    over.wait()
    status = server.poll()
    kill_tree(server)
    relay.join(_GRACE_SECONDS)
    _say("The server was ended." if status is None else f"The server exited with status {status}.")
    os._exit(0)


def _then(work: Callable[[], object], afterwards: Callable[[], object]) -> threading.Thread:
    def run() -> None:
        with suppress(OSError):
            work()
        afterwards()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def _feed(server: subprocess.Popen[bytes], waiting: queue.SimpleQueue[bytes]) -> None:
    with suppress(OSError), subprocesses.pipes(server)[0] as stream:
        while chunk := waiting.get():
            stream.write(chunk)
            stream.flush()


def _relay(server: subprocess.Popen[bytes]) -> None:
    stream = subprocesses.pipes(server)[1]
    while line := stream.readline(LONGEST_MESSAGE):
        if len(line) == LONGEST_MESSAGE:
            _say(f"The server sent a line of more than {LONGEST_MESSAGE:,} bytes.")
            return
        is_message = line.lstrip().startswith(b"{") and b'"jsonrpc"' in line
        target = sys.stdout.buffer if is_message else sys.stderr.buffer
        target.write(line)
        target.flush()


def _say(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"{text}\n".encode(errors="replace"))
