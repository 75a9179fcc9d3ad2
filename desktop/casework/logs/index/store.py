"""Keep log indexes in the case's cache, each in a folder named by a hash of its inputs.

An index is derived data. One that is incomplete, damaged or made by another parser is never read, and is built again.
"""

import atexit
import hashlib
import os
import secrets
import shutil
import tempfile
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from casework.logs.report import LoadProgress
from casework.store.blobs import CACHE
from casework.store.case import Case
from casework.system.files import blocks, make_private_folder, remove_abandoned_parts, replacing
from casework.system.held_files import remove_leftover, retry_while_held
from casework.system.home import Home, resource
from casework.system.locks import ProcessLock, claim, is_held
from casework.system.temporary import staging_folder

T = TypeVar("T")

# Raise it whenever a change to the code would make a file's events or notes differ.
INDEX_VERSION = 10
# For the indexes that the event table does not use.
MOST_BYTES = 20 * 10**9
_MOST_INDEXES = 20_000
LIBRARIES = ("babel", "duckdb", "dpkt", "evtx", "libscca-python", "msgspec", "olefile", "python-calamine")
_MANIFEST = "manifest.json"
_IN_USE = "in-use.json"
_UNFINISHED = ".unfinished"
_WAIT_SECONDS = 0.05


def key_of(*inputs: object) -> str:
    """Return a short hash of some values."""
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:24]


def parser_key(own_formats: Path) -> str:
    """Return a hash of everything besides a file and its options that decides how the file is read."""
    return key_of(_built_in_key(), [(path.name, path.read_bytes()) for path in sorted(own_formats.glob("*.toml"))])


@cache
def _built_in_key() -> str:
    from importlib import metadata

    data = [(path.name, path.read_bytes()) for path in sorted(resource("logs").rglob("*.*"))]
    return key_of(INDEX_VERSION, data, [metadata.version(name) for name in LIBRARIES])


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
        except (OSError, ValueError):
            return None
        return description

    def write(self, built: Path, description: object) -> None:
        """Move a newly built folder into place, in one step."""
        (built / _MANIFEST).write_bytes(_manifest(built, [each.name for each in built.iterdir()], description))
        with suppress(OSError):
            retry_while_held(shutil.rmtree, self.folder)
        retry_while_held(built.rename, self.folder)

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
        return ProcessLock(self.folder.with_name(f"{self.folder.name[:3]}.lock"))


class UnfinishedIndex(Generic[T]):
    """An index that is being built, in steps that outlast the worker. No query reads it. Hold its lock to use it."""

    def __init__(self, index: StoredIndex, kind: type[T]) -> None:
        self.folder = index.folder.with_suffix(_UNFINISHED)
        self._index, self._kind = index, kind

    def resume(self) -> list[T]:
        """Return the steps that an earlier worker finished and that are undamaged."""
        self.folder.mkdir(exist_ok=True)
        steps = []
        with suppress(FileNotFoundError):
            for line in (self.folder / _MANIFEST).read_bytes().splitlines():
                with suppress(OSError, ValueError):
                    steps.append(_verified(self.folder, line, self._kind))
        return steps

    def add(self, step: T, parts: Collection[str]) -> None:
        """Record a finished step, with the names of the files that it wrote."""
        with (self.folder / _MANIFEST).open("ab") as stream:
            # The line end comes first, since the last line may have been cut short.
            stream.write(b"\n" + _manifest(self.folder, parts, step))

    def finish(self, description: object, parts: Collection[str]) -> None:
        """Make it the index, with these of its files."""
        self._keep_only(parts)
        self._index.write(self.folder, description)

    def release_space(self) -> None:
        """Delete the files that belong to no finished step, since no later worker would use them."""
        names = {_MANIFEST}
        with suppress(FileNotFoundError):
            for line in (self.folder / _MANIFEST).read_bytes().splitlines():
                with suppress(ValueError):
                    names.update(msgspec.json.decode(line, type=_Manifest).checksums)
        with suppress(OSError):
            self._keep_only(names)

    def _keep_only(self, names: Collection[str]) -> None:
        for name in {each.name for each in self.folder.iterdir()}.difference(names):
            retry_while_held((self.folder / name).unlink)


def wait_for(lock: ProcessLock) -> Iterator[LoadProgress]:
    """Take a lock, and yield progress while another process holds it."""
    while not lock.take():
        yield LoadProgress("Waiting for the same log to be read")
        time.sleep(_WAIT_SECONDS)


# The files are checked again only when `state` shows that something has written to them.
@lru_cache(maxsize=2 * _MOST_INDEXES)
def _checked(folder: Path, state: object, kind: Any) -> Any:
    return _verified(folder, (folder / _MANIFEST).read_bytes(), kind)


def _manifest(folder: Path, names: Collection[str], description: object) -> bytes:
    content = msgspec.json.encode(description)
    checksums = {name: _checksum(folder / name) for name in names} | {_MANIFEST: zlib.crc32(content)}
    return msgspec.json.encode(_Manifest(checksums, msgspec.Raw(content)))


def _verified(folder: Path, encoded: bytes, kind: type[T]) -> T:
    manifest = msgspec.json.decode(encoded, type=_Manifest)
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


@cache
def _temporary_folder(home: Home) -> Path:
    """Return a private folder that is removed when this process ends."""
    atexit.register((cleanup := ExitStack()).close)
    return cleanup.enter_context(staging_folder(home, Path(tempfile.gettempdir())))


def remove_abandoned_work(folder: Path) -> None:
    """Remove the working folders that killed workers left in a folder of indexes."""
    remove_abandoned_parts(folder)
    for path in folder.glob("*.work"):
        if not is_held(path.with_suffix(".lock")):
            shutil.rmtree(path, ignore_errors=True)


class IndexStore:
    """The folder that holds a case's log indexes. Those of a read-only case last only as long as this process."""

    def __init__(self, case: Case, home: Home) -> None:
        read_only = case.database.read_only
        self.folder = _temporary_folder(home) / key_of(case.info.uid) if read_only else case.folder / CACHE / "logs"
        make_private_folder(self.folder)

    def index(self, key: str) -> StoredIndex:
        """Return the index with this key. It may not have been built yet."""
        return StoredIndex(self.folder / key)

    @contextmanager
    def working_folder(self) -> Iterator[Path]:
        """Yield a temporary folder for one worker's job, and remove it afterwards."""
        remove_abandoned_work(self.folder)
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
        """Remove what earlier releases left, and the least recently used indexes beyond the limits."""
        kept, unused = {*keep, *self._in_use(), _IN_USE}, []
        with suppress(FileNotFoundError):
            for path in (each for each in self.folder.iterdir() if each.name.removesuffix(_UNFINISHED) not in kept):
                if path.suffix in (".duckdb", ".json"):
                    remove_leftover(path)
                elif path.suffix in ("", _UNFINISHED):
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
