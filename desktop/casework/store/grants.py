"""Record the analyst's grants: approvals that last longer than one call."""

from collections.abc import Iterable

from casework.records.cases import Grant
from casework.records.formatting import now
from casework.store.case import Case


def add_grants(case: Case, keys: Iterable[str], approver: str, conversation: str | None = None) -> None:
    """Add a grant for each key, for one conversation or else for the whole case. Call it inside a transaction."""
    uid = case.info.uid
    for key in keys:
        grant = Grant(case_uid=uid, destination=key, conversation=conversation, approver=approver, granted_at=now())
        case.grants.add("granted", grant)
