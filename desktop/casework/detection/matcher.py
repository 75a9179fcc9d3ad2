"""Run rules on the view `events`, a batch at a time. This runs in a worker process."""

import gc
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, starmap
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from casework.detection.conditions import ConditionEvaluator, FieldSearches
from casework.detection.correlation import MatchedRecord, RecordBurst, RuleHits, correlate
from casework.detection.event_fields import EventGroup, FieldValue, RowSet, rows_in, texts_of
from casework.detection.mapping import RoutedKind, SourceRoute, routes_for
from casework.detection.plan import PlannedRule, RulePlan
from casework.detection.queries import RuleQueries
from casework.detection.rules import WHOLE_RECORD, FieldTest, LogSource, RuleCondition, TextTest, field_tests
from casework.records.detection import (
    LEVELS,
    DetectionMatch,
    DetectionReport,
    MatchChunk,
    RuleLevel,
    RuleState,
    RuleStatus,
)
from casework.records.formatting import shortened
from casework.system.home import resource_text

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

BATCH_EVENTS = 50_000
_BATCH_CHARACTERS = 60_000_000
_FETCH_EVENTS = 1024
_CHUNK_MATCHES = 5000
_LONGEST_VALUE = 1000
_MOST_REFS = 10_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_RECORD_COLUMNS = ("ref", "source", "host", "#time", "repeats")

_Routes = tuple[tuple[LogSource, SourceRoute], ...]


def match_events(plan: RulePlan, connection: "Connection") -> Generator[MatchChunk, None, DetectionReport]:
    """Yield the matches of the rules among the events that are not duplicates, and return a report on the run."""
    run = _DetectionRun(plan)
    counts: Counter[RuleLevel] = Counter()
    # Each batch makes millions of objects without cycles, and the collector would look at them all many times.
    collecting = gc.isenabled()
    gc.disable()
    try:
        for matches in run.chunks(connection):
            counts.update(match.level for match in matches)
            yield MatchChunk(matches, run.events)
    finally:
        if collecting:
            gc.enable()
    statuses = (*map(run.status, plan.rules), *plan.problems)
    by_level = {level: counts[level] for level in reversed(LEVELS) if counts[level]}
    return DetectionReport(tuple(each.info for each in plan.rule_sets), statuses, run.events, by_level, run.untimed)


class _DetectionRun:
    def __init__(self, plan: RulePlan) -> None:
        self.events = self.untimed = 0
        self._plan = plan
        self._rules: dict[LogSource, list[tuple[PlannedRule, RuleCondition]]] = defaultdict(list)
        for planned in plan.rules:
            if planned.condition:
                self._rules[planned.rule.log_source].append((planned, planned.condition))
        self._queried = {action for each in plan.rules if each.rule.query for action in each.rule.query.actions}
        self._searches: dict[LogSource, FieldSearches] = {}
        self._routes: dict[RoutedKind, _Routes] = {}
        self._ran: set[PlannedRule] = set()
        self._failures: dict[PlannedRule, str] = {}
        self._hits: dict[PlannedRule, RuleHits] = defaultdict(RuleHits)

    def chunks(self, connection: "Connection") -> Iterator[list[DetectionMatch]]:
        cursor = connection.execute(resource_text("detection/events.sql"))
        names = [column[0] for column in cursor.description]
        while groups := self._next_batch(cursor):
            while groups:
                routes, (rows, fields) = groups.popitem()
                yield from _in_chunks(self._match_group(routes, EventGroup(names, rows, fields)))
            yield []
        yield from _in_chunks(self._correlations())
        self._hits.clear()
        yield from _in_chunks(self._queries(connection))

    def status(self, planned: PlannedRule) -> RuleStatus:
        if planned in self._ran:
            return planned.status(RuleState.RAN)
        if planned in self._failures:
            return planned.status(RuleState.INVALID, self._failures[planned])
        if planned.rule.query:
            actions = " or ".join(planned.rule.query.actions)
            return planned.status(RuleState.NOT_LOGGED, f"The sources hold no {actions} events.")
        if planned.inputs:
            return planned.status(RuleState.NOT_LOGGED, "The sources hold no events for a rule that it correlates.")
        if planned.rule.log_source in self._searches:
            return planned.status(RuleState.NOT_LOGGED, "No event of its log has the id or the fields that it needs.")
        return planned.status(RuleState.NOT_LOGGED, f"The sources hold no {planned.rule.log_source} events.")

    def _next_batch(self, cursor: "Connection") -> dict[_Routes, tuple[list[Any], list[dict[str, Any]]]]:
        """Return the rows and own fields of the next events, by the routes that they belong to."""
        groups: dict[_Routes, tuple[list[Any], list[dict[str, Any]]]] = {}
        by_kind: dict[tuple[Any, ...], tuple[list[Any], list[dict[str, Any]]]] = {}
        count = size = 0
        while count < BATCH_EVENTS and size < _BATCH_CHARACTERS and (rows := cursor.fetchmany(_FETCH_EVENTS)):
            count += len(rows)
            for row in rows:
                size += row[1]
                fields = _decoded(row[0])
                channel = str(fields.get("Channel") or fields.get("Provider_Name")) if row[2] == "windows" else None
                if (group := by_kind.get(kind := (row[2], row[3], row[4], row[5], channel))) is None:
                    group = by_kind[kind] = groups.setdefault(self._routes_of(RoutedKind(*kind)), ([], []))
                group[0].append(row)
                group[1].append(fields)
        self.events += count
        return groups

    def _routes_of(self, kind: RoutedKind) -> _Routes:
        if kind not in self._routes:
            every = ((source, route) for source in self._rules for route in routes_for(source))
            self._routes[kind] = tuple((source, route) for source, route in every if route.accepts(kind))
        return self._routes[kind]

    def _match_group(self, routes: _Routes, group: EventGroup) -> Iterator[DetectionMatch]:
        # An event can belong to a log source by two routes, and still matches a rule only once.
        matched: dict[PlannedRule, RowSet] = {}
        records: dict[int, MatchedRecord | None] = {}
        for source, route in routes:
            rules = self._rules[source]
            searches = self._searches.get(source) or FieldSearches(condition for _, condition in rules)
            evaluator = ConditionEvaluator(group, route, searches)
            if not evaluator.rows:
                continue
            self._searches[source] = searches
            for planned, condition in rules:
                if (title := route.title_of(planned.rule)) is None:
                    continue
                rows = evaluator.matching(condition, evaluator.rows)
                if planned not in self._ran and (rows or evaluator.can_see(condition)):
                    self._ran.add(planned)
                if rows and (rows := rows & ~matched.get(planned, 0)):
                    matched[planned] = matched.get(planned, 0) | rows
                    if planned.is_input:
                        self._keep_hits(planned, evaluator, rows, records)
                    if planned.raises_alerts:
                        yield from _event_matches(planned, title, condition, evaluator, rows)
        untimed = {row for row, record in records.items() if record is None}
        if None in (times := group.shared("#time")):
            actions = group.shared("action")
            untimed |= {row for row, time in enumerate(times) if time is None and actions[row] in self._queried}
        self.untimed += len(untimed)

    def _keep_hits(
        self,
        planned: PlannedRule,
        evaluator: ConditionEvaluator,
        rows: RowSet,
        records: dict[int, MatchedRecord | None],
    ) -> None:
        hits, positions = self._hits[planned], rows_in(rows).tolist()
        new = [row for row in positions if row not in records]
        records.update(zip(new, starmap(_record, evaluator.group.cells(new, *_RECORD_COLUMNS)), strict=True))
        timed = {row: record for row in positions if (record := records[row])}
        hits.times += [record.microseconds for record in timed.values()]
        hits.subjects += timed.values()
        for name in planned.kept_fields:
            column = evaluator.column(name)
            texts = {value: ", ".join(texts_of(value)) or None for value in column.distinct}
            hits.values[name].extend([texts[column.values[row]] for row in timed])

    def _correlations(self) -> Iterator[DetectionMatch]:
        for planned in self._plan.rules:
            if correlation := planned.rule.correlation:
                inputs = [self._hits[each] for each in planned.inputs]
                kept = planned.kept_fields if planned.is_input else None
                bursts, self._hits[planned] = correlate(correlation, inputs, kept)
                needs = all if correlation.kind.startswith("temporal") else any
                if bursts or needs(each in self._ran for each in planned.inputs):
                    self._ran.add(planned)
                if planned.raises_alerts:
                    yield from (_burst_match(planned, burst) for burst in bursts)

    def _queries(self, connection: "Connection") -> Iterator[DetectionMatch]:
        actions, queries = {kind.action for kind in self._routes}, RuleQueries(connection, _MOST_REFS)
        for planned in self._plan.rules:
            if (query := planned.rule.query) and actions.intersection(query.actions):
                # DuckDB's errors cannot be named here. A query that runs out of memory must not stop the other rules.
                try:
                    bursts = queries.bursts(query.sql)
                except Exception as error:
                    # A full or failing disk is not the rule's fault, and the run must not count as complete.
                    if type(error).__name__ == "IOException":
                        raise
                    self._failures[planned] = f"Its query failed with {type(error).__name__}."
                    continue
                self._ran.add(planned)
                yield from (_burst_match(planned, burst) for burst in bursts)


def _in_chunks(matches: Iterator[DetectionMatch]) -> Iterator[list[DetectionMatch]]:
    while chunk := list(islice(matches, _CHUNK_MATCHES)):
        yield chunk


def _decoded(text: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = msgspec.json.decode(text)
    except msgspec.DecodeError:
        # DuckDB also allows NaN and numbers of any size.
        fields = json.loads(text, parse_constant=str, parse_float=str, parse_int=str)
    return fields


def _record(ref: str, source: str, host: str | None, time: int | None, repeats: int | None) -> MatchedRecord | None:
    return (
        None if time is None else MatchedRecord(time, ref, sys.intern(source), host and sys.intern(host), repeats or 1)
    )


def _event_matches(
    planned: PlannedRule, title: str, condition: RuleCondition, evaluator: ConditionEvaluator, rows: RowSet
) -> Iterator[DetectionMatch]:
    fields: dict[int, dict[str, str]] = {row: {} for row in rows_in(rows).tolist()}
    for test, found in evaluator.reasons(condition, rows):
        values = evaluator.column(test.field).values
        for row in rows_in(found).tolist():
            fields[row].setdefault(test.field or "keywords", _shown(test, values[row]))
    excluding = {test.field for test, negated in field_tests(condition) if negated and evaluator.route.stand_in}
    # An artefact matches only if no exclusion can hold, whatever the fields that it lacks.
    excluding = set() if evaluator.route.shows else excluding
    exclusions = {name: evaluator.column(name).values for name in sorted(excluding)}
    records = evaluator.group.cells(fields, *_RECORD_COLUMNS)
    for (row, matched), (ref, source, host, time, _) in zip(fields.items(), records, strict=True):
        unapplied = tuple(name for name, values in exclusions.items() if not values[row])
        match = _match(planned, ref, source, host, time, fields=matched, unapplied=unapplied)
        yield match if title == match.title else replace(match, title=title)


def _shown(test: FieldTest, value: FieldValue) -> str:
    """Return a matched value, shortened around the text that was looked for."""
    text = ", ".join(texts_of(value))
    if isinstance(test, TextTest) and (len(text) > _LONGEST_VALUE or test.field == WHOLE_RECORD):
        literals = (*test.contains, *test.ends, *(literal for literal, _ in test.wildcards))
        found = next((at for at in map(text.casefold().find, literals) if at >= 0), 0)
        if (start := found - 100) > 0:
            text = f"…{text[start:]}"
    return shortened(text, _LONGEST_VALUE)


def _burst_match(planned: PlannedRule, burst: RecordBurst) -> DetectionMatch:
    first, last = burst.records[0], burst.records[-1]
    listed = burst.records if len(burst.records) <= _MOST_REFS else [*burst.records[: _MOST_REFS - 1], last]
    group = {name: shortened(value, _LONGEST_VALUE) for name, value in burst.group.items()}
    return _match(
        planned,
        first.ref,
        first.source,
        first.host,
        first.microseconds,
        fields=group,
        refs=tuple(each.ref for each in listed),
        count=burst.count,
        group=group,
        end=_time_text(last.microseconds),
    )


def _match(
    planned: PlannedRule, ref: str, source: str, host: str | None, microseconds: int | None, **details: Any
) -> DetectionMatch:
    rule, rule_set = planned.rule, planned.rule_set.info
    return DetectionMatch(
        rule_id=rule.id,
        title=rule.title,
        level=rule.level,
        author=rule.author,
        techniques=rule.techniques,
        ref=ref,
        source=source,
        host=host,
        timestamp=_time_text(microseconds),
        tactics=rule.tactics,
        rule_set=rule_set.name,
        link=planned.link,
        licence=rule.licence or rule_set.licence,
        **details,
    )


def _time_text(microseconds: int | None) -> str | None:
    if microseconds is None:
        return None
    return (_EPOCH + timedelta(microseconds=microseconds)).isoformat().replace("+00:00", "Z")
