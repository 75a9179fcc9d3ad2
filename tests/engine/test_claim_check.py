"""Each answer is checked against the evidence, and the model is sent back once for each kind of fault."""

import json

import pytest

from tests.support.case_driver import casework
from tests.support.scripted_model import Failure, call, calls, delta, says

SEARCH = ("files__search", {"path": "auth.log", "pattern": "Failed password"})
TRUE = "3 lines match, and one is from 203.0.113.77 [E1]."
INVENTED = "3 lines match, and one is from 192.0.2.99 [E1]."


def verdicts(assessment):
    return {claim.value: claim.verdict for claim in assessment.claims}


async def test_a_supported_answer_is_checked_once_and_costs_no_further_request(desk, model, log):
    model.script(calls(SEARCH), says(TRUE))

    transcript = await desk.ask()

    assert verdicts(transcript.assessment) == {"3": "supported", "203.0.113.77": "supported"}
    assert len(model.requests) == 2
    assert [message.text for message in desk.case.citing("E1")] == [TRUE]


async def test_an_unsupported_value_gets_a_repair_and_both_versions_stay_on_record(desk, model, log):
    model.script(calls(SEARCH), says(INVENTED), says(TRUE))

    transcript = await desk.ask()

    assert "192.0.2.99" in model.requests[-1]["messages"][-1]["content"]
    assert [message.author for message in transcript.messages[-3:]] == ["model", "harness", "model"]
    assert [len(check.result.unsupported) for check in transcript.checks] == [1, 0]
    assert (transcript.messages[-3].text, transcript.answer) == (INVENTED, TRUE)


async def test_the_repair_may_run_the_last_call_again(desk, model, log):
    model.script(calls(SEARCH), says(INVENTED), calls(SEARCH), says(TRUE))

    transcript = await desk.ask()

    assert ([each.status for each in transcript.calls], transcript.answer) == (["ok", "ok"], TRUE)


async def test_there_is_one_repair_and_its_request_does_not_make_the_value_given(desk, model, log):
    model.script(calls(SEARCH), says(INVENTED), says(INVENTED))

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, len(model.requests)) == ("completed", 3)
    assert verdicts(transcript.assessment)["192.0.2.99"] == "unsupported"


async def test_no_repair_is_asked_for_past_the_step_limit(desk, model, log):
    desk.limit(max_steps=2)
    model.script(calls(SEARCH), says(INVENTED))

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, len(model.requests)) == ("completed", 2)
    assert [claim.value for claim in transcript.assessment.unsupported] == ["192.0.2.99"]


@pytest.mark.parametrize("repair", [Failure(500, {}), says("")])
async def test_a_repair_that_brings_no_answer_leaves_the_first_one_flagged(desk, model, log, repair):
    model.script(calls(SEARCH), says(INVENTED), repair)

    transcript = await desk.ask()

    assert (transcript.answer, len(transcript.assessment.unsupported)) == (INVENTED, 1)


async def test_an_answer_that_was_cut_off_is_still_checked(desk, model, log):
    model.script(calls(SEARCH), [delta(content=INVENTED), delta("length")])

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, len(transcript.assessment.unsupported)) == ("output_limit", 1)


async def test_a_value_far_beyond_the_preview_of_a_large_output_is_found(desk, model, work):
    (work / "big.log").write_text("nothing to see\n" * 200_000 + "contacted 203.0.113.200\n")
    model.script(call("files__read", path="big.log"), says("It contacted 203.0.113.200 [E1]."))

    (claim,) = (await desk.ask()).assessment.claims

    assert (claim.verdict, claim.line) == ("supported", 200_001)
    assert "203.0.113.200" not in model.results()[0]


async def test_only_the_faulty_sentence_is_replaced_and_the_ledger_keeps_what_was_said(desk, model, log):
    answer = f"## Summary\n\nSomeone guessed passwords. {INVENTED}\n\n- Block the address.\n"
    model.script(calls(SEARCH), says(answer), says(f"R1: {TRUE}"), says("Hello."))

    transcript = await desk.ask()

    request = model.requests[-1]["messages"][-1]["content"]
    assert f"R1: {INVENTED}" in request
    assert "guessed" not in request
    assert (transcript.answer, transcript.assessment.warnings) == (answer.replace(INVENTED, TRUE), [])
    said = [(message.author, message.text) for message in transcript.messages[-4:]]
    assert said == [("model", answer), ("harness", request), ("model", f"R1: {TRUE}"), ("assembled", transcript.answer)]
    await desk.ask("Thanks")
    assert [each["role"] for each in model.requests[-1]["messages"][-3:]] == ["user", "assistant", "user"]


async def test_a_repair_that_is_cut_off_replaces_nothing(desk, model, log):
    model.script(calls(SEARCH), says(INVENTED), [delta(content="R1: 3 lines"), delta("length")])

    transcript = await desk.ask()

    assert (transcript.answer, len(transcript.assessment.warnings)) == (INVENTED, 1)


WORDING = ("files__search", {"path": "auth.log", "pattern": "failed login"})
ALL_CLEAR = "No, nothing was found [E1]."


async def test_an_empty_search_for_the_questions_words_sends_the_model_back(desk, model, log):
    model.script(calls(WORDING), says(ALL_CLEAR), calls(SEARCH), says(TRUE.replace("E1", "E2")))

    transcript = await desk.ask("Were there any failed logins?")

    assert "events__measure" in model.requests[2]["messages"][-1]["content"]
    assert (transcript.answer, transcript.assessment.basis) == (TRUE.replace("E1", "E2"), "evidence")


@pytest.mark.parametrize("again", [says(ALL_CLEAR), says("There were none."), says(""), Failure(500, {}), None])
async def test_such_a_search_never_stands_as_the_answer(desk, model, log, again):
    desk.limit(max_steps=5 if again else 2)
    model.script(calls(WORDING), says(ALL_CLEAR), again)

    transcript = await desk.ask("Were there any failed logins?")

    assert transcript.answer.startswith("**This question was not answered.**")
    assert (transcript.assessment.basis, len(model.requests)) == ("not_answered", 3 if again else 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "arguments", "answer"),
    [
        ("events__measure", {"measure": "count", "text": "failed login attempt"}, "{{E1}}"),
        ("logs__query", {"sql": "SELECT count(*) FROM events WHERE raw ILIKE '%failed login%'"}, "None [E1]."),
    ],
)
async def test_nor_does_it_as_a_fact_or_a_count(desk, model, log, tool, arguments, answer):
    await desk.attach(log)
    model.script(calls((tool, arguments)), says(answer), says(answer))

    assert (await desk.ask("Any failed login attempts?")).assessment.basis == "not_answered"


@pytest.mark.slow
async def test_a_repair_keeps_the_placed_facts_and_removes_a_placement_of_what_is_no_fact(desk, model, log):
    await desk.attach(log)
    measure = ("events__measure", {"measure": "count", "where": {"action": "login", "outcome": "failure"}})
    model.script(calls(measure, SEARCH), says("{{E1}}\n\n{{E2}}\n\nBlock them."), says("R1: DELETE"))

    transcript = await desk.ask("How many logins failed?")

    assert transcript.messages[-1].text == "{{E1}}\n\nBlock them."
    assert transcript.answer.startswith("3 failed logins")
    assert (transcript.assessment.claims, transcript.assessment.basis) == ((), "evidence")


@pytest.mark.slow
def test_the_command_line_marks_an_answer_that_rests_on_no_call(model, log):
    model.script(says("No accounts were created."))

    run = casework("ask", "case", "Were any accounts created?", "--base-url", model.url, "--json")

    assert (run.returncode, json.loads(run.stdout)["basis"]) == (0, "no_call")
    assert b"rests on no tool call" in run.stderr


def test_the_command_line_exits_3_when_a_value_stays_unsupported(model, log):
    model.script(calls(SEARCH), says(INVENTED), says(INVENTED))

    run = casework("ask", "case", "Who failed in auth.log?", "--base-url", model.url, "--json")

    claims = {claim["value"]: (claim["verdict"], claim["evidence"]) for claim in json.loads(run.stdout)["claims"]}
    assert run.returncode == 3
    assert claims == {"3": ("supported", ["E1"]), "192.0.2.99": ("unsupported", [])}
