"""Keep an incident's plan when a correction of a source's year or time zone has moved the incident in time.

The key of a plan holds the time of a step, which then changes. The refs of the step's records do not.
"""

from casework.engine.turn import Turn
from casework.records.memory import Finding, Todo, TodoState
from casework.store.case import Case
from casework.store.corrections import is_untouched
from casework.store.memory import updates
from casework.system.threads import in_thread
from casework.workflows.investigation.notebook import InvestigationNotebook, kind_of
from casework.workflows.investigation.subjects import WHOLE_CASE, InvestigationSubject, TriagedCase
from casework.workflows.triage.incident_findings import step_has_key
from casework.workflows.triage.results import stored_results

_TRIAGES_SEARCHED = 20


async def carry_over(turn: Turn, triage: TriagedCase) -> None:
    """Give each plan that has lost its incident to the one that now has the same records.

    If there is none, the items that are open and that the analyst has not edited are withdrawn.
    """
    case, writer = turn.services.case, InvestigationNotebook(turn, triage, InvestigationSubject()).writer
    moves = await in_thread(_moves, case, triage)

    def write() -> None:
        writer.guard()
        for name, subject in moves.items():
            todo = case.memory.of(Todo).get(name)
            if subject:
                finding = subject.triage_finding(case)
                gone = {x.id for link in todo.links if isinstance(x := case.memory.find(link), Finding) and x.withdrawn}
                links = [finding.id if finding and link in gone else link for link in todo.links]
                # The writer of a removed item shows who removed it, and must stay.
                author = todo.writer if todo.removed else writer.writer
                updates.annotate(case.memory, todo, author, key=f"{kind_of(todo)} {subject.key}", links=tuple(links))
            elif todo.state is not TodoState.DONE and not todo.removed and is_untouched(case, todo):
                updates.withdraw(case.memory, todo)

    if moves:
        await case.write(write)


def _moves(case: Case, triage: TriagedCase) -> dict[str, InvestigationSubject | None]:
    """Return, by the id of each to-do whose key fits no incident, the incident that it now belongs to."""
    keys = {x.id: x.key.partition(" ")[2] for x in case.memory.of(Todo).where("key != ''") if not x.withdrawn}
    lost = {key for key in set(keys.values()) - {WHOLE_CASE} if not any(x.has_key(key) for x in triage.subjects)}
    owners = {ref: each for each in triage.subjects for step in each.steps for ref in step.value.refs}
    found: dict[str, InvestigationSubject | None] = {}
    earlier = "tool = ? AND status = 'ok'", [triage.call.tool]
    for call in case.calls.where(*earlier, order="number DESC", limit=_TRIAGES_SEARCHED):
        if not (wanted := lost - found.keys()):
            break
        for step in (each.value for steps in stored_results(case, call).steps.values() for each in steps):
            for key in (each for each in wanted if step_has_key(step, each)):
                found[key] = next((owners[ref] for ref in step.refs if ref in owners), None)
    return {name: found[key] for name, key in keys.items() if key in found}
