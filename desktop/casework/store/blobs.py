"""Raw bytes, named by their SHA-256: small ones in the database, large ones in `evidence/`."""

import errno
import hashlib
import io
import os
import re
import secrets
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from casework.records.errors import StoreError
from casework.store.database import Database
from casework.system.files import blocks, open_ordinary, sync_folder
from casework.system.locks import ProcessLock, is_held
from casework.system.text import StreamDigest

EVIDENCE = "evidence"
SCRATCH = "scratch"
# What can be built again from the rest. A redaction empties it.
CACHE = "cache"
SHA256 = re.compile("[0-9a-f]{64}")
INLINE_LIMIT = 128 * 1024
# Large output stops short of a full disk, so that the record of its failure can still be written.
DISK_RESERVE = 16 * 2**20
_WRITE_BEHIND = 8 * 2**20


class Blob(Struct, frozen=True):
    """Where some bytes are. It can be sent to a worker process."""

    size: int
    location: Path | bytes

    def open(self) -> BinaryIO:
        return io.BytesIO(self.location) if isinstance(self.location, bytes) else open_ordinary(self.location)

    def checked(self, sha256: str | None, name: str) -> Iterator[bytes]:
        """Its blocks. Raises at the end if they are not those that were recorded."""
        digest = hashlib.sha256()
        with self.open() as stream:
            for block in blocks(stream):
                digest.update(block)
                yield block
        if digest.hexdigest() != sha256:
            raise StoreError(f"The stored bytes of {name} no longer have their recorded SHA-256.")


class BlobWriter:
    """Bytes on their way into the case: in memory while few, then in a scratch file."""

    def __init__(self, scratch: Path, *, as_file: bool = False) -> None:
        self.tally = StreamDigest()
        self.path = scratch / f"{secrets.token_hex(8)}.part"
        self.inline: bytearray | None = bytearray()
        self._as_file = as_file
        self._file: io.FileIO | None = None
        self._lock: ProcessLock | None = None
        self._guard = threading.Lock()
        self._sealed = False
        self._handed_over = 0

    @property
    def blob(self) -> Blob:
        """Where the bytes are once they are sealed, and until they are kept."""
        return Blob(self.tally.size, self.path if self.inline is None else bytes(self.inline))

    def write(self, chunk: bytes) -> None:
        with self._guard:
            if self._sealed:
                raise StoreError("The output has already been saved.")
            if self.inline is not None and len(self.inline) + len(chunk) <= INLINE_LIMIT:
                self.inline += chunk
            else:
                self._append(chunk)
            self.tally.add(chunk)

    def seal(self) -> None:
        """Take no more, and make what there is durable."""
        with self._guard:
            if self._sealed:
                return
            self._sealed = True
            if self._as_file:
                self._append(b"")
            if self._file is not None:
                # A write that failed midway may have left more bytes than were counted.
                self._file.truncate(self.tally.size)
                os.fsync(self._file.fileno())
                self._file.close()

    def discard(self) -> None:
        with self._guard:
            self._sealed = True
            if self._file is not None:
                self._file.close()
            if self._lock is not None:
                self.path.unlink(missing_ok=True)
                self._lock.release()

    def _append(self, chunk: bytes) -> None:
        if shutil.disk_usage(self.path.parent).free < DISK_RESERVE + len(chunk):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path.parents[1]))
        if self._file is None:
            self._lock = ProcessLock(self.path.with_suffix(".lock"))
            self._lock.take()
            self._file = io.FileIO(self.path, "x")
        pending = memoryview(bytes(self.inline) + chunk if self.inline else chunk)
        while pending:
            pending = pending[self._file.write(pending) :]
        self.inline = None
        # Linux takes this as its cue to start writing, so that little is left for the sync at the end.
        if sys.platform == "linux" and (waiting := self.tally.size - self._handed_over) > _WRITE_BEHIND:
            os.posix_fadvise(self._file.fileno(), self._handed_over, waiting, os.POSIX_FADV_DONTNEED)
            self._handed_over = self.tally.size


class BlobStore:
    def __init__(self, folder: Path, database: Database) -> None:
        self._evidence = folder / EVIDENCE
        self._scratch = folder / SCRATCH
        self._database = database

    def spool(self, *, as_file: bool = False) -> BlobWriter:
        self._database.require_writable()
        return BlobWriter(self._scratch, as_file=as_file)

    def path(self, sha256: str) -> Path:
        if not SHA256.fullmatch(sha256):
            raise StoreError("The record names its bytes by something that is not a SHA-256.")
        return self._evidence / sha256

    def marker(self, sha256: str) -> Path:
        """Exists while the file is on its way in or out, when no row may name it."""
        return self._scratch / f"{sha256}.unsettled"

    def get(self, sha256: str) -> Blob:
        rows = self._database.rows("SELECT size, data FROM blobs WHERE sha256 = ?", [sha256])
        if not rows:
            raise StoreError(f"The bytes with SHA-256 {sha256} are missing from the case.")
        data = rows[0]["data"]
        return Blob(rows[0]["size"], self.path(sha256) if data is None else data)

    def keep(self, spool: BlobWriter) -> None:
        """Take in a sealed spool, inside the transaction whose row names it."""
        sha256 = spool.tally.sha256
        if spool.inline is not None:
            self._database.sql.execute(
                "INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", [sha256, spool.tally.size, bytes(spool.inline)]
            )
            return
        # If we die between the rename and the commit, the marker tells `sweep` that the file is ours.
        marker = self.marker(sha256)
        marker.touch()
        spool.path.replace(self.path(sha256))
        sync_folder(self._evidence)
        self._database.sql.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, NULL)", [sha256, spool.tally.size])
        self._database.after_commit(lambda: marker.unlink(missing_ok=True))

    def drop(self, sha256: str) -> None:
        """Give up some bytes, inside the transaction after which no row names them. `sweep` removes their file."""
        if self.path(sha256).exists():
            self.marker(sha256).touch()
            sync_folder(self._scratch)
        self._database.sql.execute("DELETE FROM blobs WHERE sha256 = ?", [sha256])

    def sweep(self) -> None:
        """Clear away what dead processes left half written. None of it was ever acknowledged."""
        for part in self._scratch.glob("*.part"):
            if not is_held(part.with_suffix(".lock")):
                part.unlink(missing_ok=True)
        for marker in self._scratch.glob("*.unsettled"):
            with self._database.transaction():
                if not self._database.value("SELECT data IS NULL FROM blobs WHERE sha256 = ?", [marker.stem]):
                    with suppress(StoreError):
                        self.path(marker.stem).unlink(missing_ok=True)
                marker.unlink(missing_ok=True)
