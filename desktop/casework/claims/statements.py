"""Split the Markdown of an answer into statements, each with the citations that cover it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from casework.analysis.citations import Citation, brackets
from casework.claims import vocabulary

CODE = re.compile(r"(?<!`)(`{1,3})(?!`) ?([^\n]+?) ?(?<!`)\1(?!`)")
QUOTATION = re.compile(r"""(?<![\w"])"([^"\n]+)"|“([^”\n]+)”|(?<![\w'])'([^'\n]+)'(?!\w)|‘([^’\n]+)’(?!\w)""")

_BARE_ID = re.compile(r"(?<![\w:.%-])E[1-9][0-9]{0,14}(?![\w-])")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
# Models also number items in ways that Markdown does not read as a list: "• ", "(1) ", "**1.** " and "### 1. ".
_INFORMAL_MARKER = re.compile(r"(?:[-*+•]|\**\(?\d{1,2}[.)]\**)\s+")
# The last character of a line and the first of the next, where a sentence goes on.
_WRAPPED = re.compile(r"[a-z,][a-z]")
_STOP = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!approx)[.!?][*_)]*(?:\s*\0+)*\.?(?=\s+[^a-z\s]|\s+\w|\s*$)")
# Work on a sentence grows with the square of its values, so one that runs on is taken a piece at a time.
_PIECE = re.compile(r".{1,500}(?:$|, |\s)|\S+")
_SOURCE = re.compile(r"\W*(?:(?:sources?|evidence|see|from|references?|citations?|and)\W*)*", re.IGNORECASE)
_CAPTION = re.compile(r"^[\w ]{1,30}(?::\*\*|\*\*:|:) +")
_LONGEST_ITEM_NUMBER = 2
_OUTPUT_LANGUAGES = ("", "text", "txt", "log", "plaintext", "json", "jsonl", "output", "syslog")


class StatementKind(Enum):
    """The kind of Markdown block that a statement is in."""

    PROSE = auto()
    HEADING = auto()
    ITEM = auto()
    ROW = auto()
    # A line of a fenced block.
    LISTING = auto()


@dataclass
class Statement:
    """A sentence, a table row or a line of a listing. `text` has its citations blanked out."""

    start: int
    text: str
    kind: StatementKind
    own: tuple[Citation, ...] = ()
    # From the paragraph, list or table around it.
    inherited: tuple[Citation, ...] = ()
    columns: tuple[str, ...] = ()
    # Whether it tells the analyst what to do, or stands under a line that does.
    advises: bool = False
    # The offset of its paragraph, list or table.
    block: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def citations(self) -> tuple[Citation, ...]:
        return self.own or self.inherited

    @property
    def introduces(self) -> bool:
        return self.kind is StatementKind.HEADING or self.text.rstrip("*_ .").endswith(":")


@dataclass
class _SourceLine:
    """One line of the Markdown. Its kind is None if it holds nothing to check."""

    start: int
    text: str
    kind: StatementKind | None = StatementKind.PROSE
    # The length of the markers of lists, quotes and headings at the start of `text`.
    indent: int = 0
    columns: tuple[str, ...] = ()
    ends_block: bool = False
    # Whether it begins with a number that Markdown takes for a list marker, as in "404. That is the status."
    begins_with_value: bool = False

    def skip_to(self, content: str) -> None:
        """Set `indent` to the start of the content that the parser found on this line."""
        # The parser replaces each NUL, so do the same before searching.
        self.indent = max(self.text.replace("\0", "\ufffd").rfind(content.strip()), 0)


def statements(text: str) -> list[Statement]:
    """Return the statements of an answer, in order."""
    blocks = [block for block in _blocks(text) if block]
    for before, block, after in zip([[], *blocks], blocks, [*blocks[1:], []], strict=False):
        around = _cited(block) or _cited_nearby(before, block, after)
        for statement in block:
            statement.inherited, statement.block = around, block[0].start
    found = [statement for block in blocks for statement in block]
    _mark_advice(found)
    return found


def citations(text: str) -> list[Citation]:
    """Return the citations in brackets, and the evidence ids that the text names without them, as in "E3 shows"."""
    found = [citation for bracket in brackets(text) for citation in bracket.citations]
    bracketed = {citation.evidence for citation in found}
    return found + [Citation(evidence) for evidence in _BARE_ID.findall(text) if evidence not in bracketed]


def _cited(block: list[Statement]) -> tuple[Citation, ...]:
    return tuple(dict.fromkeys(Citation(cited.evidence) for each in block for cited in each.citations))


def _cited_nearby(before: list[Statement], block: list[Statement], after: list[Statement]) -> tuple[Citation, ...]:
    structured = block[0].kind in (StatementKind.ITEM, StatementKind.ROW, StatementKind.LISTING)
    if after and after[0].own and _SOURCE.fullmatch(after[0].text):
        return _cited(after[:1])
    if before and (structured or before[-1].introduces) and _cited(before):
        return _cited(before)
    return _cited(after) if structured or block[-1].introduces else ()


def _mark_advice(found: list[Statement]) -> None:
    lead = None
    for statement in found:
        bare = _CAPTION.sub("", statement.text.strip("*_ "))
        statement.advises = vocabulary.within("advice", statement.text.strip("*_ ")) or _is_imperative(bare)
        if statement.kind in (StatementKind.PROSE, StatementKind.HEADING):
            lead = statement
        elif lead:
            statement.advises |= lead.advises


def _is_imperative(sentence: str) -> bool:
    verb = vocabulary.opens("imperative", sentence)
    return bool(verb) and not re.match(r" (?:results?|shows?|found|returned|of)\b", sentence[len(verb) :])


def _blocks(text: str) -> Iterator[list[Statement]]:
    """Yield the statements between blank lines and fences. Commands in code blocks and table headers are left out."""
    block: list[Statement] = []
    for line in _lines(text):
        if line.kind in (StatementKind.ROW, StatementKind.LISTING):
            block.append(_statement(line.start + line.indent, line.text[line.indent :], line.kind, line.columns))
        elif line.kind:
            block += _sentences(line.start + line.indent, line.text[line.indent :], line.kind)
        if line.ends_block:
            yield block
            block = []
    yield block


@cache
def _parser() -> MarkdownIt:
    # These rules would hide text from the check, or take an indented or underlined sentence for something else.
    unwanted = ["code", "html_block", "reference", "lheading"]
    return MarkdownIt("commonmark").enable("table").disable([*unwanted, "inline"])


def _lines(text: str) -> list[_SourceLine]:
    """Return the lines of the text, each with its kind. A line that the parser does not report is checked as prose."""
    lines = [_SourceLine(line.start(), line[0].rstrip("\r\n")) for line in _LINE.finditer(text)]
    for line in lines:
        line.ends_block = not line.text.strip()
    columns: tuple[str, ...] = ()
    for before, token in pairwise([Token("", "", 0), *_parser().parse(text)]):
        covered = lines[slice(*token.map)] if token.map else []
        if token.type == "fence":
            _mark_code(covered, token)
        elif token.type == "table_open":
            header, ruler = covered[:2]
            columns = tuple(cell.strip("*_` ") for cell in header.text.split("|"))
            header.kind = ruler.kind = None
        elif token.type == "tr_open" and covered[0].kind and "|" in covered[0].text:
            covered[0].kind, covered[0].columns = StatementKind.ROW, columns
        elif token.type == "list_item_open" and len(token.info) > _LONGEST_ITEM_NUMBER:
            covered[0].begins_with_value = True
        elif before.type == "heading_open":
            covered[0].kind = StatementKind.HEADING
            covered[0].skip_to(token.content)
        elif before.type == "paragraph_open":
            _mark_paragraph(covered, token.content)
        elif before.type == "list_item_open" and token.type == "paragraph_open" and not covered[0].begins_with_value:
            covered[0].kind = StatementKind.ITEM
    return lines


def _mark_code(lines: list[_SourceLine], fence: Token) -> None:
    for line in lines:
        line.kind, line.ends_block = None, False
    language = "".join(fence.info.lower().split()[:1])
    if fence.content and language in _OUTPUT_LANGUAGES:
        for line, content in zip(lines[1:], fence.content.removesuffix("\n").split("\n"), strict=False):
            line.kind = StatementKind.LISTING
            line.skip_to(content)
    lines[0].ends_block = lines[-1].ends_block = True


def _mark_paragraph(lines: list[_SourceLine], content: str) -> None:
    """Remove the markers of lists and quotes, and join the lines of a sentence that was wrapped by hand."""
    contents = content.split("\n")
    for line, own in zip(lines, contents, strict=False):
        # The parser drops a first line that holds only a no-break space, and then the two lists are out of step.
        if len(contents) == len(lines) and not line.begins_with_value:
            line.skip_to(own)
    for line, following in reversed(list(pairwise(lines))):
        gap = following.start - line.start - len(line.text)
        if not following.indent and _WRAPPED.fullmatch(line.text[-1:] + following.text[:1]):
            # The line end becomes spaces, so that the offsets stay as they were.
            line.text, following.kind = line.text + " " * gap + following.text, None


def _sentences(start: int, line: str, kind: StatementKind) -> Iterator[Statement]:
    if marker := _INFORMAL_MARKER.match(line):
        start, line = start + marker.end(), line[marker.end() :]
        kind = StatementKind.ITEM if kind is StatementKind.PROSE else kind
    masked = line
    for verbatim in (CODE, QUOTATION):
        masked = verbatim.sub(lambda found: "x" * len(found[0]), masked)
    for bracket in brackets(line):
        masked = masked[: bracket.start] + "\0" * (bracket.end - bracket.start) + masked[bracket.end :]
    cuts = [0, *(stop.end() for stop in _STOP.finditer(masked)), len(line)]
    for begin, end in pairwise(cuts):
        for piece in _PIECE.finditer(masked, begin, end):
            if piece[0].strip():
                yield _statement(start + piece.start(), line[piece.start() : piece.end()], kind)


def _statement(start: int, text: str, kind: StatementKind, columns: tuple[str, ...] = ()) -> Statement:
    own = citations(text)
    for bracket in brackets(text):
        text = text[: bracket.start] + " " * (bracket.end - bracket.start) + text[bracket.end :]
    return Statement(start, text, kind, tuple(own), columns=columns)
