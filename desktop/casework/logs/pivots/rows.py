"""Write events as short rows that a model can read many of."""

from collections.abc import Iterable
from typing import Any

import msgspec

from casework.logs.browsing.values import shown_sql, text_value
from casework.logs.events import COLUMNS
from casework.logs.index.connection import Connection
from casework.records.errors import NotFoundError

Row = dict[str, Any]

IN_TIME_ORDER = "timestamp, file, number"
# The rest of a longer summary is in the record, which the row's ref gives.
_SUMMARY = "CASE WHEN length(summary) > 600 THEN left(summary, 600) || '…' ELSE summary END"
_EVENT = {
    "ref": "ref",
    "timestamp": shown_sql("timestamp"),
    "host": "host",
    "action": "action",
    "outcome": "outcome",
    "repeats": "nullif(repeats, 1)",
    "summary": _SUMMARY,
}


def select(connection: Connection, columns: dict[str, str], rest: str) -> list[Row]:
    """Return rows of `event_rows` without their nulls. `columns` has the SQL of each, and `rest` follows FROM."""
    found = connection.execute(f"SELECT {', '.join(columns.values())} FROM event_rows {rest}").fetchall()
    return [{name: value for name, value in zip(columns, row, strict=True) if value is not None} for row in found]


def events(connection: Connection, where: str, limit: int, order: str = IN_TIME_ORDER) -> list[Row]:
    """Return the first events that meet a condition."""
    return select(connection, _EVENT, f"WHERE {where} ORDER BY {order} LIMIT {limit}")


def record(connection: Connection, ref: str, columns: dict[str, str]) -> Row:
    """Return some columns of one record. Raises `NotFoundError` if the case has no such record."""
    if not (found := select(connection, columns, f"WHERE ref = {text_value(ref)}")):
        raise NotFoundError(f"The events of this case have no record {ref}.")
    return found[0]


def record_values(connection: Connection, ref: str) -> dict[str, str]:
    """Return the text in each column of a record that has a value. Raises `NotFoundError`."""
    return record(connection, ref, {name: shown_sql(name) for name in COLUMNS})


def count(connection: Connection, where: str) -> int:
    """Return how many events meet a condition, with their repeats."""
    return int(select(connection, {"events": "coalesce(sum(repeats), 0)"}, f"WHERE {where}")[0]["events"])


def groups(connection: Connection, keys: dict[str, str], where: str, limit: int, order: str = "") -> list[Row]:
    """Return the largest groups of events, each with its count, its time span and the ref of its first record.

    Each has the number of all the groups under `groups`, which the caller takes out.
    """
    totals = {
        "events": "sum(repeats)::BIGINT",
        "first": to_second("min(timestamp)"),
        "last": f"nullif({to_second('max(timestamp)')}, {to_second('min(timestamp)')})",
        "ref": "arg_min(ref, (coalesce(timestamp, 'infinity'), file, number))",
        "groups": "count(*) OVER ()",
    }
    by = ", ".join(keys.values())
    rest = f"WHERE {where} GROUP BY {by} ORDER BY {order or 'sum(repeats) DESC'}, {by} LIMIT {limit}"
    return select(connection, keys | totals, rest)


def to_second(time: str) -> str:
    """Return the SQL for a time in ISO 8601, without its fraction of a second."""
    return f"strftime({time}, '%Y-%m-%dT%H:%M:%SZ')"


def lines(rows: Iterable[Row]) -> bytes:
    return msgspec.json.Encoder().encode_lines(rows)
