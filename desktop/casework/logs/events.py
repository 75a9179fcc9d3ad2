"""The columns of the table `events`, which has one row for each record of every source."""

from collections import Counter
from collections.abc import Mapping, Sequence

from casework.logs.report import ColumnInfo, TableInfo
from casework.records.coverage import Coverage
from casework.system.home import resource_table

# In the order of the table, with their types.
COLUMNS = {
    "ref": "VARCHAR",
    "source": "VARCHAR",
    "format": "VARCHAR",
    "timestamp": "TIMESTAMP",
    "summary": "VARCHAR",
    "host": "VARCHAR",
    "user": "VARCHAR",
    "actor": "VARCHAR",
    "domain": "VARCHAR",
    "source_ip": "VARCHAR",
    "source_port": "INTEGER",
    "dest_ip": "VARCHAR",
    "dest_port": "INTEGER",
    "forwarded_for": "VARCHAR",
    "proxy_ip": "VARCHAR",
    "process": "VARCHAR",
    "parent": "VARCHAR",
    "command": "VARCHAR",
    "action": "VARCHAR",
    "event_type": "VARCHAR",
    "method": "VARCHAR",
    "target": "VARCHAR",
    "outcome": "VARCHAR",
    "reason": "VARCHAR",
    "repeats": "BIGINT",
    "process_id": "BIGINT",
    "parent_id": "BIGINT",
    "process_guid": "VARCHAR",
    "parent_guid": "VARCHAR",
    "logon_id": "VARCHAR",
    "hashes": "VARCHAR",
    "fields": "JSON",
    "duplicate_of": "VARCHAR",
    "parse_error": "VARCHAR",
    "raw": "VARCHAR",
}
_SET_BY_CODE = ("ref", "source", "format", "timestamp", "proxy_ip", "fields", "duplicate_of", "parse_error", "raw")
# The columns that a format file can fill.
FILLED_COLUMNS = tuple(name for name in COLUMNS if name not in _SET_BY_CODE)
OUTCOMES = ("success", "failure")


def actions() -> Mapping[str, Sequence[str]]:
    """Return each word that `action` can hold, with the singular and the plural noun for such events."""
    return resource_table("logs/actions.toml")


def events_info(coverage: Coverage) -> TableInfo:
    """Return the description of the table `events` that has this coverage."""
    unparsed = sum(each.unparsed for file in coverage.files for each in file.formats)
    columns = tuple(ColumnInfo(name, kind) for name, kind in COLUMNS.items())
    return TableInfo("events", "all sources", coverage.records, unparsed, coverage.first, coverage.last, columns)


def action_counts(coverage: Coverage) -> list[dict[str, object]]:
    """Return how many events there are of each action and outcome, the commonest first."""
    counts: Counter[tuple[str, str | None]] = Counter()
    for kind in coverage.kinds:
        if kind.action:
            counts[kind.action, kind.outcome] += kind.events
    return [
        {"action": action, "outcome": outcome, "events": count} for (action, outcome), count in counts.most_common()
    ]
