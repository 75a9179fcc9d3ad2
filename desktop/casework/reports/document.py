"""A report's content, apart from its format. Text in it is never markup: each format escapes all of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

Style = Literal["", "strong", "code", "muted", "good", "warn", "bad", "doubt", "citation", "break"]
Tone = Literal["plain", "good", "warn", "bad"]


@dataclass(frozen=True)
class Span:
    """Holds no line break. A citation's text is as `E3:40`."""

    text: str
    style: Style = ""

    @property
    def anchor(self) -> str:
        return self.text.partition(":")[0].lower()


Spans = Sequence[Span]
BREAK = Span("", "break")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    new_page: bool = False

    @property
    def anchor(self) -> str:
        """As Markdown viewers derive it, so that one link serves every format."""
        return self.text.lower().replace(" ", "-")


@dataclass(frozen=True)
class Paragraph:
    spans: Spans
    # For an item of a list: its bullet or number, and how many lists it is in.
    marker: str = ""
    depth: int = 0


@dataclass(frozen=True)
class Table:
    # Each column's name, and its share of the width in percent.
    columns: Sequence[tuple[str, int]]
    rows: Sequence[Sequence[Spans]]


@dataclass(frozen=True)
class Listing:
    """Lines in a fixed width, each with its number or with none."""

    lines: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Card:
    tone: Tone
    blocks: Sequence["Block"]


Block = Heading | Paragraph | Table | Listing | Card


@dataclass(frozen=True)
class Document:
    title: str
    marking: str
    verified: bool
    subtitle: str
    footer: str
    blocks: Sequence[Block]
    omissions: tuple[str, ...]

    def opening(self, size: int) -> "Document":
        """About its first `size` paragraphs, rows and lines."""
        return replace(self, blocks=_first(self.blocks, size)[0])


def sentence(text: str, style: Style = "") -> Paragraph:
    return Paragraph([Span(text, style)])


def _first(blocks: Sequence[Block], room: int) -> tuple[list[Block], int]:
    kept: list[Block] = []
    for block in blocks:
        if room <= 0:
            break
        match block:
            case Card():
                inner, room = _first(block.blocks, room)
                block = replace(block, blocks=inner)
            case Table():
                block, room = replace(block, rows=block.rows[:room]), room - len(block.rows)
            case Listing():
                block, room = Listing(block.lines[:room]), room - len(block.lines)
        kept.append(block)
        room -= 1
    return kept, room
