"""Setting the facts of a text apart from its other words."""

import pytest

from casework.analysis.placements import placements
from casework.records.browsing import EventFilter
from casework.records.claims import Claim, Verdict
from casework.records.facts import Fact
from casework.records.placed_facts import PlacedFact, PlacedText, Prose, ShownFact

FACTS = {f"E{n}": ShownFact(Fact(n, f"{n} logins.", n, EventFilter(), f"E{n}")) for n in (1, 2)}


def placed(text):
    return PlacedText(
        text, tuple(PlacedFact(x.start, x.end, x.evidence, FACTS.get(x.evidence)) for x in placements(text))
    )


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("It is false that {{E1}}, sadly.", ["It is false that", "E1", "sadly."]),
        ("Seen:\n- {{E1}}\n- {{E2}}.\n", ["Seen:", "E1", "E2"]),
        ("1. Entry: {{E1}}\n2. {{E2}}\n3. Done", ["1. Entry:", "E1", "E2", "3. Done"]),
        ("> ## *{{E1}}*", ["E1"]),
        ("|a|b|\n|-|-|\n|x|{{E1}}|\nEnd", ["|a|b|\n|-|-|\n|x|[E1]  |", "E1", "End"]),
        ("{{E9}} and {{E1}}", ["{{E9}} and", "E1"]),
    ],
)
def test_each_fact_is_a_part_of_its_own(text, parts):
    assert [part.text if isinstance(part, Prose) else part.fact.id for part in placed(text).parts()] == parts


def test_claims_keep_their_places_around_facts_and_a_wrong_placement_is_one():
    text = "😀 root {{E1}}\n\nThen admin, {{E9}}."
    claims = [
        Claim(value=value, kind="text", verdict=Verdict.SUPPORTED, start=(at := text.index(value)), end=at + len(value))
        for value in ("root", "admin", "E1")
    ]
    prose = [part for part in placed(text).parts(claims) if isinstance(part, Prose)]

    marked = [(part.text[each.start : each.end], each.verdict.warns) for part in prose for each in part.claims]
    assert marked == [("root", False), ("admin", False), ("{{E9}}", True)]


def test_the_sentences_are_put_in_place_with_their_spans():
    text, moved = placed("So {{E1}}.{{E2}} {{E9}}").with_sentences()

    assert text == "So 1 logins. 2 logins. {{E9}}"
    assert [text[each.start : each.end] for each in moved] == ["1 logins.", "2 logins."]
