"""Write the HTML of a fact in an answer. No Markdown is converted to these tags, so no other text can look like it."""

import html
from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct

from casework.records.facts import Fact
from casework.records.formatting import visible
from casework.records.placed_facts import ShownFact
from casework.workspace import Citation


class FactCommand(StrEnum):
    """What a link of a fact does. The value is the link's tooltip."""

    SHOW_EVENTS = "Show its records in Events"
    KEEP = "Add it to the case's memory as a draft finding"


class FactLink(Struct, frozen=True):
    """A link in a fact's box."""

    command: FactCommand
    fact: Fact


def fact_html(shown: ShownFact, address: Callable[[Citation | FactLink], int]) -> str:
    """Return a fact's box, and a second one if it no longer holds. `address` gives the address of a link."""
    return "".join(_box(each, address) for each in shown.versions)


def _box(shown: ShownFact, address: Callable[[Citation | FactLink], int]) -> str:
    fact, look = shown.fact, "proved" if shown.holds else "doubted"

    def link(command: FactCommand, text: str, style: str) -> str:
        return f'<a class="{style}" href="{address(FactLink(command, fact))}">{html.escape(visible(text))}</a>'

    head = [
        f'<span class="{look}">{"✓" if shown.holds else "!"} {shown.label}</span>',
        f'<a class="citation" href="{address(Citation(fact.id))}">{fact.id}</a>',
        *([link(FactCommand.KEEP, "Make a finding", "offer")] if shown.holds and not shown.finding else []),
        *([f'<span class="kept">In {shown.finding}</span>'] if shown.finding else []),
    ]
    lines = {
        "head": " &nbsp; ".join(head),
        "sentence": link(FactCommand.SHOW_EVENTS, fact.sentence, "sentence"),
        "note": html.escape(visible(shown.note)),
    }
    paragraphs = "".join(f'<p class="{style}">{line}</p>' for style, line in lines.items() if line)
    return f'<table class="fact" width="100%"><tr><td class="{look}-fact">{paragraphs}</td></tr></table>'
