"""Break styled text into lines of glyphs, in the order in which they are drawn. Lengths are in points."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby
from typing import Any

from msgspec import Struct

from casework.reports import fonts
from casework.reports.direction import embedding_levels, is_right_to_left
from casework.reports.document import Spans, TextSpan
from casework.reports.references import Link
from casework.reports.scripts import EAST_ASIAN, east_asian_language
from casework.reports.styles import colour, styles

_CLOSING = r"、。，．：；？！）］｝〉》」』】〕ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ・’”,.:;?!)\]}\u3099\u309a"
_OPENING = r"（［｛〈《「『【〔‘“(\[{"
# A line may end after a space, and beside a Chinese or Japanese character unless that strands a bracket or a stop.
_BREAK = re.compile(rf"(?<= )(?! )|(?:(?<=[{EAST_ASIAN}])|(?=[{EAST_ASIAN}]))(?<![{_OPENING}])(?![ {_CLOSING}])")
# Where a word that is wider than a line may be cut, the best first.
_INSIDE_A_WORD = ("\\/,;&|", "-_=")


class TextStyle(Struct, frozen=True):
    """How a span is drawn. `font` is the one that it asks for, and the colours are `#rrggbb`."""

    font: str
    size: float
    colour: str
    background: str = ""


class GlyphRun(Struct, frozen=True):
    """Glyphs of one font and style, from left to right. With an `anchor`, they are a link."""

    style: TextStyle
    font: str
    level: int
    anchor: str
    glyphs: Sequence[fonts.Glyph]
    width: float


class TextLine(Struct, frozen=True):
    """One line of a paragraph, with its runs from left to right."""

    runs: Sequence[GlyphRun]
    width: float
    right_to_left: bool


@cache
def paragraph_style(kind: str) -> dict[str, Any]:
    return dict(styles()["paragraphs"]["body"] | styles()["paragraphs"][kind])


def lines(spans: Spans, kind: str, width: float = float("inf")) -> list[TextLine]:
    """Return a paragraph's lines, of which there is at least one. `kind` names a paragraph style."""
    parts: list[list[TextSpan]] = [[]]
    for span in spans:
        if span.style == "break":
            parts.append([])
        elif span.text:
            parts[-1].append(span)
    return [line for part in parts for line in _ShapedText(part, kind).lines(width)]


def fitted(text: str, kind: str, width: float, most_lines: int = 1) -> str:
    """Return the text, with its end replaced by "…" if it needs more lines than that."""

    def too_long(candidate: str) -> bool:
        return len(lines([TextSpan(candidate)], kind, width)) > most_lines

    if not too_long(text):
        return text
    kept = bisect_left(range(1, len(text)), True, key=lambda length: too_long(text[:length] + "…"))
    return text[:kept].rstrip() + "…"


@cache
def _text_style(kind: str, span: str) -> TextStyle:
    values = paragraph_style(kind) | styles()["spans"].get(span, {})
    background = values.get("background", "")
    size = values["size"] * values.get("scale", 1)
    return TextStyle(values["font"], size, colour(values["colour"]), background and colour(background))


class _ShapedText:
    """A paragraph with no forced line break, shaped once so that it can be cut at any character."""

    def __init__(self, spans: Spans, kind: str) -> None:
        shown = [
            TextSpan(fonts.printable(f"[{span.text}]" if span.style == "citation" else span.text), span.style)
            for span in spans
        ]
        self._text = "".join(span.text for span in shown)
        self._right_to_left = paragraph_style(kind)["font"] != "mono" and is_right_to_left(shown)
        # Each run in reading order, with the position in the text of each of its glyphs.
        self._runs: list[tuple[GlyphRun, list[int]]] = []
        self._advances = [0.0] * len(self._text)
        self._language = east_asian_language(self._text) or "en"
        levels, start = embedding_levels(shown, right_to_left=self._right_to_left), 0
        for span, original in zip(shown, spans, strict=True):
            style, anchor = _text_style(kind, span.style), original.anchor if isinstance(original, Link) else ""
            for font, length in fonts.by_font(span.text, style.font):
                for level, same in groupby(levels[start : start + length]):
                    end = start + len(list(same))
                    self._shape(start, end, GlyphRun(style, font, level, anchor, (), 0))
                    start = end
        self._edges = [0.0, *accumulate(self._advances)]
        # A citation such as "Exhibit 3" stays on one line.
        ends = accumulate(len(span.text) for span in shown)
        self._joined = {
            position
            for span, end in zip(shown, ends, strict=True)
            if span.style == "citation"
            for position in range(end - len(span.text) + 1, end)
        }

    def lines(self, width: float) -> Iterator[TextLine]:
        if self._edges[-1] <= width:
            yield self._line(0, len(self._text))
            return
        found = (each.start() for each in _BREAK.finditer(self._text))
        breaks, start = [0, *(each for each in found if each not in self._joined), len(self._text)], 0
        while start < len(self._text):
            end = self._line_end(start, width, breaks)
            yield self._line(start, end)
            start = end

    def _shape(self, start: int, end: int, run: GlyphRun) -> None:
        shaped = fonts.shape(self._text[start:end], run.font, self._language, right_to_left=run.level % 2 == 1)
        scale = run.style.size / fonts.EM
        for position, glyph in shaped:
            self._advances[start + position] += glyph[2] * scale
        whole = GlyphRun(run.style, run.font, run.level, run.anchor, [glyph for _, glyph in shaped], 0)
        self._runs.append((whole, [start + position for position, _ in shaped]))

    def _line_end(self, start: int, width: float, breaks: list[int]) -> int:
        text, edges = self._text, self._edges
        end = max(bisect_right(edges, edges[start] + width) - 1, start + 1)
        # One space may hang over the edge. More are kept, because in a log they can be the evidence.
        end += text[end : end + 1] == " "
        if end >= len(text):
            return len(text)
        index = bisect_right(breaks, end)
        before, after = breaks[index - 1], breaks[index]
        if before == end or (before > start and edges[after - 1] - edges[before] <= width):
            return before
        # The word is wider than a line, so it is cut: after punctuation if there is some near the end.
        for signs in _INSIDE_A_WORD:
            if (sign := max(text.rfind(each, (start + 2 * end) // 3, end) for each in signs)) >= 0:
                return sign + 1
        while end > start + 1 and (fonts.is_mark(text[end]) or not self._advances[end]):
            end -= 1
        return end

    def _line(self, start: int, end: int) -> TextLine:
        end -= end > start and self._text[end - 1] == " "
        runs = []
        for run, positions in self._runs[bisect_left(self._runs, start, key=lambda each: each[1][-1]) :]:
            if positions[0] >= end:
                break
            glyphs = run.glyphs[bisect_left(positions, start) : bisect_left(positions, end)]
            width = sum(glyph[2] for glyph in glyphs) * run.style.size / fonts.EM
            ordered = glyphs[::-1] if run.level % 2 else glyphs
            runs.append(GlyphRun(run.style, run.font, run.level, run.anchor, ordered, width))
        return TextLine(_left_to_right(runs), sum(run.width for run in runs), self._right_to_left)


def _left_to_right(runs: list[GlyphRun]) -> list[GlyphRun]:
    """Reorder a line's runs by rule L2 of Unicode's bidirectional algorithm."""
    for level in range(max((run.level for run in runs), default=0), 0, -1):
        groups = [(turned, list(group)) for turned, group in groupby(runs, key=lambda run: run.level >= level)]
        runs = [run for turned, group in groups for run in (group[::-1] if turned else group)]
    return runs
