"""Unpack archives into a working folder, within limits. A name inside an archive is never used as a path."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from casework.logs.office import office_kind
from casework.logs.parser import LogFile
from casework.records.coverage import SkipReason
from casework.records.errors import FileError
from casework.records.formatting import byte_size, stamp_of, well_formed
from casework.system.compression import SEVEN_ZIP, STREAM_ERRORS, ZIP, decompressing_opener, is_tar
from casework.system.files import BLOCK

DEEPEST = 5
MOST_FILES = 10_000
MOST_BYTES = 50 * 10**9
# Logs shrink 10 to 50 times. Above the first limit, an archive may grow only by the second.
_ALWAYS_ALLOWED_BYTES = 500 * 10**6
_GREATEST_GROWTH = 250

_BROKEN = (EOFError, UnicodeDecodeError, zipfile.BadZipFile, tarfile.TarError)
_FINDER_NAME = re.compile(r"(?:^|/)(?:__MACOSX/|\._|\.DS_Store$)")


def is_archive(head: bytes) -> bool:
    """Return whether a file that begins with these bytes is one that `ArchiveUnpacker` opens."""
    return head.startswith((*ZIP, SEVEN_ZIP)) or is_tar(head) or decompressing_opener(head) is not None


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
        self.skipped: dict[str, SkipReason] = {}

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
                self._require_room(sum(entry.file_size for entry in archive.infolist()))
                return None if office_kind(archive) in self._kept_whole else self._from_zip(log_file)
        return self._from_tar(log_file) if is_tar(start) else None

    def _from_stream(self, log_file: LogFile, opener: Callable[..., Any]) -> Iterator[LogFile]:
        with opener(log_file.path) as stream:
            yield from self._extract(stream, log_file)

    def _from_zip(self, log_file: LogFile) -> Iterator[LogFile]:
        with zipfile.ZipFile(log_file.path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            self._count_files(len(entries), keep=False)
            for position, entry in enumerate(entries, 1):
                inner = _member_of(log_file, entry.filename, position)
                with suppress(ValueError):
                    inner = replace(inner, modified=date(*entry.date_time[:3]))
                try:
                    stream = archive.open(entry)
                except (RuntimeError, NotImplementedError):
                    self.skipped[inner.name] = SkipReason.ENCRYPTED
                    continue
                except _BROKEN:
                    self.skipped[inner.name] = SkipReason.DAMAGED_ARCHIVE
                    continue
                with stream:
                    yield from self._extract(stream, inner)

    def _from_tar(self, log_file: LogFile) -> Iterator[LogFile]:
        with tarfile.open(log_file.path, "r:") as archive:
            # The list comes first, so that an archive past a limit is refused before any of its files is parsed.
            entries: list[tarfile.TarInfo] = []
            try:
                for entry in filter(tarfile.TarInfo.isfile, archive):
                    entries.append(entry)
                    self._count_files(len(entries), keep=False)
            except _BROKEN:
                self.skipped[log_file.name] = SkipReason.DAMAGED_ARCHIVE
            self._require_room(sum(entry.size for entry in entries))
            for position, entry in enumerate(entries, 1):
                modified = date.fromisoformat(stamp_of(entry.mtime)[:10])
                inner = replace(_member_of(log_file, entry.name, position), modified=modified)
                yield from self._extract(archive.extractfile(entry), inner)

    def _from_seven_zip(self, log_file: LogFile) -> Iterator[LogFile]:
        """Yield the files of a 7z archive. All are unpacked first, since a solid archive is one stream."""
        from casework.system.seven_zip import SevenZipError, open_seven_zip

        def write(index: int, block: bytes) -> None:
            self._require_room(len(block))
            with paths[index].open("ab") as copy:
                self._written += copy.write(block)

        try:
            with open_seven_zip(log_file.path) as archive:
                self._count_files(len(archive.entries), keep=False)
                self._require_room(sum(entry.size for entry in archive.entries))
                paths = [next(self._paths) for _ in archive.entries]
                failures = archive.unpack(write)
        except SevenZipError as error:
            self.skipped[log_file.name] = SkipReason.ENCRYPTED if error.locked else SkipReason.DAMAGED_ARCHIVE
            return
        for index, (entry, path) in enumerate(zip(archive.entries, paths, strict=True)):
            inner = _member_of(log_file, entry.name, index + 1)
            if (failure := failures.get(index)) and not path.exists():
                self.skipped[inner.name] = SkipReason.ENCRYPTED if failure.locked else SkipReason.DAMAGED_ARCHIVE
                continue
            path.touch()
            log_file.context.damaged += bool(failure)
            yield replace(inner, path=path, modified=entry.modified or inner.modified)

    def _extract(self, stream: Any, log_file: LogFile) -> Iterator[LogFile]:
        """Copy a stream into the working folder, and yield the copy.

        If the stream is damaged, the part before the damage is kept. A log that was copied while it grew is still worth
        reading.
        """
        with (path := next(self._paths)).open("xb") as copy:
            while block := _next_block(stream):
                self._require_room(len(block))
                self._written += copy.write(block)
        if block is None and not path.stat().st_size:
            self.skipped[log_file.name] = SkipReason.DAMAGED_ARCHIVE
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


def _member_of(archive: LogFile, name: str, position: int) -> LogFile:
    return replace(archive, name=f"{archive.name}/{well_formed(name)}", member=(*archive.member, position))


def _is_finder_file(log_file: LogFile) -> bool:
    """Return whether this is a macOS metadata file.

    The name is not enough, since an intruder can give a script such a name.
    """
    return bool(_FINDER_NAME.search(log_file.name)) and log_file.head.startswith(b"\0")
