"""A fact: a measure over some events, with its value and a sentence that code wrote."""

from enum import StrEnum

from msgspec import Struct

from casework.records.browsing import EventFilter

MEASURE_TOOL = "events__measure"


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
