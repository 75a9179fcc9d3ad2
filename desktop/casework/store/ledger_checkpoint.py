"""Each ledger's last head, kept outside its case so that opening can notice a rollback."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from casework.records.cases import LedgerHead
from casework.records.errors import StoreError
from casework.system.files import make_private_folder, replacing


class LedgerCheckpoint:
    """Each copy of a case has its own. One that is met for the first time is held against the newest of the others."""

    def __init__(self, folder: Path, case_uid: str, case_folder: Path) -> None:
        if not re.fullmatch("[0-9a-f]{32}", case_uid):
            raise StoreError("The case's identifier is damaged.")
        place = hashlib.sha256(os.fsencode(case_folder)).hexdigest()[:16]
        self._path = folder / f"{case_uid}-{place}.json"
        self._of_all_copies = f"{case_uid}-*.json"

    def read(self) -> LedgerHead | None:
        try:
            known = [self._path] if self._path.exists() else self._path.parent.glob(self._of_all_copies)
            newest = max(known, key=lambda path: path.stat().st_mtime_ns, default=self._path)
            return msgspec.json.decode(newest.read_bytes(), type=LedgerHead)
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, head: LedgerHead) -> None:
        # Written after the commit and not synced: a copy that lags is still an entry of the ledger.
        with suppress(OSError):
            make_private_folder(self._path.parent)
            with replacing(self._path, durable=False) as stream:
                stream.write(msgspec.json.encode(head))

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
