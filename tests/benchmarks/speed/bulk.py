"""Saving 1 GB of output and verifying it, beside hashing the same bytes."""

import asyncio
import os
import shutil
import statistics
import time

from casework.workspace import Workspace
from casework.workspace.exports import verify_case
from tests.benchmarks.gauges import hashing, peak_memory
from tests.benchmarks.speed.rows import Row
from tests.support.case_driver import CaseDriver
from tests.support.ssh_log import auth_log

ROUNDS = 5


def write_log(path, size):
    block = auth_log() * 30
    with path.open("wb") as stream:
        stream.writelines(block for _ in range(size // len(block) + 1))
        os.fsync(stream.fileno())
    return path


def measure(folder):
    path = write_log(folder / "big.log", 10**9)
    rounds = [(hashing(path), copying(path), *asyncio.run(save_and_verify(path))) for _ in range(ROUNDS)]
    hashed, copied, saved, verified, _ = (statistics.median(each) * 1000 for each in zip(*rounds, strict=True))
    yield Row("Save 1 GB of output", saved, "ms", "SHA-256", hashed, 3)
    yield Row("Save 1 GB of output", saved, "ms", "A synced copy", copied)
    yield Row("Verify it", verified, "ms", "SHA-256", hashed, 1.5)
    yield Row("More memory for both, with the worker", max(each[-1] for each in rounds), "MB", most=100)


def copying(path):
    began, copy = time.perf_counter(), path.with_suffix(".copy")
    with path.open("rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
        os.fsync(target.fileno())
    took = time.perf_counter() - began
    copy.unlink()
    return took


async def save_and_verify(path):
    workspace = Workspace()
    desk = CaseDriver(workspace, await workspace.create_case("Bulk"), None)
    await desk.call("files__list", path=path.parent)
    with peak_memory() as peak:
        before, began = peak.value, time.perf_counter()
        call = await desk.call("files__read", path=path)
        saved = time.perf_counter()
        verification = await verify_case(workspace, desk.case.folder)
        verified = time.perf_counter()
    assert (call.size, verification.problems) == (path.stat().st_size, ())
    await workspace.delete_case(desk.case)
    await workspace.close()
    return saved - began, verified - saved, peak.value - before
