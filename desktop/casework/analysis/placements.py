"""Find the places in a text where a fact's sentence is to be shown, which are written as `{{E7}}`."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from msgspec import Struct

_MARK = r"\{\{ {0,3}[Ee]0{0,3}([1-9][0-9]{0,14}) {0,3}\}\}"
MARK = re.compile(_MARK)
_PLACEMENT = re.compile(rf"(\*\*|`|){_MARK}\1")
_ONLY_A_MARK = re.compile(rf"`{_MARK}`")
# A sentence brings its own full stop and evidence id, so those that follow a placement belong to it.
_ENDING = re.compile(r"(?:\.? ?\[E([0-9]{1,15})\])?(?:\.(?![.\w]))?")
_FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})")
_BACKTICKS = re.compile("`+")


class Placement(Struct, frozen=True):
    """The part of a text, `text[start:end]`, that stands for the sentence of one fact."""

    start: int
    end: int
    evidence: str


def placements(text: str) -> list[Placement]:
    """Return the placements of a Markdown text, in order.

    Letter case and spaces inside the braces are ignored. A placement includes backticks or `**` that enclose nothing
    else, and a citation of the same call and a full stop that follow it. Inside any other code span or a fenced block,
    `{{E7}}` is quoted text and no placement.
    """
    if "{{" not in text:
        return []
    code = list(_quoted_spans(text))
    starts = [start for start, _ in code]
    found = []
    for mark in _PLACEMENT.finditer(text):
        inside = mark.start(2)
        if (before := bisect_right(starts, inside)) and inside < code[before - 1][1]:
            continue
        end, ending = mark.end(), _ENDING.match(text, mark.end())
        if ending and ending[1] in (None, mark[2]):
            end = ending.end()
        elif text.startswith(".", end):
            end += 1
        found.append(Placement(mark.start(), end, f"E{mark[2]}"))
    return found


def without_placements(text: str) -> str:
    """Return a text with spaces in place of its placements, so that every other offset stays the same."""
    pieces, done = [], 0
    for each in placements(text):
        pieces += [text[done : each.start], " " * (each.end - each.start)]
        done = each.end
    return "".join([*pieces, text[done:]])


def placement_of(evidence: str) -> str:
    return "{{" + evidence + "}}"


def disarmed(text: str) -> str:
    """Return text from a log with a space between the opening braces of anything that would place a fact."""
    return MARK.sub(lambda mark: "{ " + mark[0][1:], text)


def _quoted_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each line of a fenced block, and of each code span within a line."""
    fence, offset = "", 0
    for line in text.split("\n"):
        marker = _FENCE.match(line)
        if fence or marker:
            yield offset, offset + len(line)
            if marker and not fence:
                fence = marker[1]
            elif marker and marker[1].startswith(fence) and not line[marker.end() :].strip():
                fence = ""
        elif "{{" in line:
            yield from ((offset + start, offset + end) for start, end in _code_spans(line))
        offset += len(line) + 1


def _code_spans(line: str) -> Iterator[tuple[int, int]]:
    runs = list(_BACKTICKS.finditer(line))
    # A span ends at the next run of as many backticks. Finding these backwards takes one pass.
    closing: dict[int, int] = {}
    nearest: dict[str, int] = {}
    for index in reversed(range(len(runs))):
        if runs[index][0] in nearest:
            closing[index] = nearest[runs[index][0]]
        nearest[runs[index][0]] = index
    done = -1
    for index, run in enumerate(runs):
        if index > done and index in closing:
            done = closing[index]
            if not _ONLY_A_MARK.fullmatch(line, run.start(), runs[done].end()):
                yield run.start(), runs[done].end()
