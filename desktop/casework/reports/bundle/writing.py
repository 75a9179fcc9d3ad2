"""Write a case as a sealed bundle."""

import hashlib
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec

from casework.records.errors import FileError
from casework.records.formatting import now
from casework.records.verification import Verification
from casework.reports.bundle.expectations import SealHistory
from casework.reports.bundle.reading import verify_stream
from casework.reports.bundle.seal import LEDGER, PROOF, SEAL, Seal, proof
from casework.reports.destination import ExportTarget
from casework.store.blob_references import blob_references
from casework.store.blobs import EVIDENCE, BlobStore
from casework.store.database import Database
from casework.store.ledger import Ledger
from casework.store.replay import ENTRIES
from casework.store.verification import audited
from casework.store.verification_log import VerificationLog
from casework.system import signing
from casework.system.files import BLOCK, explain


def write_bundle(target: ExportTarget, key: bytes | None) -> Verification:
    """Write a bundle, signed if there is a key, and return its verification.

    The case is verified first, and the bundle is verified before it gets its final name. Raises `StoreError` if either
    has a problem, and `FileError` if the bundle cannot be written.
    """
    case_log, bundle_log = VerificationLog(), VerificationLog()
    with target.writing() as stream, audited(target.case_folder, target.home.heads, case_log) as database:
        case_log.require_no_problems("The case was not sealed.")
        try:
            # Level 1 is the quickest, and cannot reach the ratio at which a reader refuses a bundle.
            with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                seal = _fill(archive, database, key)
            stream.flush()
        except OSError as error:
            raise FileError(f"Cannot write the bundle to {target.path}. {explain(error)}") from error
        verify_stream(stream, target.path, bundle_log)
        bundle_log.require_no_problems("The bundle was not kept.")
        try:
            SealHistory(target.home).add(database, seal, bundle_log.fingerprint)
        except OSError as error:
            bundle_log.notes.add(f"This computer could not keep a record of the seal. {explain(error)}")
    return bundle_log.result()


def _fill(archive: ZipFile, database: Database, key: bytes | None) -> bytes:
    """Write every entry, and return the seal."""
    digest = hashlib.sha256()
    with archive.open(LEDGER, "w", force_zip64=True) as target:
        for entry in database.each(ENTRIES):
            digest.update(line := msgspec.json.encode(entry) + b"\n")
            target.write(line)
    blobs = BlobStore(database.path.parent, database)
    for reference in blob_references(database):
        name = f"{EVIDENCE}/{reference.sha256}"
        with blobs.get(reference.sha256).open() as source, archive.open(name, "w", force_zip64=True) as target:
            shutil.copyfileobj(source, target, BLOCK)
    public = signing.public_key(key).hex() if key else None
    seal = msgspec.json.encode(Seal("casework-bundle-1", now(), Ledger(database).head(), digest.hexdigest(), public))
    archive.writestr(SEAL, seal)
    archive.writestr(PROOF, proof(seal, key))
    return seal
