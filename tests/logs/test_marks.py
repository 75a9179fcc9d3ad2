"""Stars, tags, comments, saved views and citations, through the workspace and real workers."""

import gzip
import hashlib
import json

import pytest

from casework.records.browsing import EventCondition, EventFilter, EventView
from casework.records.errors import NotFoundError, ToolError, UsageError
from casework.records.marks import MOST_MARKED, MarkKind, RecordIdentity
from casework.records.memory import Finding, MemoryEntry, TimelineEvent
from casework.store import record_marks
from casework.workspace import exports
from casework.workspace.incidents import CaseIncidents
from casework.workspace.marks import CaseMarks
from casework.workspace.memory import CaseMemory

pytestmark = pytest.mark.slow


def line(second, outcome="Failed", user="root", address="203.0.113.9"):
    time = f"2026-03-01T10:{second // 60:02}:{second % 60:02}Z"
    return f"{time} gate sshd[7]: {outcome} password for {user} from {address} port 4000 ssh2\n"


LOG = "".join([*map(line, range(30)), line(31, "Accepted"), line(40, "Accepted", "ann", "192.0.2.4")])


@pytest.fixture
async def marks(desk, work):
    (work / "auth.log").write_text(LOG, newline="")
    await desk.attach(work / "auth.log")
    return CaseMarks(desk.workspace, desk.case)


async def refs_of(marks, cited):
    found = await marks.records_of(cited)
    return found and list(found.refs)


async def test_marks_and_views_survive_a_redaction_and_a_bundle(desk, marks, work):
    view = EventView(EventFilter(conditions=(EventCondition("source_ip", ("203.0.113.9",)),)), ("host",))
    await marks.star(["S1:1", "S1:2"], True)
    await marks.star(["S1:2"], False)
    await marks.tag(["S1:1", "S1:31"], " Brute  force", True)
    await marks.tag(["S1:2"], "brute force", True)
    await marks.tag(["S1:31"], "BRUTE FORCE", False)
    await marks.comment(["S1:1"], "It came from 203.0.113.9")
    for name in ("Guesses", "guesses", "Gone"):
        await marks.save_view(name, view)
    await marks.remove_view("gone")
    for wrong, error in ((["S1:1", "S1:99"], NotFoundError), (["x"], UsageError), ([], UsageError)):
        with pytest.raises(error):
            await marks.star(wrong, False)
    with pytest.raises(UsageError, match="50,000"):
        await marks.star([f"S1:{number}" for number in range(MOST_MARKED + 1)], True)
    assert [(each.name, each.view) for each in await marks.views()] == [("guesses", view)]

    await exports.redact(desk.workspace, desk.case, "203.0.113.9", "Private")
    await exports.export_bundle(desk.workspace, desk.case, work / "case.casework")
    imported = await exports.import_bundle(desk.workspace, work / "case.casework")

    for each in (marks, CaseMarks(desk.workspace, imported)):
        found = await each.marked()
        assert {ref: (held.starred, held.tags) for ref, held in found.items()} == {
            "S1:1": (True, ("Brute force",)),
            "S1:2": (False, ("Brute force",)),
        }
        assert found["S1:1"].comments[0].text == "It came from REDACTED###"
        assert "203.0.113.9" not in repr(await each.views())
        assert await each.tags() == ["Brute force"]


async def test_marks_and_citations_follow_a_log_that_grows_and_is_rotated(desk, work):
    (folder := work / "logs").mkdir()
    (folder / "auth.log").write_text(text := line(0) * 3 + line(5), newline="")
    await desk.attach(folder)
    marks = CaseMarks(desk.workspace, desk.case)
    await marks.star(["S1:2"], True)
    cited = await marks.cite(["S1:2"], desk.frontend)
    queried = await desk.call("logs__query", sql="SELECT count(*) FROM events")

    (folder / "auth.log").write_text(text := text + line(0), newline="")
    await desk.attach(folder)
    assert list(await marks.marked()) == await refs_of(marks, cited.id) == ["S2:2"]
    assert sorted(await refs_of(marks, queried.id)) == ["S2:1", "S2:2", "S2:3", "S2:4"]

    (folder / "auth.log").write_text(line(50) * 3, newline="")
    (folder / "auth.log.1.gz").write_bytes(gzip.compress(text.encode()))
    await desk.attach(folder)
    [ref] = await marks.marked()
    assert (desk.case.store.sources.get(ref[:2]).name, ref[-2:]) == ("logs/auth.log.1.gz", ":2")
    await marks.star([ref], False)
    assert (await marks.marked(), await marks.lost()) == ({}, {})


async def test_a_record_that_another_parser_numbered_differently_is_found_by_its_hash_or_is_lost(desk, work):
    (work / "a.json").write_text(json.dumps([{"n": 1}, {"n": 2}, {"n": 3}, {"n": 3}], indent=1))
    await desk.attach(work / "a.json")
    marks = CaseMarks(desk.workspace, desk.case)
    call = await marks.cite(["S1:2", "S1:3"], desk.frontend)
    second, twice = (json.loads(each)["sha256"] for each in desk.output(call).splitlines())

    for tag, sha256 in (("moved", second), ("gone", "0" * 64), ("ambiguous", twice)):
        record_marks.add(desk.case.store, MarkKind.TAG, tag, [RecordIdentity("S1:1", sha256)], "older", "analyst")

    assert {ref: held.tags for ref, held in (await marks.marked()).items()} == {"S1:2": ("moved",)}
    assert {ref: held.tags for ref, held in (await marks.lost()).items()} == {"S1:1": ("gone", "ambiguous")}

    await marks.star(["S1:1"], True)
    await marks.clear_lost(["S1:1"])
    assert (await marks.lost(), set(await marks.marked())) == ({}, {"S1:1", "S1:2"})


async def test_a_finding_from_a_selection_has_its_records_as_evidence(desk, marks):
    memory = CaseMemory(desk.workspace, desk.case)
    event = await memory.add(TimelineEvent, MemoryEntry(text="Called", time="2026-03-01T10:00:00Z"))
    entry = MemoryEntry(text="root logged in from 203.0.113.9", severity="high")

    finding = await marks.make_finding(["S1:31", "S1:30", event.id], entry, desk.frontend)

    assert (finding.evidence, finding.links, finding.severity) == (("E1:1-2",), (event.id,), "high")
    second, first = map(json.loads, desk.output(desk.case.record("E1")).splitlines())
    assert (first["ref"], second["outcome"], second["original"]) == ("S1:30", "success", line(31, "Accepted").strip())
    assert second["sha256"] == hashlib.sha256(second["original"].encode()).hexdigest()
    assert second["source_sha256"] == hashlib.sha256(LOG.encode()).hexdigest()
    assert await marks.records_of(finding) == EventFilter(refs=("S1:31", "S1:30"), refs_label=finding.id)
    assert [await marks.citing(ref) for ref in ("S1:31", "S1:32", event.id)] == [[finding], [], [finding]]
    with pytest.raises(ToolError, match="no S1:99"):
        await marks.cite(["S1:1", "S1:99"], desk.frontend)


async def test_the_export_of_a_view_is_recorded_with_the_hash_of_its_file(desk, marks, work):
    await marks.star(["S1:2", "S1:31"], True)
    view = EventView(EventFilter(conditions=(EventCondition("starred", ("true",)),)))

    assert await marks.export_csv(view, work / "starred.csv") == 2

    [export] = desk.case.store.view_exports.where()
    assert (export.view, export.rows) == (view, 2)
    assert export.file_sha256 == hashlib.sha256((work / "starred.csv").read_bytes()).hexdigest()
    assert (await exports.verify_case(desk.workspace, desk.case.folder)).problems == ()


async def test_a_file_of_secrets_gives_no_record(desk, work):
    (work / ".env").write_text("PASSWORD=hunter2hunter2\n")
    await desk.attach(work / ".env")

    call = await desk.call("events__records", refs=["S1:1"])

    assert (call.status, call.size, call.reads) == ("empty", 0, ())


async def test_cited_lines_lead_to_their_records_and_never_to_others(desk, marks, work):
    (work / "notes.csv").write_text('ref,note\nS1:5,"two\nlines"\nS1:6,Accepted\n', newline="")
    await desk.attach(work / "notes.csv")
    both, query = ["S1:31", "S1:32"], "logs__query"
    wins = "FROM events WHERE outcome = 'success'"
    cases = [
        (query, {"sql": f"SELECT ref {wins} ORDER BY 1"}, ":2", ["S1:32"]),
        (query, {"sql": f"SELECT count(*) {wins}"}, "", both),
        (query, {"sql": f"SELECT upper(user) u, count(*) {wins} GROUP BY ALL ORDER BY 1"}, ":1", ["S1:32"]),
        (query, {"sql": f"SELECT timestamp, dest_ip {wins} ORDER BY 1"}, ":1", ["S1:31"]),
        (query, {"sql": f"SELECT count(*) {wins} GROUP BY user"}, ":1", None),
        (query, {"sql": "SELECT count(*) FROM events a JOIN events b USING (user)"}, "", None),
        (query, {"sql": "SELECT * FROM log ORDER BY record DESC", "path": "auth.log"}, ":1-2", both),
        (query, {"sql": "SELECT count(*) FROM \"auth.log\" WHERE user = 'ann'"}, ":1", ["S1:32"]),
        (query, {"sql": "SELECT 5 AS record FROM log WHERE user = 'ann'", "path": "auth.log"}, ":1", ["S1:32"]),
        (query, {"sql": "SELECT ref FROM log ORDER BY 1", "path": "notes.csv"}, ":1", ["S2:2"]),
        ("files__search", {"path": "auth.log", "pattern": "Accepted"}, "", both),
        ("files__search", {"path": "auth.log", "pattern": "Accepted"}, ":3", None),
        ("files__search", {"path": "notes.csv", "pattern": "lines"}, ":1", ["S2:2"]),
        ("files__read", {"path": "notes.csv"}, ":1", None),
        ("files__hash", {"path": "auth.log"}, "", None),
        ("files__read", {"path": "auth.log"}, ":31-32", both),
        ("evidence__read", {"id": "E16", "start_line": 30}, ":2", ["S1:31"]),
        ("evidence__read", {"id": "E16", "pattern": "ann"}, "", ["S1:32"]),
        (query, {"sql": "SELECT user FROM events WHERE user = 'root' ORDER BY timestamp LIMIT 1"}, ":1", None),
        (query, {"sql": f"SELECT user, timestamp {wins} ORDER BY 2 LIMIT 1"}, ":1", ["S1:31"]),
    ]

    for tool, arguments, lines, expected in cases:
        call = await desk.call(tool, **arguments)
        assert await refs_of(marks, call.id + lines) == expected, arguments
    assert await marks.records_of("E99") is None


async def test_a_line_of_a_record_that_is_not_numbered_by_line_leads_to_it_only_if_no_other_has_that_line(desk, work):
    event = "<Event><System><EventID>1</EventID></System><EventData>\n{}\n{}\n</EventData></Event>\n"
    shared, commands = '<Data Name="User">the same user</Data>', ("whoami", "net user")
    text = "".join(event.format(shared, f'<Data Name="CommandLine">{each}</Data>') for each in commands)
    (work / "a.xml").write_text(f"<Events>\n{text}</Events>\n", newline="")
    await desk.attach(work / "a.xml")
    marks = CaseMarks(desk.workspace, desk.case)

    for pattern, expected in (("net user", ["S1:2"]), ("same user", None)):
        call = await desk.call("files__search", path="a.xml", pattern=pattern)
        assert await refs_of(marks, f"{call.id}:1") == expected


async def test_what_triage_wrote_leads_to_its_records(desk, marks):
    await desk.ask("/triage")
    report = await CaseIncidents(desk.case).latest()
    [finding] = await CaseMemory(desk.workspace, desk.case).page(Finding, 1)
    overview = desk.case.calls()[-1]
    rows = [json.loads(each) for each in desk.output(overview).splitlines()]

    assert set(await refs_of(marks, finding)) == {ref for step in report.incidents[0].steps for ref in step.refs}
    assert (await marks.citing(report.incidents[0].steps[0].ref))[0] == finding
    assert len(rows) > 3
    for number, row in enumerate(rows, 1):
        assert len(await refs_of(marks, f"{overview.id}:{number}")) == row["events"], row
