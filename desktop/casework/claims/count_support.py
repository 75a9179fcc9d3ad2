"""Find support for a count: a tool's own count, a cell of a result, a line that the sentence names, or a recount."""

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


def in_cited_evidence(context: NumberContext, scope: LookupScope) -> LookupResult | None:
    """Return the best result for the number in the cited evidence, or None if it is not there."""
    found = [result for cited in scope.cited if (result := _in_evidence(context, cited))]
    return min(found, key=lambda result: (result.verdict.warns, result.verdict is Verdict.UNCITED), default=None)


def in_other_evidence(context: NumberContext, scope: LookupScope) -> LookupResult | None:
    """Look for the number in the rest of the case. Return None if a match could be a coincidence."""
    if scope.cited and not context.amount.value:
        # Some call always has a zero, and it must not excuse one that the cited evidence does not give.
        return None
    apart = None
    for evidence in scope.others():
        if not all(_asked(context, anchor, evidence) or evidence.first(context.term(anchor)) for anchor in context.own):
            continue
        result = _in_evidence(context, CitedEvidence(evidence))
        if result and result.verdict.warns:
            apart = apart or result
        elif result and _is_no_coincidence(context, result, evidence, scope):
            return result.as_uncited()
    return None if scope.cited else apart


def _asked(context: NumberContext, anchor: Mention, evidence: CallEvidence) -> bool:
    return context.term(anchor).is_in(evidence.provenance.sent)


def _is_no_coincidence(
    context: NumberContext, result: LookupResult, evidence: CallEvidence, scope: LookupScope
) -> bool:
    anchors, distinctive = context.anchors, context.amount.value >= _DISTINCTIVE
    # With no citation, an answer is most likely about the calls that were just made.
    recent = not scope.cited and scope.evidence_set.is_recent(evidence)
    if result.line and evidence.call.lines > _ONE_RESULT:
        on_its_row = any(role(each) != "text" and context.term(each).is_in(result.line.text) for each in context.own)
        return on_its_row or recent or (distinctive and not scope.cited)
    if result.verdict is Verdict.DERIVED:
        return not scope.cited and (recent or distinctive or bool(anchors))
    if recent or (anchors and all(_asked(context, anchor, evidence) for anchor in anchors)):
        return True
    on_topic = bool(context.outcome and context.outcome.is_in(evidence.provenance.sent))
    if scope.cited:
        return distinctive and not anchors and (on_topic or not context.outcome)
    return distinctive or on_topic


def figures(context: NumberContext, cited: CitedEvidence) -> Iterator[Figure]:
    """Yield every number in one call's output that the answer could be stating, the most direct first."""
    evidence = cited.evidence
    if evidence.provenance.excluded_because:
        return
    for index, count in enumerate(evidence.call.counts):
        if not _misapplied(context, evidence, index):
            yield count, LookupResult(Verdict.SUPPORTED, "is a count that {} gives", evidence)
    yield from _on_lines(context, cited)
    yield from recounted(context, cited)


def _in_evidence(context: NumberContext, cited: CitedEvidence) -> LookupResult | None:
    amount, evidence = context.amount, cited.evidence
    if evidence.provenance.excluded_because:
        return None
    is_count = amount.kind is NumberKind.COUNT
    for figure, result in figures(context, cited) if is_count else filter(_is_measured, _on_lines(context, cited)):
        if figure == amount.value and amount.scales == (1,):
            return result
        if amount.fits(figure):
            relation = "is a bound for" if amount.hedge in ("above", "below") else "is a rounding of"
            return LookupResult(Verdict.DERIVED, f"{relation} {figure:,.10g} in {{}}", evidence, result.line)
    if not (is_count and amount.is_whole):
        return None
    partner = next((each.value for each in context.own if evidence.first(context.term(each))), None)
    if amount.value in evidence.call.counts:
        return LookupResult(Verdict.SEPARATE, "is a count that {} gives, but of something else", evidence)
    for line in islice(evidence.lines([context.mention.term]), ROWS if partner else 0):
        if any(cell == amount.value for _, cell in fields.cells(line.text)):
            return LookupResult(Verdict.SEPARATE, f"is in {{}}, but never on one record with {partner}", evidence, line)
    return None


def _is_measured(figure: Figure) -> bool:
    """Tell whether the figure's line gives a share or a duration, so that 86 attempts do not support "86%"."""
    text = figure[1].line.text if figure[1].line else ""
    return "%" in text or vocabulary.within("measured", text.replace("_", " "))


def _misapplied(context: NumberContext, evidence: CallEvidence, index: int) -> bool:
    """Tell whether the answer gives a search's total for a value that only some of the matching lines hold."""
    clause, counts = context.clause, evidence.call.counts
    before, after = clause.before(context.mention), clause.after(context.mention)
    if (
        not evidence.output.numbered
        or not context.amount.fits(counts[index])
        or re.search(r"\bof (?:the |all )?$", before)
    ):
        return False
    if index:
        return counts[index] != counts[0] and bool(vocabulary.opens("matched", after))
    owners = [each for each in context.own if role(each) in ("ip", "name")]
    alone = sum(each.kind == "count" for each in clause.mentions) == 1
    if not (owners and alone and (_FROM.match(after) or _MADE.search(before))) or clause.negated:
        return False
    if len({role(each) for each in owners}) < len(owners):
        return False
    return evidence.output.count([context.term(each) for each in owners], counts[0]) < counts[0]


def _on_lines(context: NumberContext, cited: CitedEvidence) -> Iterator[Figure]:
    evidence, amount = cited.evidence, context.amount
    exact = [context.mention.term] if amount.is_whole and not amount.hedge else []
    if context.mention.term.is_in(evidence.provenance.echoed):
        return
    counts_only = bool(amount.words)
    # A number inside a line, as in "repeated 4 times", never gives the number of lines.
    of_lines = amount.words.lower().endswith(("line", "lines"))

    def numbers(line: OutputLine, *, pointed_to: bool) -> Iterator[Figure]:
        found = [] if evidence.output.numbered and not pointed_to else [cell for _, cell in fields.cells(line.text)]
        found += fields.loose_numbers(line.text, counts_only=counts_only) if pointed_to and not of_lines else ()
        outside = LookupResult(Verdict.UNCITED, "is in {}, but outside the cited lines", evidence, line)
        result = LookupResult(Verdict.SUPPORTED, "is in {}", evidence, line) if cited.covers(line) else outside
        return ((number, result) for number in found)

    if cited.ranges:
        for line in islice(evidence.lines(exact, cited.ranges), ROWS):
            yield from numbers(line, pointed_to=True)
    if context.spans_rows and not evidence.output.numbered and _has_labelled_rows(evidence):
        return
    for wanted in context.combinations(evidence, context.anchors):
        for line in islice(evidence.lines([*wanted, *exact]), ROWS if wanted else 0):
            yield from numbers(line, pointed_to=True)
    # Where the clause's value has a row of its own, a cell on another row is about something else.
    has_own_row = any(_has_own_row(context, each, evidence) for each in context.own)
    for line in islice(evidence.lines(exact), 0 if has_own_row else ROWS):
        yield from numbers(line, pointed_to=False)


def _has_own_row(context: NumberContext, anchor: Mention, evidence: CallEvidence) -> bool:
    """Tell whether the value has a row with numbers of its own, so that other rows are about other values."""
    line = evidence.first(context.term(anchor))
    return bool(line and any(fields.cells(line.text)))


def _has_labelled_rows(evidence: CallEvidence) -> bool:
    rows = list(islice(evidence.output.lines(), 2))
    return len(rows) > 1 and all(fields.values_in("ip", row.text) or fields.values_in("name", row.text) for row in rows)
