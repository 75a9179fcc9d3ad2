"""Keeping slow work off the event loop, which is also the window's thread."""

import asyncio
import concurrent.futures
import queue
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_IDLE_SECONDS = 20


class _Crew:
    """As many threads as there are jobs. The last to finish gets the next, since it has the case open already."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._idle: list[queue.SimpleQueue[Callable[[], None]]] = []

    def give(self, job: Callable[[], None]) -> None:
        with self._guard:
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
                with self._guard:
                    if inbox in self._idle:
                        self._idle.remove(inbox)
                        return
            else:
                job()
                del job
                with self._guard:
                    self._idle.append(inbox)


_crew = _Crew()


def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Run on a daemon thread, so that a read stuck on a dead network share cannot keep the app from quitting."""
    result: concurrent.futures.Future[T] = concurrent.futures.Future()

    def work() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function(*args, **kwargs))
            except BaseException as error:
                result.set_exception(error)

    _crew.give(work)
    return asyncio.wrap_future(result)


async def to_the_end(future: asyncio.Future[T]) -> T:
    """Wait for work that must not be left half done. A cancellation takes effect once it is over."""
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
    """Wait for a thread. On cancellation, tell it to stop and give it `grace` seconds to wind down."""
    try:
        await asyncio.wait([future])
    except asyncio.CancelledError:
        stop()
        await asyncio.wait([future], timeout=grace)
        if not future.cancel():
            future.exception()
        raise
    return future.result()
