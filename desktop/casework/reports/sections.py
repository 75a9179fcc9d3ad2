"""Build the content of a report, section by section. Every statement is counted or quoted from the case."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from casework import __version__
from casework.analysis.citations import Citation
from casework.records.calls import Call
from casework.records.claims import Assessment, Claim, check_summary, remarks
from casework.records.conversations import StopReason
from casework.records.formatting import byte_size, counted, moment
from casework.records.memory import Entity, EntityVerdict, Finding, FindingState, TimelineEvent
from casework.records.placed_facts import Prose
from casework.reports import phrases
from casework.reports.appendix import EvidenceAppendix, outcome
from casework.reports.document import (
    BREAK,
    Block,
    Heading,
    Paragraph,
    ReportCard,
    ReportDocument,
    ReportTable,
    Style,
    TextSpan,
    sentence,
)
from casework.reports.markdown_import import MarkdownImporter
from casework.reports.phrases import inert
from casework.reports.snapshot import CaseSnapshot, QuestionAndAnswer, role

MOST_ROWS = 500
_MOST_OTHER_ENTITIES = 100
_MOST_PROBLEMS = 20
_LEADING_FINDINGS = 3
_VERDICTS: dict[EntityVerdict, Style] = {EntityVerdict.MALICIOUS: "bad", EntityVerdict.SUSPICIOUS: "warn"}


def compose(snapshot: CaseSnapshot) -> ReportDocument:
    builder = _SectionBuilder(snapshot)
    blocks = [block for section in builder.sections() for block in section]
    return ReportDocument(
        title=inert(snapshot.info.title),
        marking=snapshot.marking,
        verified=snapshot.verification.ok,
        subtitle=f"Case opened {moment(snapshot.info.created_at)} · Exported {moment(snapshot.exported_at)}",
        footer=phrases.ledger_head(snapshot),
        blocks=blocks,
        omissions=tuple(builder.omissions),
    )


class _SectionBuilder:
    def __init__(self, snapshot: CaseSnapshot) -> None:
        self._case = snapshot
        self._appendix = EvidenceAppendix(snapshot)
        self._importer = MarkdownImporter(self._appendix)
        self.omissions: list[str] = []

    def sections(self) -> list[Iterator[Block]]:
        """Return the sections. Consume them in order, because the appendix quotes what the earlier ones cited."""
        findings = self._summary(), self._findings(), self._timeline(), self._indicators(), self._open_items()
        return [*findings, self._answers(), self._sources(), self._calls(), self._record(), self._appendix.blocks()]

    def _summary(self) -> Iterator[Block]:
        case = self._case
        if not case.verification.ok:
            yield ReportCard(
                "bad", [sentence(phrases.verified_text(case), "bad"), sentence("The problems are under Record.")]
            )
        yield Heading("Summary")
        confirmed, drafts = case.findings[FindingState.CONFIRMED], case.findings[FindingState.DRAFT]
        lead = counted(len(confirmed), "confirmed finding") if confirmed else "No confirmed finding"
        yield sentence(lead + (f", and {counted(len(drafts), 'draft')}" if drafts else "") + ".", "strong")
        for finding in confirmed[:_LEADING_FINDINGS]:
            first, *rest = self._observed(finding, [TextSpan(f"{finding.id} ", "strong")])
            yield from (replace(first, marker="•", depth=1), *rest)
        yield ReportTable(
            [("Subject", 20), ("What the case holds", 80)], [[[TextSpan(name)], [fact]] for name, fact in self._facts()]
        )

    def _facts(self) -> Iterator[tuple[str, TextSpan]]:
        case = self._case
        span = f", from {moment(case.events[0].at)} to {moment(case.events[-1].at)}" if case.events else ""
        yield "Timeline", TextSpan(counted(len(case.events), "event") + span)
        entities = counted(len(case.entities), "entity", "entities")
        yield "Indicators", TextSpan(f"{len(case.indicators):,} of {entities} judged suspicious or malicious")
        yield (
            "Open items",
            TextSpan(f"{counted(len(case.questions), 'question')} and {counted(len(case.todos), 'to-do')}"),
        )
        failed = sum(not call.status.succeeded for call in case.calls.values())
        calls = counted(len(case.calls), "tool call") + (f", of which {failed:,} did not succeed" if failed else "")
        yield "Evidence", TextSpan(f"{counted(len(case.sources), 'source')} and {calls}")
        shown: list[Finding | QuestionAndAnswer] = [
            *case.findings[FindingState.CONFIRMED],
            *case.findings[FindingState.DRAFT],
        ]
        if count := sum(len(each.assessment.unsupported) for each in shown + case.exchanges if each.assessment):
            yield "Unsupported", TextSpan(f"{counted(count, 'value')} in findings and answers, in no evidence", "bad")
        findings = [each for each in shown if isinstance(each, Finding)]
        if doubted := [each.id for each in findings if not all(x.holds for x in case.facts.of_finding(each))]:
            yield "Changed", TextSpan(f"A fact no longer holds, or is out of date, in {', '.join(doubted)}", "bad")
        yield "Record", TextSpan(phrases.verified_text(case), "good" if case.verification.ok else "bad")

    def _findings(self) -> Iterator[Block]:
        confirmed, drafts = self._case.findings[FindingState.CONFIRMED], self._case.findings[FindingState.DRAFT]
        yield Heading("Confirmed findings")
        if not confirmed:
            yield sentence("The analyst has confirmed no finding.", "muted")
        yield from map(self._finding, confirmed)
        if drafts:
            yield Heading("Draft findings")
            yield sentence("The analyst has not confirmed these. They are leads, and not conclusions.", "muted")
            yield from map(self._finding, drafts[:MOST_ROWS])
            yield from self._limit_warning(drafts, MOST_ROWS, "draft findings", "The case")
        if left_out := phrases.omitted_findings(self._case):
            self.omissions.append(left_out)
            yield sentence(left_out, "muted")

    def _finding(self, finding: Finding) -> ReportCard:
        confirmed = finding.state is FindingState.CONFIRMED
        facts = [
            finding.severity and f"{finding.severity} severity",
            f"{finding.confidence} confidence",
            finding.technique and f"ATT&CK {inert(finding.technique)}",
        ]
        label = TextSpan(f"{finding.id} · {'Confirmed' if confirmed else 'DRAFT'}", "good" if confirmed else "warn")
        details = " · ".join(["", *filter(None, facts), f"written by {role(finding.author)}"])
        blocks = [Paragraph([label, TextSpan(details, "muted")]), *self._observed(finding)]
        if finding.interpretation:
            interpretation = self._case.facts.in_finding(finding)[1]
            blocks += self._importer.finding(interpretation, _claims(finding), [TextSpan("Interpretation: ", "strong")])
        if finding.evidence:
            blocks.append(Paragraph([TextSpan("Evidence: ", "strong"), *self._appendix.cite_for(finding)]))
        else:
            blocks.append(sentence("It cites no evidence.", "warn"))
        if challenge := finding.challenge:
            label = TextSpan(f"{challenge.label}: ", "warn" if challenge.casts_doubt else "strong")
            checks = self._appendix.cite([Citation(each) for each in challenge.evidence])
            blocks.append(Paragraph([label, TextSpan(f"{inert(challenge.reason)} "), *checks]))
        return ReportCard("good" if confirmed else "warn", [*blocks, *_claim_notes(finding.assessment or Assessment())])

    def _observed(self, finding: Finding, lead: Sequence[TextSpan] = ()) -> list[Block]:
        *blocks, last = self._importer.finding(self._case.facts.in_finding(finding)[0], _claims(finding), lead)
        if isinstance(last, Paragraph):
            return [*blocks, Paragraph([*last.spans, *_affected(finding)])]
        return [*blocks, last, *([Paragraph(_affected(finding)[1:])] if finding.affected else [])]

    def _timeline(self) -> Iterator[Block]:
        events = self._case.events
        rows = [
            [
                [TextSpan(inert(event.at[:19].replace("T", " ")))],
                [TextSpan(inert(event.text, 1000))]
                + ([TextSpan(f" (zone assumed: {inert(zone)})", "muted")] if (zone := event.assumed_zone) else [])
                + _affected(event),
                self._appendix.cite_for(event),
            ]
            for event in events[:MOST_ROWS]
        ]
        yield Heading("Timeline")
        yield _table([("Time (UTC)", 22), ("Event", 62), ("Evidence", 16)], rows, "No event is recorded.")
        yield from self._limit_warning(events, MOST_ROWS, "events", "The timeline export")

    def _indicators(self) -> Iterator[Block]:
        indicators = self._case.indicators
        columns = [("Value (defanged)", 44), ("Kind", 12), ("Verdict", 24), ("Evidence", 20)]
        yield Heading("Indicators")
        rows = [self._entity(entity) for entity in indicators[:MOST_ROWS]]
        yield _table(columns, rows, "Nothing is judged suspicious or malicious.")
        yield from self._limit_warning(indicators, MOST_ROWS, "indicators", "The indicators export")
        if others := self._case.entities[len(indicators) :]:
            yield Heading("Other entities seen", 3)
            yield ReportTable(columns, [self._entity(entity) for entity in others[:_MOST_OTHER_ENTITIES]])
            yield from self._limit_warning(others, _MOST_OTHER_ENTITIES, "other entities", "The indicators export")

    def _entity(self, entity: Entity) -> list[list[TextSpan]]:
        author = phrases.judged_by(self._case, entity)
        verdict = [
            TextSpan(entity.verdict, _VERDICTS.get(entity.verdict, "")),
            TextSpan(author and f" by {author}", "muted"),
        ]
        return [
            [TextSpan(inert(entity.value, 1000), "code")],
            [TextSpan(entity.kind)],
            verdict,
            self._appendix.cite_for(entity),
        ]

    def _open_items(self) -> Iterator[Block]:
        items = [(each, "open question") for each in self._case.questions] + [
            (each, f"{each.priority} priority, {each.state}" + (f", due {each.due}" if each.due else ""))
            for each in self._case.todos
        ]
        rows = [
            [
                [TextSpan(item.id)],
                [TextSpan(f"{inert(item.headline)} "), *self._appendix.cite_for(item)],
                [TextSpan(inert(state))],
            ]
            for item, state in items[:MOST_ROWS]
        ]
        yield Heading("Open items")
        yield _table([("Id", 8), ("Item", 68), ("State", 24)], rows, "No question or to-do is open.")
        yield from self._limit_warning(items, MOST_ROWS, "open items", "The case")

    def _answers(self) -> Iterator[Block]:
        yield Heading("Questions and answers")
        yield sentence(
            "Values in each answer were looked for in the evidence that it cites. "
            "That shows where they came from, and not that a conclusion is right."
            if self._case.exchanges
            else "No question was asked.",
            "muted",
        )
        yield from map(self._exchange, self._case.exchanges)

    def _exchange(self, exchange: QuestionAndAnswer) -> ReportCard:
        turn, assessment = exchange.turn, exchange.assessment
        blocks: list[Block] = [
            sentence(inert(exchange.question, 2000) or "Continued", "strong"),
            sentence(f"{moment(turn.started_at)} · {inert(turn.model) or 'no model'}", "muted"),
            *([sentence("Superseded: the question was asked again.", "warn")] if exchange.replaced else []),
            *self._importer.answer(exchange.answer, assessment.claims if assessment else ()),
        ]
        if assessment:
            blocks += _claim_notes(assessment)
        elif any(isinstance(part, Prose) and part.text for part in exchange.answer.parts()):
            blocks.append(sentence("This answer was not checked against the evidence.", "warn"))
        if turn.stop_reason is not StopReason.COMPLETED:
            reason = (turn.stop_reason or "still running").replace("_", " ")
            blocks.append(sentence(f"Incomplete: {reason}. {inert(turn.cause, 400)}", "warn"))
        return ReportCard("plain", blocks)

    def _sources(self) -> Iterator[Block]:
        rows = [
            [
                [TextSpan(source.id)],
                [TextSpan(inert(source.name)), BREAK, TextSpan(inert(source.sha256), "code")],
                [TextSpan(f"{byte_size(source.size)}, version {source.version}")]
                + ([] if source.preserved else [BREAK, TextSpan("linked, not preserved", "warn")])
                + ([BREAK, TextSpan(f"the output of {inert(source.evidence)}")] if source.evidence else [])
                + ([BREAK, TextSpan("partial", "warn")] if source.partial else []),
            ]
            for source in self._case.sources
        ]
        yield Heading("Sources")
        yield _table([("Id", 8), ("File and SHA-256", 70), ("Size", 22)], rows, "No file is attached.")

    def _calls(self) -> Iterator[Block]:
        columns = [("Id", 8), ("Call, and SHA-256 of its output", 68), ("Status", 24)]
        yield Heading("Tool calls")
        yield _table(columns, [_call(call) for call in self._case.calls.values()], "No tool was called.")

    def _record(self) -> Iterator[Block]:
        case, found = self._case, self._case.verification
        yield Heading("Record")
        head = [TextSpan(f"Ledger head, entry {case.head.seq}: "), BREAK, TextSpan(inert(case.head.hash), "code")]
        blocks: list[Block] = [sentence(phrases.verified_text(case), "good" if found.ok else "bad"), Paragraph(head)]
        blocks += [Paragraph([TextSpan(inert(problem))], "•", 1) for problem in found.problems[:_MOST_PROBLEMS]]
        blocks += self._limit_warning(found.problems, _MOST_PROBLEMS, "problems", "Verifying the case")
        notes = [*(notice.text for notice in case.notices), *found.notes[:MOST_ROWS]]
        blocks += [sentence(f"Note: {inert(note)}") for note in notes]
        yield ReportCard("good" if found.ok else "bad", blocks)
        yield sentence(
            "The ledger chains every message, call and change of the case by hash. To check this report, verify "
            f"the case or its sealed bundle and compare that entry's hash. Written by Casework {__version__}.",
            "muted",
        )

    def _limit_warning(self, whole: Sequence[object], limit: int, plural: str, where: str) -> Iterator[Block]:
        """Yield a warning, and record an omission, if a list was longer than its limit."""
        if len(whole) > limit:
            self.omissions.append(text := f"Shown: the first {limit:,} of {len(whole):,} {plural}. {where} has all.")
            yield sentence(text, "warn")


def _table(columns: list[tuple[str, int]], rows: list[list[list[TextSpan]]], if_empty: str) -> Block:
    return ReportTable(columns, rows) if rows else sentence(if_empty, "muted")


def _claims(finding: Finding) -> Sequence[Claim]:
    return finding.assessment.claims if finding.assessment else ()


def _affected(item: Finding | TimelineEvent) -> list[TextSpan]:
    return [BREAK, TextSpan(inert(phrases.affected(item)), "warn")] if item.affected else []


def _claim_notes(assessment: Assessment) -> Iterator[Paragraph]:
    warns = any(claim.verdict.warns for claim in assessment.claims)
    if count := check_summary(assessment):
        yield sentence(count, "bad" if warns else "muted")
    for remark in remarks(assessment):
        yield Paragraph([TextSpan(inert(remark), "" if warns else "muted")], "•", 1)


def _call(call: Call) -> list[list[TextSpan]]:
    request = [TextSpan(f"{inert(call.tool, 80)} ", "strong"), TextSpan(inert(call.arguments_raw, 140), "muted")]
    if not call.status.succeeded and (cause := call.error or call.summary):
        request += [BREAK, TextSpan(inert(cause, 300))]
    request += [BREAK, TextSpan(inert(call.sha256), "code") if call.sha256 else TextSpan("No output", "muted")]
    status = [outcome(call), BREAK, TextSpan(moment(call.started_at), "muted")]
    if call.policy and call.policy.approver:
        status += [BREAK, TextSpan(f"approved by {inert(call.policy.approver, 60)}", "muted")]
    return [[TextSpan(call.id)], request, status]
