"""Few schemas go with each request, and any tool can still be found and called."""

import json

import pytest

from casework.analysis.tool_ranking import rank
from casework.integrations.builtin import BUILT_IN
from casework.records.settings import ModelProfile
from casework.records.updates import ContextUsed
from casework.workflows.sample import QUESTION
from casework.workspace import Workspace
from tests.engine import many_tools
from tests.support.case_driver import CaseDriver
from tests.support.scripted_model import call, says
from tests.support.servers import connected, older


@pytest.fixture
async def crowded(desk):
    workspace = Workspace(integrations=[*BUILT_IN, *many_tools.servers()])
    assert sum(bool(tool.origin) for tool in workspace.tools()) == 500
    yield CaseDriver(workspace, workspace.open(desk.case.folder), desk.conversation)
    await workspace.close()


def offered(model, request=-1):
    return {tool["function"]["name"] for tool in model.requests[request]["tools"]}


async def first_request_tokens(desk, model, log, window, question):
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, context_window=window)})
    await desk.attach(log)
    model.script(says("Yes."))
    await desk.ask(question)
    (used,) = [event for event in desk.events if isinstance(event, ContextUsed)]
    return max(used.total, len(json.dumps(model.requests[0])) // 4)


@pytest.mark.parametrize(("window", "most"), [(8192, 1500), (1_000_000, 4000)])
@pytest.mark.parametrize("question", [QUESTION, "Record a finding, add a to-do and write the hash to a file"])
async def test_the_first_request_is_small_for_its_window(desk, model, log, window, most, question):
    assert await first_request_tokens(desk, model, log, window, question) <= most
    events = {tool.name for tool in desk.workspace.tools() if tool.integration == "events"} | {"logs__query"}
    events.remove("events__values")
    has_method = "How to investigate" in model.requests[0]["messages"][0]["content"]
    assert (events <= offered(model), has_method) == (window > 8192, window > 8192)


@pytest.mark.parametrize(("window", "most"), [(8192, 3000), (1_000_000, 4500)])
async def test_500_more_tools_add_little_to_it(crowded, model, log, window, most):
    assert await first_request_tokens(crowded, model, log, window, "Quarantine the laptop and lock the account") <= most
    assert "edr__" in model.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(("column", "share"), [(2, 0.9), (3, 0.9), (4, 0.85)], ids=["tuned", "also tuned", "held out"])
def test_the_right_tool_is_in_the_first_five_for_most_tasks(crowded, column, share):
    missed = many_tools.misses(rank, crowded.workspace.tools(), column)

    assert len(many_tools.ROWS) >= 100 and len(missed) <= len(many_tools.ROWS) * (1 - share), missed


async def test_a_tool_that_is_found_is_offered_from_then_on_and_takes_the_same_policy(crowded, model):
    await crowded.case.switch(crowded.conversation, {"edr__unisolate_device": False})
    model.script(call("tools__find", query="isolate device"), call("edr__isolate_device"), says("Denied."), says("."))

    found, isolated = (await crowded.ask("Go on")).calls
    await crowded.ask("Thanks")

    assert ["edr__isolate_device" in offered(model, number) for number in range(4)] == [False, True, True, True]
    assert b"unisolate" not in crowded.output(found)
    assert (isolated.status, isolated.policy.rule) == ("denied", "server_tool")


async def test_the_message_the_sources_and_a_skill_each_activate_tools(crowded, model, work):
    (work / "rules.yara").write_text("rule x {}")
    await crowded.attach(work / "rules.yara")
    crowded.workspace.skills.save("---\nname: mine\ndescription: x\nallowed-tools: fw__remove_rule\n---\nGo.")
    model.otherwise = lambda _: says("Yes.")
    before = {"idp__reset_password", "fw__remove_rule", "git__blame"}

    await crowded.ask("Hello")
    assert not before & offered(model)
    for message in ("Force a password reset for jdoe", "/mine", "Use git__blame"):
        await crowded.ask(message)

    assert before <= offered(model)


async def test_a_tool_for_a_kind_of_file_comes_with_such_a_source(desk, model, work):
    await connected(desk, lab=older("tool=read_pcap", *(f"tool=other{number}" for number in range(60))))
    (work / "capture.pcap").write_bytes(b"x")
    await desk.attach(work / "capture.pcap")
    model.script(says("Yes."))

    await desk.ask("Hello")

    assert {name for name in offered(model) if name.startswith("lab__")} == {"lab__read_pcap"}


async def test_an_enabled_tool_runs_although_it_was_not_offered_and_a_wrong_call_brings_its_schema(desk, model, log):
    model.script(call("files__hash", path=log), call("todo__add", text="x"), says("Done."))

    hashed, wrong = (await desk.ask("Go on")).calls

    assert (hashed.status, wrong.status, "files__hash" in offered(model)) == ("ok", "invalid", False)
    assert ["todo__add" in offered(model, number) for number in range(3)] == [False, False, True]


async def test_activated_tools_keep_to_a_share_of_the_window(crowded, model):
    crowded.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, context_window=8192)})
    model.script(*(call("tools__find", query=row[2]) for row in many_tools.ROWS[:12]), says("Done."))

    await crowded.ask("Go on")

    assert max(event.tools for event in crowded.events if isinstance(event, ContextUsed)) < 8192 * 0.3
    assert many_tools.ROWS[11][0] in offered(model)
