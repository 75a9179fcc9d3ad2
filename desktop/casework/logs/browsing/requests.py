"""What a browser tells its worker about the case. The main process imports this module, so it needs no DuckDB."""

from collections.abc import Mapping

from msgspec import Struct

from casework.records.cases import Dismissal
from casework.records.marks import RecordMarks
from casework.store.blobs import Blob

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
