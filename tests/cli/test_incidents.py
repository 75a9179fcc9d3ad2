"""The commands `incidents` and `harmless`."""

import pytest

from tests.workflows.triaging import guessing, write

INCIDENT = {"id", "title", "level", "hosts", "users", "start", "end", "steps"}
STEP = {"title", "rule_id", "level", "techniques", "host", "start", "end", "refs"}


@pytest.fixture
def triaged(cli, work):
    assert cli("ask", "c", "/triage year=2026", "--attach", write(work, guessing())).status == 0
    return cli("incidents", "c", "--json").json


def test_a_case_that_was_never_triaged_is_not_said_to_have_no_incidents(cli, log):
    cli("attach", "c", log)

    result = cli("incidents", "c", "--json")

    assert (result.status, "has not been triaged" in result.json["error"]) == (2, True)


@pytest.mark.slow
def test_incidents_gives_steps_whose_refs_lead_to_the_original_records(cli, triaged, log):
    (incident,) = triaged
    assert incident.keys() >= INCIDENT and all(step.keys() >= STEP for step in incident["steps"])
    assert (incident["id"], incident["hosts"], incident["users"]) == ("I1", ["gate"], ["deploy"])
    assert (incident["start"], incident["end"]) == ("2026-03-09T06:20:00Z", "2026-03-09T06:20:12Z")
    refs = {ref for step in incident["steps"] for ref in step["refs"]}
    assert refs == {f"S1:{number}" for number in range(1, 14)}
    assert b"Accepted password for deploy" in cli("record", "c", "S1:13").out

    cli("attach", "c", log)
    text = cli("incidents", "c")
    assert incident["title"].encode() in text.out and "It did not cover 1 source: auth.log." in text.err


@pytest.mark.slow
def test_a_later_triage_leaves_out_what_was_marked_harmless_until_the_mark_is_withdrawn(cli, triaged):
    def again():
        return cli("ask", "c", "/triage").out, cli("incidents", "c", "--json").json

    steps = triaged[0]["steps"]
    rules = {rule["rule_id"] for step in steps for rule in (step, *step["other_rules"])}
    assert cli("harmless", "c", steps[0]["rule_id"]).status == 2
    for rule in rules:
        marks = cli("harmless", "c", rule, "--reason", "A test of the lockout.", "--json").json
    assert {(mark["rule_id"], mark["reason"]) for mark in marks} == {(each, "A test of the lockout.") for each in rules}

    summary, left = again()
    assert b"Left out as marked harmless" in summary and left == []
    assert b"does not show that nothing happened" in cli("incidents", "c").out

    for mark in marks:
        assert cli("harmless", "c", "--withdraw", mark["id"]).status == 0
    assert again()[1] == triaged and cli("verify", "c").status == 0
