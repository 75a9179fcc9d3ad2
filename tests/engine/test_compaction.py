"""The window is never overrun, and whatever is taken out of it can be found again."""

import json
import re
from itertools import count, pairwise

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from casework.records.memory import MemoryEntry, Todo
from casework.records.settings import ModelProfile
from casework.records.updates import ContextUsed
from casework.workspace import exports
from casework.workspace.memory import CaseMemory
from tests.support.scripted_model import DONE, Failure, call, calls, says

QUESTION = "Which addresses failed, and how often?"
TOO_LONG = Failure(400, {"error": {"message": "Too long.", "type": "exceed_context_size_error"}})


def counted(body):
    """A tokenizer of the server's own, which spends a token on every digit and mark, as open models do."""
    text = json.dumps(body["messages"]).replace("\\n", " ").replace('\\"', "")
    return len(re.findall(r"[A-Za-z]{1,5}|[^\sA-Za-z]", text)) + len(json.dumps(body.get("tools", []))) // 3


class Server:
    """Counts each request, refuses one that is too long, and makes `steps` searches."""

    def __init__(self, model, window, steps, summary=None):
        self.window, self.steps, self.refusals, self._step = window, steps, 0, count()
        self.summary = summary or says("Several searches found failures.")
        model.otherwise = self

    def __call__(self, body):
        if counted(body) > self.window:
            self.refusals += 1
            return TOO_LONG
        if "tools" not in body:
            return self.summary
        step = next(self._step)
        reply = (
            call("files__search", path="big.log", pattern=f"batch{step % 50} ") if step < self.steps else says("Done.")
        )
        return [*reply[:-1], {"choices": [], "usage": {"prompt_tokens": counted(body), "completion_tokens": 9}}, DONE]


@pytest.fixture
def small(desk, model, work):
    lines = (f"batch{n % 50} Failed password from 198.51.{n % 50}.{n // 50} port {40000 + n}\n" for n in range(2000))
    (work / "big.log").write_text("".join(lines))
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, context_window=8192)})
    desk.limit(max_steps=600)
    return desk


def summaries(transcript):
    return [message for message in transcript.messages if message.author == "summary"]


def serialised(request):
    return json.dumps([request["tools"], request["messages"]]).removesuffix("]]")


@pytest.mark.parametrize("steps", [70, pytest.param(500, marks=pytest.mark.slow)])
async def test_a_long_conversation_never_overflows_and_its_first_evidence_can_still_be_cited(small, model, steps):
    server = Server(model, 8192, steps)

    transcript = await small.ask(QUESTION)

    assert (transcript.turns[0].stop_reason, len(transcript.calls), server.refusals) == ("completed", steps, 0)
    asked = [request for request in model.requests if "tools" in request]
    assert all(QUESTION in json.dumps(request) for request in asked)
    compactions = sum(not serialised(later).startswith(serialised(earlier)) for earlier, later in pairwise(asked))
    assert 0 < len(summaries(transcript)) < compactions < steps / 2
    last = summaries(transcript)[-1].text
    assert "It is history, not a request" in last and "evidence E1 to E" in last and "Several searches" in last
    assert last in asked[-1]["messages"][1]["content"]

    replies = iter(
        [call("history__search", query="M2"), call("evidence__read", id="E1"), says("It was 198.51.0.3 [E1].")]
    )
    model.otherwise = lambda body: next(replies) if "tools" in body else server.summary
    later = await small.ask("What did the first search find?")
    assert b"E1 files__search" in small.output(later.calls[0]) and "198.51.0.3" in model.results()[-1]
    assert [claim.verdict for claim in later.assessment.claims] == ["supported"]
    assert (await exports.verify_case(small.workspace, small.case.folder)).ok


async def test_previews_are_folded_before_anything_is_summarised(small, model):
    Server(model, 8192, 9)

    transcript = await small.ask(QUESTION)

    first, *_, latest = model.results()
    assert summaries(transcript) == [] and "use evidence__read with id E1." in first and "Failed password" in latest


@pytest.mark.parametrize("failure", [Failure(500, {}), says(""), says("Cut", finish="length"), call("files__list")])
async def test_if_the_summariser_fails_a_summary_by_code_stands(small, model, failure):
    Server(model, 8192, 3, failure)
    await small.ask(QUESTION)

    (summary,) = summaries(await small.ask("/compact"))

    assert f"M1 analyst: {QUESTION}" in summary.text and "E1 files__search" in summary.text
    assert [call.id for call in small.case.condensed(summary).calls] == ["E1", "E2", "E3"]
    await small.ask()
    assert model.results() == [] and summary.text in model.requests[-1]["messages"][1]["content"]


async def test_an_overflow_gets_one_compaction_and_one_retry(small, model):
    small.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url)})
    server = Server(model, 6000, 8)
    transcript = await small.ask(QUESTION)
    assert (transcript.turns[0].stop_reason, transcript.turns[0].steps) == ("completed", 9) and server.refusals

    model.requests.clear()
    model.otherwise = lambda _: TOO_LONG
    assert (await small.ask()).turns[0].stop_reason == "context_overflow"
    assert len([request for request in model.requests if "tools" in request]) == 2


async def test_a_question_that_cannot_fit_does_not_end_the_conversation(small, model):
    Server(model, 8192, 0)

    assert (await small.ask("1234567890 " * 1000)).turns[0].stop_reason == "context_overflow"
    assert (await small.ask("Sorry. Hello?")).turns[0].stop_reason == "completed"


async def test_the_estimate_follows_the_providers_count_also_into_the_next_turn(desk, model):
    usage = {"choices": [], "usage": {"prompt_tokens": 2400, "prompt_tokens_details": {"cached_tokens": 2000}}}
    model.script([*says("Yes.")[:-2], usage, DONE], says("Yes."))

    turn = (await desk.ask()).turns[0]
    await desk.ask()

    before, after = (event.total for event in desk.events if isinstance(event, ContextUsed))
    assert before < 1500 and 2400 < after < 2600
    assert turn.cached_tokens == 2000 and 0 < turn.schema_tokens < turn.input_tokens


async def test_new_sources_and_memory_are_appended_and_never_change_the_prefix(desk, model, log):
    model.otherwise = lambda _: says("Yes.")
    memory = CaseMemory(desk.workspace, desk.case)
    await memory.add(Todo, MemoryEntry(text="Call the owner"))
    await desk.ask("One")
    await desk.ask("Two")
    await desk.attach(log)
    await memory.add(Todo, MemoryEntry(text="Reset it"))
    await desk.ask("Three")

    assert all(serialised(later).startswith(serialised(earlier)) for earlier, later in pairwise(model.requests))
    assert json.dumps(model.requests[1]).count("Call the owner") == 1
    assert all(text in model.requests[2]["messages"][-1]["content"] for text in ("auth.log", "Reset it"))


STEP = st.lists(st.sampled_from(["batch1 ", "port 40007", "nowhere", "(", "Failed"]), min_size=1, max_size=4)


@pytest.mark.slow
@given(st.integers(2800, 9000), st.lists(st.tuples(st.integers(1, 150), st.lists(STEP, max_size=9)), max_size=4))
@example(2480, [(150, [["("] * 4, ["batch1 "], ["batch1 "], ["("] * 4])])
@settings(
    deadline=None,
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
async def test_in_any_conversation_each_request_fits_holds_its_question_and_parts_no_call_from_its_result(
    small, model, window, turns
):
    small.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, context_window=window)})
    small.conversation, marks = (await small.case.start_conversation()).id, count()
    for words, steps in turns:
        question = f"Question {next(marks)}:{' why' * words}?"
        searches = [[{"path": "big.log", "pattern": f"{each}|x{next(marks)}"} for each in step] for step in steps]
        replies = [*(calls(*(("files__search", each) for each in step)) for step in searches), says("Done.")]
        model.requests.clear()

        def reply(body, replies=replies):
            said = replies.pop(0) if "tools" in body else says("Notes.")
            return [
                *said[:-1],
                {"choices": [], "usage": {"prompt_tokens": counted(body), "completion_tokens": 9}},
                DONE,
            ]

        model.otherwise = reply

        transcript = await small.ask(question)

        # The server refuses a history in which a call has no result.
        assert (transcript.turns[0].stop_reason, len(transcript.calls)) == ("completed", sum(map(len, steps)))
        assert max(map(counted, model.requests)) <= window
        assert all(question in json.dumps(request) for request in model.requests if "tools" in request)
