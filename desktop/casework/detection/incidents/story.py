"""Tell a group of alerts as an incident: its steps, its title and its rank."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from heapq import heappop, heappush

from msgspec.structs import replace

from casework.analysis.identities import account_of
from casework.detection.incidents.alerts import Alert, stamp
from casework.detection.incidents.hosts import is_outside_address
from casework.detection.incidents.linking import AlertLink
from casework.logs.event_rows import program_name
from casework.records.detection import LEVELS
from casework.records.incidents import Incident, IncidentStep, MatchedRule, StepLink
from casework.system.home import resource_table

# Alerts of one rule that are no further apart are one step.
_SAME_STEP = timedelta(hours=1)
# Within this time, a second log or a shell's child process can repeat an action.
_SAME_ACTION = timedelta(seconds=5)
_NAMES_LISTED = 50
# A title ends with what an intrusion is for, and not with whatever happened last.
_GOALS = ("impact", "exfiltration")
_NAMES_IN_A_TITLE = 3


def ranked_incidents(groups: Sequence[list[Alert]], links: Iterable[AlertLink]) -> list[Incident]:
    """Return an incident for each group, the worst first."""
    links_of: dict[Alert, list[AlertLink]] = {}
    for link in links:
        for alert in (link.earlier, link.later):
            links_of.setdefault(alert, []).append(link)
    ordered = sorted(groups, key=lambda group: -score(group))
    return [_incident(f"I{number}", group, links_of) for number, group in enumerate(ordered, 1)]


def score(alerts: Iterable[Alert]) -> int:
    """Return how serious some alerts are together. Each rule and each tactic counts once, however often it matched."""
    weights = resource_table("detection/incidents.toml")["score"]
    rules: dict[str, int] = {}
    tactics: set[str] = set()
    for alert in alerts:
        for match in alert.matches:
            weight = min(weights[match.level], weights["low" if alert.is_routine else "critical"])
            rules[match.rule_id] = max(weight, rules.get(match.rule_id, 0))
            tactics.update(match.tactics if weight >= weights["medium"] else ())
    return sum(rules.values()) + int(weights["tactic"]) * len(tactics)


def _incident(name: str, alerts: list[Alert], links_of: dict[Alert, list[AlertLink]]) -> Incident:
    parts = _step_alerts(alerts)
    joins = _joins(parts, links_of)
    steps = [replace(_step(name, number, part), joined=joins.get(number)) for number, part in enumerate(parts, 1)]
    serious = [alert for alert in alerts if alert.is_serious]
    events = [alert.event for alert in serious]
    users = (each for event in events for each in (event.user, event.actor) if each)
    addresses = (each for event in events for each in (event.source_ip, event.dest_ip) if is_outside_address(each))
    tactics = (tactic for alert in serious for tactic in alert.matches[0].tactics[:1])
    incident = Incident(
        id=name,
        level=LEVELS[max(alert.rank for alert in alerts)],
        title="",
        start=stamp(alerts[0].start),
        end=stamp(max(filter(None, (alert.end for alert in alerts)), default=None)),
        hosts=_distinct(host for alert in serious for host in (alert.origin, alert.host)),
        users=_distinct({account_of(each).name: each for each in users if not each.endswith("$")}.values()),
        addresses=_distinct(addresses),
        tactics=_distinct(tactics),
        score=score(alerts),
        alerts=sum(alert.match_count for alert in alerts),
        step_count=len(steps),
        steps=tuple(steps),
    )
    return replace(incident, title=_title(incident))


def _step_alerts(alerts: Iterable[Alert]) -> list[list[Alert]]:
    steps: list[list[Alert]] = []
    open_steps: dict[object, list[Alert]] = {}
    latest: dict[object, list[Alert]] = {}
    for alert in alerts:
        event = alert.event
        detail = (
            (program_name(event.process), event.event_type, event.user or event.actor, event.source_ip)
            if alert.is_serious
            else ()
        )
        # One rule has different titles for a program that ran and one that was only present.
        place = alert.matches[0].rule_id, alert.matches[0].title, alert.host
        step = open_steps.get((place, detail))
        if place in latest and _repeats(latest[place][-1], alert):
            step = latest[place]
        elif not step or (alert.start and step[-1].end and alert.start - step[-1].end > _SAME_STEP):
            steps.append(step := [])
            open_steps[place, detail] = step
        step.append(alert)
        latest[place] = step
    return steps


def _repeats(earlier: Alert, later: Alert) -> bool:
    """Return whether two alerts are one action, as two logs recorded it, or as a shell and then its child ran it."""
    if not (earlier.end and later.start and later.start - earlier.end <= _SAME_ACTION):
        return False
    first, second = earlier.event, later.event
    if {first.action, second.action} in ({"program_ran"}, {"program_ran", "process_start"}):
        return program_name(first.process) == program_name(second.process)
    if first.command and second.command:
        shorter, longer = sorted((first.command.casefold(), second.command.casefold()), key=len)
        return (shorter.partition(" ")[2].strip() or shorter) in longer
    return bool(first.process and first.target) and all(
        program_name(getattr(first, name)) == program_name(getattr(second, name)) for name in ("process", "target")
    )


def _step(incident: str, number: int, alerts: list[Alert]) -> IncidentStep:
    first, event = alerts[0], alerts[0].event
    rule, *others = {match.rule_id: match for alert in alerts for match in alert.matches}.values()
    repeats = {row.ref: row.repeats for alert in alerts for row in alert.rows}
    return IncidentStep(
        incident=incident,
        step=number,
        start=stamp(first.start),
        end=stamp(max(filter(None, (alert.end for alert in alerts)), default=None)),
        level=rule.level,
        title=rule.title,
        rule_id=rule.rule_id,
        author=rule.author,
        link=rule.link,
        techniques=_distinct(each for match in (rule, *others) for each in match.techniques),
        tactics=rule.tactics,
        host=first.host,
        user=event.user or event.actor,
        actor=event.actor if event.user not in (None, event.actor) else None,
        source_ip=event.source_ip,
        dest_ip=event.dest_ip,
        process=event.process,
        action=event.action,
        outcome=event.outcome,
        events=sum(repeats.values()),
        summary=first.shown.summary,
        ref=first.shown.ref,
        joined=None,
        other_rules=tuple(MatchedRule(each.rule_id, each.title, each.level, each.author, each.link) for each in others),
        refs=tuple(repeats),
        origin=first.origin if first.origin != first.host else None,
        context=tuple(each for alert in alerts for each in alert.context),
    )


def _joins(steps: Sequence[list[Alert]], links_of: dict[Alert, list[AlertLink]]) -> dict[int, StepLink]:
    """Return the link of each step but the first, by its number. Following the links from any step leads to the first.

    Each step takes its strongest link to the steps that are joined already, which are mostly the earlier ones.
    """
    numbers = {alert: number for number, alerts in enumerate(steps, 1) for alert in alerts}
    joins: dict[int, StepLink] = {}
    # The links from steps that are joined to those that may not be, the earliest step and its strongest link first.
    # A link by time alone is the last resort.
    waiting: list[tuple[bool, int, int, int, int, str]] = [(False, 1, 0, 0, 0, "")]
    while waiting:
        only_time, number, _, _, other, reason = heappop(waiting)
        if number in joins:
            continue
        joins[number] = StepLink(other, reason, only_time)
        for alert in steps[number - 1]:
            for link in links_of.get(alert, ()):
                kind, leads_on = link.kind, link.earlier is alert
                if (far := numbers[link.later if leads_on else link.earlier]) not in joins:
                    reason = (kind.reason if leads_on else kind.reason_from_earlier).replace("{}", link.shown)
                    heappush(waiting, (kind.only_time, far, kind.position, abs(far - number), number, reason))
    del joins[1]
    return joins


def _title(incident: Incident) -> str:
    """Return the worst step's title, with where it happened and how far the incident goes."""
    by_level = sorted(incident.steps, key=lambda step: -LEVELS.index(step.level))
    worst, tactics = by_level[0], [tactic.replace("-", " ") for tactic in incident.tactics]
    hosts = _distinct(step.host for step in by_level if step.host in incident.hosts)
    if hosts:
        place = f" on {_listed(hosts)}"
    else:
        place = f" ({worst.user})" if worst.user else f" from {worst.source_ip}" if worst.source_ip else ""
    if len(tactics) > 2:
        furthest = next((goal for goal in _GOALS if goal in tactics[1:]), tactics[-1])
        return f"From {tactics[0]} to {furthest}{place}: {worst.title}"
    others = [tactic for tactic in tactics if tactic.replace(" ", "-") not in worst.tactics[:1]]
    return f"{worst.title}{place}" + (f", with {_listed(others)}" if others else "")


def _listed(names: Sequence[str]) -> str:
    *first, last = names if len(names) <= _NAMES_IN_A_TITLE else [*names[: _NAMES_IN_A_TITLE - 1], "others"]
    return f"{', '.join(first)} and {last}" if first else last


def _distinct(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))[:_NAMES_LISTED]
