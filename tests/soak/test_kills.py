"""`kill -9` at random moments loses nothing that the model was shown."""

import hashlib
import random
import time
from collections import Counter

import pytest

from casework.workspace import Workspace
from tests.support.case_driver import posix_only, until
from tests.support.processes import descendants, living, started
from tests.support.scripted_model import calls, says
from tests.support.soak import SEED, check_case, check_shown, shown_to, size

pytestmark = [pytest.mark.slow, posix_only]

CASES, KILLS_IN_A_CASE = size((1, 12), (50, 20))
STEPS = 4
SEQUEL = "And now?"


def lay_out(work, dice):
    """Files that end up in the database, in `evidence/`, and by way of a worker. New content each round."""
    lines = {"small.log": 20, "large.log": 4000, "huge.log": 40_000}
    contents = {name: f"{dice.randbytes(32).hex()}\n".encode() * count for name, count in lines.items()}
    for name, data in contents.items():
        (work / name).write_bytes(data)
    return contents


def endless_work(dice):
    def reply(body):
        if body["messages"][-1]["content"].endswith(SEQUEL):
            return says("Going on.")
        read = ("files__read", {"path": dice.choice(["small.log", "large.log", "huge.log"])})
        search = ("files__search", {"path": "huge.log", "pattern": f"x{dice.random()}"})
        shell = ("shell__run", {"command": f"cat large.log # {dice.random()}"})
        marker = ("files__search", {"path": "small.log", "pattern": f".|{dice.random()}"})
        return calls(read, *dice.sample([search, shell], dice.choice([0, 0, 1])), marker)

    return reply


@pytest.mark.parametrize("number", range(CASES))
@pytest.mark.timeout(300)
async def test_every_output_that_the_model_was_shown_survives_a_kill(desk, model, work, number):
    dice, folder, fates = random.Random(f"{SEED} {number}"), desk.case.folder, Counter()
    shown = set()
    for _ in range(KILLS_IN_A_CASE):
        contents = lay_out(work, dice)
        conversation = (await desk.case.start_conversation()).id
        before = desk.case.head()
        await desk.workspace.close()
        model.requests.clear()
        model.otherwise = endless_work(random.Random(dice.random()))

        flags = ("--conversation", conversation, "--approve", "shell__run", "--max-steps", 999)
        with started(
            "ask", folder, "Read ./ now.", "--attach", work / "large.log", *flags, "--context-window", 10**6
        ) as app:
            # At step 0 it has only just opened the case, and is attaching a file or admitting the turn.
            step = dice.randint(0, STEPS)
            await until(lambda step=step: len(model.requests) >= step and (folder / "case.db-wal").exists())
            time.sleep(dice.random() ** 2 * 0.15)  # noqa: ASYNC251 (the moment of the kill)
            children = descendants(app.pid)
            app.kill()
        assert app.returncode == -9
        await until(lambda children=children: not living(children))

        desk.workspace = Workspace()
        desk.case, desk.conversation = desk.workspace.open(folder), conversation
        assert desk.case.store.ledger.holds(before)
        check_shown(desk, shown_to(model))
        shown |= shown_to(model)
        fates += check_turn(desk, contents, began=bool(model.requests))
        assert (await desk.ask(SEQUEL)).answer == "Going on."

    check_case(desk, shown)
    await desk.workspace.close()
    assert shown
    print(f"{KILLS_IN_A_CASE} kills: {len(shown)} results shown, {dict(fates)}")


def check_turn(desk, contents, began):
    transcript = desk.case.transcript(desk.conversation, 9)
    assert [turn.stop_reason for turn in transcript.turns] == ["interrupted"] or not (began or transcript.turns)
    for record in transcript.calls:
        if not record.status.succeeded:
            assert (record.status, record.sha256) == ("interrupted", None)
            continue
        output = desk.output(record)
        assert (hashlib.sha256(output).hexdigest(), len(output)) == (record.sha256, record.size)
        if record.tool == "files__read":
            assert output == next(data for name, data in contents.items() if name in record.arguments_raw)
        elif record.tool == "shell__run":
            assert output == contents["large.log"] + b"[exit status 0]\n"
    return Counter(str(record.status) for record in transcript.calls)
