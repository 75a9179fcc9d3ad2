"""The options for reading a log, a query of it, and rows of text. A value goes into SQL only as a quoted literal."""

import re

from msgspec import Struct
from msgspec.structs import replace

from casework.records.errors import UsageError
from casework.records.formatting import shortened

_REF = re.compile(r"([SE]\d{1,9})((?:\.\d{1,9}){0,20}):(\d{1,18})", re.ASCII)
PAGE_ROWS = 1000
# The SQL of each filter operator. {0} is the column and {1} is the value.
OPERATORS = {
    "contains": "contains(lower({0}::VARCHAR), lower({1}))",
    "is": "{0} = {1}",
    "is not": "{0} IS DISTINCT FROM {1}",
    "is at least": "{0} >= {1}",
    "is at most": "{0} <= {1}",
    "is empty": "coalesce({0}::VARCHAR, '') = ''",
    "is not empty": "{0}::VARCHAR != ''",
}


class ParseOptions(Struct, frozen=True):
    """Facts that the analyst gives about a log. They apply where the log does not state them itself.

    An empty value means that the option was not given.
    """

    year: int = 0
    time_zone: str = ""
    date_order: str = ""
    encoding: str = ""


class RecordRef(Struct, frozen=True):
    """A pointer to one original record, written as S3:1042, or as S3.12:1042 in the twelfth file of an archive."""

    # The id of a source, or of a saved result.
    source: str
    # The file's position in each archive around it, from the outermost.
    member: tuple[int, ...]
    # The record's first line, or its position among the records if the file is not read by lines.
    number: int

    @classmethod
    def parse(cls, text: str) -> "RecordRef":
        """Return the pointer that a text spells. Raises `UsageError` if it spells none."""
        if not (found := _REF.fullmatch(text.strip().upper())):
            raise UsageError(f"{shortened(text, 60)} is not the ref of a record, such as S3:1042.")
        return cls(found[1], tuple(map(int, found[2].split(".")[1:])), int(found[3]))

    @property
    def file(self) -> str:
        return file_ref(self.source, self.member)

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


def file_ref(source: str, member: tuple[int, ...]) -> str:
    """Return what the refs of a file's records begin with."""
    return ".".join([source, *map(str, member)])


class OriginalRecord(Struct, frozen=True):
    """A record as read again from its source, whose hash was checked first."""

    ref: str
    # The file, with its path inside any archive.
    source: str
    # The hash of the source.
    sha256: str
    # The position that the file's format gives it, such as a line or an EventRecordID.
    record: int
    content: bytes


class TextGrid(Struct, frozen=True):
    """A table of text: column names and rows."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class ColumnCondition(Struct, frozen=True):
    """A filter on one column of a log. `test` is a key of `OPERATORS`."""

    column: str
    test: str
    value: str = ""

    @property
    def sql(self) -> str:
        # SQL cannot hold a zero byte inside quotes.
        literal = " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in self.value.split("\0"))
        return OPERATORS[self.test].format(quoted(self.column), f"({literal})" if "\0" in self.value else literal)

    @property
    def sentence(self) -> str:
        value = self.value if "{1}" in OPERATORS[self.test] else ""
        return f"{self.column} {self.test} {value}".strip()


class LogQuery(Struct, frozen=True):
    """The filters, sort order and page of a view of a log. `sql` gives the query for them."""

    # A SELECT that the analyst wrote, or "" for the whole log.
    written: str = ""
    conditions: tuple[ColumnCondition, ...] = ()
    order: str = ""
    descending: bool = False
    page: int = 0

    @property
    def sql(self) -> str:
        if self.written and not (self.conditions or self.order or self.page):
            return self.written
        # Equal rows must sort the same way each time, or a row could be on two pages or on none.
        ties = ", record" if not self.written and self.order != "record" else ""
        order = f" ORDER BY {quoted(self.order)}{' DESC' if self.descending else ''}{ties}" if self.order else ""
        return f"SELECT * FROM {self._rows}{order} LIMIT {PAGE_ROWS}" + (
            f" OFFSET {self.page * PAGE_ROWS}" if self.page else ""
        )

    def narrowed(self, condition: ColumnCondition) -> "LogQuery":
        return replace(self, conditions=tuple(dict.fromkeys([*self.conditions, condition])), page=0)

    def without(self, condition: ColumnCondition) -> "LogQuery":
        return replace(self, conditions=tuple(each for each in self.conditions if each != condition), page=0)

    def sorted_by(self, column: str) -> "LogQuery":
        """Return the query sorted by a column. If it is already sorted by that column, reverse the order."""
        return replace(self, order=column, descending=column == self.order and not self.descending, page=0)

    def counted_by(self, column: str, *, repeats: bool) -> "LogQuery":
        """Return a query that counts the rows for each value of a column.

        Set `repeats` for syslog, where one record can represent many events.
        """
        counts = "count(*) AS records" + (", sum(repeats) AS events" if repeats else "")
        return LogQuery(f"SELECT {quoted(column)}, {counts} FROM {self._rows} GROUP BY 1 ORDER BY 2 DESC, 1")

    @property
    def _rows(self) -> str:
        # The line end closes any comment that the written query ends in.
        table = f"({self.written.rstrip().rstrip(';')}\n)" if self.written else "log"
        return f"{table} WHERE {' AND '.join(each.sql for each in self.conditions)}" if self.conditions else table


def quoted(name: str) -> str:
    """Return a name as a quoted SQL identifier. It is always quoted, since a column can be called `order` or `from`."""
    return '"' + name.replace('"', '""') + '"'
