"""The results that workers send back: the progress of a load, its tables, and the names in a query."""

from msgspec import Struct

from casework.records.query_notes import QueryNote


class LoadProgress(Struct, frozen=True):
    """How far a load has come."""

    text: str
    fraction: float | None = None
    # The key of the index that is being built, if one is, and the ref of the file that is being parsed for it.
    index: str = ""
    file: str = ""


class QueryNames(Struct, frozen=True):
    """The names that a query uses, taken from its parse tree."""

    # In the order of the query. A name without quotes is a table of the log itself, such as syslog.
    quoted_tables: tuple[str, ...] = ()
    # In lower case, since SQL ignores case. `tables` leaves out those that the query defines itself.
    columns: frozenset[str] = frozenset()
    tables: frozenset[str] = frozenset()


class QueryResult(Struct, frozen=True):
    """How many rows a query gave, and what is easy to misread in them."""

    rows: int
    notes: tuple[QueryNote, ...] = ()


class ColumnInfo(Struct, frozen=True):
    """The name and type of a table's column, with an example value."""

    name: str
    type: str
    example: str | None = None
    # Why it has this type, if that may be a surprise.
    remark: str = ""


class TableInfo(Struct, frozen=True):
    """One of the tables that a `path` gives: its counts of records, its time span and its columns."""

    name: str
    title: str
    records: int
    unparsed: int
    first: str | None
    last: str | None
    columns: tuple[ColumnInfo, ...]
