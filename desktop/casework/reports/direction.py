"""Decide which parts of a paragraph are read from right to left."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from bidi import get_display

from casework.records.formatting import visible
from casework.reports.document import Spans, TextSpan

_JOINED = re.compile(r"[0-9A-Za-z]+(?:[!-/:-@\[-`{-~]+[0-9A-Za-z]+)+")
_OPENERS = {")": "(", "]": "[", "}": "{"}
_ALWAYS_LEFT_TO_RIGHT = ("code", "citation")


class DirectedText(NamedTuple):
    """Text of one embedding level. An odd level is right to left."""

    text: str
    level: int
    # It begins with a value whose digits another program would reorder, unless a left-to-right mark comes first.
    needs_mark: bool


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL", "AN") for c in set(text))


def is_right_to_left(spans: Spans) -> bool:
    """Return whether most of a paragraph's words are of a right-to-left script.

    The usual rule, which takes the first letter, would turn an English sentence that begins with an Arabic name.
    """
    text = " ".join(span.text for span in spans if span.style not in _ALWAYS_LEFT_TO_RIGHT)
    if not has_right_to_left(text):
        return False
    words = Counter(has_right_to_left(word) for word in text.split() if any(map(str.isalpha, word)))
    return words[True] > words[False]


def _joined_values(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each value such as an address, a date or a path.

    Each must be kept in one piece. Beside Arabic, Unicode's algorithm alone shows `10[.]0[.]0[.]7` as `7[.]0[.]0[.]10`.
    """
    for found in _JOINED.finditer(text):
        start, end = found.span()
        while (opener := _OPENERS.get(text[end : end + 1])) and (
            text.count(opener, start, end) > text.count(text[end], start, end)
        ):
            end += 1
        yield start, end


def embedding_levels(spans: Spans, *, right_to_left: bool) -> list[int]:
    """Return the level of each character, by Unicode's bidirectional algorithm. An odd level is right to left."""
    if not right_to_left and not any(has_right_to_left(span.text) for span in spans):
        return [0] * sum(len(span.text) for span in spans)
    # To the text around it, a piece of code is an object with no direction of its own.
    outer = "".join("\ufffc" * len(span.text) if span.style in _ALWAYS_LEFT_TO_RIGHT else span.text for span in spans)
    levels, start = _levels(outer, "R" if right_to_left else "L"), 0
    for span in spans:
        end = start + len(span.text)
        if span.style in _ALWAYS_LEFT_TO_RIGHT and span.text:
            even = levels[start] + levels[start] % 2
            levels[start:end] = [even + level for level in _levels(span.text, "L")]
        start = end
    return levels


def directed(spans: Spans, *, right_to_left: bool) -> Iterator[tuple[TextSpan, list[DirectedText]]]:
    """Yield each span with its text in parts of one level. Hidden characters are shown by their codes."""
    shown = [TextSpan(visible(f"[{x.text}]" if x.style == "citation" else x.text), x.style) for x in spans]
    levels = iter(embedding_levels(shown, right_to_left=right_to_left))
    mixed = any(has_right_to_left(span.text) for span in shown)
    for span, text in zip(spans, (each.text for each in shown), strict=True):
        parts, start = [], 0
        for level, same in groupby(islice(levels, len(text))):
            part = text[start : (start := start + len(list(same)))]
            value = _JOINED.search(part) if mixed and level % 2 == 0 else None
            first_is_a_digit = value is not None and not any(map(str.isalpha, part[: value.start() + 1]))
            parts.append(DirectedText(part, level, first_is_a_digit))
        yield span, parts


def _levels(text: str, direction: str) -> list[int]:
    characters = list(text)
    for start, end in _joined_values(text):
        characters[start:end] = ("a" if any(map(str.isalpha, text[start:end])) else "0") * (end - start)
    # The library gives its levels only in this description, and gives one for each byte of UTF-8.
    described = str(get_display("".join(characters), base_dir=direction, debug=True))
    of_bytes = re.findall(r"\d+", described.partition("\n    levels: [")[2].partition("]")[0])
    levels, position = [], 0
    for character in characters:
        levels.append(int(of_bytes[position]))
        position += len(character.encode())
    return levels
