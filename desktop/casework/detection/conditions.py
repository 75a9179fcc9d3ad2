"""Work out which events of a group meet a condition."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import numpy as np

from casework.detection.event_fields import EventGroup, FieldColumn, RowSet, row_set, rows_in, texts_of
from casework.detection.mapping import SourceRoute
from casework.detection.rules import (
    AllOf,
    AnyOf,
    Comparison,
    EmptyTest,
    FieldTest,
    Negation,
    NetworkTest,
    NumberTest,
    ReferenceTest,
    RegexTest,
    RuleCondition,
    TextTest,
    field_tests,
)
from casework.detection.text_search import LiteralSearch, RegexFilter, compiled_regex

COMPARISONS: dict[Comparison, Callable[[float, float], bool]] = {
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "eq": operator.eq,
    "neq": operator.ne,
}
_RELATIONS: dict[str, Callable[[str, str], bool]] = {
    "equals": operator.eq,
    "starts": str.startswith,
    "ends": str.endswith,
    "contains": operator.contains,
}
# A rule that needs values of these fields which no event has is a rule whose events are not logged.
_KIND_FIELDS = frozenset({"EventID", "Channel", "Provider_Name", "action", "format"})


class FieldSearches:
    """The literals and expressions of some rules, by field. A field's search is built when it is first needed."""

    def __init__(self, conditions: Iterable[RuleCondition]) -> None:
        self._tests: dict[str, dict[TextTest, None]] = defaultdict(dict)
        self._searches: dict[str, LiteralSearch] = {}
        self._expressions: dict[str, dict[RegexTest, None]] = defaultdict(dict)
        self._filters: dict[str, RegexFilter] = {}
        for condition in conditions:
            for test, _ in field_tests(condition):
                if isinstance(test, TextTest):
                    self._tests[test.field][test] = None
                elif isinstance(test, RegexTest):
                    self._expressions[test.field][test] = None

    def of(self, field: str) -> LiteralSearch:
        if field not in self._searches:
            self._searches[field] = LiteralSearch(self._tests[field])
        return self._searches[field]

    def filter_of(self, field: str) -> RegexFilter:
        if field not in self._filters:
            self._filters[field] = RegexFilter(self._expressions[field])
        return self._filters[field]


class ConditionEvaluator:
    """Evaluates conditions on the events of a group that belong to one route."""

    def __init__(self, group: EventGroup, route: SourceRoute, searches: FieldSearches) -> None:
        self.group = group
        self.route = route
        self._searches = searches
        self._passed: dict[str, dict[TextTest, list[int]]] = {}
        self._candidates: dict[str, dict[RegexTest, list[int]]] = {}
        self.rows: RowSet = (1 << group.size) - 1
        for field, pattern in route.where:
            self.rows = self.matching(RegexTest(field, f"(?i){pattern}"), self.rows)

    def column(self, field: str) -> FieldColumn:
        return self.group.column(self.route.fields, field)

    def matching(self, condition: RuleCondition, rows: RowSet, negated: bool = False) -> RowSet:
        """Return those of `rows` that meet the condition. If it is `negated`, also the artefacts that may meet it."""
        if self.route.shows and not isinstance(condition, AllOf | AnyOf | Negation):
            return self._artefact_rows(condition, rows, negated)
        return self._matching(condition, rows, negated)

    def _artefact_rows(self, test: FieldTest, rows: RowSet, negated: bool) -> RowSet:
        """Apply a test to artefacts. What one does not record is unknown, so it never counts toward a match."""
        unknown = self.column(test.field).missing
        if isinstance(test, ReferenceTest):
            unknown |= self.column(test.other).missing
        found = self._matching(test, rows & ~unknown, negated)
        # An exclusion may name the very folders that a path lacks.
        return found | rows & (unknown | self.column(test.field).partial_paths) if negated else found

    def _matching(self, condition: RuleCondition, rows: RowSet, negated: bool) -> RowSet:
        if isinstance(condition, TextTest):
            return rows & self._text_rows(condition)
        if isinstance(condition, AllOf):
            for part in condition.parts:
                if not (rows := self.matching(part, rows, negated)):
                    break
            return rows
        if isinstance(condition, AnyOf):
            found = 0
            for part in condition.parts:
                found |= self.matching(part, rows, negated)
            return found
        if isinstance(condition, Negation):
            return rows & ~self.matching(condition.part, rows, not negated)
        if rows and isinstance(condition, RegexTest):
            rows &= self._candidate_rows(condition)
        return rows and rows & self._tested_rows(condition, rows, negated)

    def reasons(self, condition: RuleCondition, rows: RowSet) -> Iterator[tuple[FieldTest, RowSet]]:
        """Yield the tests that made these rows meet the condition, each with the rows that it holds for."""
        if isinstance(condition, AllOf):
            for part in condition.parts:
                yield from self.reasons(part, rows)
        elif isinstance(condition, AnyOf):
            for part in condition.parts:
                if found := self.matching(part, rows):
                    yield from self.reasons(part, found)
        elif not isinstance(condition, Negation):
            yield condition, rows

    def can_see(self, condition: RuleCondition) -> bool:
        """Return whether these events are of the kind that a condition needs, and have the fields for it."""
        if isinstance(condition, AllOf):
            return all(map(self.can_see, condition.parts))
        if isinstance(condition, AnyOf):
            return any(map(self.can_see, condition.parts))
        if isinstance(condition, Negation):
            return not self.route.shows or bool(self.matching(condition, self.rows))
        if condition.field in _KIND_FIELDS:
            return bool(self.matching(condition, self.rows))
        return not self.route.stand_in or any(self.column(condition.field).distinct)

    def _text_rows(self, test: TextTest) -> RowSet:
        if (passed := self._passed.get(test.field)) is None:
            texts, _ = self.column(test.field).texts
            passed = self._passed[test.field] = self._searches.of(test.field).search(texts) if texts else {}
        if test not in passed:
            return 0
        column = self.column(test.field)
        owners = column.texts[1]
        return column.rows_with([owners[position] for position in passed[test]])

    def _candidate_rows(self, test: RegexTest) -> RowSet:
        """Return the events that have the literals which an expression needs, or all if it is not filtered."""
        column = self.column(test.field)
        texts, owners = column.texts
        if (candidates := self._candidates.get(test.field)) is None:
            candidates = self._candidates[test.field] = self._searches.filter_of(test.field).candidates(texts)
        return column.rows_with([owners[at] for at in candidates[test]]) if test in candidates else self.rows

    def _tested_rows(
        self, test: RegexTest | NetworkTest | NumberTest | EmptyTest | ReferenceTest, rows: RowSet, negated: bool
    ) -> RowSet:
        column = self.column(test.field)
        if isinstance(test, EmptyTest):
            empty = column.missing
            if self.route.stand_in and not negated and empty & rows:
                # A field that a file never records says nothing about the activity, so it must not raise an alert.
                files = self.group.column("casework", "source")
                empty &= files.rows_with(np.unique(files.codes[rows_in(self.rows & ~empty)]).tolist())
            return empty
        if isinstance(test, ReferenceTest):
            others, related = self.column(test.other).values, _RELATIONS[test.how]
            flags = np.zeros(self.group.size, np.bool_)
            for row in rows_in(rows).tolist():
                pairs = ((a, b) for a in texts_of(column.values[row]) for b in texts_of(others[row]) if b)
                flags[row] = any(related(a.casefold(), b.casefold()) for a, b in pairs)
            return row_set(flags)
        passes = _check_for(test)
        positions = np.flatnonzero(np.bincount(column.codes[rows_in(rows)])).tolist()
        return column.rows_with([at for at in positions if any(map(passes, texts_of(column.distinct[at])))])


def _check_for(test: RegexTest | NetworkTest | NumberTest) -> Callable[[str], object]:
    if isinstance(test, RegexTest):
        search = compiled_regex(test.pattern).search
        return lambda text: search(text.encode())
    if isinstance(test, NetworkTest):
        ranges = _ranges(test)
        return lambda text: (
            (address := _address(text)) is not None
            and any(
                version == address.version and int(address) >> bits in starts
                for (version, bits), starts in ranges.items()
            )
        )
    compare = COMPARISONS[test.comparison]
    return lambda text: (number := number_in(text, test.time_part)) is not None and compare(number, test.number)


@lru_cache(maxsize=256)
def _ranges(test: NetworkTest) -> dict[tuple[int, int], set[int]]:
    """Return the leading bits of the ranges, by IP version and number of free bits, so that a long list is quick."""
    ranges: dict[tuple[int, int], set[int]] = {}
    for network in map(ip_network, test.networks):
        bits = network.max_prefixlen - network.prefixlen
        ranges.setdefault((network.version, bits), set()).add(int(network.network_address) >> bits)
    return ranges


@lru_cache(maxsize=50_000)
def _address(text: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        address = ip_address(text.strip())
        return getattr(address, "ipv4_mapped", None) or address
    return None


def number_in(text: str, time_part: str = "") -> float | None:
    """Return the decimal or hexadecimal number that a text is, or the named part of the time that it is, or None."""
    with suppress(ValueError, OverflowError):
        if time_part:
            time = datetime.fromisoformat(text)
            return time.isocalendar().week if time_part == "week" else getattr(time, time_part)
        number = float(int(text, 16) if text[:2] in ("0x", "0X") else text)
        return number if abs(number) < 1e30 else None
    return None
