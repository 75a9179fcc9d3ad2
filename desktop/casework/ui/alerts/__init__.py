"""The Alerts view: incidents, alerts, what could not be seen, and the rule sets."""

from typing import TYPE_CHECKING

from casework.ui.session import WindowSession
from casework.workspace.incidents import CaseIncidents

if TYPE_CHECKING:
    from casework.ui.alerts.view import AlertsView


def alerts_view(session: WindowSession) -> "AlertsView":
    """Import and build the view, which launch does not wait for."""
    from casework.ui.alerts.view import AlertsView

    return AlertsView(session)


def incident_count(session: WindowSession) -> str:
    """Return the number of incidents for the view's tab. With none it is empty, as 0 would read as an all-clear."""
    call = CaseIncidents(session.case).last_call() if session.case else None
    return f"{call.counts[0]:,}" if call and call.counts[0] else ""
