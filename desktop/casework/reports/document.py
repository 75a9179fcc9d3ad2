"""A report's content, apart from its format. Text in it is never markup: each format escapes all of it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Style = Literal["", "strong", "code", "muted", "good", "warn", "bad", "doubt", "citation", "break"]
Tone = Literal["plain", "good", "warn", "bad"]


class TextSpan(Struct, frozen=True):
    """Holds no line break. A citation's text is as `E3:40`."""

    text: str
    style: Style = ""

    @property
    def anchor(self) -> str:
        return self.text.partition(":")[0].lower()


Spans = Sequence[TextSpan]
BREAK = TextSpan("", "break")


class Heading(Struct, frozen=True):
    text: str
    level: int = 2
    new_page: bool = False

    @property
    def anchor(self) -> str:
        """As Markdown viewers derive it, so that one link serves every format."""
        return self.text.lower().replace(" ", "-")


class Paragraph(Struct, frozen=True):
    spans: Spans
    # For an item of a list: its bullet or number, and how many lists it is in.
    marker: str = ""
    depth: int = 0


class ReportTable(Struct, frozen=True):
    # Each column's name, and its share of the width in percent.
    columns: Sequence[tuple[str, int]]
    rows: Sequence[Sequence[Spans]]


class CodeListing(Struct, frozen=True):
    """Lines in a fixed width, each with its number or with none."""

    lines: Sequence[tuple[str, str]]


class ReportCard(Struct, frozen=True):
    tone: Tone
    blocks: Sequence["Block"]


Block = Heading | Paragraph | ReportTable | CodeListing | ReportCard


class ReportDocument(Struct, frozen=True):
    title: str
    marking: str
    verified: bool
    subtitle: str
    footer: str
    blocks: Sequence[Block]
    omissions: tuple[str, ...]

    def opening(self, size: int) -> "ReportDocument":
        """About its first `size` paragraphs, rows and lines."""
        return replace(self, blocks=_first(self.blocks, size)[0])


def sentence(text: str, style: Style = "") -> Paragraph:
    return Paragraph([TextSpan(text, style)])


def _first(blocks: Sequence[Block], room: int) -> tuple[list[Block], int]:
    kept: list[Block] = []
    for block in blocks:
        if room <= 0:
            break
        match block:
            case ReportCard():
                inner, room = _first(block.blocks, room)
                block = replace(block, blocks=inner)
            case ReportTable():
                block, room = replace(block, rows=block.rows[:room]), room - len(block.rows)
            case CodeListing():
                block, room = CodeListing(block.lines[:room]), room - len(block.lines)
        kept.append(block)
        room -= 1
    return kept, room
