"""Changing how a source is read corrects what was made under the old reading."""

import json
import os
from datetime import UTC, datetime

import pytest

from casework.memory.writer import MemoryWriter
from casework.records.calls import Author, Call, CallStatus, FileRead
from casework.records.errors import UsageError
from casework.records.memory import ChangeAuthor, Finding, MemoryEntry, TimelineEvent, Todo
from casework.store.memory import updates
from casework.store.source_options import set_options, stored_options
from casework.workspace import exports
from tests.support.scripted_model import says

TRIAGE = ChangeAuthor(Author.COMMAND)
SENTENCE = "After this was written, the time zone of auth.log was set to Asia/Tokyo."
TOKYO = {"time_zone": "Asia/Tokyo"}


def parsed(case, source="S1", tool="logs__query", **arguments):
    """Record a call that read a source, and return its id."""
    read = case.sources.get(source)
    return case.calls.add(
        "requested",
        Call(
            turn="T1",
            conversation=None,
            message=None,
            generation=0,
            asked_by=Author.COMMAND,
            tool=tool,
            integration=tool.partition("__")[0],
            arguments_raw=json.dumps(arguments),
            started_at=read.attached_at,
            status=CallStatus.OK,
            reads=(FileRead(read.path, read.sha256, read.size, read.id),),
        ),
    ).id


def drafted(case, kind, *evidence, writer=TRIAGE, **fields):
    text = {
        Finding: {"observation": "A login"},
        TimelineEvent: {
            "text": f"Seen {case.ledger.head().seq}",
            "at": "2026-03-09T06:20:00.000Z",
            "time_text": "06:20",
        },
        Todo: {"title": "Look"},
    }[kind]
    item = kind(
        author=writer.author, writer=writer, created_at=case.info.created_at, evidence=evidence, **text | fields
    )
    return updates.add(case.memory, item)


@pytest.fixture
async def case(desk, log):
    await desk.attach(log)
    return desk.case.store


async def test_drafts_are_withdrawn_and_the_analysts_work_is_marked(case, memory):
    read = parsed(case)
    drafted(case, Finding, read)
    drafted(case, Finding, read, writer=ChangeAuthor(Author.MODEL))
    await memory.confirm(drafted(case, Finding, read))
    await memory.edit(drafted(case, Finding, read), MemoryEntry(confidence="high"))
    await memory.reject(drafted(case, Finding, read))
    await memory.remove(drafted(case, Finding, read))
    drafted(case, Finding, parsed(case, tool="files__read"))
    drafted(case, TimelineEvent, read)
    drafted(case, TimelineEvent, read, writer=ChangeAuthor(Author.ANALYST))
    drafted(case, Todo, links=("F1",))
    await memory.edit(drafted(case, Todo, read), MemoryEntry(priority="high"))
    drafted(case, Todo, links=("F7",))

    change = set_options(case, "auth.log", TOKYO, "analyst")

    assert (change.withdrawn, change.affected) == (("F1", "F2", "V1", "D1"), ("F3", "F4", "V2"))
    assert [each.id for each in case.memory.of(Finding).where() if each.withdrawn] == ["F1", "F2"]
    assert (case.memory.get("F3").state, case.memory.get("F3").affected) == ("confirmed", SENTENCE)


@pytest.mark.parametrize(
    ("arguments", "given", "own_zone", "withdrawn"),
    [
        ({}, {"time_zone": "UTC", "encoding": "utf8"}, "", False),
        ({}, TOKYO, "Asia/Tokyo", False),
        ({}, {"time_zone": "UTC"}, "Asia/Tokyo", True),
        ({"year": 2024}, {"year": 2024}, "", False),
        ({"year": 2023}, {"year": 2024}, "", True),
        ({}, {"date_order": "day"}, "", True),
    ],
)
def test_a_value_that_was_already_in_force_withdraws_nothing(case, arguments, given, own_zone, withdrawn):
    drafted(case, Finding, parsed(case, **arguments))

    assert bool(set_options(case, "auth.log", given, "analyst", own_zone).withdrawn) == withdrawn


async def test_a_correction_reaches_earlier_versions_of_a_grown_log_and_no_other_source(case, desk, log):
    drafted(case, Finding, parsed(case))
    log.write_bytes(log.read_bytes() * 2)
    log.with_name("other.log").write_text("other\n")
    await desk.attach(log)
    await desk.attach(log.with_name("other.log"))
    drafted(case, Finding, parsed(case, "S3"))

    assert set_options(case, "auth.log", TOKYO, "analyst").withdrawn == ("F1",)


async def test_an_item_that_cites_an_old_reading_afterwards_is_marked_from_the_start(case):
    old = parsed(case)
    set_options(case, "auth.log", TOKYO, "analyst")
    new, writer = parsed(case), MemoryWriter(case, ChangeAuthor(Author.MODEL), "")

    events = [
        await writer.add(TimelineEvent, MemoryEntry(text=f"In {each}", time="2026-03-09T06:20:00Z", links=each))
        for each in (old, new)
    ]

    assert [each.affected for each in events] == ["After E1 ran, the time zone of auth.log was set to Asia/Tokyo.", ""]


def test_the_options_are_not_changed_if_the_correction_fails(case, monkeypatch):
    drafted(case, Finding, parsed(case))
    monkeypatch.setattr(updates, "withdraw", lambda *_: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        set_options(case, "auth.log", TOKYO, "analyst")

    assert stored_options(case) == {}


async def test_the_model_is_told_of_the_mark_and_only_the_analyst_clears_it(case, desk, memory, model):
    await memory.confirm(drafted(case, Finding, parsed(case)))
    drafted(case, TimelineEvent, "E1", writer=ChangeAuthor(Author.ANALYST))
    set_options(case, "auth.log", TOKYO, "analyst")
    model.script(says("Noted."))

    assert (await memory.brief((await desk.ask()).turns[0].id)).count(f"Affected: {SENTENCE}") == 2
    event = case.memory.get("V1")
    with pytest.raises(UsageError, match="Only the analyst"):
        await MemoryWriter(case, ChangeAuthor(Author.MODEL), "").edit(event, event.generation, MemoryEntry(affected=""))
    assert (await memory.edit(event, MemoryEntry(affected=""))).affected == ""


@pytest.mark.slow
async def test_triage_stores_its_options_and_writes_afresh_only_after_a_real_correction(desk, memory, work):
    line = "Mar  9 06:20:{:02} gate sshd[7]: {} password for deploy from 203.0.113.77 port 4000 ssh2\n"
    (path := work / "a.log").write_text("".join(map(line.format, range(13), ["Failed"] * 12 + ["Accepted"])))
    os.utime(path, (copied := datetime(2025, 6, 1, tzinfo=UTC).timestamp(), copied))
    await desk.attach(path)

    async def after(command):
        assert (await desk.ask(command)).turns[0].stop_reason == "completed"
        return [await memory.page(kind, -1) for kind in (Finding, TimelineEvent, Todo)]

    def ids(lists):
        return {item.id for items in lists for item in items}

    first = await after("/triage")
    assert all(first)
    assert ids(await after("/triage a.log year=2025 time_zone=UTC")) == ids(first)

    corrected = await after("/triage year=2023 time_zone=UTC")

    assert (list(map(len, corrected)), ids(corrected) & ids(first)) == (list(map(len, first)), set())
    assert {event.at[:4] for event in corrected[1]} == {"2023"}
    assert stored_options(desk.case.store)["S1"][""].year == 2023
    assert (await exports.verify_case(desk.workspace, desk.case.folder)).problems == ()
