"""Export the timeline and the indicators as CSV in which a spreadsheet finds no formula."""

import csv
import io
from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec.structs import replace

from casework.records.calls import Author
from casework.records.exports import Rendering
from casework.records.formatting import counted, spreadsheet_cell
from casework.records.incidents import IncidentStep
from casework.records.logs import TextGrid
from casework.records.verification import Verification
from casework.reports.incidents import StandingIncident, rules_of, step_text
from casework.reports.phrases import affected, inert, judged_by, one_line, triage_warnings
from casework.reports.snapshot import CaseSnapshot, role

STATUS_COLUMNS = ("tlp", "record_verified")
_INDICATOR_COLUMNS = ("type", "value", "verdict", "judged_by", "defanged", "tags", "evidence", "item", *STATUS_COLUMNS)
_TIMELINE_COLUMNS = (
    *("message", "datetime", "timestamp_desc", "evidence", "original_time", "assumed_zone", "author", "item"),
    *STATUS_COLUMNS,
    *("incident", "incident_state", "step", "level", "rule", "rule_author", "host", "ref", "starred"),
)
_PREVIEWED = 1000


def render_indicators(snapshot: CaseSnapshot) -> Rendering:
    rows = (
        {
            "type": entity.kind,
            "value": entity.value,
            "verdict": entity.verdict,
            "judged_by": judged_by(snapshot, entity),
            "defanged": inert(entity.value),
            "tags": ", ".join(entity.tags),
            "evidence": " ".join(entity.evidence),
            "item": entity.id,
        }
        for entity in snapshot.entities
    )
    return _render_csv(snapshot, _INDICATOR_COLUMNS, rows)


def render_timeline(snapshot: CaseSnapshot) -> Rendering:
    """Render the events of case memory, the steps of the incidents, and the starred records, in time order."""
    steps = {str(step.citation): (each, step.value) for each in snapshot.incidents for step in each.cited_steps}
    starred = {each.ref: each for each in snapshot.material.starred}
    rows = []
    for event in snapshot.events:
        # Triage's event for a step stands for that step.
        own = next((x for x in event.evidence if x in steps), "") if event.author is Author.COMMAND else ""
        message = f"{event.text} {affected(event)}" if event.affected else event.text
        known = {"evidence": " ".join(event.evidence), "original_time": event.time_text, "item": event.id}
        known |= {"assumed_zone": event.assumed_zone, "author": role(event.author)}
        about = _step_cells(*steps.pop(own)) if own else {}
        rows.append({"message": message, "datetime": event.at, **known, **about})
    for citation, (incident, step) in steps.items():
        about = {"evidence": citation, "author": role(Author.COMMAND), **_step_cells(incident, step)}
        rows.append({"message": step_text(step), "datetime": step.start or "", **about})
    told = {row.get("ref") for row in rows}
    for record in (each for ref, each in starred.items() if ref not in told):
        about = {"author": role(Author.ANALYST), "ref": record.ref, "host": record.host or ""}
        rows.append({"message": record.summary, "datetime": record.time or "", **about})
    stars = {*starred, *snapshot.material.starred_events}
    # Timesketch takes no row without a time.
    timed = sorted((row for row in rows if row["datetime"]), key=lambda row: datetime.fromisoformat(row["datetime"]))
    for row in timed:
        row |= {"datetime": row["datetime"].replace("Z", "+00:00"), "timestamp_desc": "Event time"}
        row["starred"] = "yes" if stars & {row.get("ref"), row.get("item")} else ""
    untimed = [f"Left out: {counted(len(rows) - len(timed), 'step or record', 'steps or records')} with no time."]
    omissions = (*untimed * (len(timed) < len(rows)), *triage_warnings(snapshot))
    return replace(_render_csv(snapshot, _TIMELINE_COLUMNS, timed), omissions=omissions)


def _step_cells(incident: StandingIncident, step: IncidentStep) -> dict[str, str]:
    cells = {"incident": incident.incident.id, "incident_state": incident.state, "step": str(step.step)}
    rule = {"level": step.level, "rule": step.title, "rule_author": next(rules_of(step))[1]}
    return {**cells, **rule, "host": step.host or "", "ref": step.ref}


def _render_csv(snapshot: CaseSnapshot, names: tuple[str, ...], rows: Iterable[Mapping[str, str]]) -> Rendering:
    """Render rows as CSV. A CSV file has no title, so every row has the TLP marking and whether the case verified."""
    status = dict(zip(STATUS_COLUMNS, status_cells(snapshot.marking, snapshot.verification), strict=True))
    cells = [tuple(status.get(name) or safe_cell(row.get(name, "")) for name in names) for row in rows]
    text = io.StringIO()
    csv.writer(text).writerows([names, *cells])
    return Rendering(text.getvalue().encode(), TextGrid(names, tuple(cells[:_PREVIEWED])), len(cells) > _PREVIEWED)


def status_cells(marking: str, verification: Verification) -> tuple[str, str]:
    """Return the values of `STATUS_COLUMNS`."""
    return marking, "yes" if verification.ok else "NO"


def safe_cell(text: str) -> str:
    """Return a text on one line, with an apostrophe wherever a spreadsheet would find a formula."""
    return spreadsheet_cell(text if text.isascii() and text.isprintable() else one_line(text))
