"""The files that a table is made from, each known by its hash."""

import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from casework.integrations.files.places import Place
from casework.records.wording import stamp_of, well_formed
from casework.system.files import blocks, open_ordinary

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
