"""Finding `{{E7}}` in a text."""

import pytest

from casework.analysis.placements import placements, without_placements


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{E7}}", [("E7", "{{E7}}")]),
        ("So {{ e07 }}. Next", [("E7", "{{ e07 }}.")]),
        ("{{E7}}{{E8}}", [("E7", "{{E7}}"), ("E8", "{{E8}}")]),
        ("{{E7}} [E7]. Next", [("E7", "{{E7}} [E7].")]),
        ("{{E7}}. [E8]", [("E7", "{{E7}}.")]),
        ("{{E7}} [E8].", [("E7", "{{E7}}")]),
        ("{{E7}}... and", [("E7", "{{E7}}")]),
        ("See `{{E7}}`.", [("E7", "`{{E7}}`.")]),
        ("**{{E7}}**", [("E7", "**{{E7}}**")]),
        ("`a` {{E7}} `b`", [("E7", "{{E7}}")]),
        ("A lone ` and {{E7}}", [("E7", "{{E7}}")]),
        ("The line is `GET /{{E7}}`", []),
        ("``a ` {{E7}}``", []),
        ("```\nGET /{{E7}}\n```\n{{E8}}", [("E8", "{{E8}}")]),
        ("````\n```\n{{E7}}", []),
        ("{{7*7}} {{E}} {{E0}} {E7} {{E7:3}} {{E٧}} {{E7", []),
    ],
)
def test_a_placement_is_found_with_what_belongs_to_it(text, expected):
    assert [(each.evidence, text[each.start : each.end]) for each in placements(text)] == expected


def test_leaving_placements_out_keeps_the_other_offsets():
    assert without_placements("a {{E7}}. b") == "a         b"
