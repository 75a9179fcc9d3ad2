import json

import pytest

from casework.logs.index.connection import new_connection
from casework.logs.query import parse_tree
from casework.logs.sql import notes

ROWS = """
    SELECT 'S1:' || n AS ref, TIMESTAMP '2025-03-14 09:00:00' + to_minutes(n) AS timestamp, 'user' || n % 21 AS user,
        if(n < 5, 'success', 'failure') AS outcome, if(n = 7, 5, 1) AS repeats, if(n = 2, 'S2:1', NULL) AS duplicate_of,
        n AS dest_port, json_object('LogonType', n % 2) AS fields
    FROM range(105) AS numbers(n)
"""


@pytest.fixture(scope="module")
def notes_on():
    with new_connection() as connection:
        connection.execute(f"SET threads = 1; CREATE TABLE events AS {ROWS}")

        def run(sql):
            rows = connection.execute(sql).fetchall()
            nothing = not rows or (len(rows) == 1 and not all(rows[0]))
            return notes.query_notes(connection, parse_tree(connection, sql), len(rows), found_nothing=nothing)

        yield run


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("FROM events ORDER BY timestamp LIMIT 10", [("limit", 10, 105)]),
        ("SELECT DISTINCT user FROM events LIMIT 10", [("limit", 10, 21)]),
        ("SELECT user FROM events UNION SELECT 'x' LIMIT 30 OFFSET 20", [("limit", 2, 22)]),
        ("WITH a AS (FROM events), b AS (FROM a LIMIT 10) SELECT max(user) FROM b", [("limit", 10, 105)]),
        ("FROM events LIMIT 105", []),
        ("FROM events WHERE user = (SELECT user FROM events LIMIT 1)", []),
        ("SELECT count(*) FROM events WHERE outcome = 'failure'", [("count", 100, 104)]),
        ("SELECT user, sum(repeats) FROM events GROUP BY ALL", [("count", 109, 108)]),
        ("WITH a AS (FROM events) SELECT count(*) FILTER (outcome = 'success') FROM a", [("count", 5, 4)]),
        ("SELECT count(*) FROM events WHERE dest_port > 10", []),
        ("SELECT count(*), sum(repeats) FROM events WHERE duplicate_of IS NULL", []),
        ("SELECT count(DISTINCT user) FROM events", []),
        ("SELECT count(*) FROM events a JOIN events b USING (user) WHERE a.outcome = 'success'", [("join", 25, 5)]),
        ("SELECT 1 FROM (SELECT user FROM events) a, events b WHERE a.user = b.user", [("join", 525, 105)]),
        (
            "SELECT sum(u.n) FROM events JOIN (SELECT DISTINCT user, 1 n FROM events) u USING (user)",
            [("join", 105, 21)],
        ),
        ("FROM events JOIN (SELECT DISTINCT user FROM events) USING (user)", []),
        ("SELECT count(DISTINCT a.ref) FROM events a JOIN events b USING (user)", []),
        ("FROM events a JOIN events b ON a.user = b.ref", [("no_match", 0, None)]),
        ("SELECT user FROM events GROUP BY ALL HAVING max(repeats) > 9", [("no_match", 0, 21)]),
        ("FROM events a WHERE EXISTS (FROM events b WHERE b.ref = a.ref LIMIT 2)", []),
    ],
)
def test_a_note_is_given_only_where_it_changes_the_reading(notes_on, sql, expected):
    assert [(note.kind, note.given, note.actual) for note in notes_on(sql)] == expected


def test_a_count_on_the_wrong_year_gives_the_span_that_the_other_conditions_keep(notes_on):
    [note] = notes_on("SELECT count(*) FROM events WHERE year(timestamp) = 2024 AND outcome = 'success'")
    assert (note.kind, note.first, note.last) == ("outside_span", "2025-03-14T09:00:00Z", "2025-03-14T09:04:00Z")
    assert note.text.startswith("Condition 1 of 2 matched none of the 5 rows that the other conditions keep.")


@pytest.mark.parametrize(
    ("sql", "detail"),
    [
        ("FROM events WHERE dest_port > 3 AND outcome = 'failed'", '2 values: "failure" (100 rows), "success" (1 row)'),
        ("SELECT user AS who FROM events WHERE who = 'USER17'", '21 values, such as "user17" (5 rows)'),
        ("WITH a AS (FROM events WHERE dest_port > 500) FROM a WHERE user = 'x'", 'runs from "0" to "104"'),
        ("FROM events WHERE (fields->>'logontype') = '3'", 'always null. The nearest names of fields are "LogonType"'),
        ("SELECT count(*) FILTER (outcome = 'failed'), max(user) FROM events", '"failure" (100 rows)'),
        ("FROM events WHERE user ILIKE '%new account%'", "ILIKE '%new account%'"),
    ],
)
def test_an_empty_result_gives_what_occurs_apart_from_its_trusted_text(notes_on, sql, detail):
    [note] = notes_on(sql)
    assert detail in note.detail
    assert not {'"', "'"} & set(note.text)


def test_a_count_that_takes_too_long_still_says_that_there_may_be_more(notes_on, monkeypatch):
    monkeypatch.setattr(notes, "MOST_SECONDS", 0.01)
    [note] = notes_on("FROM range(1000000000000000) AS r(n) WHERE n % 2 = 0 LIMIT 3")
    assert (note.text, note.actual) == ("LIMIT kept 3 rows, and there may be more.", None)


@pytest.mark.slow
async def test_a_call_keeps_its_notes_and_its_output_stays_rows(logs):
    path = logs.write("name,n\nalice,1\nbob,2\n", "a.csv")
    assert await logs.rows(path, "SELECT name FROM log WHERE name = 'Alice'") == []
    assert "alice" in logs.call.notes[0].detail
    assert "alice" not in logs.call.summary.lower()
    await logs.rows(path, "SELECT name FROM log ORDER BY n LIMIT 1")
    assert "LIMIT kept 1 of 2 rows." in logs.call.summary
    assert json.loads(logs.desk.output(logs.call)) == {"name": "alice"}
