"""Making a case out of a bundle. It keeps its whole ledger, and none of its authority."""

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
from casework.system.home import Home

# Never made, so that reading a source which points below it finds nothing.
_NOWHERE = "linked-source-not-in-bundle"


def import_bundle(path: Path, staging: Path, home: Home, analyst: str, origin: BundleOrigin) -> Path:
    """Build the case in an empty hidden folder, then move it among the others. Returns its folder."""
    findings = VerificationLog()
    with open_ordinary(path) as stream:
        bundle = BundleReader(stream, findings)
        if bundle.size > (free := shutil.disk_usage(staging).free):
            raise StoreError(f"The bundle expands to {byte_size(bundle.size)}, and only {byte_size(free)} is free.")
        make_private_folder(staging / EVIDENCE)
        make_private_folder(staging / SCRATCH)
        with migrations.drafting(staging / FILE_NAME) as draft, draft.transaction():
            bundle.audit(draft, origin)
            findings.require_sound("The bundle was not imported.")
            for holding in blob_references(draft):
                _take_in(bundle, holding, BlobStore(staging, draft))
            title = RecordTable(table_specs.INFO, draft, Ledger(draft)).get(INFO_ID).title
            folder = CaseList(home).unused_folder(title)
            _adopt(draft, folder, f"{analyst} imported this case from {well_formed(path.name)}", findings)
    staging.rename(folder)
    sync_folder(folder.parent)
    return folder


def _take_in(bundle: BundleReader, holding: BlobReference, blobs: BlobStore) -> None:
    spool = blobs.spool(as_file=holding.as_file)
    try:
        for chunk in bundle.chunks(holding):
            spool.write(chunk)
        spool.seal()
        if spool.tally.sha256 != holding.sha256:
            raise StoreError("The bundle changed while it was being imported.")
        blobs.keep(spool)
    finally:
        spool.discard()


def _adopt(draft: Database, folder: Path, deed: str, findings: VerificationLog) -> None:
    """Say on the record where the case came from, and cut what tied it to the other computer."""
    ledger = Ledger(draft)
    infos, sources = RecordTable(table_specs.INFO, draft, ledger), RecordTable(table_specs.SOURCES, draft, ledger)
    info, head = infos.get(INFO_ID), ledger.head()
    # A level below AMBER lets lookups run without asking, which only the analyst here may choose.
    tlp = Tlp.RED if info.tlp is Tlp.RED else Tlp.AMBER
    infos.change("imported", INFO_ID, uid=uuid.uuid4().hex, tlp=tlp)
    for source in sources.where("NOT preserved"):
        sources.change("unlinked", source.id, path=str(folder / _NOWHERE / source.id))
    signer = f"signed by {findings.fingerprint}" if findings.fingerprint else "unsigned"
    text = f"{deed}, {signer}, at ledger entry {head.seq:,}. Approvals given before then have no effect here."
    if tlp is not info.tlp:
        text += f" Its TLP level was raised from {info.tlp} to {tlp}."
    details = {"uid": shortened(info.uid, 64), "head": head.hash, "fingerprint": findings.fingerprint or ""}
    details["calls"] = str(draft.value("SELECT coalesce(max(number), 0) FROM calls"))
    notice = Notice(kind=NoticeKind.IMPORT, text=text, details=details, created_at=now())
    RecordTable(table_specs.NOTICES, draft, ledger).add("noticed", notice)
