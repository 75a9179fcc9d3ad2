"""Keep each ledger's last head outside its case, so that a rollback is noticed when the case is opened."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from casework.records.cases import LedgerHead
from casework.records.errors import StoreError
from casework.system.files import make_private_folder, replacing
from casework.system.held_files import retry_while_held


class LedgerCheckpoint:
    """The ledger head that this computer last saw for one copy of a case.

    A copy that is opened for the first time is compared with the newest checkpoint of the other copies.
    """

    def __init__(self, folder: Path, case_uid: str, case_folder: Path) -> None:
        if not re.fullmatch("[0-9a-f]{32}", case_uid):
            raise StoreError("The case's identifier is damaged.")
        folder_hash = hashlib.sha256(os.fsencode(case_folder)).hexdigest()[:16]
        self._path = folder / f"{case_uid}-{folder_hash}.json"
        self._all_copies_glob = f"{case_uid}-*.json"

    def read(self) -> LedgerHead | None:
        """Return the saved head, or None if there is none or it cannot be read."""
        try:
            known = [self._path] if self._path.exists() else self._path.parent.glob(self._all_copies_glob)
            newest = max(known, key=lambda path: path.stat().st_mtime_ns, default=self._path)
            return msgspec.json.decode(newest.read_bytes(), type=LedgerHead)
        except (OSError, msgspec.DecodeError):
            return None

    def write(self, head: LedgerHead) -> None:
        """Save the head. A failure to write is ignored."""
        # This runs after the commit and needs no sync, because an older head is still an entry of the ledger.
        with suppress(OSError):
            make_private_folder(self._path.parent)
            with replacing(self._path, durable=False) as stream:
                stream.write(msgspec.json.encode(head))

    def delete(self) -> None:
        retry_while_held(self._path.unlink, missing_ok=True)
