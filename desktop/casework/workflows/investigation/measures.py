"""Fill the plan's measures from an incident's hosts, accounts, addresses, records and times."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from casework.analysis.identities import account_of
from casework.records.calls import CallRequest
from casework.records.facts import MEASURE_TOOL
from casework.records.incidents import IncidentStep, Topic
from casework.system.home import resource_table
from casework.workflows.investigation.plan import PlanItem, PlannedFinding, plan, said
from casework.workflows.investigation.subjects import InvestigationSubject, TriagedCase
from casework.workflows.triage.results import Cited
from casework.workflows.triage.sentences import main_steps
from casework.workflows.triage.templates import filled

Arguments = dict[str, Any]

_MOST_OF_A_KIND, _MOST_STEPS = 5, 6
# A filter would read these as a negation, a comparison or a pattern.
_NOT_LITERAL = re.compile(r"^\s*[!<>*]|\*\s*$")


class FindingToMeasure(Struct, frozen=True):
    """The first line of a finding that code makes, and the arguments of the measures that give its facts."""

    subject: str
    measures: list[Arguments]
    step: IncidentStep | None = None
    # The rest of the first line. Unlike the subject, it may differ in a later triage.
    ending: str = "."


def request_for(arguments: Arguments) -> CallRequest:
    return CallRequest(MEASURE_TOOL, json.dumps(arguments, ensure_ascii=False))


def is_literal(value: object) -> bool:
    """Return whether a value from a log means only itself in a filter."""
    return isinstance(value, str) and bool(value.strip()) and not _NOT_LITERAL.search(value)


def of_steps(item: PlanItem, subject: InvestigationSubject) -> list[FindingToMeasure]:
    """Return a finding for each of the main steps that belong to an item."""
    return list(map(_of_step, main_steps(subject.steps_of(item), _MOST_STEPS)))


def of_plan(item: PlanItem, subject: InvestigationSubject, triage: TriagedCase) -> list[FindingToMeasure]:
    """Return the findings that the plan gives for an item, without those for which the incident has no values."""
    formats = " ".join(str(line.value.values.get("formats")) for line in triage.results.about(Topic.READ))
    found = []
    for planned in item.findings:
        for values in _values(planned, subject):
            usable = (each for each in planned.measures if each.get("format", "") in formats)
            if measures := [arguments for each in usable if (arguments := _filled(each, values))]:
                found.append(FindingToMeasure(filled(planned.subject, values), measures))
    return found


def _of_step(cited: Cited[IncidentStep]) -> FindingToMeasure:
    step = cited.value
    until = step.end if step.end != step.start else None
    subject = said("finding", "step", **asdict(step), begins="from" if until else "at")
    extent = said(
        "finding", "step_extent", until=until, events=step.events > 1 and step.events, citation=cited.citation
    )
    ending = extent if extent.startswith(",") else f" {extent}"
    return FindingToMeasure(subject, [{"measure": "first", "where": {"ref": step.ref}}], step, ending)


def _values(planned: PlannedFinding, subject: InvestigationSubject) -> Iterator[dict[str, Any]]:
    """Yield the values for each finding that is made from one template."""
    if not subject.incident:
        yield from [dict(plan().values)] if planned.each == "case" else []
        return
    incident, kinds = subject.incident.value, resource_table("detection/incidents.toml")
    # Every host has these accounts, so what they did elsewhere says nothing about the incident.
    common = re.compile(f"{kinds['system_account']}|{kinds['shared_account']}")
    lists = {
        "hosts": incident.hosts,
        "addresses": incident.addresses,
        "accounts": [each for each in incident.users if not common.fullmatch(account_of(each).name)],
    }
    literal = {name: list(filter(is_literal, each)) for name, each in lists.items()}
    values = {**plan().values, **literal, "start": incident.start}
    if planned.each == "incident":
        yield values
    elif planned.each != "case":
        every = literal["addresses" if planned.each == "address" else "accounts"]
        yield from (values | {planned.each: each} for each in every[:_MOST_OF_A_KIND])


def _filled(measure: Mapping[str, Any], values: Mapping[str, Any]) -> Arguments | None:
    """Return a measure's arguments, or None if a value that it needs is missing."""

    def value_of(template: Any) -> Any:
        return values[template[1:]] if isinstance(template, str) and template.startswith("$") else template

    where = {name: value_of(each) for name, each in measure.get("where", {}).items()}
    arguments = {name: value_of(each) for name, each in measure.items() if name not in ("where", "format")}
    return arguments | {"where": where} if all([*where.values(), *arguments.values()]) else None
