"""The tables of case memory, reached by an item's type or by its id."""

from typing import Any, TypeVar

from casework.records.errors import NotFoundError
from casework.records.formatting import shortened
from casework.records.memory import NOUNS, Item
from casework.store import table_specs
from casework.store.database import Database
from casework.store.ledger import Ledger
from casework.store.tables import Table

T = TypeVar("T", bound=Item)


class Items:
    def __init__(self, database: Database, ledger: Ledger) -> None:
        self.database = database
        self.conflicts = Table(table_specs.CONFLICTS, database, ledger)
        self.briefs = Table(table_specs.BRIEFS, database, ledger)
        self.tables: dict[type[Item], Table[Any]] = {
            layout.record: Table(layout, database, ledger)
            for layout in table_specs.LAYOUTS.values()
            if layout.record in NOUNS
        }

    def of(self, kind: type[T]) -> Table[T]:
        return self.tables[kind]

    def find(self, item: str) -> Item | None:
        return next((table.find(item) for table in self.tables.values() if table.layout.number(item)), None)

    def get(self, item: str) -> Item:
        if (found := self.find(item)) is None:
            raise NotFoundError(f"The case's memory has no item {shortened(item, 40)}.")
        return found
