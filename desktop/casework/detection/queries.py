"""Run those of Casework's own rules that are SQL. `resources/detection/queries/README.md` says what one must give."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

from casework.detection.correlation import MatchedRecord, RecordBurst
from casework.system.home import resource

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

_FETCH_ROWS = 4096
_DEFINITION = re.compile(r"^CREATE OR REPLACE TEMP \w+ (\w+).*?;$", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"^ *--.*", re.MULTILINE)


class RuleQueries:
    """Runs queries on one connection. Each table or macro that they share is made when it is first named."""

    def __init__(self, connection: "Connection", most_records: int) -> None:
        self._connection = connection
        self._most_records = most_records
        self._unmade = dict(_definitions())

    def bursts(self, sql: str) -> list[RecordBurst]:
        """Return the matches of a query in time order. A long one keeps its first records and its last."""
        self._make_what_is_named(sql)
        cursor = self._connection.execute(f"SELECT DISTINCT * EXCLUDE (record), record.* FROM ({sql}\n) ORDER BY ALL")
        width = len(MatchedRecord.__struct_fields__)
        names = [column[0] for column in cursor.description[:-width]]
        bursts = []
        for key, rows in groupby(_rows(cursor), lambda row: row[:-width]):
            records: list[MatchedRecord] = []
            for row in rows:
                records[self._most_records - 1 :] = [MatchedRecord(*row[-width:])]
            values = dict(zip(names, key, strict=True))
            count = values.pop("count")
            group = {name: str(value) for name, value in values.items() if value is not None and name[0] != "#"}
            bursts.append(RecordBurst(records, count, group))
        return sorted(bursts, key=lambda each: each.records[0].microseconds or 0)

    def _make_what_is_named(self, sql: str) -> None:
        for name in re.findall(r"\w+", _COMMENT.sub("", sql)):
            if definition := self._unmade.pop(name, None):
                self._make_what_is_named(definition)
                self._connection.execute(definition)


@cache
def _definitions() -> dict[str, str]:
    texts = (path.read_text("utf-8") for path in resource("detection/queries").glob("*.sql"))
    return {found[1]: found[0] for text in texts for found in _DEFINITION.finditer(text)}


def _rows(cursor: "Connection") -> Iterator[tuple[Any, ...]]:
    while rows := cursor.fetchmany(_FETCH_ROWS):
        yield from rows
