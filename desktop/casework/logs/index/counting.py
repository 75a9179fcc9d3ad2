"""Find the duplicates among the events of some files, and count what each file holds. This runs in a worker."""

from contextlib import chdir
from pathlib import Path

from casework.logs.index.connection import Connection, connect, literal
from casework.logs.index.event_table import EventCounts, EventTable
from casework.logs.index.store import StoredIndex
from casework.logs.index.views import stored_rows
from casework.logs.mapping.definitions import load_formats
from casework.records.coverage import EventKind, RecordCounts
from casework.system.home import resource_text


def count_events(events: EventTable, formats_folder: Path, work: Path) -> None:
    """Store the table's duplicates and counts, as the index that its key names."""
    (built := work / "built").mkdir()
    with chdir(events.root), connect(work) as connection:
        connection.execute(f"CREATE VIEW stored AS {stored_rows(events)}")
        connection.execute(resource_text("logs/sql/duplicates.sql"))
        connection.execute(f"COPY duplicates TO {literal(f'{work.name}/built/duplicates.parquet')}")
        counts = _counts(connection, len(events.files), formats_folder)
    StoredIndex(events.root / events.key).write_once(built, counts)


def _counts(connection: Connection, files: int, formats_folder: Path) -> EventCounts:
    catalog, kinds = load_formats(formats_folder), []
    formats: list[list[RecordCounts]] = [[] for _ in range(files)]
    for row in connection.execute(resource_text("logs/sql/counts.sql")).fetchall():
        file, host, name, action, outcome, records, unparsed, untimed, duplicates, events, first, last = row
        if file is not None:
            title, understood = catalog[name].title, catalog[name].understood
            formats[file].append(
                RecordCounts(name, title, understood, records, unparsed, untimed, duplicates, first, last)
            )
        elif events:
            kinds.append(EventKind(host, name, action, outcome, events, first, last))
    return EventCounts(tuple(map(tuple, formats)), tuple(kinds))
