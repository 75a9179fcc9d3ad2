"""List or copy out the files inside an attached archive, by the names that the events give. This runs in a worker."""

import shutil
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casework.logs.archives import ArchiveUnpacker
from casework.logs.index.sources import ChangedSourceError, SourceFile, files_in, unchanged_path
from casework.logs.parser import LogFile
from casework.records.errors import FileError
from casework.system.paths import has_wildcard, matches_glob


class ArchiveMember(Struct, frozen=True):
    """A file inside an archive. Its name begins with that of the source."""

    name: str
    size: int = 0
    # Where its bytes are, if it was copied out.
    copy: Path | None = None
    # Why it could not be unpacked, or not all of it.
    problem: str = ""


def find_members(source: SourceFile, wanted: str, copy: bool, work: Path) -> Generator[ArchiveMember, None, None]:
    """Yield the files that a name, a folder or a glob stands for, and what could not be unpacked on the way to them.

    With `copy`, each is left in `work` exactly as the archive holds it. Without, archives among them are opened too.
    Raises `FileError` if the source is altered or passes a limit.
    """
    unpacker = _SeekingUnpacker(work, source, wanted, copy)
    # A linked file that has its hash need not be copied first.
    held = replace(source, preserved=True) if unchanged_path(source) else source
    try:
        with closing(files_in(held, unpacker, work)) as files:
            for number, file in enumerate(files):
                if file.member and unpacker.is_wanted(file.name):
                    kept = Path(shutil.copyfile(file.path, work / f"kept-{number}")) if copy else None
                    yield ArchiveMember(file.name, file.path.stat().st_size, kept)
    except ChangedSourceError as error:
        raise FileError(f"{source.name} is {str(error).removesuffix('.')}.") from error
    for name, reason in (unpacker.damaged | unpacker.skipped).items():
        if unpacker.is_wanted(name) or unpacker.is_on_the_way(name):
            yield ArchiveMember(name, problem=str(reason))


class _SeekingUnpacker(ArchiveUnpacker):
    """Opens only the archives that lead to the wanted files."""

    def __init__(self, work: Path, source: SourceFile, wanted: str, copy: bool) -> None:
        super().__init__(work, source.content.size, open_documents=copy)
        self._wanted, self._copy = wanted, copy
        self._is_glob = has_wildcard(wanted.removeprefix(source.name))
        # The files of which only the start could be unpacked.
        self.damaged: dict[str, str] = {}
        self._damage_seen = 0

    def is_wanted(self, name: str) -> bool:
        return f"{name}/".startswith(f"{self._wanted}/") or (self._is_glob and matches_glob(name, self._wanted))

    def is_on_the_way(self, name: str) -> bool:
        return self._wanted.startswith(f"{name}/")

    def members(self, log_file: LogFile, depth: int = 0) -> Iterator[LogFile]:
        if log_file.context.damaged > self._damage_seen:
            self.damaged[log_file.name], self._damage_seen = "damaged in part", log_file.context.damaged
        if self.is_on_the_way(log_file.name) or (self.is_wanted(log_file.name) and not self._copy):
            yield from super().members(log_file, depth)
        else:
            yield log_file
