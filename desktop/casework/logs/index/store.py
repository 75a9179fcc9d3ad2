"""Keep log indexes in the case's cache, each in a folder named by a hash of its inputs.

An index is derived data. One that is incomplete, damaged or made by another parser is never read, and is built again.
"""

import hashlib
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from casework.logs.report import LoadProgress
from casework.store.blobs import CACHE
from casework.system.files import blocks, make_private_folder, replacing
from casework.system.home import resource
from casework.system.locks import ProcessLock, claim, is_held

T = TypeVar("T")

# Raise it whenever a change to the code would make a file's events or notes differ.
INDEX_VERSION = 4
# For the indexes that the event table does not use.
MOST_BYTES = 20 * 10**9
_MOST_INDEXES = 20_000
_LIBRARIES = ("duckdb", "dpkt", "evtx", "msgspec", "python-calamine")
_MANIFEST = "manifest.json"
_IN_USE = "in-use.json"
_WAIT_SECONDS = 0.05


def key_of(*inputs: object) -> str:
    """Return a short hash of some values."""
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:24]


def parser_key(own_formats: Path) -> str:
    """Return a hash of everything besides a file and its options that decides how the file is read."""
    return key_of(_built_in_key(), [(path.name, path.read_bytes()) for path in sorted(own_formats.glob("*.toml"))])


@cache
def _built_in_key() -> str:
    data = [(path.name, path.read_bytes()) for path in sorted(resource("logs").rglob("*.*"))]
    return key_of(INDEX_VERSION, data, [metadata.version(name) for name in _LIBRARIES])


class _Manifest(Struct, frozen=True):
    # The CRC-32 of each file of the index, and under the manifest's own name that of `content`.
    checksums: dict[str, int]
    content: msgspec.Raw


class StoredIndex(Struct, frozen=True):
    """The folder of one index: its Parquet files, and a manifest with their checksums and a description."""

    folder: Path

    def read(self, kind: type[T]) -> T | None:
        """Return the description and mark the index as used, or return None if it is missing or damaged."""
        try:
            os.utime(self.folder)
            with os.scandir(self.folder) as entries:
                state = tuple((each.name, (s := each.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for each in entries)
            description: T = _checked(self.folder, state, kind)  # type: ignore[arg-type]
        except (FileNotFoundError, ValueError):
            return None
        return description

    def write(self, built: Path, description: object) -> None:
        """Move a newly built folder into place, in one step."""
        content = msgspec.json.encode(description)
        checksums = {path.name: _checksum(path) for path in built.iterdir()} | {_MANIFEST: zlib.crc32(content)}
        (built / _MANIFEST).write_bytes(msgspec.json.encode(_Manifest(checksums, msgspec.Raw(content))))
        shutil.rmtree(self.folder, ignore_errors=True)
        built.rename(self.folder)

    def write_once(self, built: Path, description: object) -> None:
        """Do what `write` does, unless another process has built the same index meanwhile."""
        for _ in wait_for(lock := self.lock()):
            pass
        try:
            if self.read(type(description)) is None:
                self.write(built, description)
        finally:
            lock.release(keep_file=True)

    def lock(self) -> ProcessLock:
        """Return the lock that makes sure that only one process builds this index. A few indexes share each lock."""
        return ProcessLock(self.folder.with_name(f"{self.folder.name[:2]}.lock"))


def wait_for(lock: ProcessLock) -> Iterator[LoadProgress]:
    """Take a lock, and yield progress while another process holds it."""
    while not lock.take():
        yield LoadProgress("Waiting for the same log to be read")
        time.sleep(_WAIT_SECONDS)


# The files are checked again only when `state` shows that something has written to them.
@lru_cache(maxsize=2 * _MOST_INDEXES)
def _checked(folder: Path, state: object, kind: Any) -> Any:
    manifest = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=_Manifest)
    found = {name: _checksum(folder / name) for name in manifest.checksums if name != _MANIFEST}
    if found | {_MANIFEST: zlib.crc32(manifest.content)} != manifest.checksums:
        raise ValueError("The index is damaged.")
    return msgspec.json.decode(manifest.content, type=kind)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        for block in blocks(stream):
            checksum = zlib.crc32(block, checksum)
    return checksum


class IndexStore:
    """The folder that holds a case's log indexes."""

    def __init__(self, case_folder: Path) -> None:
        self.folder = case_folder / CACHE / "logs"
        make_private_folder(self.folder)

    def index(self, key: str) -> StoredIndex:
        """Return the index with this key. It may not have been built yet."""
        return StoredIndex(self.folder / key)

    @contextmanager
    def working_folder(self) -> Iterator[Path]:
        """Yield a temporary folder for one worker's job, and remove it afterwards."""
        folder = self.folder / f"{secrets.token_hex(8)}.work"
        lock = claim(folder.with_suffix(".lock"), "a working folder")
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.release()

    def mark_in_use(self, keys: Collection[str]) -> None:
        """Record which indexes the event table uses, so that they are never evicted."""
        if set(keys) != self._in_use():
            with replacing(self.folder / _IN_USE, durable=False) as stream:
                stream.write(msgspec.json.encode(sorted(keys)))

    def evict(self, keep: Collection[str]) -> None:
        """Remove what crashes and earlier releases left, and the least recently used indexes beyond the limits."""
        kept, unused = {*keep, *self._in_use(), _IN_USE}, []
        with suppress(FileNotFoundError):
            for path in (each for each in self.folder.iterdir() if each.name not in kept):
                if path.suffix == ".work" and not is_held(path.with_suffix(".lock")):
                    shutil.rmtree(path, ignore_errors=True)
                elif path.suffix in (".duckdb", ".json"):
                    path.unlink()
                elif not path.suffix:
                    unused.append((path.stat().st_mtime, sum(each.stat().st_size for each in path.iterdir()), path))
        total = 0
        for number, (_, size, path) in enumerate(sorted(unused, reverse=True)):
            if (total := total + size) > MOST_BYTES or number >= _MOST_INDEXES:
                shutil.rmtree(path, ignore_errors=True)

    def _in_use(self) -> set[str]:
        try:
            return msgspec.json.decode((self.folder / _IN_USE).read_bytes(), type=set[str])
        except (FileNotFoundError, msgspec.DecodeError):
            return set()
