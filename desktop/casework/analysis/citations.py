"""Find the citations in an answer: `[E3]`, `[E3:40]`, `[E3:40-44]`, and several in one pair of brackets."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

_LINES = r"L?([0-9]{1,12})(?:\s?[-–]\s?L?([0-9]{1,12}))?"
_ONE = rf"E([0-9]{{1,15}})(?:(?:\s?:\s?|[,:]? lines? )({_LINES}(?:, ?{_LINES})*))?"
_SEVERAL = rf"\s*{_ONE}(?:(?:\s*[,;]\s*| and ){_ONE})*\s*"
_GROUP = re.compile(rf"\[{_SEVERAL}\]|(?<![\w\]])\({_SEVERAL}\)")


class Citation(Struct, frozen=True):
    """An evidence id, with the first and the last cited line if the citation gives lines."""

    evidence: str
    first: int | None = None
    last: int | None = None

    def __str__(self) -> str:
        if self.first is None:
            return self.evidence
        return f"{self.evidence}:{self.first}" + (f"-{self.last}" if self.last != self.first else "")


class CitationBracket(Struct, frozen=True):
    """One pair of brackets in a text, and the citations in it."""

    start: int
    end: int
    citations: tuple[Citation, ...]


def brackets(text: str) -> list[CitationBracket]:
    return [CitationBracket(group.start(), group.end(), tuple(_citations(group[0]))) for group in _GROUP.finditer(text)]


def citations_in(cited: Iterable[str]) -> list[Citation]:
    """Return the citations that are stored without their brackets, such as E2 and E2:8-9."""
    return [each for text in cited for bracket in brackets(f"[{text}]") for each in bracket.citations]


def _citations(group: str) -> Iterator[Citation]:
    for one in re.finditer(_ONE, group):
        evidence = f"E{int(one[1])}"
        if not one[2]:
            yield Citation(evidence)
        for ends in re.findall(_LINES, one[2] or ""):
            lines = sorted(int(number) for number in ends if number)
            yield Citation(evidence, lines[0], lines[-1])
