"""A fact: a measure over some events, with its value and a sentence that code wrote."""

from enum import StrEnum

from msgspec import Struct

from casework.records.browsing import EventFilter

MEASURE_TOOL = "events__measure"
VALUES_TOOL = "events__values"
ANY_ACTION = "any"


class Measure(StrEnum):
    """What is worked out about the events that pass a filter."""

    COUNT = "count"
    DISTINCT = "distinct"
    SUM = "sum"
    FIRST = "first"
    LAST = "last"
    TOP = "top"
    LIST = "list"


class Fact(Struct, frozen=True, omit_defaults=True):
    """The first line of the output of `events__measure`. The lines after it are its records or groups."""

    # A number, a time for `first` and `last`, or the commonest value for `top`. None if there is no such time or value.
    value: int | float | str | None
    sentence: str
    # The number of events that passed the filter, with their repeats.
    events: int
    # Selects the records that it rests on.
    filter: EventFilter
    # The evidence id of its call. It is not in the output.
    id: str = ""
    # For a zero, the values of its filter that other events do have.
    occurring: tuple[str, ...] = ()


class WordMatch(Struct, frozen=True):
    """A way in which a word occurs in some events. `field` and `value` are as `where` takes them."""

    word: str
    field: str
    value: str
    events: int


class ActionValues(Struct, frozen=True, omit_defaults=True):
    """What can be measured about the events of one action, or with the action `any` about all events."""

    action: str
    events: int
    outcomes: tuple[str, ...]
    formats: tuple[str, ...]
    # How many records have a value in each column, the names of own fields, and those that hold numbers.
    columns: dict[str, int]
    fields: tuple[str, ...]
    numbers: tuple[str, ...]
    matches: tuple[WordMatch, ...] = ()


class CaseValues(Struct, frozen=True):
    """The output of `events__values`."""

    first: str | None
    last: str | None
    # The sources that are not logs: documents, mail, and text of no known format.
    documents: tuple[str, ...]
    # The commonest first.
    actions: tuple[ActionValues, ...]
