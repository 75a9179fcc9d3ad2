"""Find the earlier versions of sources whose bytes no later source holds, as after a log was rotated."""

import gzip
import hashlib
import json
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from casework.records.cases import Source
from casework.store.blobs import CACHE
from casework.store.case import Case
from casework.system.files import BLOCK, make_private_folder, replacing

_HEAD = 1024
_UNREADABLE = (OSError, EOFError, zlib.error)


class _Candidate(NamedTuple):
    """One way to read a source that may continue an earlier one."""

    folder: str
    head: bytes
    position: int
    compressed: bool


def rotated_out(case: Case, sources: Sequence[Source], locate: Callable[[Source], Path]) -> list[Source]:
    """Return the earlier versions that must stay in view. `sources` are all of the case's, the oldest first.

    A version is replaced only if a later source in the same folder begins with its bytes, as it is or gzipped. That
    is the grown log, or the copy that the rotation made. The answer is kept in the cache, since it reads the files.
    """
    newest = {source.name: source.id for source in sources}
    # The bytes of a linked version were never the case's own.
    earlier = [number for number, each in enumerate(sources) if newest[each.name] != each.id and each.preserved]
    if not earlier:
        return []
    key = hashlib.sha256(json.dumps([each.sha256 for each in sources]).encode()).hexdigest()
    saved = case.folder / CACHE / "rotated-sources.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        return [sources[number] for number in json.loads(saved.read_bytes())[key]]
    candidates = sorted(_candidates(sources, locate, {_folder(sources[number]) for number in earlier}))
    kept = [number for number in earlier if not _is_continued(number, sources, candidates, locate)]
    with suppress(OSError):
        make_private_folder(saved.parent)
        with replacing(saved, durable=False) as stream:
            stream.write(json.dumps({key: kept}).encode())
    return [sources[number] for number in kept]


def _folder(source: Source) -> str:
    return str(PurePosixPath(source.name).parent)


def _candidates(sources: Sequence[Source], locate: Callable[[Source], Path], folders: set[str]) -> Iterator[_Candidate]:
    for position, source in enumerate(sources):
        for compressed in (False, True) if _folder(source) in folders else ():
            if head := b"".join(_start(locate(source), _HEAD, compressed=compressed)):
                yield _Candidate(_folder(source), head, position, compressed)


def _is_continued(
    position: int, sources: Sequence[Source], candidates: list[_Candidate], locate: Callable[[Source], Path]
) -> bool:
    old = sources[position]
    folder, head = _folder(old), b"".join(_start(locate(old), _HEAD, compressed=False))
    following = (candidates[index] for index in range(bisect_left(candidates, (folder, head)), len(candidates)))
    for candidate in takewhile(lambda each: each.folder == folder and each.head.startswith(head), following):
        if candidate.position > position:
            digest = hashlib.sha256()
            for block in _start(locate(sources[candidate.position]), old.size, compressed=candidate.compressed):
                digest.update(block)
            if digest.hexdigest() == old.sha256:
                return True
    return not old.size


def _start(path: Path, size: int, *, compressed: bool) -> Iterator[bytes]:
    """Yield a file's first bytes, or as many of them as can be read."""
    with suppress(*_UNREADABLE), gzip.open(path) if compressed else path.open("rb") as stream:
        while size and (block := stream.read(min(size, BLOCK))):
            size -= len(block)
            yield block
