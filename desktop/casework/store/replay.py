"""Check a ledger, which may be hostile, and rebuild the tables from it.

Only names from `TABLE_SPECS` are ever put into SQL. Everything from the ledger is bound as a value.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from casework.records.cases import LedgerHead, Notice, NoticeKind, Source
from casework.records.errors import StoreError
from casework.records.formatting import moment
from casework.store.blobs import SHA256
from casework.store.database import Database
from casework.store.ledger import GENESIS, Cell, LedgerEntryBody, chained_hash, text_hash
from casework.store.table_specs import INFO, NOTICES, TABLE_SPECS
from casework.store.tables import TableSpec
from casework.store.value_structure import has_structure
from casework.store.verification_log import VerificationLog

REDACTED = "redacted"
_ITEMS_IN_A_NOTE = 100
ENTRIES = (
    "SELECT seq, CAST(body AS TEXT) AS body, CAST(texts AS TEXT) AS texts, CAST(hash AS TEXT) AS hash"
    " FROM ledger ORDER BY seq"
)
# What decoding hostile JSON can raise.
UNREADABLE = (ValueError, TypeError, RecursionError, msgspec.MsgspecError)


class _EntryError(Exception):
    """A problem with one ledger entry. Its text completes the sentence "Ledger entry 7 …"."""


def replay(source: Database, target: Database, log: VerificationLog) -> None:
    """Fill the empty tables of `target` from the ledger of `source`, and add each problem to the log."""
    redactions = dict(_redactions(source))
    # Collected during the replay, because the writer of a notice could have left items out of it.
    redacted: dict[str, None] = {}
    previous = GENESIS
    for entry in source.each(ENTRIES):
        seq, label = entry["seq"], f"Ledger entry {entry['seq']}"
        try:
            body = msgspec.json.decode(entry["body"], type=LedgerEntryBody)
        except UNREADABLE:
            body = None
        if body and (spec := TABLE_SPECS.get(body.table)):
            label += f" ({spec.noun} {body.id})"
        if fault := _break_in_chain(previous, entry, body, label):
            log.problems.add(fault)
        previous = LedgerHead(seq, entry["hash"])
        log.entries += 1
        try:
            replayed = _EntryReplay(target, redactions, body)
            replayed.apply(entry["texts"], label, log)
            redacted |= dict.fromkeys(replayed.redacted)
        except _EntryError as error:
            log.problems.add(f"{label} {error}.")
    log.head = previous
    _check_records(target, log)
    items = list(redacted)
    for start in range(0, len(items), _ITEMS_IN_A_NOTE):
        log.notes.add(f"Not as first recorded, by redaction: {', '.join(items[start : start + _ITEMS_IN_A_NOTE])}.")


def text_fits(body: LedgerEntryBody, column: str, text: str) -> bool:
    """Return whether a column's text has the JSON structure that its ledger entry recorded, if it recorded one."""
    try:
        return column not in body.frames or has_structure(msgspec.json.decode(text), body.frames[column])
    except UNREADABLE:
        return False


def _break_in_chain(
    previous: LedgerHead, entry: dict[str, Any], body: LedgerEntryBody | None, label: str
) -> str | None:
    """Return a description of how the entry breaks the hash chain, or None if it does not."""
    seq, wanted = entry["seq"], previous.seq + 1
    if seq > wanted + 1:
        return f"Ledger entries {wanted} to {seq - 1} are missing."
    if seq > wanted:
        return f"Ledger entry {wanted} is missing."
    if body and body.seq != seq:
        return f"{label} is out of order: it was written as entry {body.seq}."
    if seq < wanted or chained_hash(previous.hash, entry["body"]) != entry["hash"]:
        return f"{label} was changed or added: its hash does not follow from its content and the entry before."
    return None


def _redactions(source: Database) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the entry number of each redaction, with its map from old hashes to new hashes."""
    query = "SELECT seq, body FROM ledger WHERE instr(body, ?) ORDER BY seq"
    for entry in source.each(query, [NoticeKind.REDACTION]):
        with suppress(*UNREADABLE):
            body = msgspec.json.decode(entry["body"], type=LedgerEntryBody)
            if body.table == NOTICES.name and body.fields.get("kind") == NoticeKind.REDACTION:
                yield entry["seq"], msgspec.json.decode(str(body.fields.get("details")), type=dict[str, str])


class _EntryReplay:
    """Checks one ledger entry and applies it to its row."""

    def __init__(self, target: Database, redactions: dict[int, dict[str, str]], body: LedgerEntryBody | None) -> None:
        if body is None:
            raise _EntryError("cannot be read")
        spec = TABLE_SPECS.get(body.table)
        if spec is None or (number := spec.number(body.id)) is None:
            raise _EntryError("is about nothing that a case can hold")
        if body.fields.keys() - spec.columns.keys() or body.hashes.keys() - (spec.free_text - body.fields.keys()):
            raise _EntryError("sets a column that it cannot set")
        self._target, self._sql, self._redactions = target, target.sql.conn, redactions
        self._body, self._layout, self._number = body, spec, number
        # The parts of this entry that a recorded redaction has changed.
        self.redacted: list[str] = []

    def apply(self, stored_texts: str, label: str, log: VerificationLog) -> None:
        body = self._body
        try:
            texts = msgspec.json.decode(stored_texts, type=dict[str, str])
        except UNREADABLE as error:
            raise _EntryError("has free text that cannot be read") from error
        for column in sorted(texts.keys() | body.hashes.keys()):
            if fault := self._fault_in_text(column, texts.get(column)):
                log.problems.add(f"{label}: its {column} {fault}.")
        try:
            self._write(body.fields | {column: texts.get(column, "") for column in body.hashes})
        except (sqlite3.Error, OverflowError) as error:
            if self._target.is_disk_full(error):
                raise
            raise _EntryError(f"does not fit its table: {error}") from error

    def _fault_in_text(self, column: str, text: str | None) -> str | None:
        expected = self._body.hashes.get(column)
        if text is None or expected is None:
            return "is missing" if text is None else "was added"
        for seq, replaced in self._redactions.items():
            if seq > self._body.seq:
                expected = replaced.get(expected, expected)
        if text_hash(text) != expected:
            return "was changed"
        if expected != self._body.hashes[column]:
            self.redacted.append(f"{self._body.id} {column}")
        return None if text_fits(self._body, column, text) else "was changed in more than its free text"

    def _write(self, given: dict[str, Cell]) -> None:
        table, number = self._layout.name, self._number
        cells = {column: given[column] for column in self._layout.columns if column in given}
        if self._body.action == REDACTED and cells.keys() - {"sha256"}:
            raise _EntryError("changes what a redaction may not")
        hash_column = "sha256" if "sha256" in cells else "NULL"
        row = self._sql.execute(f"SELECT {hash_column} FROM {table} WHERE number = ?", [number]).fetchone()
        if "sha256" in cells:
            self._check_bytes(row[0] if row else None, cells["sha256"])
        if row is None:
            names = ", ".join(["number", *cells])
            query = f"INSERT INTO {table} ({names}) VALUES (?{', ?' * len(cells)})"
            self._sql.execute(query, [number, *cells.values()])
        elif cells:
            query = f"UPDATE {table} SET {', '.join(f'{column} = ?' for column in cells)} WHERE number = ?"
            self._sql.execute(query, [*cells.values(), number])

    def _check_bytes(self, old: str | None, new: Cell) -> None:
        if new is not None and not (isinstance(new, str) and SHA256.fullmatch(new)):
            raise _EntryError("names its bytes by something that is not a SHA-256")
        if old is not None and old != new:
            earlier = [replaced for seq, replaced in self._redactions.items() if seq < self._body.seq]
            if not earlier or earlier[-1].get(old, old) != new:
                raise _EntryError("swaps the bytes with no redaction on record")
            self.redacted.append(f"{self._body.id} bytes")


def _check_records(target: Database, log: VerificationLog) -> None:
    """Check that each rebuilt row loads as a record, and add a note for each notice and each linked source."""
    if target.rows(f"SELECT number FROM {INFO.name} LIMIT 2") != [{"number": 1}]:
        log.problems.add("The ledger does not describe exactly one case.")
    for spec in TABLE_SPECS.values():
        for record in _records(spec, target, log):
            if isinstance(record, Notice):
                log.notes.add(f"{record.id}, {record.kind}, {moment(record.created_at)}: {record.text}")
            elif isinstance(record, Source) and not record.preserved:
                log.notes.add(f"Source {record.id} ({record.name}) is linked, so its bytes were not checked.")


def _records(spec: TableSpec[Any], target: Database, log: VerificationLog) -> Iterator[object]:
    for row in target.each(f"SELECT * FROM {spec.name}"):
        try:
            yield spec.load(row)
        except StoreError as error:
            log.problems.add(str(error))
