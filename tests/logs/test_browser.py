"""The browser of a case's events with its real worker, and the export of events."""

import asyncio
import csv
import shutil

import psutil
import pytest

from casework.records.browsing import EventFilter, EventView
from casework.records.exports import FORMATS, ExistingFileError
from casework.records.memory import MemoryEntry, TimelineEvent
from casework.workspace import events, exports
from casework.workspace.events import CaseBrowser, parse_conditions
from casework.workspace.incidents import CaseIncidents
from casework.workspace.logs import CaseLogs
from casework.workspace.marks import CaseMarks
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import casework, until

pytestmark = pytest.mark.slow

ALL = EventView()
GUESSES = "".join(
    f"2026-03-09T07:00:{n:02}Z gate sshd[9]: {'Accepted' if n == 39 else 'Failed'} password for root from "
    f"203.0.113.5 port 4{n:03} ssh2\n"
    for n in range(40)
)


def worker_of(browser):
    return psutil.Process(browser._worker._process.pid)


async def test_a_browser_follows_sources_triage_marks_and_memory(desk, log, work):
    await desk.attach(log)
    browser, memory = CaseBrowser(desk.workspace, desk.case), CaseMemory(desk.workspace, desk.case)
    head = desk.case.head()
    assert (await browser.summary(ALL)).rows == 5 and desk.case.head() == head
    assert b"CRON" in (await browser.original("S1:1")).content

    (work / "guesses.log").write_text(GUESSES)
    await desk.attach(work / "guesses.log")
    await desk.ask("/triage")
    await CaseMarks(desk.workspace, desk.case).comment(["S1:1"], "Usual")
    added = await memory.add(TimelineEvent, MemoryEntry(text="A call", time="2026-03-09T07:00:10.500Z"))
    rows = {row.ref: row for row in await browser.rows(ALL, 0, 100)}
    of_triage = sum(row.from_memory for row in rows.values()) - 1
    assert of_triage and len(rows) == 46 + of_triage and rows["S1:1"].comments == 1 and rows[added.id].from_memory
    assert rows["S2:40"].level and any(each.level for each in await browser.histogram(ALL.filter, 10))

    incidents, alerts = CaseIncidents(desk.case), EventView(EventFilter(conditions=parse_conditions("alert:*")))
    assert "S2:40" in await browser.refs(alerts, 0, 100)
    for step in (step for each in (await incidents.latest()).incidents for step in each.steps):
        for rule in (step, *step.other_rules):
            await incidents.mark_harmless(rule.rule_id, "A test", "tester", program="sshd")
    await memory.edit(added, MemoryEntry(removed=True))
    assert "S2:40" not in await browser.refs(alerts, 0, 100) and (await browser.summary(ALL)).rows == 45 + of_triage
    call = await desk.call("logs__query", sql=await browser.sql(ALL))
    assert call.status.succeeded and call.lines == 45


async def test_the_worker_outlasts_a_cancelled_request_and_is_replaced_when_it_ends(desk, log, monkeypatch):
    await desk.attach(log)
    browser = CaseBrowser(desk.workspace, desk.case)
    await browser.summary(ALL)
    worker = worker_of(browser)
    assert not any(str(desk.case.folder) in each for each in (worker.cwd(), *(f.path for f in worker.open_files())))

    endless = EventView(EventFilter(sql="(SELECT sum(hash(range)) FROM range(1e15::BIGINT)) > 0"))
    busy = sum(worker.cpu_times()[:2]) + 0.3
    requests = [asyncio.create_task(browser.summary(endless)) for _ in range(3)]
    await until(lambda: sum(worker.cpu_times()[:2]) > busy)
    for request in requests:
        request.cancel()
    assert len(await browser.rows(ALL, 0, 9)) == 5 and worker_of(browser) == worker

    worker.kill()
    assert len(await browser.rows(ALL, 0, 9)) == 5
    shutil.rmtree(desk.case.folder / "cache" / "logs")
    assert len(await browser.rows(ALL, 0, 9)) == 5

    worker = worker_of(browser)
    await exports.redact(desk.workspace, desk.case, "203.0.113.77", "A test")
    assert not worker.is_running() and "203.0.113.77" not in repr(await browser.rows(ALL, 0, 9))

    monkeypatch.setattr(events, "_IDLE_SECONDS", 0.01)
    await (idle := CaseBrowser(desk.workspace, desk.case)).summary(ALL)
    await until(lambda: idle._worker._process is None)
    assert (await idle.summary(ALL)).rows == 5

    worker = worker_of(browser)
    await desk.workspace.delete_case(desk.case)
    assert not worker.is_running() and not desk.case.folder.exists()


async def test_a_browser_names_the_sources_that_are_still_being_indexed(desk, log, work):
    logs, indexing = CaseLogs(desk.workspace, desk.case), [True]
    await desk.attach(log)
    await logs.events()
    (work / "guesses.log").write_text(GUESSES)
    await desk.attach(work / "guesses.log")
    browser = CaseBrowser(desk.workspace, desk.case, lambda: indexing[0])

    found = await browser.summary(ALL)
    assert (found.rows, found.unindexed) == (5, ("guesses.log",))
    indexing[0] = False
    found = await browser.summary(ALL)
    assert (found.rows, found.unindexed) == (45, ())


async def test_events_are_exported_in_time_order_with_one_header_and_no_formula(desk, work, monkeypatch):
    key = "zq-held-by-the-app-0123456789"
    (work / "a.csv").write_text(
        f'time,user,=note\n2026-03-09T09:02:00Z,=cmd|x,"two\nlines;@y"\n2026-03-09T09:00:00Z,zoë,{key}\n', "utf-8"
    )
    (work / "b.jsonl").write_text('{"time": "2026-03-09T09:01:00Z", "user": "bob"}\n')
    for name in ("a.csv", "b.jsonl"):
        await desk.attach(work / name)
    await CaseMarks(desk.workspace, desk.case).tag(["S2:1"], "+lead", True)

    out = work / "e.csv"
    assert casework("export", desk.case.folder, "--format", "events", "--output", out).returncode == 0
    rows = list(csv.DictReader(lines := out.read_text("utf-8").splitlines()))
    assert len(lines) == 4 and [row["user"] for row in rows] == ["zoë", "bob", "'=cmd|x"]
    assert (rows[1]["tags"], rows[1]["tlp"], rows[1]["record_verified"]) == ("'+lead", "TLP:AMBER", "yes")
    assert rows[1]["timestamp"] == "2026-03-09T09:01:00.000Z" and ";@" not in lines[3]

    monkeypatch.setattr(desk.workspace, "_credentials", lambda: [key])
    view = EventView(EventFilter(sources=("a.csv",)), ("fields.=note",), "user", descending=True)
    written, _ = await exports.save_view(desk.workspace, desk.case, view, out)
    rows = list(csv.reader(out.read_text("utf-8").splitlines()))
    assert (written.rows, written.size) == (2, out.stat().st_size) and rows[0][:2] == ["ref", "fields.=note"]
    assert rows[1][1].startswith("[credential]") and rows[2][1] == "two lines;'@y"

    out.write_text("The analyst's own")
    made = await exports.render(desk.workspace, desk.case, FORMATS["events"])
    assert len(made.rendering.preview.rows) == 3 and key not in repr(made.rendering.preview)
    with pytest.raises(ExistingFileError):
        await exports.save(desk.workspace, desk.case, made, out)
