"""Where an export or a bundle may be written, and which existing file it may replace."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from casework.records.errors import FileError, UsageError
from casework.records.exports import ExistingFileError
from casework.reports.bundle.reading import verify_bundle
from casework.store.case import is_case
from casework.store.database import FILE_NAME, InspectedDatabase
from casework.store.ledger import Ledger
from casework.system.files import FileStamp, blocks, explain, make_private_folder, open_ordinary, stamp
from casework.system.home import Home
from casework.system.temporary import replacing_privately


class ExportTarget(Struct, frozen=True):
    """A path that an export of one case is to be written to. It can be sent to a worker process."""

    path: Path
    # From `staging_folder`.
    staging: Path
    home: Home
    case_folder: Path
    # Whether the analyst has agreed to replace a file that is not an earlier export.
    force: bool = False

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """Open a stream whose content becomes the file. Raises `ExistingFileError` if that would lose another."""
        try:
            checked = self._require_replaceable()
            with replacing_privately(self.path, self.staging) as stream:
                yield stream
                # Sealing can take minutes, in which another program may have written the file.
                if stamp(self.path) != checked:
                    self._require_replaceable()
        except OSError as error:
            raise FileError(f"Cannot write the export. {explain(error)}") from error

    def write_export(self, content: bytes) -> None:
        """Write an export and record its hash, so that a later one may replace it. A bundle needs no such record."""
        with self.writing() as stream:
            stream.write(content)
            self.remember(stream)

    def remember(self, stream: BinaryIO) -> tuple[int, str]:
        """Record the hash of what has been written, so that a later export may replace it. Return its size and hash."""
        record = self._record_of(stream)
        # Without the record, the only harm is that the next export to this file asks first.
        with suppress(OSError):
            make_private_folder(record.parent)
            record.touch()
        return stream.tell(), record.name.partition("-")[2]

    def _require_replaceable(self) -> FileStamp | None:
        found = stamp(self.path)
        if found and not self.force and not self._is_earlier_export():
            raise ExistingFileError(f"{self.path} exists, and Casework does not know it as an unchanged export.")
        return found

    def _is_earlier_export(self) -> bool:
        """Decide by the whole content. A user's own file can have the name, columns or wording of an export."""
        with suppress(FileError), open_ordinary(self.path) as stream:
            if stream.read(2) == b"PK" and (bundle := verify_bundle(self.path)).head:
                # It may be the only copy of another case. One whose ledger this case holds has nothing of its own.
                with closing(InspectedDatabase(self.case_folder / FILE_NAME)) as database:
                    return bundle.ok and Ledger(database).holds(bundle.head)
            size = stream.seek(0, os.SEEK_END)
            return any(self.home.exports.glob(f"{size}-*")) and self._record_of(stream).exists()
        return False

    def _record_of(self, stream: BinaryIO) -> Path:
        digest = hashlib.sha256()
        stream.seek(0)
        for block in blocks(stream):
            digest.update(block)
        return self.home.exports / f"{stream.tell()}-{digest.hexdigest()}"


def require_allowed(path: Path, home: Home, originals: list[str]) -> None:
    """Raise `UsageError` for a path that nothing may be saved to, even by force. `originals` are the sources' paths."""
    if any(map(is_case, path.parents)):
        raise UsageError(f"{path} is inside a case's own folder. Choose another place.")
    if any(map(path.is_relative_to, (home.heads, home.exports))) or any(
        _same(path, own) for own in (home.settings, home.servers)
    ):
        raise UsageError(f"{path} is one of Casework's own files. Choose another place.")
    if any(_same(path, Path(original)) for original in originals):
        raise UsageError(f"{path} is a source of this case. Choose another name.")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Give a file name.")


def _same(path: Path, other: Path) -> bool:
    """Compare the files themselves: where letter case does not matter, two different names can be one file."""
    with suppress(OSError):
        return path.samefile(other)
    return path == other
