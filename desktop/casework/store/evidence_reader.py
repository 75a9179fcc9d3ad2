"""Read a case's evidence for the claim check, which runs in a worker process."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from casework.records.calls import Call
from casework.store import table_specs
from casework.store.blobs import BlobStore
from casework.store.database import FILE_NAME, Database
from casework.store.ledger import Ledger
from casework.store.tables import RecordTable

_PAGE = 200


class StoredEvidenceReader:
    """An `EvidenceReader` with its own connection to the case. It writes nothing."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / FILE_NAME)
        self._calls = RecordTable(table_specs.CALLS, self._database, Ledger(self._database))
        self._blobs = BlobStore(folder, self._database)

    def find(self, evidence: str) -> Call | None:
        return self._calls.find(evidence)

    def newest_first(self) -> Iterator[Call]:
        bound: int | None = 2**62
        while page := self._calls.where("number < ?", [bound], order="number DESC", limit=_PAGE):
            yield from page
            bound = table_specs.CALLS.number(page[-1].id)

    def open(self, call: Call) -> BinaryIO:
        return self._blobs.get(call.sha256 or "").open()

    def close(self) -> None:
        self._database.close()
