"""The parsed form of logs, kept in the case under the hash of what it was made from. It can always be made again."""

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

from casework import __version__
from casework.integrations.files.places import Place
from casework.integrations.logs.report import Assumptions, Report
from casework.records.wording import stamp_of, well_formed
from casework.store.blobs import CACHE
from casework.system.files import blocks, make_private_folder, open_ordinary, replacing
from casework.system.leases import Lease, claim, is_held

MOST_BYTES = 20 * 10**9
_MOST_ENTRIES = 500
_WAIT_SECONDS = 0.05
# A file that changed more recently could change again within the same tick of its file system's clock.
_SETTLED_SECONDS = 3

# The hash and size of files outside the case, by all that changes when one is written to.
_known: dict[tuple[Path, int, int, int, int], tuple[str, int]] = {}


class Original(Struct, frozen=True):
    name: str
    path: Path
    sha256: str
    size: int
    # The day on which it was last changed, for a log that leaves out the year.
    modified: str
    preserved: bool


class Step(Struct, frozen=True):
    """How far a load has come."""

    text: str
    fraction: float | None = None

    @property
    def encoded(self) -> bytes:
        return msgspec.json.encode(self)


def original(place: Place, check: Callable[[], object]) -> Original:
    """`check` is called often, and raises to call the hashing off."""
    if (source := place.source) and source.preserved:
        return Original(source.name, place.location, source.sha256, source.size, source.modified_at[:10], True)
    with open_ordinary(place.location) as stream:
        facts = os.fstat(stream.fileno())
        state = (place.location, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
        if (found := _known.get(state)) is None:
            settled = time.time() - max(facts.st_mtime, facts.st_ctime) > _SETTLED_SECONDS
            digest = hashlib.sha256()
            for block in blocks(stream):
                check()
                digest.update(block)
            found = digest.hexdigest(), stream.tell()
            if settled:
                _known[state] = found
    return Original(well_formed(place.name), place.location, *found, stamp_of(facts.st_mtime)[:10], False)


class Entry(Struct, frozen=True):
    database: Path

    def report(self) -> Report | None:
        """None unless the entry is whole. Asking marks it as used."""
        try:
            os.utime(self.database)
            return msgspec.json.decode(self.database.with_suffix(".json").read_bytes(), type=Report)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def store(self, built: Path, report: Report) -> None:
        built.replace(self.database)
        with replacing(self.database.with_suffix(".json"), durable=False) as stream:
            stream.write(msgspec.json.encode(report))

    def remove(self) -> None:
        # Windows keeps a file that a query has open.
        with suppress(OSError):
            self.database.with_suffix(".json").unlink(missing_ok=True)
            self.database.unlink()

    @contextmanager
    def held(self, waiting: Callable[[], object]) -> Iterator[None]:
        """One load at a time, across processes, so that those who come later find it done."""
        lease = Lease(self.database.with_suffix(".lock"))
        while not lease.take():
            waiting()
            time.sleep(_WAIT_SECONDS)
        try:
            yield
        finally:
            lease.release(keep_file=True)


class Cache:
    def __init__(self, case_folder: Path) -> None:
        self._folder = case_folder / CACHE / "logs"
        make_private_folder(self._folder)

    def entry(self, originals: Sequence[Original], assumed: Assumptions) -> Entry:
        made_from = [__version__, assumed, [(each.name, each.sha256, each.modified) for each in originals]]
        return Entry(self._folder / f"{hashlib.sha256(msgspec.json.encode(made_from)).hexdigest()}.duckdb")

    @contextmanager
    def working_folder(self) -> Iterator[Path]:
        folder = self._folder / f"{secrets.token_hex(8)}.work"
        lease = claim(folder.with_suffix(".lock"), "a working folder")
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lease.release()

    def tidy(self) -> None:
        """Remove what crashes left, and the entries that were used longest ago."""
        for folder in self._folder.glob("*.work"):
            if not is_held(folder.with_suffix(".lock")):
                shutil.rmtree(folder, ignore_errors=True)
        with suppress(FileNotFoundError):
            found = [(path.stat(), path) for path in self._folder.glob("*.duckdb")]
            size = 0
            for number, (facts, path) in enumerate(sorted(found, key=lambda each: -each[0].st_mtime)):
                if (size := size + facts.st_size) > MOST_BYTES or number >= _MOST_ENTRIES:
                    Entry(path).remove()
