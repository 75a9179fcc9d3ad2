"""Store raw bytes under their SHA-256: small blobs in the database, and large ones as files in `evidence/`."""

import errno
import hashlib
import io
import os
import re
import secrets
import shutil
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from casework.records.errors import BlockedCopyError, FileError, StoreError
from casework.store.database import Database
from casework.system.files import blocks, open_ordinary, sync_file, sync_folder
from casework.system.held_files import is_blocked, remove_leftover, retry_while_held
from casework.system.locks import ProcessLock, is_held
from casework.system.text import StreamDigest

EVIDENCE = "evidence"
SCRATCH = "scratch"
# The folder for data that can be rebuilt from the rest of the case. A redaction empties it.
CACHE = "cache"
SHA256 = re.compile("[0-9a-f]{64}")
INLINE_LIMIT = 128 * 1024
# A large output must leave this much of the disk free, so that its failure can still be recorded.
DISK_RESERVE = 16 * 2**20
_FLUSH_EVERY_BYTES = 8 * 2**20
_EXCLUDE_ADVICE = "exclude the case's folder from its scans"
RESTORE_ADVICE = (
    f"If an antivirus program has removed or blocked the case's copy, {_EXCLUDE_ADVICE}. "
    "Then attach the same file again, which restores the copy."
)


class Blob(Struct, frozen=True):
    """The size of some bytes, and either the bytes themselves or their file. It can be sent to a worker process."""

    size: int
    location: Path | bytes

    def open(self) -> BinaryIO:
        """Open the bytes. Raises `FileError` if their file is missing or cannot be read."""
        if isinstance(self.location, bytes):
            return io.BytesIO(self.location)
        try:
            return open_ordinary(self.location)
        except FileError as error:
            if self.location.parent.name == EVIDENCE and SHA256.fullmatch(self.location.name):
                raise FileError(f"{error} {RESTORE_ADVICE}") from error
            raise

    def checked(self, sha256: str | None, name: str) -> Iterator[bytes]:
        """Yield the bytes in blocks. Raises `StoreError` after the last block if their hash is not `sha256`."""
        digest = hashlib.sha256()
        with self.open() as stream:
            for block in blocks(stream):
                digest.update(block)
                yield block
        if digest.hexdigest() != sha256:
            raise StoreError(f"The stored bytes of {name} no longer have their recorded SHA-256.")


class BlobWriter:
    """Collects the bytes of a new blob: in memory up to `INLINE_LIMIT`, and beyond that in a scratch file."""

    def __init__(self, scratch: Path, *, as_file: bool = False) -> None:
        self.digest = StreamDigest()
        self.path = scratch / f"{secrets.token_hex(8)}.part"
        self.inline: bytearray | None = bytearray()
        self._as_file = as_file
        self._file: io.FileIO | None = None
        self._lock: ProcessLock | None = None
        self._mutex = threading.Lock()
        self._sealed = False
        self._flushed_size = 0

    @property
    def blob(self) -> Blob:
        """Return the written bytes. The result is valid after `seal`, and until the `BlobStore` takes the file."""
        return Blob(self.digest.size, self.path if self.inline is None else bytes(self.inline))

    def write(self, chunk: bytes) -> None:
        """Append bytes. Raises `StoreError` after `seal`, and `OSError` if the disk is nearly full."""
        with self._mutex:
            if self._sealed:
                raise StoreError("The output has already been saved.")
            if self.inline is not None and len(self.inline) + len(chunk) <= INLINE_LIMIT:
                self.inline += chunk
            else:
                self._append(chunk)
            self.digest.add(chunk)

    def seal(self) -> None:
        """Refuse further writes, and sync the scratch file to disk if there is one.

        Raises `BlockedCopyError` if the file cannot be opened again, so that no row refers to bytes that are gone.
        """
        with self._mutex:
            if self._sealed:
                return
            self._sealed = True
            if self._as_file:
                self._append(b"")
            if self._file is not None:
                # A write that failed midway may have left more bytes than were counted.
                self._file.truncate(self.digest.size)
                sync_file(self._file.fileno())
                self._file.close()
                if is_blocked(self.path):
                    raise BlockedCopyError(
                        f"Another program removed or blocked the new copy in {self.path.parents[1]}, so it was not "
                        f"saved. If that is an antivirus program, {_EXCLUDE_ADVICE} and try again."
                    )

    def discard(self) -> None:
        """Refuse further writes, and delete the scratch file if the `BlobStore` has not taken it."""
        with self._mutex:
            self._sealed = True
            if self._file is not None:
                self._file.close()
            if self._lock is not None:
                remove_leftover(self.path)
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
        # This advice makes Linux start writing to disk, so that little is left for the final sync.
        if sys.platform == "linux" and (unflushed := self.digest.size - self._flushed_size) > _FLUSH_EVERY_BYTES:
            os.posix_fadvise(self._file.fileno(), self._flushed_size, unflushed, os.POSIX_FADV_DONTNEED)
            self._flushed_size = self.digest.size


class BlobStore:
    """Reads, adds and removes the blobs of one case."""

    def __init__(self, folder: Path, database: Database) -> None:
        self._evidence = folder / EVIDENCE
        self._scratch = folder / SCRATCH
        self._database = database

    def new_writer(self, *, as_file: bool = False) -> BlobWriter:
        """Return a writer for a new blob. Raises `StoreError` if the case is read-only."""
        self._database.require_writable()
        return BlobWriter(self._scratch, as_file=as_file)

    def path(self, sha256: str) -> Path:
        """Return the path that a blob has as a file. Raises `StoreError` if the text is not a SHA-256."""
        if not SHA256.fullmatch(sha256):
            raise StoreError("The record names its bytes by something that is not a SHA-256.")
        return self._evidence / sha256

    def marker(self, sha256: str) -> Path:
        """Return the path of the marker file that exists while a blob's file is being added or removed.

        During that time, it is possible that no row refers to the blob.
        """
        return self._scratch / f"{sha256}.unsettled"

    def get(self, sha256: str) -> Blob:
        """Return the blob with this hash. Raises `StoreError` if the case does not have it."""
        rows = self._database.rows("SELECT size, data FROM blobs WHERE sha256 = ?", [sha256])
        if not rows:
            raise StoreError(f"The bytes with SHA-256 {sha256} are missing from the case.")
        data = rows[0]["data"]
        return Blob(rows[0]["size"], self.path(sha256) if data is None else data)

    def holds(self, sha256: str) -> bool:
        """Return whether the case has a blob with this hash on record."""
        return bool(self._database.value("SELECT 1 FROM blobs WHERE sha256 = ?", [sha256]))

    def has_intact_file(self, sha256: str) -> bool:
        """Return whether the blob's file can be read and has this hash. Blocking: it reads the whole file."""
        try:
            deque(Blob(0, self.path(sha256)).checked(sha256, sha256), maxlen=0)
        except (FileError, StoreError, OSError):
            return False
        return True

    def keep(self, writer: BlobWriter) -> None:
        """Add the bytes of a sealed writer. Call it inside the transaction that saves the row that refers to them."""
        sha256 = writer.digest.sha256
        if writer.inline is not None:
            self._database.sql.execute(
                "INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", [sha256, writer.digest.size, bytes(writer.inline)]
            )
            return
        # After a crash between the rename and the commit, the marker tells `sweep` that it may delete the file.
        marker = self.marker(sha256)
        marker.touch()
        try:
            writer.path.replace(self.path(sha256))
        except PermissionError:
            # Windows cannot replace a file that is open, and there is no need to if it has these bytes.
            if not self.has_intact_file(sha256):
                retry_while_held(writer.path.replace, self.path(sha256))
        sync_folder(self._evidence)
        self._database.sql.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, NULL)", [sha256, writer.digest.size])
        self._database.after_commit(lambda: remove_leftover(marker))

    def drop(self, sha256: str) -> None:
        """Remove a blob, inside the transaction that removes the last reference to it. `sweep` deletes its file."""
        if self.path(sha256).exists():
            self.marker(sha256).touch()
            sync_folder(self._scratch)
        self._database.sql.table("blobs").delete_where("sha256 = ?", [sha256])

    def sweep(self) -> None:
        """Delete the files of dropped blobs, and those that crashed processes left unfinished.

        No unfinished file was ever reported as saved. Raises `PermissionError` if another program keeps one open.
        """
        for part in self._scratch.glob("*.part"):
            if not is_held(part.with_suffix(".lock")):
                retry_while_held(part.unlink, missing_ok=True)
        for marker in self._scratch.glob("*.unsettled"):
            with self._database.transaction():
                if not self._database.value("SELECT data IS NULL FROM blobs WHERE sha256 = ?", [marker.stem]):
                    with suppress(StoreError):
                        retry_while_held(self.path(marker.stem).unlink, missing_ok=True)
                remove_leftover(marker)
