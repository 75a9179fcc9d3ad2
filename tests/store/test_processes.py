"""One case in use by several processes at once, as by the window and the command line."""

import json
import threading
from contextlib import ExitStack

import pytest

from casework.records.errors import BusyError
from casework.workspace import Workspace
from tests.support.case_driver import until
from tests.support.processes import started
from tests.support.scripted_model import delta, says

pytestmark = pytest.mark.slow


@pytest.fixture
async def rival(desk, model):
    """Another process, in the middle of a turn in the desk's conversation."""
    model.script([delta(content="Thinking"), threading.Event()])
    with started("ask", desk.case.folder, "First?", "--conversation", desk.conversation, "--json") as process:
        await until(lambda: model.requests)
        yield process


def test_processes_that_race_to_make_one_case_all_write_to_it(home, log):
    arguments = ("call", "shared", "files__hash", '{"path": "auth.log"}', "--attach", log, "--json")
    with ExitStack() as stack:
        processes = [stack.enter_context(started(*arguments)) for _ in range(3)]
        records = [json.loads(process.communicate()[0]) for process in processes]

    assert sorted((record.get("id"), record["error"]) for record in records) == [(f"E{n}", None) for n in (1, 2, 3)]
    assert len({record["reads"][0]["source"] for record in records}) == 1


async def test_a_living_process_s_turn_is_left_alone_until_it_is_stopped_from_here(desk, model, rival, log):
    newcomer = Workspace()
    assert newcomer.open(desk.case.folder).running() == {desk.conversation}
    await newcomer.close()
    with pytest.raises(BusyError, match="already running"):
        await desk.ask("Second?")
    with pytest.raises(BusyError, match="another process"):
        await desk.workspace.delete_case(desk.case)
    assert (await desk.call("files__read", path=log)).status == "ok"

    await desk.case.stop(desk.conversation)

    assert json.loads(rival.communicate()[0])["stop_reason"] == "cancelled"
    assert "Second?" not in [message.text for message in desk.case.transcript(desk.conversation, 9).messages]


async def test_a_dead_process_s_turn_makes_way_for_the_next(desk, model, rival):
    rival.kill()
    rival.wait()
    model.script(says("Here."))

    await desk.ask("Second?")

    turns = desk.case.transcript(desk.conversation, 9).turns
    assert [turn.stop_reason for turn in turns] == ["interrupted", "completed"]
