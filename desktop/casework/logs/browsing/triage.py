"""Read what the last triage found, for the window and for the model's tools."""

from collections.abc import Iterable

from casework.logs.browsing.requests import TriageMatches
from casework.records.calls import Call
from casework.records.cases import Dismissal
from casework.records.detection import RuleSetInfo
from casework.records.formatting import moment
from casework.records.incidents import CoverageLine, IncidentLine, read_incident_lines
from casework.store import dismissals, sources
from casework.store.case import Case
from casework.store.database import Database
from casework.system.home import resource_text


def last_triage(case: Case) -> Call | None:
    """Return the call that grouped the incidents of the last triage. Its first count is their number."""
    return case.calls.last("tool = 'detect__incidents' AND status = 'ok'")


def unfinished_triage(database: Database) -> str:
    """Return a warning if the last triage is still running, broke off or was stopped, and otherwise ""."""
    started_at = database.value(resource_text("triage/unfinished.sql"))
    if not started_at:
        return ""
    return (
        f"The triage of {moment(started_at)} has not finished, so incidents, findings and events may be missing. "
        "Wait for it, or run /triage again."
    )


def is_superseded(case: Case, triage: Call) -> bool:
    """Return whether a later triage began, and has given no incidents of its own."""
    later = case.calls.last("tool = 'detect__run' AND asked_by = 'command'")
    return bool(later and later.started_at > triage.started_at)


def triage_lines(case: Case, triage: Call) -> list[IncidentLine]:
    """Return the incidents, steps and coverage that a triage gave. Raises `StoreError` if they were altered."""
    return read_incident_lines(b"".join(case.output(triage).checked(triage.sha256, triage.id)).splitlines())


def not_triaged(case: Case, triage: Call, lines: list[IncidentLine]) -> list[str]:
    """Return the sources that a triage did not read, because it was given others or they were attached later."""
    seen = {read.sha256 for read in triage.reads}
    named = {str(line.values.get("file")) for line in lines if isinstance(line, CoverageLine)}
    return [
        each.name for each in sources.current(case) if each.size and each.sha256 not in seen and each.name not in named
    ]


def ran_with(run: Call, sets: Iterable[RuleSetInfo]) -> bool:
    """Return whether the sets that are on are those whose hashes a call of `detect__run` recorded."""
    return sorted(run.rule_sets) == sorted(x.sha256 for x in sets if x.on and x.sha256)


def marks_changed(triage: Call, marks: Iterable[Dismissal]) -> bool:
    """Return whether what is harmless has changed since a triage. `marks` includes those that were taken back."""
    # A mark that was made and taken back since the triage changes nothing.
    return any((x.created_at > triage.started_at) != ((x.withdrawn_at or "") > triage.started_at) for x in marks)


def triage_matches(case: Case) -> TriageMatches | None:
    """Return the matches behind the last triage, or None if there has been none."""
    triage = last_triage(case)
    if not (triage and triage.origin and (run := case.calls.get(triage.origin)).sha256):
        return None
    marked = tuple(dismissals.listed(case))
    hashes = {source.id: source.sha256 for source in case.sources.where()} if marked else {}
    return TriageMatches(run.id, run.sha256, case.output(run), marked, hashes)
