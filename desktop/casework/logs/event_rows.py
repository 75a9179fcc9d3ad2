"""Fetch the events that incidents and process trees are built from."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from casework.analysis.identities import HostNames

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

# Stands for a missing time, which sorts last. Like the times of events, it has no zone.
NO_TIME = datetime.max  # noqa: DTZ901


class EventRow(Struct, frozen=True, gc=False):
    """The columns of one event that incidents are built from."""

    ref: str
    source: str
    format: str
    timestamp: datetime | None
    summary: str
    host: str | None
    user: str | None
    actor: str | None
    domain: str | None
    source_ip: str | None
    dest_ip: str | None
    dest_port: int | None
    process: str | None
    parent: str | None
    command: str | None
    action: str | None
    event_type: str | None
    target: str | None
    outcome: str | None
    repeats: int
    process_id: int | None
    parent_id: int | None
    process_guid: str | None
    parent_guid: str | None
    logon_id: str | None
    hashes: str | None


def event_rows(
    connection: "Connection", column: str, values: Iterable[object], condition: str = "true"
) -> list[EventRow]:
    """Return the events, without duplicates, that have one of these values in a column and meet a condition."""
    if not (wanted := list(set(values))):
        return []
    columns = ", ".join(f'"{name}"' for name in EventRow.__struct_fields__)
    kind = "BIGINT" if isinstance(wanted[0], int) else "VARCHAR"
    # One JSON text is passed much faster than a list of values.
    listed = f"""SELECT unnest(from_json($1, '["{kind}"]'))"""
    sql = f"SELECT {columns} FROM events WHERE {column} IN ({listed}) AND {condition} AND duplicate_of IS NULL"
    return [EventRow(*row) for row in connection.execute(sql, [msgspec.json.encode(wanted).decode()]).fetchall()]


def program_name(path: str | None) -> str:
    """Return the last part of a Windows or Unix path, in lower case."""
    return (path or "").replace("\\", "/").rpartition("/")[2].casefold()


def logger_of(event: EventRow, names: HostNames) -> str | None:
    """Return the host that logged an event. If it names none, a folder above its file may be named for one."""
    folders = (folder for folder in reversed(event.source.split("/")[:-1]) if names.knows(folder))
    return names.name(host) if (host := event.host or next(folders, None)) else None
