"""What a browser tells its worker about the case. The main process imports this module, so it needs no DuckDB."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from casework.logs.index.event_table import EventTable
from casework.records.cases import Dismissal
from casework.records.marks import RecordMarks
from casework.store.blobs import Blob

if TYPE_CHECKING:
    from casework.logs.browsing.browsed_case import BrowsedCase

# So many rows at the start of a view are found without sorting the others.
FIRST_ROWS = 1000


class TriageMatches(Struct, frozen=True):
    """The raw output of the `detect__run` behind the last triage, and what has been marked as harmless."""

    evidence: str
    sha256: str
    output: Blob
    dismissals: tuple[Dismissal, ...]
    source_hashes: Mapping[str, str]


class MemoryRow(Struct, frozen=True):
    """An event of case memory, as it appears among the records."""

    ref: str
    timestamp: str
    summary: str


class CaseOverlay(Struct, frozen=True):
    """What the case adds to its events."""

    matches: TriageMatches | None = None
    marks: Mapping[str, RecordMarks] = {}
    memory: tuple[MemoryRow, ...] = ()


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
