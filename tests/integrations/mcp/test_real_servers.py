"""Other people's servers, which `.ci/install-mcp-servers` installs, through the real command line."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from casework.records.approvals import FormAnswer
from casework.records.updates import CallProgress
from tests.support.case_driver import casework
from tests.support.scripted_model import says
from tests.support.servers import configure, connected

pytestmark = pytest.mark.servers

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = Path(os.environ.get("CASEWORK_TEST_SERVERS") or _CACHE / "casework-test-servers")


def entry(name, *arguments):
    folder = "python/bin" if name in ("time", "git") else "node_modules/.bin"
    return {"command": str(INSTALLED / folder / f"mcp-server-{name}"), "args": list(map(str, arguments))}


def test_four_real_servers_of_both_eras_answer(home, work, log):
    subprocess.run(["git", "init", "--quiet", work], check=True)
    configure(
        home, time=entry("time"), git=entry("git"), everything=entry("everything"), disk=entry("filesystem", work)
    )

    states = json.loads(casework("servers", "--json").stdout)

    assert [(each["state"], each["protocol"][:4]) for each in states] == [("ready", "2026")] * 2 + [
        ("ready", "2025")
    ] * 2
    for tool, arguments, status, expected in (
        (
            "time__convert_time",
            {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"},
            0,
            "21:00",
        ),
        ("time__get_current_time", {"timezone": "Nowhere/Land"}, 1, "Nowhere/Land"),
        ("git__git_status", {"repo_path": str(work)}, 0, "auth.log"),
        ("everything__get-sum", {"a": 40, "b": 2}, 0, "42"),
        ("disk__read_text_file", {"path": str(log)}, 0, "Failed password for deploy"),
    ):
        result = casework("call", "c", tool, json.dumps(arguments), "--approve", tool, text=True)
        assert (result.returncode, expected in result.stdout) == (status, True), result.stderr


async def test_the_reference_server_shows_progress_pictures_forms_resources_and_prompts(desk, model):
    await connected(desk, all=entry("everything"))
    desk.person.fills = FormAnswer("accept", {"name": "Ada"})
    model.script(says("Sunny."))

    await desk.call("all__trigger-long-running-operation", duration=0.3, steps=3)
    picture = await desk.call("all__get-tiny-image")
    form = await desk.call("all__trigger-elicitation-request")
    resource = json.loads(desk.output(await desk.call("all__list_resources")).splitlines()[0])
    await desk.ask("/all:args-prompt city=Oslo")

    assert len([event for event in desk.events if isinstance(event, CallProgress)]) >= 2
    assert (await desk.case.evidence(picture).picture()).startswith(b"\x89PNG")
    assert b"Ada" in desk.output(form)
    assert (await desk.call("all__read_resource", uri=resource["uri"])).status == "ok"
    assert "Oslo?" in model.requests[0]["messages"][-1]["content"]
