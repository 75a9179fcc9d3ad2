"""A server that hangs, dies or is edited affects only itself, and none outlives the app."""

import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

from casework.records.approvals import FormAnswer
from casework.records.cases import Tlp
from casework.records.updates import CallProgress
from casework.system import subprocesses
from tests.support.case_driver import posix_only, until
from tests.support.processes import descendants, living, started
from tests.support.servers import configure, connected, newer, older, state

pytestmark = pytest.mark.slow


async def test_each_broken_server_says_why_and_leaves_the_others_alone(desk):
    servers = await connected(
        desk,
        hung=older("hang", connectTimeout=0.5),
        dead=older("die"),
        endless=older("endless"),
        missing={"command": "/no/such/program"},
        unreachable={"url": "http://127.0.0.1:1/mcp"},
        unset=older(env={"API_TOKEN": "${keyring:API_TOKEN}"}),
        wrong={"command": "x", "args": 3},
        off=older(disabled=True),
        good=older(),
    )

    causes = {
        "hung": ("failed", "did not answer within 0.5 s"),
        "dead": ("failed", "exited with status 0"),
        "endless": ("failed", "past 1,000 pages"),
        "missing": ("failed", "could not be started"),
        "unreachable": ("failed", "refused"),
        "unset": ("not set up", "API_TOKEN is not in the keyring"),
        "wrong": ("failed", "mcp.json, line"),
        "off": ("disabled", ""),
    }
    for name, (readiness, cause) in causes.items():
        assert servers[name].state == readiness and cause in servers[name].problem, servers[name]
    assert (await desk.call("good__echo")).status == "ok"
    assert "dead is not ready" in (await desk.call("dead__echo")).error


async def test_a_server_that_crashes_fails_its_call_and_is_started_again(desk):
    await connected(desk, lab=older())

    assert (await desk.call("lab__crash")).status == "error"

    await until(lambda: desk.workspace.servers.log("lab").count("Started") == 2)
    await desk.workspace.servers.ready()
    assert (await desk.call("lab__echo")).status == "ok"
    assert "Giving up" in desk.workspace.servers.log("lab")


async def test_edits_apply_live_and_a_broken_one_keeps_the_last_good_state(desk, home):
    servers = desk.workspace.servers
    await connected(desk, kept=older(), changed=older(), gone=older())
    configure(home, kept=older(), changed=older("tool=new"))
    await servers.ready()
    good = servers.infos()
    assert [each.name for each in good] == ["kept", "changed"] and servers.log("kept").count("Started") == 1

    (home / "mcp.json").write_text('{"mcpServers": {\n"kept": {},\n}}')
    assert await servers.ready() == good and "line 3" in servers.problem
    (home / "mcp.json").write_text('{"mcpServers": {"kept":\n{"command": "x",\n"env": []}}}')
    assert await servers.ready() == good[:1] and "line 3" in servers.problem
    assert (await desk.call("kept__echo")).status == "ok"


async def test_a_late_connection_never_overwrites_a_newer_one(desk, home):
    configure(home, lab=older("hang", connectTimeout=0.3))
    (earlier,) = desk.workspace.servers.start()

    await connected(desk, lab=older("tool=new"))
    await earlier.settled()

    assert (await desk.call("lab__new")).status == "ok"


async def test_a_server_gets_its_own_variables_and_none_of_ours(desk, monkeypatch):
    for name in ("AWS_SECRET_ACCESS_KEY", "PYTHONHOME", "_PYI_ARCHIVE_FILE", "WANTED"):
        monkeypatch.setenv(name, "ours")
    await connected(desk, lab=older(env={"PORT": 8, "COPY": "${env:WANTED}"}))

    environment = json.loads(desk.output(await desk.call("lab__environment")))

    assert ([name for name, value in environment.items() if value == "ours"], environment["PORT"]) == (["COPY"], "8")
    assert "CASEWORK_ORDER" not in environment


@posix_only
def test_a_program_that_only_the_login_shell_knows_is_found(work, monkeypatch):
    (work / "shell").write_text("#!/bin/sh\necho Welcome\necho PATH=/opt/brew/bin\n")
    (work / "shell").chmod(0o700)
    monkeypatch.setenv("SHELL", str(work / "shell"))
    subprocesses._login_path.cache_clear()

    assert subprocesses.server_environment("brewed")["PATH"] == f"{os.environ['PATH']}:/opt/brew/bin"
    subprocesses._login_path.cache_clear()


@posix_only
@pytest.mark.parametrize("ending", ["terminate", "kill"])
async def test_no_child_outlives_the_app(home, ending):
    configure(home, lab=older("deaf"))
    with started("call", "c", "lab__slow", '{"until": "never"}', "--approve", "lab__slow") as app:
        assert any(b"Digging" in line for line in app.stderr)
        family = descendants(app.pid)
        assert len(family) == 3

        getattr(app, ending)()

        await until(lambda: not living([*family, psutil.Process(app.pid)]))


@pytest.fixture(params=["stdio", "http"])
def stateless(request):
    if request.param == "stdio":
        yield newer()
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, *newer(str(port))["args"]], stderr=subprocess.PIPE) as server:
        assert any(b"running on" in line for line in server.stderr)
        yield {"url": f"http://127.0.0.1:{port}/mcp"}
        server.kill()


async def test_the_stateless_protocol_works_on_both_transports(desk, stateless):
    (server,) = (await connected(desk, lab=stateless)).values()
    desk.person.fills = FormAnswer("accept", {"name": "Ada"})
    await desk.case.amend(desk.case.info, tlp=Tlp.RED)

    assert server.protocol == "2026-07-28"
    assert desk.output(await desk.call("lab__add", a=2, b=3)) == b'5\n{"result": 5}'
    assert [event.progress.text for event in desk.events if isinstance(event, CallProgress)] == ["Adding"]
    assert (await desk.call("lab__add", a="two")).status == "invalid"
    assert desk.output(await desk.call("lab__ask")) == b"Hello Ada"
    assert (await desk.call("lab__large")).size > 3_000_000
    await desk.call("lab__grow")
    await until(lambda: "lab__grown" in [tool.name for tool in state(desk.workspace, "lab").tools])
