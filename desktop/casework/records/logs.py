"""The options for reading a log, a query of it, and rows of text. A value goes into SQL only as a quoted literal."""

from msgspec import Struct
from msgspec.structs import replace

PAGE = 1000
# SQL for each test, of a column and a value.
TESTS = {
    "contains": "contains(lower({0}::VARCHAR), lower({1}))",
    "is": "{0} = {1}",
    "is not": "{0} IS DISTINCT FROM {1}",
    "is at least": "{0} >= {1}",
    "is at most": "{0} <= {1}",
    "is empty": "coalesce({0}::VARCHAR, '') = ''",
    "is not empty": "{0}::VARCHAR != ''",
}


class ParseOptions(Struct, frozen=True):
    """What the analyst says of a log, where it does not say so itself."""

    year: int = 0
    time_zone: str = "UTC"
    date_order: str = ""
    encoding: str = "utf-8"


class TextGrid(Struct, frozen=True):
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class ColumnCondition(Struct, frozen=True):
    column: str
    test: str
    value: str = ""

    @property
    def sql(self) -> str:
        # SQL has no way to spell a zero byte inside quotes.
        literal = " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in self.value.split("\0"))
        return TESTS[self.test].format(quoted(self.column), f"({literal})" if "\0" in self.value else literal)

    @property
    def sentence(self) -> str:
        return f"{self.column} {self.test} {self.value * ('{1}' in TESTS[self.test])}".strip()


class LogQuery(Struct, frozen=True):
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
        # Ties must fall the same way each time, or a row could be on two pages or none.
        ties = ", record" * (not self.written and self.order != "record")
        order = f" ORDER BY {quoted(self.order)}{' DESC' * self.descending}{ties}" * bool(self.order)
        return f"SELECT * FROM {self._rows}{order} LIMIT {PAGE}" + f" OFFSET {self.page * PAGE}" * bool(self.page)

    def narrowed(self, condition: ColumnCondition) -> "LogQuery":
        return replace(self, conditions=tuple(dict.fromkeys([*self.conditions, condition])), page=0)

    def without(self, condition: ColumnCondition) -> "LogQuery":
        return replace(self, conditions=tuple(each for each in self.conditions if each != condition), page=0)

    def sorted_by(self, column: str) -> "LogQuery":
        return replace(self, order=column, descending=column == self.order and not self.descending, page=0)

    def counted_by(self, column: str, *, repeats: bool) -> "LogQuery":
        """`repeats` is for syslog, where one record can stand for many events."""
        counts = "count(*) AS records" + ", sum(repeats) AS events" * repeats
        return LogQuery(f"SELECT {quoted(column)}, {counts} FROM {self._rows} GROUP BY 1 ORDER BY 2 DESC, 1")

    @property
    def _rows(self) -> str:
        # The line end closes any comment that the written query ends in.
        table = f"({self.written.rstrip().rstrip(';')}\n)" if self.written else "log"
        return table + f" WHERE {' AND '.join(each.sql for each in self.conditions)}" * bool(self.conditions)


def quoted(name: str) -> str:
    """Always, since a column can be called `order` or `from`."""
    return '"' + name.replace('"', '""') + '"'
