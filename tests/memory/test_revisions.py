import asyncio
import sys

import pytest

from casework.records.errors import ConflictError, UsageError
from casework.records.memory import Entity, Finding, MemoryEntry, OpenQuestion, Todo
from tests.support.case_driver import PROJECT


async def test_each_revision_is_readable_and_the_last_can_be_undone(desk, memory):
    todo = await memory.add(Todo, MemoryEntry(text="Call the owner"), desk.conversation)
    edited = await memory.edit(todo, MemoryEntry(text="Write to the owner", due="2026-03-09"))
    undone = await memory.undo(edited)
    assert (undone.title, undone.due, undone.generation) == ("Call the owner", None, 2)
    assert (undone.author, undone.conversation) == ("analyst", desk.conversation)
    history = await memory.history("D1")
    assert [each.item for each in history] == [todo, edited, undone]
    assert [(each.action, each.changed) for each in history[1:]] == [
        ("revised", ("title", "due")),
        ("undone", ("title", "due")),
    ]
    with pytest.raises(ConflictError):
        await memory.undo(edited)


async def test_removal_is_a_state_that_undo_takes_back(memory):
    removed = await memory.undo(await memory.add(Todo, MemoryEntry(text="Call the owner")))
    assert (await memory.page(Todo, 9), await memory.page(Todo, 9, removed=True)) == ([], [removed])
    with pytest.raises(UsageError, match="Restore it first"):
        await memory.edit(removed, MemoryEntry(state="done"))
    assert [await memory.undo(removed)] == await memory.page(Todo, 9)


async def test_neither_an_edit_nor_an_undo_makes_two_entities_the_same(memory):
    removed = await memory.remove(await memory.add(Entity, MemoryEntry(text="evil.com")))
    await memory.add(Entity, MemoryEntry(text="evil.com"))
    other = await memory.add(Entity, MemoryEntry(text="good.com"))
    for change in (memory.undo(removed), memory.edit(other, MemoryEntry(text="EVIL.com"))):
        with pytest.raises(UsageError, match="the same as X2"):
            await change


async def test_the_later_of_two_edits_is_refused_kept_and_can_be_applied_once(memory):
    seen = await memory.add(Todo, MemoryEntry(text="Call the owner"))
    first = await memory.edit(seen, MemoryEntry(priority="high"))
    with pytest.raises(ConflictError, match="kept as W1"):
        await memory.edit(seen, MemoryEntry(text="Write to the owner"))
    assert await memory.get("D1") == first
    [conflict] = await memory.conflicts()
    both = await memory.apply(conflict, first)
    assert (both.title, both.priority, await memory.conflicts()) == ("Write to the owner", "high", [])
    with pytest.raises(ConflictError):
        await memory.apply(conflict, both)


async def test_a_finding_that_changed_since_it_was_read_is_not_confirmed(memory):
    seen = await memory.add(Finding, MemoryEntry(text="One login"))
    await memory.edit(seen, MemoryEntry(text="Two logins"))
    with pytest.raises(ConflictError):
        await memory.confirm(seen)
    assert (await memory.get("F1")).state == "draft"
    await memory.dismiss(*await memory.conflicts())
    assert (await memory.counts()).conflicts == 0


async def test_a_question_opens_again_when_its_answer_is_rejected(memory):
    finding = await memory.add(Finding, MemoryEntry(text="It is the backup server"))
    assert (await memory.answer(await memory.add(OpenQuestion, MemoryEntry(text="Whose is it?")), "f1")).answer == "F1"
    await memory.reject(finding)
    assert (await memory.get("Q1")).answer is None


async def test_eight_writers_in_two_processes_lose_no_update(desk, memory):
    await memory.add(Entity, MemoryEntry(text="evil.com"))
    start = desk.case.head().seq
    command = [sys.executable, "-m", "tests.memory.writers", str(desk.case.folder)]
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    processes = [await asyncio.create_subprocess_exec(*command, name, cwd=PROJECT, **pipes) for name in "ab"]
    for process in processes:
        await process.stdout.readline()
    printed = await asyncio.gather(*(process.communicate(b"\n") for process in processes))
    assert [process.returncode for process in processes] == [0, 0]
    entity, counts = await memory.get("X1"), await memory.counts()
    assert set(entity.tags) == {f"{name}{writer}-{step}" for name in "ab" for writer in range(4) for step in range(4)}
    assert (entity.generation, counts.todos) == (32, 32)
    assert counts.conflicts == sum(int(output) for output, _ in printed) > 0
    assert {"X1", "D32", "W1"} <= (await memory.changed_after(start))[1]
