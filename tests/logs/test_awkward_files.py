"""Small logs, each with one trait of the files that analysts bring. cases.json has their right values."""

import json
from pathlib import Path

import pytest

from casework.workspace.incidents import CaseIncidents
from tests.support.case_driver import sample

FOLDER = Path(__file__).parents[1] / "fixtures" / "awkward-logs"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))
slow = pytest.mark.slow


def each_case(cases):
    return pytest.mark.parametrize("case", cases, ids=[case["file"] for case in cases])


@slow
@each_case(CASES)
def test_a_file_gives_its_right_values(events, case):
    events.add((FOLDER / case["file"]).read_bytes(), case["file"], **case.get("args", {}))

    rows, coverage = events.query("FROM events"), events.coverage

    assert len(rows) == case["records"]
    assert (coverage.first, coverage.last) == (case["first_utc"], case["last_utc"])
    assert [row for row in rows if row["parse_error"] or not row["timestamp"] or not row["summary"]] == []
    held = {row[column] for row in rows for column in ("user", "actor", "source_ip", "dest_ip", "host")}
    assert set(case["must_hold"]) <= held
    assert all(events.original(row["ref"]).strip() for row in (rows[0], rows[-1]))


@slow
async def test_points_that_may_mark_thousands_give_no_wrong_sum(logs):
    path = logs.write((FOLDER / "thousands-points.csv").read_bytes())
    assert await logs.rows(path, "SELECT Bytes FROM log LIMIT 1") == [("1.200",)]
    assert "could mark decimals or thousands" in logs.call.summary and await logs.refusal(
        path, "SELECT sum(Bytes) FROM log"
    )


@slow
@each_case([case for case in CASES if "triage_alarm" in case])
async def test_a_file_has_the_alarm_that_it_is_due(desk, logs, case):
    await desk.attach(logs.write((FOLDER / case["file"]).read_bytes(), case["file"]))
    options = "".join(f" {name}={value}" for name, value in case.get("args", {}).items())

    transcript = await desk.ask(f"/triage{options}")

    assert bool((await CaseIncidents(desk.case).latest()).incidents) == case["triage_alarm"]
    assert case.get("triage_must_say", "") in transcript.answer
    assert case.get("triage_must_not_say", "\0") not in transcript.answer
    assert [claim for claim in transcript.assessment.claims if claim.verdict.warns] == []


@slow
def test_one_query_gives_every_source_of_an_intrusion_in_time_order(events):
    events.add(sample("intrusions/meridian.tar.xz"))

    (counts,) = events.query(
        "SELECT count_if(format = 'windows') AS windows, count(*) = count(DISTINCT ref) AS unique_refs, "
        "count_if(summary IS NULL OR parse_error IS NOT NULL OR format IN ('text', 'json')) AS unread, "
        "count_if(timestamp::DATE != '2024-03-18') AS other_days FROM events"
    )
    assert counts == {"windows": 10_797, "unique_refs": True, "unread": 0, "other_days": 0}
    for row in events.query(
        "SELECT arg_max(ref, timestamp) AS ref, arg_max(raw, timestamp) AS raw FROM events GROUP BY format"
    ):
        assert row["raw"].split("\n")[0].strip().lower().encode() in events.original(row["ref"]).lower()
