"""What a SQL result says about itself, where its rows are easy to misread."""

from enum import StrEnum

from msgspec import Struct


class QueryNoteKind(StrEnum):
    """The ways in which a result can be misread. Each says what the numbers of a `QueryNote` mean."""

    # A LIMIT kept `given` of `actual` rows. `actual` is None if counting them took too long.
    LIMIT = "limit"
    # A condition on time left no row. Without it there are `actual` rows, from `first` to `last`.
    OUTSIDE_SPAN = "outside_span"
    # Another condition, a join or HAVING left no row. Without it there are `actual` rows, if that is known.
    NO_MATCH = "no_match"
    # A join gave `given` rows from `actual` rows of one of its tables.
    JOIN = "join"
    # The query counted `given` over all its groups. With repeats and without duplicates, there are `actual` events.
    COUNT = "count"


class QueryNote(Struct, frozen=True, omit_defaults=True):
    """One thing to know before reading a query's rows."""

    kind: QueryNoteKind
    # Casework's own words and numbers. The call's summary has them too.
    text: str
    given: int = 0
    actual: int | None = None
    # Whether it is about a subquery, and not about the outermost SELECT.
    inner: bool = False
    # The condition that left no row, and what occurs in its place. It quotes the logs, so it is untrusted.
    detail: str = ""
    first: str | None = None
    last: str | None = None
