"""Read what a case adds to its events: the alerts of the last triage, marks, and the events of case memory."""

from casework.logs.browsing.requests import CaseOverlay, MemoryRow
from casework.logs.browsing.triage import triage_matches
from casework.logs.identities import current_marks
from casework.logs.index.event_table import EventTable
from casework.logs.loader import LogLoader
from casework.records.memory import TimelineEvent
from casework.store import record_marks
from casework.store.case import Case


def read_overlay(case: Case, whole: EventTable | None, loader: LogLoader) -> CaseOverlay:
    """Return the overlay. Given all the case's events, it puts each mark where its record is now. Blocking."""
    kept = case.memory.of(TimelineEvent).where("NOT removed", order="at, number")
    memory = tuple(MemoryRow(each.id, each.at, each.text) for each in kept)
    marks = current_marks(case, loader, whole)[0] if whole else record_marks.marked(case)
    return CaseOverlay(triage_matches(case), marks, memory)


def overlay_state(case: Case) -> tuple[int, ...]:
    """Return numbers that differ whenever the overlay does. They stay the same while a model answers a question."""
    query = (
        "SELECT (SELECT count(*) FROM marks), (SELECT count(*) FROM notices), "
        "(SELECT count(*) + count(withdrawn_at) FROM dismissals), (SELECT total(generation + 1) FROM events), "
        "(SELECT count(*) FROM calls WHERE tool = 'detect__incidents' AND status = 'ok')"
    )
    return tuple(case.database.rows(query)[0].values())
