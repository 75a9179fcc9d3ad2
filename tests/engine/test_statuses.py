"""Every call status, as the record keeps it and as the model is told of it."""

import asyncio
import hashlib
import json

import pytest

from tests.support.case_driver import posix_only, until
from tests.support.scripted_model import call, calls, says


async def test_a_call_that_finds_something_is_ok_and_fully_on_record(desk, model, log):
    await desk.attach(log)
    raw = '{ "pattern":"Failed password",  "path":"auth.log" }'
    model.script(calls(("files__search", raw)), says("3 lines [E1]."))

    transcript = await desk.ask()

    (record,) = transcript.calls
    output = desk.output(record)
    assert (record.id, record.status, record.asked_by, record.valid) == ("E1", "ok", "model", True)
    assert record.arguments_raw == raw
    assert (record.policy.decision, record.policy.rule, record.policy.approver) == ("allow", "read_only", None)
    assert (record.sha256, record.size) == (hashlib.sha256(output).hexdigest(), len(output))
    assert [read.sha256 for read in record.reads] == [hashlib.sha256(log.read_bytes()).hexdigest()]
    assert model.results() == [record.preview]
    assert transcript.answer == "3 lines [E1]."


async def test_a_call_that_finds_nothing_is_empty_and_says_what_it_looked_through(desk, model, log):
    model.script(call("files__search", path=log, pattern="useradd"), says("Nothing."))

    (record,) = (await desk.ask()).calls

    assert record.status == "empty"
    assert "0 lines match, of 5 searched" in model.results()[0]


@posix_only
async def test_a_non_zero_exit_is_an_error_that_keeps_its_output(desk, model):
    desk.person.approves = True
    model.script(call("shell__run", command="echo half; exit 3"), says("It failed."))

    (record,) = (await desk.ask()).calls

    assert (record.status, record.error_flag) == ("error", True)
    assert desk.output(record) == b"half\n[exit status 3]\n"
    assert "exit status 3" in model.results()[0]
    assert "The call failed" in model.results()[0]


@posix_only
async def test_a_call_past_its_time_limit_is_a_timeout_that_keeps_its_output(desk, model):
    desk.person.approves = True
    desk.limit(call_timeout=2)
    model.script(call("shell__run", command="echo begun; sleep 600"), says("It timed out."))

    transcript = await desk.ask()

    (record,) = transcript.calls
    assert (record.status, record.partial) == ("timeout", True)
    assert desk.output(record) == b"begun\n"
    assert transcript.turns[0].stop_reason == "completed"


@pytest.mark.parametrize(
    ("tool", "raw", "cause"),
    [
        ("files__grep", "{}", "There is no tool"),
        ("files__write", '{"path": "x", "content": "a', "not valid JSON"),
        ("files__write", "{'path': 'x', 'content': 'a'}", "not valid JSON"),
        ("files__write", '["x", "a"]', "must be a JSON object"),
        ("files__write", '{"path": "x"}', "'content' is a required property"),
        ("files__write", '{"path": "x", "content": 1}', "is not of type 'string'"),
        ("files__write", '{"path": "x", "content": "a", "mode": "a"}', "'mode' was unexpected"),
        ("files__write", '{"path": "y", "path": "x", "content": "a"}', "appears twice"),
        ("files__write", '{"path": "x", "content": "\\ud800"}', "not valid JSON"),
        ("files__write", "", "'path' is a required property"),
        ("files__write", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
async def test_a_bad_request_is_invalid_kept_as_sent_and_never_run(desk, model, work, tool, raw, cause):
    desk.person.approves = True
    model.script(calls((tool, raw)), says("Sorry."))

    transcript = await desk.ask()

    (record,) = transcript.calls
    assert (record.status, record.valid, record.arguments_raw, record.sha256) == ("invalid", False, raw, None)
    assert cause in model.results()[0]
    assert list(work.iterdir()) == []
    assert transcript.turns[0].stop_reason == "completed"


async def test_a_refused_call_is_denied_and_the_model_hears_the_reason(desk, model, work):
    desk.person.reason = "Use the share instead."
    model.script(call("files__write", path="note.txt", content="x"), says("Understood."))

    (record,) = (await desk.ask()).calls

    assert (record.status, record.policy.decision, record.policy.approver) == ("denied", "ask", None)
    assert record.sha256 is None
    assert "Use the share instead." in model.results()[0]
    assert not (work / "note.txt").exists()


async def test_a_tool_that_is_switched_off_is_not_offered_and_cannot_run(desk, model, log):
    await desk.case.switch(desk.conversation, {"files": False})
    model.script(call("files__read", path=log), says("It is off."))

    (record,) = (await desk.ask()).calls

    assert (record.status, record.policy.rule) == ("denied", "switched_off")
    assert "files__" not in json.dumps(model.requests[0]["tools"])


@posix_only
async def test_a_call_stopped_midway_is_cancelled_and_its_effect_unknown(desk, model, work):
    desk.person.approves = True
    model.script(call("shell__run", command="touch begun; sleep 600"))
    turn = asyncio.create_task(desk.ask())
    await until((work / "begun").exists)

    await desk.case.stop(desk.conversation)

    (record,) = (await turn).calls
    assert record.status == "cancelled"
    assert "effect is unknown" in record.error


@posix_only
async def test_a_call_that_ends_after_its_integration_was_switched_is_stale(desk, model, work):
    desk.person.approves = True
    command = "touch begun; until [ -e go ]; do sleep 0.02; done; echo $((40+2))nd"
    model.script(call("shell__run", command=command), says("No result."))
    turn = asyncio.create_task(desk.ask())
    await until((work / "begun").exists)

    await desk.case.switch(desk.conversation, {"shell": False})
    (work / "go").touch()

    (record,) = (await turn).calls
    assert record.status == "stale"
    assert b"42nd" in desk.output(record)
    assert "42nd" not in model.results()[0]


async def test_a_request_is_on_disk_as_running_before_anyone_is_asked(desk, model):
    seen = []

    async def look():
        seen.extend((record.id, record.status) for record in desk.case.calls())

    desk.person.meanwhile = look
    model.script(call("shell__run", command="echo x"), says("Fine."))

    await desk.ask()

    assert seen == [("E1", "running")]


@posix_only
async def test_a_call_that_was_still_waiting_its_turn_at_stop_is_known_not_to_have_run(desk, model, work):
    desk.person.approves = True
    model.script(calls(("shell__run", {"command": "touch begun; sleep 60"}), ("shell__run", {"command": "touch x"})))
    asking = asyncio.create_task(desk.ask())
    await until((work / "begun").exists)

    await desk.case.stop(desk.conversation)

    first, second = (await asking).calls
    assert first.error.endswith("its effect is unknown.") and second.error.endswith("The call never ran.")
