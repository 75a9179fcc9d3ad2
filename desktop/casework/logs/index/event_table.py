"""The descriptions of indexes, which workers and the main process both use."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from casework.logs.dating import FileDates
from casework.logs.index.sources import SourceFile
from casework.logs.index.store import key_of
from casework.logs.index.surroundings import SourceSurroundings
from casework.logs.report import TableInfo
from casework.logs.years import InferredOptions
from casework.records.coverage import (
    CollectedPlace,
    Coverage,
    EventKind,
    FileCoverage,
    LoadNote,
    RecordCounts,
    SkippedFile,
)


class ReadingSettings(Struct, frozen=True):
    """What applies to every file: the analyst's own time zone and formats, and the key of the parser."""

    usual_zone: str
    formats_folder: Path
    parser_key: str


class IndexRequest(Struct, frozen=True):
    """A source to index. With `inferred`, only the files that it names by their refs are read, once more."""

    source: SourceFile
    settings: ReadingSettings
    inferred: Mapping[str, InferredOptions] = {}
    surroundings: SourceSurroundings = SourceSurroundings()

    @property
    def key(self) -> str:
        source, settings = self.source, self.settings
        identity = (source.id, source.name, source.sha256, source.modified, source.origin, self.surroundings.identity)
        return key_of(
            identity, source.options, source.overrides, self.inferred, settings.usual_zone, settings.parser_key
        )


class IndexedFile(Struct, frozen=True, omit_defaults=True):
    """The events of one file, or the reason why it has none."""

    name: str
    ref: str
    # Whether the numbers in its refs are those of lines.
    by_line: bool = False
    # The Parquet files that hold its events, in order, as paths in the case's folder of indexes.
    parts: tuple[str, ...] = ()
    skipped: SkippedFile | None = None
    holds_secret: bool = False
    damaged: int = 0
    notes: tuple[LoadNote, ...] = ()
    ambiguity: str = ""
    dates: FileDates | None = None
    # The names of the records' own fields, for each of the tables that a `path` gives.
    field_names: Mapping[str, tuple[str, ...]] = {}
    # Where it was collected, if it is in a collection.
    collected: CollectedPlace | None = None
    is_bookkeeping: bool = False
    # The files that its reader was given with it: their names in an archive, or else the ids of their sources.
    siblings: tuple[str, ...] = ()
    # As in `FileCoverage`. These are not stored.
    source: str = ""
    incomplete: bool = False

    def covered(self, formats: tuple[RecordCounts, ...]) -> FileCoverage:
        """Return what a front end is told about it, with the counts of its records."""
        shared = {name: getattr(self, name) for name in FileCoverage.__struct_fields__ if name != "formats"}
        return FileCoverage(formats=formats, **shared)


class EventCounts(Struct, frozen=True):
    """What was counted over the files of an event table. It is stored with the list of their duplicates."""

    # For each file, in order.
    formats: tuple[tuple[RecordCounts, ...], ...]
    kinds: tuple[EventKind, ...]
    merged: frozenset[int] = frozenset()


class EventTable(Struct, frozen=True):
    """The events of some files, ready to be queried in a worker. See `views.open_tables`."""

    # The case's folder of indexes.
    root: Path
    # A hash of the files, their options and the parser. It names the index that holds the duplicates.
    key: str
    files: tuple[IndexedFile, ...]
    coverage: Coverage
    # The positions of the small files whose rows are also in `merged_part`, which queries read in their place.
    merged: frozenset[int] = frozenset()

    @property
    def merged_part(self) -> str:
        return f"{self.key}/merged.parquet"

    @property
    def parts(self) -> list[str]:
        return [part for file in self.files for part in file.parts]

    @property
    def duplicates(self) -> str | None:
        """Return the path of the list of duplicates, or None if there are none."""
        found = any(each.duplicates for file in self.coverage.files for each in file.formats)
        return f"{self.key}/duplicates.parquet" if found else None


class LogTables(Struct, frozen=True):
    """The documented tables of the files that a `path` names. Each is in the file `key`/NAME.parquet."""

    key: str
    tables: tuple[TableInfo, ...]
    notes: tuple[LoadNote, ...]
