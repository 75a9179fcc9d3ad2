"""A query says in full only the assumptions that its rows are known to depend on, and hides none."""

import pytest

from tests.workflows.triaging import guessing, write


@pytest.mark.slow
async def test_assumptions_are_summed_up_unless_they_bear_on_the_rows(desk, work):
    await desk.attach(write(work, guessing(), "auth.log"))
    await desk.attach(write(work, '{"time": "2026-03-09T06:00:00Z", "note": "exact"}\n', "app.jsonl"))
    brief = "notes on 1 file (time zone and year assumed)"
    for sql, told in [
        ("SELECT ref FROM events WHERE source = 'app.jsonl'", f"{brief}, to which no ref here points."),
        ("SELECT min(timestamp) FROM events", f"{brief}."),
        ("SELECT summary, ref FROM events", "Times with no zone are taken as UTC"),
        ("SELECT ref FROM events WHERE timestamp < '2001-01-01'", "The log has no year"),
        ("SELECT count(*) FROM events WHERE timestamp < '2001-01-01'", "The log has no year"),
    ]:
        summary = (await desk.call("logs__query", sql=sql)).summary
        assert (told in summary, "correct it with" in summary) == (True, brief not in told), summary
