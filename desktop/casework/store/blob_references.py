"""List the blobs that a case's rows refer to, and check bytes against their recorded hash and size."""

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
    """A blob that the case must contain, with the sizes that its rows record for it."""

    sha256: str
    sizes: frozenset[int]
    # The table and the id of each row that refers to the blob.
    owners: tuple[tuple[TableSpec[Any], str], ...]

    @property
    def as_file(self) -> bool:
        """Return whether the blob must be a file. This is so for a preserved source, which tools read by its path."""
        return any("preserved" in spec.columns for spec, _ in self.owners)

    @property
    def label(self) -> str:
        return f"The bytes of {', '.join(f'{spec.noun} {item}' for spec, item in self.owners)} ({self.sha256})"

    def matches(self, chunks: Iterable[bytes]) -> bool:
        """Return whether the bytes have the recorded hash, and the size that every row records."""
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            digest.update(chunk)
            size += len(chunk)
        return digest.hexdigest() == self.sha256 and self.sizes == {size}


def blob_references(database: Database) -> Iterator[BlobReference]:
    """Yield each blob that a row refers to, in order of hash. Linked sources have no blob."""
    for sha256, group in groupby(database.each(f"{_references_query()} ORDER BY 1, 2, 3"), key=itemgetter("sha256")):
        rows = [(TABLE_SPECS[row["table_name"]], row["number"], row["size"]) for row in group]
        owners = tuple((spec, f"{spec.prefix}{number}") for spec, number, _ in rows)
        yield BlobReference(sha256, frozenset(size for *_, size in rows), owners)


def _references_query() -> str:
    return " UNION ALL ".join(
        f"SELECT sha256, '{spec.name}' AS table_name, number, size FROM {spec.name}"
        f" WHERE sha256 IS NOT NULL{' AND preserved' if 'preserved' in spec.columns else ''}"
        for spec in TABLE_SPECS.values()
        if "sha256" in spec.columns
    )
