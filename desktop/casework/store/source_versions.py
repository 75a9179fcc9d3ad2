"""Decide which versions of the sources are in view after logs have grown, been rotated or been compressed."""

import hashlib
import json
import os
import zipfile
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from casework.records.cases import Source
from casework.store.blobs import CACHE
from casework.store.case import Case
from casework.system.compression import SEVEN_ZIP, STREAM_ERRORS, ZIP, decompressing_opener
from casework.system.files import BLOCK, make_private_folder, replacing
from casework.system.held_files import retry_while_held
from casework.system.paths import network_host

_HEAD = 1024
_SAVED = Path(CACHE, "visible-sources.json")
_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".zip", ".7z")
# zipfile raises `RuntimeError` for an encrypted file.
_UNREADABLE = (*STREAM_ERRORS, zipfile.BadZipFile, RuntimeError, UnicodeDecodeError)


class _EnoughReadError(Exception):
    """As much of a file as is needed has been read."""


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
    compressed. That source is the grown log, or the copy that the rotation made. A log whose original was replaced by a
    compressed copy is hidden in the same way. The answer is kept in the cache, because finding it reads the files.
    """
    newest = {source.name: number for number, source in enumerate(sources)}
    # The bytes of a linked version were never the case's own, so it cannot stay in view.
    earlier = [number for number, each in enumerate(sources) if newest[each.name] != number and each.preserved]
    compressed = [number for name, number in newest.items() if any(name + each in newest for each in _SUFFIXES)]
    if not (earlier or compressed):
        return [sources[number] for number in newest.values()]
    key = hashlib.sha256(json.dumps([each.sha256 for each in sources]).encode()).hexdigest()
    saved = case.folder / _SAVED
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


def forget_visible_sources(case: Case) -> None:
    """Delete the kept answer of `visible_sources`, which may have been found while a file was missing."""
    retry_while_held((case.folder / _SAVED).unlink, missing_ok=True)


def _is_gone(source: Source) -> bool:
    return not (network_host(source.path) or os.path.lexists(source.path))


def _folder(source: Source) -> str:
    return str(PurePosixPath(source.name).parent)


def _candidates(sources: Sequence[Source], locate: Callable[[Source], Path], folders: set[str]) -> Iterator[_Candidate]:
    for position, source in enumerate(sources):
        for compressed in (False, True) if _folder(source) in folders else ():
            if head := _head(locate(source), compressed=compressed):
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
    head = b"" if old.sha256 in unredacted else _head(locate(old), compressed=False)
    folder = _folder(old)
    following = (candidates[index] for index in range(bisect_left(candidates, (folder, head)), len(candidates)))
    for candidate in takewhile(lambda each: each.folder == folder and each.head.startswith(head), following):
        if candidate.position > position:
            digest = hashlib.sha256()
            _read_start(locate(sources[candidate.position]), old.size, digest.update, compressed=candidate.compressed)
            if digest.hexdigest() in (old.sha256, unredacted.get(old.sha256)):
                return True
    return not old.size


def _head(path: Path, *, compressed: bool) -> bytes:
    head = bytearray()
    _read_start(path, _HEAD, head.extend, compressed=compressed)
    return bytes(head)


def _read_start(path: Path, size: int, take: Callable[[bytes], object], *, compressed: bool) -> None:
    """Pass a file's first bytes to `take`, or as many of them as can be read.

    With `compressed`, they are those of the only file that it holds, and there are none if it is no such file.
    """

    def take_some(block: bytes) -> None:
        nonlocal size
        take(block[:size])
        if (size := size - len(block)) <= 0:
            raise _EnoughReadError

    def copy(stream: Any) -> None:
        with stream:
            while block := stream.read(min(size, BLOCK)):
                take_some(block)

    with suppress(_EnoughReadError, *_UNREADABLE):
        if not compressed:
            copy(path.open("rb"))
        elif opener := decompressing_opener(magic := _head(path, compressed=False)):
            copy(opener(path))
        elif magic.startswith(ZIP):
            with zipfile.ZipFile(path) as archive:
                if len(entries := [each for each in archive.infolist() if not each.is_dir()]) == 1:
                    copy(archive.open(entries[0]))
        elif magic.startswith(SEVEN_ZIP):
            _read_seven_zip(path, take_some)


def _read_seven_zip(path: Path, take: Callable[[bytes], None]) -> None:
    from casework.system.seven_zip import SevenZipError, open_seven_zip

    with suppress(SevenZipError), open_seven_zip(path) as archive:
        if len(archive.entries) == 1:
            archive.unpack(lambda _, block: take(block))
