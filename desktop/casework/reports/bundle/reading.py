"""Verify a bundle, which may be hostile. Nothing is ever extracted under the name that the ZIP gives it."""

import hashlib
import os
import sqlite3
import stat
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import IO, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec

from casework.records.errors import DiskFullError, StoreError
from casework.records.formatting import byte_size
from casework.records.verification import Verification
from casework.reports.bundle.expectations import BundleOrigin
from casework.reports.bundle.seal import LEDGER, PROOF, SEAL, LedgerLine, Seal, open_seal
from casework.store import migrations
from casework.store.blob_references import BlobReference, blob_references
from casework.store.blobs import EVIDENCE
from casework.store.database import Database
from casework.store.replay import UNREADABLE, replay
from casework.store.verification_log import VerificationLog
from casework.system.files import BLOCK, open_ordinary

# A bundle may expand to the larger of these. Casework's own compression stays under the ratio.
ALWAYS_ALLOWED = 10**9
LARGEST_RATIO = 300
LONGEST_LEDGER_LINE = 100 * 10**6
LARGEST_SEAL = 64 * 10**3
# What `zipfile` raises on damage, encryption and features that it lacks.
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)


def verify_bundle(path: Path, origin: BundleOrigin | None = None) -> Verification:
    """Verify a bundle, and return its problems and notes. Raises `FileError` if the file cannot be opened."""
    log = VerificationLog()
    with open_ordinary(path) as stream:
        verify_stream(stream, path, log, origin)
    return log.result()


def lacks_signature(path: Path) -> bool:
    """Return whether a file is a bundle that has no valid signature. Only its seal is read."""
    log = VerificationLog()
    with suppress(StoreError), open_ordinary(path) as stream:
        BundleReader(stream, log).seal()
    return log.signed is False


def verify_stream(stream: BinaryIO, path: Path, log: VerificationLog, origin: BundleOrigin | None = None) -> None:
    """Verify a bundle that is already open, and add every problem to the log. `path` is used only in messages."""
    try:
        with migrations.scratch(path) as rebuilt:
            BundleReader(stream, log).audit(rebuilt, origin)
    except DiskFullError:
        raise
    except StoreError as error:
        log.problems.add(str(error))


class BundleReader:
    """Reads and verifies a bundle.

    The constructor reads only the ZIP's directory, and raises `StoreError` if the bundle is not safe to read.
    """

    def __init__(self, stream: BinaryIO, log: VerificationLog) -> None:
        self._log = log
        packed = stream.seek(0, os.SEEK_END)
        try:
            self._archive = ZipFile(stream)
        except _ZIP_ERRORS as error:
            raise StoreError(f"This is not a bundle, or only a part of one: {error}.") from error
        entries = self._archive.infolist()
        self.size = sum(entry.file_size for entry in entries)
        if self.size > (limit := max(ALWAYS_ALLOWED, LARGEST_RATIO * packed)):
            raise StoreError(f"The bundle expands to {byte_size(self.size)}, past its limit of {byte_size(limit)}.")
        for entry in entries:
            name, path = entry.orig_filename, PureWindowsPath(entry.orig_filename)
            if path.anchor or ".." in path.parts or stat.S_ISLNK(entry.external_attr >> 16):
                raise StoreError(f"The entry {name} would escape the bundle's folder.")
            if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise StoreError(f"The entry {name} is compressed by another method than Deflate.")
        for name, count in Counter(entry.orig_filename for entry in entries).items():
            if count > 1:
                raise StoreError(f"The entry {name} is in the bundle more than once.")
        # A program that packs the bundle again adds the folder itself, which holds nothing.
        self._entries = {e.orig_filename: e for e in entries if (e.orig_filename, e.file_size) != (f"{EVIDENCE}/", 0)}

    def seal(self) -> Seal:
        """Read the seal and check its proof."""
        return open_seal(self._read_small(SEAL), self._read_small(PROOF), self._log)

    def audit(self, rebuilt: Database, origin: BundleOrigin | None) -> None:
        """Verify the whole bundle, and load its ledger and tables into the empty database `rebuilt`.

        Problems are added to the log. Raises `StoreError` if the check cannot continue.
        """
        problems = self._log.problems
        seal = self.seal()
        if self._load_ledger(rebuilt) != seal.ledger_sha256:
            problems.add(f"{LEDGER} was changed: it does not have the SHA-256 that the seal gives.")
        replay(rebuilt, rebuilt, self._log)
        if self._log.head != seal.head:
            problems.add(f"The ledger does not end with the entry that was sealed, number {seal.head.seq}.")
        if origin:
            origin.check(rebuilt, self._read_small(SEAL), self._log)
        unreferenced = self._entries.keys() - {SEAL, PROOF, LEDGER}
        for reference in blob_references(rebuilt):
            unreferenced.discard(name := f"{EVIDENCE}/{reference.sha256}")
            try:
                if name not in self._entries:
                    problems.add(f"{reference.label} are missing.")
                elif not reference.matches(self.chunks(reference)):
                    problems.add(f"{reference.label} were changed.")
            except StoreError as error:
                problems.add(f"{reference.label} were changed. {error}")
        for name in sorted(unreferenced):
            problems.add(f"The entry {name} was added: nothing names it.")

    def chunks(self, reference: BlobReference) -> Iterator[bytes]:
        with self._open(f"{EVIDENCE}/{reference.sha256}") as stream:
            while block := stream.read(BLOCK):
                yield block

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        """Open an entry, or raise `StoreError`. `zipfile` reads no more bytes than the ZIP's directory declares."""
        if name not in self._entries:
            raise StoreError(f"The entry {name} is missing.")
        try:
            with self._archive.open(self._entries[name]) as stream:
                yield stream
        except _ZIP_ERRORS as error:
            raise StoreError(f"The entry {name} cannot be read: {error}.") from error

    def _read_small(self, name: str) -> bytes:
        with self._open(name) as stream:
            if len(content := stream.read(LARGEST_SEAL + 1)) > LARGEST_SEAL:
                raise StoreError(f"The entry {name} is past its limit of {byte_size(LARGEST_SEAL)}.")
        return content

    def _load_ledger(self, rebuilt: Database) -> str:
        """Copy the bundle's ledger into the database, and return the SHA-256 of the ledger's file."""
        digest, previous = hashlib.sha256(), 0
        with self._open(LEDGER) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LEDGER_LINE + 1), b""), 1):
                if len(line) > LONGEST_LEDGER_LINE:
                    raise StoreError(f"Line {number} of {LEDGER} is longer than {byte_size(LONGEST_LEDGER_LINE)}.")
                digest.update(line)
                try:
                    entry = msgspec.json.decode(line, type=LedgerLine)
                    rebuilt.sql.conn.execute("INSERT INTO ledger VALUES (?, ?, ?, ?)", msgspec.structs.astuple(entry))
                except sqlite3.IntegrityError:
                    self._log.problems.add(f"Ledger entry {entry.seq} was added a second time.")
                except UNREADABLE as error:
                    raise StoreError(f"Line {number} of {LEDGER} was changed: it is not a ledger entry.") from error
                if entry.seq < previous:
                    self._log.problems.add(f"Ledger entry {entry.seq} is out of order, after entry {previous}.")
                previous = entry.seq
        return digest.hexdigest()
