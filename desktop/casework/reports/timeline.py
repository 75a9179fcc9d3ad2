"""Every event of the timeline, as CSV that Timesketch imports."""

from casework.records.exports import Rendering
from casework.reports.dossier import Dossier, role
from casework.reports.sheets import sheet

_COLUMNS = ("message", "datetime", "timestamp_desc", "evidence", "original_time", "assumed_zone", "author", "item")


def render(dossier: Dossier) -> Rendering:
    rows = (
        (
            *(event.text, event.at.replace("Z", "+00:00"), "Event time", " ".join(event.evidence)),
            *(event.time_text, event.assumed_zone, role(event.author), event.id),
        )
        for event in dossier.events
    )
    return sheet(dossier, _COLUMNS, rows)
