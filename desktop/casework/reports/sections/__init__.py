"""Build a report from the sections that the analyst chose. Each module here writes one section, or a few."""

from collections.abc import Callable, Iterator

from casework.records.formatting import moment
from casework.records.report import FindingChoice, ReportOutline, ReportSection
from casework.reports import phrases
from casework.reports.document import Block, Heading, ReportCard, ReportDocument, sentence
from casework.reports.phrases import inert
from casework.reports.sections import (
    affected,
    findings,
    incidents,
    indicators,
    recommendations,
    scope,
    summary,
    timeline,
    unseen,
    working_notes,
)
from casework.reports.sections.contents import ReportContents
from casework.reports.snapshot import CaseSnapshot

_SECTIONS: dict[ReportSection, Callable[[ReportContents], Iterator[Block]]] = {
    ReportSection.SUMMARY: summary.section,
    ReportSection.SCOPE: scope.section,
    ReportSection.INCIDENTS: incidents.section,
    ReportSection.TIMELINE: timeline.section,
    ReportSection.FINDINGS: findings.section,
    ReportSection.AFFECTED: affected.section,
    ReportSection.INDICATORS: indicators.section,
    ReportSection.RECOMMENDATIONS: recommendations.section,
    ReportSection.UNSEEN: unseen.section,
    ReportSection.OPEN_ITEMS: working_notes.open_items,
    ReportSection.CHAT: working_notes.chat,
    ReportSection.CALLS: working_notes.calls,
    ReportSection.EXHIBITS: lambda contents: contents.exhibits.blocks(),
}
_LONGEST_HEADLINE = 200


def compose(snapshot: CaseSnapshot) -> ReportDocument:
    return compose_with_outline(snapshot)[0]


def compose_with_outline(snapshot: CaseSnapshot) -> tuple[ReportDocument, ReportOutline]:
    """Return the report, and what the analyst can choose from in it."""
    contents, chosen = ReportContents(snapshot), snapshot.plan.sections
    # The exhibits are written last wherever they stand, because they quote what the other sections cite.
    in_turn = sorted(chosen, key=lambda each: each is ReportSection.EXHIBITS)
    written = {each: list(_SECTIONS[each](contents)) for each in in_turn}
    blocks: list[Block] = []
    if not snapshot.verification.ok:
        warning = [sentence(phrases.verified_text(snapshot), "bad"), sentence("The problems are under Verification.")]
        blocks.append(ReportCard("bad", warning))
    if not (contents.has(ReportSection.SUMMARY) or contents.has(ReportSection.UNSEEN)):
        blocks += unseen.warning_card(contents)
    for each in filter(written.__getitem__, chosen):
        blocks += [Heading(each.heading, new_page=each is ReportSection.INCIDENTS), *written[each]]
    document = ReportDocument(
        title=inert(snapshot.plan.title or snapshot.info.title),
        marking=snapshot.marking,
        verified=snapshot.verification.ok,
        subtitle=_subtitle(snapshot),
        footer=phrases.ledger_head(snapshot),
        blocks=[*blocks, Heading("Verification"), *scope.verification(contents)],
        omissions=tuple(contents.omissions),
        draft=bool(contents.unconfirmed) or (contents.has(ReportSection.SUMMARY) and snapshot.summary_is_stale),
    )
    choices = (
        FindingChoice(each.id, phrases.one_line(contents.headline(each, _LONGEST_HEADLINE)), each.severity, each.state)
        for each in contents.all_findings
    )
    empty = tuple(each for each in chosen if not written[each])
    texts = summary.standard_text(contents), recommendations.standard_text(contents)
    return document, ReportOutline(tuple(choices), empty, *texts, contents.unconfirmed)


def _subtitle(snapshot: CaseSnapshot) -> str:
    names = {"Prepared for": snapshot.plan.prepared_for, "Prepared by": snapshot.plan.prepared_by}
    parts = [f"{label} {inert(name)}" for label, name in names.items() if name]
    return " · ".join([*parts, f"As of {moment(snapshot.exported_at)}"])
