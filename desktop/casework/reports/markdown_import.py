"""Convert untrusted text to blocks of a report. Lists and tables are kept, but nothing can link or load anything."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from msgspec.structs import replace

from casework.analysis.citations import Citation, brackets
from casework.records.claims import Claim, Verdict
from casework.records.formatting import visible
from casework.records.placed_facts import PlacedText, Prose, ShownFact
from casework.reports.document import Block, CodeListing, Paragraph, ReportCard, ReportTable, Style, TextSpan, sentence
from casework.reports.exhibits import ExhibitList
from casework.reports.phrases import inert
from casework.reports.snapshot import QuestionAndAnswer

# These private-use characters mark a doubtful value while it is parsed. `visible` escapes any in the text itself.
_OPEN, _CLOSE = "\ue000", "\ue001"
_DOUBTED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_UNMARKED = str.maketrans("", "", _OPEN + _CLOSE)
_LABELS = {Verdict.UNSUPPORTED: "unsupported", Verdict.SEPARATE: "misread"}
_LONGEST_PARSED = 60_000
_MOST_COLUMNS = 8
_MOST_DEPTH = 4


class MarkdownImporter:
    """Converts answers and findings for a report. It marks their doubtful claims and collects their citations."""

    def __init__(self, exhibits: ExhibitList) -> None:
        self._exhibits = exhibits

    def plain(self, text: str, claims: Sequence[Claim] = ()) -> list[TextSpan]:
        """Convert text that is not Markdown. A doubtful value is marked where it first occurs."""
        return self._spans(_marked(text, _placed(text, claims)))

    def edited(self, text: PlacedText, draft: QuestionAndAnswer | None) -> list[Block]:
        """Convert Markdown that the analyst has approved. What was doubted in its draft is still marked."""
        claims = _placed(text.text, draft.assessment.warnings) if draft and draft.assessment else []
        return self.answer(text, [each for each in claims if each.start >= 0])

    def finding(self, text: PlacedText, claims: Sequence[Claim], lead: Sequence[TextSpan] = ()) -> list[Block]:
        """Convert a finding's observation or interpretation. `lead` goes before it."""
        blocks: list[Block] = []
        for part in text.parts():
            blocks += [Paragraph(self.plain(part.text, claims))] if isinstance(part, Prose) else self.fact(part)
        if blocks and isinstance(blocks[0], Paragraph):
            return [Paragraph([*lead, *blocks[0].spans]), *blocks[1:]]
        return [Paragraph(lead), *blocks] if lead else blocks

    def answer(self, text: PlacedText, claims: Sequence[Claim]) -> list[Block]:
        """Convert an answer from Markdown, with its facts."""
        parts = text.parts(claims)
        converted = (self._prose(x.text, x.claims) if isinstance(x, Prose) else self.fact(x) for x in parts)
        return [block for blocks in converted for block in blocks]

    def fact(self, shown: ShownFact) -> list[Block]:
        """Return a fact as a card, and a second card if it no longer holds. No Markdown is converted to a card."""
        cards: list[Block] = []
        for each in shown.versions:
            label = TextSpan(f"{each.label} ", "proved" if each.holds else "bad")
            head = Paragraph([label, *self._exhibits.cite([Citation(each.fact.id)])])
            note = [Paragraph([TextSpan(inert(each.note), "muted")])] if each.note else []
            cards.append(
                ReportCard("proved" if each.holds else "bad", [head, sentence(inert(each.fact.sentence)), *note])
            )
        return cards

    def _prose(self, text: str, claims: Sequence[Claim]) -> list[Block]:
        """Convert Markdown. A very long text is not parsed, and each line becomes a paragraph."""
        source = _marked(text, claims)
        if len(source) > _LONGEST_PARSED:
            return [Paragraph(self._spans(line)) for line in source.split("\n") if line.strip()]
        return list(self._blocks(SyntaxTreeNode(_parser().parse(source)), 0))

    def _blocks(self, parent: SyntaxTreeNode, depth: int) -> Iterator[Block]:
        for node in parent.children:
            match node.type:
                case "paragraph" | "heading":
                    # An answer's heading must not look like one of the report's own.
                    lines = self._lines(node.children[0], "strong" if node.type == "heading" else "")
                    yield from (Paragraph(line, depth=depth) for line in lines if line)
                case "fence":
                    texts = node.content.translate(_UNMARKED).expandtabs(4).splitlines()
                    yield CodeListing([("", inert(line)) for line in texts or [""]])
                case "table":
                    yield from self._table(node)
                case "list_item":
                    first, *rest = list(self._blocks(node, min(depth + 1, _MOST_DEPTH))) or [Paragraph([])]
                    marker = f"{node.info}." if node.info else "•"
                    yield replace(first, marker=first.marker or marker) if isinstance(first, Paragraph) else first
                    yield from rest
                case _:
                    yield from self._blocks(node, depth)

    def _table(self, table: SyntaxTreeNode) -> Iterator[Block]:
        rows = [row for part in table.children for row in part.children]
        head, *body = [[self._lines(cell.children[0], "")[0] for cell in row.children] for row in rows]
        if body and len(head) <= _MOST_COLUMNS:
            yield ReportTable([("".join(span.text for span in cell), 100 // len(head)) for cell in head], body)
        else:
            yield from (
                Paragraph([span for cell in row for span in (TextSpan(" | "), *cell)][1:]) for row in (head, *body)
            )

    def _lines(self, inline: SyntaxTreeNode, base: Style) -> list[list[TextSpan]]:
        lines: list[list[TextSpan]] = [[]]
        style, pending = base, ""
        for token in inline.to_tokens()[0].children or ():
            # Underscores stay, as in `__init__`, and so does a lone asterisk, as in `*.log`.
            if token.type == "text" or (token.nesting and token.markup != "**"):
                pending += token.content or token.markup
                continue
            lines[-1] += self._spans(pending, style)
            pending = ""
            if token.type == "code_inline":
                lines[-1] += self._spans(token.content, "code")
            elif token.nesting:
                style = "strong" if token.nesting > 0 else base
            else:
                lines.append([])
        lines[-1] += self._spans(pending, style)
        return lines

    def _spans(self, source: str, style: Style = "") -> list[TextSpan]:
        spans: list[TextSpan] = []
        for index, piece in enumerate(_DOUBTED.split(source)):
            text, done = piece.translate(_UNMARKED), 0
            styled: Style = "doubt" if index % 2 else style
            for bracket in brackets(text):
                spans += [
                    TextSpan(inert(text[done : bracket.start]), styled),
                    *self._exhibits.cite(bracket.citations),
                ]
                done = bracket.end
            spans.append(TextSpan(inert(text[done:]), styled))
        return [span for span in spans if span.text]


def _placed(text: str, claims: Sequence[Claim]) -> list[Claim]:
    """Return the claims, each at the first place where the text has its value, or else at -1."""
    return [replace(each, start=(at := text.find(each.value)), end=at + len(each.value)) for each in claims]


def _marked(text: str, claims: Sequence[Claim]) -> str:
    """Return the text with a verdict in words after each doubtful value.

    Unlike a colour, words are kept in every format and on a black-and-white printer.
    """
    pieces, done = [], 0
    for claim in sorted(claims, key=lambda claim: claim.start):
        # After a redaction, the text at a claim's position may no longer be its value.
        placed = claim.start >= done and text[claim.start : claim.end] == claim.value
        if placed and claim.verdict.warns and claim.kind != "citation":
            label = "not a fact" if claim.kind == "placement" else _LABELS[claim.verdict]
            doubt = f"{_OPEN}{_shown(claim.value)} [{label}]{_CLOSE}"
            pieces += [_shown(text[done : claim.start]), doubt]
            done = claim.end
    return "".join([*pieces, _shown(text[done:])])


def _shown(text: str) -> str:
    return visible(re.sub("[\u00a0\u202f]", " ", text.replace("\r\n", "\n")), keep="\n\t")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["heading", "list", "fence", "table", "hr", "newline", "backticks", "emphasis"])
