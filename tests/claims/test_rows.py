"""Mistakes that are made of true values get a warning, and their corrected forms do not."""

import json

import pytest

from casework.records.calls import CallStatus
from casework.records.query_notes import QueryNote, QueryNoteKind
from tests.claims.scene import Remembered, verdicts


def at(clock):
    return f"2025-03-14T{clock}Z"


def rows(columns, *values):
    return [dict(zip(columns.split(), each, strict=True)) for each in values]


LOGINS = rows(
    "timestamp host user source_ip outcome",
    (at("09:10:11"), "ws-1.corp.example", "CORP\\ana", "10.0.0.1", "success"),
    (at("09:20:21"), "ws-1.corp.example", "CORP\\ben", "10.0.0.2", "failure"),
    (at("09:31:33"), "dc-1.corp.example", "CORP\\ana", "10.0.0.3", "success"),
)
FAILURES = rows("source_ip n users", ("10.0.0.2", 86, 4), ("10.0.0.7", 31, 9), ("10.0.0.8", 12, 1))
ACTIONS = rows("action n", ("login", 310), ("add_user", 27), ("process_start", 58))
PROCESSES = rows("parent process", ("C:\\Office\\winword.exe", "C:\\Windows\\cmd.exe"))
MAIL = {"from": "a@one.example", "reply_to": "b@two.example", "spf": "fail", "links": ["https://one.example/x"]}


@pytest.fixture(scope="module")
def case():
    span = QueryNote(QueryNoteKind.OUTSIDE_SPAN, "", first=at("09:10:11"), last=at("09:31:33"))
    detail = """No match: (user = 'eve'). In those rows, user has 1 value: "Eve" (3 rows)."""
    spelling = QueryNote(QueryNoteKind.NO_MATCH, "", detail=detail)
    return (
        Remembered()
        .query("SELECT * FROM events WHERE action = 'login'", LOGINS)
        .query("SELECT * FROM x WHERE outcome = 'failure' LIMIT 3", FAILURES, QueryNote(QueryNoteKind.LIMIT, "", 3, 40))
        .query("SELECT action, count(*) n FROM events GROUP BY 1", ACTIONS)
        .query("SELECT * FROM events WHERE action = 'sudo' AND timestamp < '2019-12-31'", [], span)
        .query("SELECT parent, process FROM events", PROCESSES)
        .add("mail__read", {}, json.dumps(MAIL, indent=0) + "\n")
        .query("SELECT count(*) n FROM a JOIN b USING (c)", [{"n": 930}], QueryNote(QueryNoteKind.JOIN, "", 930, 310))
        .query("SELECT * FROM events WHERE user = 'eve'", [], spelling)
    )


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("ben connected from 10.0.0.3 [E1].", "ana connected from 10.0.0.3 [E1]."),
        ("ana reached dc-1 at 09:10:11 [E1].", "ana reached dc-1 at 09:31:33 [E1]."),
        ("10.0.0.7 failed 86 times [E2].", "10.0.0.7 failed 31 times [E2]."),
        ("[E2]\n\n| IP | Failures |\n|-|-|\n| 10.0.0.7 | 12 |", "[E2]\n\n| IP | Failures |\n|-|-|\n| 10.0.0.7 | 31 |"),
        ("10.0.0.2 tried 86 accounts [E2].", "10.0.0.2 tried 4 accounts [E2]."),
        ("10.0.0.7 made 129 attempts [E2].", "The top three made 129 attempts [E2]."),
        ("There were 58 account creations [E3].", "There were 27 account creations [E3]."),
        ("cmd.exe spawned winword.exe [E5].", "winword.exe spawned cmd.exe [E5]."),
        ("The Reply-To is a@one.example [E6].", "The Reply-To is b@two.example [E6]."),
        ("The mail passed SPF [E6].", "The mail failed SPF [E6]."),
        ("The mail has no links [E6].", "The mail has no attachments [E6]."),
        ("ben logged in at 09:20:21 [E1].", "ben tried to log in at 09:20:21 [E1]."),
        ("10.0.0.2 had 86 successful logins [E2].", "10.0.0.2 had 86 failed logins [E2]."),
        ("Failures came from 3 addresses [E2].", "Failures came from 40 addresses [E2]."),
        ("10.0.0.3 never failed [E2].", "10.0.0.3 is not among the top three [E2]."),
        ("There were 930 logins [E7].", "There were 310 logins [E3]."),
        ("Nobody used sudo [E4].", "Nobody used sudo in 2019 [E4]."),
        ("That account did nothing [E8].", "I searched for that account, and found nothing [E8]."),
        ("No new accounts were created.", "No accounts were deleted [E3]."),
        ("ana never logged in [E1].", "ben never logged in [E1]."),
        ("ana first logged in at 09:31:33 [E1].", "ana last logged in at 09:31:33 [E1]."),
        ("The first login came from 10.0.0.3 [E1].", "The first login to dc-1 came from 10.0.0.3 [E1]."),
        ("10.0.0.7 had the most failures [E2].", "10.0.0.7 tried the most accounts [E2]."),
        ("dc-1 was reached before ws-1 [E1].", "dc-1 was reached after ws-1 [E1]."),
    ],
)
def test_a_mistake_made_of_true_values_is_warned_of_and_its_correction_is_not(case, wrong, right):
    assert case.warned(wrong)
    assert case.warned(right) == []


@pytest.mark.parametrize(
    "text",
    [
        "ana and ben connected from 10.0.0.1 and 10.0.0.2 [E1].",
        "ana came from 10.0.0.1, and then ben tried from 10.0.0.2 [E1].",
        "10.0.0.2 (86) and 10.0.0.7 (31) lead [E2].",
        "10.0.0.8 made 12 attempts [E2]. No login succeeded.",
        "The first suspicious login was at 09:31:33 [E1].",
        "ana reached dc-1 at about 09:30 [E1].",
        "**Next:** disable ben and block 10.0.0.3.",
    ],
)
def test_a_sentence_that_the_rows_may_bear_out_is_left_alone(case, text):
    assert case.warned(text) == []


def test_a_warning_names_the_row_that_it_rests_on(case):
    (swapped,), (denied,) = (case.check(x).warnings for x in ("10.0.0.7 failed 12 times [E2].", "ben never failed."))
    assert (swapped.value, swapped.verdict, swapped.evidence, swapped.line) == ("12", "separate", ("E2",), 3)
    assert (denied.value, denied.kind, denied.evidence, denied.line) == ("ben never failed", "statement", ("E1",), 2)


@pytest.mark.parametrize(
    ("wanted", "events", "verdict"),
    [("10.9.9.9", 3, "supported"), ("10.9.9.9", 0, "unsupported"), (["10.9.9.9", "10.0.0.1"], 3, "unsupported")],
)
def test_a_measure_supports_a_value_of_its_filter_only_if_that_value_matched(wanted, events, verdict):
    fact = {"value": events, "sentence": f"{'Logins ' * 400}from {wanted} in auth.log.", "events": events, "filter": {}}
    measured = Remembered(
        "events__measure",
        {"measure": "count", "where": {"source_ip": wanted}},
        [fact, *[{"ref": "S1:4", "user": "ana"}] * events],
        status=CallStatus.OK if events else CallStatus.EMPTY,
    )
    measured.add("evidence__read", {"id": "E1"}, [fact], origin="E1")
    assert verdicts(measured.check("10.9.9.9 connected [E1].")) == {"10.9.9.9": verdict}
    assert bool(measured.warned("10.9.9.9 connected [E2].")) == (verdict == "unsupported")
