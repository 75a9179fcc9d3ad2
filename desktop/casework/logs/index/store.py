"""Keep log indexes in the case's cache, each named by a hash of its inputs. An index can always be built again."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from casework.logs.index.sources import SourceFile
from casework.logs.report import LoadReport
from casework.records.logs import ParseOptions
from casework.store.blobs import CACHE
from casework.system.files import make_private_folder, replacing
from casework.system.locks import ProcessLock, claim, is_held

# Raise it whenever a file would be parsed or reported differently.
INDEX_VERSION = 3
MOST_BYTES = 20 * 10**9
_MOST_INDEXES = 500
_WAIT_SECONDS = 0.05


class SourceIndex(Struct, frozen=True):
    """The index of one set of files: a DuckDB file, and the report of its load beside it."""

    database: Path

    def report(self) -> LoadReport | None:
        """Return the report and mark the index as used, or return None if the index is missing or incomplete."""
        try:
            os.utime(self.database)
            return msgspec.json.decode(self.database.with_suffix(".json").read_bytes(), type=LoadReport)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def store(self, built: Path, report: LoadReport) -> None:
        """Move a newly built database into place, and write its report."""
        built.replace(self.database)
        with replacing(self.database.with_suffix(".json"), durable=False) as stream:
            stream.write(msgspec.json.encode(report))

    def remove(self) -> None:
        # Windows cannot delete a file that a query has open.
        with suppress(OSError):
            self.database.with_suffix(".json").unlink(missing_ok=True)
            self.database.unlink()

    @contextmanager
    def locked(self, waiting: Callable[[], object]) -> Iterator[None]:
        """Hold this index's lock across processes, so that it is built only once. Call `waiting` during the wait."""
        lock = ProcessLock(self.database.with_suffix(".lock"))
        while not lock.take():
            waiting()
            time.sleep(_WAIT_SECONDS)
        try:
            yield
        finally:
            lock.release(keep_file=True)


class IndexStore:
    """The folder that holds a case's log indexes."""

    def __init__(self, case_folder: Path) -> None:
        self._folder = case_folder / CACHE / "logs"
        make_private_folder(self._folder)

    def index_for(self, sources: Sequence[SourceFile], options: ParseOptions) -> SourceIndex:
        """Return the index for these files and options. It may not have been built yet."""
        made_from = [INDEX_VERSION, options, [(each.name, each.sha256, each.modified) for each in sources]]
        return SourceIndex(self._folder / f"{hashlib.sha256(msgspec.json.encode(made_from)).hexdigest()}.duckdb")

    @contextmanager
    def working_folder(self) -> Iterator[Path]:
        """Yield a temporary folder for one worker's job, and remove it afterwards."""
        folder = self._folder / f"{secrets.token_hex(8)}.work"
        lock = claim(folder.with_suffix(".lock"), "a working folder")
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.release()

    def evict(self) -> None:
        """Remove the working folders that crashes left, and the least recently used indexes beyond the limits."""
        for folder in self._folder.glob("*.work"):
            if not is_held(folder.with_suffix(".lock")):
                shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            found = [(path.stat(), path) for path in self._folder.glob("*.duckdb")]
            size = 0
            for number, (stat, path) in enumerate(sorted(found, key=lambda each: -each[0].st_mtime)):
                if (size := size + stat.st_size) > MOST_BYTES or number >= _MOST_INDEXES:
                    SourceIndex(path).remove()
