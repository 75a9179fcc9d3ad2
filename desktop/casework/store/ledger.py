"""Read and extend the append-only, hash-chained ledger. Each entry records the creation or change of one row.

Free text is in the chain only as its hash, so that a recorded redaction can replace the text.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from casework.records.cases import LedgerHead
from casework.records.formatting import now
from casework.store.database import Database

Cell = str | int | None
GENESIS = LedgerHead(0, "0" * 64)
# This must be exactly the expression of the index `ledger_by_item`, or SQLite will not use the index.
FOR_ITEM = "iif(json_valid(body), json_extract(body, '$.id'), NULL) = ?"
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class RowChange(Struct, frozen=True):
    """The table and the id of the row that a ledger entry changed."""

    seq: int
    table: str
    id: str


class LedgerEntryBody(msgspec.Struct, forbid_unknown_fields=True):
    """The part of a ledger entry that the hash chain covers."""

    seq: int
    at: str
    action: str
    table: str
    id: str
    fields: dict[str, Cell]
    # The SHA-256 of each column's free text.
    hashes: dict[str, str]
    # For each free-text column that holds JSON: its structure, with the free text left out.
    frames: dict[str, Any] = {}


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def chained_hash(previous: str, body: str) -> str:
    """Return an entry's hash, from the hash of the previous entry and the entry's own body."""
    return text_hash(f"{previous}\n{body}")


def compact_json(value: object) -> str:
    return _COMPACT.encode(value)


class Ledger:
    """The ledger of one database. `on_commit` is called after each transaction that added an entry."""

    def __init__(self, database: Database, on_commit: Callable[[], object] = lambda: None) -> None:
        self._database = database
        self._on_commit = on_commit

    def head(self) -> LedgerHead:
        """Return the number and hash of the last entry, or `GENESIS` if the ledger is empty."""
        rows = self._database.rows("SELECT seq, hash FROM ledger ORDER BY seq DESC LIMIT 1")
        return LedgerHead(**rows[0]) if rows else GENESIS

    def holds(self, head: LedgerHead) -> bool:
        """Return whether the ledger has an entry with this number and this hash."""
        return bool(self._database.value("SELECT hash FROM ledger WHERE seq = ?", [head.seq]) == head.hash)

    def seq_of(self, entry_hash: str) -> int | None:
        """Return the number of the entry that has this hash, if there is one."""
        seq: int | None = self._database.value("SELECT seq FROM ledger WHERE hash = ?", [entry_hash])
        return seq

    def changes_after(self, seq: int) -> list[RowChange]:
        rows = self._database.rows(
            "SELECT seq, json_extract(body, '$.table') AS 'table', json_extract(body, '$.id') AS id"
            " FROM ledger WHERE seq > ? ORDER BY seq",
            [seq],
        )
        return [RowChange(**row) for row in rows]

    def append(
        self,
        action: str,
        table: str,
        item: str,
        cells: Mapping[str, Cell],
        free_text: Collection[str],
        frames: Mapping[str, Any],
    ) -> None:
        """Add an entry, inside the transaction that makes the change."""
        previous = self.head()
        texts = {name: cell for name, cell in cells.items() if name in free_text and isinstance(cell, str) and cell}
        fields = {name: cell for name, cell in cells.items() if name not in texts}
        hashes = {name: text_hash(text) for name, text in texts.items()}
        entry = LedgerEntryBody(previous.seq + 1, now(), action, table, item, fields, hashes, dict(frames))
        body = msgspec.json.encode(entry).decode()
        self._database.sql.execute(
            "INSERT INTO ledger VALUES (?, ?, ?, ?)",
            [previous.seq + 1, body, compact_json(texts), chained_hash(previous.hash, body)],
        )
        self._database.after_commit(self._on_commit)
