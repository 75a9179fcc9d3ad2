"""The commands `casework incidents` and `casework harmless`."""

from argparse import Namespace
from collections.abc import Iterator

import msgspec

from casework.cli.terminal import print_json, tell
from casework.records.cases import Dismissal
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import counted, moment, shortened, visible
from casework.records.incidents import Incident
from casework.workspace import Workspace
from casework.workspace.incidents import CaseIncidents, context_sentence, outline

_SUMMARY_LENGTH = 300


async def incidents(workspace: Workspace, options: Namespace) -> int:
    case = CaseIncidents(workspace.open_named(options.case))
    unfinished, report = await case.unfinished(), await case.latest()
    # An earlier triage's incidents would pass for the result of the one that broke off.
    if unfinished and (not report or await case.is_superseded(report)):
        raise ToolError(unfinished)
    if not report:
        raise UsageError(f"This case has not been triaged. Run: casework ask {options.case} /triage")
    if options.json:
        print_json(msgspec.to_builtins(report.incidents))
    elif report.incidents:
        print("\n\n".join("\n".join(map(visible, _lines(incident))) for incident in report.incidents))
    else:
        print("No rule raised an alarm. That does not show that nothing happened.")
    tell(f"From {report.call.id}, of {moment(report.call.started_at)}. Its last lines say what could not be seen.")
    if report.not_triaged:
        names = shortened(", ".join(report.not_triaged), _SUMMARY_LENGTH)
        tell(f"It did not cover {counted(len(report.not_triaged), 'source')}: {names}.")
    if unfinished:
        tell(unfinished)
    if report.call.affected:
        tell(f"{report.call.affected} Triage again.")
    return 0


async def harmless(workspace: Workspace, options: Namespace) -> int:
    case = CaseIncidents(workspace.open_named(options.case))
    if options.withdraw:
        await case.withdraw(options.withdraw.upper(), workspace.analyst)
    if options.rule or options.ref or options.program or options.reason:
        await case.mark_harmless(
            options.rule or "", options.reason, workspace.analyst, ref=options.ref, program=options.program
        )
    marks = await case.harmless()
    if options.json:
        print_json(msgspec.to_builtins(marks))
    else:
        print("\n".join(visible(_mark_line(each)) for each in marks) or "No alert is marked as harmless.")
    return 0


def _lines(incident: Incident) -> Iterator[str]:
    yield f"{incident.id}  {incident.level}  {incident.title}"
    for label, names in (("Hosts", incident.hosts), ("Accounts", incident.users), ("Addresses", incident.addresses)):
        yield from [f"    {label}: {', '.join(names)}"] if names else []
    for line in outline(incident.steps):
        yield f"    {line.label}: {line.text()}" + (f" (step {line.step.step})" if line.step else "")
    for step in incident.steps:
        place = f" on {step.host}" if step.host else ""
        yield f"{step.step:>4}. {moment(step.start) if step.start else 'No time'}  {step.level}  {step.title}{place}"
        more = f" ({counted(step.events, 'event')})" if step.events > 1 else ""
        yield f"      {step.ref}{more}  {shortened(step.summary, _SUMMARY_LENGTH)}"
        yield f"      Rule {step.rule_id}, by {step.author or 'an unnamed author'}"
        yield from [f"      Joined to step {step.joined.step}: {step.joined.reason}"] if step.joined else []
        for record in step.context:
            yield f"      {record.ref}  {shortened(record.summary, _SUMMARY_LENGTH)}. {context_sentence(record, step)}"


def _mark_line(mark: Dismissal) -> str:
    scope = f"on {mark.ref or mark.program}" if mark.ref or mark.program else "everywhere"
    return f"{mark.id}  {mark.rule_id} {scope}: {mark.reason} ({mark.author}, {moment(mark.created_at)})"
