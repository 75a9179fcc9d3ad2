"""A call in the background always ends with a status, and its result finds the conversation by itself."""

import asyncio
import json
import threading
from pathlib import Path

import pytest

from casework.records.errors import BusyError
from casework.workspace import Workspace, exports
from tests.support.case_driver import CaseDriver, casework, posix_only, until
from tests.support.processes import started
from tests.support.scripted_model import call, says

pytestmark = [posix_only, pytest.mark.slow]

WAITS = "echo begun; while [ ! -e go ]; do sleep 0.02; done; cat address"


async def begin(desk, model):
    Path("address").write_text("192.0.2.44\n")
    desk.person.approves = True
    model.script(call("shell__run", command=WAITS, background=True), says("It has begun."))
    transcript = await desk.ask()
    assert (transcript.turns[0].stop_reason, transcript.calls[0].status) == ("completed", "running")
    return transcript


def reports(desk):
    return [each.text for each in desk.case.transcript(desk.conversation, 50).messages if each.author == "job"]


async def ended(desk):
    await desk.case.wait_for_jobs()
    (job,) = desk.case.store.jobs.where()
    assert job.status == desk.case.record("E1").status and job.ended_at
    return desk.case.record("E1")


async def test_the_turn_gets_the_jobs_id_and_the_result_follows_as_untrusted_evidence(desk, model, work):
    await begin(desk, model)
    assert "job J1" in model.results()[0]
    await desk.case.stop(desk.conversation)
    with pytest.raises(BusyError):
        await exports.redact(desk.workspace, desk.case, "What happened", "Test")

    (work / "go").touch()

    assert (await ended(desk)).status == "ok"
    (report,) = reports(desk)
    assert "<<<untrusted data" in report and "192.0.2.44" in report
    model.script(says("It printed 192.0.2.44 [E1]."))
    assert (await desk.ask()).assessment.claims[0].verdict == "supported"
    assert report in model.requests[-1]["messages"][-1]["content"]
    assert (await exports.verify_case(desk.workspace, desk.case.folder)).ok


async def test_a_job_that_ends_in_mid_turn_is_told_before_the_next_request(desk, model, work):
    await begin(desk, model)
    gate = threading.Event()
    model.script([gate, *call("files__list", path=".")], says("Both are done."))
    asking = asyncio.create_task(desk.ask())
    await until(lambda: len(model.requests) == 3)

    (work / "go").touch()
    await ended(desk)
    assert reports(desk) == []
    gate.set()
    await asking

    assert [model.requests[-1]["messages"][-1]["content"]] == reports(desk)


async def test_the_analyst_can_move_a_running_call_and_it_outlasts_the_calls_limit(desk, model, work):
    desk.limit(call_timeout=0.5)
    desk.person.approves = True
    desk.case.move_to_background("E1")
    model.script(call("shell__run", command="sleep 0.8; echo done"), says("It has begun."))
    await desk.ask()

    assert (await ended(desk)).status == "ok" and desk.case.store.jobs.get("J1").owner == "analyst"


@pytest.mark.parametrize("how", ["cancel", "limit", "quit"])
async def test_a_job_that_is_cut_short_says_so_and_keeps_what_it_had(desk, model, how):
    desk.limit(job_timeout=1 if how == "limit" else 600)
    await begin(desk, model)

    if how == "cancel":
        elsewhere = Workspace()
        await CaseDriver(elsewhere, elsewhere.open(desk.case.folder), desk.conversation).ask("/cancel j1")
        await elsewhere.close()
    elif how == "quit":
        await desk.workspace.shutdown()

    record = await ended(desk)
    assert record.status == ("timeout" if how == "limit" else "cancelled") and record.sha256
    assert len(reports(desk)) == 1 and f"E1 {record.status}" in reports(desk)[0]


@pytest.mark.parametrize("change", ["archived", "switched"])
async def test_a_result_that_comes_after_things_have_changed_is_stale(desk, model, work, change):
    await begin(desk, model)
    for off in (True, False):
        if change == "archived":
            await desk.case.archive_conversation(desk.conversation, off)
        else:
            await desk.case.switch(desk.conversation, {"shell": not off})
    (work / "go").touch()

    record = await ended(desk)

    assert record.status == "stale" and b"192.0.2.44" in desk.output(record)
    assert "192.0.2.44" not in reports(desk)[0]


async def test_a_job_whose_process_was_killed_is_interrupted_and_the_conversation_is_told(desk, model):
    model.script(call("shell__run", command=WAITS, background=True), says("It has begun."), says("It broke off."))
    with started("ask", desk.case.folder, "Go", "--conversation", desk.conversation, "--approve", "shell__run") as app:
        assert any(b"Waiting for background jobs" in line for line in app.stderr)
        await desk.case.recover()
        assert len(desk.case.jobs()) == 1

    await desk.ask()

    assert (await ended(desk)).status == "interrupted"
    assert "E1 interrupted" in model.requests[-1]["messages"][-1]["content"]


def test_the_command_line_waits_for_its_jobs():
    arguments = json.dumps({"command": "sleep 0.3; echo late", "background": True})

    record = json.loads(casework("call", "c", "shell__run", arguments, "--approve", "shell__run", "--json").stdout)

    assert (record["status"], record["job"]) == ("ok", "J1")
