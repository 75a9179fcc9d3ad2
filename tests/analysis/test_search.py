"""The block search must agree with the plainest line-by-line one, wherever the blocks are cut."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.analysis.search import SearchQuery, SearchTotals, first_match, search
from casework.records.errors import ToolError

PATTERNS = ["a", "é", "^a", "b$", "^$", "", "a.*b", r"\bab\b", r"a\s+b", "[^a]", "x*", r"\Aa", r"b\Z", r"\\A"]


def cut(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def line_by_line(lines, pattern, reach):
    hits = [number for number, line in enumerate(lines, 1) if re.search(pattern, line, re.ASCII)]
    shown = [
        f"{number}{':' if number in hits else '-'} {line}\n"
        for number, line in enumerate(lines, 1)
        if any(abs(number - hit) <= reach for hit in hits)
    ]
    return hits, "".join(shown)


@settings(max_examples=200, deadline=None, database=None)
@given(
    lines=st.lists(st.text("ab é\\A", max_size=4), max_size=12),
    pattern=st.sampled_from(PATTERNS),
    reach=st.integers(0, 3),
    size=st.integers(1, 40),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_matches_and_context_are_the_same_wherever_blocks_are_cut(lines, pattern, reach, size, ending, encoding):
    chunks = cut("".join(line + ending for line in lines).encode(encoding), size)
    query, found = SearchQuery(pattern.replace(r"\Z", r"\z"), context_lines=reach), SearchTotals()

    output = b"".join(search(chunks, query, found)).decode()

    hits, expected = line_by_line(lines, pattern, reach)
    assert (output, found.matches, found.lines, found.doubts) == (expected, len(hits), len(lines), "")
    assert first_match(chunks, query, after=2) == next((hit for hit in hits if hit > 2), None)


def test_a_last_line_with_no_line_feed_counts():
    assert list(search([b"one\ntwo"], SearchQuery("two$"), SearchTotals())) == [b"2: two\n"]


def test_a_pattern_that_would_backtrack_for_ever_just_finishes():
    found = SearchTotals()
    assert not list(search([b"a" * 100_000 + b"!\n"], SearchQuery("^(a+)+$"), found))
    assert found.lines == 1


@pytest.mark.parametrize("pattern", ["sshd[", "(?=a)", r"(a)\1", "a{9999}", "((a{999}){999}){999}", "*.log"])
def test_a_pattern_that_cannot_be_used_is_refused_with_advice(pattern):
    with pytest.raises(ToolError, match=r"not a valid regular expression.*backslash"):
        SearchQuery(pattern).compiled()


def test_a_literal_query_takes_no_character_as_special():
    assert first_match([b"axb\n\\Aa.b[\n"], SearchQuery("\\Aa.b[", literal=True)) == 2
