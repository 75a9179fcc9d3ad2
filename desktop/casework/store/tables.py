"""Store typed records in readable tables. Every write to a row also adds an entry to the ledger.

The statements are plain SQL because they run in every tool step. The table methods of sqlite-utils read the schema on
each call, which makes them more than 20 times slower for one row.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from casework.records.errors import ConflictError, NotFoundError, StoreError
from casework.records.formatting import shortened, well_formed
from casework.store.database import Database
from casework.store.ledger import Cell, Ledger, compact_json
from casework.store.value_structure import without_free_text

R = TypeVar("R")

_ID = re.compile("([A-Z])([1-9][0-9]{0,17})")
_NESTED = (msgspec.inspect.VarTupleType, msgspec.inspect.DictType, msgspec.inspect.StructType)


class TableSpec(Struct, Generic[R], frozen=True, dict=True):
    """Describes how one type of record is stored.

    A record's id is `prefix` followed by the number of its row. A nested field is stored as a JSON column.
    """

    name: str
    noun: str
    prefix: str
    record: type[R]
    # The columns that can hold free text.
    free_text: frozenset[str]

    def number(self, item: str) -> int | None:
        """Return the row number in an id such as `E12`, or None if it is not an id of this table."""
        found = _ID.fullmatch(item)
        return int(found[2]) if found and found[1] == self.prefix else None

    def load(self, row: dict[str, Any]) -> R:
        """Convert a row to its record, changing `row` as it does so. Raises `StoreError` if the row is damaged."""
        row["id"] = f"{self.prefix}{row.pop('number')}"
        try:
            # A row from the ledger of an older format lacks the newer columns.
            for name in self._nested.keys() & row.keys():
                row[name] = row[name] and msgspec.json.decode(row[name])
            return msgspec.convert(row, self.record, strict=False)
        except (msgspec.MsgspecError, TypeError, KeyError, RecursionError) as error:
            raise StoreError(f"The record of {self.noun} {row['id']} is damaged: {error}.") from error

    def frames(self, cells: Mapping[str, Cell]) -> dict[str, Any]:
        """Return the structure, without its free text, of each JSON cell that can hold free text."""
        return {
            name: without_free_text(msgspec.json.decode(cell), self._nested[name])
            for name, cell in cells.items()
            if name in self.free_text and name in self._nested and isinstance(cell, str)
        }

    @cached_property
    def columns(self) -> dict[str, msgspec.inspect.Type]:
        """Return the type of every column except `number`."""
        shape = msgspec.inspect.type_info(self.record)
        assert isinstance(shape, msgspec.inspect.StructType)
        return {field.name: field.type for field in shape.fields if field.name != "id"}

    @cached_property
    def _nested(self) -> dict[str, msgspec.inspect.Type]:
        return {
            name: column
            for name, column in self.columns.items()
            if any(isinstance(kind, _NESTED) for kind in getattr(column, "types", [column]))
        }


class RecordTable(Generic[R]):
    """Reads and writes the records of one table. A `condition` or an `order` is SQL, and must be trusted text."""

    def __init__(self, spec: TableSpec[R], database: Database, ledger: Ledger) -> None:
        self.spec = spec
        self._database = database
        self._ledger = ledger

    def find(self, item: str) -> R | None:
        rows = self._database.rows(f"SELECT * FROM {self.spec.name} WHERE number = ?", [self.spec.number(item)])
        return self.spec.load(rows[0]) if rows else None

    def get(self, item: str) -> R:
        """Return the record with this id. Raises `NotFoundError` if there is none."""
        if (record := self.find(item)) is None:
            raise NotFoundError(f"This case has no {self.spec.noun} {shortened(item, 40)}.")
        return record

    def where(
        self, condition: str = "1", parameters: Sequence[Any] = (), *, order: str = "number", limit: int = -1
    ) -> list[R]:
        query = f"SELECT * FROM {self.spec.name} WHERE {condition} ORDER BY {order} LIMIT {limit}"
        return [self.spec.load(row) for row in self._database.rows(query, _bindable(parameters))]

    def first(self, condition: str = "1", parameters: Sequence[Any] = (), *, order: str = "number") -> R | None:
        return next(iter(self.where(condition, parameters, order=order, limit=1)), None)

    def last(self, condition: str = "1", parameters: Sequence[Any] = ()) -> R | None:
        return self.first(condition, parameters, order="number DESC")

    def count(self, condition: str = "1", parameters: Sequence[Any] = ()) -> int:
        query = f"SELECT count(*) FROM {self.spec.name} WHERE {condition}"
        return int(self._database.value(query, _bindable(parameters)))

    def add(self, action: str, record: R) -> R:
        """Save a new record under the next id, and return it. `action` names the change in the ledger."""
        cells = _cells(msgspec.to_builtins(record))
        del cells["id"]
        with self._database.transaction():
            cursor = self._database.sql.execute(
                f"INSERT INTO {self.spec.name} ({', '.join(cells)}) VALUES ({', '.join('?' * len(cells))})",
                list(cells.values()),
            )
            self._append_to_ledger(action, f"{self.spec.prefix}{cursor.lastrowid}", cells)
            return self.spec.load(cells | {"number": cursor.lastrowid})

    def change(self, action: str, item: str, *, expect: Mapping[str, Any] | None = None, **values: Any) -> R:
        """Set some fields, and return the changed record.

        `expect` holds the values that the caller last read. If any of them has changed, nothing is written and
        `ConflictError` is raised.
        """
        cells = _cells(msgspec.to_builtins(values))
        with self._database.transaction():
            current = self.get(item) if expect else None
            if any(getattr(current, name) != value for name, value in (expect or {}).items()):
                raise ConflictError(f"The {self.spec.noun} was changed meanwhile. Look at it again first.")
            self._database.sql.execute(
                f"UPDATE {self.spec.name} SET {', '.join(f'{name} = ?' for name in cells)} WHERE number = ?",
                [*cells.values(), self.spec.number(item)],
            )
            self._append_to_ledger(action, item, cells)
            return self.get(item)

    def _append_to_ledger(self, action: str, item: str, cells: Mapping[str, Cell]) -> None:
        self._ledger.append(action, self.spec.name, item, cells, self.spec.free_text, self.spec.frames(cells))


def _cells(values: Mapping[str, Any]) -> dict[str, Cell]:
    return {name: _cell(value) for name, value in values.items()}


def _cell(value: object) -> Cell:
    if value is None:
        return None
    if isinstance(value, int):
        return int(value)
    return well_formed(value if isinstance(value, str) else compact_json(value))


def _bindable(parameters: Sequence[Any]) -> list[Any]:
    return [well_formed(value) if isinstance(value, str) else value for value in parameters]
