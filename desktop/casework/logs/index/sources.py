"""The files that an index is built from, each identified by its hash."""

import hashlib
import os
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path

from msgspec import Struct

from casework.logs.archives import ArchiveUnpacker
from casework.logs.parser import LoadContext, LogFile
from casework.records.calls import Call
from casework.records.cases import Source
from casework.records.errors import FileError
from casework.records.formatting import stamp_of, well_formed
from casework.records.logs import ParseOptions
from casework.store import sources
from casework.store.blobs import Blob
from casework.store.case import Case
from casework.store.source_options import in_force, stored_options
from casework.system.files import blocks, open_ordinary
from casework.system.held_files import remove_leftover

# A file that changed more recently could change again within the same tick of its file system's clock.
_SETTLED_SECONDS = 3
# The hash and size of files outside the case. The key holds every attribute that a write changes.
_hash_cache: dict[tuple[Path, int, int, int, int], tuple[str, int]] = {}


class SourceFile(Struct, frozen=True):
    """A file to index. It is `preserved` if it is the case's own copy, which does not change."""

    name: str
    # What its refs begin with: the id of a source or of a saved result, or else its name in brackets.
    id: str
    content: Blob
    sha256: str
    # The day on which it was last changed, for a log that leaves out the year.
    modified: str
    preserved: bool
    # Where it came from, which may show that it holds keys or passwords.
    origin: str = ""
    # The stored options, by the path that they apply to, and the name with which those paths begin.
    options: Mapping[str, ParseOptions] = {}
    attached_as: str = ""
    # The options of one call, which come before the stored ones.
    overrides: ParseOptions = ParseOptions()
    # Whether it was made from a result that holds keys or passwords.
    secret: bool = False
    # Whether it was made from a result that is incomplete.
    partial: bool = False

    def options_for(self, name: str) -> ParseOptions:
        """Return the options for this file, or for the file of that name inside it."""
        stored = in_force(self.options, self.attached_as + name.removeprefix(self.name))
        return in_force({"": stored, name: self.overrides}, name)


def case_files(case: Case) -> list[SourceFile]:
    """Return the sources that are in view, in the order in which they were attached."""
    options = stored_options(case)
    ordered = sorted(sources.current(case), key=lambda source: (len(source.id), source.id))
    return [source_file(case, source, options.get(source.id, {})) for source in ordered]


def source_file(case: Case, source: Source, options: Mapping[str, ParseOptions]) -> SourceFile:
    """Return a source as it was when it was attached."""
    return SourceFile(
        source.name,
        source.id,
        Blob(source.size, sources.location(case, source)),
        source.sha256,
        source.modified_at[:10],
        source.preserved,
        source.path,
        options,
        sources.without_version(source),
        secret=source.secret,
        partial=source.partial,
    )


def evidence_file(case: Case, call: Call) -> SourceFile:
    """Return the raw output of a call. Raises `NotFoundError` if it has none."""
    return SourceFile(call.id, call.id, case.output(call), call.sha256 or "", call.started_at[:10], True)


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
    name = well_formed(name)
    # The brackets keep a file named S1, or logs.zip.1, from taking the refs of another.
    return SourceFile(name, f"[{name}]", Blob(found[1], path), found[0], stamp_of(stat.st_mtime)[:10], False)


def change_to_linked(source: Source, check_cancelled: Callable[[], object]) -> str:
    """Return "changed" or "missing" if a linked source is no longer as it was attached, and otherwise ""."""
    try:
        stat = (path := Path(source.path)).stat()
        if stat.st_size != source.size:
            return "changed"
        # A linked file is large, so it is hashed only if something has touched it.
        untouched = stamp_of(stat.st_mtime) == source.modified_at and stamp_of(stat.st_ctime) <= source.attached_at
        return "" if untouched or hashed_file(source.name, path, check_cancelled).sha256 == source.sha256 else "changed"
    except (OSError, FileError):
        return "missing"


def unchanged_path(source: SourceFile) -> Path | None:
    """Return the path of a source if it is a file with the recorded hash. It is hashed again only after a write."""
    with suppress(FileError, OSError):
        if isinstance(path := source.content.location, Path) and path.stat().st_size == source.content.size:
            return path if hashed_file(source.name, path, lambda: None).sha256 == source.sha256 else None
    return None


class ChangedSourceError(FileError):
    """A source is missing, or no longer has its recorded hash."""


def files_in(source: SourceFile, unpacker: ArchiveUnpacker, work: Path) -> Generator[LogFile, None, None]:
    """Yield the source itself, or each file inside it, after checking its hash. Each is deleted when the next is taken.

    Raises `ChangedSourceError` if the hash differs, and `FileError` if an archive passes a limit.
    """
    path = _verified_path(source, copy := work / "original")
    whole = LogFile(source.name, path, date.fromisoformat(source.modified), LoadContext(ParseOptions()))
    try:
        for log_file in unpacker.members(whole):
            yield log_file
            if log_file.path != path:
                remove_leftover(log_file.path)
    finally:
        remove_leftover(copy)


def _verified_path(source: SourceFile, copy: Path) -> Path:
    """Return the path of a file whose bytes match the source's hash.

    A file outside the case may grow at any time, so the bytes that were hashed are copied, and the copy is read.
    """
    if source.preserved and (own := unchanged_path(source)):
        return own
    digest, left = hashlib.sha256(), source.content.size
    try:
        stream = source.content.open()
    except FileError as error:
        raise ChangedSourceError(f"missing, or cannot be opened. {error}") from error
    if not (source.preserved and isinstance(source.content.location, Path)):
        with stream, copy.open("wb") as kept:
            for block in blocks(stream):
                digest.update(block[:left])
                if (left := left - kept.write(block[:left])) <= 0:
                    break
        if digest.hexdigest() == source.sha256:
            return copy
    stream.close()
    if source.preserved:
        raise ChangedSourceError("altered: the case's copy no longer has the hash that it was attached with")
    raise ChangedSourceError("changed since it was hashed. Attach it again, so that it holds still")
