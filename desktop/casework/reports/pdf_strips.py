"""Lay out a report's blocks as strips: full-width slices, such as one line of text, between which a page may end."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest

from msgspec import Struct
from msgspec.structs import replace

from casework.reports import timeline_figure
from casework.reports.direction import is_right_to_left
from casework.reports.document import (
    Block,
    CodeListing,
    Paragraph,
    ReportCard,
    ReportTable,
    Spans,
    TextSpan,
    TimelineFigure,
)
from casework.reports.references import AnchoredHeading, introduces
from casework.reports.shapes import PlacedLine, Shape, Stroke, moved
from casework.reports.styles import styles
from casework.reports.text_layout import TextLine, lines, paragraph_style

# The left edge, the width and the colour of a background.
Fill = tuple[float, float, str]
_GAP = 9
_CARD_INSET = 12
_CELL_INSET = 5
# A table, a row, a listing or a card that is no higher than this is never divided between pages.
_SMALL = 130


class Strip(Struct):
    """A slice of a page. Its shapes are measured from its top, and from the page's left margin."""

    height: float
    shapes: Sequence[Shape] = ()
    fills: tuple[Fill, ...] = ()
    keep_with_next: bool = False
    # It is only the space between two blocks, and is left out at the top of a page.
    is_gap: bool = False
    heading: AnchoredHeading | None = None
    # What is drawn above it if it begins a page: the head of its table.
    repeated: Sequence["Strip"] = ()


class Column(Struct, frozen=True):
    """The part of the page's width in which blocks are laid out, and the backgrounds behind it."""

    left: float
    width: float
    fills: tuple[Fill, ...] = ()

    def strips(self, blocks: Sequence[Block]) -> Iterator[Strip]:
        for block, following in zip_longest(blocks, blocks[1:]):
            match block:
                case AnchoredHeading():
                    yield from self._heading(block)
                case Paragraph():
                    text = self._paragraph(block)
                    yield from _kept(text) if introduces(block, following) else text
                case ReportTable():
                    yield from self._table(block)
                case CodeListing() if block.lines:
                    yield from self._listing(block)
                case TimelineFigure() if block.marks:
                    yield from self._figure(block)
                case ReportCard():
                    yield from self._card(block)

    def text(self, spans: Spans, kind: str) -> list[Strip]:
        """Return the lines of a paragraph, and the space after it."""
        return [*self._side_by_side([(self, spans, kind)]), self.gap(paragraph_style(kind)["after"])]

    def gap(self, height: float) -> Strip:
        return Strip(height, fills=self.fills, is_gap=True)

    def rule(self, colour: str, width: float, above: float = 0) -> Strip:
        line = Stroke([(self.left, above), (self.left + self.width, above)], colour, width)
        return Strip(above, [line], self.fills)

    def _inset(self, left: float, right: float) -> "Column":
        return Column(self.left + left, max(self.width - left - right, 1), self.fills)

    def _filled(self, colour: str, width: float = 0) -> "Column":
        return replace(self, fills=(*self.fills, (self.left, width or self.width, colour)))

    def _padding(self, height: float) -> Strip:
        return Strip(height, fills=self.fills, keep_with_next=True)

    def _placed(self, line: TextLine, kind: str) -> PlacedLine:
        style = paragraph_style(kind)
        at_right = line.right_to_left or style.get("align") == "right"
        baseline = style["leading"] / 2 + 0.35 * style["size"]
        return PlacedLine(self.left + (self.width - line.width if at_right else 0), baseline, line)

    def _side_by_side(self, cells: Sequence[tuple["Column", Spans, str]]) -> list[Strip]:
        """Return the lines of paragraphs that stand side by side. No page ends after the first or before the last."""
        texts = [[at._placed(line, kind) for line in lines(spans, kind, at.width)] for at, spans, kind in cells]
        count, leading = max(map(len, texts)), paragraph_style(cells[-1][2])["leading"]
        if count * leading <= _SMALL and len(cells) > 1:
            # In one strip each cell is drawn whole, so it is also copied and searched whole.
            shapes = [moved(line, 0, row * leading) for text in texts for row, line in enumerate(text)]
            return [Strip(count * leading, shapes, self.fills)]
        kept = (0, count - 2) if count > 1 else ()
        return [
            Strip(leading, [text[row] for text in texts if row < len(text)], self.fills, row in kept)
            for row in range(count)
        ]

    def _heading(self, heading: AnchoredHeading) -> list[Strip]:
        style = paragraph_style(kind := f"h{heading.level}")
        *text, after = self.text([TextSpan(heading.text)], kind)
        text[0].heading = heading
        rule = [self.rule(style["rule"], 0.8, 4)] if "rule" in style else []
        return [self.gap(style["before"]), *_kept([*text, *rule, after])]

    def _paragraph(self, paragraph: Paragraph) -> list[Strip]:
        step = styles()["page"]["indent"]
        indent = min(paragraph.depth * step, self.width / 2)
        marker = lines([TextSpan(paragraph.marker, "muted")], "body")[0]
        turned = is_right_to_left(paragraph.spans)
        start = max(indent - step, 0)
        indent = max(indent, start + marker.width + 3) if paragraph.marker else indent
        strips = (self._inset(0, indent) if turned else self._inset(indent, 0)).text(paragraph.spans, "body")
        if paragraph.marker:
            placed = self._inset(start, start)._placed(replace(marker, right_to_left=turned), "body")
            strips[0].shapes = [placed, *strips[0].shapes]
        return strips

    def _caption(self, caption: str) -> list[Strip]:
        label, stop, text = caption.partition(". ")
        return self.text([TextSpan(label + stop, "strong"), TextSpan(text)], "caption") if caption else []

    def _table(self, table: ReportTable) -> Iterator[Strip]:
        shares = [share for _, share in table.columns]
        widths = [self.width * share / sum(shares) for share in shares]
        cells = [
            Column(left, width)._inset(_CELL_INSET, _CELL_INSET)
            for left, width in zip(accumulate([self.left, *widths]), widths, strict=False)
        ]

        def row(within: Column, texts: Sequence[Spans], kind: str, rule: str) -> list[Strip]:
            text = within._side_by_side([(cell, spans, kind) for cell, spans in zip(cells, texts, strict=False)])
            return [within._padding(4), *text[:-1], *_kept(text[-1:]), within.rule(rule, 0.5, 4)]

        names = [[TextSpan(name)] for name, _ in table.columns]
        head = _kept(row(self._filled("table_head"), names, "head", "table_head"))
        repeated = head if _height(head) <= _SMALL else ()
        yield self.gap(4)
        yield from _kept(self._caption(table.caption))
        yield from head if table.rows else [*head[:-1], replace(head[-1], keep_with_next=False)]
        rows = [strip for texts in table.rows for strip in row(self, texts or [[]], "cell", "border")]
        if _height(rows) <= _SMALL:
            _kept(rows[:-1])
        yield from (replace(strip, repeated=repeated) for strip in rows)
        yield self.gap(_GAP + 2)

    def _listing(self, listing: CodeListing) -> list[Strip]:
        longest = max((number for number, _ in listing.lines), key=len)
        gutter = min(lines([TextSpan(longest)], "number")[0].width + 8, self.width / 3) if longest else 0
        panel = self._filled("panel")
        numbers, text = Column(self.left + 8, max(gutter - 7.9, 1)), self._inset(8 + gutter, 8)
        strips = [panel._padding(5)]
        for number, line in listing.lines:
            strips += panel._side_by_side([(numbers, [TextSpan(number)], "number"), (text, [TextSpan(line)], "line")])
        return [*_closed(strips, panel._padding(5)), self.gap(_GAP - 2)]

    def _figure(self, figure: TimelineFigure) -> list[Strip]:
        drawing = timeline_figure.drawing(figure, self.width)
        shapes = [moved(shape, self.left, 0) for shape in drawing.shapes]
        picture = Strip(drawing.height + 4, shapes, self.fills, keep_with_next=bool(figure.caption))
        return [self.gap(4), picture, *self._caption(figure.caption), self.gap(4)]

    def _card(self, card: ReportCard) -> list[Strip]:
        fill, edge = styles()["cards"][card.tone]
        inner = self._filled(fill)._filled(edge, 2.5)._inset(_CARD_INSET, _CARD_INSET)
        strips = list(inner.strips(card.blocks))
        while strips and strips[-1].is_gap:
            strips.pop()
        while strips and strips[0].is_gap:
            strips.pop(0)
        # The first lines name the card, so they are not left alone at the foot of a page.
        strips = [inner._padding(8), *_kept(strips[:3]), *strips[3:]]
        return [self.gap(2), *_closed(strips, inner._padding(8)), self.gap(_GAP)]


def paginated(strips: Sequence[Strip], height: float) -> list[list[Strip]]:
    """Divide strips among pages of a given height."""
    pages: list[list[Strip]] = [[]]
    used = 0.0
    for group in _groups(strips, height):
        first = group[0]
        forced = first.heading and first.heading.new_page and pages[-1]
        if not first.is_gap and (forced or used + _height(group) > height):
            pages.append(list(first.repeated))
            used = _height(first.repeated)
        pages[-1] += group
        used += _height(group)
    return pages


def _groups(strips: Sequence[Strip], highest: float) -> Iterator[list[Strip]]:
    """Yield the runs of strips that stay on one page. A run that is too high for that is divided."""
    group: list[Strip] = []
    height = 0.0
    for strip in strips:
        if group and (height + strip.height > highest or (strip.heading and strip.heading.new_page)):
            yield group
            group, height = [], 0
        group.append(strip)
        height += strip.height
        # A gap belongs to what is kept before it, and otherwise stands alone.
        if not (len(group) > 1 if strip.is_gap else strip.keep_with_next):
            yield group
            group, height = [], 0
    if group:
        yield group


def _height(strips: Sequence[Strip]) -> float:
    return sum(strip.height for strip in strips)


def _kept(strips: list[Strip]) -> list[Strip]:
    for strip in strips:
        strip.keep_with_next = True
    return strips


def _closed(strips: list[Strip], padding: Strip) -> list[Strip]:
    """End a box with its padding, and keep it on one page if it is small."""
    _kept(strips if _height(strips) <= _SMALL else strips[-1:])
    return [*strips, replace(padding, keep_with_next=False)]
