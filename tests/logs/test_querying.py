"""A query is one SELECT that changes nothing and reads no other file. The parsed form is only a cache."""

import asyncio
import hashlib
import json

import pytest

from casework.records.updates import CallProgress
from tests.conftest import LOG
from tests.support.case_driver import until

pytestmark = pytest.mark.slow

slow = pytest.mark.slow

COUNT = "SELECT count(*) FROM log"


def parsed(desk):
    return sorted((desk.case.folder / "cache/logs").glob("*/0.0.parquet"))


def loads(desk):
    steps = (event for event in desk.events if isinstance(event, CallProgress))
    return len({step.call for step in steps if step.progress.text == "Reading the logs"})


async def test_a_query_gives_json_lines_and_records_what_it_read_and_assumed(logs, desk, log):
    await desk.attach(log)

    rows = await logs.objects(
        "auth.log", "SELECT user, sum(repeats) n FROM log WHERE outcome = 'failure' GROUP BY 1 ORDER BY 1;"
    )

    assert rows == [{"user": "admin", "n": 2}, {"user": "deploy", "n": 1}]
    assert [read.sha256 for read in logs.call.reads] == [hashlib.sha256(LOG.encode()).hexdigest()]
    assert logs.call.counts == (2, 5) and "has no year" in logs.call.summary and "taken as UTC" in logs.call.summary
    assert await logs.rows("auth.log", "FROM log WHERE false") == [] and logs.call.status == "empty"
    assert "from 5 records" in logs.call.summary and loads(desk) == 1


async def test_nothing_but_one_select_of_the_tables_runs(logs, desk, log, work):
    (work / "secret.csv").write_text("a\nhidden\n")
    await logs.rows(log, COUNT)
    (database,) = parsed(desk)
    before, secret, out = database.read_bytes(), work / "secret.csv", work / "out"

    for sql in (
        "DELETE FROM log",
        "SELECT 1; SELECT 2",
        "CREATE TEMP VIEW log AS SELECT 1",
        "SET enable_external_access = true",
        "INSTALL httpfs",
        "PRAGMA database_list",
        f"COPY log TO '{out}'",
        f"COPY log TO '{database}'",
        f"ATTACH '{out}'",
        f"FROM '{secret}'",
        f"FROM read_text('{secret}')",
        f"FROM read_blob('{database}')",
        f"SELECT (FROM query('FROM read_text(''{secret}'')') LIMIT 1)",
        f"FROM enable_logging(storage = 'file', storage_path = '{out}')",
        f"SELECT * FROM glob('{work}/*')",
        "WITH gone AS (DELETE FROM syslog RETURNING *) FROM gone",
    ):
        assert await logs.refusal(log, sql) and desk.output(logs.call) == b"", sql

    assert await logs.rows(log, COUNT) == [(5,)] and database.read_bytes() == before and not out.exists()


@slow
async def test_a_wrong_column_is_answered_with_the_right_ones(logs, log):
    assert "The table is log, with the columns record, timestamp, host" in await logs.refusal(log, "SELECT ip FROM log")


@slow
async def test_every_kind_of_value_comes_out_as_json(logs, log):
    sql = "SELECT 1 a, 2 a, 1.50 b, 'nan'::DOUBLE c, [1] d, {e: true} e, "
    sql += "'2026-03-09 07:00+01'::TIMESTAMPTZ f, INTERVAL 1 DAY g"
    assert await logs.objects(log, sql) == [
        {"a": 1, "a_": 2, "b": 1.5, "c": None, "d": [1], "e": {"e": True}, "f": "2026-03-09T06:00:00Z", "g": "1 day"}
    ]


async def test_a_query_joins_the_cases_sources_and_no_other_file(logs, desk, log):
    await desk.attach(log)
    owners = logs.write("address,owner\n203.0.113.77,nobody known\n", "who's who.csv")
    sql = 'SELECT DISTINCT user, owner FROM log JOIN "who\'s who.csv" ON source_ip = address'

    await logs.refusal("auth.log", sql)
    await desk.attach(owners)
    assert await logs.rows("auth.log", sql) == [("deploy", "nobody known")]
    assert len(logs.call.reads) == len(logs.call.effects) == 2


@pytest.mark.parametrize(
    ("sql", "joined"),
    [
        ("SELECT 'ü' FROM log, /* the list */ 'syslog'", True),
        pytest.param('FROM log WHERE EXISTS (FROM ("syslog" a CROSS JOIN log b))', True, marks=slow),
        pytest.param('SELECT 1 AS syslog, "syslog" FROM log', False, marks=slow),
        pytest.param('FROM log -- JOIN "syslog"', False, marks=slow),
        ("FROM syslog", False),
    ],
)
async def test_a_source_is_read_only_where_its_quoted_name_is_a_table(logs, desk, log, sql, joined):
    await desk.attach(logs.write("a,b\n1,2\n", "syslog"))
    await logs.rows(log, sql)
    assert len(logs.call.reads) == len(logs.call.effects) == 1 + joined


async def test_a_file_of_keys_is_not_read_without_approval(desk, logs):
    logs.write("-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n", "keys/id_ed25519")
    assert [(await desk.call("logs__query", path=path, sql="FROM log")).status for path in ("keys", "keys/*")] == [
        "denied"
    ] * 2


@slow
async def test_the_cache_follows_the_bytes_and_is_made_again_when_damaged(logs, desk, log):
    assert await logs.rows(log, COUNT) == [(5,)]
    log.write_text(LOG * 2)
    assert await logs.rows(log, COUNT) == [(10,)] and "new version" in logs.call.summary

    for database in parsed(desk):
        database.write_bytes(b"broken")
    assert await logs.rows(log, COUNT) == [(10,)] and loads(desk) == 3


@slow
async def test_a_source_whose_copy_was_altered_is_refused(logs, desk, log):
    (source,) = await desk.attach(log)
    copy = desk.case.store.blobs.path(source.sha256)
    copy.chmod(0o600)
    copy.write_text(LOG.replace("Accepted", "Rejected"))
    assert "no longer has the hash" in await logs.refusal("auth.log")


@slow
async def test_calls_at_the_same_time_load_a_log_once(logs, desk, log):
    await desk.attach(log)
    calls = await asyncio.gather(*(desk.call("logs__query", path="auth.log", sql=COUNT) for _ in range(4)))
    assert [call.status for call in calls] == ["ok"] * 4 and loads(desk) == 1


@pytest.mark.parametrize(
    ("sql", "limit"),
    [
        ("SELECT " + "1 + " * 20_000 + "1", "limit of 50,000 characters"),
        pytest.param("FROM range(1000000000000)", "limit of 1,000,000 rows", marks=slow),
        pytest.param("SELECT list(range) FROM range(1000000000000)", "of memory", marks=slow),
        pytest.param("SELECT repeat('x', 1000000000 + record) FROM log", "of memory", marks=slow),
    ],
    ids=["length", "rows", "memory", "one value"],
)
async def test_a_query_past_a_limit_is_refused(logs, log, sql, limit):
    assert limit in await logs.refusal(log, sql)
    assert await logs.rows(log, COUNT) == [(5,)]


@slow
async def test_loading_does_not_count_against_the_time_limit_but_the_query_does(logs, desk):
    path = logs.write(LOG * 40_000)
    desk.limit(call_timeout=1)

    assert await logs.rows(path, COUNT) == [(200_000,)]
    endless = await desk.call("logs__query", path=path, sql="SELECT sum(hash(range)) FROM range(1000000000000)")
    assert endless.status == "timeout"


@slow
async def test_a_load_reports_progress_and_can_be_stopped(logs, desk):
    path = logs.write(LOG * 400_000)
    arguments = json.dumps({"path": str(path), "sql": COUNT})
    turn = asyncio.create_task(desk.ask(f"/call logs__query {arguments}"))
    await until(lambda: any(isinstance(e, CallProgress) and 0 < (e.progress.fraction or 0) < 1 for e in desk.events))

    await desk.case.stop(desk.conversation)

    assert (await turn).calls[0].status == "cancelled" and parsed(desk) == []
    await until(lambda: not list((desk.case.folder / "cache/logs").glob("*.work")))
