"""Say what a measure may have missed, and what a zero does and does not show. This runs in a worker."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

from msgspec.structs import replace

from casework.logs.browsing.filter_text import parsed_time
from casework.logs.browsing.values import folded_value
from casework.logs.events import actions
from casework.logs.measuring.matches import EventTotals, MatchingEvents
from casework.logs.measuring.phrases import (
    events_text,
    field_noun,
    file_text,
    is_plain,
    span_text,
    value_text,
    wanted_text,
)
from casework.records.browsing import SEARCH_FIELDS, Comparison, EventCondition, EventFilter
from casework.records.coverage import Coverage
from casework.records.formatting import counted, series

# These choose the logs to search. The other fields choose events in them.
_SCOPE = ("source", "host", "format")
_KIND = ("action", "outcome")
_NEAREST = 4
_ALIKE, _SLIP = 0.6, 0.88
_MOST_EXPLAINED = 8
_NAMED_SOURCES = 3


def sources_text(totals: EventTotals, *, with_counts: bool = False) -> str:
    """Name the files that some events are in, or count them if they are many."""
    if len(totals.sources) > _NAMED_SOURCES:
        return counted(len(totals.sources), "file")
    with_counts = with_counts and len(totals.sources) > 1
    named = ((file_text(name, totals.sources), events) for name, events in totals.sources.most_common())
    return series([f"{name} ({events:,})" if with_counts else name for name, events in named])


def left_out(matching: MatchingEvents) -> Iterator[str]:
    """Yield a sentence for the events that failed the filter only because their records do not say."""
    wanted = matching.filter
    if untimed := _without_times(wanted):
        count = matching.under(untimed).count("timestamp IS NULL")
        yield from [f"Left out for having no time: {count:,} {events_text(untimed, count)}."] if count else []
    if any(each.field == "outcome" and is_plain(each) for each in wanted.conditions):
        others = _only(wanted, [each for each in wanted.conditions if each.field != "outcome"])
        # Without a kind of event, this would count every record that has no outcome by its nature.
        if any(each.field == "action" for each in others.conditions):
            count = matching.under(others).count("outcome IS NULL")
            yield from [f"Left out for not saying whether they succeeded: {count:,}."] if count else []


def doubts(coverage: Coverage, sources: Collection[str]) -> Iterator[str]:
    """Yield a sentence on what could not be read in the case, and one on what was assumed about these files."""
    unparsed = sum(each.unparsed for file in coverage.files for each in file.formats)
    partial = sum(file.partial for file in coverage.files)
    unread = [f"{counted(unparsed, 'record')} could not be parsed"] if unparsed else []
    unread += [f"{counted(partial, 'file')} could not be read in full"] if partial else []
    if unread:
        yield f"In the case, {series(unread)}."
    notes = (note for file in coverage.files if file.name in sources for note in file.notes)
    if assumed := sorted({note.assumed.replace("_", " ") for note in notes if note.assumed}):
        yield f"The {series(assumed)} {'was' if len(assumed) == 1 else 'were'} assumed."


def zero(matching: MatchingEvents, coverage: Coverage, met: list[EventCondition]) -> Iterator[str]:
    """Yield the sentences for a filter that no event passes: what was searched, and what is there instead.

    The conditions that those other events meet are added to `met`.
    """
    wanted = matching.filter
    scope = EventFilter(conditions=tuple(each for each in wanted.conditions if each.field in _SCOPE))
    searched = matching.under(scope).totals()
    if not searched.events:
        scope, searched = EventFilter(), matching.under(EventFilter()).totals()
    logged = f", logged {span_text(*searched.logged)}" if searched.logged else ""
    records = f"{counted(searched.records, 'record')}" + (f" of {sources_text(searched)}" if searched.sources else "")
    yield f"No {events_text(wanted, 0)} were found in {records}{logged}."
    yield from _uncovered_time(wanted, searched)
    if unlogged := _unlogged(matching, scope):
        yield unlogged
    else:
        yield from left_out(matching)
        yield from _instead(matching, met)
    formats = (each for file in coverage.files if file.name in searched.sources for each in file.formats)
    if unknown := sum(each.records for each in formats if not each.understood):
        yield f"Of no known format, and so with few columns: {counted(unknown, 'record')}."
    yield from doubts(coverage, searched.sources)


def _uncovered_time(wanted: EventFilter, searched: EventTotals) -> Iterator[str]:
    start, end = (each and parsed_time(each) for each in (wanted.after, wanted.before))
    if (logged := searched.logged) and ((start and start > logged[1]) or (end and end <= logged[0])):
        yield "These logs do not cover that time, so they cannot show it."


def _unlogged(matching: MatchingEvents, scope: EventFilter) -> str:
    """Return the sentence that these logs have no event of the wanted kind at all, or "" if they have."""
    kind = [each for each in matching.filter.conditions if each.field == "action" and is_plain(each)]
    if not kind or matching.under(_only(scope, [*scope.conditions, *kind])).count():
        return ""
    noun = events_text(EventFilter(conditions=tuple(kind)), 0)
    held = [actions()[each.value][1] for each in matching.under(scope).groups("action").leading]
    others = f" Their commonest events are {series(held[:_NEAREST])}." if held else ""
    return f"These logs hold no {noun} at all, and may not record them.{others}"


def _instead(matching: MatchingEvents, met: list[EventCondition]) -> Iterator[str]:
    """Yield what is found when one part of the filter is dropped, or else which values occur nowhere."""
    wanted, found = matching.filter, False
    if untimed := _without_times(wanted):
        totals = matching.under(untimed).totals()
        if totals.first and totals.last:
            found = True
            yield f"Outside that time: {totals.events - totals.untimed:,}, {span_text(totals.first, totals.last)}."
    conditions = [each for each in wanted.conditions if each.field != "action"][:_MOST_EXPLAINED]
    for condition in conditions:
        others = matching.under(_only(wanted, [each for each in wanted.conditions if each != condition]))
        if count := others.count():
            found = True
            met += others.filter.conditions
            yield from _without(condition, others, count)
    for condition in () if found else (each for each in conditions if each.field not in _KIND):
        alone = EventFilter(conditions=(condition,))
        count, everything = matching.under(alone).count(), matching.under(EventFilter())
        met += [condition] if count else []
        nearest = "" if count else _nearest(everything, condition)
        sentence = f"The case has {f'{count:,}' if count else 'no'} {events_text(alone, count)}"
        yield f"{sentence}; {nearest}." if nearest else f"{sentence}."


def _without(condition: EventCondition, others: MatchingEvents, count: int) -> Iterator[str]:
    """Yield what the events hold that pass the rest of the filter."""
    there = f"There {'is' if count == 1 else 'are'} {count:,} {events_text(others.filter, count)}"
    if condition.field in SEARCH_FIELDS:
        yield f"{there}, which may use other words." if others.filter != EventFilter() else "A log may use other words."
    elif condition.field == "outcome":
        outcomes = others.totals().outcomes
        yield f"{there}: {outcomes['success']:,} succeeded and {outcomes['failure']:,} failed."
    elif nearest := _nearest(others, condition):
        yield f"{there}; {nearest}."
        if condition.field not in _SCOPE and (missing := others.missing(condition.field)):
            yield f"{missing:,} of them could not match, having no {field_noun(condition.field)} logged."
    else:
        yield f"{there}, with no {field_noun(condition.field)} logged."
    if condition.field in (*_KIND, *_SCOPE) or condition.negated or len(condition.values) != 1:
        return
    if condition.field in SEARCH_FIELDS:
        elsewhere = others.count(f"contains(lower(raw), {folded_value(condition.values[0])})")
    elif is_plain(condition):
        anywhere = replace(condition, field="anywhere")
        elsewhere = others.under(_only(others.filter, [*others.filter.conditions, anywhere])).count()
    else:
        return
    if elsewhere:
        value = wanted_text(condition.values[0], is_part=True)
        yield f"{value} does occur elsewhere in {counted(elsewhere, 'such event')}."


def _nearest(events: MatchingEvents, condition: EventCondition) -> str:
    """Name the values of a field that are most like the wanted one, or else the commonest, with their counts."""
    if condition.field in SEARCH_FIELDS:
        return ""
    groups = events.groups("day" if condition.field == "timestamp" else condition.field).leading
    similar = []
    if condition.test in (Comparison.IS, Comparison.CONTAINS) and not condition.negated:
        wanted = condition.values[0].casefold()[:100]
        likeness = {each.value: _likeness(wanted, each.value.casefold()[:100]) for each in groups}
        similar = sorted((x for x in groups if likeness[x.value] >= _ALIKE), key=lambda x: -likeness[x.value])
    if not (shown := (similar or groups)[:_NEAREST]):
        return ""
    noun = f"{field_noun(condition.field, len(shown))} {'is' if len(shown) == 1 else 'are'}"
    values = series([f"{value_text(each.value)} ({each.events:,})" for each in shown])
    return f"the {'nearest' if similar else 'commonest'} {noun} {values}"


def _likeness(wanted: str, value: str) -> float:
    """Return how alike two values are, from 0 to 1. Addresses are alike only in one network or by a slip in typing."""
    ratio = SequenceMatcher(None, wanted, value).ratio()
    is_address = re.fullmatch(r"[\d.]+", wanted) and wanted.count(".") == 3
    return 0 if is_address and ratio < _SLIP and wanted.split(".")[:2] != value.split(".")[:2] else ratio


def _only(wanted: EventFilter, conditions: list[EventCondition]) -> EventFilter:
    return replace(wanted, conditions=tuple(conditions))


def _without_times(wanted: EventFilter) -> EventFilter | None:
    """Return a filter without its tests of the time, or None if it has none."""
    untimed = EventFilter(conditions=tuple(each for each in wanted.conditions if each.field != "timestamp"))
    return None if untimed == wanted else untimed
