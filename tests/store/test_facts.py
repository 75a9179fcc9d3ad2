"""Which calls give a fact, and whether it still holds."""

from contextlib import closing

import msgspec
import pytest

from casework.records.browsing import EventFilter
from casework.records.calls import Author, CallStatus, Effect, EffectKind
from casework.records.conversations import Message
from casework.records.facts import MEASURE_TOOL, Fact
from casework.records.formatting import now
from casework.store import conversations, sources
from casework.store.case import Case, create_case
from casework.store.facts import FactReader, read_fact
from casework.store.memory.search import search
from casework.store.redaction import redact
from tests.support.facts import BY_MALLORY, add_fact
from tests.support.sealed import add_call, tamper

OUTPUT = msgspec.json.encode(Fact(2, "2 logins of hunter2-secret.", 2, EventFilter())) + b'\n{"ref": "S1:2"}\n'


@pytest.fixture
def case(tmp_path):
    create_case(tmp_path / "case", "Facts")
    with closing(Case(tmp_path / "case", tmp_path / "heads")) as opened:
        yield opened


def test_only_a_successful_call_of_the_built_in_tool_gives_a_fact(case):
    add_call(case, OUTPUT, tool=MEASURE_TOOL)
    add_call(case, OUTPUT, tool=MEASURE_TOOL, status=CallStatus.EMPTY)
    add_call(case, OUTPUT, tool=MEASURE_TOOL, status=CallStatus.STALE)
    add_call(case, OUTPUT, tool=MEASURE_TOOL, effects=(Effect(EffectKind.SERVER, "events"),))
    add_call(case, OUTPUT, tool="evidence__read", origin="E1")
    add_call(case, b"not a fact\n", tool=MEASURE_TOOL)
    found = [read_fact(case, f"E{number}") for number in range(1, 8)]
    assert [(fact.id, fact.value) for fact in found if fact] == [("E1", 2), ("E2", 2)]


def test_a_fact_is_read_as_it_is_after_a_redaction(case, tmp_path):
    add_call(case, OUTPUT, tool=MEASURE_TOOL)
    redact(case.folder, tmp_path / "heads", "hunter2-secret", "A password.", "tester")
    sentence = read_fact(case, "E1").sentence
    assert sentence.startswith("2 logins of ") and "hunter2" not in sentence


def test_an_output_that_was_altered_is_no_fact(case):
    add_fact(case, "2 logins.")
    tamper(case, "UPDATE blobs SET data = CAST(replace(CAST(data AS TEXT), '2 logins', '0 logins') AS BLOB)")

    assert read_fact(case, "E1") is None


def attach(case, path):
    path.write_text(path.name)
    sources.attach(case, path, 1000)


def say(case, text, author=Author.MODEL):
    conversation = conversations.start(case).id
    return case.messages.add(
        "said", Message(conversation=conversation, turn="T1", author=author, text=text, created_at=now())
    )


@pytest.mark.parametrize(
    ("before", "after", "standing"),
    [
        (("No login, in a.log.", 0, b""), ("No login, in a.log and b.log.", 0, b""), "holds"),
        (("No login.", 0, b""), ("1 login.", 1, b"S2:1"), "no_longer_holds"),
        (("1 login.", 1, b"S1:1"), ("1 login.", 1, b"S2:1"), "holds"),
        (("1 login.", 1, b"S1:1"), ("1 login. Left out as duplicates: 1.", 1, b"S1:1"), "holds"),
        (("1 login at 09:00.", 1, b"09:00"), ("1 login at 08:00.", 1, b"08:00"), "no_longer_holds"),
    ],
)
def test_a_fact_is_out_of_date_until_it_is_worked_out_again(case, work, before, after, standing):
    add_fact(case, *before[:2], rows=before[2], index_key="a")
    assert FactReader(case.database).to_repeat("E1", "a") is None
    attach(case, work / "b.log")
    reader = FactReader(case.database)
    assert (reader.shown("E1").standing, reader.to_repeat("E1").id) == ("outdated", "E1")

    add_fact(case, *after[:2], rows=after[2], index_key="b")
    add_fact(case, "Another measure.", arguments=BY_MALLORY, index_key="b")

    reader = FactReader(case.database)
    shown = reader.shown("E1")
    assert (shown.standing, shown.fact.sentence, reader.to_repeat("E1", "b")) == (standing, before[0], None)
    assert (shown.now and shown.now.fact.sentence) == (None if standing == "holds" else after[0])
    assert reader.to_repeat("E1", "another parser").id == "E2"


def test_a_call_that_failed_is_made_again_only_after_another_change(case, work):
    add_fact(case, "1 login.")
    attach(case, work / "b.log")
    add_fact(case, "", status=CallStatus.ERROR, started_at="2999-01-01T00:00:00.000Z", ended_at=now())

    reader = FactReader(case.database)
    assert reader.to_repeat("E1") is None
    assert reader.shown("E1").note.endswith("It could not be worked out again: see E2.")
    case.calls.change("ended", "E2", started_at="2000-01-01T00:00:00.000Z")
    assert FactReader(case.database).to_repeat("E1").id == "E1"


def test_a_request_that_was_redacted_is_never_made_again(case, work, tmp_path):
    add_fact(case, "1 login.", arguments={"measure": "count", "text": "hunter2-secret"})
    redact(case.folder, tmp_path / "heads", "hunter2-secret", "A password.", "tester")
    attach(case, work / "b.log")

    reader = FactReader(case.database)
    assert reader.to_repeat("E1") is None
    assert "its request was redacted" in reader.shown("E1").note


def test_only_an_answer_places_a_fact_and_only_one_that_existed(case):
    add_fact(case, "1 login.")
    answer, question = say(case, "{{E1}} {{E2}}"), say(case, "{{E1}}", Author.ANALYST)
    add_fact(case, "2 logins.", arguments=BY_MALLORY)

    reader = FactReader(case.database)
    assert reader.in_message(answer).with_sentences()[0] == "1 login. {{E2}}"
    assert reader.in_message(question).placed == ()


def test_a_search_finds_an_answer_by_the_sentence_of_its_fact(case):
    add_fact(case, "3 logins from 203.0.113.50.")
    say(case, "Suspicious: {{E1}}")

    (hit,) = search([case.folder], ["suspicious 203.0.113.50"], 10).hits
    assert hit.excerpt == "Suspicious: 3 logins from 203.0.113.50. [E1]"
