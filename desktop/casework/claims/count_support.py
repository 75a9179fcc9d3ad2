"""What supports a count: a tool's own, a result cell, a line that the sentence points to, or counting again."""

import re
from collections.abc import Iterator
from itertools import islice

from casework.claims import fields, vocabulary
from casework.claims.clauses import role
from casework.claims.evidence import CallEvidence, CitedEvidence
from casework.claims.lookup import LookupResult, LookupScope
from casework.claims.mentions import MASK, Mention
from casework.claims.number_context import ROWS, Figure, NumberContext
from casework.claims.numbers import NumberKind
from casework.claims.output import OutputLine
from casework.claims.recounting import recounted
from casework.records.claims import Verdict

# A smaller number turns up by chance among the counts of calls that have nothing to do with the sentence.
_DISTINCTIVE = 20
# The lines of an output that is a single result: that line, and an exit status.
_ONE_RESULT = 2
_FROM = re.compile(rf"(?: [\w-]+){{0,5}} (?:from|by|for|against)(?: the)?(?: ip| address| user| account)* {MASK}")
_MADE = re.compile(rf"{MASK} (?:\w+ )?(?:made|sent|had|has|tried|failed|produced|generated|appears(?: in)?|with) $")


def weigh(subject: NumberContext, scope: LookupScope) -> LookupResult | None:
    """In the cited evidence."""
    found = [finding for cited in scope.cited if (finding := _in_call_evidence(subject, cited))]
    return min(found, key=lambda finding: (finding.verdict.warns, finding.verdict is Verdict.UNCITED), default=None)


def elsewhere(subject: NumberContext, scope: LookupScope) -> LookupResult | None:
    """In the rest of the case, where a match must be more than a coincidence."""
    if scope.cited and not subject.amount.value:
        # Some call always has a zero, and it must not excuse one that the cited evidence does not give.
        return None
    apart = None
    for call_evidence in scope.others():
        if not all(
            _asked(subject, anchor, call_evidence) or call_evidence.first(subject.term(anchor))
            for anchor in subject.own
        ):
            continue
        finding = _in_call_evidence(subject, CitedEvidence(call_evidence))
        if finding and finding.verdict.warns:
            apart = apart or finding
        elif finding and _is_no_coincidence(subject, finding, call_evidence, scope):
            return finding.as_uncited()
    return None if scope.cited else apart


def _asked(subject: NumberContext, anchor: Mention, call_evidence: CallEvidence) -> bool:
    return subject.term(anchor).is_in(call_evidence.provenance.sent)


def _is_no_coincidence(
    subject: NumberContext, finding: LookupResult, call_evidence: CallEvidence, scope: LookupScope
) -> bool:
    anchors, distinctive = subject.anchors, subject.amount.value >= _DISTINCTIVE
    # With no citation, an answer is most likely about the calls that were just made.
    recent = not scope.cited and scope.evidence_set.is_recent(call_evidence)
    if finding.line and call_evidence.call.lines > _ONE_RESULT:
        on_its_row = any(role(each) != "text" and subject.term(each).is_in(finding.line.text) for each in subject.own)
        return on_its_row or recent or (distinctive and not scope.cited)
    if finding.verdict is Verdict.DERIVED:
        return not scope.cited and (recent or distinctive or bool(anchors))
    if recent or (anchors and all(_asked(subject, anchor, call_evidence) for anchor in anchors)):
        return True
    on_topic = bool(subject.outcome and subject.outcome.is_in(call_evidence.provenance.sent))
    if scope.cited:
        return distinctive and not anchors and (on_topic or not subject.outcome)
    return distinctive or on_topic


def figures(subject: NumberContext, cited: CitedEvidence) -> Iterator[Figure]:
    """Every number in one exhibit that the subject could be stating, the plainest first."""
    call_evidence = cited.call_evidence
    if call_evidence.provenance.excluded_because:
        return
    for place, count in enumerate(call_evidence.call.counts):
        if not _misapplied(subject, call_evidence, place):
            yield count, LookupResult(Verdict.SUPPORTED, "is a count that {} gives", call_evidence)
    yield from _on_lines(subject, cited)
    yield from recounted(subject, cited)


def _in_call_evidence(subject: NumberContext, cited: CitedEvidence) -> LookupResult | None:
    amount, call_evidence = subject.amount, cited.call_evidence
    if call_evidence.provenance.excluded_because:
        return None
    is_count = amount.measure is NumberKind.COUNT
    for figure, finding in figures(subject, cited) if is_count else filter(_is_measured, _on_lines(subject, cited)):
        if figure == amount.value and amount.scales == (1,):
            return finding
        if amount.fits(figure):
            return LookupResult(
                Verdict.DERIVED, f"is a rounding of {figure:,.10g} in {{}}", call_evidence, finding.line
            )
    if not (is_count and amount.is_whole):
        return None
    partner = next((each.value for each in subject.own if call_evidence.first(subject.term(each))), None)
    if amount.value in call_evidence.call.counts:
        return LookupResult(Verdict.SEPARATE, "is a count that {} gives, but of something else", call_evidence)
    for line in islice(call_evidence.lines([subject.mention.term]), ROWS if partner else 0):
        if any(cell == amount.value for _, cell in fields.cells(line.text)):
            return LookupResult(
                Verdict.SEPARATE, f"is in {{}}, but never on one record with {partner}", call_evidence, line
            )
    return None


def _is_measured(figure: Figure) -> bool:
    """Whether its line gives a share or a length of time, so that "86%" is not supported by 86 attempts."""
    text = figure[1].line.text if figure[1].line else ""
    return "%" in text or vocabulary.within("measured", text.replace("_", " "))


def _misapplied(subject: NumberContext, call_evidence: CallEvidence, place: int) -> bool:
    """Whether a search's total is pinned on a value that only some of its lines hold."""
    clause, counts = subject.clause, call_evidence.call.counts
    before, after = clause.before(subject.mention), clause.after(subject.mention)
    if (
        not call_evidence.output.numbered
        or not subject.amount.fits(counts[place])
        or re.search(r"\bof (?:the |all )?$", before)
    ):
        return False
    if place:
        return counts[place] != counts[0] and bool(vocabulary.opens("matched", after))
    owners = [each for each in subject.own if role(each) in ("ip", "name")]
    alone = sum(each.kind == "count" for each in clause.mentions) == 1
    if not (owners and alone and (_FROM.match(after) or _MADE.search(before))) or clause.negated:
        return False
    if len({role(each) for each in owners}) < len(owners):
        return False
    return call_evidence.output.count([subject.term(each) for each in owners], counts[0]) < counts[0]


def _on_lines(subject: NumberContext, cited: CitedEvidence) -> Iterator[Figure]:
    call_evidence, amount = cited.call_evidence, subject.amount
    exact = [subject.mention.term] if amount.is_whole and not amount.hedge else []
    if subject.mention.term.is_in(call_evidence.provenance.echoed):
        return
    tallies = bool(amount.words)
    # What a line says, such as "repeated 4 times", is never how many lines there are.
    of_lines = amount.words.lower().endswith(("line", "lines"))

    def numbers(line: OutputLine, *, pointed_to: bool) -> Iterator[Figure]:
        found = (
            [] if call_evidence.output.numbered and not pointed_to else [cell for _, cell in fields.cells(line.text)]
        )
        found += fields.loose_numbers(line.text, tallies=tallies) if pointed_to and not of_lines else ()
        outside = LookupResult(Verdict.UNCITED, "is in {}, but outside the cited lines", call_evidence, line)
        finding = LookupResult(Verdict.SUPPORTED, "is in {}", call_evidence, line) if cited.covers(line) else outside
        return ((number, finding) for number in found)

    if cited.ranges:
        for line in islice(call_evidence.lines(exact, cited.ranges), ROWS):
            yield from numbers(line, pointed_to=True)
    if subject.spans_rows and not call_evidence.output.numbered and _has_labelled_rows(call_evidence):
        return
    for wanted in subject.combinations(call_evidence, subject.anchors):
        for line in islice(call_evidence.lines([*wanted, *exact]), ROWS if wanted else 0):
            yield from numbers(line, pointed_to=True)
    # Where the clause's value has a row of its own, a cell on another row is about something else.
    rivalled = any(_has_rivals(subject, each, call_evidence) for each in subject.own)
    for line in islice(call_evidence.lines(exact), 0 if rivalled else ROWS):
        yield from numbers(line, pointed_to=False)


def _has_rivals(subject: NumberContext, anchor: Mention, call_evidence: CallEvidence) -> bool:
    line = call_evidence.first(subject.term(anchor))
    return bool(line and any(fields.cells(line.text)))


def _has_labelled_rows(call_evidence: CallEvidence) -> bool:
    rows = list(islice(call_evidence.output.lines(), 2))
    return len(rows) > 1 and all(fields.values_in("ip", row.text) or fields.values_in("name", row.text) for row in rows)
