"""Open a connection on which the indexes are tables, and which can reach no other file. This runs in a worker."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from casework.logs.events import COLUMNS
from casework.logs.index.connection import Connection, connect, literal
from casework.logs.index.event_table import EventTable, LogTables
from casework.records.logs import quoted

# What `event_rows` has besides the columns of `events`. `file` is the position of the row's file in the table, from 0.
# `text` is the summary and the values of the fields in lower case, for searching.
_EXTRA_COLUMNS = {"file": "INTEGER", "number": "BIGINT", "record": "BIGINT", "table": "VARCHAR", "text": "VARCHAR"}


@contextmanager
def open_tables(
    work: Path,
    events: EventTable | None,
    logs: Mapping[str, LogTables],
    *,
    one_thread: bool = False,
    settings: str = "",
) -> Iterator[Connection]:
    """Yield a read-only connection with the views `events` and `event_rows`, and with a view for each of `logs`.

    `work` is a working folder inside the folder of indexes. With `one_thread`, DuckDB does not read ahead of a slow
    fetch, which can take all of its memory, and rows come in the same order each time. `settings` is SQL that changes
    more of DuckDB's settings before they are locked.
    """
    # DuckDB takes a path for a pattern, and a case's folder may have a bracket in its name.
    with chdir(work.parent), connect(work) as connection:
        if one_thread:
            connection.execute("SET threads = 1")
        paths = create_event_views(connection, events) if events else []
        for name, log in logs.items():
            paths += _create_log_views(connection, name, log, with_tables=name == "log")
        connection.execute(f"SET allowed_paths = {listed(paths)}")
        connection.execute(f"{settings}; SET enable_external_access = false; SET lock_configuration = true")
        yield connection


def stored_rows(events: EventTable, merged_part: str) -> str:
    """Return a SELECT of the stored rows, which have no `duplicate_of` yet. Its paths start at the table's root."""
    unmerged = [number for number, file in enumerate(events.files) if file.parts and number not in events.merged]
    selects = [rows_of(events, unmerged)] if unmerged else []
    selects += [f"FROM read_parquet({literal(merged_part)})"] if events.merged else []
    return f"SELECT * REPLACE (fields::JSON AS fields) FROM ({' UNION ALL '.join(selects)})"


def rows_of(events: EventTable, numbers: Sequence[int]) -> str:
    """Return a SELECT of the parts of the files at these positions, with each row's position as `file`."""
    owners, parts = zip(*((number, part) for number in numbers for part in events.files[number].parts), strict=True)
    return f"SELECT *, {list(owners)}[file_index::INTEGER + 1] AS file FROM read_parquet({listed(parts)})"


def create_event_views(connection: Connection, events: EventTable) -> list[str]:
    """Create the views `event_rows` and `events`, and return the paths of the files that they read."""
    stored = stored_rows(events, events.merged_part)
    if not events.parts:
        nulls = ", ".join(f"NULL::{kind} AS {quoted(name)}" for name, kind in (COLUMNS | _EXTRA_COLUMNS).items())
        rows = f"SELECT {nulls} WHERE false"
    elif events.duplicates:
        rows = f"FROM ({stored}) LEFT JOIN read_parquet({literal(events.duplicates)}) USING (ref)"
    else:
        rows = f"SELECT *, NULL::VARCHAR AS duplicate_of FROM ({stored})"
    connection.execute(f"CREATE VIEW event_rows AS {rows}")
    connection.execute(f"CREATE VIEW events AS SELECT {', '.join(map(quoted, COLUMNS))} FROM event_rows")
    # A browser numbers the rows by their own files' parts, also where those have been merged.
    return [*events.parts, events.merged_part, *filter(None, [events.duplicates])]


def _create_log_views(connection: Connection, name: str, log: LogTables, *, with_tables: bool) -> list[str]:
    paths = {table.name: f"{log.key}/{table.name}.parquet" for table in log.tables}
    selects = []
    for table, path in paths.items():
        selects.append(f"SELECT {f'{literal(table)} AS format, ' if len(paths) > 1 else ''}* FROM {literal(path)}")
        if with_tables:
            connection.execute(f"CREATE VIEW {quoted(table)} AS FROM {literal(path)}")
    connection.execute(f"CREATE OR REPLACE VIEW {quoted(name)} AS {' UNION ALL BY NAME '.join(selects)}")
    return list(paths.values())


def listed(paths: Sequence[str]) -> str:
    """Return some paths as a SQL list."""
    return f"[{', '.join(map(literal, paths))}]"
