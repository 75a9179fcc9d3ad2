"""A host's artefacts neither drown the timeline nor stretch the time that its logs cover."""

import json

from msgspec.structs import replace

from casework.logs.activity import case_activity
from casework.logs.browsing.requests import CaseOverlay
from casework.records.browsing import PROGRAM_PATH, EventCondition, EventFilter, EventView
from casework.records.marks import RecordMarks
from tests.logs.test_browsing import browse, view  # noqa: F401
from tests.logs.test_ntfs import CREATE, ROOT, change, ref
from tests.logs.test_tasks_and_prefetch import TASK

JOURNAL = b"".join(change(ref(40 + n), ROOT, f"file{n}.txt", CREATE) for n in range(5))
PROGRAMS = [
    ("ws-1", r"C:\Users\ann\AppData\Local\chat.exe"),
    ("WS-1.corp.example", r"C:\Users\ann\AppData\Local\chat.exe"),
    ("ws-2", r"C:\USERS\BOB\APPDATA\LOCAL\CHAT.EXE"),
    ("ws-2", r"\Device\HarddiskVolume3\Windows\System32\a.exe"),
    *[("ws-2", r"C:\Users\Public\odd.exe")] * 4,
]
STARTS = "".join(
    json.dumps(
        {"EventID": 1, "Channel": "Microsoft-Windows-Sysmon/Operational", "Provider_Name": "Microsoft-Windows-Sysmon"}
        | {"SystemTime": f"2024-03-01T12:0{n}:00Z", "Computer": host, "Image": path}
    )
    + "\n"
    for n, (host, path) in enumerate(PROGRAMS)
)


def test_file_system_rows_fold_and_old_times_stretch_nothing(browse, events, monkeypatch):  # noqa: F811
    monkeypatch.setattr("casework.logs.index.counting._FEWEST_MERGED", 2)
    events.add(JOURNAL, "journal")
    events.add(TASK.replace("2026-03-02", "2011-03-02"), "task")
    events.add("Mar  1 12:03:00 web cron[1]: ran\n", "syslog")
    browsed = browse(starts=STARTS)

    def shown(wanted, **more):
        found = browsed.summary(wanted, **more)
        return found.rows, found.folded

    assert shown(view()) == shown(view("-user:eve")) == (11, 5)
    assert shown(view(unfolded=True)) == shown(view(sql="true")) == (16, 0)
    assert shown(view("file3")) == shown(view(refs=("S1:2",))) == (1, 0)
    assert shown(view(sources=("journal",))) == (5, 0)
    assert not [each for each in browsed.refs(EventView(sort="summary"), 0, 99) if each.startswith("S1:")]
    assert len(events.query(browsed.sql(view()))) == 16
    for limit in (None, 99):
        assert sum(map(len, browsed.case.every_row(CaseOverlay(), EventView(columns=("ref",)), limit))) == 16
    assert shown(view(), overlay=CaseOverlay(marks={"S1:2": RecordMarks(starred=True)})) == (12, 4)

    bins = browsed.histogram(EventFilter(), 10)
    assert (bins[0].start[:10], sum(each.events for each in bins), browsed.summary(view()).uncharted) == (
        "2024-03-01",
        10,
        2,
    )
    assert (events.coverage.first, events.coverage.last) == ("2024-03-01T12:00:00Z", "2024-03-01T12:07:00Z")
    activity = events.loader.run_on_events(events.loader.case_events(), case_activity, lambda _: None)
    assert {log.format for log in activity.logs} == {"windows", "syslog"}

    started = view("action:process_start").filter
    counts = browsed.counts(started, PROGRAM_PATH, True, 9)
    assert [(each.value, len(each.hosts), each.events) for each in counts] == [
        (r"c:\users\public\odd.exe", 1, 4),
        (r"c:\windows\system32\a.exe", 1, 1),
        (r"c:\users\*\appdata\local\chat.exe", 2, 3),
    ]
    for each in counts:
        only = replace(started, conditions=(EventCondition(PROGRAM_PATH, (each.value,)),))
        assert shown(EventView(only)) == (each.events, 0)


def test_an_artefact_does_not_set_the_year_of_a_log(events):
    events.add(TASK.replace("2026-03-02", "2025-03-02"), "task")
    events.add("Mar  2 12:03:00 web cron[1]: ran\n", "syslog")
    assert events.coverage.first == "2026-03-02T12:03:00Z"
