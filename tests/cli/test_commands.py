"""The commands, flags, exit statuses and JSON that scripts rely on."""

import hashlib
import re
import threading
from datetime import datetime

import pytest

from tests.support.scripted_model import call, says

RECORD = {"id", "tool", "arguments_raw", "status", "error", "policy", "credential", "partial", "truncated"}
RECORD |= {"sha256", "size", "started_at", "duration_ms"}
WRITE = {"path": "note.txt", "content": "hello"}


@pytest.fixture
def ask(cli, model):
    return lambda *flags: cli("ask", "c", "How many?", "--base-url", model.url, *flags)


def test_ask_gives_one_json_value_whose_evidence_can_be_read_back(cli, ask, model, log, home):
    model.script(call("files__search", path="auth.log", pattern="Failed password"), says("3 lines [E1]."))

    asked = ask("--attach", log, "--model", "tiny", "--json")

    value = asked.json
    assert (asked.status, value["conversation"], value["stop_reason"]) == (0, "C1", "completed")
    assert (value["answer"], type(value["claims"])) == ("3 lines [E1].", list)
    (record,) = value["calls"]
    assert record.keys() >= RECORD
    assert record["policy"].items() >= {"decision": "allow", "rule": "read_only", "approver": None}.items()
    assert [record[name] for name in ("error", "credential", "partial", "truncated")] == [None, None, False, False]
    assert datetime.fromisoformat(record["started_at"]).utcoffset().total_seconds() == 0
    output = cli("evidence", home / "cases/c", "E1").out
    assert (hashlib.sha256(output).hexdigest(), len(output)) == (record["sha256"], record["size"])
    assert cli("calls", "c", "--json").json == [record]
    assert (model.requests[0]["model"], "Authorization" in model.headers[0]) == ("tiny", False)


def test_without_json_the_answer_alone_is_on_standard_output_and_cannot_drive_the_terminal(ask, model, log):
    model.script(call("files__hash", path=log), says("Done\x1b[2J."))

    asked = ask("--attach", log)

    assert asked.out.decode().splitlines() == ["Done⟨U+001B⟩[2J."]
    assert re.search(r"E1 +ok +files__hash", asked.err)


def test_a_conversation_goes_on_only_when_it_is_named(ask, model):
    model.otherwise = says("Yes.")

    names = [ask("--json", *flags).json["conversation"] for flags in ([], [], ["--conversation", "C1"])]

    assert names == ["C1", "C2", "C1"]
    assert [len(request["messages"]) for request in model.requests] == [2, 2, 4]


def test_switches_repeat_and_stay_with_the_conversation(ask, model):
    model.otherwise = says("Yes.")

    ask("--disable", "shell", "--disable", "files")
    ask("--conversation", "C1", "--enable", "files")

    offered = [{tool["function"]["name"].split("__")[0] for tool in request["tools"]} for request in model.requests]
    assert [names & {"files", "shell"} for names in offered] == [set(), {"files"}]


@pytest.mark.parametrize(
    ("flags", "reply", "reason"),
    [
        (["--max-steps", 1], call("files__list", path="."), "step_limit"),
        (["--time-budget", 0.2], [threading.Event()], "time_budget"),
        (["--context-window", 300], says("Never asked."), "context_overflow"),
        (["--provider", "openai"], says("Cut", finish="length"), "output_limit"),
    ],
)
def test_an_incomplete_turn_exits_1_and_still_gives_its_json(ask, model, flags, reply, reason):
    model.script(reply)
    asked = ask("--json", *flags)
    assert (asked.status, asked.json["stop_reason"], f"Incomplete ({reason})" in asked.err) == (1, reason, True)


@pytest.mark.parametrize(
    ("tool", "arguments", "status", "exit_status"),
    [
        ("files__read", {"path": "auth.log"}, "ok", 0),
        ("files__search", {"path": "auth.log", "pattern": "absent"}, "empty", 0),
        ("files__read", {"path": "absent"}, "error", 1),
        ("files__read", "{not json", "invalid", 1),
        ("no__such", {}, "invalid", 1),
        ("files__write", WRITE, "denied", 1),
    ],
)
def test_call_exits_0_only_for_ok_or_empty(cli, log, tool, arguments, status, exit_status):
    called = cli("call", "c", tool, arguments, "--json")

    record = called.json
    assert (called.status, record["status"], record.keys() >= RECORD) == (exit_status, status, True)
    assert record["policy"].keys() >= {"decision", "rule", "approver"}
    assert (record["sha256"] is None, record["error"] is None) == (status in ("invalid", "denied"), not exit_status)


def test_approve_covers_only_the_tool_that_it_names_and_never_a_denial(cli, work, home):
    other = cli("call", "c", "files__write", WRITE, "--approve", "shell__run")
    assert (other.status, "no --approve files__write" in other.err, list(work.iterdir())) == (1, True, [])

    flags = ("--approve", "shell__run", "--approve", "files__write", "--json")
    named = cli("call", "c", "files__write", WRITE, *flags).json
    protected = cli("call", "c", "files__write", WRITE | {"path": home / "settings.toml"}, *flags).json

    assert (named["policy"]["approver"], (work / "note.txt").read_text()) == ("--approve", "hello")
    assert (protected["status"], protected["policy"]["decision"]) == ("denied", "deny")
    assert [line.split()[1:3] for line in cli("calls", "c").out.decode().splitlines()] == [
        ["E1", "denied"],
        ["E2", "ok"],
        ["E3", "denied"],
    ]


def test_evidence_is_byte_for_byte_and_fails_if_the_bytes_were_altered(cli, work):
    (work / "a.bin").write_bytes(data := bytes(range(256)) * 1000)
    record = cli("call", work / "own folder", "files__read", {"path": "a.bin"}, "--json").json
    assert cli("evidence", "own folder", "E1").out == data

    (work / "own folder/evidence" / record["sha256"]).write_bytes(b"other")

    altered = cli("evidence", "own folder", "E1")
    assert (altered.status, "recorded SHA-256" in altered.err) == (1, True)


def test_reading_commands_name_what_is_missing_and_create_nothing(cli, home):
    for arguments in (["calls", "absent"], ["evidence", "absent", "E1"]):
        result = cli(*arguments)
        assert (result.status, result.out, result.err) == (1, b"", "casework: There is no case absent.\n")
    assert cli("calls", "absent", "--json").json["error"] == "There is no case absent."
    assert not home.exists()


def test_tools_have_unique_portable_names_that_map_back(cli):
    tools = cli("tools", "--json").json

    names = [tool["name"] for tool in tools]
    assert len(set(names)) == len(names) == len(cli("tools").out.splitlines())
    assert set(names) >= {"files__read", "files__search", "files__list", "files__write", "shell__run", "evidence__read"}
    for tool in tools:
        assert re.fullmatch("[A-Za-z0-9_-]{1,64}", tool["name"])
        assert (tool["name"], bool(tool["description"])) == (f"{tool['integration']}__{tool['original_name']}", True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "invalid choice"),
        (["ask", "c"], "QUESTION"),
        (["ask", "c", " "], "question is empty"),
        (["ask", "../c", "Why?"], "neither a case's name nor its folder"),
        (["ask", "c", "Why?", "--max-steps", "0"], "above 0"),
        (["ask", "c", "Why?", "--time-budget", "nan"], "above 0"),
        (["ask", "c", "Why?", "--enable", "nothing"], "no integration nothing"),
        (["ask", "c", "Why?", "--enable", "shell", "--disable", "shell"], "both enabled and disabled"),
        (["ask", "c", "Why?", "--approve", "shell"], "no tool shell"),
        (["ask", "c", "Why?", "--base-url", "localhost:1"], "must look like"),
        (["ask", "c", "Why?", "--provider", "openai"], "needs --base-url"),
        (["ask", "c", "Why?", "--provider", "embedded", "--base-url", "http://127.0.0.1:1"], "takes no --base-url"),
    ],
)
def test_wrong_usage_exits_2_and_creates_nothing(cli, home, arguments, cause):
    result = cli(*arguments)
    assert (result.status, cause in result.err, home.exists()) == (2, True, False)
