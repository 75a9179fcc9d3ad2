"""Find the table of a memory item by the item's type or by its id."""

from typing import Any, TypeVar

from casework.records.errors import NotFoundError
from casework.records.formatting import shortened
from casework.records.memory import NOUNS, MemoryItem
from casework.store import table_specs
from casework.store.database import Database
from casework.store.ledger import Ledger
from casework.store.tables import RecordTable

T = TypeVar("T", bound=MemoryItem)


class MemoryTables:
    """The tables of a case's memory: one for each type of item, and those for edit conflicts and memory prompts."""

    def __init__(self, database: Database, ledger: Ledger) -> None:
        self.database = database
        self.conflicts = RecordTable(table_specs.CONFLICTS, database, ledger)
        self.briefs = RecordTable(table_specs.BRIEFS, database, ledger)
        self.tables: dict[type[MemoryItem], RecordTable[Any]] = {
            spec.record: RecordTable(spec, database, ledger)
            for spec in table_specs.TABLE_SPECS.values()
            if spec.record in NOUNS
        }

    def of(self, kind: type[T]) -> RecordTable[T]:
        return self.tables[kind]

    def find(self, item: str) -> MemoryItem | None:
        return next((table.find(item) for table in self.tables.values() if table.spec.number(item)), None)

    def get(self, item: str) -> MemoryItem:
        """Return the item with this id, of any type. Raises `NotFoundError` if there is none."""
        if (found := self.find(item)) is None:
            raise NotFoundError(f"The case's memory has no item {shortened(item, 40)}.")
        return found
