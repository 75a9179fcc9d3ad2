"""What a small model is offered, and what code makes of its choice."""

import json

import jsonschema
import pytest

from casework.engine.leading import question
from casework.providers.chat_completions import ChatCompletionsProvider
from casework.records.settings import ModelProfile
from casework.workspace import Workspace
from tests.logs.test_measures import ACCESS, AUTH
from tests.support.case_driver import CaseDriver
from tests.support.scripted_model import says
from tests.support.servers import connected, older

LOGIN = {"action": "login", "outcome": "success"}


@pytest.fixture
async def empty(model):
    provider = ChatCompletionsProvider(ModelProfile(base_url=model.url, small=True, context_window=8192))
    case = await (workspace := Workspace(provider=provider)).create_case("Small")
    yield CaseDriver(workspace, case, (await case.start_conversation()).id)
    await workspace.close()
    await provider.close()


@pytest.fixture
async def desk(empty, work):
    for name, text in {"auth.log": AUTH, "access.log": ACCESS, "note.txt": "Ask the owner of ws-1001.\n"}.items():
        (work / name).write_text(text)
        await empty.attach(work / name)
    return empty


def choosing(model, *replies):
    model.script(*(says(json.dumps(each)) for each in replies))


def allows(model, reply, request=-1):
    schema = model.requests[request]["response_format"]["json_schema"]["schema"]
    return jsonschema.Draft202012Validator(schema).is_valid(reply)


def measures(transcript):
    return [json.loads(each.arguments_raw) for each in transcript.calls if each.tool == "events__measure"]


def last_said(transcript):
    """Return the answer as it is stored, with no fact placed in it."""
    return transcript.messages[-1].text


@pytest.mark.slow
async def test_it_chooses_among_what_the_case_has_and_its_answer_is_only_the_fact(desk, model):
    choosing(model, chosen := LOGIN | {"measure": "first"})

    transcript = await desk.ask("When did 203.0.113.50 first log in on 14 March?")

    day = {"after": "2025-03-14T00:00:00Z", "before": "2025-03-15T00:00:00Z"}
    assert measures(transcript) == [{"measure": "first", "where": LOGIN | {"source_ip": "203.0.113.50"}} | day]
    assert [each.tool for each in transcript.calls] == ["events__values", "events__measure"]
    assert last_said(transcript) == "{{E2}}"
    assert allows(model, chosen)
    for other in ({"outcome": "failure"}, {"action": "sudo"}, {"measure": "count"}):
        assert not allows(model, chosen | other)
    assert "203.0.113.50" not in model.requests[0]["messages"][0]["content"]


@pytest.mark.slow
async def test_a_later_question_takes_the_value_that_it_refers_to(desk, model):
    top = {"action": "login", "outcome": "failure", "measure": "top", "of": "source_ip"}
    choosing(model, top, LOGIN | {"measure": "list", "of": "record"}, LOGIN | {"measure": "last"})

    both = await desk.ask("Which address failed most, and did it ever get in?")
    then = await desk.ask("When did it last get in?")

    assert [each["where"].get("source_ip") for each in measures(both) + measures(then)] == [None, *["203.0.113.50"] * 2]
    assert last_said(both) == "{{E2}}\n\n{{E4}}"


@pytest.mark.slow
async def test_it_says_when_it_cannot_answer_or_left_a_word_out(desk, model):
    listing = LOGIN | {"measure": "list", "of": "record"}
    for asked, replies, words in [
        ("Is the server safe?", [{"safe": "word"}], "I cannot answer that."),
        ("Were any logs cleared?", [{"action": "log_clear", "measure": "count"}], "no events of that kind"),
        ("Why did they do it?", [], "I cannot answer that."),
        ("Any logins from Peru?", [{"Peru": "word"}, listing], "does not test for “Peru”."),
        ("Any logins with hydra?", [{"hydra": "name"}, listing], "I cannot answer that. I could only search"),
        ("Who logged in before the outage?", [{}, listing | {"of": "user"}], "for “before the outage”."),
        ("Who logged in?", [{"name": "files__search"}], "I cannot answer that."),
        ("Who logged in on 3/4/2025?", [], "can be read in two ways"),
        ("/ssh-linux", [], "cannot follow a skill"),
    ]:
        choosing(model, *replies)
        transcript = await desk.ask(asked)
        assert words in last_said(transcript)
        assert [each.value for each in transcript.assessment.claims if each.verdict.warns] == []


@pytest.mark.slow
async def test_a_name_is_looked_for_where_it_occurs_and_never_dropped(desk, model):
    for asked, reply, where in [
        ("How many 304s?", {"action": "http_request", "outcome": "any"}, {"fields.status": "304"}),
        ("How many logins by svc_none?", {"action": "login", "outcome": "any"}, {"text": "svc_none"}),
        ("How many logins from 10.9.9.9?", {"action": "login", "outcome": "any"}, {"address": "10.9.9.9"}),
        ("How often did deploy use sudo?", {"action": "sudo", "outcome": "any"}, None),
        ("How many logins except from 10.9.9.9?", {"action": "login", "outcome": "any"}, {"address": "!10.9.9.9"}),
    ]:
        choosing(model, reply | {"measure": "count"})
        (made,) = measures(await desk.ask(asked))
        assert allows(model, reply | {"measure": "count"})
        assert made["where"] == {"action": reply["action"]} | (where or {"actor": "deploy"})


@pytest.mark.slow
async def test_a_document_is_read_and_an_empty_search_is_not_an_answer(desk, model):
    read = {"tool": "files__read", "arguments": {"path": "note.txt"}}
    search = {"tool": "files__search", "arguments": {"path": "note.txt", "pattern": "host name"}}
    choosing(model, read, {"has_answer": "yes", "answer": "It names ws-1001."}, search)

    assert last_said(await desk.ask("What does the note say?")) == "According to [E2]: It names ws-1001."
    assert allows(model, read, 0) and not allows(model, read | {"arguments": {"path": "/etc/passwd"}}, 0)
    unanswered = await desk.ask("Is a host name in note.txt?")
    assert unanswered.messages[-2].text.startswith("I cannot answer that. The call E4")
    assert unanswered.assessment.basis == "not_answered"


async def test_a_servers_tool_is_offered_by_its_words_and_still_waits_for_approval(empty, model):
    await connected(empty, helper=older("tool=get_ticket", "tool=close_ticket"))
    empty.person.approves = False
    choosing(model, reply := {"tool": "helper__get_ticket", "arguments": {}})

    transcript = await empty.ask("Is the ticket closed?")

    assert allows(model, reply) and not allows(model, reply | {"tool": "helper__close_ticket"})
    assert last_said(transcript) == "I cannot answer that, because the call E1 ended as denied."


@pytest.mark.parametrize(
    ("asked", "names", "others"),
    [
        ("Which IPs had the most failed sign-ins?", [], []),
        ("What's the busiest host in the top 5?", [], []),
        ("Did root log in from 10[.]0[.]0[.]5?", ["10.0.0.5"], ["root"]),
        ("Who was added to 'Domain Admins' on DC-01?", ["Domain Admins", "DC-01"], []),
        ("Any of CORP\\bob's connections to port 22?", ["CORP\\bob", "22"], []),
    ],
)
def test_the_words_that_could_name_something_are_found(asked, names, others):
    found = question.words(asked)
    assert [[each.text for each in found if each.is_name is is_name] for is_name in (True, False)] == [names, others]


@pytest.mark.slow
async def test_a_tool_that_only_other_events_name_is_looked_for_there(desk, model):
    choosing(model, {"curl": "name"}, reply := {"action": "http_request", "outcome": "any", "measure": "count"})

    transcript = await desk.ask("How often was curl run with sudo?")

    assert allows(model, reply) and not allows(model, reply | {"action": "sudo"})
    assert transcript.answer.startswith("3 web requests")


def test_abbreviations_and_slips_are_spelled_out_but_not_in_names():
    asked = "any succesful conns w/o 'faild conns' by svc-conns? and who is logan"
    assert question.parts(asked) == [
        "any successful connections without 'faild conns' by svc-conns?",
        "who is logan",
    ]


@pytest.mark.slow
async def test_the_analysts_limit_of_steps_holds(desk, model):
    desk.limit(max_steps=1)
    choosing(model, {"Peru": "word"})

    transcript = await desk.ask("Any logins from Peru?")

    assert (transcript.turns[0].stop_reason, len(model.requests)) == ("step_limit", 1)


@pytest.mark.slow
async def test_of_two_kinds_of_event_it_is_offered_the_one_that_has_the_name(desk, model, work):
    packet = "IN=eth0 OUT= SRC=192.0.2.7 DST=198.51.100.9 LEN=60 PROTO=TCP SPT=1 DPT=22"
    (work / "kern.log").write_text(f"2025-03-14T09:00:00Z fw kernel: DROP {packet}\n")
    await desk.attach(work / "kern.log")
    choosing(model, {"action": "none"})

    await desk.ask("How many bytes went to 198.51.100.9?")

    assert "connection" in str(schema := model.requests[0]["response_format"]) and "http_request" not in str(schema)
