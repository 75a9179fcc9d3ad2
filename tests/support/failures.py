"""Cause a failure in the real program at a known phase of its work, and look for what it left."""

import io
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from fnmatch import fnmatch
from pkgutil import resolve_name

import psutil

from casework.cli import parser
from casework.records.errors import CaseworkError
from casework.workspace import Workspace
from tests.support.processes import descendants, living

ROOM = 200 * 2**20
FAILURES = ("kill", "worker killed", "full disk")
# What the message of each failure says.
CAUSES = ("was killed", "disk is full", "No space left", "is free", "nearly full")


class Disk:
    """A small file system whose size can be changed while it is in use."""

    def __init__(self, folder):
        self.folder = folder
        self.make_room()

    def make_room(self):
        self._resize(ROOM)

    def fill(self, free=0):
        self._resize(shutil.disk_usage(self.folder).used + free)

    def _resize(self, size):
        subprocess.run(["mount", "-o", f"remount,size={size}", self.folder], check=True)


@contextmanager
def paused(app):
    """Stop the program and its workers for the block, so that the phase that is seen is the phase that fails."""
    processes = [psutil.Process(app.pid)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
            while process.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                time.sleep(0.0002)
            processes += process.children()
    try:
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def wait_until_open(app, pattern):
    """Wait until the program has a file open whose name matches, or has ended."""
    while app.poll() is None:
        with suppress(psutil.Error):
            if any(fnmatch(each.path, pattern) for each in psutil.Process(app.pid).open_files()):
                return
        time.sleep(0.0005)


def kill_workers(app):
    """Kill the program's workers, and return whether it had any."""
    workers = living(descendants(app.pid))
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            worker.kill()
    return bool(workers)


def cause(failure, app, disk, dice):
    """Cause one of the `FAILURES`, and return whether that was possible."""
    if failure == "worker killed":
        return kill_workers(app)
    if failure == "full disk":
        disk.fill(dice.choice([0, dice.randrange(100_000)]))
        return True
    workers = descendants(app.pid)
    kill_workers(app)
    app.kill()
    app.wait()
    while living(workers):
        time.sleep(0.001)
    return True


def check_exit(app):
    """Wait for the program, and return whether it failed. A failure that it survived must be explained."""
    output, errors = app.communicate(timeout=120)
    said = (output + errors).decode()
    assert "Traceback" not in said and "unexpectedly" not in said and "Verifying it found" not in said, said
    assert app.returncode in (0, -9) or (app.returncode == 1 and any(cause in said for cause in CAUSES)), said
    return app.returncode != 0


async def run_here(workspace, *arguments):
    """Run a command in this process, which is quicker. Return its exit status, its JSON and its messages."""
    options, output, errors = parser.parse([*map(str, arguments), "--json"]), io.StringIO(), io.StringIO()
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            status = await resolve_name(f"casework.cli.{options.handler}")(workspace, options)
        except (CaseworkError, OSError) as error:
            return 1, None, str(error)
    return status, json.loads(output.getvalue()), errors.getvalue()


def let_a_day_pass(folder):
    """Age the unfinished files that have no lock, since Casework leaves a recent one to its writer."""
    for path in folder.rglob(".*.part"):
        os.utime(path, (time.time() - 86_400,) * 2)


def partial_files(folder):
    """Return the unfinished files and folders that are still there after Casework has started again."""
    Workspace()
    patterns = ("*.part*", "*.work", "*.unfinished", "*.draft*", "*-journal", "tmp_*", "*casework-*", "staging-*")
    return sorted(str(path.relative_to(folder)) for pattern in patterns for path in folder.rglob(pattern))
