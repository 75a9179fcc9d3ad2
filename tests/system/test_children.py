"""What a command or another child process is given, and that none outlives its call. Most of it differs on Windows."""

import asyncio
import os
import stat
import subprocess
import sys

import psutil
import pytest

from casework.system import process_supervisor, workers
from casework.system.programs import find_program
from tests.support.case_driver import casework, until, windows_only
from tests.support.processes import living
from tests.support.servers import connected, older

pytestmark = pytest.mark.wine

# The parent leaves at once, and its child keeps the output open.
ORPHAN = """
import os, subprocess, sys, time
if sys.argv[1:] == ["child"]:
    open(f"{os.getpid()}.pid", "w").close()
    time.sleep(100)
else:
    subprocess.Popen([sys.executable, __file__, "child"], stdout=sys.stdout)
"""
WAIT = "import os, time\nwhile not os.path.exists('leave'): time.sleep(0.02)"


def run(command):
    output = bytearray()
    status = process_supervisor.run_command(command, output.extend, lambda _: None)
    return status, output.decode().strip()


async def test_a_worker_s_standard_input_is_not_the_pipe_that_it_waits_on():
    assert stat.S_ISCHR((await workers.compute(os.fstat, 0)).st_mode)
    assert await workers.compute(os.read, 0, 1) == b""


@windows_only
async def test_a_library_that_asks_windows_for_standard_input_gets_no_pipe():
    code = "(w := __import__('_winapi')).GetFileType(w.GetStdHandle(w.STD_INPUT_HANDLE)) == w.FILE_TYPE_CHAR"

    assert await workers.compute(eval, code, {})


def test_a_command_s_output_keeps_its_letters():
    assert run("echo Müller 東京") == (0, "Müller 東京")
    assert run([sys.executable, "-c", "print('Müller 東京')"]) == (0, "Müller 東京")


@windows_only
def test_a_command_gets_the_variables_that_windows_programs_need(monkeypatch):
    for name in (names := ("PSModulePath", "ProgramFiles(x86)", "USERDOMAIN")):
        monkeypatch.setenv(name, "given")

    assert run([sys.executable, "-c", f"import os; print(*map(os.getenv, {names}))"]) == (0, "given given given")


@windows_only
def test_a_program_is_found_on_the_path_and_never_in_the_working_folder(work, monkeypatch):
    (work / "bin").mkdir()
    monkeypatch.setenv("PATH", str(work / "bin"), prepend=os.pathsep)
    for path in ("bin/tool.cmd", "tool.cmd", "here.cmd"):
        (work / path).write_text(f"@echo {path}")

    assert run(["tool"]) == (0, "bin/tool.cmd")
    assert run([r".\here"]) == (0, "here.cmd")
    assert (find_program("here"), "could not be started" in run(["here.cmd"])[1]) == (None, True)
    assert run("echo %NoDefaultCurrentDirectoryInExePath%") == (0, "1")


@windows_only
async def test_a_server_s_program_is_not_taken_from_the_working_folder(desk, work, monkeypatch):
    (work / "bin").mkdir()
    monkeypatch.setenv("PATH", str(work / "bin"), prepend=os.pathsep)
    (work / "bin/notes.cmd").write_text("@" + subprocess.list2cmdline([sys.executable, *older()["args"]]))
    (work / "notes.cmd").write_text("@echo planted >ran")

    await connected(desk, notes={"command": "notes"})

    assert (await desk.call("notes__echo", word="hello")).status == "ok"
    assert not (work / "ran").exists()


@windows_only
@pytest.mark.parametrize("ending", ["cancelled", "ok"])
async def test_a_program_whose_parent_has_gone_ends_with_the_call(desk, work, ending):
    desk.person.approves = True
    (work / "orphan.py").write_text(ORPHAN)
    (work / "wait.py").write_text(WAIT)
    python = subprocess.list2cmdline([sys.executable])
    running = asyncio.create_task(desk.call("shell__run", command=f"{python} orphan.py && {python} wait.py"))
    orphan = psutil.Process(int((await until(lambda: list(work.glob("*.pid"))))[0].stem))
    await until(lambda: orphan.parent() is None)

    desk.workspace.stop_turns() if ending == "cancelled" else (work / "leave").touch()

    await until(lambda: not living([orphan]))
    assert (await running).status == ending


@pytest.mark.slow
def test_redirected_output_is_utf_8(work):
    (work / "Müller 東京.log").write_text("x")

    attached = casework("attach", "c", "Müller 東京.log", environment={"PYTHONUTF8": "0"})
    refused = casework("東京")

    assert "Müller 東京.log" in (attached.stdout + attached.stderr).decode()
    assert "東京" in refused.stderr.decode()
