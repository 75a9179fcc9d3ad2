"""The tool that says what the events cover, and tells the incidents of the last triage."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec

from casework.analysis.identities import HostNames
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.logs import EventsCall, reads_events
from casework.logs.activity import case_activity
from casework.logs.browsing.triage import last_triage, not_triaged, triage_lines, unfinished_triage
from casework.records.calls import ToolOutcome
from casework.records.cases import DismissalIndex
from casework.records.coverage import Coverage, LoggedActivity
from casework.records.detection import LEVELS
from casework.records.errors import UsageError
from casework.records.formatting import counted
from casework.records.incidents import CoverageLine, Incident, IncidentStep, Topic, with_steps
from casework.store import dismissals

Row = dict[str, Any]

_MOST_HOSTS, _MOST_GAPS, _MOST_OF_A_TOPIC, _MOST_INCIDENTS = 40, 10, 15, 30
_OF_RULES = (Topic.RULES, Topic.SET_OFF, Topic.HARMLESS, Topic.MINOR, Topic.LEFT_OUT)
_NO_TRIAGE = "No triage has been run, so no incident is known. For one, call detect__run and then detect__incidents."
_CHANGED = "The sources, or how they are read, differ from that triage's. Call detect__run and detect__incidents again."


@tool("events__overview", "Case overview", reads_events, keywords="incidents coverage happened story triage gaps start")
def overview(context: ToolContext, incident: Annotated[str, about("Such as I1, for its steps")] = "") -> ToolOutcome:
    """Start here: the incidents of the last triage, what the logs cover, and what they cannot show."""
    case, call = context.case, EventsCall(context)
    triage = last_triage(case)
    lines = triage_lines(case, triage) if triage else []
    incidents = with_steps(lines)
    outdated = triage is not None and triage.index_key != call.index_key
    if name := incident.strip().upper():
        if not (found := next((each for each in incidents if each.id == name), None)):
            known = f"The last triage has {counted(len(incidents), 'incident')}, numbered from I1."
            raise UsageError(f"There is no such incident. {known if triage else _NO_TRIAGE}")
        marks = DismissalIndex(dismissals.listed(case), {source.id: source.sha256 for source in case.sources.where()})
        rows = [_incident(found), *(_step(step, marks) for step in found.steps)]
        summary = f"{name} has {counted(len(found.steps), 'step')}. Each is a rule's match: a lead, and not proof."
        count = len(found.steps)
    else:
        rows = [_incident(each) for each in incidents[:_MOST_INCIDENTS]]
        rows += _not_listed("incidents", len(incidents) - _MOST_INCIDENTS)
        missed = not_triaged(case, triage, lines) if triage else []
        rows += (
            [{"coverage": "not_triaged", "sources": missed[:_MOST_OF_A_TOPIC], "count": len(missed)}] if missed else []
        )
        rows += _coverage(call, [each for each in lines if isinstance(each, CoverageLine) and each.topic in _OF_RULES])
        told = f"The last triage found {counted(len(incidents), 'incident')}. Rules find only what they describe."
        summary = f"{call.table.coverage.extent}. {told if triage else _NO_TRIAGE}"
        summary += " What is not logged may still have happened."
        count = len(incidents)
    context.write(msgspec.json.Encoder().encode_lines(rows))
    origin, unfinished = triage.id if triage else None, unfinished_triage(case.database)
    summary = " ".join(filter(None, (summary, _CHANGED * outdated, unfinished)))
    return call.outcome(summary, count, found_some=True, partial=bool(unfinished), origin=origin)


def _incident(incident: Incident) -> Row:
    names = ("level", "title", "start", "end", "hosts", "users", "addresses", "alerts")
    worst = max(incident.steps, key=lambda step: LEVELS.index(step.level))
    values = {name: getattr(incident, name) for name in names}
    return _filled({"incident": incident.id, **values, "steps": len(incident.steps), "ref": worst.ref})


def _step(step: IncidentStep, marks: DismissalIndex) -> Row:
    link, mark = step.joined, marks.covering(step.rule_id, step.refs, step.process)
    return _filled(
        {
            "incident": step.incident,
            "step": step.step,
            "start": step.start,
            "end": step.end != step.start and step.end,
            "level": step.level,
            "title": step.title,
            # The licence of other people's rules asks for their name with each match.
            "author": step.author != "Casework" and step.author,
            "host": step.host,
            "outcome": step.outcome,
            "events": step.events,
            "summary": step.summary,
            "ref": step.ref,
            "link": link and link.reason.replace("that step", f"step {link.step}"),
            "marked_harmless": mark is not None,
        }
    )


def _coverage(call: EventsCall, of_rules: list[CoverageLine]) -> Iterator[Row]:
    from casework.detection.incidents.coverage import coverage_lines

    coverage, seen = call.table.coverage, Counter[Topic]()
    for line in (*coverage_lines(coverage), *of_rules):
        seen[line.topic] += 1
        if seen[line.topic] <= _MOST_OF_A_TOPIC:
            yield {"coverage": line.topic, **line.values}
    for topic, count in seen.items():
        yield from _not_listed(topic, count - _MOST_OF_A_TOPIC)
    actions = Counter[str]()
    for kind in coverage.kinds:
        actions[kind.action or "no action"] += kind.events
    yield {"coverage": "actions", "events": dict(actions.most_common())}
    yield from _hosts(coverage)
    if coverage.first:
        yield from _gaps(call.loader.run_on_events(call.table, case_activity, lambda _: None))


def _hosts(coverage: Coverage) -> Iterator[Row]:
    names = HostNames(kind.host for kind in coverage.kinds if kind.host)
    hosts: dict[str | None, Counter[str]] = {}
    for kind in coverage.kinds:
        hosts.setdefault(kind.host and names.name(kind.host), Counter())[kind.format] += kind.events
    for host, formats in sorted(hosts.items(), key=lambda each: -each[1].total())[:_MOST_HOSTS]:
        yield {"coverage": "host", "host": host, "events": dict(formats.most_common())}
    yield from _not_listed("hosts", len(hosts) - _MOST_HOSTS)


def _gaps(activity: LoggedActivity) -> Iterator[Row]:
    """Yield the longest gap of each log that has one, the busiest log first."""
    logs = sorted((each for each in activity.logs if each.gaps), key=lambda each: -each.events)
    for log in logs[:_MOST_GAPS]:
        where = {"host": log.host, "source": log.source, "format": log.format, "channel": log.channel}
        yield _filled(
            {"coverage": "gap", **where, "start": log.gaps[0].start, "end": log.gaps[0].end, "gaps": log.gap_count}
        )
    yield from _not_listed("logs with gaps", len(logs) - _MOST_GAPS)


def _not_listed(what: str, count: int) -> list[Row]:
    return [{"not_listed": what, "count": count}] if count > 0 else []


def _filled(row: Row) -> Row:
    return {name: value for name, value in row.items() if value}
