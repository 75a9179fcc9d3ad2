"""Check numbers that are calculated from others in the same sentence: sums, differences, shares and durations.

The sentence decides the operands. They are never searched for, because among enough numbers some pair fits any result.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis import times
from casework.analysis.times import PartialTime
from casework.claims import vocabulary
from casework.claims.clauses import role
from casework.claims.count_support import figures
from casework.claims.evidence import CallEvidence
from casework.claims.lookup import LookupResult, LookupScope
from casework.claims.mentions import Mention
from casework.claims.number_context import NumberContext
from casework.claims.numbers import NumberKind
from casework.claims.statements import Statement, StatementKind
from casework.records.claims import Verdict

_DAY = 86400
_FEW_LINES = 8
_OPERATOR = re.compile(r" *(?:(?P<plus>\+|plus)|[−–-] |−|minus) *")
_BREAKDOWN = re.compile(r"[(:—]|\bof (?:which|them)\b")

Result = tuple[float, str, CallEvidence | None]


class KnownNumber(Struct, frozen=True):
    """A value of the answer that was found in evidence."""

    statement: Statement
    mention: Mention
    result: LookupResult

    @property
    def value(self) -> float:
        return self.mention.amount.value if self.mention.amount else 0


def derive(context: NumberContext, known: Sequence[KnownNumber], scope: LookupScope) -> LookupResult | None:
    """Calculate the number from the values that its sentence names. Return None if they do not give it."""
    calculate = {NumberKind.COUNT: _sums, NumberKind.DURATION: _durations}.get(context.amount.kind, _ratios)
    for result, note, evidence in calculate(context, known):
        if context.amount.fits(result):
            return LookupResult(Verdict.DERIVED if scope.cited else Verdict.UNCITED, note, evidence)
    return None


def is_doubtful(context: NumberContext, known: Sequence[KnownNumber], scope: LookupScope) -> bool:
    """Tell whether a number that could not be reproduced deserves a warning. If it does not, it gets no mark at all."""
    match context.amount.kind:
        case NumberKind.DURATION:
            return _names_both_ends(context, known) or _is_no_gap(context, scope)
        case NumberKind.PERCENT:
            return not _is_plausible_share(context, known, scope)
        case kind:
            return kind is not NumberKind.RATIO


def _names_both_ends(context: NumberContext, known: Sequence[KnownNumber]) -> bool:
    """Tell whether the sentence gives two times that are at least as precise as the duration."""
    return sum(_precision(moment) <= context.amount.scales[0] for moment, _ in _moments(context, known)) > 1


def _is_no_gap(context: NumberContext, scope: LookupScope) -> bool:
    """Tell whether the cited output is a few records with times, and no two of them are this duration apart."""
    outputs = [cited.evidence for cited in scope.cited]
    if not all(2 < evidence.call.lines <= _FEW_LINES for evidence in outputs):
        return False
    moments = [found.readings[0] for each in outputs for line in each.lines() for found in times.find(line.text)]
    gaps = [gap for pair in combinations(moments[: 4 * _FEW_LINES], 2) for gap in _gaps(*pair)]
    return bool(gaps) and not any(map(context.amount.fits, gaps))


def _is_plausible_share(context: NumberContext, known: Sequence[KnownNumber], scope: LookupScope) -> bool:
    """Tell whether a share with no stated total, as in "A sent 41%", agrees with one of the largest totals."""
    stated = [each.value for each in _nearest_first(context, known)]
    if stated and max(stated) > stated[0]:
        return False
    any_count = replace(context, amount=replace(context.amount, value=math.inf, hedge="about"))
    found = [each for cited in scope.cited for each in islice(figures(any_count, cited), _FEW_LINES)]
    # A call's own counts cover all its records, so they cannot be the part in a sentence about one address.
    own = [figure for figure, how in found if not context.own or how.line or how.verdict is Verdict.DERIVED]
    totals = {figure for figure, _ in found} | {each.value for each in _counts(known)}
    shares = (100 * part / whole for part in stated[:1] or own[:2] for whole in sorted(totals)[-3:] if part < whole)
    return any(map(context.amount.fits, shares))


def _in_sentence(context: NumberContext, known: Sequence[KnownNumber]) -> list[KnownNumber]:
    here = [each for each in known if each.statement is context.clause.parsed.statement]
    return sorted(here, key=lambda each: each.mention.start)


def _nearest_first(context: NumberContext, known: Sequence[KnownNumber]) -> list[KnownNumber]:
    counts = _counts(_in_sentence(context, known))
    return sorted(counts, key=lambda each: abs(each.mention.start - context.mention.start))


def _counts(known: Sequence[KnownNumber]) -> list[KnownNumber]:
    return [each for each in known if each.mention.kind == "count"]


def _sums(context: NumberContext, known: Sequence[KnownNumber]) -> Iterator[Result]:
    statement, words = context.clause.parsed.statement, context.clause.words
    here = _in_sentence(context, known)
    below = [each for each in known if any(each.statement is child for child in statement.children)]
    parts = _counts(here)
    yield from _listed(context, here)
    yield from _listed(context, below)
    yield from _written_out(context, parts)
    yield from _sum(_counts(below))
    yield from _sum(_breakdown(context, parts))
    if vocabulary.within("total", words):
        yield from _sum(_column_above(context, known) if statement.kind is StatementKind.ROW else [])
        yield from _sum(parts)
    if vocabulary.within("difference", words) and len(parts) > 1:
        whole, *rest = sorted(parts, key=lambda each: -each.value)
        yield whole.value - sum(each.value for each in rest), _formula([whole, *rest], "−"), whole.result.evidence


def _sum(parts: Sequence[KnownNumber]) -> Iterator[Result]:
    if len(parts) > 1:
        yield sum(each.value for each in parts), _formula(parts, "+"), parts[0].result.evidence


def _formula(parts: Sequence[KnownNumber], operator: str) -> str:
    return "is " + f" {operator} ".join(f"{each.value:,.10g}" for each in parts)


def _written_out(context: NumberContext, parts: Sequence[KnownNumber]) -> Iterator[Result]:
    """Evaluate each expression such as "115 + 32" in the sentence."""
    text, runs = context.clause.parsed.masked, [(each.value, each.mention.value, each) for each in parts[:1]]
    for left, right in pairwise(parts):
        if operator := _OPERATOR.fullmatch(text, left.mention.end, right.mention.start):
            result, formula, first = runs.pop()
            sign, symbol = (1, "+") if operator["plus"] else (-1, "−")
            runs.append((result + sign * right.value, f"{formula} {symbol} {right.mention.value}", first))
        else:
            runs.append((right.value, right.mention.value, right))
    for result, formula, first in runs:
        if formula != first.mention.value:
            yield result, f"is {formula}", first.result.evidence


def _breakdown(context: NumberContext, parts: Sequence[KnownNumber]) -> list[KnownNumber]:
    """Return the parts that follow a total, as in "147 failures: 115 in one hour and 32 in the next"."""
    masked, end = context.clause.parsed.masked, context.mention.end
    later = [each for each in parts if each.mention.start >= end]
    opening = _BREAKDOWN.search(masked, end, later[0].mention.start) if later else None
    closing = masked.find(")", opening.end()) if opening and opening[0] == "(" else -1
    return [each for each in later if opening and (closing < 0 or each.mention.start < closing)]


def _column_above(context: NumberContext, known: Sequence[KnownNumber]) -> list[KnownNumber]:
    row = context.clause.parsed.statement
    column = row.text.count("|", 0, context.mention.start)
    # The rows of one table share one tuple of headers.
    above = [each for each in _counts(known) if each.statement.columns is row.columns]
    return [
        each
        for each in above
        if each.statement.start < row.start and each.statement.text.count("|", 0, each.mention.start) == column
    ]


def _listed(context: NumberContext, known: Sequence[KnownNumber]) -> Iterator[Result]:
    """Count the values that are named, for a number such as the one in "three addresses"."""
    named = {(role(each.mention), each.mention.value): each for each in known if not each.mention.is_figure}
    counts = Counter(kind for kind, _ in named)
    for (kind, _), each in named.items():
        if kind == context.counted_kind:
            yield counts[kind], "is the number of those that the answer names", each.result.evidence


def _ratios(context: NumberContext, known: Sequence[KnownNumber]) -> Iterator[Result]:
    """Divide the count nearest to the share or ratio by each other count of its sentence, and the reverse."""
    counts = _nearest_first(context, known)
    factor = 100 if context.amount.kind is NumberKind.PERCENT else 1
    for other in counts[1:]:
        for part, whole in ((counts[0], other), (other, counts[0])):
            if whole.value and (part.value <= whole.value or factor == 1):
                yield (factor * part.value / whole.value, _formula([part, whole], "divided by"), part.result.evidence)


def _moments(context: NumberContext, known: Sequence[KnownNumber]) -> list[tuple[PartialTime, KnownNumber]]:
    stated = [each for each in _in_sentence(context, known) if each.mention.kind == "time"]
    return [(found[0].readings[0], each) for each in stated if (found := times.find(each.mention.value))]


def _precision(moment: PartialTime) -> int:
    parts = ((moment.second, 1), (moment.minute, 60), (moment.hour, 3600))
    return next((seconds for part, seconds in parts if part is not None), _DAY)


def _durations(context: NumberContext, known: Sequence[KnownNumber]) -> Iterator[Result]:
    for (first, start), (second, end) in combinations(_moments(context, known), 2):
        note = f"is the time between {start.mention.value} and {end.mention.value}"
        yield from ((gap, note, start.result.evidence) for gap in _gaps(first, second))


def _gaps(first: PartialTime, second: PartialTime) -> list[float]:
    """Return the possible numbers of seconds between two times.

    If they have no date, either may come first. A number of days may include both the first day and the last.
    """
    seconds = (second.in_zone(0).wall_clock - first.in_zone(0).wall_clock).total_seconds()
    alike = (first.year is None, first.day is None) == (second.year is None, second.day is None)
    gaps = [abs(seconds)] if alike and first.day else [seconds % _DAY, -seconds % _DAY]
    return [*gaps, abs(seconds) + _DAY] if first.hour is None or second.hour is None else gaps
