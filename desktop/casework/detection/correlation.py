"""Find the bursts of a correlation rule among the matches of the rules that it names."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count, repeat
from operator import attrgetter

from msgspec import Struct, field

from casework.detection.conditions import COMPARISONS, number_in
from casework.detection.rules import RuleCorrelation

# The first and the last position of some hits, which are in time order.
_Window = tuple[int, int]
_DISTINCT_KINDS = ("value_count", "temporal")


class MatchedRecord(Struct, frozen=True, eq=False, gc=False):
    """A record that a correlation may count."""

    microseconds: int
    ref: str
    source: str
    host: str | None
    repeats: int


class RecordBurst(Struct, frozen=True, eq=False):
    """Records that together meet a correlation's condition."""

    records: list[MatchedRecord]
    count: int | float
    group: dict[str, str]


class RuleHits(Struct):
    """The matches of one rule, as lists of equal length.

    A burst is listed at each time at which its condition held, so that a sequence can follow any part of a long burst.
    """

    times: list[int] = field(default_factory=list)
    subjects: list[MatchedRecord | RecordBurst] = field(default_factory=list)
    values: dict[str, list[str | None]] = field(default_factory=lambda: defaultdict(list))


class _Hit(Struct, gc=False):
    time: int
    # The position of its rule in the correlation, and its own position in that rule's `RuleHits`.
    step: int
    position: int
    subject: MatchedRecord | RecordBurst
    # What it adds to the measure: a number, or a value that is counted once.
    amount: float
    value: object


def correlate(
    correlation: RuleCorrelation, inputs: Sequence[RuleHits], kept_fields: set[str] | None
) -> tuple[list[RecordBurst], RuleHits]:
    """Return the bursts in time order, and unless `kept_fields` is None, the same as hits for a further correlation."""

    def value(hit: _Hit, name: str) -> str | None:
        return inputs[hit.step].values[correlation.aliases[hit.step].get(name, name)][hit.position]

    bursts, output = [], RuleHits()
    for hits in _groups(correlation, inputs):
        hits.sort(key=attrgetter("time", "step"))
        for first, ends in _merged(_windows(correlation, hits)):
            inside = hits[first : ends[-1] + 1]
            group = {name: text for name in correlation.group_by if (text := value(inside[0], name))}
            records = _records(inside)
            temporal = correlation.kind in ("temporal", "temporal_ordered")
            total = sum(each.repeats for each in records) if temporal else _measure(correlation, inside)
            bursts.append(burst := RecordBurst(records, int(total) if total == int(total) else total, group))
            for end in ends if kept_fields is not None else ():
                output.times.append(hits[end].time)
                output.subjects.append(burst)
                for name in kept_fields or ():
                    output.values[name].append(value(hits[end], name))
    return sorted(bursts, key=lambda each: each.records[0].microseconds), output


def _groups(correlation: RuleCorrelation, inputs: Sequence[RuleHits]) -> Iterator[list[_Hit]]:
    """Yield the hits of each group. A hit that lacks a field of the group, or the measured field, is left out."""
    groups: dict[tuple[str, ...], list[_Hit]] = defaultdict(list)
    for step, (hits, aliases) in enumerate(zip(inputs, correlation.aliases, strict=True)):
        keys = _comparable_rows(hits, [aliases.get(name, name) for name in correlation.group_by])
        measured = _comparable_rows(hits, [aliases.get(name, name) for name in correlation.fields])
        amounts: Iterable[float | None] = (
            each.repeats if isinstance(each, MatchedRecord) else 1 for each in hits.subjects
        )
        if correlation.kind not in ("event_count", *_DISTINCT_KINDS, "temporal_ordered"):
            amounts = map(
                cache(number_in), _comparable(hits, aliases.get(correlation.fields[0], correlation.fields[0]))
            )
        by_value = correlation.kind == "value_count"
        rows = zip(count(), hits.times, hits.subjects, keys, measured, amounts)
        for position, time, subject, key, value, amount in rows:
            if amount is not None and "" not in key and "" not in value:
                groups[key].append(_Hit(time, step, position, subject, amount, value if by_value else step))
    # A record that two of the rules match, or a burst, is added up only once.
    repeated = len(inputs) > 1 or any(isinstance(each, RecordBurst) for each in inputs[0].subjects[:1])
    for group in groups.values():
        if repeated and correlation.kind not in (*_DISTINCT_KINDS, "temporal_ordered"):
            group = list({hit.subject: hit for hit in reversed(group)}.values())[::-1]
        yield group


def _comparable_rows(hits: RuleHits, names: list[str]) -> Iterable[tuple[str, ...]]:
    return zip(*(_comparable(hits, name) for name in names), strict=True) if names else repeat(())


def _comparable(hits: RuleHits, name: str) -> list[str]:
    """Return a field's values without their letter case, and "" where there is none."""
    folded = {each: "" if each in (None, "-") else str(each).casefold() for each in set(hits.values[name])}
    values = [folded[each] for each in hits.values[name]]
    if name == "host":
        # Many logs do not name their host, but one such file comes from one host.
        firsts = (each if isinstance(each, MatchedRecord) else each.records[0] for each in hits.subjects)
        return [value or first.source for value, first in zip(values, firsts, strict=True)]
    return values


def _windows(correlation: RuleCorrelation, hits: list[_Hit]) -> Iterator[_Window]:
    """Yield the windows in which the condition holds, in order."""
    span = correlation.seconds * 10**6
    if correlation.kind == "temporal_ordered":
        return _sequences(hits, span, len(correlation.rules))
    only_grows = correlation.kind in ("event_count", "value_count", "value_sum", "temporal")
    if only_grows and all(comparison in ("gt", "gte") for comparison, _ in correlation.limits):
        return _sliding(correlation, hits, span)
    return _consecutive(correlation, hits, span)


def _sliding(correlation: RuleCorrelation, hits: list[_Hit], span: int) -> Iterator[_Window]:
    distinct = correlation.kind in _DISTINCT_KINDS
    least = max(math.nextafter(limit, math.inf) if each == "gt" else limit for each, limit in correlation.limits)
    if distinct and len({hit.value for hit in hits}) < least:
        return
    values: dict[object, int] = {}
    first, total = 0, 0.0
    for last, hit in enumerate(hits):
        total += hit.amount
        # Only the latest position of each value matters.
        values[hit.value] = last
        while hit.time - (old := hits[first]).time > span:
            total -= old.amount
            if values[old.value] == first:
                del values[old.value]
            first += 1
        if (len(values) if distinct else total) >= least:
            yield first, last


def _consecutive(correlation: RuleCorrelation, hits: list[_Hit], span: int) -> Iterator[_Window]:
    """Yield windows that do not overlap. With sliding windows, the start of every burst would meet an upper limit."""
    first = 0
    while first < len(hits):
        after = bisect_right(hits, hits[first].time + span, first, key=attrgetter("time"))
        measure = _measure(correlation, hits[first:after])
        if all(COMPARISONS[comparison](measure, limit) for comparison, limit in correlation.limits):
            yield first, after - 1
        first = after


def _sequences(hits: list[_Hit], span: int, steps: int) -> Iterator[_Window]:
    # For each step, the latest sequences that reached it. One record cannot be two steps, so one is not enough.
    reached: list[deque[tuple[_Hit, ...]]] = [deque(maxlen=steps) for _ in range(steps)]
    openers = [position for position, hit in enumerate(hits) if hit.step == 0]
    for last, hit in enumerate(hits):
        earlier = reversed(reached[hit.step - 1]) if hit.step else [()]
        sequences = ((*each, hit) for each in earlier if all(step.subject is not hit.subject for step in each))
        if not (sequence := next((each for each in sequences if hit.time - each[0].time <= span), None)):
            continue
        reached[hit.step].append(sequence)
        if hit.step == steps - 1:
            yield openers[bisect_left(openers, hit.time - span, key=lambda position: hits[position].time)], last


def _merged(windows: Iterator[_Window]) -> list[tuple[int, list[int]]]:
    """Join the windows that overlap, and return for each burst its first position and the ends of its windows."""
    bursts: list[tuple[int, list[int]]] = []
    for first, last in windows:
        if bursts and first <= bursts[-1][1][-1]:
            bursts[-1][1].append(last)
        else:
            bursts.append((first, [last]))
    return bursts


def _measure(correlation: RuleCorrelation, hits: list[_Hit]) -> float:
    if correlation.kind in _DISTINCT_KINDS:
        return len({hit.value for hit in hits})
    amounts = sorted(hit.amount for hit in hits)
    if correlation.kind in ("value_median", "value_percentile"):
        rank = (len(amounts) - 1) * correlation.percentile / 100
        below, above = amounts[math.floor(rank)], amounts[math.ceil(rank)]
        return below + (above - below) * (rank % 1)
    return sum(amounts) / len(amounts) if correlation.kind == "value_avg" else sum(amounts)


def _records(hits: list[_Hit]) -> list[MatchedRecord]:
    subjects = dict.fromkeys(hit.subject for hit in hits)
    records = (record for each in subjects for record in (each.records if isinstance(each, RecordBurst) else [each]))
    return sorted(dict.fromkeys(records), key=attrgetter("microseconds"))
