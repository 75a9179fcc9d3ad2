"""Decide what is investigated: the incidents of a triage that is up to date, or else the case as a whole."""

from collections.abc import Sequence

from msgspec import Struct

from casework.engine.turn import Turn
from casework.logs.browsing.triage import (
    last_triage,
    marks_changed,
    not_triaged,
    ran_with,
    triage_lines,
    unfinished_triage,
)
from casework.records.calls import Call
from casework.records.detection import RuleSetInfo, is_serious
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import series
from casework.records.incidents import Incident, IncidentStep
from casework.records.memory import Finding
from casework.records.updates import Progress
from casework.store import dismissals
from casework.store.case import Case
from casework.system.threads import in_thread
from casework.workflows.investigation.plan import PlanItem, plan, said
from casework.workflows.triage.command import run_triage
from casework.workflows.triage.incident_findings import IncidentFindings, step_has_key, step_key
from casework.workflows.triage.results import Cited, TriageResults, stored_results
from casework.workflows.triage.sentences import main_steps

WHOLE_CASE = "case"
_NAMED = 2


class InvestigationSubject(Struct, frozen=True):
    """An incident with its steps, or with None the case as a whole."""

    incident: Cited[Incident] | None = None
    steps: Sequence[Cited[IncidentStep]] = ()

    @property
    def id(self) -> str:
        return self.incident.value.id if self.incident else ""

    @property
    def start(self) -> str | None:
        return self.incident.value.start if self.incident else None

    @property
    def key(self) -> str:
        """Return what identifies it in a later triage, where its id may differ."""
        return step_key(main_steps(self.steps, 1)[0].value) if self.steps else WHOLE_CASE

    @property
    def place(self) -> str:
        """Return a few words that name it in the title of a to-do."""
        if not self.incident:
            return said("finding", "place")
        incident = self.incident.value
        names = incident.hosts or incident.users or incident.addresses or (incident.title,)
        return series([*names[:_NAMED], *(["others"] if names[_NAMED:] else [])])

    @property
    def serious_steps(self) -> list[Cited[IncidentStep]]:
        return [each for each in self.steps if is_serious(each.value.level)]

    @property
    def is_small(self) -> bool:
        is_short = len(self.steps) <= plan().limits.small_incident_steps
        return is_short and self.incident is not None and self.incident.value.level == "medium"

    def has_key(self, key: str) -> bool:
        return any(step_has_key(each.value, key) for each in self.steps) if self.steps else key == WHOLE_CASE

    def steps_of(self, item: PlanItem) -> list[Cited[IncidentStep]]:
        """Return the steps of level medium and above that belong to an item of the plan."""
        owners = {tactic: each for each in plan().items for tactic in each.tactics}
        return [
            step
            for step in self.serious_steps
            if next(owners[each] for each in (*step.value.tactics, "other") if each in owners) is item
        ]

    def triage_finding(self, case: Case) -> Finding | None:
        """Return the finding that triage, or the analyst, made of the incident."""
        return IncidentFindings(case).of([each.value for each in self.steps])


class TriagedCase(Struct, frozen=True):
    """The triage that an investigation goes on from."""

    call: Call
    results: TriageResults

    @property
    def subjects(self) -> list[InvestigationSubject]:
        """Return the incidents, the worst first, or the whole case if there is none."""
        found = [InvestigationSubject(each, self.results.steps[each.value.id]) for each in self.results.incidents]
        return found or [InvestigationSubject()]


async def triaged(
    turn: Turn, rule_sets: Sequence[RuleSetInfo], wanted: str
) -> tuple[TriagedCase, InvestigationSubject | None]:
    """Return a triage that is up to date, running one if needed, and the incident with the id `wanted`, if given.

    The id is that of the triage that the analyst last saw. Raises `UsageError` if there is no such incident,
    `FileError` if the case has no sources, and `ToolError` if triage fails.
    """
    case = turn.services.case
    seen = current = await in_thread(_last, case)
    if current is None or await in_thread(_is_outdated, case, current.call, rule_sets):
        turn.services.emit(Progress("Running triage first"))
        results, _ = await run_triage(turn)
        if results.breakdown or not results.coverage or (current := await in_thread(_last, case)) is None:
            raise ToolError(f"Triage failed. {next((call.error for _, call in results.failed), '')}".strip())
    if not current.results.has_records:
        raise ToolError("The sources hold no events, so there is nothing to investigate. /triage says why.")
    if not wanted:
        return current, None
    known = [each for each in (seen or current).subjects if each.id]
    if not (named := next((each for each in known if each.id == wanted), None)):
        ids = f"The last is {known[-1].id}." if known else "Type /investigate to examine the case as a whole."
        raise UsageError(f"Triage found no incident {wanted}. {ids}")
    if not (now := next((each for each in current.subjects if each.has_key(named.key)), None)):
        raise UsageError(f"Triage was out of date and has run again, and it no longer finds {wanted} as it was.")
    return current, named if seen is current else now


def _last(case: Case) -> TriagedCase | None:
    return TriagedCase(call, stored_results(case, call)) if (call := last_triage(case)) else None


def _is_outdated(case: Case, triage: Call, rule_sets: Sequence[RuleSetInfo]) -> bool:
    run = case.calls.get(triage.origin or triage.id)
    return bool(
        not_triaged(case, triage, triage_lines(case, triage))
        or unfinished_triage(case.database)
        or triage.affected
        or run.affected
        or not ran_with(run, rule_sets)
        or marks_changed(triage, dismissals.listed(case, with_withdrawn=True))
    )
