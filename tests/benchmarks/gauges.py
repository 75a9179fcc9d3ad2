"""Measuring stalls, memory and the time to a painted window."""

import asyncio
import hashlib
import threading
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass
class Reading:
    value: float = 0


@asynccontextmanager
async def worst_stall(label=""):
    """In milliseconds. It is printed if it has a label."""
    worst = Reading()

    async def beat():
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.002)
            worst.value = max(worst.value, (time.perf_counter() - before) * 1000)

    beating = asyncio.create_task(beat())
    await asyncio.sleep(0)
    yield worst
    await asyncio.sleep(0.005)
    beating.cancel()
    if label:
        print(f"{label}: worst stall {worst.value:.0f} ms")


def megabytes(process):
    """Resident, with its children."""
    return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e6


@contextmanager
def peak_memory():
    peak, done = Reading(megabytes(psutil.Process())), threading.Event()

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                peak.value = max(peak.value, megabytes(psutil.Process()))

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    done.set()


async def until_painted(window, act, ready):
    began = time.perf_counter()
    act()
    while not ready():  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    window.grab()
    return (time.perf_counter() - began) * 1000


def hashing(path):
    began = time.perf_counter()
    with path.open("rb") as stream:
        hashlib.file_digest(stream, "sha256")
    return time.perf_counter() - began
