"""Verify a case folder: its ledger, its readable tables and its blobs. Nothing in the folder is changed."""

import heapq
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from casework.records.cases import LedgerHead
from casework.records.errors import DiskFullError, FileError, NotFoundError, StoreError
from casework.records.verification import ExpectedSeal, Verification
from casework.store import migrations
from casework.store.blob_references import BlobReference, blob_references
from casework.store.blobs import EVIDENCE, RESTORE_ADVICE, BlobStore
from casework.store.case import is_case
from casework.store.database import FILE_NAME, Database, InspectedDatabase
from casework.store.expected_seal import check_expected
from casework.store.ledger import Ledger
from casework.store.ledger_checkpoint import LedgerCheckpoint
from casework.store.replay import replay
from casework.store.table_specs import INFO, TABLE_SPECS
from casework.store.tables import TableSpec
from casework.store.verification_log import VerificationLog
from casework.system.files import blocks


def verify_case(folder: Path, heads: Path, expected: ExpectedSeal | None = None) -> Verification:
    """Verify a case, and return its problems and notes. Raises `NotFoundError` or `DiskFullError`."""
    log = VerificationLog()
    try:
        with audited(folder, heads, log) as database:
            check_expected(expected or ExpectedSeal(), Ledger(database), log)
    except DiskFullError:
        raise
    except StoreError as error:
        log.problems.add(str(error))
    return log.result()


@contextmanager
def audited(folder: Path, heads: Path, log: VerificationLog) -> Iterator[Database]:
    """Verify a case, then yield its database in exactly the state that was verified.

    Problems are added to the log. Raises `NotFoundError` if the folder is not a case, and `StoreError` if the case
    cannot be checked at all.
    """
    if not is_case(folder):
        raise NotFoundError(f"There is no case in {folder}.")
    with closing(InspectedDatabase(folder / FILE_NAME)) as database:
        migrations.check(database)
        # Read before the snapshot begins, or a writer could move it past the snapshot's last entry.
        seen = _read_checkpoint(database, heads)
        with database.snapshot():
            missing = _check_structure(database, log)
            if missing & {"ledger", "blobs"}:
                raise StoreError("Without that table nothing more can be checked.")
            migrations.show_as_current(database)
            with migrations.scratch(database.path) as rebuilt:
                replay(database, rebuilt, log)
                _check_head(Ledger(database), seen, log)
                for spec in TABLE_SPECS.values():
                    if spec.name not in missing:
                        _compare(spec, database, rebuilt, log)
                _check_bytes(folder, database, rebuilt, log)
            _check_files(folder, database, log)
            yield database


def _read_checkpoint(database: Database, heads: Path) -> LedgerHead | None:
    # A damaged identifier is reported later, when its table is compared with the ledger.
    with suppress(StoreError):
        return LedgerCheckpoint(heads, str(database.value(f"SELECT uid FROM {INFO.name}")), database.path.parent).read()
    return None


def _check_head(ledger: Ledger, seen: LedgerHead | None, log: VerificationLog) -> None:
    if seen is None:
        log.notes.add("This computer has no head on record for the case, so a shortened ledger would pass.")
    elif not ledger.holds(seen):
        log.problems.add(
            f"Ledger entry {seen.seq} as this computer last saw it (hash {seen.hash}) is missing: "
            "the ledger was cut short, rewritten or restored from an older copy."
        )


def _check_structure(database: Database, log: VerificationLog) -> set[str]:
    """Check the schema and the integrity of the database file, and return the names of the missing tables."""
    query = "SELECT type, name FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'"
    with migrations.scratch(database.path, migrations.check(database)) as empty:
        found, wanted = ({(row["type"], row["name"]) for row in each.rows(query)} for each in (database, empty))
    for kind, name in sorted(found ^ wanted):
        log.problems.add(f"The {kind} {name} {'was added' if (kind, name) in found else 'is missing'}.")
    for row in database.rows("PRAGMA integrity_check"):
        if row["integrity_check"] != "ok":
            log.problems.add(f"{FILE_NAME} is damaged: {row['integrity_check']}.")
    return {name for kind, name in wanted - found if kind == "table"}


def _compare(spec: TableSpec[Any], database: Database, rebuilt: Database, log: VerificationLog) -> None:
    query = f"SELECT *, ? AS _rebuilt FROM {spec.name} WHERE typeof(number) = 'integer' ORDER BY number"
    both = heapq.merge(database.each(query, [False]), rebuilt.each(query, [True]), key=itemgetter("number"))
    for number, group in groupby(both, key=itemgetter("number")):
        first, *others = group
        item = f"{spec.noun.capitalize()} {spec.prefix}{number}"
        if not others:
            fault = "is missing from" if first["_rebuilt"] else "is not in the ledger, and was added to"
            log.problems.add(f"{item} {fault} the table {spec.name}.")
        elif changed := {name for row in others for name, _ in first.items() ^ row.items()} - {"_rebuilt"}:
            columns = ", ".join(sorted(changed))
            log.problems.add(f"{item} in the table {spec.name} disagrees with the ledger on: {columns}.")


def _check_bytes(folder: Path, database: Database, rebuilt: Database, log: VerificationLog) -> None:
    blobs = BlobStore(folder, database)
    named = rebuilt.sql.create_table("named", {"sha256": str}, pk="sha256")
    named.insert_all({"sha256": reference.sha256} for reference in blob_references(rebuilt))
    is_restorable = False
    for reference in blob_references(rebuilt):
        if fault := _fault_in_bytes(blobs, reference):
            log.problems.add(f"{reference.label} {fault}.")
            is_restorable = is_restorable or reference.as_file
    if is_restorable:
        log.notes.add(RESTORE_ADVICE)
    for row in database.each("SELECT sha256 FROM blobs"):
        if not rebuilt.value("SELECT 1 FROM named WHERE sha256 = ?", [row["sha256"]]):
            log.problems.add(f"The bytes {row['sha256']} were added to the table blobs: nothing names them.")


def _fault_in_bytes(blobs: BlobStore, reference: BlobReference) -> str | None:
    try:
        blob = blobs.get(reference.sha256)
        if not isinstance(blob.location, Path if reference.as_file else Path | bytes):
            return "were changed in the table blobs"
        with blob.open() as stream:
            return None if reference.matches(blocks(stream)) and blob.size in reference.sizes else "were changed"
    except (StoreError, FileError):
        return "are missing or cannot be read"


def _check_files(folder: Path, database: Database, log: VerificationLog) -> None:
    is_file = "SELECT data IS NULL FROM blobs WHERE sha256 = ?"
    blobs = BlobStore(folder, database)
    with closing(InspectedDatabase(database.path)) as latest:
        for path in (folder / EVIDENCE).glob("*"):
            name = path.name.encode(errors="replace").decode()
            if database.value(is_file, [name]):
                continue
            # The marker is checked first, because a writer removes it only after it has committed.
            if blobs.marker(name).exists():
                log.notes.add(f"The file {EVIDENCE}/{name} is from an unfinished write, and not on record.")
            elif not latest.value(is_file, [name]) and (path.exists() or path.is_symlink()):
                log.problems.add(f"The file {EVIDENCE}/{name} was added: nothing names it.")
