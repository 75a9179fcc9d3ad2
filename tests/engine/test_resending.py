"""A question that is sent again replaces its turn for the model, and never on the record."""

import json

import pytest

from casework.records.errors import ConflictError
from casework.workspace import exports
from tests.support.scripted_model import call, says


async def resend(desk, question, transcript):
    return await desk.case.ask(desk.conversation, question, desk.frontend, transcript.turns[0].id)


async def test_the_model_sees_only_the_new_question_and_the_record_keeps_both(desk, model, log):
    model.script(says("Hello."), call("files__read", path=log), says("Wrong answer."), says("Right answer."))
    await desk.ask("Greetings")
    first = await desk.ask("Misspelt question")

    again = await resend(desk, "Mended question", first)

    sent = json.dumps(model.requests[-1]["messages"])
    assert "Greetings" in sent and "Mended question" in sent
    assert not any(text in sent for text in ("Misspelt", "Wrong answer", "198.51.100.9"))
    assert desk.case.turn(again.replaces) == first and again.generation == first.turns[0].generation + 1
    assert again.stop_reason == "completed" and (await exports.verify_case(desk.workspace, desk.case.folder)).ok


async def test_a_turn_that_changed_something_is_still_shown_so_that_it_is_not_done_twice(desk, model):
    desk.person.approves = True
    model.script(call("files__write", path="out.txt", content="x"), says("Written."), says("It is there."))

    await resend(desk, "Write it", await desk.ask("Write it"))

    assert "out.txt" in json.dumps(model.requests[-1]["messages"])


async def test_only_the_last_turn_can_be_replaced(desk, model):
    first = await desk.ask("/help")
    await desk.ask("/help")
    with pytest.raises(ConflictError, match="moved on"):
        await resend(desk, "/help", first)
