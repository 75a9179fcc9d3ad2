"""Unpack archives into a working folder, within limits. A name inside an archive is never used as a path."""

import io
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casework.logs.office import office_kind
from casework.logs.parser import LoadContext, LogFile
from casework.logs.unread_files import START, image_advice
from casework.records.coverage import SkipReason
from casework.records.errors import FileError
from casework.records.formatting import byte_size, well_formed
from casework.records.logs import ParseOptions
from casework.system.compression import SEVEN_ZIP, STREAM_ERRORS, ZIP, decompressing_opener, is_tar
from casework.system.files import BLOCK
from casework.system.held_files import is_blocked, remove_leftover

DEEPEST = 5
MOST_FILES = 50_000
MOST_BYTES = 50 * 10**9
# Logs shrink 10 to 50 times. Above the first limit, an archive may grow only by the second.
_ALWAYS_ALLOWED_BYTES = 500 * 10**6
_GREATEST_GROWTH = 250

_BROKEN = (EOFError, UnicodeDecodeError, zipfile.BadZipFile, tarfile.TarError)
_FINDER_NAME = re.compile(r"(?:^|/)(?:__MACOSX/|\._|\.DS_Store$)")
# Collectors leave an entry's date unset, which comes out as 1970, 1980, or some decades from now.
_EARLIEST_YEAR = 1990
_BLOCKED = "a file that an antivirus or other program removed or blocked when it was unpacked"
_PROTECTED = (
    "an encrypted Velociraptor collection. Unpack it with its password, or with `velociraptor unzip` and the "
    "server's configuration, and attach what it holds"
)


def is_archive(head: bytes) -> bool:
    """Return whether a file that begins with these bytes is one that `ArchiveUnpacker` opens."""
    return head.startswith((*ZIP, SEVEN_ZIP)) or is_tar(head) or decompressing_opener(head) is not None


class _ArchiveEntry(Struct, frozen=True):
    name: str
    size: int
    modified: date | None
    # Returns a stream of its content, or why there is none.
    open: Callable[[], Any]
    is_damaged: bool = False


class ArchiveListing:
    """The files of an archive that is being unpacked, of which any can be read out of turn."""

    def __init__(
        self, name: str, entries: Sequence[_ArchiveEntry], copies: Callable[[_ArchiveEntry], Iterator[LogFile]]
    ) -> None:
        self.name, self._copies = name, copies
        self._entries = {entry.name: entry for entry in entries}
        self.names = self._entries.keys()

    @contextmanager
    def opened(self, name: str) -> Iterator[Path | None]:
        """Yield the path of a copy of a file, or None if it cannot be unpacked. The copy is deleted afterwards."""
        path = next((each.path for each in self._copies(self._entries[name])), None)
        try:
            yield path
        finally:
            if path:
                remove_leftover(path)


class ArchiveUnpacker:
    """Unpacks the archives of one load, with limits on their depth, total size and number of files.

    An Office file is a ZIP archive too. A workbook is never unpacked, and another document only with `open_documents`.
    """

    def __init__(self, folder: Path, packed_bytes: int, *, open_documents: bool = False) -> None:
        self._kept_whole = ("workbook",) if open_documents else ("workbook", "document")
        self._paths = (folder / f"member-{number}" for number in count())
        self._limit = min(MOST_BYTES, max(_ALWAYS_ALLOWED_BYTES, _GREATEST_GROWTH * packed_bytes))
        self._written = 0
        self._files = 0
        # Why a file was not unpacked: a `SkipReason`, or else a message.
        self.skipped: dict[str, str] = {}
        # Each archive around the file that was yielded last, from the outermost, with the name of its entry.
        self.within: list[tuple[ArchiveListing, str]] = []

    def members(self, log_file: LogFile, depth: int = 0) -> Iterator[LogFile]:
        """Yield the file itself, or every file inside it if it is an archive.

        A file that cannot be unpacked is listed in `skipped`. Raises `FileError` if a limit is passed.
        """
        if _is_finder_file(log_file):
            return
        try:
            if (inner := self._inside(log_file)) is None:
                self._count_files(1)
                yield log_file
                return
            if depth == DEEPEST:
                raise FileError(f"The archives are nested more than the limit of {DEEPEST} deep.")
            for each in inner:
                yield from self.members(each, depth + 1)
        except _BROKEN:
            self.skipped[log_file.name] = SkipReason.DAMAGED_ARCHIVE

    def _inside(self, log_file: LogFile) -> Iterator[LogFile] | None:
        with log_file.path.open("rb") as stream:
            start = stream.read(262)
        if opener := decompressing_opener(start):
            return self._from_stream(log_file, opener)
        if start.startswith(SEVEN_ZIP):
            return self._from_seven_zip(log_file)
        if start.startswith(ZIP):
            with zipfile.ZipFile(log_file.path) as archive:
                if office_kind(archive) not in self._kept_whole:
                    return self._from_zip(log_file)
                self._require_room(sum(entry.file_size for entry in archive.infolist()))
                return None
        return self._from_tar(log_file) if is_tar(start) else None

    def _from_stream(self, log_file: LogFile, opener: Callable[..., Any]) -> Iterator[LogFile]:
        with opener(log_file.path) as stream:
            yield from self._extract(stream, log_file)

    def _from_zip(self, log_file: LogFile) -> Iterator[LogFile]:
        def opened(entry: zipfile.ZipInfo) -> Any:
            try:
                return archive.open(entry)
            except (RuntimeError, NotImplementedError):
                return _PROTECTED if entry.filename == "data.zip" else SkipReason.ENCRYPTED
            except _BROKEN:
                return SkipReason.DAMAGED_ARCHIVE

        with zipfile.ZipFile(log_file.path) as archive:
            entries = [
                _ArchiveEntry(well_formed(each.filename), each.file_size, _zip_day(each), partial(opened, each))
                for each in archive.infolist()
                if not each.is_dir()
            ]
            yield from self._from_entries(log_file, entries)

    def _from_tar(self, log_file: LogFile) -> Iterator[LogFile]:
        with tarfile.open(log_file.path, "r:") as archive:
            entries, links = [], []
            try:
                for each in archive:
                    name = well_formed(each.name)
                    if each.isfile():
                        entries.append(
                            _ArchiveEntry(name, each.size, _tar_day(each), partial(archive.extractfile, each))
                        )
                        self._count_files(len(entries), keep=False)
                    elif each.issym() and name.endswith("etc/localtime"):
                        # The target of this link names the host's time zone.
                        links.append(
                            _ArchiveEntry(name, 0, None, partial(io.BytesIO, well_formed(each.linkname).encode()))
                        )
            except _BROKEN:
                self.skipped[log_file.name] = SkipReason.DAMAGED_ARCHIVE
            yield from self._from_entries(log_file, entries, links)

    def _from_seven_zip(self, log_file: LogFile) -> Iterator[LogFile]:
        """Yield the files of a 7z archive. All are unpacked first, since a solid archive is one stream."""
        from casework.system.seven_zip import SevenZipError, open_seven_zip

        def write(index: int, block: bytes) -> None:
            self._require_room(len(block))
            begun.add(index)
            with paths[index].open("ab") as copy:
                self._written += copy.write(block)

        def opened(index: int) -> Any:
            if index in begun:
                return _BLOCKED if is_blocked(paths[index]) else paths[index].open("rb")
            if failure := failures.get(index):
                return SkipReason.ENCRYPTED if failure.locked else SkipReason.DAMAGED_ARCHIVE
            return io.BytesIO()

        written, begun = self._written, set[int]()
        try:
            with open_seven_zip(log_file.path) as archive:
                self._count_files(len(archive.entries), keep=False)
                self._require_room(sum(entry.size for entry in archive.entries))
                paths = [next(self._paths) for _ in archive.entries]
                failures = archive.unpack(write)
        except SevenZipError as error:
            self.skipped[log_file.name] = SkipReason.ENCRYPTED if error.locked else SkipReason.DAMAGED_ARCHIVE
            return
        # Each file is counted again as it is copied.
        self._written = written
        entries = [
            _ArchiveEntry(well_formed(each.name), each.size, each.modified, partial(opened, index), index in failures)
            for index, each in enumerate(archive.entries)
        ]
        yield from self._from_entries(log_file, entries)
        for path in paths:
            remove_leftover(path)

    def _from_entries(
        self, archive: LogFile, entries: Sequence[_ArchiveEntry], unlisted: Sequence[_ArchiveEntry] = ()
    ) -> Iterator[LogFile]:
        """Yield a copy of each entry. An archive past a limit is refused before any of its files is parsed."""
        self._count_files(len(entries), keep=False)
        if self._written + sum(entry.size for entry in entries) > self._limit:
            self._require_room(sum(entry.size for entry in entries if not _is_image(entry)))
        listing = ArchiveListing(archive.name, [*entries, *unlisted], self._copies_out_of_turn)
        for position, entry in enumerate(entries, 1):
            inner = replace(archive, name=f"{archive.name}/{entry.name}", member=(*archive.member, position))
            if entry.modified and _EARLIEST_YEAR <= entry.modified.year <= archive.modified.year + 1:
                inner = replace(inner, modified=entry.modified)
            if isinstance(stream := entry.open(), str):
                self.skipped[inner.name] = stream
                continue
            archive.context.damaged += entry.is_damaged
            self.within.append((listing, entry.name))
            try:
                with stream:
                    yield from self._extract(stream, inner)
            finally:
                self.within.pop()

    def _copies_out_of_turn(self, entry: _ArchiveEntry) -> Iterator[LogFile]:
        """Yield a decompressed copy of an entry, if it can be had. Its damage is reported in its own turn."""
        other = ArchiveUnpacker(Path(), 0)
        other._paths, other._limit, other._written = self._paths, self._limit, self._written
        if isinstance(stream := entry.open(), str):
            return
        with stream:
            copies = list(other._extract(stream, LogFile(entry.name, Path(), date.max, LoadContext(ParseOptions()))))
        for copy in copies:
            if opener := decompressing_opener(copy.head):
                plain = list(other._from_stream(copy, opener))
                remove_leftover(copy.path)
                yield from plain
            else:
                yield copy

    def _extract(self, stream: Any, log_file: LogFile) -> Iterator[LogFile]:
        """Copy a stream into the working folder, and yield the copy. An image of a disk or of memory is left out.

        If the stream is damaged, the part before the damage is kept. A log that was copied while it grew is still worth
        reading.
        """
        if (block := _next_block(stream)) is None or (advice := image_advice(log_file.name, block)):
            self.skipped[log_file.name] = SkipReason.DAMAGED_ARCHIVE if block is None else str(advice)
            return
        with (path := next(self._paths)).open("xb") as copy:
            while block:
                self._require_room(len(block))
                self._written += copy.write(block)
                block = _next_block(stream)
        if is_blocked(path):
            self.skipped[log_file.name] = _BLOCKED
            return
        log_file.context.damaged += block is None
        yield replace(log_file, path=path)

    def _require_room(self, size: int) -> None:
        if self._written + size > self._limit:
            raise FileError(
                f"The archive unpacks to more than {byte_size(self._limit)}, the limit for one of its size. "
                "If you trust it, unpack it yourself and attach the folder."
            )

    def _count_files(self, number: int, *, keep: bool = True) -> None:
        if self._files + number > MOST_FILES:
            raise FileError(f"There are more than the limit of {MOST_FILES:,} files in it. Choose a part of them.")
        self._files += number if keep else 0


def _next_block(stream: Any) -> bytes | None:
    """Return the next bytes of a stream, which are empty at its end, or None if it is damaged."""
    try:
        block: bytes = stream.read1(BLOCK)
    except (*STREAM_ERRORS, *_BROKEN):
        return None
    return block


def _is_image(entry: _ArchiveEntry) -> bool:
    if entry.size < START or isinstance(stream := entry.open(), str):
        return False
    with stream:
        return bool(image_advice(entry.name, _next_block(stream) or b""))


def _zip_day(entry: zipfile.ZipInfo) -> date | None:
    with suppress(ValueError):
        return date(*entry.date_time[:3])
    return None


def _tar_day(entry: tarfile.TarInfo) -> date | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(entry.mtime, UTC).date()
    return None


def _is_finder_file(log_file: LogFile) -> bool:
    """Return whether this is a macOS metadata file.

    The name is not enough, since an intruder can give a script such a name.
    """
    return bool(_FINDER_NAME.search(log_file.name)) and log_file.head.startswith(b"\0")
