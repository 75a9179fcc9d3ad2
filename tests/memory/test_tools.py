import json

import pytest

from casework.memory import writer
from casework.records.errors import UsageError
from casework.records.memory import Finding, MemoryEntry, OpenQuestion, Todo
from casework.store import conversations
from tests.support.scripted_model import call, calls, says

LOGIN = "deploy logged in from 203.0.113.77"


async def made(desk, model, *replies):
    model.script(*replies, says("Done."))
    return (await desk.ask()).calls


def test_the_schemas_stay_small(workspace):
    assert sum(tool.tokens for tool in workspace.tools() if tool.integration in ("memory", "todo")) <= 450


async def test_a_todo_is_added_without_asking_and_its_output_is_the_item(desk, memory):
    added = await desk.call("todo__add", title="Call the owner")
    assert (added.status, added.policy.rule, desk.person.requests) == ("ok", "writes_memory", [])
    assert {"id": "D1", "title": "Call the owner", "author": "analyst"}.items() <= json.loads(
        desk.output(added)
    ).items()
    await desk.call("todo__update", id="d1", state="done")
    assert (await memory.get("D1")).state == "done"


async def test_the_models_finding_is_a_checked_draft_and_it_is_told_what_is_unsupported(desk, model, memory, evidence):
    text = f"{LOGIN}. It then reached 192.0.2.200."
    [recorded] = await made(desk, model, call("memory__record", kind="finding", text=text, links="E1"))
    finding = await memory.get("F1")
    assert (finding.state, finding.author, finding.conversation) == ("draft", "model", desk.conversation)
    assert [claim.value for claim in finding.assessment.unsupported] == ["192.0.2.200"]
    assert "does not support 1 value" in recorded.summary
    assert '"not_found":["192.0.2.200' in recorded.preview
    await made(desk, model, call("memory__update", id="F1", field="observation", value=LOGIN))
    assert not (await memory.get("F1")).assessment.unsupported


async def test_a_findings_evidence_counts_for_each_of_its_sentences(memory, evidence):
    text = "One came from 203.0.113.77. Another came from 198.51.100.9.\r\n\r\n- The last was at 06:21:44\n- No more"
    finding = await memory.add(Finding, MemoryEntry(text=text, interpretation="203.0.113.77 guessed", links="E1"))
    assert [claim.verdict for claim in finding.assessment.claims] == ["supported"] * 4


async def test_the_models_finding_needs_evidence_other_than_its_own_notes(desk, model, memory):
    await desk.call("todo__add", title=LOGIN)
    await desk.call("no__tool")
    requests = [("memory__record", {"kind": "finding", "text": LOGIN, "links": ids}) for ids in ("", "E1", "E2", "E99")]
    assert [each.status for each in await made(desk, model, calls(*requests))] == ["error"] * 4
    assert await memory.page(Finding, 9) == []


async def test_no_tool_confirms_or_rejects_a_finding_whoever_calls_it(desk, model, memory):
    finding = await memory.add(Finding, MemoryEntry(text=LOGIN))
    by_model = await made(desk, model, call("memory__update", id="F1", field="state", value="rejected"))
    by_analyst = await desk.call("memory__update", id="F1", field="state", value="confirmed")
    assert all("Only the analyst" in each.error for each in [*by_model, by_analyst])
    assert await memory.get("F1") == finding


async def test_an_edit_of_a_confirmed_finding_is_a_new_draft_until_the_analyst_confirms_it(
    desk, model, memory, evidence
):
    await made(desk, model, call("memory__record", kind="finding", text=f"{LOGIN} [E1:5]"))
    confirmed = await memory.confirm(await memory.get("F1"))
    await memory.add(OpenQuestion, MemoryEntry(text="Did anyone get in?", answer="F1"))
    edit, removal = await made(
        desk,
        model,
        call("memory__update", id="F1", field="technique", value="t1110"),
        call("memory__update", id="F1", field="removed", value="true"),
    )
    draft = await memory.get("F2")
    assert (edit.status, removal.status, await memory.get("F1")) == ("ok", "error", confirmed)
    assert (draft.state, draft.replaces, draft.technique) == ("draft", "F1", "T1110")
    successor = await memory.confirm(draft)
    assert ((await memory.get("F1")).state, (await memory.get("Q1")).answer) == ("replaced", "F2")
    with pytest.raises(UsageError, match="was replaced"):
        await memory.undo(await memory.get("F1"))
    await memory.undo(successor)
    assert ((await memory.get("F1")).state, (await memory.get("Q1")).answer) == ("confirmed", "F1")


async def test_entities_relations_and_events_are_recorded_and_found(desk, memory, evidence):
    await desk.call("memory__record", kind="entity", text="203.0.113[.]77", links="E1:5")
    await desk.call("memory__record", kind="account", text="deploy")
    await desk.call("memory__record", kind="relation", text="logged in as", links="X1, X2, E1:5")
    await desk.call("memory__record", kind="event", text=LOGIN, time="2026-03-09 06:21:44 UTC")
    await desk.call("memory__update", id="X1", field="links", value="V1")
    relation, entity = await memory.get("L1"), await memory.get("X1")
    assert (relation.headline, relation.evidence) == ("X1 logged in as X2", ("E1:5",))
    assert (entity.evidence, entity.links) == (("E1:5",), ("V1",))
    found = await desk.call("memory__search", query="203.0.113[.]77")
    assert [json.loads(line)["id"] for line in desk.output(found).splitlines()] == ["X1", "V1"]
    nothing = await desk.call("memory__search", query="absent")
    assert (nothing.status, nothing.summary) == ("empty", "0 of 4 items in this case's memory.")


async def test_a_sibling_conversation_can_be_read(desk, model):
    model.script(says("Nobody did."))
    await desk.ask("Did anyone get in?")
    read = await desk.call("memory__search", query="c1")
    assert read.summary == "2 messages of conversation C1 (answered)."
    assert [json.loads(line)["text"] for line in desk.output(read).splitlines()] == [
        "Did anyone get in?",
        "Nobody did.",
    ]


async def test_the_model_conflicts_with_an_edit_that_it_has_not_seen_and_may_then_try_again(desk, model, memory):
    todo = await memory.add(Todo, MemoryEntry(text="Call the owner"))
    desk.person.meanwhile = lambda: memory.edit(todo, MemoryEntry(state="doing"))
    _, refused, retried = await made(
        desk,
        model,
        call("memory__search", query="owner", other_cases=True),
        call("todo__update", id="D1", state="done"),
        call("memory__update", id="D1", field="due", value="2026-03-09"),
    )
    assert (refused.status, retried.status) == ("error", "ok")
    assert '"state":"doing"' in refused.preview
    [conflict] = await memory.conflicts()
    assert (conflict.entry.state, conflict.writer.call, (await memory.get("D1")).state) == ("done", refused.id, "doing")


async def test_the_model_does_not_conflict_with_itself(desk, model):
    requests = [("todo__update", {"id": "D1", "state": state}) for state in ("doing", "done")]
    ended = await made(desk, model, calls(("todo__add", {"title": "Call the owner"}), *requests))
    assert [each.status for each in ended] == ["ok"] * 3


@pytest.mark.parametrize(
    "move_on", [conversations.cancel_running, lambda case, here: conversations.switch(case, here, {"todo": False})]
)
async def test_a_call_whose_conversation_moves_on_applies_nothing(desk, model, memory, monkeypatch, move_on):
    read = writer.entries.fields

    def read_slowly(*arguments):
        move_on(desk.case.store, desk.conversation)
        return read(*arguments)

    monkeypatch.setattr(writer.entries, "fields", read_slowly)
    [added] = await made(desk, model, call("todo__add", title="Call the owner"))
    assert added.status in ("stale", "cancelled")
    assert await memory.page(Todo, 9) == []
