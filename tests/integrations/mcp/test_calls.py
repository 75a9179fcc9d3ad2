"""A server's tools take the same path as any other, and their results reach the record whole."""

import asyncio
import json
import re

import pytest

from casework.integrations.mcp import naming
from casework.records.approvals import FormAnswer
from casework.records.errors import UsageError
from casework.records.updates import CallProgress
from casework.workspace import rules
from tests.support.case_driver import until
from tests.support.mcp_older import NAMES, PNG
from tests.support.scripted_model import call, calls, says
from tests.support.servers import configure, connected, older, state


async def test_every_kind_of_result_reaches_the_record_intact(desk, model):
    (server,) = (await connected(desk, lab=older("rubbish"))).values()
    assert [tool.original_name for tool in server.tools] == [*NAMES, "list_resources", "read_resource"]
    model.script(calls(*((f"lab__{name}", {}) for name in ("parts", "fail", "refuse", "nothing"))), says("Done."))

    parts, failed, refused, nothing = (await desk.ask()).calls

    assert desk.output(parts).decode().split("\n") == ["A chart.", f"data:image/png;base64,{PNG}", '{"rows": [1, 2]}']
    assert (await desk.case.evidence(parts).picture()).startswith(b"\x89PNG")
    assert "image/png" in model.results()[0] and PNG[:20] not in model.results()[0]
    assert (failed.status, failed.error_flag, desk.output(failed)) == ("error", True, b"The disk is on fire.")
    assert (refused.status, refused.error_flag, "-32601" in refused.error) == ("error", True, True)
    assert (nothing.status, parts.system) == ("empty", "MCP server lab")
    assert b"note://one" in desk.output(await desk.call("lab__list_resources"))
    assert desk.output(await desk.call("lab__read_resource", uri="note://one")).endswith(b"The first note.")
    assert "not JSON" in desk.workspace.servers.log("lab")


async def test_odd_and_equal_names_each_lead_to_their_own_tool(desk):
    names = ["a.b", "a_b", "x" * 128, "x" * 127 + "y", "ünï"]
    habits = [f"tool={name}" for name in names]
    servers = await connected(desk, **{who: older(*habits, env={"WHO": who}) for who in ("files", "my.lab")})

    published = [(who, tool) for who, each in servers.items() for tool in each.tools if tool.original_name in names]
    assert len({tool.name for _, tool in published}) == 10
    for who, tool in published:
        assert re.fullmatch("[A-Za-z0-9_-]{1,64}", tool.name)
        assert desk.output(await desk.call(tool.name)).decode() == f"{tool.original_name} of {who}"
    assert {tool.integration for tool in desk.workspace.tools() if tool.name == "files__read"} == {"files"}


def test_no_server_can_take_the_name_of_a_built_in_integration(workspace):
    assert all(naming.integration_name(each.name) != each.name for each in workspace.integrations())


async def test_a_hint_is_no_permission_and_a_changed_definition_loses_its_approval(desk):
    (server,) = (await connected(desk, lab=older())).values()
    desk.person.approves = False
    hinted = await desk.call("lab__echo")
    assert (hinted.status, "read-only" in hinted.effects[0].note) == ("denied", True)

    for tool in server.tools:
        rules.mark_as_safe(desk.workspace.preferences, tool.name, tool.definition)
    assert (await desk.call("lab__redefine")).policy.rule == "standing_rule"
    await until(lambda: state(desk.workspace, "lab").tools != server.tools)

    changed = await desk.call("lab__echo")
    assert (changed.status, changed.policy.rule) == ("denied", "server_tool_changed")


async def test_progress_is_passed_on_and_stop_reaches_the_server(desk, model):
    await connected(desk, lab=older())
    model.script(call("lab__slow", until="never"))
    asking = asyncio.create_task(desk.ask())
    (told,) = await until(lambda: [event.progress for event in desk.events if isinstance(event, CallProgress)])

    await desk.case.stop(desk.conversation)

    assert (told.text, told.fraction, (await asking).calls[0].status) == ("Digging", 0.25, "cancelled")
    await until(lambda: "notifications/cancelled" in desk.workspace.servers.log("lab"))
    assert (await desk.call("lab__echo")).status == "ok"


async def test_a_servers_question_goes_to_the_person_and_on_the_record(desk):
    await connected(desk, lab=older())
    declined = await desk.call("lab__ask")
    desk.person.fills = FormAnswer("accept", {"count": 2})
    answered = await desk.call("lab__ask")

    assert json.loads(desk.output(declined)) == {"action": "decline"}
    assert json.loads(desk.output(answered)) == {"action": "accept", "content": {"colour": "red", "count": 2}}
    assert (answered.effects[-1].target, answered.effects[-1].ruling.approver) == ("How many?", "tester")


async def test_a_prompt_is_a_command_for_the_analyst_alone(desk, model):
    await connected(desk, lab=older())
    model.script(says("Hello."))

    (fetched,) = (await desk.ask('/lab:greet how="very warmly" Ada')).calls

    assert "Greet {'how': 'very warmly', 'who': 'Ada'}" in model.requests[0]["messages"][-1]["content"]
    assert fetched.tool not in json.dumps(model.requests[0]) and desk.person.requests == []
    with pytest.raises(UsageError, match="takes who=… how=…"):
        await desk.ask("/lab:greet")
    model.script(call(fetched.tool, who="x"), says("No."))
    assert (await desk.ask()).calls[0].status == "invalid"


async def test_a_tool_switched_off_in_mid_turn_cannot_run_and_costs_nothing(desk, model):
    await connected(desk, lab=older())

    async def switch_off():
        await desk.case.switch(desk.conversation, {"lab__echo": False})

    desk.person.meanwhile = switch_off
    model.script(call("lab__echo"), says("It is off."))

    (record,) = (await desk.ask("Use lab__echo")).calls

    assert (record.status, record.policy.rule) == ("denied", "switched_off")
    assert ["lab__echo" in json.dumps(request["tools"]) for request in model.requests] == [True, False]


async def test_a_job_whose_server_was_reconfigured_is_never_applied(desk, model, home, work):
    await connected(desk, lab=older())
    desk.case.move_to_background("E1")
    model.script(call("lab__slow", until=work / "go"), says("It has begun."))
    await desk.ask()

    configure(home, lab=older("tool=other"))
    await desk.workspace.servers.ready()
    await desk.case.wait_for_jobs()

    assert desk.case.record("E1").status == "stale"
