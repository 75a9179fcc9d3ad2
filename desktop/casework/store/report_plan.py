"""Read and change the analyst's choices for the report."""

from typing import Any

from msgspec.structs import replace

from casework.records.errors import UsageError
from casework.records.report import LONGEST_NAME, LONGEST_TEXT, ReportPlan
from casework.store.case import Case


def read(case: Case) -> ReportPlan:
    return case.report_plans.first() or ReportPlan()


def change(case: Case, **values: Any) -> ReportPlan:
    """Set some fields of the plan, and return it. Raises `UsageError` for a text that is too long."""
    with case.database.transaction():
        old = read(case)
        new = replace(old, **values)
        if max(len(new.summary), len(new.recommendations)) > LONGEST_TEXT:
            raise UsageError(f"The summary and the recommendations may each have at most {LONGEST_TEXT:,} characters.")
        if max(len(new.title), len(new.prepared_by), len(new.prepared_for)) > LONGEST_NAME:
            raise UsageError(f"The title and each name on the report may have at most {LONGEST_NAME} characters.")
        if not (changed := {name: value for name, value in values.items() if value != getattr(old, name)}):
            return old
        return case.report_plans.change("edited", old.id, **changed) if old.id else case.report_plans.add("edited", new)
