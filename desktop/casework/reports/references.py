"""Give a report's headings their anchors, link its citations to them, and number its tables and figures."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from casework.reports.document import (
    Block,
    CodeListing,
    Heading,
    Paragraph,
    ReportCard,
    ReportDocument,
    ReportTable,
    Spans,
    TextSpan,
    TimelineFigure,
)

_NOT_IN_AN_ANCHOR = re.compile(r"[^\w -]")
_CITED = re.compile(r"(Exhibit |E)\d+")
_DEEPEST_LISTED = 3
_LONGEST_INTRODUCTION = 600
_BLOCKS_IN_A_FEW_PAGES = 100


class AnchoredHeading(Heading, frozen=True):
    """A heading with an anchor that no other has. It is the anchor that Markdown viewers derive from the text."""

    anchor: str = ""


class Link(TextSpan, frozen=True):
    """A citation of a heading that is in the document."""

    anchor: str = ""


def resolved(document: ReportDocument) -> ReportDocument:
    """Return a copy in which each heading is an `AnchoredHeading`, and each citation is a `Link` or plain text.

    Each caption of the copy begins with its label, as in "Table 3. Hosts".
    """
    return replace(document, blocks=_Resolver(document).blocks(document.blocks))


def every_block(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield the blocks in reading order, with those inside cards."""
    for block in blocks:
        yield block
        if isinstance(block, ReportCard):
            yield from every_block(block.blocks)


def headings(document: ReportDocument) -> list[AnchoredHeading]:
    """Return the headings of a resolved document."""
    return [block for block in every_block(document.blocks) if isinstance(block, AnchoredHeading)]


def contents(document: ReportDocument) -> list[AnchoredHeading]:
    """Return the headings for a table of contents: each section, and its subsections unless they are what is cited."""
    listed = [heading for heading in headings(document) if heading.level <= _DEEPEST_LISTED]
    return [heading for heading in listed if heading.level < _DEEPEST_LISTED or not _CITED.fullmatch(heading.text)]


def is_long(document: ReportDocument) -> bool:
    """Return whether a document would fill more than a few pages, for formats whose pages are not known."""
    return document.opening(_BLOCKS_IN_A_FEW_PAGES).blocks != list(document.blocks)


def introduces(paragraph: Paragraph, following: Block | None) -> bool:
    """Return whether a paragraph must not end a page, because it is all bold or is a short one before a listing."""
    if isinstance(following, CodeListing) and sum(len(span.text) for span in paragraph.spans) <= _LONGEST_INTRODUCTION:
        return True
    return all(span.style == "strong" for span in paragraph.spans)


class _Resolver:
    def __init__(self, document: ReportDocument) -> None:
        self._captions: Counter[str] = Counter()
        self._repeats = Counter({_slug(document.title): 0})
        found = (block for block in every_block(document.blocks) if isinstance(block, Heading))
        anchored = [AnchoredHeading(each.text, each.level, each.new_page, self._anchor(each.text)) for each in found]
        self._headings = iter(anchored)
        # What is cited comes at the end, so the last of two equal headings is the target.
        self._targets = {heading.text: heading.anchor for heading in anchored}

    def blocks(self, blocks: Sequence[Block]) -> list[Block]:
        return [self._block(block) for block in blocks]

    def _anchor(self, text: str) -> str:
        anchor = slug = _slug(text)
        while anchor in self._repeats:
            self._repeats[slug] += 1
            anchor = f"{slug}-{self._repeats[slug]}"
        self._repeats[anchor] = 0
        return anchor

    def _block(self, block: Block) -> Block:
        match block:
            case Heading():
                return next(self._headings)
            case Paragraph():
                return replace(block, spans=self._spans(block.spans))
            case ReportTable():
                rows = [[self._spans(cell) for cell in row] for row in block.rows]
                return replace(block, rows=rows, caption=self._numbered("Table", block.caption))
            case TimelineFigure():
                return replace(block, caption=self._numbered("Figure", block.caption if block.marks else ""))
            case ReportCard():
                return replace(block, blocks=self.blocks(block.blocks))
        return block

    def _numbered(self, kind: str, caption: str) -> str:
        self._captions[kind] += bool(caption)
        return caption and f"{kind} {self._captions[kind]}. {caption}"

    def _spans(self, spans: Spans) -> Spans:
        return [self._citation(span) if span.style == "citation" else span for span in spans]

    def _citation(self, span: TextSpan) -> TextSpan:
        anchor = self._targets.get(span.text.partition(":")[0])
        return Link(span.text, span.style, anchor) if anchor else TextSpan(f"[{span.text}]")


def _slug(text: str) -> str:
    return _NOT_IN_AN_ANCHOR.sub("", text.lower()).replace(" ", "-") or "section"
