"""The packaged app's launch beside a bare packaged Qt window, as seen on a virtual screen.

Casework opens on a case that has been triaged. A window is usable once its panes are painted, and settled once the
screen shows what it will still show seconds later, with the counts of records and the result of verifying, which
Casework starts after a pause. `CASEWORK_TEST_PACKAGES` names the output of a build to use.
"""

import mmap
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import psutil

from tests.benchmarks.gauges import megabytes
from tests.benchmarks.speed.rows import Row
from tests.support.case_driver import PROJECT, command
from tests.support.ssh_log import auth_log

ROUNDS, WATCHED_SECONDS = 7, 5
# The shares of the sampled bytes that may still change: a few lines of text, and a blinking cursor.
USABLE, SETTLED = 0.005, 0.0002
BARE = """
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow

application, window = QApplication([]), QMainWindow()
window.setCentralWidget(QLineEdit("Ready"))
window.resize(1440, 880)
window.show()
application.exec()
"""


def measure(folder):
    programs = [built(folder) / "casework" / "casework-window", bare(folder)]
    (folder / "auth.log").write_bytes(auth_log())
    subprocess.run(command("ask", "Case", "/triage", "--attach", folder / "auth.log"), capture_output=True, check=True)
    with virtual_screen(folder) as (display, screen):
        rounds = [[launch(program, display, screen) for program in programs] for _ in range(ROUNDS + 1)][1:]
    (ours, settled, our_memory), (theirs, _, their_memory) = (
        map(statistics.median, zip(*runs, strict=True)) for runs in zip(*rounds, strict=True)
    )
    yield Row("Packaged app, launch to a usable window", ours, "ms", "A bare Qt window", theirs, 2.5)
    yield Row("Until it has settled", settled, "ms", "A bare Qt window", theirs)
    yield Row("Its memory when idle", our_memory, "MB", "A bare Qt window", their_memory, most=150)


def built(folder):
    if given := os.environ.get("CASEWORK_TEST_PACKAGES"):
        return PROJECT / given
    places = ["--output", folder / "dist", "--work", folder / "build"]
    subprocess.run([sys.executable, PROJECT / "packaging/build_app.py", "--quick", *places], check=True, stdout=2)
    return folder / "dist"


def bare(folder):
    (folder / "bare.py").write_text(BARE)
    subprocess.run([sys.executable, "-m", "PyInstaller", "--log-level", "ERROR", "bare.py"], cwd=folder, check=True)
    return folder / "dist" / "bare" / "bare"


@contextmanager
def virtual_screen(folder):
    flags = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1600x1000x24", "-fbdir", folder]
    with subprocess.Popen(["Xvfb", *flags], stdout=subprocess.PIPE) as server:
        try:
            display = f":{int(server.stdout.readline())}"
            with (folder / "Xvfb_screen0").open("rb") as stream:
                yield display, np.frombuffer(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)[::148]
        finally:
            server.terminate()


def launch(program, display, screen):
    environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
    frames, began = [(0, screen.copy())], time.perf_counter()
    with subprocess.Popen([program], env=environment) as process:
        while (elapsed := time.perf_counter() - began) < WATCHED_SECONDS:
            frames.append((elapsed, screen.copy()))
            time.sleep(0.005)
        memory = megabytes(psutil.Process(process.pid))
        process.terminate()
    changes = [(elapsed, np.mean(frame != frames[-1][1])) for elapsed, frame in frames]
    usable, settled = (next(elapsed for elapsed, share in changes if share < most) for most in (USABLE, SETTLED))
    assert usable, "no window appeared"
    time.sleep(0.3)
    return usable * 1000, settled * 1000, memory
