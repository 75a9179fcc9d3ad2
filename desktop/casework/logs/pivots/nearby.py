"""Find the events just before and after a record."""

from collections.abc import Generator

from msgspec.structs import replace

from casework.analysis.identities import HostNames
from casework.logs.browsing.filter_sql import FilterCompiler
from casework.logs.browsing.values import text_value
from casework.logs.index.connection import Connection
from casework.logs.index.event_table import EventTable
from casework.logs.pivots import rows
from casework.logs.pivots.report import NearbyEvents
from casework.records.browsing import EventCondition, EventFilter

_ANCHOR = {"time": "timestamp::VARCHAR", "file": "file", "number": "number", "host": "host", "source": "source"}


def nearby(
    ref: str, count: int, wanted: EventFilter, all_hosts: bool, table: EventTable, connection: Connection
) -> Generator[bytes, None, NearbyEvents]:
    """Yield a record between the events on each side of it. Raises `NotFoundError` or `UsageError`."""
    anchor, compiler = rows.record(connection, ref, _ANCHOR), FilterCompiler(connection, table)
    names = HostNames(compiler.known_hosts())
    host = anchor.get("host") or next(filter(names.knows, reversed(anchor["source"].split("/")[:-1])), None)
    if "time" not in anchor or not (all_hosts or host):
        scope, within = "in its file", f"file = {anchor['file']}"
    elif all_hosts or any(each.field == "host" for each in wanted.conditions):
        scope, within = "in all sources", "true"
    else:
        scope, within = "on its host", "true"
        wanted = replace(wanted, conditions=(*wanted.conditions, EventCondition("host", (host or "",))))
    if "time" in anchor:
        keys, place = rows.IN_TIME_ORDER, f"TIMESTAMP '{anchor['time']}', {anchor['file']}, {anchor['number']}"
        within += " AND timestamp IS NOT NULL"
    else:
        keys, place = "file, number", f"{anchor['file']}, {anchor['number']}"
    where, backwards = f"{compiler.where(wanted)} AND {within}", f"{keys.replace(',', ' DESC,')} DESC"
    before = rows.events(connection, f"{where} AND ({keys}) < ({place})", count + 1, backwards)
    after = rows.events(connection, f"{where} AND ({keys}) > ({place})", count + 1, keys)
    (itself,) = rows.events(connection, f"ref = {text_value(ref)}", 1)
    yield rows.lines([*reversed(before[:count]), itself | {"given": True}, *after[:count]])
    return NearbyEvents(scope, len(before[:count]), len(after[:count]), len(before) > count, len(after) > count)
