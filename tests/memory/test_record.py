import json

import pytest

from casework.records.errors import ConflictError
from casework.records.memory import Entity, Finding, MemoryEntry, OpenQuestion, Relation, TimelineEvent, Todo
from casework.workspace import exports, search
from casework.workspace.memory import CaseMemory
from tests.support.case_driver import casework
from tests.support.scripted_model import says

pytestmark = pytest.mark.slow

SECRET = "hunter2-correct-horse"


@pytest.fixture
async def filled(desk, model, memory, evidence):
    """The secret is in every kind of item, in an old revision, in a refused change and in a brief."""
    await memory.add(Entity, MemoryEntry(text=SECRET, tags=SECRET))
    await memory.add(Entity, MemoryEntry(text="203.0.113.77", verdict="malicious"))
    await memory.add(Relation, MemoryEntry(subject="X2", text=f"tried {SECRET}", target="X1"))
    await memory.add(Finding, MemoryEntry(text=f"192.0.2.200 used `{SECRET}`", interpretation=SECRET, links="E1"))
    await memory.add(OpenQuestion, MemoryEntry(text=f"Whose is {SECRET}?"))
    await memory.add(TimelineEvent, MemoryEntry(text=SECRET, time="2026-03-09 06:21:44 UTC"))
    todo = await memory.add(Todo, MemoryEntry(text=f"Revoke {SECRET}"))
    await memory.edit(todo, MemoryEntry(text="Revoke it\x1b[2J"))
    with pytest.raises(ConflictError):
        await memory.edit(todo, MemoryEntry(text=f"Change {SECRET}"))
    model.script(says("Nothing."))
    await desk.ask()


async def test_a_redaction_leaves_the_secret_nowhere_and_the_case_still_verifies(desk, workspace, memory, filled):
    assert len((await search.search(workspace, SECRET)).hits) == 4
    await exports.redact(workspace, desk.case, SECRET, "A password")
    assert not [
        path for path in workspace.home.root.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ]
    assert (await search.search(workspace, SECRET)).hits == ()
    assert (await memory.undo(await memory.get("D1"))).title.startswith("Revoke REDACTED")
    assert not (await exports.verify_case(workspace, desk.case.folder)).problems


async def test_a_finding_confirmed_behind_the_ledgers_back_fails_verification(desk, workspace, filled):
    await desk.case.store.write(desk.case.store.database.value, "UPDATE findings SET state = 'confirmed'")
    assert "F1" in str((await exports.verify_case(workspace, desk.case.folder)).problems)


async def test_a_bundle_carries_memory_with_its_history(desk, workspace, memory, filled, work):
    await exports.export_bundle(workspace, desk.case, work / "case.zip")
    copy = CaseMemory(workspace, await exports.import_bundle(workspace, work / "case.zip"))
    assert (await copy.counts(), await copy.history("D1")) == (await memory.counts(), await memory.history("D1"))


def test_the_command_lists_memory_as_json_and_as_text(desk, filled):
    listed = json.loads(casework("memory", desk.case.folder, "--json").stdout)
    assert {name: [item["id"] for item in items] for name, items in listed.items()} == {
        "entities": ["X2", "X1"],
        "relations": ["L1"],
        "findings": ["F1"],
        "questions": ["Q1"],
        "events": ["V1"],
        "todos": ["D1"],
        "conflicts": ["W1"],
    }
    text = casework("memory", desk.case.folder).stdout.decode()
    assert "X2  203.0.113.77  (address, malicious, by the analyst)" in text
    assert "192.0.2.200 is in no evidence" in text
    assert "Revoke it⟨U+001B⟩[2J" in text
