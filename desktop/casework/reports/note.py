"""A short, defanged note for a ticket, as plain text."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from casework.records.exports import Rendering
from casework.records.formatting import counted, moment
from casework.records.memory import Entity, Finding, FindingState, Item
from casework.reports import phrases, previews
from casework.reports.phrases import inert
from casework.reports.snapshot import Dossier
from casework.reports.templates import filled

T = TypeVar("T")

_MOST_EACH = 8
_LONGEST = 400
# Ticket systems render what is pasted. A space ends a tag or a link, and reads better as plain text than an escape.
_OPENS_MARKUP = re.compile(r"<(?=[\w/!?])|\](?=\()")


def render(dossier: Dossier) -> Rendering:
    def finding(each: Finding) -> str:
        facts = ", ".join(filter(None, [f"{each.confidence} confidence", inert(each.technique)]))
        return f"{each.id} ({facts}): {phrases.quoted(each, _LONGEST)}"

    def indicator(each: Entity) -> str:
        judge = phrases.judged_by(dossier, each)
        return f"{inert(each.value, _LONGEST)} ({each.kind}, {each.verdict}{judge and f' by {judge}'})"

    open_items: list[Item] = [*dossier.questions, *dossier.todos]
    claims = [claim for each in dossier.exchanges if each.assessment for claim in each.assessment.unsupported]
    sections = {
        "Confirmed findings": _listed(dossier.findings[FindingState.CONFIRMED], finding) or ["None."],
        "Draft findings, not confirmed": _listed(dossier.findings[FindingState.DRAFT], finding),
        "Indicators": _listed(dossier.indicators, indicator),
        "Timeline": _listed(dossier.events, lambda event: f"{moment(event.at)}: {inert(event.text, _LONGEST)}"),
        "Open items": _listed(open_items, lambda item: f"{item.id}: {inert(item.headline, _LONGEST)}"),
        "Unsupported: said in answers, but in no evidence": _listed(
            list(dict.fromkeys(claim.value for claim in claims)), lambda value: inert(value, _LONGEST)
        ),
    }
    text = filled(
        "note.txt",
        title=inert(dossier.info.title),
        marking=dossier.marking,
        verified=dossier.verification.ok,
        standing=phrases.standing(dossier),
        sections=sections,
        set_aside=phrases.set_aside(dossier),
        basis=f"{counted(len(dossier.sources), 'source')} and {counted(len(dossier.calls), 'tool call')}",
        exported=moment(dossier.exported_at),
        head=phrases.ledger_head(dossier),
    )
    return previews.of_text(_OPENS_MARKUP.sub(r"\g<0> ", text))


def _listed(items: Sequence[T], spell: Callable[[T], str]) -> list[str]:
    rest = len(items) - _MOST_EACH
    return [*map(spell, items[:_MOST_EACH]), *[f"And {rest:,} more."] * (rest > 0)]
