"""Export the timeline and the indicators as CSV in which a spreadsheet finds no formula."""

import csv
import io
from collections.abc import Iterable, Sequence

from casework.records.exports import Rendering
from casework.records.formatting import spreadsheet_cell
from casework.records.logs import TextGrid
from casework.records.verification import Verification
from casework.reports.phrases import affected, inert, judged_by, one_line
from casework.reports.snapshot import CaseSnapshot, role

STATUS_COLUMNS = ("tlp", "record_verified")
_INDICATOR_COLUMNS = ("type", "value", "verdict", "judged_by", "defanged", "tags", "evidence", "item")
_TIMELINE_COLUMNS = (
    "message",
    "datetime",
    "timestamp_desc",
    "evidence",
    "original_time",
    "assumed_zone",
    "author",
    "item",
)
_PREVIEWED = 1000


def render_indicators(snapshot: CaseSnapshot) -> Rendering:
    rows = (
        (
            *(entity.kind, entity.value, entity.verdict, judged_by(snapshot, entity), inert(entity.value)),
            *(", ".join(entity.tags), " ".join(entity.evidence), entity.id),
        )
        for entity in snapshot.entities
    )
    return _render_csv(snapshot, _INDICATOR_COLUMNS, rows)


def render_timeline(snapshot: CaseSnapshot) -> Rendering:
    rows = (
        (
            f"{event.text} {affected(event)}" if event.affected else event.text,
            *(event.at.replace("Z", "+00:00"), "Event time", " ".join(event.evidence)),
            *(event.time_text, event.assumed_zone, role(event.author), event.id),
        )
        for event in snapshot.events
    )
    return _render_csv(snapshot, _TIMELINE_COLUMNS, rows)


def _render_csv(snapshot: CaseSnapshot, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Rendering:
    """Render rows as CSV. A CSV file has no title, so every row has the TLP marking and whether the case verified."""
    status = status_cells(snapshot.marking, snapshot.verification)
    names = (*columns, *STATUS_COLUMNS)
    cells = [(*map(safe_cell, row), *status) for row in rows]
    text = io.StringIO()
    csv.writer(text).writerows([names, *cells])
    return Rendering(text.getvalue().encode(), TextGrid(names, tuple(cells[:_PREVIEWED])), len(cells) > _PREVIEWED)


def status_cells(marking: str, verification: Verification) -> tuple[str, str]:
    """Return the values of `STATUS_COLUMNS`."""
    return marking, "yes" if verification.ok else "NO"


def safe_cell(text: str) -> str:
    """Return a text on one line, with an apostrophe wherever a spreadsheet would find a formula."""
    return spreadsheet_cell(text if text.isascii() and text.isprintable() else one_line(text))
