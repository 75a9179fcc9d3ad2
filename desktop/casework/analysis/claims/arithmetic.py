"""Numbers that follow from others that were found: sums, differences, shares and lengths of time."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations

from msgspec import Struct

from casework.analysis import times
from casework.analysis.claims import vocabulary
from casework.analysis.claims.amounts import Measure
from casework.analysis.claims.clauses import role
from casework.analysis.claims.exhibits import Exhibit
from casework.analysis.claims.figures import figures
from casework.analysis.claims.layout import Statement
from casework.analysis.claims.lookup import Finding, Scope
from casework.analysis.claims.mentions import Mention
from casework.analysis.claims.subjects import Subject
from casework.records.claims import Verdict

# With more operands than this, some pair would give almost any small number.
_OPERANDS = 12
_DAY = 86400
# A length of time is sought between the first and last few lines about its subject.
_ENDS, _LONGEST_RUN = 4, 5000

Result = tuple[float, str, Exhibit | None]
Operand = tuple[float, Exhibit | None]


class Known(Struct, frozen=True):
    """A value of the answer that was found in evidence."""

    statement: Statement
    mention: Mention
    finding: Finding


def derive(subject: Subject, known: Sequence[Known], scope: Scope) -> Finding | None:
    statement = subject.clause.reading.statement
    near = sorted(known, key=lambda each: abs(each.statement.start - statement.start))
    ways = {Measure.COUNT: _sums, Measure.DURATION: _durations}.get(subject.amount.measure, _ratios)
    for result, note, exhibit in ways(subject, near, scope):
        if subject.amount.fits(result):
            verdict = Verdict.DERIVED if scope.cited else Verdict.UNCITED
            return Finding(verdict, note, exhibit)
    return None


def can_time(subject: Subject, scope: Scope) -> bool:
    """A length of time can run between any two records, so it is judged only where all of them were tried."""
    stated = sum(mention.kind == "time" for mention in subject.clause.reading.mentions)
    calls = [cited.exhibit.call for cited in scope.cited]
    return stated > 1 or (bool(calls) and all(2 < call.lines <= 2 * _ENDS for call in calls))


def _stated(known: Sequence[Known]) -> list[Operand]:
    return [
        (each.mention.amount.value, each.finding.exhibit)
        for each in known
        if each.mention.amount and each.mention.amount.measure is Measure.COUNT
    ]


def _operands(known: Sequence[Known], scope: Scope) -> list[Operand]:
    exhibits = [cited.exhibit for cited in scope.cited if not cited.exhibit.standing.void]
    counted = [(float(count), exhibit) for exhibit in exhibits for count in exhibit.call.counts]
    stated = _stated(known)[:_OPERANDS]
    return stated + [each for each in counted if each not in stated]


def _sums(subject: Subject, known: Sequence[Known], scope: Scope) -> Iterator[Result]:
    reading = subject.clause.reading
    here = [each for each in known if each.statement is reading.statement]
    below = [each for each in known if any(each.statement is member for member in reading.statement.members)]
    for group in (here, below, known):
        yield from _listed(subject, group)
        if len(parts := _stated(group)) > 1 and group is not known:
            yield sum(value for value, _ in parts), "is the sum of the counts given with it", parts[0][1]
    parts, operands = _stated(known), _operands(known, scope)
    pairs = [(max(a, b), min(a, b), exhibit) for (a, exhibit), (b, _) in combinations(operands, 2)]
    if vocabulary.within("total", subject.clause.words):
        if len(parts) > 2:
            yield sum(value for value, _ in parts), "is the sum of the other counts", parts[0][1]
        yield from ((high + low, f"is {high:,.10g} + {low:,.10g}", exhibit) for high, low, exhibit in pairs)
    if vocabulary.within("difference", subject.clause.words):
        yield from ((high - low, f"is {high:,.10g} − {low:,.10g}", exhibit) for high, low, exhibit in pairs)
        for whole, exhibit in operands:
            yield whole - sum(value for value, _ in parts if value < whole), f"is the rest of {whole:,.10g}", exhibit


def _listed(subject: Subject, known: Sequence[Known]) -> Iterator[Result]:
    """A count such as "three addresses" may be of those that the answer names."""
    named = {(role(each.mention), each.mention.value): each for each in known if not each.mention.is_figure}
    counts = Counter(kind for kind, _ in named)
    for (kind, _), each in named.items():
        if kind == subject.counted_kind:
            yield counts[kind], "is the number of those that the answer names", each.finding.exhibit


def _ratios(subject: Subject, known: Sequence[Known], scope: Scope) -> Iterator[Result]:
    operands = _operands(known, scope)
    # A share may be given without its count, as in "A sent 41%".
    parts = [
        (figure, cited.exhibit) for cited in scope.cited for figure, _ in islice(figures(subject, cited), _OPERANDS)
    ]
    factor = 100 if subject.amount.measure is Measure.PERCENT else 1
    here = [each for each in known if each.statement is subject.clause.reading.statement]
    here.sort(key=lambda each: abs(each.mention.start - subject.mention.start))
    nearest = {value for value, _ in _stated(here)[:1]}
    for (part, exhibit), (whole, _) in permutations(dict.fromkeys([*operands, *parts]), 2):
        if whole and (part <= whole or factor == 1) and nearest <= {part, whole}:
            yield factor * part / whole, f"is {part:,.10g} divided by {whole:,.10g}", exhibit


def _durations(subject: Subject, known: Sequence[Known], scope: Scope) -> Iterator[Result]:
    stated = [(each.mention.value, each.finding.exhibit) for each in known if each.mention.kind == "time"]
    texts = stated[:_OPERANDS]
    if sum(mention.kind == "time" for mention in subject.clause.reading.mentions) < 2:
        for exhibit in (cited.exhibit for cited in scope.cited):
            about = [subject.term(anchor) for anchor in subject.anchors if anchor.kind != "time"]
            lines = exhibit.lines(about[:1] if exhibit.call.lines > 2 * _ENDS else ())
            texts += [
                (line.text, exhibit)
                for line in [*islice(lines, _ENDS), *deque(islice(lines, _LONGEST_RUN), maxlen=_ENDS)]
            ]
    moments = [(found[0].readings[0], exhibit) for text, exhibit in texts if (found := times.find(text))]
    for (first, source), (second, _) in combinations(moments, 2):
        seconds = (second.in_zone(0).wall_clock - first.in_zone(0).wall_clock).total_seconds()
        alike = (first.year is None, first.day is None) == (second.year is None, second.day is None)
        for length in [abs(seconds)] if alike and first.day else [seconds % _DAY, -seconds % _DAY]:
            yield length, "is the time between two times in {}", source
        if first.hour is None or second.hour is None:
            yield abs(seconds) + _DAY, "is the number of days from one date to another in {}, with both", source
