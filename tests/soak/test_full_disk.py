"""The disk fills at any point of a turn. What was acknowledged stays, and with room again the case goes on."""

import random
import shutil
from collections import Counter

import pytest

from casework.records.errors import StoreError
from tests.support.case_driver import CaseDriver
from tests.support.scripted_model import call, says
from tests.support.soak import SEED, check_case, no_leaks, shown_to, size

pytestmark = pytest.mark.slow


@pytest.mark.timeout(900)
async def test_a_disk_that_fills_at_any_point_loses_nothing(workspace, small_disk, model, work):
    dice, fates, ballast = random.Random(SEED), Counter(), small_disk / "ballast"
    model.otherwise = lambda body: (
        call("files__read", path=f"{step}.txt") if (step := len(body["messages"]) // 2) < 4 else says("Read [E1].")
    )
    async with no_leaks(small_disk):
        for number in range(size(12, 300)):
            model.requests.clear()
            for step in range(1, 4):
                (work / f"{step}.txt").write_text(dice.randbytes(dice.choice([100, 20_000, 100_000])).hex())
            case = workspace.open_named(str(small_disk / f"case-{number}"), create=True)
            desk = CaseDriver(workspace, case, (await case.start_conversation()).id)
            ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - dice.randrange(900_000)))

            try:
                fates[str((await desk.ask("Read ./")).turns[0].stop_reason)] += 1
            except StoreError as error:
                assert "disk is full" in str(error) or "No space left" in str(error)
                fates["refused"] += 1

            ballast.unlink()
            assert (await desk.ask("Read ./")).turns[0].stop_reason == "completed"
            check_case(desk, shown_to(model))
            await workspace.delete_case(case)
        await workspace.close()
    assert fates["refused"]
    print(dict(fates))
