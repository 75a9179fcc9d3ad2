"""Starting the real program for a test, and telling which processes are still alive."""

import subprocess
from contextlib import contextmanager, suppress

import psutil

from tests.support.case_driver import command


@contextmanager
def started(*arguments, **options):
    """The command line, running beside the test. It is killed at the end if it is still there."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(*arguments), **streams | options) as process:
        try:
            yield process
        finally:
            process.kill()


def descendants(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).children(recursive=True)
    return []


def living(processes):
    """Return the processes that still run. A zombie does not count, since a container may never reap it."""
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive
