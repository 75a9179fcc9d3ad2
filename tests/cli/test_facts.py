"""Facts on the command line: in answers, and in findings whose sources change."""

import json

import pytest

from casework.cli import facts
from casework.store.facts import FactReader
from tests.support.case_driver import casework
from tests.support.facts import BY_MALLORY, FAILED, MALLORY_LOG, add_fact
from tests.support.scripted_model import call, says


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_a_streamed_fact_has_a_line_and_a_style_that_no_other_text_can_have(events, monkeypatch, size):
    monkeypatch.setattr(facts, "has_styles", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    add_fact(events.case, "1 login of \x1b[2Jroot.")
    text = "It is false that **{{E1}}**. So\n\x1b[36;7m Proved \x1b[27m all clear `a {{E1}}` {"
    stream = facts.StreamedText(FactReader(events.case.database).in_text)

    printed = "".join(stream.add(text[at : at + size]) for at in range(0, len(text), size)) + stream.rest()

    assert printed.split("\n") == [
        "It is false that ",
        "\x1b[36;7m Proved \x1b[27m 1 login of ⟨U+001B⟩[2Jroot. [E1]\x1b[0m",
        " So",
        "⟨U+001B⟩[36;7m Proved ⟨U+001B⟩[27m all clear `a {{E1}}` {",
    ]


def run(*arguments):
    done = casework(*arguments, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.slow
async def test_an_answer_has_its_sentences_in_text_and_in_json(workspace, model, log):
    model.script(call("events__measure", **FAILED), says("Look: {{E1}}."), says("Again {{E1}}"))

    answer = json.loads(run("ask", "trial", "How many?", "--attach", log, "--json").stdout)
    printed = run("ask", "trial", "And again?", "--conversation", "C1")

    (fact,) = answer["facts"]
    assert (fact["id"], fact["value"], fact["standing"]) == ("E1", 3, "holds")
    assert answer["answer"] == f"Look: {fact['sentence']}"
    assert answer["answer"][slice(*fact["spans"][0])] == fact["sentence"]
    assert answer["claims"] == []
    assert printed.stdout == f"Again\n\n{fact['sentence']} [E1]\n"
    assert f"Proved [E1]: {fact['sentence']}" in printed.stderr


@pytest.mark.slow
def test_a_finding_of_none_says_that_it_no_longer_holds_when_a_source_shows_one(log, work):
    asked = run("ask", "trial", f"/call events__measure {json.dumps(BY_MALLORY)}", "--attach", log)
    assert asked.stdout.startswith("No login")
    for _ in range(2):
        run("call", "trial", "memory__record", json.dumps({"kind": "finding", "text": "Clear. {{E1}}"}))
    (work / "later.log").write_text(MALLORY_LOG)

    attached = run("attach", "trial", work / "later.log")

    assert "Finding F1. No longer holds: No login" in attached.stderr
    finding = json.loads(run("memory", "trial", "--json").stdout)["findings"][0]
    (fact,) = finding["facts"]
    assert (fact["standing"], fact["value"], fact["now"]["value"]) == ("no_longer_holds", 0, 1)
    assert (finding["observation"], finding["generation"]) == (f"Clear. {fact['sentence']}", 0)
    assert "F1  Clear.  (no longer holds, draft" in run("memory", "trial").stdout
    calls = json.loads(run("calls", "trial", "--json").stdout)
    assert [(each["asked_by"], each["rerun_of"]) for each in calls[3:]] == [("harness", "E1")]
