"""Find the duplicates among the events of some files, and count what each file holds. This runs in a worker."""

from contextlib import chdir
from pathlib import Path

from msgspec.structs import replace

from casework.logs.index.connection import Connection, connect, literal
from casework.logs.index.event_table import EventCounts, EventTable
from casework.logs.index.store import StoredIndex
from casework.logs.index.views import listed, rows_of, stored_rows
from casework.logs.mapping.definitions import load_formats
from casework.records.coverage import EventKind, RecordCounts
from casework.system.home import resource_text

_SMALL_PART_BYTES = 100_000
_FEWEST_MERGED = 64
# DuckDB's work for each part of a scan grows with the number of its parts.
_FILES_IN_A_SCAN = 200


def count_events(events: EventTable, formats_folder: Path, work: Path) -> None:
    """Store the table's duplicates and counts, as the index that its key names."""
    (built := work / "built").mkdir()
    with chdir(events.root), connect(work) as connection:
        events, merged_part = replace(events, merged=_small_files(events)), f"{work.name}/built/merged.parquet"
        if events.merged:
            _merge(connection, events, work.name, merged_part)
        connection.execute(f"CREATE VIEW stored AS {stored_rows(events, merged_part)}")
        connection.execute(resource_text("logs/sql/duplicates.sql"))
        connection.execute(f"COPY duplicates TO {literal(f'{work.name}/built/duplicates.parquet')}")
        counts = _counts(connection, len(events.files), formats_folder)
    StoredIndex(events.root / events.key).write_once(built, replace(counts, merged=events.merged))


def _small_files(events: EventTable) -> frozenset[int]:
    """Return the positions of the files with few events, if there are many, as a collected host has.

    Opening a part takes a query longer than reading a small one.
    """
    sizes = (sum((events.root / part).stat().st_size for part in file.parts) for file in events.files)
    small = frozenset(number for number, size in enumerate(sizes) if 0 < size < _SMALL_PART_BYTES)
    return small if len(small) >= _FEWEST_MERGED else frozenset()


def _merge(connection: Connection, events: EventTable, folder: str, target: str) -> None:
    """Write the rows of the small files as one part, by way of temporary files in `folder`."""
    numbers, batches = sorted(events.merged), []
    for start in range(0, len(numbers), _FILES_IN_A_SCAN):
        batches.append(batch := f"{folder}/{start}.parquet")
        _write_part(connection, rows_of(events, numbers[start : start + _FILES_IN_A_SCAN]), batch)
    _write_part(connection, f"FROM read_parquet({listed(batches)})", target)


def _write_part(connection: Connection, rows: str, path: str) -> None:
    connection.execute(f"COPY ({rows}) TO {literal(path)} (COMPRESSION lz4_raw, ROW_GROUP_SIZE 20480)")


def _counts(connection: Connection, files: int, formats_folder: Path) -> EventCounts:
    catalog, kinds = load_formats(formats_folder), []
    formats: list[list[RecordCounts]] = [[] for _ in range(files)]
    for row in connection.execute(resource_text("logs/sql/counts.sql")).fetchall():
        file, host, name, action, outcome, records, unparsed, untimed, duplicates, events, first, last = row
        if file is not None:
            title, understood, optional = catalog[name].title, catalog[name].understood, catalog[name].time_is_optional
            formats[file].append(
                RecordCounts(name, title, understood, records, unparsed, untimed, duplicates, first, last, optional)
            )
        elif events:
            kinds.append(EventKind(host, name, action, outcome, events, first, last))
    return EventCounts(tuple(map(tuple, formats)), tuple(kinds))
