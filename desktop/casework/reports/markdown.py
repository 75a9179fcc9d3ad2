"""Render the report as GitHub Flavored Markdown."""

import re
from collections.abc import Sequence
from itertools import groupby

from casework.records.exports import Rendering
from casework.reports import text_rendering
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
from casework.reports.references import Link, resolved
from casework.reports.sections import compose
from casework.reports.snapshot import CaseSnapshot

_SPECIAL = re.compile(
    r"""(?P<defanged>\[[.:@]\](?=[\w/]))  # This cannot begin a link, and is easier to read unescaped.
    | [\\`*\[\]<>|~\#$!{] | &(?=\#?\w+;|\w*$)
    | (?<![^\W_])_ | _(?![^\W_])
    | \.(?=(?i:[a-z]{2}|com|zip|mov)\b)  # File names that a viewer would link as hosts.
    """,
    re.VERBOSE,
)
_BEGINS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=]))")


def render(snapshot: CaseSnapshot) -> Rendering:
    document = compose(snapshot)
    return text_rendering.of_text(write(document), document.omissions)


def write(document: ReportDocument) -> str:
    document = resolved(document)
    title, marking = escaped(document.title), f"**{document.marking}**" + (" · **DRAFT**" if document.draft else "")
    parts = [f"# {title}", f"{marking} · {escaped(document.subtitle)}", _blocks(document.blocks), "---"]
    return "\n\n".join([*parts, f"{marking} · {title} · {escaped(document.footer)}\n"])


def escaped(text: str) -> str:
    """Escape one line of text from `inert`, so that Markdown shows exactly that text."""
    return _SPECIAL.sub(lambda found: found["defanged"] or f"\\{found[0]}", text)


def _blocks(blocks: Sequence[Block]) -> str:
    # Markdown has no pictures of its own, and the table under a figure has the same steps.
    written = (block for block in blocks if not isinstance(block, TimelineFigure))
    runs = groupby(written, key=lambda block: isinstance(block, Paragraph) and bool(block.marker))
    return "\n\n".join(("\n" if listed else "\n\n").join(map(_block, run)) for listed, run in runs)


def _block(block: Heading | Paragraph | ReportTable | CodeListing | ReportCard) -> str:
    match block:
        case Heading():
            return f"{'#' * block.level} {escaped(block.text)}"
        case Paragraph():
            text = _BEGINS_A_BLOCK.sub(r"\1\\", _line(block.spans).strip())
            indent = "   " if block.depth > 1 else ""
            return f"{indent}{block.marker.replace('•', '-')} {text}" if block.marker else text
        case ReportTable():
            head = [[escaped(name) for name, _ in block.columns], ["---"] * len(block.columns)]
            rows = [[_line(cell, in_table=True) for cell in row] for row in block.rows]
            caption = f"**{escaped(block.caption.strip())}**\n\n" if block.caption else ""
            return caption + "\n".join(f"| {' | '.join(row)} |" for row in head + rows)
        case CodeListing():
            text = "\n".join(f"{number}: {line}" if number else line for number, line in block.lines)
            fence = _fence(text, 3)
            return f"{fence}text\n{text}\n{fence}"
        case ReportCard():
            return "\n".join(f"> {line}".rstrip() for line in _blocks(block.blocks).split("\n"))


def _line(spans: Spans, *, in_table: bool = False) -> str:
    pieces = [_span(span, in_table) for span in spans]
    # Without a space, the backticks of two adjacent code spans would be read as one longer run.
    return "".join(
        f" {b}" if a.endswith("`") and b.startswith("`") else b for a, b in zip(["", *pieces], pieces, strict=False)
    )


def _span(span: TextSpan, in_table: bool) -> str:
    if span.style == "break":
        return " · "
    if isinstance(span, Link):
        return f"[{span.text}](#{span.anchor})"
    # A code span has no escapes, and a table is split at its bars before any is read.
    if span.style == "code" and span.text.strip() and "`" not in span.text and not (in_table and "|" in span.text):
        return f"`{span.text}`"
    text = escaped(span.text)
    if span.style in ("strong", "proved", "warn", "bad", "doubt") and (bare := text.strip()):
        return text.replace(bare, f"**{bare}**", 1)
    return text


def _fence(text: str, fewest: int) -> str:
    """Return a code fence that is longer than any run of backticks in the text."""
    return "`" * max(fewest, *(len(run) + 1 for run in re.findall("`*", text)))
