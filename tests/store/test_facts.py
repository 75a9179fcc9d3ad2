"""Which calls give a fact."""

from contextlib import closing

import msgspec
import pytest

from casework.records.browsing import EventFilter
from casework.records.calls import CallStatus, Effect, EffectKind
from casework.records.facts import MEASURE_TOOL, Fact
from casework.store.case import Case, create_case
from casework.store.facts import read_fact
from casework.store.redaction import redact
from tests.support.sealed import add_call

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
