"""What every soak shares: its seed and size, and what must hold afterwards."""

import asyncio
import gc
import hashlib
import os
import re
from contextlib import asynccontextmanager

import psutil

from casework.store.verification import verify_case
from tests.support.case_driver import until
from tests.support.processes import descendants, living

SEED = int(os.environ.get("CASEWORK_SOAK_SEED", "1"))
FULL = os.environ.get("CASEWORK_SOAK") == "full"


def size(quick, full):
    return full if FULL else quick


def check_case(desk, shown):
    """Every turn and call has ended, every result that the model was shown is there, and the case verifies."""
    store = desk.case.store
    assert store.turns.count("stop_reason IS NULL") == store.calls.count("status = 'running'") == 0
    check_shown(desk, shown)
    assert verify_case(store.folder, desk.workspace.home.heads).problems == ()
    assert desk.case.notices() == []
    assert not list((store.folder / "scratch").glob("*.part"))


def check_shown(desk, shown):
    for text in shown:
        record = desk.case.record(re.match(r"E\d+", text)[0])
        assert record.preview == text
        if record.sha256:
            assert hashlib.sha256(desk.output(record)).hexdigest() == record.sha256


def shown_to(model):
    return {result for number in range(len(model.requests)) for result in model.results(number)}


@asynccontextmanager
async def no_leaks(folder):
    """The block must leave no task, no process, and no file open in the folder."""
    tasks, children = asyncio.all_tasks(), descendants(os.getpid())
    yield
    await until(lambda: asyncio.all_tasks() <= tasks)
    await until(lambda: set(living(descendants(os.getpid()))) <= set(children))
    gc.collect()
    assert [each.path for each in psutil.Process().open_files() if each.path.startswith(str(folder))] == []
