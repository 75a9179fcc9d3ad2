"""Run work in worker processes, which can be killed, when it would hold the GIL and so freeze the window.

A job is a module-level function. If it is a generator, what it yields is streamed back. Both ends of the pipe are this
program, so they can trust each other's pickles.
"""

import asyncio
import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar

from casework.records.errors import CaseworkError, ToolError, WorkerDiedError, WorkerKilledError
from casework.records.formatting import byte_size
from casework.system import subprocesses
from casework.system.threads import in_thread, stoppable, uninterruptible

P = ParamSpec("P")
T = TypeVar("T")
Chunk = TypeVar("Chunk")
OnStop = Callable[[Callable[[], object]], None]

MOST_MEMORY = 3 * 10**9
_OUT_OF_MEMORY = 71
# The exit statuses after SIGKILL and SIGTERM, or on Windows after Task Manager or taskkill.
_KILLED = (1,) if sys.platform == "win32" else (-9, -15)
_WATCH_SECONDS = 0.1
_MOST_IDLE = 2
_INTERRUPT_SECONDS = 0.005
# A dedicated worker is killed if a job goes on for this long after it was cancelled.
_PATIENCE_SECONDS = 20
# In a worker: what stops the part of the job that is running.
_interrupters: list[Callable[[], object]] = []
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


@contextmanager
def leaving_no_worker() -> Iterator[None]:
    """End the idle workers after the block if there were none before it. Use it for work that nothing will follow."""
    had_none = _idle.empty()
    yield
    while had_none and not _idle.empty():
        with suppress(queue.Empty):
            in_thread(subprocesses.end, _idle.get_nowait(), 0)


async def compute(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a function in a worker, and return its result. Cancelling kills the worker. Errors are as for `stream`."""
    return await _compute(partial(function, *args, **kwargs), is_shared=True)


async def compute_alone(job: Callable[[], T]) -> T:
    """Run a job in a new worker that ends afterwards, and return its result. Errors are as for `compute`.

    Use it for a job that loads a library which cannot share a process with others.
    """
    return await _compute(job, is_shared=False)


async def _compute(job: Callable[[], T], *, is_shared: bool) -> T:
    stopped: Future[None] = Future()

    def on_stop(kill: Callable[[], object]) -> None:
        # Runs at once if the cancellation came while the worker was still being found.
        stopped.add_done_callback(lambda _: kill())

    work = in_thread(_run_in_worker, job, lambda _: None, on_stop, is_shared=is_shared)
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


class DedicatedWorker:
    """A worker that runs only its owner's jobs, one at a time, so that they can keep things in its memory.

    It starts with the first job, and ends after `idle_seconds` without one. The next job then starts another.
    """

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._running: asyncio.Future[tuple[str, Any]] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._times_closed = 0
        self._turn, self._sending = asyncio.Lock(), threading.Lock()

    async def run(self, make_job: Callable[[bool], Callable[[], T]]) -> T:
        """Run the job that `make_job` returns, which is told whether the worker is new. Errors are as for `stream`.

        Cancelling returns at once, and stops the job wherever it is `interruptible`. The worker is kept.
        """
        times_closed = self._times_closed
        async with self._turn:
            if self._running:
                await asyncio.wait([self._running])
            # Nobody would end a worker that started now.
            if times_closed != self._times_closed:
                raise WorkerDiedError("The worker was closed.")
            if self._process and self._process.poll() is not None:
                self._kill()
            job, cancelled = make_job(self._process is None), threading.Event()
            process = self._process = self._process or _get_worker()
            self._end_after(None)
            running = self._running = in_thread(self._exchange, process, job, cancelled)
            running.add_done_callback(self._finished)
            try:
                kind, value = await asyncio.shield(running)
            except asyncio.CancelledError:
                if not running.done():
                    self._end_after(_PATIENCE_SECONDS)
                    in_thread(self._interrupt, process, running, cancelled)
                raise
        if kind == "error":
            raise value
        result: T = value
        return result

    async def close(self) -> None:
        """End the worker, and wait until it has gone. A running or waiting job raises `WorkerDiedError`."""
        self._times_closed += 1
        process, self._process = self._process, None
        if process:
            process.kill()
            try:
                if self._running:
                    await asyncio.wait([self._running])
            finally:
                self._end_after(None)
                await uninterruptible(in_thread(subprocesses.end, process, 0))

    def _exchange(self, process: subprocess.Popen[bytes], job: object, cancelled: threading.Event) -> tuple[str, Any]:
        with self._sending, suppress(OSError):
            _send(process, job)
            if cancelled.is_set():
                _send(process, None)
        return _receive(process)

    def _interrupt(
        self, process: subprocess.Popen[bytes], running: asyncio.Future[Any], cancelled: threading.Event
    ) -> None:
        # The next job is sent only after this one is done, so the interruption cannot reach it.
        with self._sending, suppress(OSError, ValueError):
            cancelled.set()
            if not running.done():
                _send(process, None)

    def _finished(self, running: asyncio.Future[Any]) -> None:
        running.exception()
        self._end_after(self._idle_seconds if self._process else None)

    def _end_after(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if seconds is None else asyncio.get_running_loop().call_later(seconds, self._kill)

    def _kill(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            in_thread(subprocesses.end, process, 0)


@contextmanager
def interruptible(stop: Callable[[], object]) -> Iterator[None]:
    """In a dedicated worker, call `stop` from another thread if the job is cancelled, until the block ends."""
    _interrupters.append(stop)
    try:
        yield
    finally:
        _interrupters.remove(stop)


@atexit.register
def end_idle_workers() -> None:
    """End the idle workers."""
    while not _idle.empty():
        subprocesses.end(_idle.get(), grace=0)


def serve() -> int:
    """Run the jobs that arrive on standard input, until that closes. This runs in the worker process."""
    jobs: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()
    requests, replies, busy = subprocesses.parent_pipe(), sys.stdout.buffer, threading.Event()
    sys.stdout = sys.stderr
    (answered := threading.Event()).set()

    def listen() -> None:
        try:
            while True:
                if job := pickle.load(requests):
                    answered.clear()
                    jobs.put(job)
                # None asks for an interruption. It is repeated, since the job may be between two steps.
                while not job and not answered.is_set():
                    for stop in list(_interrupters):
                        stop()
                    answered.wait(_INTERRUPT_SECONDS)
        finally:
            os._exit(0)

    def reply(kind: str, value: object) -> None:
        frame = pickle.dumps((kind, value))
        if kind != "chunk":
            answered.set()
        replies.write(frame)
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


def _run_in_worker(
    job: Callable[[], object], write: Callable[[Any], None], on_stop: OnStop, *, is_shared: bool = True
) -> Any:
    worker = _get_worker() if is_shared else subprocesses.start("worker")
    finished = threading.Event()
    on_stop(lambda: None if finished.is_set() else worker.kill())
    try:
        # If the worker has died, `_receive` says how.
        with suppress(OSError):
            _send(worker, job)
        while (frame := _receive(worker))[0] == "chunk":
            write(frame[1])
    except BaseException:
        subprocesses.end(worker, grace=0)
        raise
    finished.set()
    if is_shared:
        _release_worker(worker)
    else:
        subprocesses.end(worker, grace=0)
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
        status = worker.wait()
        # Its owner may be cancelled before it can close the pipes.
        subprocesses.end(worker)
        if status == _OUT_OF_MEMORY:
            raise WorkerDiedError(
                f"The work passed the limit of {byte_size(MOST_MEMORY)} of memory, and was ended."
            ) from error
        if status in _KILLED:
            raise WorkerKilledError(
                "The worker process was killed, perhaps because the computer is short of memory. Try again."
            ) from error
        raise WorkerDiedError(f"The worker process died (exit status {status}).") from error
    return frame
