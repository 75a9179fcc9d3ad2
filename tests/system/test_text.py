"""Every reader of lines must count them alike, or a citation would point at the wrong one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.records.errors import FileError
from casework.system import text
from casework.system.text import StreamDigest, TextLine, lines_from, whole_lines


@settings(max_examples=300, deadline=None, database=None)
@given(
    # U+010A holds the line feed's byte in UTF-16, and U+2028 ends a line for str.splitlines.
    content=st.lists(st.sampled_from(["a", "\u010a", "\u2028", "\n", "\r\n", "😀"]), max_size=20).map("".join),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    size=st.integers(1, 30),
    first=st.integers(1, 4),
    width=st.integers(1, 5),
)
def test_the_readers_agree_on_lines_however_the_bytes_are_cut(content, encoding, size, first, width):
    data = content.encode(encoding)
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    lines = content.replace("\r\n", "\n").removesuffix("\n").split("\n") if content else []
    digest = StreamDigest()

    assert "".join(whole_lines(digest.passing(chunks))) == "".join(f"{line}\n" for line in lines)
    assert (digest.lines, digest.size) == (len(lines), len(data))
    expected = [TextLine(number, line[:width], len(line) > width) for number, line in enumerate(lines, 1)]
    assert list(lines_from(chunks, first, width)) == expected[first - 1 :]


def test_a_line_that_never_ends_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(text, "LONGEST_LINE", 1000)
    with pytest.raises(FileError, match="longer than the limit of 1,000"):
        list(whole_lines(iter(lambda: b"x" * 100, None)))
