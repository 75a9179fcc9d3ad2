"""Read 7z archives. The library is slow to import, so import this module only when there is one to read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import py7zr
from msgspec import Struct
from py7zr.io import NullIO, Py7zIO, WriterFactory

# Each failure costs a pass over the list of files, so there is a limit on how often the rest is tried.
_MOST_FAILURES = 20


class SevenZipError(Exception):
    """A 7z archive, or a file in one, cannot be read. If it is not `locked`, it is damaged."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(type(cause).__name__)
        # Whether it is encrypted, or compressed by an unknown method.
        self.locked = isinstance(cause, py7zr.PasswordRequired | py7zr.UnsupportedCompressionMethodError)


class SevenZipEntry(Struct, frozen=True):
    """One file in a 7z archive."""

    name: str
    size: int
    modified: date | None


class SevenZipReader:
    """Lists and unpacks the files of an open archive. Folders and links are left out."""

    def __init__(self, archive: py7zr.SevenZipFile) -> None:
        self._archive = archive
        self._files = [each for each in archive.files if not (each.is_directory or each.is_symlink or each.is_socket)]
        self.entries = [SevenZipEntry(each.filename, each.uncompressed, _date_of(each)) for each in self._files]
        # The library refuses a name such as ../a, and confuses equal names, so it is given numbers in their place.
        for each in archive.files:
            each.file_properties()["filename"] = "other"
        for index, each in enumerate(self._files):
            each.file_properties()["filename"] = str(index)

    def unpack(self, take: Callable[[int, bytes], object]) -> dict[int, SevenZipError]:
        """Pass each block of each file to `take` with the file's index, and return why some files are not whole.

        A solid block is unpacked once. What `take` raises is passed on.
        """
        failures: dict[int, SevenZipError] = {}
        left = {index for index, entry in enumerate(self.entries) if entry.size}
        for attempt in range(1, _MOST_FAILURES + 1):
            writers = _Writers(take)
            try:
                self._archive.extract(targets=list(map(str, left)), factory=writers)
                break
            # On damaged data the library and its codecs raise errors of many types.
            except Exception as error:
                if writers.raised:
                    raise
                left -= set(writers.begun[:-1])
                if writers.begun and attempt < _MOST_FAILURES:
                    block = self._files[writers.begun[-1]].folder
                    lost = {index for index in left if self._files[index].folder is block}
                else:
                    lost = left
                failures |= dict.fromkeys(lost, SevenZipError(error))
                if not (left := left - lost):
                    break
                self._archive.reset()
        return failures


@contextmanager
def open_seven_zip(path: Path) -> Iterator[SevenZipReader]:
    """Open an archive. Raises `SevenZipError` if its list of files cannot be read."""
    # Given a stream and not a path, the library unpacks in order and starts no threads.
    with path.open("rb") as stream:
        try:
            reader = SevenZipReader(py7zr.SevenZipFile(stream))
        except Exception as error:
            raise SevenZipError(error) from error
        yield reader


def _date_of(file: py7zr.py7zr.ArchiveFile) -> date | None:
    with suppress(OverflowError, ValueError, OSError):
        return file.lastwritetime.as_datetime().date() if file.lastwritetime else None
    return None


class _Writers(WriterFactory, NullIO):
    """Takes the place of every file that the library writes. It writes one at a time."""

    def __init__(self, take: Callable[[int, bytes], object]) -> None:
        self._take = take
        self.begun: list[int] = []
        self.raised = False

    def create(self, filename: str) -> Py7zIO:
        self.begun.append(int(filename))
        return self

    def write(self, data: bytes | bytearray) -> int:
        self.raised = True
        self._take(self.begun[-1], bytes(data))
        self.raised = False
        return len(data)
