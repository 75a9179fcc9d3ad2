"""Run work in worker processes, which can be killed, when it would hold the GIL and so freeze the window.

A job is a module-level function. If it is a generator, what it yields is streamed back. Both ends of the pipe are this
program, so they can trust each other's pickles.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from functools import partial
from typing import Any, ParamSpec, TypeVar

from casework.records.errors import CaseworkError, ToolError, WorkerDiedError
from casework.records.formatting import byte_size
from casework.system import subprocesses
from casework.system.threads import in_thread, stoppable

P = ParamSpec("P")
T = TypeVar("T")
Chunk = TypeVar("Chunk")
OnStop = Callable[[Callable[[], object]], None]

MOST_MEMORY = 3 * 10**9
_OUT_OF_MEMORY = 71
_WATCH_SECONDS = 0.1
_MOST_IDLE = 2
_idle: queue.LifoQueue[subprocess.Popen[bytes]] = queue.LifoQueue(_MOST_IDLE)


def stream(job: Callable[[], Generator[Chunk, None, T]], write: Callable[[Chunk], None], on_stop: OnStop) -> T:
    """Run a job in a worker, pass what it yields to `write`, and return its result.

    Blocking: call it from a thread. Raises the job's `CaseworkError` or `OSError`, and `ToolError` for any other
    failure.
    """
    result: T = _run_in_worker(job, write, on_stop)
    return result


def call(job: Callable[[], T], on_stop: OnStop) -> T:
    """Run a job that yields nothing in a worker, and return its result. It blocks and raises as `stream` does."""
    result: T = _run_in_worker(job, lambda _: None, on_stop)
    return result


async def compute(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a function in a worker, and return its result. Cancelling kills the worker. Errors are as for `stream`."""
    stopped: Future[None] = Future()

    def on_stop(kill: Callable[[], object]) -> None:
        # Runs at once if the cancellation came while the worker was still being found.
        stopped.add_done_callback(lambda _: kill())

    work = in_thread(_run_in_worker, partial(function, *args, **kwargs), lambda _: None, on_stop)
    result: T = await stoppable(work, partial(stopped.set_result, None))
    return result


def drain(job: Generator[Chunk, None, T], write: Callable[[Chunk], None]) -> T:
    """Run a streaming job in this process, and return its result. Use it for input too small to be worth a worker."""
    while True:
        try:
            chunk = next(job)
        except StopIteration as finished:
            result: T = finished.value
            return result
        write(chunk)


@atexit.register
def end_idle_workers() -> None:
    """End the idle workers."""
    while not _idle.empty():
        subprocesses.end(_idle.get(), grace=0)


def serve() -> int:
    """Run the jobs that arrive on standard input, until that closes. This runs in the worker process."""
    jobs: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()
    replies, busy = sys.stdout.buffer, threading.Event()
    sys.stdout = sys.stderr

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def reply(kind: str, value: object) -> None:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    threading.Thread(target=_watch_memory, args=[busy], daemon=True).start()
    while True:
        try:
            busy.clear()
            job = jobs.get()
            busy.set()
            result = job()
            reply("result", drain(result, partial(reply, "chunk")) if isinstance(result, Generator) else result)
        except (CaseworkError, OSError) as error:
            reply("error", error)
        except Exception as error:
            reply("error", ToolError(f"{type(error).__name__}: {error}"))


def _watch_memory(busy: threading.Event) -> None:
    """End the worker if it uses more than `MOST_MEMORY`.

    A crafted file or query can ask for more memory than the computer has, despite a library's own limit.
    """
    while busy.wait():
        time.sleep(_WATCH_SECONDS)
        import psutil

        if psutil.Process().memory_info().rss > MOST_MEMORY:
            os._exit(_OUT_OF_MEMORY)


def _run_in_worker(job: Callable[[], object], write: Callable[[Any], None], on_stop: OnStop) -> Any:
    worker = _get_worker()
    finished = threading.Event()
    on_stop(lambda: None if finished.is_set() else worker.kill())
    try:
        _send(worker, job)
        while (frame := _receive(worker))[0] == "chunk":
            write(frame[1])
    except BaseException:
        subprocesses.end(worker, grace=0)
        raise
    finished.set()
    _release_worker(worker)
    if frame[0] == "error":
        raise frame[1]
    return frame[1]


def _get_worker() -> subprocess.Popen[bytes]:
    while True:
        try:
            worker = _idle.get_nowait()
        except queue.Empty:
            return subprocesses.start("worker")
        if worker.poll() is None:
            return worker
        subprocesses.end(worker)


def _release_worker(worker: subprocess.Popen[bytes]) -> None:
    try:
        _idle.put_nowait(worker)
    except queue.Full:
        subprocesses.end(worker, grace=0)


def _send(worker: subprocess.Popen[bytes], job: object) -> None:
    requests = subprocesses.pipes(worker)[0]
    requests.write(pickle.dumps(job))
    requests.flush()


def _receive(worker: subprocess.Popen[bytes]) -> tuple[str, Any]:
    try:
        frame: tuple[str, Any] = pickle.load(subprocesses.pipes(worker)[1])
    except (EOFError, pickle.UnpicklingError) as error:
        if (status := worker.wait()) == _OUT_OF_MEMORY:
            raise WorkerDiedError(
                f"The work passed the limit of {byte_size(MOST_MEMORY)} of memory, and was ended."
            ) from error
        raise WorkerDiedError(f"The worker process died (exit status {status}).") from error
    return frame
