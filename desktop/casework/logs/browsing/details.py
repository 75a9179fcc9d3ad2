"""Describe one record, with its process tree and its logon. This runs in a worker."""

import json

import numpy as np

from casework.logs.browsing.related import RelatedEvents
from casework.logs.browsing.stored_events import StoredEvents
from casework.logs.browsing.values import shown_sql, text_value
from casework.logs.events import COLUMNS
from casework.logs.index.connection import Connection, literal
from casework.records.browsing import RecordDetails
from casework.records.errors import NotFoundError
from casework.records.formatting import shortened


def record_details(connection: Connection, events: StoredEvents, related: RelatedEvents, ref: str) -> RecordDetails:
    """Return what the index holds about a record. Raises `NotFoundError` if the case has no such record."""
    if (row := events.find([ref]).get(ref)) is None:
        raise NotFoundError(f"The events of this case have no record {shortened(ref, 60)}.")
    values = events.fetch(np.array([row], np.int32), [shown_sql(name) for name in COLUMNS])[0]
    columns = {name: value for name, value in zip(COLUMNS, values, strict=True) if value}
    own = json.loads(columns.pop("fields", "{}"))
    fields = {name: _shown(value) for name, value in own.items() if value is not None}
    titles = {each.format: each.title for file in events.table.coverage.files for each in file.formats}
    title = titles.get(columns.get("format", ""), "")
    return RecordDetails(columns, fields, title, *related.of(row), _copies(connection, events, columns))


def _shown(value: object) -> str:
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        return "\n".join(map(_shown, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _copies(connection: Connection, events: StoredEvents, columns: dict[str, str]) -> tuple[str, ...]:
    if not events.table.duplicates:
        return ()
    first = columns.get("duplicate_of", columns["ref"])
    sql = f"SELECT ref FROM read_parquet({literal(events.table.duplicates)}) WHERE duplicate_of = {text_value(first)}"
    later = sorted(ref for (ref,) in connection.execute(sql).fetchall())
    return tuple(each for each in (first, *later) if each != columns["ref"])
