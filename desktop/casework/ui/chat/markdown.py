"""Convert a model's Markdown to HTML that contains only Casework's own tags.

HTML, links, images, escapes and entities stay as they were typed. In an investigation, the target of a URL, a backslash
in a path and `__init__` are content that must not change.
"""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from casework.records.claims import Claim
from casework.records.formatting import visible
from casework.records.placed_facts import PlacedText, Prose
from casework.ui.chat.fact_html import FactLink, fact_html
from casework.workspace import Citation, CitationBracket, brackets

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Private-use characters carry the marks through the parser. `visible` escapes any that the text itself contains.
_CLOSE, _FIRST_OPEN, _MOST_MARKS = "\ue000", 0xE001, 6000
_MARKED = re.compile("([\ue001-\uf8ff])([^\ue000]*)\ue000")
_HARMLESS = "\n\t\u00a0\u202f\ufe0f"
_LONGEST_PARSED = 60_000

Mark = Citation | Claim | FactLink


class RenderedMarkdown(Struct, frozen=True):
    """The HTML of an answer, with the citations and claims that its links refer to."""

    html: str
    # The address of each link is an index into this list.
    marks: list[Mark]


def render(text: PlacedText, claims: Sequence[Claim] = ()) -> RenderedMarkdown:
    """Convert Markdown to HTML, with a box for each fact, and a link for each citation and each checked value."""
    marks: list[Mark] = []

    def address(mark: Mark) -> int:
        marks.append(mark)
        return len(marks) - 1

    # The prose between two facts is converted alone, so that no list, quotation or emphasis can take a fact in.
    parts = text.parts(claims)
    pieces = [_prose(x.text, x.claims, marks) if isinstance(x, Prose) else fact_html(x, address) for x in parts]
    return RenderedMarkdown("".join(pieces), marks)


def _prose(text: str, claims: Sequence[Claim], marks: list[Mark]) -> str:
    """Return the HTML of some Markdown, and add what its links refer to to `marks`."""

    def marked(mark: Mark, shown: str) -> str:
        if len(marks) >= _MOST_MARKS:
            return shown
        marks.append(mark)
        return f"{chr(_FIRST_OPEN + len(marks) - 1)}{shown}{_CLOSE}"

    # A redaction can shift the text, so a claim's position may no longer hold its value.
    placed = [claim for claim in claims if claim.kind != "citation" and text[claim.start : claim.end] == claim.value]
    spans: list[CitationBracket | Claim] = [*brackets(text), *placed]
    pieces, position = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        if span.start >= position:
            pieces.append(_plain(text[position : span.start]))
            if isinstance(span, Claim):
                pieces.append(marked(span, _plain(span.value)))
            else:
                pieces.append(" ".join(marked(citation, f"[{citation}]") for citation in span.citations))
            position = span.end
    source = "".join([*pieces, _plain(text[position:])])

    def link(found: re.Match[str]) -> str:
        index = ord(found[1]) - _FIRST_OPEN
        if isinstance(mark := marks[index], Claim):
            return f'<a href="{index}">{found[2]}</a>'
        # The brackets are invisible padding for the chip, and are included when the answer is copied.
        return (
            f'<a class="citation" href="{index}"><span class="bracket">[</span>{mark}<span class="bracket">]</span></a>'
        )

    page = _parser().render(source) if len(source) < _LONGEST_PARSED else f"<pre>{html.escape(source)}</pre>"
    return _MARKED.sub(link, page.replace("\n</code></pre>", "</code></pre>").rstrip())


def _plain(text: str) -> str:
    return visible(text.replace("\r\n", "\n"), keep=_HARMLESS)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def emphasis(renderer: Any, tokens: Any, index: int, options: Any, environment: Any) -> str:
        markup: str = tokens[index].markup
        return markup if markup.startswith("_") else str(renderer.renderToken(tokens, index, options, environment))

    parser = MarkdownIt("zero", {"breaks": True})
    parser.enable(["heading", "list", "fence", "blockquote", "table", "hr", "newline", "backticks", "emphasis"])
    for name in ("em_open", "em_close", "strong_open", "strong_close"):
        parser.add_render_rule(name, emphasis)
    return parser
