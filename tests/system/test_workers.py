import asyncio
import os
import time

import psutil
import pytest

from casework.records.errors import ToolError
from casework.system import workers
from tests.support.case_driver import until
from tests.support.processes import living


@pytest.fixture(autouse=True)
def fresh_workers():
    workers.end_idle_workers()
    yield
    workers.end_idle_workers()


async def test_a_worker_survives_a_failed_job_and_its_death_is_an_error():
    worker = await workers.compute(os.getpid)
    with pytest.raises(ToolError, match="ValueError"):
        await workers.compute(int, "x")
    assert await workers.compute(os.getpid) == worker != os.getpid()

    with pytest.raises(ToolError, match=r"died \(exit status 9\)"):
        await workers.compute(os._exit, 9)


@pytest.mark.parametrize("delay", [0, 0.1], ids=["at once", "before the worker is found"])
async def test_cancelling_kills_the_worker(monkeypatch, delay):
    worker, get_worker = psutil.Process(await workers.compute(os.getpid)), workers._get_worker
    monkeypatch.setattr(workers, "_get_worker", lambda: time.sleep(delay) or get_worker())
    job = asyncio.create_task(workers.compute(time.sleep, 600))
    await asyncio.sleep(0)

    job.cancel()

    with pytest.raises(asyncio.CancelledError):
        await job
    await until(lambda: not living([worker]))


async def test_a_worker_gets_no_secrets_and_imports_nothing_from_the_working_folder(work, monkeypatch):
    monkeypatch.setenv("CASEWORK_API_KEY", "hunter2")
    for name in ("casework", "pickle", "json"):
        (work / f"{name}.py").write_text("raise SystemExit(1)")

    assert await workers.compute(os.getenv, "CASEWORK_API_KEY") is None
