"""Counts and sequences of matches."""

import json

import pytest

from casework.records.detection import RuleState
from tests.support.detection import OWN, matches, plan_of, run, windows


def base(name, **selection):
    detection = {"s": selection, "condition": "s"}
    return {"title": name, "name": name, "logsource": {"product": "casework"}, "detection": detection}


def correlation(name, kind, rules, condition=None, group=("source_ip",), timespan="60s", **more):
    body = {"type": kind, "rules": rules, "group-by": list(group), "timespan": timespan, **more}
    return {"title": name, "name": name, "correlation": body | ({"condition": condition} if condition else {})}


def text(*documents):
    return "\n---\n".join(map(json.dumps, documents))


def failure(at, **more):
    return {"at": at, "outcome": "failure", "source_ip": "192.0.2.1", **more}


def success(at, **more):
    return failure(at, outcome="success", **more)


def bursts(rules, events):
    return [([int(ref[3:]) for ref in match.refs], match.count) for match in matches(rules, events)]


FAILED, WORKED = base("failed", outcome="failure"), base("worked", outcome="success")
THREE = correlation("three", "event_count", ["failed"], {"gte": 3})


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([0, 1], []),
        ([0, 30, 61], []),
        ([0, 30, 60], [([1, 2, 3], 3)]),
        ([0, 59, 100, 110], [([2, 3, 4], 3)]),
        ([110, 0, 100, 59], [([4, 3, 1], 3)]),
        (range(0, 200, 20), [(list(range(1, 11)), 10)]),
        ([0, 1, 2, 500, 1000, 1001, 1002], [([1, 2, 3], 3), ([5, 6, 7], 3)]),
    ],
)
def test_a_window_slides_and_one_burst_is_one_alert(times, expected):
    assert bursts(text(FAILED, THREE), [failure(at) for at in times]) == expected


def test_a_burst_gives_its_group_and_span():
    events = [failure(0), failure(1, source_ip="192.0.2.2"), failure(2), failure(3)]
    (match,) = matches(text(FAILED, THREE), events)
    assert (match.title, match.ref, match.group) == ("three", "S1:1", {"source_ip": "192.0.2.1"})
    assert (match.timestamp, match.end) == ("2026-03-09T06:00:00Z", "2026-03-09T06:00:03Z")


def test_a_count_adds_repeats_and_leaves_out_duplicates():
    assert bursts(text(FAILED, THREE), [failure(0), failure(1, repeats=5)]) == [([1, 2], 6)]
    assert not bursts(text(FAILED, THREE), [failure(0), failure(1), failure(1, duplicate_of="S1:2")])


def test_a_record_that_two_rules_match_is_counted_once():
    rules = text(FAILED, base("any", source_ip="*"), correlation("c", "event_count", ["failed", "any"], {"gt": 2}))
    assert not bursts(rules, [failure(0), failure(1)])
    assert bursts(rules, [failure(0), failure(1), success(2)]) == [([1, 2, 3], 3)]


def test_events_without_the_group_s_field_are_not_one_group_but_a_file_stands_for_its_host():
    assert not bursts(text(FAILED, THREE), [failure(at, source_ip=None) for at in range(3)])
    by_host = text(FAILED, correlation("c", "event_count", ["failed"], {"gte": 2}, ["host"]))
    assert bursts(by_host, [failure(0, host=None, source=name) for name in "aba"]) == [([1, 3], 2)]


def test_events_without_a_time_are_reported():
    found, report = run(text(FAILED, THREE), [failure(0, timestamp=None)] * 3)
    assert (found, report.untimed) == ([], 3)


def test_distinct_values_are_counted_without_their_case():
    rules = text(FAILED, correlation("c", "value_count", ["failed"], {"gte": 3, "field": "user"}))
    assert not bursts(rules, [failure(0, user=user) for user in ("a", "A", "b", None)])
    assert not bursts(rules, [failure(0, user="a"), failure(50, user="b"), failure(70, user="c")])
    assert bursts(rules, [failure(0, user=user) for user in "abac"]) == [([1, 2, 3, 4], 3)]


@pytest.mark.parametrize(
    ("kind", "condition", "expected"),
    [
        ("value_sum", {"gt": 89}, 90),
        ("value_sum", {"gt": 90}, None),
        ("value_avg", {"gte": 30}, 30),
        ("value_median", {"lt": 30}, 20),
        ("value_percentile", {"gte": 40, "percentile": 75}, 40),
        ("value_count", {"gte": 2, "lte": 3}, None),
        ("value_count", {"gte": 2, "lte": 4}, 4),
    ],
)
def test_values_are_measured(kind, condition, expected):
    rules = text(FAILED, correlation("c", kind, ["failed"], condition | {"field": "bytes"}))
    events = [failure(0, fields={"bytes": size}) for size in (10, "20", 60, "many")]
    assert [count for _, count in bursts(rules, events)] == ([expected] if expected else [])


def test_an_upper_limit_is_not_met_by_the_start_of_a_burst():
    rules = text(FAILED, correlation("c", "event_count", ["failed"], {"lt": 2}))
    assert bursts(rules, [failure(0), failure(1), failure(500)]) == [([3], 1)]


@pytest.mark.parametrize(
    ("events", "any_order", "ordered"),
    [
        ([failure(0), failure(5), success(10)], True, True),
        ([success(0), failure(10)], True, False),
        ([success(0), failure(0)], True, True),
        ([failure(0), success(61)], False, False),
        ([failure(0), success(1, source_ip="192.0.2.2")], False, False),
        ([failure(0), failure(1)], False, False),
    ],
)
def test_sequences(events, any_order, ordered):
    for kind, expected in (("temporal", any_order), ("temporal_ordered", ordered)):
        found = bursts(text(FAILED, WORKED, correlation("c", kind, ["failed", "worked"])), events)
        assert [len(refs) for refs, _ in found] == ([len(events)] if expected else [])


def test_a_whole_sequence_must_fit_the_timespan_and_one_record_is_one_step():
    rules = text(FAILED, WORKED, correlation("c", "temporal_ordered", ["failed", "worked", "failed"]))
    assert bursts(rules, [failure(0), success(20), failure(40)])
    assert not bursts(rules, [failure(0), success(40), failure(80)])
    assert not bursts(rules, [failure(0), success(0)])


def test_aliases_join_different_fields():
    aliases = {"address": {"failed": "source_ip", "worked": "dest_ip"}}
    rules = text(FAILED, WORKED, correlation("c", "temporal", ["failed", "worked"], group=["address"], aliases=aliases))
    assert not matches(rules, [failure(0), success(1, dest_ip="192.0.2.9")])
    (match,) = matches(rules, [failure(0), success(1, source_ip="192.0.2.9", dest_ip="192.0.2.1")])
    assert match.group == {"address": "192.0.2.1"}


@pytest.mark.parametrize(("at", "found"), [(5, False), (25, True), (1040, True), (1100, False)])
def test_a_sequence_can_follow_any_part_of_a_long_burst(at, found):
    rules = text(correlation("then", "temporal_ordered", ["three", "worked"]), FAILED, WORKED, THREE)
    events = [*map(failure, range(0, 1001, 10)), success(at)]
    assert [(match.title, len(match.refs)) for match in matches(rules, events)] == [("then", 102)] * found


def test_bursts_can_be_counted_by_a_field_that_their_own_rule_does_not_name():
    rules = text(FAILED, THREE, correlation("c", "event_count", ["three"], {"gte": 2}, ["user"], "1h"))
    first = [failure(at, user="a") for at in range(9)]
    assert not bursts(rules, first)
    second = [failure(900, user="a", source_ip="192.0.2.7")] * 3
    assert bursts(rules, first + second) == [(list(range(1, 13)), 2)]


def test_a_correlated_rule_raises_alerts_only_with_generate():
    generating = correlation("c", "event_count", ["failed"], {"gte": 9}, generate=True)
    assert not matches(text(FAILED, THREE), [failure(0)])
    assert [match.title for match in matches(text(FAILED, generating, THREE), [failure(0)])] == ["failed"]


def test_a_missing_rule_or_a_cycle_stops_only_the_rules_that_depend_on_it():
    broken = [correlation(name, "temporal", [other, "failed"]) for name, other in ("ab", "ba", "cx")]
    found, report = run(plan_of(text(FAILED, THREE, *broken)), [failure(0)] * 3)
    assert [match.title for match in found] == ["three"]
    assert sorted(each.title for each in report.statuses if each.state is RuleState.INVALID) == ["a", "b", "c"]


def test_casework_s_own_rules_run():
    events = [*(failure(at, action="login", source_ip="10.0.0.8") for at in range(10)), windows(1102, "Security")]
    assert {"high", "medium"} <= {match.level for match in matches(OWN, events)}
