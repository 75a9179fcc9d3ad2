"""Split the Markdown of an answer into statements, each with the citations that cover it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

from casework.analysis.citations import Citation, brackets
from casework.claims import vocabulary

CODE = re.compile(r"(?<!`)(`{1,3})(?!`) ?([^\n]+?) ?(?<!`)\1(?!`)")
QUOTATION = re.compile(r"""(?<![\w"])"([^"\n]+)"|“([^”\n]+)”|(?<![\w'])'([^'\n]+)'(?!\w)|‘([^’\n]+)’(?!\w)""")

_BARE_ID = re.compile(r"(?<![\w:.%-])E[1-9][0-9]{0,14}(?![\w-])")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_FENCE = re.compile(r"\s*(?:```+|~~~+)\s*([\w+-]*)\s*$")
_MARKER = re.compile(r"[\s>]*(?:(?P<heading>#{1,6}\s+)?(?P<item>(?:[-*+•]|\**\(?\d{1,2}[.)]\**)\s+)?)")
_RULER = re.compile(r"\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?\s*$")
_STOP = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!approx)[.!?][*_)]*(?:\s*\0+)*\.?(?=\s+[^a-z\s]|\s+\w|\s*$)")
# Work on a sentence grows with the square of its values, so one that runs on is taken a piece at a time.
_PIECE = re.compile(r".{1,500}(?:$|, |\s)|\S+")
_SOURCE = re.compile(r"\W*(?:(?:sources?|evidence|see|from|references?|citations?|and)\W*)*", re.IGNORECASE)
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
    # Where a citation and a comma close one part of it, so that the next part may rest on another record.
    breaks: tuple[int, ...] = ()
    # Whether it tells the analyst what to do, or stands under a line that does.
    advises: bool = False
    # The items or rows that it introduces.
    children: list["Statement"] = field(default_factory=list)

    @property
    def citations(self) -> tuple[Citation, ...]:
        return self.own or self.inherited

    @property
    def introduces(self) -> bool:
        return self.kind is StatementKind.HEADING or self.text.rstrip("*_ .").endswith(":")


def statements(text: str) -> list[Statement]:
    blocks = [block for block in _blocks(text) if block]
    for before, block, after in zip([[], *blocks], blocks, [*blocks[1:], []], strict=False):
        around = _cited(block) or _cited_nearby(before, block, after)
        for statement in block:
            statement.inherited = around
    found = [statement for block in blocks for statement in block]
    _gather_children(found)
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


def _gather_children(found: list[Statement]) -> None:
    lead = None
    for statement in found:
        bare = statement.text.strip("*_ ")
        statement.advises = vocabulary.within("advice", bare) or _is_imperative(bare)
        if statement.kind in (StatementKind.PROSE, StatementKind.HEADING):
            lead = statement
        elif lead:
            lead.children.append(statement)
            statement.advises |= lead.advises


def _is_imperative(sentence: str) -> bool:
    verb = vocabulary.opens("imperative", sentence)
    return bool(verb) and not re.match(r" (?:results?|shows?|found|returned|of)\b", sentence[len(verb) :])


def _blocks(text: str) -> Iterator[list[Statement]]:
    """Yield the statements between blank lines. Commands in code blocks and table headers are left out."""
    block: list[Statement] = []
    language: str | None = None
    columns: tuple[str, ...] = ()
    for (start, line), (_, following) in pairwise([*_lines(text), (0, "")]):
        if fence := _FENCE.match(line):
            language = fence[1].lower() if language is None else None
        if fence or (language is None and not line.strip()):
            yield block
            block, columns = [], ()
        elif language is not None:
            if language in _OUTPUT_LANGUAGES:
                block.append(_statement(start, line, StatementKind.LISTING))
        elif "|" in line and _RULER.match(following):
            columns = tuple(cell.strip("*_` ") for cell in line.split("|"))
        elif columns and "|" in line:
            block.append(_statement(start, line, StatementKind.ROW, columns))
        else:
            block += _sentences(start, line)
    yield block


def _lines(text: str) -> Iterator[tuple[int, str]]:
    # A sentence that was wrapped by hand is one line. The offsets stay as they were.
    parts = re.split(r"(```.*?```)", text, flags=re.DOTALL)
    parts[::2] = [re.sub(r"(?<=[a-z,])\r?\n(?=[a-z])", lambda end: " " * len(end[0]), part) for part in parts[::2]]
    return ((line.start(), line[0].rstrip("\r\n")) for line in _LINE.finditer("".join(parts)))


def _sentences(start: int, line: str) -> Iterator[Statement]:
    marker = _MARKER.match(line)
    assert marker
    kind = StatementKind.HEADING if marker["heading"] else StatementKind.ITEM if marker["item"] else StatementKind.PROSE
    masked = line
    for verbatim in (CODE, QUOTATION):
        masked = verbatim.sub(lambda found: "x" * len(found[0]), masked)
    for bracket in brackets(line):
        masked = masked[: bracket.start] + "\0" * (bracket.end - bracket.start) + masked[bracket.end :]
    cuts = [marker.end(), *(stop.end() for stop in _STOP.finditer(masked, marker.end())), len(line)]
    for begin, end in pairwise(cuts):
        for piece in _PIECE.finditer(masked, begin, end):
            if piece[0].strip():
                yield _statement(start + piece.start(), line[piece.start() : piece.end()], kind)


def _statement(start: int, text: str, kind: StatementKind, columns: tuple[str, ...] = ()) -> Statement:
    own = citations(text)
    breaks = tuple(bracket.end for bracket in brackets(text) if text.startswith((",", ";"), bracket.end))
    for bracket in brackets(text):
        text = text[: bracket.start] + " " * (bracket.end - bracket.start) + text[bracket.end :]
    return Statement(start, text, kind, tuple(own), columns=columns, breaks=breaks)
