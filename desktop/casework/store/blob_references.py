"""Which bytes a case must hold, going by its rows, and whether some bytes are those."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import Struct

from casework.store.database import Database
from casework.store.table_specs import TABLE_SPECS
from casework.store.tables import TableSpec


class BlobReference(Struct, frozen=True):
    sha256: str
    sizes: frozenset[int]
    # The items that name the bytes.
    owners: tuple[tuple[TableSpec[Any], str], ...]

    @property
    def as_file(self) -> bool:
        """Tools read a preserved source by its path, so it is never kept inside the database."""
        return any("preserved" in layout.columns for layout, _ in self.owners)

    @property
    def label(self) -> str:
        return f"The bytes of {', '.join(f'{layout.noun} {item}' for layout, item in self.owners)} ({self.sha256})"

    def matches(self, chunks: Iterable[bytes]) -> bool:
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            digest.update(chunk)
            size += len(chunk)
        return digest.hexdigest() == self.sha256 and self.sizes == {size}


def blob_references(database: Database) -> Iterator[BlobReference]:
    """In the order of their hashes."""
    for sha256, group in groupby(database.each(f"{_named()} ORDER BY 1, 2, 3"), key=itemgetter("sha256")):
        rows = [(TABLE_SPECS[row["layout"]], row["number"], row["size"]) for row in group]
        owners = tuple((layout, f"{layout.prefix}{number}") for layout, number, _ in rows)
        yield BlobReference(sha256, frozenset(size for *_, size in rows), owners)


def _named() -> str:
    return " UNION ALL ".join(
        f"SELECT sha256, '{layout.name}' AS layout, number, size FROM {layout.name}"
        f" WHERE sha256 IS NOT NULL{' AND preserved' * ('preserved' in layout.columns)}"
        for layout in TABLE_SPECS.values()
        if "sha256" in layout.columns
    )
