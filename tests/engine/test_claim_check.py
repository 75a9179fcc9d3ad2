"""Each answer is checked against the evidence, and gets one chance of repair."""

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


def test_the_command_line_exits_3_when_a_value_stays_unsupported(model, log):
    model.script(calls(SEARCH), says(INVENTED), says(INVENTED))

    run = casework("ask", "case", "Who failed in auth.log?", "--base-url", model.url, "--json")

    claims = {claim["value"]: (claim["verdict"], claim["evidence"]) for claim in json.loads(run.stdout)["claims"]}
    assert run.returncode == 3
    assert claims == {"3": ("supported", ["E1"]), "192.0.2.99": ("unsupported", [])}
