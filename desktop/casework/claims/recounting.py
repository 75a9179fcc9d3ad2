"""Check a number by counting a call's output again: its lines, its different values, or the sum of a column."""

import re
from collections import Counter
from collections.abc import Iterator

from casework.claims import fields, numbers, terms, vocabulary
from casework.claims.clauses import role
from casework.claims.evidence import CallEvidence, CitedEvidence
from casework.claims.lookup import LookupResult
from casework.claims.number_context import ROWS, Figure, NumberContext, outcome_in
from casework.claims.numbers import NumberKind
from casework.claims.terms import SearchTerm
from casework.records.claims import Verdict

_LINES = "is the number of lines in {} that hold the sentence's values"
_FIELDS = {"ip": fields.address_field, "name": fields.account_field}


def recounted(context: NumberContext, cited: CitedEvidence) -> Iterator[Figure]:
    """Yield each count of the cited output that the number could mean."""
    amount, evidence = context.amount, cited.evidence
    if evidence.provenance.echoed.strip() and not (evidence.provenance.searched_for.strip() or evidence.call.counts):
        return
    groups = context.combinations(evidence, context.anchors)
    if not amount.value and _is_absent(context, evidence):
        yield 0, LookupResult(Verdict.DERIVED, _LINES, evidence)
    elif (kind := context.counted_kind) in _FIELDS:
        result = LookupResult(Verdict.DERIVED, "is the number of different ones in {}", evidence)
        yield from ((count, result) for count in _distinct(context, evidence, kind))
        yield from _beyond_threshold(context, evidence) if _is_table(evidence) else ()
    elif _is_table(evidence):
        yield from _totals(context, cited, groups)
    else:
        result = LookupResult(Verdict.DERIVED, _LINES, evidence)
        for wanted in _narrowed(context, evidence, groups):
            counts = [evidence.output.count(group, amount.ceiling) for group in wanted]
            yield sum(counts), result
            if len(set(counts)) == 1:
                yield counts[0], result


def _is_absent(context: NumberContext, evidence: CallEvidence) -> bool:
    """Tell whether no line holds the clause's values, or none holds them with the outcome that is counted."""
    values = [context.term(anchor) for anchor in context.own]
    if not all(evidence.first(value) for value in values):
        return True
    outcome = context.outcome
    return bool(values and outcome and evidence.first(outcome) and not evidence.first(*values, outcome))


def _distinct(context: NumberContext, evidence: CallEvidence, kind: str) -> Iterator[int]:
    named = {each.value for each in context.clause.parsed.mentions if role(each) == kind}
    left_out = len(named) if vocabulary.within("difference", context.clause.words) else 0
    limit = context.amount.ceiling + left_out
    yield len(evidence.output.values(_FIELDS[kind](), limit)) - left_out
    for wanted in _narrowed(context, evidence, context.combinations(evidence, context.own)):
        yield len({value for group in wanted for value in evidence.output.values(_FIELDS[kind](), limit, group)})


def _narrowed(
    context: NumberContext, evidence: CallEvidence, groups: list[tuple[SearchTerm, ...]]
) -> Iterator[list[tuple[SearchTerm, ...]]]:
    """Yield groups of terms for the lines to count: the values alone, and the values with a word like "failed"."""
    # Any word that the output lacks would give a count of zero.
    words = context.amount.words.lower().split() if context.amount.value else []
    stated = outcome_in(context.amount.words)
    if any(groups) and not (stated and evidence.first(stated)):
        yield groups
    stems = [terms.stem(word.removesuffix("s")) for word in words if len(word) > 2]
    for stem in filter(None, [context.outcome, *stems]):
        yield [(*group, stem) for group in groups]
    # A date narrows a count, where the two ends of a period do not.
    for date in (context.term(each) for each in context.own if each.kind == "time" and not each.derivations):
        yield [(*group, date) for group in groups]


def _is_table(evidence: CallEvidence) -> bool:
    first = next(evidence.output.lines(), None)
    return bool(
        first and not evidence.output.numbered and any(fields.cells(first.text)) and evidence.call.lines <= ROWS
    )


def _totals(context: NumberContext, cited: CitedEvidence, groups: list[tuple[SearchTerm, ...]]) -> Iterator[Figure]:
    """Sum each column over the rows that the sentence picks: by their values, their lines or "the top three"."""
    evidence = cited.evidence
    rows, clause = list(evidence.lines()), context.clause
    selections = [[row for row in rows if any(all(term.is_in(row.text) for term in group) for group in groups)]]
    if outcome := context.outcome:
        selections.append([row for row in selections[0] if outcome.is_in(row.text)])
    # In "86 of 216 came from A", 216 is of every row. In "A made 216", it is not.
    is_whole = re.search(r"\bof (?:the |all )?$", clause.before(context.mention), re.IGNORECASE)
    if is_whole or not context.own or context.amount.kind is not NumberKind.COUNT:
        selections.append(rows)
    if leading := numbers.leading_rows(clause.words):
        selections.append(rows[:leading])
    if cited.ranges and not context.own:
        selections.append([row for row in rows if cited.covers(row)])
    for selection in (selection for selection in selections if len(selection) > 1):
        totals: Counter[str] = Counter()
        for row in selection:
            totals.update({column: int(cell) for column, cell in fields.cells(row.text)})
        for total in totals.values():
            yield total, LookupResult(Verdict.DERIVED, "is a sum of one column in {}", evidence)
    if not any(groups):
        yield len(rows), LookupResult(Verdict.DERIVED, "is the number of rows in {}", evidence)


def _beyond_threshold(context: NumberContext, evidence: CallEvidence) -> Iterator[Figure]:
    """Count the rows above or below a limit, as in "six addresses failed more than 10 times"."""
    for limit in (each.amount for each in context.clause.mentions if each is not context.mention):
        if limit and limit.hedge in ("above", "below"):
            sign = 1 if limit.hedge == "above" else -1
            margins = [sign * (cell - limit.value) for row in evidence.lines() for _, cell in fields.cells(row.text)]
            result = LookupResult(
                Verdict.DERIVED, f"is the number of rows {limit.hedge} {limit.value:g} in {{}}", evidence
            )
            is_inclusive = "at least" in context.clause.words or "at most" in context.clause.words
            yield sum(margin > 0 or (is_inclusive and not margin) for margin in margins), result
