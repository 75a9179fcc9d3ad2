"""Render a short, defanged note for a ticket, as plain text."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from casework.records.exports import Rendering
from casework.records.formatting import counted, moment
from casework.records.memory import Entity, Finding, FindingState, MemoryItem, TimelineEvent
from casework.reports import phrases, text_rendering
from casework.reports.incidents import StandingIncident
from casework.reports.phrases import inert
from casework.reports.snapshot import CaseSnapshot
from casework.reports.templates import render_template
from casework.workflows.triage.outline import outline

T = TypeVar("T")

_MOST_EACH = 8
_LONGEST = 400
# Ticket systems render what is pasted. A space ends a tag or a link, and reads better as plain text than an escape.
_OPENS_MARKUP = re.compile(r"<(?=[\w/!?])|\](?=\()")


def render(snapshot: CaseSnapshot) -> Rendering:
    def finding(each: Finding) -> str:
        facts = ", ".join(filter(None, [f"{each.confidence} confidence", inert(each.technique)]))
        return f"{each.id} ({facts}): {phrases.quoted(snapshot, each, _LONGEST)}"

    def incident(each: StandingIncident) -> str:
        state = each.standing if each.is_confirmed else "DRAFT, not confirmed"
        lines = [f"{each.name} ({each.level}, {state}): {each.incident.title}, {each.period} [{each.citation}]"]
        for label, told in groupby(outline(each.steps), lambda line: line.label):
            lines.append(f"{label}: {'; '.join(line.text().removesuffix('.') for line in told)}.")
        return "\n  ".join(inert(line, _LONGEST) for line in [*lines, f"Rules by {each.authors}."])

    def event(each: TimelineEvent) -> str:
        return f"{moment(each.at)}: {inert(each.text, _LONGEST)} {inert(phrases.affected(each))}".strip()

    def indicator(each: Entity) -> str:
        author = phrases.judged_by(snapshot, each)
        return f"{inert(each.value, _LONGEST)} ({each.kind}, {each.verdict}{author and f' by {author}'})"

    open_items: list[MemoryItem] = [*snapshot.questions, *snapshot.todos]
    claims = [claim for each in snapshot.exchanges if each.assessment for claim in each.assessment.unsupported]
    sections = {
        "Incidents": _listed(snapshot.incidents, incident),
        "Confirmed findings": _listed(snapshot.findings[FindingState.CONFIRMED], finding) or ["None."],
        "Draft findings, not confirmed": _listed(snapshot.findings[FindingState.DRAFT], finding),
        "Indicators": _listed(snapshot.indicators, indicator),
        "Timeline": _listed(snapshot.events, event),
        "Open items": _listed(open_items, lambda item: f"{item.id}: {inert(item.headline, _LONGEST)}"),
        "Unsupported: said in answers, but in no evidence": _listed(
            list(dict.fromkeys(claim.value for claim in claims)), lambda value: inert(value, _LONGEST)
        ),
    }
    text = render_template(
        "note.txt",
        title=inert(snapshot.info.title),
        marking=snapshot.marking,
        verified=snapshot.verification.ok,
        verification=phrases.verified_text(snapshot),
        sections=sections,
        omitted=" ".join([*phrases.triage_warnings(snapshot), phrases.omitted_findings(snapshot)]).strip(),
        basis=f"{counted(len(snapshot.sources), 'source')} and {counted(len(snapshot.calls), 'tool call')}",
        exported=moment(snapshot.exported_at),
        head=phrases.ledger_head(snapshot),
    )
    return text_rendering.of_text(_OPENS_MARKUP.sub(r"\g<0> ", text))


def _listed(items: Sequence[T], format_item: Callable[[T], str]) -> list[str]:
    rest = len(items) - _MOST_EACH
    return [*map(format_item, items[:_MOST_EACH]), *([f"And {rest:,} more."] if rest > 0 else [])]
