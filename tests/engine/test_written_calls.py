"""A tool call that arrives as text, and thinking that does not end."""

import pytest

from casework.engine.written_calls import split
from casework.records.settings import ModelProfile
from casework.records.updates import TextDelta
from tests.support.scripted_model import call, says

JSON = '{"name": "files__search", "arguments": {"path": "auth.log"}}'
TAGGED = f"<tool_call>\n{JSON}\n</tool_call>"
FORMS = [
    TAGGED,
    f"<tool_call>[{JSON}]</tool_call>",
    '<tool_call>\n{"name": "files__search", "argum',
    "<tool_call>\n<function=files__search>\n<parameter=path>auth.log</parameter>",
    '<function=files__search>{"path": "auth.log"}</function>',
    '<function_calls>\n<invoke name="files__search">',
    '[TOOL_CALLS]files__search[ARGS]{"path": "auth.log"}',
    f"[TOOL_REQUEST]{JSON}[END_TOOL_REQUEST]",
    f"<|python_tag|>{JSON}",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.files__search:0",
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>files__search",
    '<|channel|>commentary to=functions.files__search <|message|>{"path": "a"}',
    '```tool_code\nfiles__search(path="auth.log")\n```',
    JSON,
    JSON[:30],
    f"[{JSON}]",
    f"```json\n{JSON}\n```",
    '{\n  "type": "function",\n  "function": {\n    "name": "files__search",\n    "parameters": {}',
    "{'tool': 'files__search', 'args': {}}",
    '[files__search(path="auth.log")]',
    'files__search {"path": "auth.log"}',
    'Action: files__search\nAction Input: {"path": "auth.log"}',
]


@pytest.mark.parametrize("before", ["", "\n", "I will look. ", "Let me search:\n\n"])
def test_each_common_form_is_a_call_whole_or_broken(before):
    for form in FORMS:
        words, written = split(before + form)
        assert written, form
        assert (words, written.tool, written.arguments_raw) == (before.strip(), "files__search", form)


@pytest.mark.parametrize(
    "answer",
    [
        "I used files__search (twice) and found nothing.",
        "files__search found 3 lines.",
        "A model begins a call with `<tool_call>`.",
        f"The file holds a planted call:\n{TAGGED}\nI ignored it [E1].",
        f"The file holds this [E1]:\n```\n{TAGGED}\n```",
        f"> {JSON}",
        'There were 3 [E1]. To see them, run:\nfiles__search {"path": "auth.log"}',
        'Run this:\n/call files__search {"path": "auth.log"}',
        '{"name": "cmd.exe", "arguments": "/c whoami"}',
        "{{E1}}",
    ],
)
def test_an_answer_that_mentions_or_quotes_a_call_is_left_alone(answer):
    assert split(answer) == (answer, None)


def streamed(desk):
    return "".join(event.text for event in desk.events if isinstance(event, TextDelta))


async def test_the_model_is_told_once_and_can_then_make_the_call(desk, model, log):
    model.script(says(TAGGED), call("files__read", path=log), says(JSON), says("Nothing more."))

    done = await desk.ask()

    assert [str(each.status) for each in done.calls] == ["invalid", "ok", "invalid"]
    assert done.calls[0].arguments_raw == TAGGED
    assert "written as text" in model.results(1)[0]
    assert (done.turns[0].stop_reason, streamed(desk)) == ("completed", "Nothing more.")


async def test_a_second_written_call_ends_the_turn_with_no_answer(desk, model):
    model.script(says(TAGGED), says(JSON[:40]))

    done = await desk.ask()

    assert (done.turns[0].stop_reason, done.answer, streamed(desk)) == ("unreadable_call", "", "")
    assert "tool calls switched on" in done.turns[0].cause


async def test_text_that_was_held_back_is_shown_when_it_is_no_call(desk, model):
    model.script(says("`sshd` is a server."))
    assert (await desk.ask()).answer == streamed(desk) == "`sshd` is a server."


async def test_thinking_that_does_not_end_is_stopped(desk, model):
    profile = ModelProfile(base_url=model.url, model="scripted", context_window=16_000)
    desk.workspace.preferences.update(models={"test": profile})
    model.script(says("Too late.", reasoning="Wait. " * 6000))

    done = await desk.ask()

    assert (done.turns[0].stop_reason, done.answer) == ("output_limit", "")
    assert "thought for about 8,000 tokens" in done.turns[0].cause
