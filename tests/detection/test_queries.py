"""Rules that are SQL give matches like any other's, and only Casework's own set can have them."""

import json

import pytest

from casework.detection import matcher
from casework.detection.library import _compiled
from casework.detection.plan import LoadedRuleSet, RulePlan
from casework.records.detection import OWN_RULES, RuleSetInfo, RuleState
from tests.support.detection import OWN, incidents, matches, run

LOGINS = [{"action": "login", "user": user} for user in ("pat", "sam", "pat", "pat")]
BY_USER = 'SELECT record, "user", 1 AS "#hidden", count(*) OVER (PARTITION BY "user") AS count FROM timed_events'


def plan(*queries, name=OWN_RULES):
    rules = [{"title": "Test", "casework_query": {"actions": ["login"], "sql": sql}} for sql in queries]
    files = {f"{number}.yml": json.dumps(rule).encode() for number, rule in enumerate(rules)}
    return RulePlan([LoadedRuleSet(RuleSetInfo(name, "", "", "", True, 0, "", ()), _compiled(files))])


def test_rows_that_agree_are_one_match_and_duplicates_are_left_out():
    found = matches(plan(BY_USER), [*LOGINS, LOGINS[0] | {"duplicate_of": "S1:1"}])
    assert [(match.ref, match.refs, match.count, match.group, match.end) for match in found] == [
        ("S1:1", ("S1:1", "S1:3", "S1:4"), 3, {"user": "pat"}, "2026-03-09T06:00:03Z"),
        ("S1:2", ("S1:2",), 1, {"user": "sam"}, "2026-03-09T06:00:01Z"),
    ]


def test_a_long_match_keeps_its_first_records_and_its_last(monkeypatch):
    monkeypatch.setattr(matcher, "_MOST_REFS", 2)
    assert matches(plan(BY_USER), LOGINS)[0].refs == ("S1:1", "S1:4")


@pytest.mark.parametrize("name", ["analyst", "sigmahq", "imported"])
def test_no_other_set_can_hold_sql(name):
    found, report = run(plan(BY_USER, name=name), LOGINS)
    assert found == []
    assert [(each.state, each.reason) for each in report.statuses] == [
        (RuleState.INVALID, "Only Casework's own rules can hold SQL.")
    ]


def test_a_query_that_fails_is_reported_and_the_others_run():
    found, report = run(plan("SELECT missing FROM timed_events", BY_USER), LOGINS)
    assert (len(found), [each.state for each in report.statuses]) == (2, [RuleState.INVALID, RuleState.RAN])


def test_a_query_whose_events_are_not_logged_does_not_count_as_run():
    (status,) = run(plan(BY_USER), [{"action": "logout"}])[1].statuses
    assert (status.state, status.reason) == (RuleState.NOT_LOGGED, "The sources hold no login events.")


def test_events_with_no_time_are_counted_and_still_seen_where_time_does_not_matter():
    attack = {"action": "http_request", "target": "/?f=../../etc/passwd", "fields": {"status": 200}}
    found, report = run(OWN, [each | {"timestamp": None} for each in (attack, LOGINS[0], {"action": "logout"})])
    assert [(match.techniques, match.timestamp) for match in found] == [(("T1190",), None)]
    assert report.untimed == 2


def test_a_spray_names_the_account_that_it_got_into_however_early():
    login = {"action": "login", "source_ip": "203.0.113.5"}
    tries = [login | {"user": f"u{n}", "outcome": "success" if n == 2 else "failure"} for n in range(13)]
    (incident,) = incidents(OWN, tries).incidents
    assert [step.user for step in incident.steps if step.level == "high"] == ["u2"]
