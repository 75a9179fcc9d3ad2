"""Slash commands, and the schedules that repeat them."""

import asyncio
import json
import shutil

import pytest

from casework.records.errors import ConflictError, UsageError
from casework.workspace import exports
from tests.support.case_driver import until
from tests.support.scripted_model import says


def search(log):
    return f"/call files__search {json.dumps({'path': str(log), 'pattern': 'Failed'})}"


async def test_a_command_needs_no_model_and_the_model_later_sees_its_result(desk, model, log):
    transcript = await desk.ask(search(log))
    assert (transcript.turns[0].stop_reason, transcript.calls[0].counts[0], model.requests) == ("completed", 3, [])

    model.script(says("3 lines match [E1]."))
    assert (await desk.ask("How many?")).assessment.claims[0].verdict == "supported"
    assert "E1 ok. 3 lines match" in model.requests[0]["messages"][-1]["content"]
    assert "/every" in (await desk.ask("/help")).answer


async def test_a_path_is_no_command_and_a_misspelt_one_begins_no_turn(desk, model):
    with pytest.raises(UsageError, match=r"Did you mean /help\?"):
        await desk.ask("/hlep")
    model.script(says("A log."))

    assert (await desk.ask("/var/log/auth.log is what?")).turns[0].id == "T1"


@pytest.mark.parametrize("text", ["", "5m", "soon /help", "1s /help", "5m /nothing", "5m /every 5m /help", "5m hello"])
async def test_a_schedule_that_could_not_work_is_refused(desk, text):
    with pytest.raises(UsageError):
        await desk.ask(f"/every {text}")


async def run_after(desk, long_ago="2001-01-01T00:00:00.000Z", *, changes=False):
    desk.case.store.schedules.change("ran", "P1", last_run_at=long_ago)
    ((case, schedule),) = desk.workspace.due_schedules()
    run = await case.run_schedule(schedule, desk.frontend)
    assert run.changed is changes
    return desk.case.turn(run.turn.id)


async def test_a_schedule_reports_what_changed_and_missed_runs_do_not_pile_up(desk, log):
    await desk.ask(f"/every 15 min {search(log)}")

    first, same = await run_after(desk), await run_after(desk)
    log.write_text(log.read_text() + "Failed again\n")
    changed = await run_after(desk, changes=True)

    assert ("first run" in first.answer, same.answer, same.turns[0].cause) == (True, "Nothing has changed.", "")
    assert changed.answer.startswith("[E3] differs from [E2]") and "+ 6: Failed again" in changed.answer
    assert changed.turns[0].cause == "Something has changed since the run before."
    assert desk.workspace.due_schedules() == []
    log.unlink()
    assert "now error" in (await run_after(desk, changes=True)).answer
    await desk.ask("/cancel P1")
    assert desk.case.schedules() == []


async def test_a_run_that_waits_for_a_person_is_never_overlapped(desk):
    await desk.ask('/every 10s /call files__write {"path": "a", "content": "x"}')
    ((case, schedule),) = desk.workspace.due_schedules()
    answered = asyncio.Event()
    desk.person.meanwhile = answered.wait
    running = asyncio.create_task(case.run_schedule(schedule, desk.frontend))
    await until(lambda: desk.person.requests)

    with pytest.raises(ConflictError):
        await case.run_schedule(schedule, desk.frontend)
    case.store.schedules.change("ran", "P1", last_run_at="2001-01-01T00:00:00.000Z")
    assert desk.workspace.due_schedules() == []

    answered.set()
    await running
    assert [call.status for call in case.calls()] == ["denied"]


async def test_a_schedule_in_a_bundle_or_a_copied_folder_never_runs(desk, log, work):
    await desk.ask(f"/every 1h {search(log)}")
    await exports.export_bundle(desk.workspace, desk.case, work / "case.zip")
    shutil.copytree(desk.case.folder, work / "copy")

    others = [await exports.import_bundle(desk.workspace, work / "case.zip"), desk.workspace.open(work / "copy")]

    assert [(other.store.schedules.count(), other.schedules()) for other in others] == [(1, [])] * 2
    assert [case for case, _ in desk.workspace.due_schedules()] == [desk.case]
