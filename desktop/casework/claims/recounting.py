"""Counts that no tool gave, made again from the output: its lines, its different values, the sum of a column."""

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


def recounted(subject: NumberContext, cited: CitedEvidence) -> Iterator[Figure]:
    amount, call_evidence = subject.amount, cited.call_evidence
    if call_evidence.provenance.echoed.strip() and not (
        call_evidence.provenance.searched_for.strip() or call_evidence.call.counts
    ):
        return
    groups = subject.combinations(call_evidence, subject.anchors)
    if not amount.value and _is_absent(subject, call_evidence):
        yield 0, LookupResult(Verdict.DERIVED, _LINES, call_evidence)
    elif (kind := subject.counted_kind) in _FIELDS:
        finding = LookupResult(Verdict.DERIVED, "is the number of different ones in {}", call_evidence)
        yield from ((count, finding) for count in _distinct(subject, call_evidence, kind))
        yield from _beyond_threshold(subject, call_evidence) if _is_table(call_evidence) else ()
    elif _is_table(call_evidence):
        yield from _totals(subject, cited, groups)
    else:
        finding = LookupResult(Verdict.DERIVED, _LINES, call_evidence)
        for wanted in _narrowed(subject, call_evidence, groups):
            counts = [call_evidence.output.count(group, amount.ceiling) for group in wanted]
            yield sum(counts), finding
            if len(set(counts)) == 1:
                yield counts[0], finding


def _is_absent(subject: NumberContext, call_evidence: CallEvidence) -> bool:
    """Tell whether no line holds the clause's values, or none holds them with the outcome that is counted."""
    values = [subject.term(anchor) for anchor in subject.own]
    if not all(call_evidence.first(value) for value in values):
        return True
    outcome = subject.outcome
    return bool(values and outcome and call_evidence.first(outcome) and not call_evidence.first(*values, outcome))


def _distinct(subject: NumberContext, call_evidence: CallEvidence, kind: str) -> Iterator[int]:
    named = {each.value for each in subject.clause.reading.mentions if role(each) == kind}
    left_out = len(named) if vocabulary.within("difference", subject.clause.words) else 0
    limit = subject.amount.ceiling + left_out
    yield len(call_evidence.output.values(_FIELDS[kind](), limit)) - left_out
    for wanted in _narrowed(subject, call_evidence, subject.combinations(call_evidence, subject.own)):
        yield len({value for group in wanted for value in call_evidence.output.values(_FIELDS[kind](), limit, group)})


def _narrowed(
    subject: NumberContext, call_evidence: CallEvidence, groups: list[tuple[SearchTerm, ...]]
) -> Iterator[list[tuple[SearchTerm, ...]]]:
    """The lines meant: those with the values, and those that also hold what the words say, such as "failed"."""
    # Any word that the output lacks would give a count of nought.
    words = subject.amount.words.lower().split() if subject.amount.value else []
    stated = outcome_in(subject.amount.words)
    if any(groups) and not (stated and call_evidence.first(stated)):
        yield groups
    stems = [terms.stem(word.removesuffix("s")) for word in words if len(word) > 2]
    for stem in filter(None, [subject.outcome, *stems]):
        yield [(*group, stem) for group in groups]
    # A date narrows a count, where the two ends of a period do not.
    for date in (subject.term(each) for each in subject.own if each.kind == "time" and not each.derivations):
        yield [(*group, date) for group in groups]


def _is_table(call_evidence: CallEvidence) -> bool:
    first = next(call_evidence.output.lines(), None)
    return bool(
        first
        and not call_evidence.output.numbered
        and any(fields.cells(first.text))
        and call_evidence.call.lines <= ROWS
    )


def _totals(subject: NumberContext, cited: CitedEvidence, groups: list[tuple[SearchTerm, ...]]) -> Iterator[Figure]:
    """Sum each column over the rows that the sentence picks: by their values, their lines or "the top three"."""
    call_evidence = cited.call_evidence
    rows, clause = list(call_evidence.lines()), subject.clause
    selections = [[row for row in rows if any(all(term.is_in(row.text) for term in group) for group in groups)]]
    if outcome := subject.outcome:
        selections.append([row for row in selections[0] if outcome.is_in(row.text)])
    # In "86 of 216 came from A", 216 is of every row. In "A made 216", it is not.
    is_whole = re.search(r"\bof (?:the |all )?$", clause.before(subject.mention), re.IGNORECASE)
    if is_whole or not subject.own or subject.amount.measure is not NumberKind.COUNT:
        selections.append(rows)
    if leading := numbers.leading_rows(clause.words):
        selections.append(rows[:leading])
    if cited.ranges and not subject.own:
        selections.append([row for row in rows if cited.covers(row)])
    for selection in (selection for selection in selections if len(selection) > 1):
        totals: Counter[str] = Counter()
        for row in selection:
            totals.update({column: int(cell) for column, cell in fields.cells(row.text)})
        for total in totals.values():
            yield total, LookupResult(Verdict.DERIVED, "is a sum of one column in {}", call_evidence)
    if not any(groups):
        yield len(rows), LookupResult(Verdict.DERIVED, "is the number of rows in {}", call_evidence)


def _beyond_threshold(subject: NumberContext, call_evidence: CallEvidence) -> Iterator[Figure]:
    """As in "six addresses failed more than 10 times"."""
    for limit in (each.amount for each in subject.clause.mentions if each is not subject.mention):
        if limit and limit.hedge in ("above", "below"):
            sign = 1 if limit.hedge == "above" else -1
            margins = [
                sign * (cell - limit.value) for row in call_evidence.lines() for _, cell in fields.cells(row.text)
            ]
            finding = LookupResult(
                Verdict.DERIVED, f"is the number of rows {limit.hedge} {limit.value:g} in {{}}", call_evidence
            )
            is_inclusive = "at least" in subject.clause.words or "at most" in subject.clause.words
            yield sum(margin > 0 or (is_inclusive and not margin) for margin in margins), finding
