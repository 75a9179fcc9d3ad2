"""Rule sets, the matches of their rules, and the report on a run of them."""

from collections import Counter
from enum import StrEnum
from typing import Literal

from msgspec import Struct

RuleLevel = Literal["informational", "low", "medium", "high", "critical"]
# From the least to the most serious.
LEVELS: tuple[RuleLevel, ...] = ("informational", "low", "medium", "high", "critical")

OWN_RULES = "casework"
SIGMAHQ_RULES = "sigmahq"
ANALYST_RULES = "analyst"


class MatchedRecords:
    """Gives the records of a match, to each class that reads a line of a run's output."""

    __slots__ = ()
    ref: str
    refs: tuple[str, ...]

    @property
    def records(self) -> tuple[str, ...]:
        """Return the refs of a correlation's records, or else that of the one record."""
        return self.refs or (self.ref,)


class DetectionMatch(Struct, MatchedRecords, frozen=True, omit_defaults=True):
    """One rule and the record that it matched, or for a correlation rule, one burst of records."""

    rule_id: str
    title: str
    level: RuleLevel
    # The Detection Rule License requires the author wherever a match is shown.
    author: str
    techniques: tuple[str, ...]
    # For a correlation, these four describe its first record.
    ref: str
    source: str
    host: str | None
    timestamp: str | None
    tactics: tuple[str, ...]
    rule_set: str
    # The fields that made the rule match, under the rule's names. Long values are shortened.
    fields: dict[str, str]
    # Fields that the rule's exclusions test, but that this kind of record lacks.
    unapplied: tuple[str, ...] = ()
    link: str = ""
    licence: str = ""
    # The rest is for a correlation: its records in time order, what it counted, its group, and its last record's time.
    refs: tuple[str, ...] = ()
    count: int | float | None = None
    group: dict[str, str] | None = None
    end: str | None = None


class MatchChunk(Struct, frozen=True):
    """Some matches, and how many events have been searched so far."""

    matches: list[DetectionMatch]
    events: int


class RuleState(StrEnum):
    """Whether a rule can be run, or what became of it in a run."""

    READY = "ready"
    RAN = "ran"
    NOT_LOGGED = "not_logged"
    # Casework has no mapping from the rule's log source to events.
    UNMAPPED = "unmapped"
    INVALID = "invalid"


class RuleStatus(Struct, frozen=True):
    """The state of one rule, or of a file that could not be read as rules. Its texts are untrusted."""

    rule_set: str
    file: str
    state: RuleState
    reason: str = ""
    rule_id: str = ""
    title: str = ""
    author: str = ""
    log_source: str = ""


class RuleSetInfo(Struct, frozen=True):
    """One set of rules. Its name and version are checked text, which a model may be shown."""

    name: str
    version: str
    sha256: str
    # The path or address that it came from.
    origin: str
    on: bool
    # How many of its rules can be run.
    rules: int
    licence: str
    problems: tuple[RuleStatus, ...]


class RuleText(Struct, frozen=True):
    """A rule as its set has it now. `text` is its whole file, in which it begins at the character `start`."""

    description: str
    licence: str
    file: str
    text: str
    start: int


class DetectionReport(Struct, frozen=True):
    """What a run of the rules covered. The matches are not part of it."""

    rule_sets: tuple[RuleSetInfo, ...]
    statuses: tuple[RuleStatus, ...]
    events: int
    matches: dict[RuleLevel, int]
    # Events that a correlation rule would have counted, if they had a time.
    untimed: int

    @property
    def states(self) -> Counter[RuleState]:
        return Counter(status.state for status in self.statuses)


def is_serious(level: RuleLevel) -> bool:
    """Return whether an alert of this level makes an incident by itself."""
    return LEVELS.index(level) >= LEVELS.index("medium")
