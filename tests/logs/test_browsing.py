"""What a browser's worker answers, in the test's own process."""

import json

import pytest
from msgspec.structs import replace

from casework.logs.browsing import selection
from casework.logs.browsing.browsed_case import BrowsedCase
from casework.logs.browsing.filter_text import parse_conditions
from casework.logs.browsing.requests import CaseOverlay, MemoryRow
from casework.records.browsing import EventFilter, EventView
from casework.records.errors import CaseworkError, ToolError
from casework.records.marks import RecordMarks

RECORDS = [
    {"host": "ws-1", "user": "CORP\\alice", "src_ip": "10.0.0.1", "path": "C:\\Windows\\Temp\\a.exe", "size": 9},
    {"host": "WS-1.corp.example", "user": "Alice", "src_ip": "10.0.0.15", "note": "Mu\u0308ller's", "size": 100},
    {"host": "ws-1.lab.example", "user": "alice@corp.example", "src_ip": "10.0.0.2", "list": ["D:\\x", "b", 7]},
    {"host": "ws-10", "user": "LAB\\alice", "src_ip": "2001:db8::1", "note": "ping 10.0.0.1.", "size": 20},
    {"host": "ws-10", "user": "alice.smith", "src_ip": "192.0.2.9", "note": "110.0.0.1 2001:db8::1:2"},
    {"note": "nobody"},
]
LOG = "".join(json.dumps({"time": f"2026-03-09T09:{59 - n}:00Z"} | each) + "\n" for n, each in enumerate(RECORDS))
UNTIMED = '{"host": "ws-10", "note": "late"}\n'


class Browsed:
    def __init__(self, case):
        self.case = case

    def __getattr__(self, method):
        return lambda *arguments, overlay=None: self.case.answer(overlay, method, arguments)

    def lines(self, typed="", **more):
        return sorted(int(ref.partition(":")[2]) for ref in self.refs(view(typed, **more), 0, 100))


def view(typed="", **more):
    return EventView(EventFilter(conditions=parse_conditions(typed), **more))


@pytest.fixture
def browse(events):
    opened = []

    def start(**files):
        for name, content in files.items():
            events.add(content, f"{name}.jsonl")
        opened.append(BrowsedCase(events.loader.case_events()))
        return Browsed(opened[-1])

    yield start
    for each in opened:
        each.close()


def test_filters_match_what_an_analyst_means(browse, events):
    browsed = browse(a=LOG + UNTIMED)
    expected = {
        r"c:\windows\TEMP": [1],
        r"d:\x": [3],
        "MÜLLER'S": [2],
        "%": [],
        "a\0b": [],
        r"account:corp\ALICE": [1, 2, 3],
        "user:alice": [1, 2, 3, 4],
        "user:alice@corp.other": [1, 2],
        "-user:alice": [5, 6, 7],
        'user:""': [6, 7],
        "-user:*": [6, 7],
        "host:WS-1": [1, 2, 3],
        "host:ws-1.corp.example": [1, 2],
        "anywhere:10.0.0.1": [1, 4],
        "anywhere:2001:db8::1": [4],
        "anywhere:alice": [1, 2, 3, 4],
        "anywhere:ws-1": [1, 2, 3],
        "address:10.0.0.0/29,2001:DB8:0::1": [1, 3, 4],
        "source_ip:*10.0.0.1*": [1, 2],
        "fields.SIZE>=20": [2, 4],
        "-fields.size>=20 host:*": [1, 3, 5, 7],
        "fields.size:9,20": [1, 4],
        r"fields.list:d:\X fields.list:7 fields.list:b": [3],
        "timestamp:2026-03-09T10:58+01:00": [2],
        "timestamp<=2026-03-09 ref:s1:2,S1:7": [2],
        '-"alice" -text:late': [6],
    }

    assert {typed: browsed.lines(typed) for typed in expected} == expected
    assert browsed.summary(view(r"account:corp\alice host:ws-1.corp.example")).spellings == (
        *("Alice", "CORP\\alice", "alice@corp.example", "WS-1.corp.example", "ws-1"),
    )
    for typed in (r"account:corp\alice", "anywhere:10.0.0.1", "-fields.size>=20"):
        wanted = replace(view(typed), columns=("fields.size", "user"), sort="fields.size", descending=True)
        assert [row["ref"] for row in events.query(browsed.sql(wanted))] == browsed.refs(wanted, 0, 100)
    mistakes = {
        "fields.sise:1": "nearest is fields.size",
        "source_ip:10.0.0": "neither an address nor a range",
        "dest_port:ssh": "a number",
        "timestamp>=noon": "not a time",
        "alert:bad": "one of",
    }
    for typed, message in mistakes.items():
        with pytest.raises(CaseworkError, match=message):
            browsed.lines(typed)

    assert browsed.lines("-host:ws-1", sql="events.user LIKE 'LAB%' OR host IS NULL -- why") == [4, 6]
    refused = ["1) OR (1", "true; DROP VIEW events", "true UNION SELECT 1", "id = 1", "current_user = 'duckdb'"]
    for sql in [*refused, f"(SELECT count(*) FROM read_text('{events.folder / 'a.jsonl'}')) > 0"]:
        with pytest.raises(ToolError):
            browsed.lines(sql=sql)


def test_every_way_of_sorting_gives_the_same_order(browse, monkeypatch):
    browsed = browse(a=LOG + UNTIMED)
    browsed.summary(view(), overlay=CaseOverlay(memory=(MemoryRow("V1", "2026-03-09T09:56:30.000Z", "A call"),)))
    sorts = [(name, way) for name in ("source_ip", "host", "fields.size", "timestamp") for way in (False, True)]

    def orders(count):
        browsed.case._selector.forget_filters()
        found = {each: browsed.refs(EventView(sort=each[0], descending=each[1]), 0, count) for each in sorts}
        return {each: "".join(ref[-1] if ":" in ref else "V" for ref in refs) for each, refs in found.items()}

    few = orders(10)
    monkeypatch.setattr(selection, "_FEW_ROWS", 0)

    assert few == orders(10) == orders(10_000)
    assert (few["timestamp", False], few["timestamp", True]) == ("654V3217", "123V4567")
    assert (few["source_ip", False], few["fields.size", True][:3]) == ("132546V7", "241")


def test_a_view_says_what_it_leaves_out_and_holds_marks_and_memory(browse):
    browsed = browse(a=LOG + UNTIMED, b=LOG + UNTIMED)
    memory = (MemoryRow("V1", "2026-03-09T09:56:30.000Z", "Alice phoned"),)
    overlay = CaseOverlay(None, {"S1:2": RecordMarks(True, ("Lead",))}, memory)
    ranged = view(after="2026-03-09T09:56:00Z", before="2026-03-09T09:59:00Z")

    found = browsed.summary(ranged, overlay=overlay)
    assert (found.rows, found.total, found.duplicates, found.untimed) == (4, 8, 3, 1)
    assert (found.first, found.last) == ("2026-03-09T09:56:00.000Z", "2026-03-09T09:58:00.000Z")
    _, remembered, _, starred = browsed.rows(replace(ranged, columns=("summary", "fields.size")), 0, 9)
    assert (remembered.ref, remembered.from_memory, remembered.cells) == ("V1", True, ("Alice phoned", ""))
    assert (starred.starred, starred.tags, starred.cells[1]) == (True, ("Lead",), "100")
    assert [browsed.refs(view(typed), 0, 9) for typed in ("PHONED", "phoned host:*", "tag:lead starred:yes")] == [
        *(["V1"], [], ["S1:2"])
    ]
    assert browsed.refs(view('source:"case memory"'), 0, 9) == ["V1"]
    assert browsed.refs(view(refs=("S2:1", "S9:1", "x")), 0, 9) == ["S2:1"]
    assert browsed.summary(view(sources=("b.jsonl",))).duplicates == 7
    assert browsed.details("S2:1").duplicates == ("S1:1",) and browsed.details("S1:3").fields["list"] == "D:\\x\nb\n7"
    assert [each.events for each in browsed.histogram(ranged.filter, 3)] == [2, 1, 1]
    assert sum(each.events for each in browsed.histogram(EventFilter(), 7)) == 7
    places = [("S1:3", None), ("S1:1", None), (None, "2026-03-09T09:56:01Z"), ("S1:1", "2027-01-01")]
    assert [browsed.position(ranged, *each) for each in places] == [2, None, 1, 3]
    counts = browsed.counts(EventFilter(), "host", False, 2) + browsed.counts(EventFilter(), "tag", True, 1)
    assert [(each.value, each.events) for each in counts] == [("ws-10", 3), ("WS-1.corp.example", 1), ("Lead", 1)]
    assert sum(each.events for each in browsed.counts(EventFilter(), "address", False, 99)) == 7
    assert browsed.complete("account", "LA") == ["LAB\\alice"] and "fields.note" in browsed.field_names()


def test_a_case_with_no_events_has_empty_views(browse):
    browsed = browse()

    assert browsed.summary(view("a user:b")).rows == 0 and browsed.rows(EventView(sort="user"), 0, 9) == []
    assert browsed.histogram(EventFilter(), 9) == browsed.counts(EventFilter(), "user", False, 9) == []


def test_a_record_has_its_process_tree_and_logon_on_its_own_host(browse):
    def event(minute, number, host="ws-1", **data):
        channel = "Security" if number > 99 else "Microsoft-Windows-Sysmon/Operational"
        own = {"EventID": number, "Channel": channel, "Hostname": host, "@timestamp": f"2026-03-09T09:{minute}:00Z"}
        return json.dumps(own | data) + "\n"

    def start(minute, name, pid, parent, parent_id, **more):
        data = {"Image": f"C:\\{name}", "ProcessId": pid, "ParentImage": f"C:\\{parent}", "ParentProcessId": parent_id}
        return event(minute, 1, CommandLine=f"{name} /x", LogonId="0x51", **data, **more)

    browsed = browse(
        a=event(10, 4624, TargetUserName="alice", TargetLogonId="0x51", LogonType="2")
        + event(11, 4624, "ws-2", TargetUserName="bob", TargetLogonId="0x51", LogonType="2")
        + start(12, "word.exe", 20, "explorer.exe", 10)
        + start(13, "cmd.exe", 30, "word.exe", 20)
        + start(14, "whoami.exe", 40, "cmd.exe", 30)
        + start(15, "other.exe", 41, "cmd.exe", 30, host="ws-2")
        + event(16, 11, Image="C:\\cmd.exe", ProcessId=30, TargetFilename="C:\\a")
        + start(40, "cmd.exe", 30, "explorer.exe", 10)
        + start(41, "later.exe", 42, "cmd.exe", 30)
    )

    for ref in ("S1:4", "S1:7"):
        details = browsed.details(ref)
        assert [(each.ref, each.text, each.depth, each.is_current) for each in details.process_tree] == [
            (None, "explorer.exe (10)", 0, False),
            ("S1:3", "word.exe (20): word.exe /x", 1, False),
            ("S1:4", "cmd.exe (30): cmd.exe /x", 2, True),
            ("S1:5", "whoami.exe (40): whoami.exe /x", 3, False),
        ]
        assert details.logon.ref == "S1:1"


def test_a_missing_column_is_never_taken_for_a_name_of_the_database(events):
    events.add(LOG, "a.jsonl")

    assert events.query("SELECT user FROM events WHERE ref = 'S1:2'") == [{"user": "Alice"}]
    for name in ("user", '"USER"', "current_user", "session_user", "current_role", "current_catalog", "current_schema"):
        with pytest.raises(ToolError, match=r"no column .* with the columns ref, source"):
            events.query(f"SELECT {name} FROM (SELECT host FROM events)")


def test_a_host_is_one_value_and_has_the_records_in_its_folder(browse, events):
    def lines(*records):
        return "".join(json.dumps({"time": "2026-03-09T09:00:00Z"} | each) + "\n" for each in records)

    hosts = ({"host": "db-1", "outcome": "failure"}, {"host": "DB-1.corp.example"}, {"host": "web"})
    events.add(lines(*hosts), "all.jsonl")
    (folder := events.folder / "db-1.corp.example").mkdir()
    (folder / "history.jsonl").write_text(lines({"note": "dump"}))
    events.add(folder)
    browsed = browse()

    assert browsed.refs(view("host:db-1"), 0, 9) == ["S1:1", "S1:2", "S2:1"]
    assert [each.events for each in browsed.counts(EventFilter(), "host", False, 9)] == [2, 1, 1]
    assert [row.failed for row in browsed.rows(view(), 0, 9)] == [True, False, False, False]


def test_another_tools_name_for_a_column_and_a_part_of_a_path_find_every_log(browse):
    line = '{"time": "2026-03-09T09:00:00Z", "%s": "192.0.2.1"}\n'
    browsed = browse(wall=line % "dst_ip", firewall=line % "dest_ip")
    typed = EventView(EventFilter(conditions=parse_conditions("dst_ip:192.0.2.1", browsed.field_names())))

    assert browsed.refs(typed, 0, 9) == browsed.refs(view("source:WALL"), 0, 9) == ["S1:1", "S2:1"]
    assert browsed.refs(view("source:wall.jsonl"), 0, 9) == ["S1:1"]
