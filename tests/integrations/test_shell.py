"""Commands: which of them ask, what they inherit, and that none outlives its call."""

import asyncio
import json
import os
import shlex
import shutil
import sys

import psutil
import pytest

from tests.support.case_driver import posix_only, until
from tests.support.processes import living, started

pytestmark = posix_only

# A child, one in a session of its own, and a daemon that forks twice and ignores polite signals.
BROOD = """
import os, signal, time
def stay():
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.closerange(0, 3)
    open(f"pids/{os.getpid()}", "w").close()
    time.sleep(300)
    os._exit(0)
os.fork() or stay()
os.fork() or (os.setsid(), stay())
os.fork() or (os.setsid(), os.fork() and os._exit(0), stay())
stay()
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets an orphaned daemon be traced")


class Brood:
    def __init__(self, work):
        self._pids = work / "pids"
        self._pids.mkdir()
        (work / "brood.py").write_text(BROOD)
        self.command = f"{shlex.quote(sys.executable)} -S brood.py"
        self.processes = []

    async def grown(self):
        await until(lambda: len(list(self._pids.iterdir())) == 4)
        self.processes = [psutil.Process(int(path.name)) for path in self._pids.iterdir()]


@pytest.fixture
def brood(work):
    yield (made := Brood(work))
    for process in living(made.processes):
        process.kill()


def plant(path):
    path.parent.mkdir(exist_ok=True)
    path.write_text("#!/bin/sh\necho planted\n")
    path.chmod(0o755)


async def test_a_listed_lookup_runs_without_asking_as_the_system_s_own_program(desk):
    record = await desk.call("shell__run", command="uname  -s")

    assert desk.output(record).decode() == f"{os.uname().sysname}\n[exit status 0]\n"
    assert (record.policy.rule, desk.person.requests) == ("system_lookup", [])
    assert record.effects[0].target == f"{os.path.realpath(shutil.which('uname'))} -s"


async def test_anything_but_one_plain_listed_lookup_asks(desk, work):
    plant(work / "uname")
    commands = [
        *("./uname", f"{work}/uname", "uname | sh", "uname; touch x", "uname && touch x", "uname & touch x"),
        *("uname\ntouch x", "uname > x", "uname $(touch x)", "uname `touch x`", "eval uname", "sh -c uname"),
        *("env uname", "PATH=. uname", "uname -a x", "hostname renamed", "date -s 2020-01-01", "unam?", "cat x", ""),
    ]

    for command in commands:
        record = await desk.call("shell__run", command=command)
        assert (command, record.status, record.policy.rule) == (command, "denied", "runs_command")


@pytest.mark.parametrize("entry", ["{work}/bin", "bin"])
async def test_a_program_planted_on_the_path_asks(desk, work, monkeypatch, entry):
    plant(work / "bin/uname")
    monkeypatch.setenv("PATH", entry.format(work=work), prepend=os.pathsep)

    assert (await desk.call("shell__run", command="uname")).status == "denied"


async def test_a_link_is_judged_as_the_program_behind_it(desk, work):
    (work / "uname").symlink_to(shutil.which("touch"))
    assert (await desk.call("shell__run", command="./uname -a")).status == "denied"


async def test_a_command_inherits_no_secret_and_cannot_wait_for_input(desk, monkeypatch):
    desk.person.approves = True
    for name in ("CASEWORK_API_KEY", "AWS_SECRET_ACCESS_KEY", "HTTPS_PROXY", "SSH_AUTH_SOCK", "INNOCENT_NAME"):
        monkeypatch.setenv(name, "hunter2")

    output = desk.output(await desk.call("shell__run", command="cat; env >&2"))

    assert b"PATH=" in output
    assert b"hunter2" not in output


async def test_death_by_a_signal_and_a_command_that_cannot_start_are_errors(desk):
    desk.person.approves = True

    killed = await desk.call("shell__run", command="printf half; kill -9 $$")
    unusable = await desk.call("shell__run", command="echo \0")

    assert (killed.status, desk.output(killed)) == ("error", b"half\n[exit status 137]\n")
    assert (unusable.status, b"could not be started" in desk.output(unusable)) == ("error", True)


@linux_only
@pytest.mark.parametrize("ending", ["cancelled", "timeout", "ok"])
async def test_a_call_s_end_is_the_end_of_its_whole_tree(desk, work, brood, monkeypatch, ending):
    desk.person.approves = True
    command = f"{brood.command} & until [ -e leave ]; do sleep 0.02; done"
    running = asyncio.create_task(desk.call("shell__run", command=command))
    await brood.grown()

    if ending == "cancelled":
        desk.workspace.stop_turns()
    elif ending == "timeout":
        monkeypatch.setattr("casework.engine.timer.ActiveTimer.read", lambda _: 10**6)
    else:
        (work / "leave").touch()

    assert ((await running).status, living(brood.processes)) == (ending, [])


@linux_only
async def test_killing_the_app_ends_the_whole_tree(brood):
    with started("call", "c", "shell__run", json.dumps({"command": brood.command}), "--approve", "shell__run") as app:
        await brood.grown()
        app.kill()
        await until(lambda: not living(brood.processes))


@pytest.mark.parametrize("line", ["ps", "ps aux", "ps -ef", "ss -tanp", "netstat -an", "who", "df -h", "ip neigh"])
async def test_a_command_that_shows_what_others_are_doing_asks(desk, line):
    record = await desk.call("shell__run", command=line)

    assert (record.status, record.policy.rule, record.sha256) == ("denied", "runs_command", None)
