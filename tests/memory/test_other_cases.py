import json
import os
import time

import pytest

from casework.records.calls import Decision
from casework.records.memory import Entity, MemoryEntry, Todo
from casework.records.settings import SavedRule
from casework.store import migrations
from casework.workspace import search
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import casework
from tests.support.scripted_model import says


async def other_case(workspace, title, tlp="AMBER"):
    case = await workspace.create_case(title)
    await case.amend(case.info, tlp=tlp)
    await CaseMemory(workspace, case).add(Entity, MemoryEntry(text="evil.com"))
    return case


async def test_a_search_finds_titles_memory_and_messages_and_says_where_to_go(desk, workspace, model, memory):
    await other_case(workspace, "About evil.com")
    await memory.remove(await memory.add(Todo, MemoryEntry(text="Block evil.com")))
    model.script(says("Nothing."))
    await desk.ask("Well. " * 100 + "What is evil[.]com?")
    found = await search.search(workspace, "EVIL[.]com")
    assert [(hit.case_title, hit.noun, hit.id, hit.conversation, hit.turn) for hit in found.hits] == [
        ("About evil.com", "case", "I1", None, None),
        ("About evil.com", "entity", "X1", None, None),
        ("Test case", "message", "M1", "C1", "T1"),
    ]
    assert found.hits[2].excerpt.endswith("What is evil[.]com?")
    assert (found.more, (await search.search(workspace, "evil", limit=2)).more) == (False, True)
    assert (await search.search(workspace, " ")).hits == ()


async def test_a_case_that_cannot_be_read_is_named_and_a_deleted_one_is_gone(desk, workspace, home, memory):
    kept, doomed = await other_case(workspace, "Kept"), await other_case(workspace, "Doomed")
    entities = [await memory.add(Entity, MemoryEntry(text=text)) for text in ("EVIL[.]com", "good.com")]
    assert len((await search.also_in(workspace, desk.case, entities)).hits["X1"]) == 2
    await workspace.delete_case(doomed)
    (home / "cases" / "broken").mkdir()
    (home / "cases" / "broken" / "case.db").write_bytes(b"not a database" * 100)
    seen, found = await search.also_in(workspace, desk.case, entities), await search.search(workspace, "evil.com")
    assert {entity: [hit.folder for hit in hits] for entity, hits in seen.hits.items()} == {"X1": [kept.folder]}
    assert {hit.case_title for hit in found.hits} == {"Kept", "Test case"}
    assert [entry.title for entry in (*seen.skipped, *found.skipped)] == ["broken", "broken"]


async def test_the_model_searches_other_cases_only_with_approval_each_time(desk, workspace):
    await other_case(workspace, "Phishing")
    workspace.preferences.update(rules=(SavedRule(Decision.ALLOW, tool="memory__search"),))
    assert (await desk.call("memory__search", query="evil.com")).status == "empty"
    desk.person.approves = True
    approved = await desk.call("memory__search", query="evil.com", other_cases=True)
    assert (json.loads(desk.output(approved))["case"], approved.grantable) == ("Phishing", False)
    desk.person.approves = False
    assert (await desk.call("memory__search", query="evil.com", other_cases=True)).status == "denied"


@pytest.mark.parametrize(
    ("tlp", "offered"), [("GREEN", {"GREEN"}), ("AMBER", {"GREEN", "AMBER"}), ("RED", {"GREEN", "AMBER", "RED"})]
)
async def test_no_approval_brings_in_a_case_of_a_stricter_level(desk, workspace, tlp, offered):
    for level in ("GREEN", "AMBER", "RED"):
        await other_case(workspace, level, level)
    await desk.case.amend(desk.case.info, tlp=tlp)
    desk.person.approves = True
    found = await desk.call("memory__search", query="evil.com", other_cases=True)
    assert {json.loads(line)["case"] for line in desk.output(found).splitlines()} == offered


async def test_a_closed_case_is_opened_only_if_it_could_match_or_has_changed(workspace, monkeypatch):
    def change(*words, age):
        casework("call", "closed", "todo__add", json.dumps({"title": " ".join(words)}))
        os.utime(store, (time.time() - age,) * 2)

    async def found(text):
        return [hit.id for hit in (await search.search(workspace, text)).hits]

    store, opened = workspace.home.cases / "closed/case.db", []
    monkeypatch.setattr(migrations, "check", lambda database: opened.append(database) or 1)
    change("Call", "Zürich", age=60)

    assert [await found(text) for text in ("Geneva", "ZÜRICH call", "Geneva", "Bern")] == [[], ["D1"], [], []]
    assert len(opened) == 2
    change("Geneva", age=30)
    assert await found("Geneva") == ["D2"]
    await CaseMemory(workspace, workspace.open(store.parent)).add(Todo, MemoryEntry(text="Bern"))
    assert await found("Bern") == ["D3"]
