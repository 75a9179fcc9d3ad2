"""Attach files to a case as its sources, and find them by name. They are copied, because logs rotate."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from casework.records.cases import NoticeKind, Source
from casework.records.errors import BlockedCopyError, FileError
from casework.records.formatting import now, shortened, stamp_of, visible
from casework.store.blobs import BlobWriter
from casework.store.case import Case
from casework.store.source_versions import forget_visible_sources, visible_sources
from casework.system.files import blocks, explain, open_ordinary, path_text, resolved
from casework.system.folders import files_under
from casework.system.text import StreamDigest

FOLDER_LIMIT = 10_000
_LONGEST_NAME = 4096

# Called with a name, the bytes read so far and the size. It may raise to cancel the copy.
Watch = Callable[[str, int, int], None]


def attach(
    case: Case, given: Path, preserve_limit: int, watch: Watch = lambda *_: None
) -> tuple[list[Source], list[str]]:
    """Attach a file, or every file below a folder. One above the limit is hashed and linked, not copied.

    Returns the sources, and what was left out of the folder. A source whose copy was lost or damaged gets it back.
    """
    path = resolved(given)
    if path.is_relative_to(case.folder) or case.folder.is_relative_to(path):
        raise FileError(f"{path} overlaps the case's own folder, so it cannot be a source.")
    name = path.name if given.name in ("", "..") else given.name
    named, left_out = {name: path}, list[str]()
    if path.is_dir():
        files, left_out = files_under(path, FOLDER_LIMIT)
        named = {f"{name}/{file.relative_to(path).as_posix()}": resolved(file) for file in files}
        if not named:
            listed = f" Left out: {shortened(', '.join(left_out), 2000)}" if left_out else ""
            raise FileError(f"{path} holds no files that can be read.{listed}")
    attached = []
    for name, file in named.items():
        try:
            attached.append(_attach_file(case, file, path_text(name), preserve_limit, watch))
        except BlockedCopyError as error:
            if file == path:
                raise
            left_out.append(visible(f"{path_text(name.partition('/')[2])} ({error})"))
    # Comparing versions reads the files. It is done here, so that the window finds the answer in the cache.
    current(case)
    return attached, left_out


def current(case: Case) -> list[Source]:
    """Return the newest version of each source, and each earlier one that a rotation left, named as in `auth.log@1`."""
    every = case.sources.where()
    newest = {source.name: source.id for source in every}
    in_view = visible_sources(case, every, partial(location, case), unredacted_hashes(case))
    named = (source if newest[source.name] == source.id else _with_version(source) for source in in_view)
    return sorted(named, key=lambda source: source.name)


def by_name(case: Case, name: str) -> Source | None:
    """Return the newest version for `auth.log`, the first for `auth.log@1`, or None if there is no such source."""
    if newest := case.sources.last("name = ?", [name]):
        return newest
    stem, _, version = name.rpartition("@")
    earlier = case.sources.last("name = ? AND version = ?", [stem, version])
    return earlier and _with_version(earlier)


def holding(case: Case, name: str) -> Source | None:
    """Return the source below whose name this one goes on, as that of a file in an archive does, or None."""
    outer = (by_name(case, name[:end]) for end in range(min(len(name), _LONGEST_NAME)) if name[end] == "/")
    return next(filter(None, outer), None)


def unredacted_hashes(case: Case) -> dict[str, str]:
    """Return, for the hash of each redacted file or text, the hash that it had before any redaction."""
    originals: dict[str, str] = {}
    for notice in case.notices.where("kind = ?", [NoticeKind.REDACTION]):
        originals |= {new: originals.get(old, old) for old, new in notice.details.items()}
    return originals


def has_hash(case: Case, source: Source, sha256: str) -> bool:
    """Return whether a source has this hash, or had it before it was redacted."""
    return sha256 == source.sha256 or sha256 == unredacted_hashes(case).get(source.sha256)


def without_version(source: Source) -> str:
    """Return the name that a source was attached under."""
    return source.name.removesuffix(f"@{source.version}")


def location(case: Case, source: Source) -> Path:
    """Return the case's copy of a source, or the original if it is only linked."""
    return case.blobs.path(source.sha256) if source.preserved else Path(source.path)


def _with_version(source: Source) -> Source:
    return replace(source, name=f"{source.name}@{source.version}")


def _attach_file(case: Case, path: Path, name: str, preserve_limit: int, watch: Watch) -> Source:
    with open_ordinary(path) as stream:
        size, modified = (facts := path.stat()).st_size, facts.st_mtime
        if size > preserve_limit and path_text(path) != str(path):
            raise FileError(f"{path_text(path)} is too large to copy, and cannot be linked by such a name. Rename it.")
        writer = case.blobs.new_writer(as_file=True) if size <= preserve_limit else None
        digest = writer.digest if writer else StreamDigest()
        try:
            for block in blocks(stream):
                (writer.write if writer else digest.add)(block)
                watch(name, digest.size, size)
                if writer and digest.size > preserve_limit:
                    raise FileError(f"{path} keeps growing. Attach a copy of it.")
            if writer:
                writer.seal()
            restored = _restore(case, writer) if writer else None
            with case.database.transaction():
                earlier = _earlier_version(case, path, name)
                # A file that is attached alone to restore a copy may be in another place by now. It is no new source.
                if restored and not earlier and "/" not in name:
                    return restored
                if earlier and has_hash(case, earlier, digest.sha256) and earlier.preserved == bool(writer):
                    return earlier
                if writer and not restored:
                    case.blobs.keep(writer)
                source = Source(
                    name=earlier.name if earlier else unused_name(case, name),
                    version=earlier.version + 1 if earlier else 1,
                    path=path_text(path),
                    size=digest.size,
                    lines=digest.lines,
                    sha256=digest.sha256,
                    preserved=bool(writer),
                    modified_at=stamp_of(modified),
                    attached_at=now(),
                )
                source = case.sources.add("attached", source)
                _inherit_options(case, source, earlier)
                return source
        except OSError as error:
            raise FileError(f"Cannot attach {path}. {explain(error)}") from error
        finally:
            if writer:
                writer.discard()


def _restore(case: Case, writer: BlobWriter) -> Source | None:
    """If a source has these bytes and its copy is missing or damaged, put them in its place and return that source."""
    sha256 = writer.digest.sha256
    if not case.blobs.holds(sha256) or case.blobs.has_intact_file(sha256):
        return None
    with case.database.transaction():
        if source := case.sources.last("sha256 = ? AND preserved", [sha256]):
            case.blobs.keep(writer)
            forget_visible_sources(case)
    return source


def _inherit_options(case: Case, source: Source, earlier: Source | None) -> None:
    """Give a new source the parse options of its earlier version, or else those of the nearest folder that has some.

    The year is not passed on, because newer records may be from another year.
    """
    if earlier:
        rows = case.source_options.where("source = ?", [earlier.id])
    else:
        above = "source IS NULL AND path || '/' = substr(?, 1, length(path) + 1)"
        nearest = case.source_options.where(above, [source.name], order="length(path) DESC", limit=1)
        rows = [replace(row, path="") for row in nearest]
    for row in rows:
        if row.time_zone or row.date_order or row.encoding:
            case.source_options.add("inherited", replace(row, source=source.id, year=0))


def _earlier_version(case: Case, path: Path, name: str) -> Source | None:
    """Return the last version of this file in the same attached folder.

    A file that was attached alone does not count, or a search of its folder would miss it.
    """
    same_file = case.sources.where("path = ?", [path_text(path)], order="number DESC")
    return next((each for each in same_file if PurePosixPath(each.name).parent == PurePosixPath(name).parent), None)


def unused_name(case: Case, name: str) -> str:
    """Return a name that no source has yet. A second `auth.log` becomes `auth-2.log`."""
    wanted, candidate, number = PurePosixPath(name), name, 1
    while case.sources.count("name = ?", [candidate]):
        number += 1
        candidate = str(wanted.with_stem(f"{wanted.stem}-{number}"))
    return candidate
