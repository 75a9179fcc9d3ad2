"""An import or an export that is killed leaves no case data behind, and one that is running is left alone."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from casework.workspace import Workspace, exports
from tests.support.case_driver import posix_only

pytestmark = [pytest.mark.slow, posix_only]

# Does the real work in one process, and waits at the last step before the result would take its name.
PAUSED = """
import asyncio, sys
from pathlib import Path
from casework.reports.bundle import importing, writing
from casework.system import temporary, workers
from casework.workspace import Workspace, exports

def pause(*_):
    print("paused", flush=True)
    sys.stdin.read()

async def compute(function, *arguments):
    return function(*arguments)

async def main(work):
    workspace = Workspace()
    if work == "import":
        await exports.import_bundle(workspace, Path("case.zip"))
    else:
        await exports.export_bundle(workspace, workspace.open_named("Test case"), Path("out/case.zip"))

workers.compute, importing._record_import, writing.verify_stream = compute, pause, pause
if sys.argv[1] == "export by name":
    temporary._open_nameless = lambda _: None
asyncio.run(main(sys.argv[1]))
"""


@contextmanager
def killed_afterwards(work):
    with subprocess.Popen([sys.executable, "-c", PAUSED, work], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"paused\n"
            yield
        finally:
            child.kill()


@pytest.mark.parametrize("job", ["import", "export by name"])
async def test_the_next_start_removes_what_a_killed_process_left_but_not_a_running_ones(desk, log, work, home, job):
    await desk.attach(log)
    await exports.export_bundle(desk.workspace, desk.case, work / "case.zip")
    (work / "out").mkdir()

    def left():
        return {*(work / "out").iterdir(), *(home / "cases").iterdir()} - {desk.case.folder}

    with killed_afterwards(job):
        await Workspace().close()
        (staging,) = left()
        assert any(path.is_file() and path.stat().st_size for path in staging.rglob("*"))
        assert staging.stat().st_mode & 0o077 == 0
    (home / "cases" / ".importing-abc123" / "evidence").mkdir(parents=True)
    await Workspace().close()

    assert (left(), list(home.glob("staging-*"))) == (set(), [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files with no name")
async def test_an_unfinished_export_is_never_visible(desk, work):
    (work / "out").mkdir()

    with killed_afterwards("export"):
        assert list((work / "out").iterdir()) == []

    assert list((work / "out").iterdir()) == []
