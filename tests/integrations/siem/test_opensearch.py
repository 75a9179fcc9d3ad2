"""The SIEM's tools against a real OpenSearch."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from casework.records.settings import SiemSettings
from tests.support.case_driver import casework, posix_only
from tests.support.opensearch import running
from tests.support.scripted_model import call, says

pytestmark = [pytest.mark.servers, posix_only, pytest.mark.timeout(240)]

BEGAN = datetime(2026, 3, 30, tzinfo=UTC)
# Ten share each minute, so that paging has ties to get right.
EVENTS = [
    {
        "@timestamp": (BEGAN + timedelta(minutes=number // 10)).isoformat(),
        "n": number,
        "user": {"name": f"user{number % 7}"} if number % 100 else {},
        "source": {"ip": f"198.51.100.{number % 200}"},
        "outcome": "success" if number % 50 == 0 else "failure",
    }
    for number in range(25_000)
]
SECRET = "salary-of-the-director"
SLOW_FIELD = "long x = 0; for (int i = 0; i < 900000; i++) { x += i % 7 } emit(x + doc['n'].value)"


@pytest.fixture(scope="module")
def cluster():
    with running() as client:

        def index(name, documents, shards=1, **mappings):
            settings = {"number_of_shards": shards, "number_of_replicas": 0}
            client.put(f"/{name}", json={"settings": settings, "mappings": mappings}).raise_for_status()
            add(name, documents)

        def add(name, documents):
            lines = "".join(f'{{"create": {{}}}}\n{json.dumps(each, indent=None)}\n' for each in documents)
            sent = client.post(f"/{name}/_bulk?refresh", content=lines, headers={"Content-Type": "application/json"})
            assert not sent.json()["errors"]

        index("logs-auth", EVENTS, 3, properties={"source": {"properties": {"ip": {"type": "ip"}}}})
        index("hr", [{"@timestamp": BEGAN.isoformat(), "note": SECRET}])
        index("mixed-numbers", [{"@timestamp": BEGAN.isoformat(), "code": 7}])
        index("mixed-words", [{"@timestamp": BEGAN.isoformat(), "code": "seven"}])
        index("mixed-undated", [{"code": "seven"}])
        index("slow", EVENTS[:3000], derived={"hard": {"type": "long", "script": {"source": SLOW_FIELD}}})
        client.put("/_index_template/flows", json={"index_patterns": ["flows"], "data_stream": {}}).raise_for_status()
        add("flows", EVENTS[:3])
        for name in ("audit-old", ".internal.alerts-default-000001", ".own-users"):
            index(name, [{"@timestamp": BEGAN.isoformat(), "marker": "tagged"}])
            client.put(f"/{name}/_settings", json={"index.hidden": True}).raise_for_status()
        index("audit-new", [{"@timestamp": BEGAN.isoformat(), "marker": "tagged"}])
        hidden_alias = {"index": ".internal.alerts-default-000001", "alias": ".alerts-default", "is_hidden": True}
        client.post("/_aliases", json={"actions": [{"add": hidden_alias}]}).raise_for_status()
        for alias, target in (("logs-everything", "logs-auth,hr"), ("logs-current", "logs-auth"), ("people", "hr")):
            client.put(f"/{target}/_alias/{alias}").raise_for_status()
        yield client


@pytest.fixture
def allow(desk, cluster):
    def allowing(*indices, **more):
        desk.workspace.preferences.update(
            siem=SiemSettings(on=True, address=str(cluster.base_url), indices=indices, **more)
        )

    allowing("logs-*")
    return allowing


def rows(desk, record):
    assert record.status.succeeded, record.error
    return [json.loads(line) for line in desk.output(record).splitlines()]


async def test_indices_and_fields_are_listed_without_asking(desk, allow):
    allow("logs-*", "flows", "not-made-yet")

    indices, fields = await desk.call("siem__indices"), await desk.call("siem__fields", index="logs-auth")

    kinds = {row["name"]: row["kind"] for row in rows(desk, indices)}
    assert kinds == {"flows": "data stream", "logs-auth": "index", "logs-current": "alias"}
    types = {row["field"]: row["type"] for row in rows(desk, fields)}
    assert types.items() >= {"source.ip": "ip", "@timestamp": "date", "user.name.keyword": "keyword"}.items()
    assert not {"_id", "source"} & types.keys()
    assert (indices.policy.rule, desk.person.requests) == ("own_system", [])
    assert len(rows(desk, await desk.call("siem__search", query="*", index="flows"))) == 3


async def test_a_search_gives_whole_documents_within_its_time_range(desk, allow):
    record = await desk.call(
        "siem__search",
        query='outcome:success source.ip:"198.51.100.0/25"',
        start="2026-03-30T02:00:00+02:00",
        end="2026-03-30 00:30",
        oldest_first=True,
    )

    found = [{name: value for name, value in row.items() if name[0] != "_"} for row in rows(desk, record)]
    assert found == [EVENTS[number] for number in (0, 50, 100, 200, 250)]
    assert (record.summary.split(". ")[0], record.partial) == ("5 matching documents, oldest first", False)


async def test_a_word_with_no_field_is_looked_for_in_all(desk, allow):
    record = await desk.call("siem__count", query="198.51.100.50 success NOT n:>=1000")

    assert (rows(desk, record), record.partial) == ([{"count": 5}], False)


async def test_paging_goes_past_10000_hits_and_gives_each_once(desk, allow, cluster):
    record = await desk.call("siem__search", query="*", limit=100_000, fields="n, @timestamp")

    found = rows(desk, record)
    assert sorted(row["n"] for row in found) == list(range(25_000))
    assert [row["@timestamp"] for row in found] == [each["@timestamp"] for each in reversed(EVENTS)]
    assert (record.partial, record.counts[0]) == (False, 25_000)
    (node,) = cluster.get("/_nodes/stats/indices/search").json()["nodes"].values()
    assert node["indices"]["search"]["open_contexts"] == 0
    for skip in (15, 995, 12_345):
        page = await desk.call("siem__search", query="*", skip=skip, limit=13, fields="n, @timestamp")
        assert rows(desk, page) == found[skip : skip + 13]
        assert page.partial and f"from skip {skip + 13}" in page.summary


async def test_counts_equal_those_made_here(desk, allow):
    by_user = await desk.call("siem__count", by="user.name")
    per_day = await desk.call("siem__count", per="day", query="outcome:failure")
    in_all = await desk.call("siem__count")

    assert {row["user.name"]: row["count"] for row in rows(desk, by_user)} == Counter(
        each["user"].get("name") for each in EVENTS
    )
    assert rows(desk, by_user)[-1]["first"] == "2026-03-30T00:00:00.000Z"
    assert {row["day"][:10]: row["count"] for row in rows(desk, per_day)} == Counter(
        each["@timestamp"][:10] for each in EVENTS if each["outcome"] == "failure"
    )
    assert rows(desk, in_all) == [{"count": 25_000}]
    assert not (by_user.partial or per_day.partial or in_all.partial)


async def test_groups_that_leave_documents_out_are_partial(desk, allow):
    record = await desk.call("siem__count", by="source.ip", limit=5)

    left_out = 25_000 - sum(row["count"] for row in rows(desk, record))
    assert record.partial and f"leave out {left_out:,} documents" in record.summary


async def test_nothing_reaches_an_index_that_is_not_allowed(desk, allow):
    attempts = [
        await desk.call("siem__search", query=query, index=index, limit=5)
        for index in ("", "*", "logs-*", "logs-e*", "logs-everything", "people", "hr", "logs-auth,hr")
        for query in (f'"{SECRET}"', "_index:hr")
    ]
    attempts += [await desk.call("siem__fields"), counted := await desk.call("siem__count", by="_index")]

    assert [each.status for each in attempts[:16:2]] == ["empty"] * 3 + ["error"] * 2 + ["denied"] * 3
    assert not any(b"note" in desk.output(each) for each in attempts if each.size)
    assert [row["_index"] for row in rows(desk, counted)] == ["logs-auth"]
    assert "1 alias" in counted.summary
    allow("people")
    assert rows(desk, await desk.call("siem__search", query="*"))[0]["note"] == SECRET


async def test_a_failed_shard_and_an_index_with_no_time_are_partial(desk, allow):
    allow("mixed-*")

    failed = await desk.call("siem__search", query="code:seven")
    undated = await desk.call("siem__count", start="2026-01-01")

    assert len(rows(desk, failed)) == 2
    assert failed.partial and "1 of 3 shards failed" in failed.summary and "mixed-numbers" in failed.error
    assert undated.partial and "leaves out 1 index with no time field" in undated.summary


async def test_a_search_that_runs_out_of_time_is_partial(desk, allow):
    allow("slow", search_seconds=0.001)

    record = await desk.call("siem__count", query="hard:[1 TO *]")

    assert record.partial and "ran out of time" in record.summary


async def test_a_mistake_never_passes_for_a_search_that_found_nothing(desk, allow):
    syntax = await desk.call("siem__search", query="outcome:(failure")
    wildcard = await desk.call("siem__search", query="failure source.ip:198.51.*")
    field = await desk.call("siem__search", query="username:user1")
    group = await desk.call("siem__count", by="username")
    index = await desk.call("siem__count", index="logs-web")
    preferences = desk.workspace.preferences
    preferences.update(siem=replace(preferences.read().siem, time_field="when"))
    time = await desk.call("siem__count", start="now-1d/d")

    assert [each.status for each in (syntax, wildcard, group, index, time)] == ["error"] * 5
    assert "Failed to parse query" in syntax.error
    assert field.status == "empty" and "1 field that no index lists" in field.summary


async def test_a_model_s_answer_is_checked_against_a_count(desk, allow, model):
    model.script(call("siem__count", by="outcome"), says("There were 24,500 failures [E1:1] of 25,000 events [E1]."))

    transcript = await desk.ask("How many logins failed?")

    assert [claim.verdict for claim in transcript.assessment.claims] == ["supported", "supported"]


def test_the_command_line_sets_it_up_and_searches(cluster):
    assert casework("setup", "siem", "--address", cluster.base_url, "--index", "logs-*").returncode == 0

    result = casework("call", "case", "siem__count", '{"query": "n:<10"}')

    assert (result.returncode, json.loads(result.stdout)) == (0, {"count": 10})


@pytest.mark.parametrize(
    ("allowed", "searched"),
    [
        (["audit-*"], {"audit-new", "audit-old"}),
        (["audit-old", "logs-auth"], {"audit-old"}),
        ([".alerts-default"], {".internal.alerts-default-000001"}),
        ([".alerts-*", ".internal.alerts-*"], {".internal.alerts-default-000001"}),
        (["*"], {"audit-new", "audit-old"}),
        (["*-new", "audit-o*", ".alerts-default"], {"audit-new", "audit-old", ".internal.alerts-default-000001"}),
    ],
)
async def test_hidden_indices_are_searched_but_the_cluster_s_own_only_by_their_dot(desk, allow, allowed, searched):
    allow(*allowed)

    record = await desk.call("siem__search", query="marker:tagged")

    assert {row["_index"] for row in rows(desk, record)} == searched


def test_hits_are_queried_by_evidence_id_and_join_a_local_log_as_a_source(cluster, home, tmp_path):
    def run(*arguments):
        result = casework(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def query(**arguments):
        return [json.loads(line) for line in run("call", "case", "logs__query", json.dumps(arguments)).splitlines()]

    (log := tmp_path / "auth.log").write_text(
        "2026-03-30T01:00:00+00:00 web1 sshd[7]: Accepted password for deploy from 198.51.100.3 port 50100 ssh2\n"
    )
    run("setup", "siem", "--address", cluster.base_url, "--index", "logs-*")
    run("call", "case", "siem__search", '{"query": "n:<10", "index": "logs-auth"}')

    by_id = query(path="E1", sql="SELECT timestamp, user, source_ip, outcome FROM log WHERE n = 3")
    run("attach", "case", "E1")
    run("attach", "case", log)
    joined = query(
        sql="SELECT hit.user AS tried, hit.outcome, login.user, login.host FROM events hit JOIN events login "
        "USING (source_ip) WHERE hit.format = 'elastic' AND login.format = 'syslog'"
    )

    assert by_id == [
        {"timestamp": "2026-03-30T00:00:00Z", "user": "user3", "source_ip": "198.51.100.3", "outcome": "failure"}
    ]
    assert joined == [{"tried": "user3", "outcome": "failure", "user": "deploy", "host": "web1"}]
