"""Filter, sort, count and read a case's events, for a front end. Browsing makes no evidence."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from casework.logs.browsing import worker as browsing_worker
from casework.logs.browsing.filter_text import FIELDS, condition_text, parse_conditions
from casework.logs.browsing.requests import FIRST_ROWS, CaseOverlay
from casework.logs.index.event_table import EventTable
from casework.records.browsing import EventFilter, EventView, GridRow, RecordDetails, TimeBin, ValueCount, ViewSummary
from casework.records.errors import CaseworkError, FileError, IndexGoneError, WorkerDiedError
from casework.records.logs import OriginalRecord
from casework.system.files import explain
from casework.system.threads import in_thread, uninterruptible
from casework.system.workers import DedicatedWorker
from casework.workspace.event_overlay import overlay_state, read_overlay
from casework.workspace.logs import CaseLogs, IndexInputs
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace

__all__ = ["FIELDS", "CaseBrowser", "condition_text", "parse_conditions"]

_IDLE_SECONDS = 300
_QUIET_SECONDS = 0.2
_POLL_SECONDS = 0.1
# While sources are being indexed, those that are ready are taken in no more often than this.
_CATCH_UP_SECONDS = 5


class CaseBrowser:
    """Answers questions about one case's events from a worker of its own, which starts when it is first needed.

    Every method can be cancelled, and raises `CaseworkError`. It indexes the sources first, unless `indexing` says that
    someone else is doing that. It then shows the sources that are ready, and `ViewSummary.unindexed` names the others.
    """

    def __init__(self, workspace: Workspace, case: OpenCase, indexing: Callable[[], bool] = lambda: False) -> None:
        self._case, self._logs, self._indexing = case, CaseLogs(workspace, case), indexing
        self._worker = DedicatedWorker(_IDLE_SECONDS)
        self._turn = asyncio.Lock()
        self._inputs: IndexInputs | None = None
        self._loading: asyncio.Task[tuple[EventTable, tuple[str, ...]]] | None = None
        self._loaded_at = 0.0
        self._overlay = CaseOverlay()
        self._overlay_state: object = None
        # How many requests are waiting, the view that may be sorted only in part, and the task that sorts the rest.
        self._requests = 0
        self._unsorted: EventView | None = None
        self._sorting: tuple[EventView, asyncio.Task[None]] | None = None
        # What the worker has been sent.
        self._sent: tuple[str, CaseOverlay] | None = None

    async def summary(self, view: EventView) -> ViewSummary:
        """Return how many rows a view has, and what it leaves out."""
        found, unindexed = await self._request("summary", view)
        return replace(found, unindexed=unindexed)  # type: ignore[no-any-return]

    async def rows(self, view: EventView, start: int, count: int) -> list[GridRow]:
        """Return up to `count` rows of a view, from the position `start`, which counts from 0."""
        self._unsorted = view if view.sort != "timestamp" else None
        return list(await self._ask("rows", view, start, count))

    async def refs(self, view: EventView, start: int, count: int) -> list[str]:
        """Return the refs of the rows that `rows` would give. For an event of case memory, that is its id."""
        return list(await self._ask("refs", view, start, count))

    async def position(self, view: EventView, ref: str | None = None, time: str | None = None) -> int | None:
        """Return the position of a record in a view, or else that of the first row from a time on, or else None.

        For a time after all the rows, it is the position of the latest.
        """
        found: int | None = await self._ask("position", view, ref, time)
        return found

    async def histogram(self, filter: EventFilter, bins: int) -> list[TimeBin]:  # noqa: A002
        """Return at most `bins` bars of one width, over the filter's time range or else that of its rows."""
        return list(await self._ask("histogram", filter, bins))

    async def counts(
        self,
        filter: EventFilter,  # noqa: A002
        field: str,
        rarest_first: bool = False,
        limit: int = 1000,
    ) -> list[ValueCount]:
        """Return how many of a filter's records have each value of a field."""
        return list(await self._ask("counts", filter, field, rarest_first, limit))

    async def field_names(self) -> list[str]:
        """Return what a view can show: the columns of `events`, and then the records' own fields."""
        return list(await self._ask("field_names"))

    async def complete(self, field: str, typed: str) -> list[str]:
        """Return the commonest values of a field that hold a text."""
        return list(await self._ask("complete", field, typed))

    async def details(self, ref: str) -> RecordDetails:
        """Return what the index holds about a record. Raises `NotFoundError` if there is no such record."""
        found: RecordDetails = await self._ask("details", ref)
        return found

    async def original(self, ref: str) -> OriginalRecord:
        """Read a record again from its source. Raises `FileError` if the source is altered."""
        return await self._logs.original(ref, lambda _: None, keep_unpacked=True)

    async def sql(self, view: EventView) -> str:
        """Return a SELECT for `logs__query` that gives a view's records. It has no events of case memory."""
        return str(await self._ask("sql", view))

    async def close(self) -> None:
        """End the worker, and forget the events. A later request starts afresh."""
        self._case.readers.discard(self.close)
        self._stop_sorting()
        loading, self._loading, self._inputs = self._loading, None, None
        self._overlay, self._overlay_state, self._sent, self._unsorted = CaseOverlay(), None, None, None

        async def end() -> None:
            if loading and loading.cancel():
                await asyncio.wait([loading])
            await self._worker.close()

        # Nobody else would end the worker, now that it is not among the case's readers.
        await uninterruptible(asyncio.create_task(end()))

    async def _sort(self, view: EventView) -> None:
        """Have the rest of a view sorted while the analyst reads its first rows. A request for it reports any error."""
        await asyncio.sleep(_QUIET_SECONDS)
        with suppress(CaseworkError):
            await self._answer("sort", (view,))
        self._unsorted = None if self._unsorted == view else self._unsorted

    def _stop_sorting(self) -> None:
        if self._sorting:
            self._sorting[1].cancel()
            self._sorting = None

    async def _ask(self, method: str, *arguments: object) -> Any:
        return (await self._request(method, *arguments))[0]

    async def _request(self, method: str, *arguments: Any) -> tuple[Any, tuple[str, ...]]:
        """Do what `_answer` does. Any sorting in the background gives way, unless the request has to wait for it."""
        is_jump = method == "position" or (method in ("rows", "refs") and sum(arguments[1:]) > FIRST_ROWS)
        if not (is_jump and self._sorting and self._sorting[0] == arguments[0]):
            self._stop_sorting()
        self._requests += 1
        try:
            answer = await self._answer(method, arguments)
        finally:
            self._requests -= 1
        if self._unsorted and not (self._sorting or self._requests):
            self._sorting = self._unsorted, asyncio.create_task(self._sort(self._unsorted))
        return answer

    async def _answer(self, method: str, arguments: tuple[object, ...]) -> tuple[Any, tuple[str, ...]]:
        """Return the worker's answer, and the sources that it does not cover."""
        async with self._turn:
            await self._case.until_readable()
            self._case.readers.add(self.close)
            try:
                try:
                    return await self._attempt(method, arguments)
                except IndexGoneError:
                    await self.close()
                except WorkerDiedError:
                    # A browser that was closed meanwhile must stay closed.
                    if self.close not in self._case.readers:
                        raise asyncio.CancelledError from None
                self._case.readers.add(self.close)
                return await self._attempt(method, arguments)
            except OSError as error:
                raise FileError(f"The events cannot be read. {explain(error)}") from error

    async def _attempt(self, method: str, arguments: tuple[object, ...]) -> tuple[Any, tuple[str, ...]]:
        events, unindexed = await self._events(catch_up=method == "summary")
        store = self._case.store
        if (state := (events.key, await in_thread(overlay_state, store))) != self._overlay_state:
            read = partial(read_overlay, store, None if unindexed else events)
            self._overlay, self._overlay_state = await self._logs.run(read, lambda _: None), state
        if self.close not in self._case.readers:
            raise asyncio.CancelledError

        def job(is_new: bool) -> Callable[[], Any]:
            sent, self._sent = None if is_new else self._sent, (events.key, self._overlay)
            table = None if sent and sent[0] == events.key else events
            overlay = None if sent and not table and sent[1] is self._overlay else self._overlay
            return partial(browsing_worker.answer, table, overlay, method, *arguments)

        return await self._worker.run(job), unindexed

    async def _events(self, *, catch_up: bool) -> tuple[EventTable, tuple[str, ...]]:
        """Return the events, and the sources that are not in them. Cancelling this does not stop any indexing."""
        inputs, task = await self._logs.inputs(), self._loading
        if task and task.done():
            due = not self._indexing() or (catch_up and time.monotonic() > self._loaded_at + _CATCH_UP_SECONDS)
            task = None if task.cancelled() or task.exception() or (task.result()[1] and due) else task
        if not task or inputs != self._inputs:
            if self._loading:
                self._loading.cancel()
            self._inputs, self._loading = inputs, (task := asyncio.create_task(self._load()))
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(task)

    async def _load(self) -> tuple[EventTable, tuple[str, ...]]:
        if not self._indexing():
            whole = asyncio.create_task(self._logs.events())
            try:
                while not (whole.done() or self._indexing()):
                    await asyncio.wait([whole], timeout=_POLL_SECONDS)
            finally:
                if whole.cancel():
                    await asyncio.wait([whole])
            if not whole.cancelled():
                return whole.result(), ()
        found = await self._logs.indexed_events()
        self._loaded_at = time.monotonic()
        return found
