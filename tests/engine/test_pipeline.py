"""The path of a call: one question, the order of running, and what an approval is bound to."""

import json
import threading
from itertools import pairwise

import pytest

from casework.integrations.builtin import BUILT_IN
from casework.integrations.definition import tool
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.interfaces import Integration
from casework.records.settings import ModelProfile, SavedRule
from casework.workspace import Workspace
from casework.workspace.errors import logging_errors
from casework.workspace.rules import add_rule
from tests.support.case_driver import posix_only
from tests.support.scripted_model import call, calls, says
from tests.support.site import approve_for_conversation, site_fixture  # noqa: F401

KEY = "sk-0123456789abcdefghij"


@pytest.fixture
async def workspace(model):
    """With two tools besides: one that ends only when three of it run at once, and one that crashes."""
    barrier = threading.Barrier(3, timeout=30)

    @tool("probe__meet", "Meet", lambda *_: [Effect(EffectKind.READ_CASE, "")])
    def meet(context, name: str):
        barrier.wait()
        return ToolOutcome(f"Met as {context.call.id}.")

    @tool("probe__crash", "Crash", lambda *_: [])
    def crash(context):
        raise RuntimeError(f"rejected {KEY}")

    opened = Workspace(integrations=(*BUILT_IN, Integration("probe", "Probe", "tests", (meet, crash))))
    opened.preferences.update(models={"test": ModelProfile(base_url=model.url, model="scripted")}, model="test")
    yield opened
    await opened.close()


def write(path, content="x"):
    return "files__write", {"path": path, "content": content}


async def test_the_calls_of_one_reply_share_one_question_with_a_choice_each(desk, model, work, log):
    desk.person.approves = lambda asked: asked.id != "E3"
    model.script(calls(write("a"), ("files__read", {"path": str(log)}), write("b"), write("c")), says("Done."))

    records = (await desk.ask()).calls

    assert [[asked.id for asked in request.calls] for request in desk.person.requests] == [["E1", "E3", "E4"]]
    assert [record.policy.approver for record in records] == ["tester", None, None, "tester"]
    assert sorted(path.name for path in work.iterdir()) == ["a", "auth.log", "c"]


async def test_read_only_calls_run_side_by_side(desk, model):
    model.script(calls(*(("probe__meet", {"name": name}) for name in "abc")), says("Done."))

    assert [record.summary for record in (await desk.ask()).calls] == ["Met as E1.", "Met as E2.", "Met as E3."]


async def test_writes_keep_their_order_among_reads(desk, model, work):
    desk.person.approves = True
    read = ("files__read", {"path": "a"})
    model.script(calls(write("a", "first"), read, write("a", "second one"), read), says("Done."))

    records = (await desk.ask()).calls

    assert [record.status for record in records] == ["ok"] * 4
    assert [desk.output(record) for record in records[1::2]] == [b"first", b"second one"]


@posix_only
@pytest.mark.parametrize("swap", ["link", "new file"])
async def test_an_approval_is_void_if_its_target_changes_while_the_question_is_open(desk, work, log, swap):
    async def change():
        (work / "a").symlink_to(log) if swap == "link" else (work / "a").write_text("precious")

    desk.person.approves, desk.person.meanwhile = True, change

    record = await desk.call("files__write", path="a", content="x")

    assert (record.status, record.policy.rule) == ("denied", "changed_meanwhile")
    assert (work / "a").read_text() != "x"


@pytest.mark.parametrize("event", ["stopped", "archived", "switched off", "forbidden"])
async def test_an_approval_is_void_if_things_move_on_while_the_question_is_open(desk, model, site, event):
    async def forbid():
        add_rule(desk.workspace.preferences, SavedRule("deny", tool="web__fetch"))

    approve_for_conversation(desk.person)
    desk.person.meanwhile = {
        "stopped": lambda: desk.case.stop(desk.conversation),
        "archived": lambda: desk.case.archive_conversation(desk.conversation),
        "switched off": lambda: desk.case.switch(desk.conversation, {"web": False}),
        "forbidden": forbid,
    }[event]
    model.script(call("web__fetch", url=site.url), says("Done."))

    (record,) = (await desk.ask()).calls

    called_off = event in ("stopped", "archived")
    assert (record.status, record.sha256, site.visits) == ("cancelled" if called_off else "denied", None, [])
    assert not (called_off and desk.host_grants())


async def test_a_grant_for_one_call_does_not_approve_its_refused_neighbour(desk, model, site):
    approve_for_conversation(desk.person)
    desk.person.approves = lambda asked: asked.id == "E1"
    model.script(calls(*(("web__fetch", {"url": f"{site.url}/{page}"}) for page in "ab")), says("Done."))

    await desk.ask()

    assert site.visits == ["/a"]


async def test_reading_more_of_earlier_evidence_is_capped_in_each_turn(desk, model, log):
    desk.limit(recovery_reads=2)
    more = [("evidence__read", {"id": "E1", "start_line": line}) for line in (1, 2, 3)]
    model.script(call("files__read", path=log), calls(*more), says("Done."), calls(more[0]), says("Done."))

    first, second = await desk.ask(), await desk.ask()

    assert [record.policy.rule for record in first.calls[2:]] == ["read_only", "recovery_limit"]
    assert second.calls[0].status == "ok"


async def test_each_request_begins_with_the_bytes_of_the_one_before(desk, model, log):
    await desk.attach(log)
    model.script(call("files__read", path=log), calls(write("a")), says("Done."), says("Done again."))

    await desk.ask()
    await desk.ask("And then?")

    sent = [json.dumps([request["tools"], request["messages"]]).removesuffix("]]") for request in model.requests]
    assert len(sent) == 4
    assert all(later.startswith(earlier) for earlier, later in pairwise(sent))


async def test_a_credential_in_an_error_reaches_no_record_log_or_prompt(desk, model, monkeypatch, home):
    monkeypatch.setenv("CASEWORK_API_KEY", KEY)
    model.script(call("probe__crash"), says("It failed."))

    with logging_errors(print):
        (record,) = (await desk.ask()).calls

    logged = (home / "logs/errors.log").read_text()
    assert "rejected [credential]" in record.error and "A tool failed unexpectedly" in logged
    assert KEY not in repr(record) + logged + json.dumps(model.requests)
    assert not any(KEY.encode() in path.read_bytes() for path in desk.case.folder.glob("case.db*"))
