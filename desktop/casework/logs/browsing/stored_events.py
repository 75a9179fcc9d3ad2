"""Hold the times and refs of a case's events in memory, and read other columns when asked. This runs in a worker."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casework.logs.browsing.filter_text import parsed_time
from casework.logs.browsing.requests import MemoryRow
from casework.logs.browsing.values import among, field_sql, sort_keys
from casework.logs.events import COLUMNS
from casework.logs.index.connection import Connection, literal
from casework.logs.index.event_table import EventTable
from casework.logs.index.views import listed
from casework.records.browsing import MEMORY_SOURCE
from casework.records.logs import quoted

# Times are microseconds since 1970. A missing one sorts last.
UNTIMED = np.iinfo(np.int64).max
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_MICROSECOND = timedelta(microseconds=1)
_PARTS_AT_ONCE = 20

RowIds = NDArray[np.int32]
RowMask = NDArray[np.bool_]


def microseconds(text: str) -> int:
    """Return a time as a number. Raises `UsageError` if the text is not ISO 8601."""
    return (parsed_time(text) - _EPOCH) // _MICROSECOND


def time_text(time: int | np.integer[Any]) -> str:
    """Return a time in ISO 8601, to the millisecond unless it is finer."""
    return str(np.datetime64(int(time), "us")).removesuffix("000") + "Z"


class StoredEvents:
    """Numbers the events from 0, in the order of their files. The events of case memory follow the records."""

    def __init__(self, connection: Connection, events: EventTable) -> None:
        self._connection, self.table, self._parts = connection, events, events.parts
        self._starts = np.zeros(len(self._parts) + 1, np.int32)
        self.times, self._numbers = self._load()
        self.records = len(self._numbers)
        files = [file for file in events.files if file.parts]
        ends = self._starts[np.cumsum([len(file.parts) for file in files], dtype=int)].tolist()
        self._files = {file.ref: span for file, *span in zip(files, [0, *ends], ends, strict=False)}
        self._file_refs, self._file_ends = list(self._files), np.array(ends)
        self.memory: Sequence[MemoryRow] = ()
        self.by_time: RowIds = np.argsort(self.times, kind="stable").astype(np.int32)
        self.duplicates: RowIds = np.zeros(0, np.int32)
        self.set_memory(())
        if events.duplicates:
            found = f"SEMI JOIN read_parquet({literal(events.duplicates)}) USING (ref)"
            self.duplicates = self.ids(f"SELECT id FROM {self.relation()} {found}")

    def __len__(self) -> int:
        return len(self.times)

    def set_memory(self, rows: Sequence[MemoryRow]) -> None:
        """Replace the events of case memory, which must be in time order."""
        nulls = {name: f"NULL::{kind}" for name, kind in COLUMNS.items() if name != "duplicate_of"}
        given = {"ref": "$1", "timestamp": "$2::TIMESTAMP[]", "summary": "$3"}
        columns = nulls | {name: f"unnest({value})" for name, value in given.items()}
        columns |= {
            "fields": "NULL::VARCHAR",
            "source": literal(MEMORY_SOURCE),
            "id": f"unnest(range({self.records}, {self.records + len(rows)}))",
        }
        selected = ", ".join(f"{value} AS {quoted(name)}" for name, value in columns.items())
        self._connection.execute(
            "CREATE OR REPLACE TEMP TABLE memory_rows AS SELECT * REPLACE (ref::VARCHAR AS ref, summary::VARCHAR AS "
            f"summary), lower(nfc_normalize(summary::VARCHAR)) AS text FROM (SELECT {selected})",
            [[row.ref for row in rows], [parsed_time(row.timestamp) for row in rows], [row.summary for row in rows]],
        )
        if rows or self.memory:
            added = np.array([microseconds(row.timestamp) for row in rows], np.int64)
            ordered = self.by_time[self.by_time < self.records]
            places = np.searchsorted(self.times[ordered], added, "right")
            self.by_time = np.insert(ordered, places, np.arange(self.records, self.records + len(rows)))
            self.times = np.concatenate([self.times[: self.records], added])
        self.memory = rows

    def relation(
        self, sql: str = "", parts: Sequence[int] | None = None, *, with_memory: bool = True, as_json: bool = True
    ) -> str:
        """Return the rows, or those of some parts, for a FROM clause. Each has an `id`, and whatever `sql` needs.

        Without `as_json`, the column `fields` is plain text, which is read twice as fast.
        """
        chosen = range(len(self._parts)) if parts is None else parts
        selects = ["FROM memory_rows" + ("" if with_memory else " WHERE false")]
        if chosen:
            row = f"{self._starts[list(chosen)].tolist()}[file_index::INTEGER + 1] + file_row_number::INTEGER"
            paths = listed([self._parts[each] for each in chosen])
            selects = [
                f"SELECT *, {row} AS id FROM read_parquet({paths})",
                *selects[: with_memory and len(self.memory)],
            ]
        rows = f"({' UNION ALL BY NAME '.join(selects)})"
        rows = f"(SELECT * REPLACE (fields::JSON AS fields) FROM {rows})" if as_json else rows
        # DuckDB would make this join even if nothing used it.
        if "duplicate_of" in sql.lower() and self.table.duplicates:
            rows = f"(FROM {rows} LEFT JOIN read_parquet({literal(self.table.duplicates)}) USING (ref))"
        elif "duplicate_of" in sql.lower():
            rows = f"(SELECT *, NULL::VARCHAR AS duplicate_of FROM {rows})"
        return f"{rows} AS events"

    def only(self, ids: RowIds, sql: str) -> str:
        """Return what `relation` does, followed by a WHERE clause for these rows. Only their parts are read."""
        parts = np.unique(np.searchsorted(self._starts, ids[ids < self.records], "right") - 1).tolist()
        rows = self.relation(sql, parts, with_memory=bool(ids.max(initial=-1) >= self.records))
        return f"{rows} WHERE id IN (SELECT unnest({literal(str(ids.tolist()))}::INTEGER[]))"

    def ranks(self, column: str, most: int) -> NDArray[Any] | None:
        """Return the rank of each row's value in a column, from 1, or 0 if it has none. Past `most` values, None."""
        if column == "ref":
            return np.arange(1, len(self) + 1, dtype=np.uint32)
        value, execute = field_sql(column), self._connection.execute
        rows = self.relation(value)
        if execute(f"SELECT approx_count_distinct({value}) FROM {rows}").fetchall()[0][0] > most:
            return None
        ranked = (
            f"SELECT value, dense_rank() OVER (ORDER BY {', '.join(sort_keys(column, 'value'))})::UINTEGER AS rank "
            f"FROM (SELECT DISTINCT {value} AS value FROM {rows} WHERE {value} IS NOT NULL)"
        )
        found: Any = execute(f"SELECT id, rank FROM {rows} JOIN ({ranked}) ON value = {value}").fetchnumpy()
        # NumPy sorts keys of 8 or 16 bits in linear time.
        ranks = np.zeros(len(self), np.min_scalar_type(int(found["rank"].max(initial=0)) + 1))
        ranks[found["id"]] = found["rank"]
        return ranks

    def ids(self, sql: str) -> RowIds:
        """Run a query, and return its column `id`."""
        return np.asarray(self._connection.execute(sql).fetchnumpy()["id"], np.int32)

    def of_formats(self, formats: Sequence[str]) -> RowIds:
        """Return the records of some formats. Nothing is read if the case has none."""
        if not any(each.format in formats for file in self.table.coverage.files for each in file.formats):
            return np.zeros(0, np.int32)
        return self.ids(f"SELECT id FROM {self.relation(as_json=False)} WHERE {among('format', formats)}")

    def find(self, refs: Iterable[str]) -> dict[str, int]:
        """Return the id of each of these refs that the case has."""
        memory = {row.ref: self.records + number for number, row in enumerate(self.memory)}
        found, by_file = {}, dict[str, dict[int, str]]()
        for ref in refs:
            file, _, number = ref.rpartition(":")
            if ref in memory:
                found[ref] = memory[ref]
            elif file in self._files and number.isdecimal() and len(number) < 19:
                by_file.setdefault(file, {})[int(number)] = ref
        for file, wanted in by_file.items():
            start, end = self._files[file]
            places = start + np.flatnonzero(np.isin(self._numbers[start:end], list(wanted)))
            found.update(zip((wanted[each] for each in self._numbers[places].tolist()), places.tolist(), strict=True))
        return found

    def refs(self, ids: RowIds) -> list[str]:
        files = np.searchsorted(self._file_ends, ids, "right").tolist()
        return [
            f"{self._file_refs[file]}:{self._numbers[row]}"
            if row < self.records
            else self.memory[row - self.records].ref
            for row, file in zip(ids.tolist(), files, strict=True)
        ]

    def fetch(self, ids: RowIds, expressions: Sequence[str]) -> list[tuple[Any, ...]]:
        """Return the values of some expressions for each of these rows, in order. Only their parts are read."""
        if not (len(ids) and expressions):
            return [()] * len(ids)
        selected = ", ".join(expressions)
        sql = f"SELECT id, {selected} FROM {self.only(ids, selected)}"
        found = {row[0]: row[1:] for row in self._connection.execute(sql).fetchall()}
        return [found[each] for each in ids.tolist()]

    def _load(self) -> tuple[NDArray[np.int64], NDArray[Any]]:
        """Return each record's time and number, and note where each part starts. A few parts are read at a time."""
        times, numbers = [np.zeros(0, np.int64)], [np.zeros(0, np.uint32)]
        for first in range(0, len(self._parts), _PARTS_AT_ONCE):
            paths = self._parts[first : first + _PARTS_AT_ONCE]
            found: Any = self._connection.execute(
                f"SELECT file_index::TINYINT AS part, coalesce(epoch_us(timestamp), {UNTIMED}) AS time, number "
                f"FROM read_parquet({listed(paths)})"
            ).fetchnumpy()
            self._starts[first + 1 : first + 1 + len(paths)] = np.bincount(found["part"], minlength=len(paths))
            times.append(found["time"])
            numbers.append(found["number"].astype(np.min_scalar_type(found["number"].max(initial=0))))
        np.cumsum(self._starts, out=self._starts)
        return np.concatenate(times), np.concatenate(numbers)
