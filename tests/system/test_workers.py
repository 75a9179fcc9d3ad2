import asyncio
import os
import time
from functools import partial

import psutil
import pytest

from casework.records.errors import ToolError, WorkerDiedError, WorkerKilledError
from casework.system import workers
from tests.support.case_driver import posix_only, until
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


@pytest.fixture
def started(monkeypatch):
    """Every worker that the test starts."""
    processes, start = [], workers.subprocesses.start
    monkeypatch.setattr(workers.subprocesses, "start", lambda role: processes.append(start(role)) or processes[-1])
    return processes


def is_closed(process):
    return process.returncode is not None and process.stdin.closed and process.stdout.closed


@posix_only
async def test_a_worker_that_is_killed_before_it_has_its_job_is_reported_as_killed(monkeypatch):
    (worker := workers._get_worker()).kill()
    worker.wait()
    monkeypatch.setattr(workers, "_get_worker", lambda: worker)

    with pytest.raises(WorkerKilledError, match="killed"):
        await workers.compute(os.getpid)
    assert is_closed(worker)


async def test_a_job_that_waits_while_its_dedicated_worker_is_closed_starts_no_other(started):
    worker = workers.DedicatedWorker(600)
    first = asyncio.create_task(worker.run(lambda _: partial(time.sleep, 600)))
    await until(lambda: started)
    first.cancel()
    waiting = asyncio.create_task(worker.run(lambda _: os.getpid))
    await asyncio.wait([first])

    await worker.close()

    with pytest.raises(WorkerDiedError):
        await waiting
    assert list(map(is_closed, started)) == [True]


@pytest.mark.slow
@pytest.mark.parametrize("closes", [True, False], ids=["close", "next job"])
async def test_cancelling_does_not_leave_the_pipes_of_a_dedicated_worker_open(started, closes):
    worker = workers.DedicatedWorker(600)
    await worker.run(lambda _: os.getpid)
    started[0].kill()
    started[0].wait()
    task = asyncio.create_task(worker.close() if closes else worker.run(lambda _: os.getpid))
    await asyncio.sleep(0)

    task.cancel()

    await asyncio.wait([task])
    await worker.close()
    await until(lambda: all(map(is_closed, started)), 5)
