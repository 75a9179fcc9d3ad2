"""The files that an index is built from, each identified by its hash."""

import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from casework.records.cases import Source
from casework.records.formatting import stamp_of, well_formed
from casework.system.files import blocks, open_ordinary

# A file that changed more recently could change again within the same tick of its file system's clock.
_SETTLED_SECONDS = 3
# The hash and size of files outside the case. The key holds every attribute that a write changes.
_hash_cache: dict[tuple[Path, int, int, int, int], tuple[str, int]] = {}


class SourceFile(Struct, frozen=True):
    """A file to index. It is `preserved` if it is the case's own copy, which does not change."""

    name: str
    path: Path
    sha256: str
    size: int
    # The day on which it was last changed, for a log that leaves out the year.
    modified: str
    preserved: bool


def preserved_file(source: Source, copy: Path) -> SourceFile:
    """Return the case's own copy of a source, whose hash is already known."""
    return SourceFile(source.name, copy, source.sha256, source.size, source.modified_at[:10], True)


def hashed_file(name: str, path: Path, check_cancelled: Callable[[], object]) -> SourceFile:
    """Hash a file outside the case and return it. Raises `FileError` if it cannot be read."""
    with open_ordinary(path) as stream:
        stat = os.fstat(stream.fileno())
        state = (path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if (found := _hash_cache.get(state)) is None:
            settled = time.time() - max(stat.st_mtime, stat.st_ctime) > _SETTLED_SECONDS
            digest = hashlib.sha256()
            for block in blocks(stream):
                check_cancelled()
                digest.update(block)
            found = digest.hexdigest(), stream.tell()
            if settled:
                _hash_cache[state] = found
    return SourceFile(well_formed(name), path, *found, stamp_of(stat.st_mtime)[:10], False)
