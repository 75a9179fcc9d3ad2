"""The order of the check: values first, then their ties, then counts, then arithmetic on all that was found."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from casework.analysis.citations import brackets
from casework.claims import arithmetic, cooccurrence, count_support, mentions, statements
from casework.claims.arithmetic import KnownNumber
from casework.claims.clauses import clauses, role
from casework.claims.evidence import CallEvidence, EvidenceSet
from casework.claims.lookup import LookupResult, LookupScope, as_a_name, look_up, reports_failure, unsupported
from casework.claims.mentions import Mention, StatementValues
from casework.claims.number_context import NumberContext
from casework.claims.numbers import NumberKind
from casework.claims.terms import fold
from casework.records.claims import Assessment, Caveat, Claim, EvidenceReader, Verdict

_ACTORS = ("ip", "network", "name", "domain", "email")


@dataclass
class _Inquiry:
    """One statement, and what has been found of it so far."""

    reading: StatementValues
    scope: LookupScope
    findings: dict[Mention, LookupResult] = field(default_factory=dict)
    # Numbers that the cited output does not give.
    open: list[NumberContext] = field(default_factory=list)


def check(text: str, evidence_reader: EvidenceReader, given: Sequence[str] = ()) -> Assessment:
    """`text` is the model's Markdown, and `given` is what the analyst typed."""
    typed = fold("\n".join(given))
    evidence_set = EvidenceSet(evidence_reader, typed)
    inquiries = [
        _inquire(mentions.read(statement), LookupScope(evidence_set, evidence_set.cited(statement.citations), typed))
        for statement in statements.statements(text)
    ]
    known = [
        KnownNumber(each.reading.statement, mention, finding)
        for each in inquiries
        for mention, finding in each.findings.items()
        if finding.call_evidence and not finding.verdict.warns
    ]
    for place, each in enumerate(inquiries):
        for subject in each.open:
            if finding := _of_earlier(subject, inquiries[:place], each.scope) or _settle(subject, known, each.scope):
                each.findings[subject.mention] = finding
                if finding.verdict is Verdict.DERIVED:
                    known.append(KnownNumber(each.reading.statement, subject.mention, finding))
    claims = [_claim(text, each.reading, *found) for each in inquiries for found in each.findings.items()]
    ids = dict.fromkeys(citation.evidence for citation in statements.citations(text))
    cited = [call_evidence for evidence in ids if (call_evidence := evidence_set.find(evidence))]
    return Assessment(
        _in_order([*_false_citations(text, evidence_set), *claims]),
        tuple(caveat for call_evidence in cited if (caveat := _caveat(call_evidence))),
        tuple(call_evidence.id for call_evidence in cited),
    )


def _inquire(reading: StatementValues, scope: LookupScope) -> _Inquiry:
    inquiry, parts = _Inquiry(reading, scope), clauses(reading)
    findings = inquiry.findings
    for clause in parts:
        for mention in clause.mentions:
            if not mention.is_figure and (finding := look_up(mention, clause, scope)):
                findings[mention] = finding
    for clause in parts:
        findings.update(list(cooccurrence.separate(clause, findings, scope)))
        for mention in clause.mentions:
            if mention.amount and mention.is_figure:
                subject = NumberContext(mention, mention.amount, clause, findings)
                finding = count_support.weigh(subject, scope)
                if finding:
                    findings[mention] = finding
                if not finding or finding.verdict.warns:
                    inquiry.open.append(subject)
    return inquiry


def _of_earlier(subject: NumberContext, before: Sequence[_Inquiry], scope: LookupScope) -> LookupResult | None:
    """In "It made 86 attempts", the count is of the address or account that was named last."""
    has_pronoun = re.match(r" *(?:it|they)\b", subject.clause.reading.frame, re.IGNORECASE)
    if not any(role(anchor) in _ACTORS for anchor in (subject.own if has_pronoun else subject.anchors)):
        for inquiry in reversed(before):
            if named := {mention: found for mention, found in inquiry.findings.items() if role(mention) in _ACTORS}:
                about = replace(subject, findings={**named, **subject.findings}, earlier=tuple(named))
                finding = count_support.weigh(about, scope)
                return finding if finding and not finding.verdict.warns else None
    return None


def _settle(subject: NumberContext, known: Sequence[KnownNumber], scope: LookupScope) -> LookupResult | None:
    mention, clause, measure = subject.mention, subject.clause, subject.amount.measure
    if found := arithmetic.derive(subject, known, scope) or subject.findings.get(mention):
        return found
    if clause.merely_names(mention) or subject.is_a_choice or not arithmetic.is_doubtful(subject, known, scope):
        return None
    if measure is NumberKind.COUNT and (found := count_support.elsewhere(subject, scope)):
        return found
    if subject.amount.may_name and (found := as_a_name(mention, scope)):
        return found
    if mention.term.is_in(scope.given):
        return LookupResult(Verdict.GIVEN, "is only in what the analyst typed")
    if mention.optional or any(reports_failure(mention, clause, call_evidence) for call_evidence in scope.everything()):
        return None
    return unsupported(mention, scope, "is not a count or a result in any evidence of this case")


def _claim(text: str, reading: StatementValues, mention: Mention, finding: LookupResult) -> Claim:
    start, end = reading.statement.start + mention.start, reading.statement.start + mention.end
    evidence = (finding.call_evidence.id,) if finding.call_evidence else ()
    return Claim(
        value=text[start:end],
        kind=mention.kind,
        verdict=finding.verdict,
        evidence=evidence,
        start=start,
        end=end,
        line=finding.line.number if finding.line else None,
        note=finding.note.replace("{}", "".join(evidence), 1),
    )


def _false_citations(text: str, evidence_set: EvidenceSet) -> Iterator[Claim]:
    for bracket in brackets(text):
        for match in re.compile(r"E([0-9]+)").finditer(text, bracket.start, bracket.end):
            if not evidence_set.find(f"E{int(match[1])}"):
                start, end = match.span()
                note = "is not the id of any evidence in this case"
                yield Claim(
                    value=match[0], kind="citation", verdict=Verdict.UNSUPPORTED, start=start, end=end, note=note
                )


def _in_order(claims: Sequence[Claim]) -> tuple[Claim, ...]:
    """A quotation can hold a citation, and then only the first to begin is kept."""
    kept: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: claim.start):
        if not kept or claim.start >= kept[-1].end:
            kept.append(claim)
    return tuple(kept)


def _caveat(call_evidence: CallEvidence) -> Caveat | None:
    call = call_evidence.call
    if call_evidence.output.unreadable:
        return Caveat(call.id, f"The output of {call.id} could not be read to its end, so values may have been missed.")
    if not call.status.succeeded:
        return Caveat(call.id, f"{call.id} has the status {call.status}, so it supports no value.")
    if call.partial:
        return Caveat(call.id, f"{call.id} holds only part of its source's results, so its counts may be too low.")
    return None
