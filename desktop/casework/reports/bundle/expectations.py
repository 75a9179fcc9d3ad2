"""Compare a bundle with what is known outside it: what this computer sealed, and what the analyst expects.

This is needed because anyone can remove a signature or replace it with their own, and the bundle is still consistent.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from casework.records.errors import StoreError
from casework.records.verification import UNSIGNED, ExpectedSeal
from casework.store.database import Database
from casework.store.expected_seal import check_expected
from casework.store.ledger import Ledger
from casework.store.ledger_checkpoint import LedgerCheckpoint
from casework.store.table_specs import INFO
from casework.store.verification_log import VerificationLog
from casework.system.files import make_private_folder
from casework.system.home import Home


class SealHistory(Struct, frozen=True):
    """The bundles that this computer sealed: an empty file for each, named by its case, its seal and its signer."""

    home: Home
    # The fingerprint of this computer's key, if it was looked up and there is one.
    own_signer: str | None = None

    def add(self, database: Database, seal: bytes, signer: str | None) -> None:
        make_private_folder(self.home.seals)
        self._record_of(database, seal, signer).touch()

    def check(self, database: Database, seal: bytes, log: VerificationLog) -> None:
        """Add a problem if this computer signs the case's bundles, and this bundle lacks its signature."""
        signers = self._signers(database)
        if not signers or log.fingerprint in signers:
            return
        # A bundle that was written here while the keyring was locked never had a signature.
        if not self._record_of(database, seal, log.fingerprint).exists():
            fault = "is signed by another key" if log.fingerprint else "is not signed"
            log.problems.add(
                f"The bundle {fault}, but this computer signs that case's bundles as {' or '.join(sorted(signers))}. "
                "The signature may have been removed or replaced, and the content changed. If you know that it was "
                f"sealed so, use casework verify or import with --signer {log.fingerprint or UNSIGNED}."
            )

    def _signers(self, database: Database) -> set[str]:
        records = self.home.seals.glob(f"{_case_name(database)}-*")
        signers = {record.name.rpartition("-")[2] for record in records} - {UNSIGNED}
        # Earlier releases kept no record, but signed the bundles of every case here whenever there was a key.
        with suppress(StoreError):
            if self.own_signer and LedgerCheckpoint(self.home.heads, _uid(database), Path()).read():
                signers.add(self.own_signer)
        return signers

    def _record_of(self, database: Database, seal: bytes, signer: str | None) -> Path:
        return self.home.seals / f"{_case_name(database)}-{hashlib.sha256(seal).hexdigest()[:32]}-{signer or UNSIGNED}"


class BundleOrigin(Struct, frozen=True):
    """What is known about where a bundle should come from. It can be sent to a worker process."""

    expected: ExpectedSeal
    history: SealHistory

    def check(self, rebuilt: Database, seal: bytes, log: VerificationLog) -> None:
        """Add a problem for each difference. If the analyst names a signer, the seal history is not checked."""
        check_expected(self.expected, Ledger(rebuilt), log)
        if self.expected.signer is None:
            self.history.check(rebuilt, seal, log)


def _uid(database: Database) -> str:
    return str(database.value(f"SELECT uid FROM {INFO.name}"))


def _case_name(database: Database) -> str:
    """Hash the case's identifier, because a bundle's may be any text."""
    return hashlib.sha256(_uid(database).encode()).hexdigest()[:32]
