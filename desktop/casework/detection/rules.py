"""The compiled form of Sigma rules. It is plain data, so it can be cached and used without pySigma."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from casework.records.detection import RuleLevel

# The field name of a keyword search, which looks at the whole record.
WHOLE_RECORD = ""

Comparison = Literal["lt", "lte", "gt", "gte", "eq", "neq"]
CorrelationKind = Literal[
    "event_count",
    "value_count",
    "value_sum",
    "value_avg",
    "value_median",
    "value_percentile",
    "temporal",
    "temporal_ordered",
]


class _Node(Struct, frozen=True, eq=False, tag=True, array_like=True, gc=False):
    """A part of a condition. Parts are compared by identity, which makes them quick keys of a dictionary."""


class TextTest(_Node, frozen=True):
    """True if a field matches any of these texts, whatever its letter case. The texts are case-folded."""

    field: str
    equals: tuple[str, ...] = ()
    starts: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    contains: tuple[str, ...] = ()
    # For a text with wildcards inside it: its longest literal part, and a regular expression for all of it.
    wildcards: tuple[tuple[str, str], ...] = ()


class RegexTest(_Node, frozen=True):
    """True if an RE2 expression is found in a field."""

    field: str
    pattern: str


class NetworkTest(_Node, frozen=True):
    """True if a field is an address in any of these ranges."""

    field: str
    networks: tuple[str, ...]


class NumberTest(_Node, frozen=True):
    """True if a field, or a part of it such as the hour of a time, compares with a number in this way."""

    field: str
    comparison: Comparison
    number: float
    time_part: str = ""


class EmptyTest(_Node, frozen=True):
    """True if a field is missing or empty."""

    field: str


class ReferenceTest(_Node, frozen=True):
    """True if a field equals, starts with, ends with or contains another field."""

    field: str
    other: str
    how: Literal["equals", "starts", "ends", "contains"]


class AllOf(_Node, frozen=True):
    """True if all of its parts are true."""

    parts: tuple["RuleCondition", ...]


class AnyOf(_Node, frozen=True):
    """True if any of its parts is true."""

    parts: tuple["RuleCondition", ...]


class Negation(_Node, frozen=True):
    """True if its part is false. A test of a missing field is false, so its negation is true."""

    part: "RuleCondition"


FieldTest = TextTest | RegexTest | NetworkTest | NumberTest | EmptyTest | ReferenceTest
RuleCondition = FieldTest | AllOf | AnyOf | Negation


class LogSource(Struct, frozen=True, array_like=True):
    """The kind of log that a rule is written for."""

    product: str = ""
    category: str = ""
    service: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, (self.product, self.category, self.service)))


class RuleCorrelation(Struct, frozen=True):
    """A count or a sequence of other rules' matches."""

    kind: CorrelationKind
    # The ids or names of the other rules.
    rules: tuple[str, ...]
    seconds: int
    group_by: tuple[str, ...]
    limits: tuple[tuple[Comparison, float], ...]
    # The fields whose values are counted or added.
    fields: tuple[str, ...]
    percentile: int
    # For each of `rules`, its own field for each alias.
    aliases: tuple[dict[str, str], ...]
    generate: bool


class RuleQuery(Struct, frozen=True):
    """SQL that finds what Sigma cannot say. Only Casework's own rules have any."""

    # It has nothing to look at unless an event has one of these actions.
    actions: tuple[str, ...]
    sql: str


class SigmaRule(Struct, frozen=True, eq=False):
    """One rule. It has a log source and a condition, or a correlation, or a query."""

    id: str
    name: str
    title: str
    level: RuleLevel
    author: str
    description: str
    licence: str
    techniques: tuple[str, ...]
    tactics: tuple[str, ...]
    file: str
    log_source: LogSource = LogSource()
    condition: RuleCondition | None = None
    correlation: RuleCorrelation | None = None
    query: RuleQuery | None = None
    # Its titles for artefacts, by what those show. See `log_sources.toml`.
    titles: dict[str, str] = {}


class RuleFilter(Struct, frozen=True):
    """A further condition for the rules with these ids or names. With none, it is for all rules of its log source."""

    log_source: LogSource
    rules: tuple[str, ...]
    condition: RuleCondition


class RuleFault(Struct, frozen=True):
    """A file, or one rule in it, that could not be compiled."""

    file: str
    reason: str
    title: str = ""


class CompiledRules(Struct):
    """Everything that was compiled from some files."""

    rules: list[SigmaRule] = []
    filters: list[RuleFilter] = []
    faults: list[RuleFault] = []


def field_tests(condition: RuleCondition, negated: bool = False) -> Iterator[tuple[FieldTest, bool]]:
    """Yield each test of a condition, and whether it is negated."""
    if isinstance(condition, AllOf | AnyOf):
        for part in condition.parts:
            yield from field_tests(part, negated)
    elif isinstance(condition, Negation):
        yield from field_tests(condition.part, not negated)
    else:
        yield condition, negated
