"""Make the tables that a `path` gives from its events, by `resources/logs/tables.toml`. This runs in a worker."""

import unicodedata
from collections.abc import Generator, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import msgspec

from casework.logs.index.columns import ColumnType, column_types, new_column_values, plain_names
from casework.logs.index.connection import Connection, connect, literal
from casework.logs.index.event_table import EventTable, LogTables
from casework.logs.index.store import StoredIndex
from casework.logs.index.views import create_event_views
from casework.logs.mapping.definitions import load_formats
from casework.logs.report import ColumnInfo, LoadProgress, TableInfo
from casework.records.coverage import LoadNote
from casework.records.formatting import shortened
from casework.records.logs import quoted
from casework.system.home import resource_table, resource_text

MOST_COLUMNS = 500
_TYPES = ("VARCHAR", "INTEGER", "BIGINT", "DOUBLE", "BOOLEAN")
# What a table with only its own columns gains if a format knows its records.
_SHARED = ("host", "user", "actor", "source_ip", "dest_ip", "dest_port", "process", "command", "action", "outcome")
# A group of rows is held in memory whole, so a wide table needs small ones.
_CELLS_IN_A_GROUP = 1_000_000
_BATCH = 4096
_EXAMPLE_LENGTH = 80
_COLUMN_NOTES = 3
_TITLES = 3


def make_tables(events: EventTable, key: str, formats_folder: Path, work: Path) -> Generator[LoadProgress, None, None]:
    """Store the tables of these events as the index that `key` names, yielding progress."""
    (built := work / "built").mkdir()
    tables, notes = [], list[LoadNote]()
    with chdir(events.root), connect(work) as connection:
        create_event_views(connection, events)
        catalog = load_formats(formats_folder)
        found = connection.execute(resource_text("logs/sql/tables.sql")).fetchall()
        for name, formats, records, unparsed, first, last in found:
            is_known = any(catalog[each].understood or catalog[each].known_by for each in formats)
            maker = _TableMaker(connection, events, name, is_known)
            yield from maker.write(path := f"{work.name}/built/{name}.parquet")
            title = ", ".join(catalog[each].title for each in formats[:_TITLES])
            tables.append(TableInfo(name, title, records, unparsed, first, last, maker.describe(path)))
            notes += maker.notes
    StoredIndex(events.root / key).write_once(built, LogTables(key, tuple(tables), tuple(notes)))


class _TableMaker:
    def __init__(self, connection: Connection, events: EventTable, name: str, is_known: bool) -> None:
        self._connection, self._events, self._name = connection, events, name
        layouts = resource_table("logs/tables.toml")
        self._layout: dict[str, Any] = layouts[name]
        self._fixed: dict[str, str] = layouts[self._layout.get("columns_of", name)].get("columns", {})
        self._shared = _SHARED if is_known and not self._fixed else ()
        self._rows = f'(FROM event_rows WHERE "table" = {literal(name)})'
        self._remarks: dict[str, str] = {}
        self.notes: list[LoadNote] = []

    def write(self, path: str) -> Iterator[LoadProgress]:
        own = self._own_fields()
        types = yield from self._types_of(own)
        names = plain_names(own, self._fixed)
        fields = [*(name for name, kind in self._fixed.items() if kind in _TYPES), *own]
        values = (f"own[{position}]" for position in range(1, len(fields) + 1))
        columns = {"file": "source"} if len(self._events.files) > 1 else {}
        columns |= {"record": "record", "timestamp": "timestamp"}
        for name, kind in self._fixed.items():
            columns[name] = f"try_cast({next(values)} AS {kind})" if kind in _TYPES else kind
        columns |= {name: each.expression.format(next(values)) for name, each in zip(names, types, strict=True)}
        taken = {name.lower() for name in columns}
        columns |= {name: quoted(name) for name in self._shared if name not in taken}
        if self._events.duplicates and "duplicate_of" not in taken:
            columns["duplicate_of"] = "duplicate_of"
        columns |= {"parse_error": "parse_error", "raw": "raw"}
        self._remarks = {name: each.note for name, each in zip(names, types, strict=True) if each.note}
        # A note gives the column's number in the file, since its name is untrusted text from the log.
        noted = [f"Column {number} of {self._name} {each.note}." for number, each in enumerate(types, 1) if each.note]
        self.notes += map(LoadNote, noted[:_COLUMN_NOTES] if self._layout.get("localised") else ())
        pointers = ", ".join(literal("/" + _composed(name).replace("~", "~0").replace("/", "~1")) for name in fields)
        rows = (
            f"(SELECT *, json_extract_string(fields, [{pointers}]) AS own FROM {self._rows})" if fields else self._rows
        )
        listed = ", ".join(f"{expression} AS {quoted(name)}" for name, expression in columns.items())
        order = " ORDER BY found.file, found.number" if self._events.duplicates else ""
        group = 2048 * min(30, max(1, _CELLS_IN_A_GROUP // 2048 // len(columns)))
        yield LoadProgress("Building the table")
        self._connection.execute(
            f"COPY (SELECT {listed} FROM {rows} AS found{order}) "
            f"TO {literal(path)} (COMPRESSION lz4_raw, ROW_GROUP_SIZE {group})"
        )

    def describe(self, path: str) -> tuple[ColumnInfo, ...]:
        table = self._connection.read_parquet(path)
        shown = (f"any_value(nullif({quoted(name)}::VARCHAR, ''))" for name in table.columns)
        examples = table.limit(10_000).aggregate(", ".join(shown)).fetchall()[0]
        return tuple(
            ColumnInfo(name, str(kind), example and shortened(example, _EXAMPLE_LENGTH), self._remarks.get(name, ""))
            for name, kind, example in zip(table.columns, table.types, examples, strict=True)
        )

    def _own_fields(self) -> list[str]:
        left_out = {*self._fixed, *self._layout.get("left_out", ())}
        names = dict.fromkeys(name for file in self._events.files for name in file.field_names.get(self._name, ()))
        own = [name for name in names if name not in left_out and "\0" not in name]
        if len(own) > (room := MOST_COLUMNS - len(self._fixed)):
            self.notes.append(LoadNote(f"Fields past the limit of {MOST_COLUMNS} columns are only in raw."))
        return own[:room]

    def _types_of(self, names: Sequence[str]) -> Generator[LoadProgress, None, list[ColumnType]]:
        """Return the type of each own field, going by all its values."""
        columns = {_composed(name): new_column_values(self._layout.get("localised", False)) for name in names}
        result = self._connection.execute(f"SELECT record, fields FROM {self._rows}") if names else None
        while result and (batch := result.fetchmany(_BATCH)):
            records, rows = [record for record, _ in batch], [msgspec.json.decode(fields) for _, fields in batch]
            for name in columns.keys() & set[str]().union(*rows):
                if columns[name].is_undecided:
                    columns[name].add([row.get(name) for row in rows], records)
            yield LoadProgress("Choosing the types of the columns")
        first = (
            self._connection.execute(f"SELECT raw FROM {self._rows} LIMIT 1").fetchone()
            if self._name == "csv"
            else None
        )
        return column_types([columns[_composed(name)] for name in names], first[0] if first else "")


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
