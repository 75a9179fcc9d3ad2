"""Describe a report's content independently of its format. Its text is never markup: each format escapes all of it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Style = Literal["", "strong", "code", "muted", "proved", "good", "warn", "bad", "doubt", "citation", "break"]
Tone = Literal["plain", "proved", "good", "warn", "bad"]


class TextSpan(Struct, frozen=True):
    """Text in one style, with no line break. A citation such as `E3:40` or `Exhibit 3` links to a heading."""

    text: str
    style: Style = ""


Spans = Sequence[TextSpan]
BREAK = TextSpan("", "break")


class Heading(Struct, frozen=True):
    """The heading of a section, at level 2, 3 or 4."""

    text: str
    level: int = 2
    new_page: bool = False


class Paragraph(Struct, frozen=True):
    """A paragraph, or one item of a list."""

    spans: Spans
    # For an item of a list: its bullet or number, and how many lists it is in.
    marker: str = ""
    depth: int = 0


class ReportTable(Struct, frozen=True):
    """A table whose cells hold styled text."""

    # Each column's name, and its share of the width in percent.
    columns: Sequence[tuple[str, int]]
    rows: Sequence[Sequence[Spans]]
    # A table with a caption is numbered.
    caption: str = ""


class TimelineMark(Struct, frozen=True):
    """A numbered step of an incident. Its lane is a host, its times are in UTC, and its level is one of Sigma's."""

    number: int
    lane: str
    start: datetime
    end: datetime
    level: str


class TimelineFigure(Struct, frozen=True):
    """A picture of an incident's steps, by host and time."""

    caption: str
    marks: Sequence[TimelineMark]


class CodeListing(Struct, frozen=True):
    """Lines in a fixed-width font. Each is a pair of its number, which may be empty, and its text."""

    lines: Sequence[tuple[str, str]]


class ReportCard(Struct, frozen=True):
    """A group of blocks in a coloured box, such as one finding."""

    tone: Tone
    blocks: Sequence["Block"]


Block = Heading | Paragraph | ReportTable | CodeListing | ReportCard | TimelineFigure


class ReportDocument(Struct, frozen=True):
    """A whole report. `marking` is its TLP label, and `omissions` says what was left out of it."""

    title: str
    marking: str
    verified: bool
    subtitle: str
    footer: str
    blocks: Sequence[Block]
    omissions: tuple[str, ...]
    # Every page of a draft says that it is one.
    draft: bool = False

    def opening(self, size: int) -> "ReportDocument":
        """Return a copy with only about the first `size` paragraphs, rows and lines."""
        return replace(self, blocks=_first(self.blocks, size)[0])


def sentence(text: str, style: Style = "") -> Paragraph:
    return Paragraph([TextSpan(text, style)])


def _first(blocks: Sequence[Block], remaining: int) -> tuple[list[Block], int]:
    kept: list[Block] = []
    for block in blocks:
        if remaining <= 0:
            break
        match block:
            case ReportCard():
                inner, remaining = _first(block.blocks, remaining)
                block = replace(block, blocks=inner)
            case ReportTable():
                block, remaining = replace(block, rows=block.rows[:remaining]), remaining - len(block.rows)
            case CodeListing():
                block, remaining = CodeListing(block.lines[:remaining]), remaining - len(block.lines)
        kept.append(block)
        remaining -= 1
    return kept, remaining
