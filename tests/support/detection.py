"""Run rules on a few events in this process, with no case and no worker.

    matches(OWN, [{"action": "login", "outcome": "failure", "source_ip": "203.0.113.5"}] * 10)
    matches(rule_text, [windows(1, Image=r"C:\\Windows\\System32\\whoami.exe")])

An event is a dict of columns of `events`, with `fields` as a dict. Its `ref` is S1:1, S1:2 and so on, and its time is
one second after the last, unless it has a `timestamp`, or `at`, which is in seconds from the start.
"""

import json
from datetime import datetime, timedelta
from functools import cache

import msgspec

from casework.detection.incidents.building import build_incidents
from casework.detection.library import _compiled
from casework.detection.matcher import match_events
from casework.detection.plan import LoadedRuleSet, RulePlan
from casework.detection.rule_files import read_rule_files
from casework.logs.events import COLUMNS
from casework.logs.index.connection import new_connection
from casework.records.detection import RuleSetInfo, RuleState
from casework.store.blobs import Blob
from casework.system.home import resource
from casework.system.workers import drain

# In place of a rule's text: all of Casework's own rules.
OWN = object()
START = datetime(2026, 3, 9, 6)  # noqa: DTZ001 (the column has no zone)
SYSMON = "Microsoft-Windows-Sysmon/Operational"


def windows(event_id, channel=SYSMON, columns=None, **fields):
    """A Windows event with these data fields. `columns` fills shared columns."""
    system = {"EventID": event_id, "Channel": channel}
    return {"format": "windows", "event_type": str(event_id), "fields": system | fields} | (columns or {})


def plan_of(*rule_sets):
    """Each set is the text of a rule file, or OWN."""
    return _plan_of(rule_sets)


def run(rules, events):
    """Return the matches and the report. `rules` is the text of a rule file, OWN or a plan."""
    plan = rules if isinstance(rules, RulePlan) else plan_of(rules)
    rows = [_row(number, event) for number, event in enumerate(events)]
    assert not (unknown := {name for row in rows for name in row} - COLUMNS.keys()), f"{unknown} are not columns"
    connection = _connection()
    connection.execute(
        "CREATE OR REPLACE TABLE events AS SELECT unnest(from_json($1, $2), max_depth := 2)",
        [json.dumps(rows, default=str), json.dumps([COLUMNS])],
    )
    found = []
    report = drain(match_events(plan, connection), lambda chunk: found.extend(chunk.matches))
    return found, report


def matches(rules, events):
    """Return the matches. It fails if a rule cannot be run."""
    plan = rules if isinstance(rules, RulePlan) else plan_of(rules)
    assert not plan.problems, plan.problems
    found, report = run(plan, events)
    assert not (failed := [each for each in report.statuses if each.state == RuleState.INVALID]), failed
    return found


def incidents(rules, events, dismissals=()):
    """Return the matches grouped into incidents, as `GroupedAlerts`. The hash of every source is "hash"."""
    output = msgspec.json.Encoder().encode_lines(matches(rules, events))
    return drain(build_incidents(Blob(len(output), output), dismissals, {"S1": "hash"}, _connection()), lambda _: None)


def _row(number, event):
    event = dict(event)
    time = START + timedelta(seconds=event.pop("at", number))
    usual = {"ref": f"S1:{number + 1}", "source": "test.log", "format": "json", "host": "host-1", "repeats": 1}
    return usual | {"timestamp": time, "fields": {}} | event


@cache
def _plan_of(rule_sets):
    def loaded(number, rules):
        files = read_rule_files(resource("rules")) if rules is OWN else {"rule.yml": rules.encode()}
        name = "casework" if rules is OWN else f"set-{number}"
        return LoadedRuleSet(RuleSetInfo(name, "", "", "", True, 0, "", ()), _compiled(files))

    return RulePlan([loaded(number, rules) for number, rules in enumerate(rule_sets, 1)])


@cache
def _connection():
    return new_connection()
