"""A view of a case's events, and what a front end gets for it. Times are ISO 8601 in UTC."""

from enum import StrEnum

from msgspec import Struct

from casework.records.detection import RuleLevel

# An own field of a record is named with this in front, as in `fields.LogonType`.
OWN_FIELD = "fields."
# What the column `source` holds for an event of case memory.
MEMORY_SOURCE = "Case memory"
# These fields search a whole record, and are not one of its columns.
SEARCH_FIELDS = ("anywhere", "text")
USUAL_COLUMNS = ("timestamp", "host", "user", "summary", "source")
# The path of a program and the command that starts it, spelled alike for all users and hosts.
PROGRAM_PATH, PROGRAM_COMMAND = "program_path", "program_command"


class Comparison(StrEnum):
    """How a condition tests a field. Letter case is ignored."""

    # Any of the values. For an account or a host, any spelling of it. For an address, a value may be a range.
    IS = "is"
    CONTAINS = "contains"
    EXISTS = "exists"
    AT_LEAST = "at_least"
    AT_MOST = "at_most"


class EventCondition(Struct, frozen=True, omit_defaults=True):
    """A test of a column of `events` or of an own field.

    The field may also be `account` (user or actor), `address` (any address column), `anywhere` (a whole value in any
    column or field), `text` (the summary and all values, as displayed), `tag`, `starred` or `alert` (its level).
    """

    field: str
    values: tuple[str, ...] = ()
    test: Comparison = Comparison.IS
    negated: bool = False


class EventFilter(Struct, frozen=True, omit_defaults=True):
    """Which events are meant. An event must pass every part. Duplicates are left out unless `refs` names them."""

    # Names of sources, of folders, or of paths inside archives.
    sources: tuple[str, ...] = ()
    # From `after` on, and up to but not including `before`.
    after: str | None = None
    before: str | None = None
    conditions: tuple[EventCondition, ...] = ()
    # Only these records, and what they are the records of, such as "step 3 of I1".
    refs: tuple[str, ...] | None = None
    refs_label: str = ""
    # A condition in SQL over the columns of `events`, which the analyst wrote.
    sql: str = ""
    # Whether the grid shows the file-system rows that it would fold.
    unfolded: bool = False

    @property
    def folds(self) -> bool:
        """Return whether the grid folds file-system rows, as it does while nothing is sought. No SQL or export does."""
        seeks = any(each.field != "host" and not each.negated for each in self.conditions)
        return not (self.unfolded or seeks or self.sql or self.refs is not None)


class EventView(Struct, frozen=True, omit_defaults=True):
    """What the grid shows: a filter, its columns in order, and the column that it is sorted by."""

    filter: EventFilter = EventFilter()
    columns: tuple[str, ...] = USUAL_COLUMNS
    sort: str = "timestamp"
    descending: bool = False


class ViewSummary(Struct, frozen=True):
    """How many rows a view has, of how many in the case, and what else an analyst must know about it."""

    rows: int
    total: int
    # Rows that pass the filter but are left out as duplicates, and rows that a time range left out for having no time.
    duplicates: int
    untimed: int
    first: str | None
    last: str | None
    # The spellings of accounts and hosts that the conditions matched.
    spellings: tuple[str, ...]
    milliseconds: int
    # The sources whose events are missing because they are not indexed yet. A front end must say so.
    unindexed: tuple[str, ...] = ()
    # File-system rows that pass the filter but are folded, and rows of artefacts whose times are outside the histogram.
    folded: int = 0
    uncharted: int = 0


class GridRow(Struct, frozen=True):
    """One row of a view. It is a record, or an event of case memory, whose `ref` is then its id."""

    ref: str
    timestamp: str | None
    # One text for each of the view's columns.
    cells: tuple[str, ...]
    # The level of its most serious alert in the last triage.
    level: RuleLevel | None = None
    starred: bool = False
    tags: tuple[str, ...] = ()
    comments: int = 0
    from_memory: bool = False
    # A summary often says so only at its end, which a narrow column cuts off.
    failed: bool = False


class TimeBin(Struct, frozen=True):
    """One bar of the histogram."""

    start: str
    end: str
    events: int
    level: RuleLevel | None = None


class ValueCount(Struct, frozen=True):
    """How many events of a view have one value in a field. The value is None for those that have none."""

    value: str | None
    events: int
    first: str | None
    last: str | None
    # For a program: the hosts that have it. Records that name no host count as one, whose name is empty.
    hosts: tuple[str, ...] = ()


class RelatedEvent(Struct, frozen=True):
    """An event that is shown beside another: a process of its tree, or its logon."""

    ref: str | None
    timestamp: str | None
    text: str
    # In a process tree, how many levels it is below the first.
    depth: int = 0
    is_current: bool = False


class RecordDetails(Struct, frozen=True):
    """Everything that the index holds about one record."""

    # The columns of `events` that have values, as text, and the record's own fields.
    columns: dict[str, str]
    fields: dict[str, str]
    format_title: str
    process_tree: tuple[RelatedEvent, ...]
    logon: RelatedEvent | None
    # The refs of its copies in other files.
    duplicates: tuple[str, ...]
