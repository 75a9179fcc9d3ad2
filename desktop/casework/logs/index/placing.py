"""Give each file of a source its siblings, its original path and the facts of its host. This runs in a worker."""

import re
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casework.logs.archives import ArchiveListing, ArchiveUnpacker
from casework.logs.collections import facts
from casework.logs.collections.clues import clues_by_root
from casework.logs.collections.host import HostFacts
from casework.logs.collections.layouts import FilePlace, places_of
from casework.logs.collections.siblings import SUFFIXES, siblings_among
from casework.logs.index.event_table import IndexRequest
from casework.logs.index.sources import SourceFile, files_in
from casework.logs.index.store import StoredIndex, key_of
from casework.logs.parser import LogFile
from casework.records.errors import FileError

# The key of an index and the ref of a file, which name what a worker is reading.
Step = tuple[str, str]
# Gives the path of a file's content for a while, or None if it cannot be had.
_Opener = Callable[[], AbstractContextManager[Path | None]]

_ARCHIVE_ENDING = re.compile(r"(?i)(?:\.(?:zip|7z|tar|tgz|gz|bz2|xz|zst)){1,2}$")


class PlacedFile(Struct, frozen=True):
    """A file with its surroundings filled in."""

    file: LogFile
    # The full name of its collection's folder, without a last slash.
    root: str = ""
    is_bookkeeping: bool = False
    # The names of its siblings in an archive, or else the ids of the sources that they are.
    sibling_names: tuple[str, ...] = ()


class _FoundCollection(Struct, frozen=True):
    """The collection that a file is in, or that an archive around the file is in."""

    place: FilePlace
    # The full name of the file or archive that has that place.
    name: str
    root: str
    folder: str
    key: str
    clues: Callable[[], list[tuple[str, _Opener]]]


class _ArchiveSurvey(Struct, frozen=True):
    places: Mapping[str, FilePlace]
    clues: Mapping[str, list[tuple[str, str]]]
    siblings: Mapping[str, Mapping[str, str]]


class FilePlacer:
    """Places the files of one source, each while the unpacker is at it. The files in `crashes` are not read."""

    def __init__(
        self, request: IndexRequest, unpacker: ArchiveUnpacker, work: Path, crashes: Mapping[Step, str]
    ) -> None:
        self._request, self._unpacker, self._work, self._crashes = request, unpacker, work, crashes
        self._surveys: dict[ArchiveListing, _ArchiveSurvey] = {}
        self._facts: dict[str, HostFacts] = {}

    def find_facts(self) -> Iterator[Step]:
        """Find the facts of the current file's collection, and yield a step before each file that is parsed."""
        if (found := self._collection()) and found.key not in self._facts:
            known = yield from self._stored_facts(found.key, found.clues())
            host, collector = known.host or _folder_name(found.folder), found.place.collector
            self._facts[found.key] = replace(known, collector=collector, host=host, is_named=host == known.host)

    def placed(self, log_file: LogFile, cleanup: ExitStack) -> PlacedFile:
        """Return the current file with its surroundings. Its siblings last until `cleanup` is closed."""
        placed = PlacedFile(log_file)
        if found := self._collection():
            deque(self.find_facts(), maxlen=0)
            own = found.place.original_path
            file = replace(
                log_file,
                original_path=own and own + log_file.name.removeprefix(found.name),
                collection=self._facts[found.key],
            )
            placed = PlacedFile(file, found.root.rstrip("/"), found.place.is_bookkeeping)
        if self._unpacker.within:
            listing, name = self._unpacker.within[-1]
            inner = self._survey(listing).siblings.get(name, {})
            siblings = {suffix: (f"{listing.name}/{each}", listing.opened(each)) for suffix, each in inner.items()}
        else:
            outer = self._request.surroundings.siblings
            siblings = {suffix: (source.id, self._opened(source)) for suffix, source in outer.items()}
        paths = {suffix: path for suffix, (_, each) in siblings.items() if (path := cleanup.enter_context(each))}
        names = tuple(siblings[suffix][0] for suffix in paths if suffix in SUFFIXES)
        return replace(placed, file=replace(placed.file, siblings=paths), sibling_names=names)

    def _collection(self) -> _FoundCollection | None:
        around, source, found = self._request.surroundings, self._request.source, None
        if (place := around.place) and (attached := around.collection):
            clues = partial(_openers, self._opened, attached.clues)
            found = _FoundCollection(place, source.name, place.root, attached.folder, attached.key, clues)
        for listing, name in self._unpacker.within:
            survey = self._survey(listing)
            # An archive of /etc that lies on a host is that host's backup. A collector's output is another collection.
            if (place := survey.places.get(name)) and (place.collector or not found):
                root, clues = (
                    f"{listing.name}/{place.root}",
                    partial(_openers, listing.opened, survey.clues[place.root]),
                )
                found = _FoundCollection(
                    place, f"{listing.name}/{name}", root, root, key_of(source.sha256, root), clues
                )
        return found

    def _survey(self, listing: ArchiveListing) -> _ArchiveSurvey:
        if listing not in self._surveys:
            places = places_of(listing.names)
            self._surveys[listing] = _ArchiveSurvey(places, clues_by_root(places), siblings_among(listing.names))
        return self._surveys[listing]

    def _stored_facts(self, key: str, clues: Sequence[tuple[str, _Opener]]) -> Generator[Step, None, HostFacts]:
        """Return the facts of a collection. They are kept, since each file of a folder is a source of its own."""
        index = StoredIndex(self._work.parent / (key := key_of(key, self._request.settings.parser_key)))
        if (known := index.read(HostFacts)) is not None:
            return known
        known, naming = HostFacts(), set[str]()
        for number, (kind, opener) in enumerate(clues):
            if facts.is_needed(kind, naming) and (step := (key, str(number))) not in self._crashes:
                yield step
                with opener() as path:
                    found = facts.facts_in(kind, path) if path else HostFacts()
                known, naming = facts.combined(known, found, kind), naming | ({kind} if found.host else set())
        # The index's lock may be the one that this worker holds for its source. Another worker stores the same facts.
        with suppress(OSError):
            index.write(Path(tempfile.mkdtemp(dir=self._work)), known)
        return known

    @contextmanager
    def _opened(self, source: SourceFile) -> Iterator[Path | None]:
        """Yield the content of another source, or None if it is altered or is an archive of several files."""
        with tempfile.TemporaryDirectory(dir=self._work) as name:
            unpacker = ArchiveUnpacker(folder := Path(name), source.content.size)
            with closing(files_in(source, unpacker, folder)) as files:
                try:
                    found = next(files, None)
                except FileError:
                    found = None
                yield found.path if found and not found.member else None


def _openers(
    opened: Callable[[Any], AbstractContextManager[Path | None]], clues: Sequence[tuple[str, Any]]
) -> list[tuple[str, _Opener]]:
    return [(kind, partial(opened, file)) for kind, file in clues]


def _folder_name(folder: str) -> str:
    """Return the name of a collection's folder or archive, which stands for a host whose own name is not known."""
    return _ARCHIVE_ENDING.sub("", next((each for each in reversed(folder.split("/")) if each.strip(".")), ""))
