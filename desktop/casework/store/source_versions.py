"""Decide which versions of the sources are in view after logs have grown, been rotated or been compressed."""

import gzip
import hashlib
import json
import os
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from casework.records.cases import Source
from casework.store.blobs import CACHE
from casework.store.case import Case
from casework.system.files import BLOCK, make_private_folder, replacing
from casework.system.paths import network_host

_HEAD = 1024
_UNREADABLE = (OSError, EOFError, zlib.error)


class _Candidate(NamedTuple):
    """One way to read a source that may continue an earlier one."""

    folder: str
    head: bytes
    position: int
    compressed: bool


def visible_sources(
    case: Case, sources: Sequence[Source], locate: Callable[[Source], Path], unredacted: Mapping[str, str]
) -> list[Source]:
    """Return the sources that are in view, so that each record is read once. `sources` are all, the oldest first.

    An earlier version is replaced only if a later source in the same folder begins with its bytes, as it is or
    gzipped. That source is the grown log, or the copy that the rotation made. A log whose original was replaced by a
    `.gz` of it is hidden in the same way. The answer is kept in the cache, because finding it reads the files.
    """
    newest = {source.name: number for number, source in enumerate(sources)}
    # The bytes of a linked version were never the case's own, so it cannot stay in view.
    earlier = [number for number, each in enumerate(sources) if newest[each.name] != number and each.preserved]
    compressed = [number for name, number in newest.items() if f"{name}.gz" in newest]
    if not (earlier or compressed):
        return [sources[number] for number in newest.values()]
    key = hashlib.sha256(json.dumps([each.sha256 for each in sources]).encode()).hexdigest()
    saved = case.folder / CACHE / "visible-sources.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        return [sources[number] for number in json.loads(saved.read_bytes())[key]]
    doubtful = [*earlier, *(number for number in compressed if _is_gone(sources[number]))]
    candidates = sorted(_candidates(sources, locate, {_folder(sources[number]) for number in doubtful}))
    replaced = {number for number in doubtful if _is_continued(number, sources, candidates, locate, unredacted)}
    visible = sorted({*earlier, *newest.values()} - replaced)
    with suppress(OSError):
        make_private_folder(saved.parent)
        with replacing(saved, durable=False) as stream:
            stream.write(json.dumps({key: visible}).encode())
    return [sources[number] for number in visible]


def _is_gone(source: Source) -> bool:
    return not (network_host(source.path) or os.path.lexists(source.path))


def _folder(source: Source) -> str:
    return str(PurePosixPath(source.name).parent)


def _candidates(sources: Sequence[Source], locate: Callable[[Source], Path], folders: set[str]) -> Iterator[_Candidate]:
    for position, source in enumerate(sources):
        for compressed in (False, True) if _folder(source) in folders else ():
            if head := b"".join(_start(locate(source), _HEAD, compressed=compressed)):
                yield _Candidate(_folder(source), head, position, compressed)


def _is_continued(
    position: int,
    sources: Sequence[Source],
    candidates: list[_Candidate],
    locate: Callable[[Source], Path],
    unredacted: Mapping[str, str],
) -> bool:
    old = sources[position]
    # A redaction may have changed how it begins, so then every file of its folder is a candidate.
    head = b"" if old.sha256 in unredacted else b"".join(_start(locate(old), _HEAD, compressed=False))
    folder = _folder(old)
    following = (candidates[index] for index in range(bisect_left(candidates, (folder, head)), len(candidates)))
    for candidate in takewhile(lambda each: each.folder == folder and each.head.startswith(head), following):
        if candidate.position > position:
            digest = hashlib.sha256()
            for block in _start(locate(sources[candidate.position]), old.size, compressed=candidate.compressed):
                digest.update(block)
            if digest.hexdigest() in (old.sha256, unredacted.get(old.sha256)):
                return True
    return not old.size


def _start(path: Path, size: int, *, compressed: bool) -> Iterator[bytes]:
    """Yield a file's first bytes, or as many of them as can be read."""
    with suppress(*_UNREADABLE), gzip.open(path) if compressed else path.open("rb") as stream:
        while size and (block := stream.read(min(size, BLOCK))):
            size -= len(block)
            yield block
