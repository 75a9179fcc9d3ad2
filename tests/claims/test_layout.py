from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.claims.scene import verdicts


@pytest.mark.parametrize(
    "text",
    [
        "It was 203.0.113.77. [E1]",
        "It was **203.0.113.77** [E1].",
        "It was _203.0.113.77_ (E1).",
        "It was 203.0.113.77. That is all that the search shows [E1].",
        "The sources [E1]:\n\n- 203.0.113.77\n- another",
        "- 203.0.113.77\n- another\n\nSource: [E1]",
        "Results [E1]:\r\n\r\n| Address |\r\n|---|\r\n| 203.0.113.77 |\r\n",
        "It was 203.0.113.77 [E1:3].",
        "It was 203.0.113.77 [E1:4].",
        "It was 203.0.113.77 [E4, E1:2-3].",
    ],
)
def test_a_citation_covers_a_value_wherever_models_put_it(scene, text):
    (claim,) = scene.check(text).claims
    assert (claim.value, claim.verdict, claim.evidence, claim.line) == ("203.0.113.77", "supported", ("E1",), 3)


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("It was 110.1.1.12.", "E3"),
        ("It was 110.1.1.12 [E1].", "E3"),
        ("It was 110.1.1.12 [E1]. There is more [E3].", "E3"),
        ("See this [E3].\n\nIt was 110.1.1.12.", "E3"),
        ("It was 203.0.113.77 [E1:1].", "E1"),
    ],
)
def test_a_value_in_other_evidence_or_outside_the_cited_lines_is_uncited(scene, text, evidence):
    (claim,) = scene.check(text).claims
    assert (claim.verdict, claim.evidence) == ("uncited", (evidence,))


def test_a_citation_of_an_id_that_does_not_exist_is_unsupported(scene):
    found = scene.check("It happened [E1, E99:4].")
    assert [(claim.value, claim.kind, claim.verdict) for claim in found.claims] == [("E99", "citation", "unsupported")]
    assert found.cited == ("E1",)


@pytest.mark.parametrize(
    "text",
    [
        "1. First\n2) Second\n\n### 3. Third\n\nStep 4 comes 5th.",
        "It uses SHA-256, IPv4, TLS 1.3 and UTF-8, 24/7, as in RFC 5737 and T1110.001 [E1].",
        "Run `sudo ufw deny from 192.0.2.200` and review /var/log/secure for 14 days.",
        "```sh\ngrep 192.0.2.200 /var/log/syslog | head -20\n```",
        "SSH normally listens on port 22.",
        "One of them is the user activity [E1].",
        "It took 93 seconds, and 70% of the 1.5 MB [E1].",
        'It looks like a "low and slow" attack [E1].',
    ],
)
def test_numbering_advice_and_general_knowledge_are_left_unmarked(scene, text):
    assert scene.check(text).claims == ()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("9731. That is the total [E1].", "9731"),
        ("97.", "97"),
        ("\xa0\nIt was 192.0.2.200.\n\xa0\nThat is all.", "192.0.2.200"),
        ("[E1]: 192.0.2.200", "192.0.2.200"),
        ("<div>\nIt was 192.0.2.200.\n</div>", "192.0.2.200"),
        ("    There were 9731 failures [E1].", "9731"),
        ("> " * 40 + "It was 192.0.2.200.", "192.0.2.200"),
        ("| Address |\n|---|\n| none | 192.0.2.200 |", "192.0.2.200"),
    ],
)
def test_text_that_markdown_would_drop_or_take_for_markup_is_still_checked(scene, text, value):
    assert verdicts(scene.check(text)) == {value: "unsupported"}


@pytest.mark.parametrize("layout", ["> ```\n> {}\n> ```", "- See:\n\n  ```log title\n  {}\n  ```"])
def test_a_fenced_log_line_is_found_inside_a_quote_or_a_list(scene, layout):
    real = "Mar 9 06:21:44 gate sshd[103]: Accepted password for deploy from 203.0.113.77"
    assert verdicts(scene.check(f"[E2]:\n\n{layout.format(real)}")) == {real: "supported"}


def test_an_invented_address_is_flagged_in_advice_too(scene):
    assert verdicts(scene.check("Block 192.0.2.200.")) == {"192.0.2.200": "unsupported"}


def test_a_fenced_log_line_must_be_in_the_evidence_whole(scene):
    real = "Mar 9 06:21:44 gate sshd[103]: Accepted password for deploy from 203.0.113.77"
    forged = real.replace("deploy", "admin")
    assert verdicts(scene.check(f"[E2]:\n```\n5: {real}\n{forged}\n```")) == {real: "supported", forged: "unsupported"}


PIECES = [
    *"`\"'*_|\n\r .,:-()[]\\/%{}İſ\0\ud800\ufffc…٣",
    *("```", "[E1]", "[E99:2]", "E2", "|---|", "...", "http://", "a.log", "203.0.113.77", "::1", "user ", "admin"),
    *("06:21:44", "Mar 9", "Feb 29", " UTC", " seconds"),
    *("1,038", "0", "1", "three", "line ", "port ", " lines", "about ", " and "),
    *("{{E1}}", "never ", "no ", "the first ", "the most ", "only ", " before ", " failed ", "deploy", "198.51.100.9"),
]


@settings(max_examples=300, deadline=None, database=None)
@given(text=st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_claims_of_any_text_are_in_order_apart_and_exactly_as_written(scene, text):
    claims = scene.check(text).claims
    assert all(claim.value and claim.value == text[claim.start : claim.end] and claim.note for claim in claims)
    assert all(first.end <= second.start for first, second in pairwise(claims))


def test_a_broken_character_in_a_value_is_no_error(scene):
    assert verdicts(scene.check("It was `\ud800x` [E1].")) == {"\ud800x": "unsupported"}


@pytest.mark.parametrize("address", ["::", "::0", "0::0"])
def test_the_address_with_no_digits_is_looked_up_like_any_other(scene, address):
    assert {claim.verdict for claim in scene.check(f"It came from {address} [E1].").claims} <= {"unsupported"}
