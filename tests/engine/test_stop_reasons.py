"""Every way that a turn ends, and that the conversation can go on afterwards."""

import asyncio
import threading

import pytest

from casework.engine.timer import ActiveTimer
from casework.records.errors import BusyError
from casework.records.settings import ModelProfile
from casework.records.updates import ReasoningDelta, TextDelta
from tests.support.case_driver import posix_only, until
from tests.support.scripted_model import DONE, Failure, call, calls, delta, says


async def goes_on(desk, model):
    """The scripted server rejects a history with an unanswered or malformed call, as real ones do."""
    model.script(says("Going on."))
    return (await desk.ask("Continue.")).turns[0].stop_reason == "completed"


async def test_a_finished_reply_completes_the_turn_with_its_text_and_reasoning_streamed(desk, model):
    model.script(says("All is quiet.", reasoning="Nothing to look up."))

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, transcript.turns[0].input_tokens) == ("completed", 100)
    assert transcript.messages[-1].reasoning == "Nothing to look up."
    streamed = [event for event in desk.events if isinstance(event, TextDelta | ReasoningDelta)]
    assert streamed == [ReasoningDelta("Nothing to look up."), *map(TextDelta, ["All ", "is ", "quiet."])]


async def test_text_beside_a_call_does_not_end_the_turn_whatever_the_finish_reason(desk, model, log):
    model.script(calls(("files__read", {"path": str(log)}), text="Done, I think.", finish="stop"), says("Now done."))

    transcript = await desk.ask()

    assert ([record.status for record in transcript.calls], transcript.answer) == (["ok"], "Now done.")


async def test_the_fifteenth_request_is_the_last(desk, model, log):
    model.script(*(call("files__search", path=log, pattern=f"x{n}") for n in range(15)))

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, len(model.requests)) == ("step_limit", 15)
    assert await goes_on(desk, model)


async def test_the_same_call_twice_in_a_row_stops_the_turn_and_runs_once(desk, model, log):
    model.script(
        calls(("files__search", '{"path": "auth.log", "pattern": "x"}')),
        calls(("files__search", '{"pattern":"x","path":"auth.log"}')),
    )

    transcript = await desk.ask()

    assert transcript.turns[0].stop_reason == "repetition"
    assert [(record.status, record.sha256 is None) for record in transcript.calls] == [
        ("empty", False),
        ("denied", True),
    ]
    assert await goes_on(desk, model)


async def test_the_same_call_with_another_between_is_no_repetition(desk, model, log):
    read, hashed = ("files__read", {"path": log}), ("files__hash", {"path": log})
    model.script(calls(read), calls(hashed), calls(read), says("Done."))

    assert (await desk.ask()).turns[0].stop_reason == "completed"


async def test_a_silent_model_uses_up_the_time_budget_and_its_words_are_kept(desk, model):
    desk.limit(time_budget=1)
    model.script([delta(content="So far"), threading.Event()])

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, transcript.answer) == ("time_budget", "So far")


async def test_waiting_for_a_person_is_not_counted(desk, model):
    desk.limit(time_budget=2, call_timeout=2)
    desk.person.approves = True
    desk.person.meanwhile = lambda: asyncio.sleep(2.5)
    model.script(call("files__write", path="a.txt", content="x"), says("Written."))

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, transcript.calls[0].status) == ("completed", "ok")


def test_the_computer_s_sleep_is_not_counted():
    moments = iter([0, 1, 3601, 3602])
    clock = ActiveTimer(lambda: next(moments))

    assert [clock.read() for _ in range(3)] == [1, 1, 2]


async def test_a_call_that_arrives_with_finish_reason_length_does_not_run(desk, model, work):
    desk.person.approves = True
    model.script(calls(("files__write", {"path": "a.txt", "content": "whole"}), finish="length"))

    transcript = await desk.ask()

    assert (transcript.turns[0].stop_reason, transcript.calls[0].status) == ("output_limit", "invalid")
    assert (list(work.iterdir()), desk.person.requests) == ([], [])
    assert await goes_on(desk, model)


@pytest.mark.parametrize("reply", [says("I", finish="content_filter"), [delta(refusal="No."), delta("stop"), DONE]])
async def test_a_refusal_is_not_a_completed_answer(desk, model, reply):
    model.script(reply)

    assert (await desk.ask()).turns[0].stop_reason == "refused"


@pytest.mark.parametrize("error", [{"code": "context_length_exceeded"}, {"type": "exceed_context_size_error"}])
async def test_a_server_s_overflow_error_is_context_overflow(desk, model, error):
    model.script(Failure(400, {"error": {"message": "Too long.", **error}}))

    assert (await desk.ask()).turns[0].stop_reason == "context_overflow"


async def test_a_request_that_cannot_fit_the_configured_window_is_never_sent(desk, model):
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, context_window=4000)})

    transcript = await desk.ask("1234567890 " * 1000)

    assert (transcript.turns[0].stop_reason, model.requests) == ("context_overflow", [])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ([delta(content="It was")], "no stop signal"),
        ([delta(content="It was"), DONE], "no stop signal"),
        ([delta(content="It"), {"error": {"message": "GPU fell over"}}], "GPU fell over"),
        ([delta(content="It"), b"data: {broken\n\n"], "other than JSON"),
        ([delta(content="It"), delta("abort"), DONE], "abort"),
        ([delta("tool_calls"), DONE], "sent none"),
        (Failure(500, {"error": {"message": "Out of memory"}}), "Out of memory"),
        (Failure(401, [{"error": {"message": "Bad key"}}]), "did not accept the API key"),
        (Failure(429, {"error": {"message": "Pay", "code": "insufficient_quota"}}), "no credit"),
    ],
)
async def test_a_failing_server_is_a_provider_error_that_names_the_cause(desk, model, reply, cause):
    model.script(reply)

    (turn,) = (await desk.ask()).turns

    assert turn.stop_reason == "provider_error"
    assert cause in turn.cause
    assert await goes_on(desk, model)


async def test_a_dead_server_is_named_and_the_question_is_kept(desk, model):
    model.close()

    transcript = await desk.ask("Who logged in?")

    assert transcript.turns[0].stop_reason == "provider_error"
    assert model.url.removesuffix("/v1") in transcript.turns[0].cause
    assert "refused" in transcript.turns[0].cause
    assert [message.text for message in transcript.messages] == ["Who logged in?"]


async def test_stop_in_mid_reply_keeps_what_was_said(desk, model):
    model.script([delta(content="So far"), threading.Event()])
    turn = asyncio.create_task(desk.ask())
    await until(lambda: TextDelta("So far") in desk.events)

    await desk.case.stop(desk.conversation)

    transcript = await turn
    assert (transcript.turns[0].stop_reason, transcript.answer) == ("cancelled", "So far")
    assert await goes_on(desk, model)


@posix_only
async def test_stop_during_a_call_gives_every_open_call_a_result(desk, model, work):
    desk.person.approves = True
    model.script(
        calls(("shell__run", {"command": "touch begun; sleep 600"}), ("shell__run", {"command": "touch next"}))
    )
    turn = asyncio.create_task(desk.ask())
    await until((work / "begun").exists)

    await desk.case.stop(desk.conversation)

    assert [record.status for record in (await turn).calls] == ["cancelled", "cancelled"]
    assert not (work / "next").exists()
    assert await goes_on(desk, model)
    assert [result.split()[:2] for result in model.results()] == [["E1", "cancelled."], ["E2", "cancelled."]]


@pytest.mark.slow
async def test_stop_after_each_event_in_turn_leaves_a_conversation_that_can_go_on(desk, model, log):
    desk.person.approves = True
    reasons = []
    while "completed" not in reasons:
        moment = len(reasons) + 1
        replies = [calls(("files__read", {"path": "auth.log"}), ("files__write", {"path": "a", "content": ""}))]
        model.otherwise = lambda _, replies=replies: replies.pop() if replies else says("One two.")
        desk.conversation = (await desk.case.start_conversation()).id
        seen = []

        def count(event, seen=seen, moment=moment):
            seen.append(event)
            if len(seen) == moment:
                desk.case.stop_turns()

        turn = await desk.case.ask(desk.conversation, "Go.", type(desk.frontend)(desk.person, count))

        reasons.append(turn.stop_reason)
        assert "running" not in {record.status for record in desk.case.turn(turn.id).calls}
        assert await goes_on(desk, model)
    assert set(reasons[:-1]) == {"cancelled"}
    assert len(reasons) > 15


async def test_a_conversation_admits_one_turn_while_others_run_beside_it(desk, model):
    release = threading.Event()
    model.script([release, *says("First.")], says("Beside it."))
    first = asyncio.create_task(desk.ask())
    await until(lambda: model.requests)

    with pytest.raises(BusyError):
        await desk.ask("Me too.")
    other = await desk.case.ask((await desk.case.start_conversation()).id, "And here?", desk.frontend)
    release.set()

    assert other.stop_reason == "completed"
    assert [message.text for message in (await first).messages] == ["What happened?", "First."]


async def test_a_conversation_is_titled_with_whole_words_of_its_first_question(desk, model):
    model.script(says("Noted."))

    await desk.ask("Is this key that we found in the log ours? sk-live-0123456789-abcdefghij")

    assert desk.case.conversation(desk.conversation).title == "Is this key that we found in the log ours?…"
