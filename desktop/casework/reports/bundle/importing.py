"""Create a case from a bundle. The case keeps its whole ledger, but its earlier approvals have no effect here."""

import shutil
import uuid
from pathlib import Path

from casework.records.cases import Notice, NoticeKind, Tlp
from casework.records.errors import StoreError
from casework.records.formatting import byte_size, now, shortened, well_formed
from casework.reports.bundle.expectations import BundleOrigin
from casework.reports.bundle.reading import BundleReader
from casework.store import migrations, table_specs
from casework.store.blob_references import BlobReference, blob_references
from casework.store.blobs import EVIDENCE, SCRATCH, BlobStore
from casework.store.case import INFO_ID
from casework.store.case_list import CaseList
from casework.store.database import FILE_NAME, Database
from casework.store.ledger import Ledger
from casework.store.tables import RecordTable
from casework.store.verification_log import VerificationLog
from casework.system.files import make_private_folder, open_ordinary, sync_folder
from casework.system.held_files import retry_while_held
from casework.system.home import Home

# This folder is never created, so a linked source that points into it cannot be read.
_MISSING_SOURCES_FOLDER = "linked-source-not-in-bundle"


def import_bundle(path: Path, staging: Path, home: Home, analyst: str, origin: BundleOrigin) -> Path:
    """Build the case in the empty folder `staging`, move it among the other cases, and return its folder.

    Raises `StoreError` if the bundle does not verify or the disk has too little room.
    """
    log = VerificationLog()
    with open_ordinary(path) as stream:
        bundle = BundleReader(stream, log)
        if bundle.size > (free := shutil.disk_usage(staging).free):
            raise StoreError(f"The bundle expands to {byte_size(bundle.size)}, and only {byte_size(free)} is free.")
        make_private_folder(staging / EVIDENCE)
        make_private_folder(staging / SCRATCH)
        with migrations.drafting(staging / FILE_NAME) as draft, draft.transaction():
            bundle.audit(draft, origin)
            log.require_no_problems("The bundle was not imported.")
            for reference in blob_references(draft):
                _copy_blob(bundle, reference, BlobStore(staging, draft))
            title = RecordTable(table_specs.INFO, draft, Ledger(draft)).get(INFO_ID).title
            folder = CaseList(home).unused_folder(title)
            _record_import(draft, folder, f"{analyst} imported this case from {well_formed(path.name)}", log)
    retry_while_held(staging.rename, folder)
    sync_folder(folder.parent)
    return folder


def _copy_blob(bundle: BundleReader, reference: BlobReference, blobs: BlobStore) -> None:
    writer = blobs.new_writer(as_file=reference.as_file)
    try:
        for chunk in bundle.chunks(reference):
            writer.write(chunk)
        writer.seal()
        if writer.digest.sha256 != reference.sha256:
            raise StoreError("The bundle changed while it was being imported.")
        blobs.keep(writer)
    finally:
        writer.discard()


def _record_import(draft: Database, folder: Path, description: str, log: VerificationLog) -> None:
    """Store in the ledger where the case came from, and replace its identifier and the paths of its linked sources."""
    ledger = Ledger(draft)
    infos, sources = RecordTable(table_specs.INFO, draft, ledger), RecordTable(table_specs.SOURCES, draft, ledger)
    info, head = infos.get(INFO_ID), ledger.head()
    # A level below AMBER lets lookups run without asking, which only the analyst here may choose.
    tlp = Tlp.RED if info.tlp is Tlp.RED else Tlp.AMBER
    infos.change("imported", INFO_ID, uid=uuid.uuid4().hex, tlp=tlp)
    for source in sources.where("NOT preserved"):
        sources.change("unlinked", source.id, path=str(folder / _MISSING_SOURCES_FOLDER / source.id))
    signer = f"signed by {log.fingerprint}" if log.fingerprint else "unsigned"
    text = f"{description}, {signer}, at ledger entry {head.seq:,}. Approvals given before then have no effect here."
    if tlp is not info.tlp:
        text += f" Its TLP level was raised from {info.tlp} to {tlp}."
    details = {"uid": shortened(info.uid, 64), "head": head.hash, "fingerprint": log.fingerprint or ""}
    details["calls"] = str(draft.value("SELECT coalesce(max(number), 0) FROM calls"))
    notice = Notice(kind=NoticeKind.IMPORT, text=text, details=details, created_at=now())
    RecordTable(table_specs.NOTICES, draft, ledger).add("noticed", notice)
