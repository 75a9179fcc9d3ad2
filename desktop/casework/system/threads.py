"""Run slow work on other threads, because the event loop is also the window's thread."""

import asyncio
import concurrent.futures
import queue
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_IDLE_SECONDS = 20


class _ThreadPool:
    """A pool that starts a thread whenever none is idle.

    The thread that finished last gets the next job, because it already has the case open.
    """

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._idle: list[queue.SimpleQueue[Callable[[], None]]] = []

    def submit(self, job: Callable[[], None]) -> None:
        with self._mutex:
            if self._idle:
                self._idle.pop().put(job)
                return
        inbox = queue.SimpleQueue[Callable[[], None]]()
        inbox.put(job)
        threading.Thread(target=self._serve, args=[inbox], daemon=True).start()

    def _serve(self, inbox: queue.SimpleQueue[Callable[[], None]]) -> None:
        while True:
            try:
                job = inbox.get(timeout=_IDLE_SECONDS)
            except queue.Empty:
                with self._mutex:
                    if inbox in self._idle:
                        self._idle.remove(inbox)
                        return
            else:
                job()
                del job
                with self._mutex:
                    self._idle.append(inbox)


_pool = _ThreadPool()


def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run a function on a thread, and return a future for its result.

    It is a daemon thread, so that a read that hangs on an unreachable network share cannot stop the app from quitting.
    """
    result: concurrent.futures.Future[T] = concurrent.futures.Future()

    def work() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function(*args, **kwargs))
            except BaseException as error:
                result.set_exception(error)

    _pool.submit(work)
    return asyncio.wrap_future(result)


async def uninterruptible(future: asyncio.Future[T]) -> T:
    """Wait for work that must not be left half done, and return its result. A cancellation is raised after it ends."""
    cancelled: asyncio.CancelledError | None = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled from (None if future.cancelled() else future.exception())
    return future.result()


async def stoppable(future: asyncio.Future[T], stop: Callable[[], object], grace: float = 5) -> T:
    """Wait for a thread's result. On cancellation, call `stop` and wait up to `grace` seconds for the thread to end."""
    try:
        await asyncio.wait([future])
    except asyncio.CancelledError:
        stop()
        await asyncio.wait([future], timeout=grace)
        if not future.cancel():
            future.exception()
        raise
    return future.result()
