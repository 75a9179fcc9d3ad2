"""Read and change the analyst's choices for the report."""

from typing import Any

from msgspec.structs import replace

from casework.records.errors import UsageError
from casework.records.report import LONGEST_NAME, LONGEST_TEXT, ReportPlan
from casework.store.case import Case
from casework.store.database import Database

_CHANGED_SINCE = """
    SELECT 1 FROM ledger WHERE seq > ? AND json_valid(body) AND (
        json_extract(body, '$.table') IN ('findings', 'sources', 'source_options', 'dismissals')
        OR json_extract(body, '$.id') IN (SELECT 'E' || number FROM calls WHERE tool = 'detect__incidents')
    ) LIMIT 1
"""


def read(case: Case) -> ReportPlan:
    return case.report_plans.first() or ReportPlan()


def summary_is_stale(database: Database, plan: ReportPlan) -> bool:
    """Return whether the findings, the sources or the incidents have changed since the analyst wrote the summary."""
    return bool(plan.summary and database.value(_CHANGED_SINCE, [plan.summary_seq]))


def change(case: Case, **values: Any) -> ReportPlan:
    """Set some fields of the plan, and return it. Raises `UsageError` for a text that is too long."""
    with case.database.transaction():
        old = read(case)
        if set(values.get("findings_off", old.findings_off)) != set(old.findings_off):
            values["summary_seq"] = 0
        new = replace(old, **values)
        if max(len(new.summary), len(new.recommendations), len(new.proposed_text)) > LONGEST_TEXT:
            raise UsageError(f"The summary and the recommendations may each have at most {LONGEST_TEXT:,} characters.")
        if max(len(new.title), len(new.prepared_by), len(new.prepared_for)) > LONGEST_NAME:
            raise UsageError(f"The title and each name on the report may have at most {LONGEST_NAME} characters.")
        if not (changed := {name: value for name, value in values.items() if value != getattr(old, name)}):
            return old
        return case.report_plans.change("edited", old.id, **changed) if old.id else case.report_plans.add("edited", new)


def require_no_edited_draft(case: Case) -> None:
    """Raise `UsageError` if the analyst has edited a draft of the summary that still waits for approval."""
    if read(case).proposed_text:
        raise UsageError("You have edited the last draft of the summary. Approve or discard it first, under Report.")


def propose(case: Case, message: str) -> None:
    """Make a message the draft that waits for approval. Raises `UsageError` if it would replace an edited one."""
    with case.database.transaction():
        require_no_edited_draft(case)
        change(case, proposed_message=message)
