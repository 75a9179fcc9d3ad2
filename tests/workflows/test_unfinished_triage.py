"""A triage that broke off never passes for a finished one, and the next run does all that it left undone."""

import pytest

from casework.integrations import detection
from casework.logs import loader
from casework.records.errors import StoreError, WorkerKilledError
from casework.records.memory import Todo
from casework.store.memory import updates
from casework.workspace.incidents import CaseIncidents
from casework.workspace.marks import CaseMarks
from tests.support.failures import run_here
from tests.support.ssh_log import auth_log
from tests.workflows.triaging import held, triage, write

pytestmark = pytest.mark.slow

CALM = "2026-03-01T09:00:00+00:00 web cron[1]: ran\n"
WARNING = "has not finished"


def killed(*_, **__):
    raise WorkerKilledError("The worker process was killed.")


async def test_an_earlier_all_clear_does_not_stand_in_for_a_triage_that_broke_off(desk, work, monkeypatch):
    await triage(desk, write(work, CALM, "calm.log"))
    await desk.attach(write(work, auth_log(), "auth.log"))
    export = ("export", desk.case.folder, "--format", "timeline", "--output", work / "timeline.csv")
    with monkeypatch.context() as patch:
        patch.setattr(detection, "detect", killed)
        (turn,) = (await desk.ask("/triage")).turns

    assert (turn.stop_reason, turn.cause) == ("interrupted", "Triage did not finish. The worker process was killed.")
    status, incidents, said = await run_here(desk.workspace, "incidents", desk.case.folder)
    assert (status, incidents) == (1, None) and WARNING in said
    status, result, _ = await run_here(desk.workspace, *export)
    assert status == 1 and any(WARNING in note for note in result["notes"])
    overview = await desk.call("events__overview")
    assert overview.partial and WARNING in overview.summary

    await triage(desk)
    assert len((await run_here(desk.workspace, "incidents", desk.case.folder))[1]) == 1
    assert (await run_here(desk.workspace, *export))[0] == 0


async def test_a_triage_whose_overview_broke_off_keeps_its_incidents_and_is_unfinished(desk, work, monkeypatch):
    await desk.attach(write(work, auth_log(), "auth.log"))
    monkeypatch.setattr(loader.LogLoader, "select", killed)

    assert (await desk.ask("/triage")).turns[0].stop_reason == "interrupted"

    status, incidents, said = await run_here(desk.workspace, "incidents", desk.case.folder)
    assert (status, len(incidents)) == (0, 1) and WARNING in said


async def test_a_failure_between_two_to_dos_costs_none_of_them(desk, work, monkeypatch):
    add, seen = updates.add, []

    def until_full(memory, item):
        seen.extend([item] if isinstance(item, Todo) else [])
        if len(seen) == 2:
            raise StoreError("The disk is full.")
        return add(memory, item)

    await desk.attach(write(work, auth_log(), "auth.log"))
    with monkeypatch.context() as patch:
        patch.setattr(updates, "add", until_full)
        assert (await desk.ask("/triage")).turns[0].cause == "The disk is full."
    assert WARNING in await CaseIncidents(desk.case).unfinished()

    await triage(desk)

    assert {each.title for each in seen} <= {each.title for each in held(desk, Todo)}
    assert await CaseIncidents(desk.case).unfinished() == ""


@pytest.mark.parametrize("name", ["timeline", "markdown"])
async def test_an_export_for_which_the_logs_could_not_be_read_fails(desk, log, work, monkeypatch, name):
    await triage(desk, log)
    await CaseMarks(desk.workspace, desk.case).star(["S1:1"], True)
    export = ("export", desk.case.folder, "--format", name, "--output", work / "export")
    assert (await run_here(desk.workspace, *export))[0] == 0
    monkeypatch.setattr(loader.LogLoader, "case_events", killed)

    status, result, _ = await run_here(desk.workspace, *export)

    assert status == 1 and any("was killed" in note for note in result["notes"])
