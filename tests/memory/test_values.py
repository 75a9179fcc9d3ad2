import pytest

from casework.analysis.citations import Citation
from casework.records.errors import SettingsError, UsageError
from casework.records.memory import Entity, Finding, MemoryEntry, OpenQuestion, Relation, TimelineEvent, Todo
from casework.records.settings import AnalystSettings
from casework.workspace.memory import citations, hand_over, suggest


@pytest.mark.parametrize(
    ("spellings", "given", "kind", "value"),
    [
        (["EVIL[.]com", "evil.com", " Evil.COM. ", '"evil(dot)com"'], None, "domain", "evil.com"),
        (["203.0.113[.]7", "::ffff:203.0.113.7"], None, "address", "203.0.113.7"),
        (["2001:DB8:0:0:0:0:0:1", "2001:db8::1"], "Address", "address", "2001:db8::1"),
        (["hxxps://Example[.]org/A", "https://example.org/A"], None, "url", "https://example.org/A"),
        (["AB" * 16, "ab" * 16], None, "hash", "ab" * 16),
        (["Bob[@]Example.org", "bob@example.org"], None, "account", "bob@example.org"),
        (["WS-14", "ws-14"], "host", "host", "ws-14"),
        (["invoice.zip", "INVOICE[.]zip"], "domain", "domain", "invoice.zip"),
        ([r"C:\Temp\a.exe"], None, "file", r"C:\Temp\a.exe"),
    ],
)
async def test_each_spelling_of_an_entity_is_the_same_entity(memory, spellings, given, kind, value):
    for text in spellings:
        await memory.add(Entity, MemoryEntry(text=text, kind=given))
    assert [(each.id, each.kind, each.value) for each in await memory.page(Entity, 9)] == [("X1", kind, value)]


async def test_recording_an_entity_again_adds_to_it_but_never_turns_its_verdict(memory, evidence):
    await memory.add(Entity, MemoryEntry(text="evil.com", tags="c2", verdict="Malicious"))
    merged = await memory.add(Entity, MemoryEntry(text="EVIL[.]com", tags="phishing, c2", links="[e1:2]"))
    assert (merged.tags, merged.evidence, merged.verdict) == (("c2", "phishing"), ("E1:2",), "malicious")
    with pytest.raises(UsageError, match="X1, whose verdict is malicious"):
        await memory.add(Entity, MemoryEntry(text="evil.com", verdict="benign"))


async def test_a_wrong_value_gets_a_message_and_changes_nothing(desk, memory, evidence):
    await memory.add(Entity, MemoryEntry(text="evil.com"))
    head = desk.case.head()
    for kind, fields, message in [
        (Entity, {"text": "999.1.1.1", "kind": "address"}, "not an IP address"),
        (Entity, {"text": "abc123", "kind": "hash"}, "not a hash"),
        (Entity, {"text": "10.0.0.1", "kind": "domain"}, "not a domain"),
        (Entity, {"kind": "planet"}, "Choose from: address"),
        (Entity, {"text": "a\nb"}, "one line"),
        (Entity, {"text": ".", "kind": "host"}, "needs a value"),
        (Finding, {"technique": "T11"}, "not an ATT&CK technique"),
        (Finding, {"links": "E9"}, "no evidence E9"),
        (Finding, {"text": "It failed [E9]."}, "no evidence E9"),
        (Finding, {"links": "E1:6"}, "which has 5 lines"),
        (Finding, {"state": "confirmed"}, "begins as a draft"),
        (OpenQuestion, {"answer": "F1"}, "not the id of a draft or confirmed finding"),
        (OpenQuestion, {"due": "2026-03-09"}, "No question has due"),
        (Relation, {"subject": "X1", "target": "X2"}, "not an entity of this case"),
        (Relation, {"subject": "X1", "target": "EVIL[.]com"}, "two different entities"),
        (Todo, {"text": " \n"}, "needs its text"),
        (Todo, {"text": "x" * 10_001}, "at most 10,000"),
        (Todo, {"links": "F7"}, "not the id of evidence or of an item"),
        (Todo, {"priority": "urgent"}, "low, medium, high"),
        (Todo, {"due": "2026-02-30"}, "not a date"),
        (Todo, {"due": "9 March"}, "not a date with a year"),
        (Todo, {"due": "03/09/2026"}, "2026-03-09 or 2026-09-03"),
        (TimelineEvent, {}, "needs its time"),
        (TimelineEvent, {"time": "Mar  9 06:21:44"}, "has no year"),
        (TimelineEvent, {"time": "06:21:44 UTC"}, "has no date"),
        (TimelineEvent, {"time": "2026-03-09"}, "has no time of day"),
        (TimelineEvent, {"time": "2026-03-09 06:21"}, "has no time zone"),
        (TimelineEvent, {"time": "2026-03-09 06:21 Mars time"}, "not a time"),
        (TimelineEvent, {"time": "03/09/2026 06:21 UTC"}, "2026-03-09 or 2026-09-03"),
    ]:
        with pytest.raises(UsageError, match=message):
            await memory.add(kind, MemoryEntry(**{"text": "something"} | fields))
    assert desk.case.head() == head


async def test_an_event_is_kept_in_utc_with_its_time_as_it_was_written(memory):
    for written, at in {
        "2026-03-09T08:21:44.25+02:00": "2026-03-09T06:21:44.250Z",
        "[09/Mar/2026:01:21:44 -0500]": "2026-03-09T06:21:44.000Z",
        "Mon, 9 Mar 2026 06:21:44 GMT": "2026-03-09T06:21:44.000Z",
        "2026-03-09T06:21:44Z": "2026-03-09T06:21:44.000Z",
        "1773037304123": "2026-03-09T06:21:44.123Z",
    }.items():
        event = await memory.add(TimelineEvent, MemoryEntry(text=f"At {written}", time=written))
        assert (event.at, event.time_text, event.assumed_zone) == (at, written, "")


async def test_the_analysts_zone_fills_in_for_a_missing_one_and_is_recorded_as_assumed(workspace, memory):
    workspace.preferences.update(analyst=AnalystSettings(time_zone="Europe/Berlin"))
    event = await memory.add(TimelineEvent, MemoryEntry(text="Login", time="2026-07-01 12:00"))
    assert (event.at, event.assumed_zone) == ("2026-07-01T10:00:00.000Z", "Europe/Berlin")
    for twice_or_never in ("2026-10-25 02:30", "2026-03-29 02:30"):
        with pytest.raises(UsageError, match="clocks changed"):
            await memory.add(TimelineEvent, MemoryEntry(text="Login", time=twice_or_never))
    workspace.preferences.update(analyst=AnalystSettings(time_zone="Asia/Tokyo"))
    assert (await memory.edit(event, MemoryEntry(text="First login", time=event.time_text))).at == event.at


@pytest.mark.parametrize("wrong", ['time_zone = "Mars/Olympus"', 'time_zone = "../x"', 'address_ranges = ["10.0.0/8"]'])
def test_a_wrong_zone_or_range_in_the_settings_is_named(workspace, wrong):
    workspace.preferences.path.write_text(f"[analyst]\n{wrong}\n")
    with pytest.raises(SettingsError, match=wrong.split('"')[1]):
        workspace.preferences.read()


async def test_selected_text_suggests_a_kind_a_time_and_its_evidence():
    line = "2026-03-09T06:21:44Z Accepted password from 203.0.113[.]77"
    assert await suggest(Entity, line, Citation("E1", 5, 5)) == MemoryEntry(
        text="203.0.113.77", kind="address", links="E1:5"
    )
    assert (await suggest(TimelineEvent, line)).time == "2026-03-09T06:21:44Z"
    assert (await suggest(Finding, "It failed twice [E1:2-3].")).links == "E1:2-3"


async def test_a_todo_is_handed_over_with_its_id_and_links(memory, evidence):
    todo = await memory.add(Todo, MemoryEntry(text="Check {this} address", links="E1:4-5", due="9 March 2026"))
    assert (todo.due, citations(todo)) == ("2026-03-09", [Citation("E1", 4, 5)])
    assert hand_over(todo).startswith("Work on to-do D1: Check {this} address\nSee E1:4-5.")
