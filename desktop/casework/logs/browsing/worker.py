"""Answer a browser's requests in its worker. The main process imports this module, so it needs no DuckDB."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from casework.logs.browsing.requests import CaseOverlay
from casework.logs.index.event_table import EventTable

if TYPE_CHECKING:
    from casework.logs.browsing.browsed_case import BrowsedCase


class _WorkerState(Struct):
    """What a worker keeps between requests. If opening the events fails, the next request tries again."""

    events: EventTable | None = None
    overlay: CaseOverlay = CaseOverlay()
    case: "BrowsedCase | None" = None


_state = _WorkerState()


def answer(events: EventTable | None, overlay: CaseOverlay | None, method: str, *arguments: object) -> Any:
    """Call a method of `BrowsedCase`, and return its result. This runs in the worker.

    `events` and `overlay` are given when they have changed, and are kept for the next calls.
    """
    from casework.logs.browsing.browsed_case import BrowsedCase

    if events and _state.case:
        _state.case.close()
        _state.case = None
    _state.events, _state.overlay = events or _state.events, overlay or _state.overlay
    assert _state.events
    _state.case = _state.case or BrowsedCase(_state.events)
    return _state.case.answer(_state.overlay, method, arguments)
