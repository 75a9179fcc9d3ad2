"""Verifying a case folder: its ledger, its readable tables and its bytes. Nothing in the folder is changed."""

import heapq
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from casework.records.cases import LedgerHead
from casework.records.errors import FileError, NotFoundError, StoreError
from casework.records.verification import ExpectedSeal, Verification
from casework.store import migrations
from casework.store.blob_references import BlobReference, blob_references
from casework.store.blobs import EVIDENCE, BlobStore
from casework.store.case import is_case
from casework.store.database import FILE_NAME, Database, InspectedDatabase
from casework.store.expected import check_expected
from casework.store.ledger import Ledger
from casework.store.ledger_checkpoint import LedgerCheckpoint
from casework.store.replay import replay
from casework.store.table_specs import INFO, TABLE_SPECS
from casework.store.tables import TableSpec
from casework.store.verification_log import VerificationLog
from casework.system.files import blocks


def verify_case(folder: Path, heads: Path, expected: ExpectedSeal | None = None) -> Verification:
    findings = VerificationLog()
    try:
        with audited(folder, heads, findings) as database:
            check_expected(expected or ExpectedSeal(), Ledger(database), findings)
    except StoreError as error:
        findings.problems.add(str(error))
    return findings.result()


@contextmanager
def audited(folder: Path, heads: Path, findings: VerificationLog) -> Iterator[Database]:
    """Check a case, then lend the block the very state that was checked."""
    if not is_case(folder):
        raise NotFoundError(f"There is no case in {folder}.")
    with closing(InspectedDatabase(folder / FILE_NAME)) as database:
        migrations.check(database)
        # Read before the snapshot begins, or a writer could move it past the snapshot's last entry.
        seen = _outside_head(database, heads)
        with database.snapshot():
            with migrations.scratch(database.path) as rebuilt:
                tables = _check_structure(database, rebuilt, findings)
                if not {"ledger", "blobs"} <= tables:
                    raise StoreError("Without that table nothing more can be checked.")
                replay(database, rebuilt, findings)
                _check_head(Ledger(database), seen, findings)
                for layout in TABLE_SPECS.values():
                    if layout.name in tables:
                        _compare(layout, database, rebuilt, findings)
                _check_bytes(folder, database, rebuilt, findings)
            _check_files(folder, database, findings)
            yield database


def _outside_head(database: Database, heads: Path) -> LedgerHead | None:
    # A damaged identifier is named later, when its table is compared with the ledger.
    with suppress(StoreError):
        return LedgerCheckpoint(heads, str(database.value(f"SELECT uid FROM {INFO.name}")), database.path.parent).read()
    return None


def _check_head(ledger: Ledger, seen: LedgerHead | None, findings: VerificationLog) -> None:
    if seen is None:
        findings.notes.add("This computer has no head on record for the case, so a shortened ledger would pass.")
    elif not ledger.holds(seen):
        findings.problems.add(
            f"Ledger entry {seen.seq} as this computer last saw it (hash {seen.hash}) is missing: "
            "the ledger was cut short, rewritten or restored from an older copy."
        )


def _check_structure(database: Database, rebuilt: Database, findings: VerificationLog) -> set[str]:
    """Returns the tables that are there to be read."""
    query = "SELECT type, name FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'"
    found, wanted = ({(row["type"], row["name"]) for row in each.rows(query)} for each in (database, rebuilt))
    for kind, name in sorted(found ^ wanted):
        findings.problems.add(f"The {kind} {name} {'was added' if (kind, name) in found else 'is missing'}.")
    for row in database.rows("PRAGMA integrity_check"):
        if row["integrity_check"] != "ok":
            findings.problems.add(f"{FILE_NAME} is damaged: {row['integrity_check']}.")
    return {name for kind, name in found if kind == "table"}


def _compare(layout: TableSpec[Any], database: Database, rebuilt: Database, findings: VerificationLog) -> None:
    query = f"SELECT *, ? AS _rebuilt FROM {layout.name} WHERE typeof(number) = 'integer' ORDER BY number"
    both = heapq.merge(database.each(query, [False]), rebuilt.each(query, [True]), key=itemgetter("number"))
    for number, group in groupby(both, key=itemgetter("number")):
        first, *others = group
        item = f"{layout.noun.capitalize()} {layout.prefix}{number}"
        if not others:
            fault = "is missing from" if first["_rebuilt"] else "is not in the ledger, and was added to"
            findings.problems.add(f"{item} {fault} the table {layout.name}.")
        elif changed := {name for row in others for name, _ in first.items() ^ row.items()} - {"_rebuilt"}:
            columns = ", ".join(sorted(changed))
            findings.problems.add(f"{item} in the table {layout.name} disagrees with the ledger on: {columns}.")


def _check_bytes(folder: Path, database: Database, rebuilt: Database, findings: VerificationLog) -> None:
    blobs = BlobStore(folder, database)
    rebuilt.sql.execute("CREATE TABLE named (sha256 TEXT PRIMARY KEY)")
    for holding in blob_references(rebuilt):
        rebuilt.sql.execute("INSERT INTO named VALUES (?)", [holding.sha256])
        if fault := _fault_in_bytes(blobs, holding):
            findings.problems.add(f"{holding.label} {fault}.")
    for row in database.each("SELECT sha256 FROM blobs"):
        if not rebuilt.value("SELECT 1 FROM named WHERE sha256 = ?", [row["sha256"]]):
            findings.problems.add(f"The bytes {row['sha256']} were added to the table blobs: nothing names them.")


def _fault_in_bytes(blobs: BlobStore, holding: BlobReference) -> str | None:
    try:
        blob = blobs.get(holding.sha256)
        if not isinstance(blob.location, Path if holding.as_file else Path | bytes):
            return "were changed in the table blobs"
        with blob.open() as stream:
            return None if holding.matches(blocks(stream)) and blob.size in holding.sizes else "were changed"
    except (StoreError, FileError):
        return "are missing or cannot be read"


def _check_files(folder: Path, database: Database, findings: VerificationLog) -> None:
    is_file = "SELECT data IS NULL FROM blobs WHERE sha256 = ?"
    blobs = BlobStore(folder, database)
    with closing(InspectedDatabase(database.path)) as present:
        for path in (folder / EVIDENCE).glob("*"):
            name = path.name.encode(errors="replace").decode()
            if database.value(is_file, [name]):
                continue
            # In this order, because a writer takes its marker away only after it has committed.
            if blobs.marker(name).exists():
                findings.notes.add(f"The file {EVIDENCE}/{name} is from an unfinished write, and not on record.")
            elif not present.value(is_file, [name]) and (path.exists() or path.is_symlink()):
                findings.problems.add(f"The file {EVIDENCE}/{name} was added: nothing names it.")
