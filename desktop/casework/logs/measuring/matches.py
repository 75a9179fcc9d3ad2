"""Count, group and fetch the events that pass a filter. This runs in a worker."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from msgspec import Struct

from casework.analysis.identities import HostNames, account_of
from casework.logs.browsing.filter_sql import GROUPS, FilterCompiler
from casework.logs.browsing.values import field_sql, shown_sql
from casework.logs.index.connection import Connection
from casework.records.browsing import EventFilter
from casework.records.coverage import ARTEFACT_FORMATS

MOST_ROWS = 1000
# Two logs give slightly different times to one event.
_CLOCK_SPREAD = timedelta(seconds=30)
_PERIODS = {"day": "strftime(timestamp, '%Y-%m-%d')", "hour": "strftime(timestamp, '%Y-%m-%dT%H:00Z')"}
_SHOWN = ("ref", "timestamp", "host", "user", "source_ip", "dest_ip", "action", "outcome", "summary", "repeats")


class EventTotals(Struct, frozen=True):
    """How many events pass a filter, with their repeats, and where and when they are."""

    events: int
    records: int
    untimed: int
    first: datetime | None
    last: datetime | None
    outcomes: Counter[str | None]
    sources: Counter[str]
    # Whether two logs of one host have such events over the same time, and so may have logged the same ones.
    overlapping: bool
    # The first and the last time, without those of artefacts.
    logged: tuple[datetime, datetime] | None = None


class ValueGroup(Struct, frozen=True):
    """The events that have one value in a field."""

    value: str
    events: int
    first: datetime | None
    last: datetime | None
    # The earliest record.
    ref: str
    spellings: tuple[str, ...]


class ValueGroups(Struct, frozen=True):
    """The leading groups of a field, how many groups and spellings it has in all, and the events with no value."""

    leading: list[ValueGroup]
    count: int
    spellings: int
    missing: int


class MatchingEvents:
    """The events that pass one filter. Duplicates are left out."""

    def __init__(self, connection: Connection, compiler: FilterCompiler, wanted: EventFilter) -> None:
        self._connection, self._compiler, self.filter = connection, compiler, wanted
        self._rows = f"FROM event_rows WHERE {compiler.where(wanted)}"

    def under(self, wanted: EventFilter) -> "MatchingEvents":
        """Return the events of the same case that pass another filter."""
        return MatchingEvents(self._connection, self._compiler, wanted)

    def count(self, test: str = "true") -> int:
        """Return the number of events, or of those that also pass a test in SQL."""
        return int(self._fetch(f"SELECT coalesce(sum(repeats), 0) {self._rows} AND ({test})")[0][0])

    def missing(self, field: str) -> int:
        """Return the number of events that have no value in a field."""
        return self.count(" AND ".join(f"coalesce({_text(each)}, '') = ''" for each in GROUPS.get(field, (field,))))

    def duplicates(self) -> int:
        """Return the number of records that would pass, but are copies of others."""
        test = self._compiler.where(self.filter, with_duplicates=True)
        return int(self._fetch(f"SELECT count(duplicate_of) FROM event_rows WHERE {test}")[0][0])

    def totals(self) -> EventTotals:
        rows = self._fetch(
            "SELECT source, host, outcome, sum(repeats), count(*), "
            f"sum(if(timestamp IS NULL, repeats, 0)), format, min(timestamp), max(timestamp) {self._rows} GROUP BY ALL"
        )
        logged = [
            at for *_, name, first, last in rows if first and name not in ARTEFACT_FORMATS for at in (first, last)
        ]
        outcomes, sources = Counter[str | None](), Counter[str]()
        times: dict[tuple[str, str], list[datetime]] = {}
        hosts = HostNames(host for _, host, *_ in rows if host)
        for source, host, outcome, events, *_, first, last in sorted(rows, key=lambda row: row[0]):
            outcomes[outcome] += events
            sources[source] += events
            times.setdefault((hosts.name(host or ""), source), []).extend([first, last] if first else [])
        spans = sorted((host, min(each), max(each)) for (host, _), each in times.items() if each)
        return EventTotals(
            events=sources.total(),
            records=sum(row[4] for row in rows),
            untimed=sum(row[5] for row in rows),
            first=min((span[1] for span in spans), default=None),
            last=max((span[2] for span in spans), default=None),
            outcomes=outcomes,
            sources=sources,
            overlapping=any(a[0] and a[0] == b[0] and b[1] <= a[2] + _CLOCK_SPREAD for a, b in pairwise(spans)),
            logged=(min(logged), max(logged)) if logged else None,
        )

    def groups(self, field: str, *, by_time: bool = False) -> ValueGroups:
        """Return the commonest values of a field, or the earliest. Spellings of a value are one, as in a filter."""
        is_name = field == "host" or field == "account" or field in GROUPS["account"]
        # The domain that a record gives apart is that of its user.
        domain = 'if(value = "user", domain, NULL)' if field in ("user", "account") else "NULL"
        spelled = f"""
            SELECT value, {domain} AS domain, sum(repeats) AS n, min(timestamp) AS first, max(timestamp) AS last,
                arg_min(ref, (coalesce(timestamp, 'infinity'), file, number)) AS ref
            FROM (SELECT {_values(field)} AS value, * {self._rows}) WHERE value != '' GROUP BY ALL"""
        missing = self.missing(field)
        if is_name:
            rows = self._fetch(f"{spelled} ORDER BY first, value, domain")
            merged = _merged(rows, _host_key(rows) if field == "host" else _account_key(rows))
            merged = merged if by_time else sorted(merged, key=lambda each: -each.events)
            return ValueGroups(merged[:MOST_ROWS], len(merged), len({row[0] for row in rows}), missing)
        rows = self._fetch(f"""
            SELECT arg_max(value, (n, value)) AS shown, sum(n) AS total, min(first) AS earliest, max(last),
                arg_min(ref, coalesce(first, 'infinity')), list(value ORDER BY value),
                count(*) OVER (), sum(count(*)) OVER ()
            FROM ({spelled}) GROUP BY lower(value)
            ORDER BY {"" if by_time else "total DESC, "}earliest, shown LIMIT {MOST_ROWS}""")
        leading = [ValueGroup(row[0], row[1], row[2], row[3], row[4], tuple(row[5])) for row in rows]
        return ValueGroups(leading, rows[0][6], rows[0][7], missing) if rows else ValueGroups([], 0, 0, missing)

    def sum(self, field: str) -> tuple[Decimal | None, int]:
        """Return the sum of a field, and the number of events that have no number in it."""
        number = f"try_cast({field_sql(field)} AS DECIMAL(30, 6))"
        weight = "1" if field == "repeats" else "repeats"
        total, missing = self._fetch(
            f"SELECT sum(n * w), coalesce(sum(repeats) FILTER (n IS NULL), 0) "
            f"FROM (SELECT {number} AS n, {weight} AS w, repeats {self._rows})"
        )[0]
        return total, missing

    def records(self, field: str = "", *, latest_first: bool = False) -> list[dict[str, Any]]:
        """Return the first records in order of time, with their main columns and the value of a field."""
        names = list(dict.fromkeys([*_SHOWN, *GROUPS.get(field, [field] if field else [])]))
        columns = ", ".join(field_sql(each) if each in _SHOWN else _text(each) for each in names)
        order = ", ".join(each + " DESC" * latest_first for each in ("timestamp", "file", "number"))
        rows = self._fetch(f"SELECT {columns}, source {self._rows} ORDER BY {order} LIMIT {MOST_ROWS}")
        return [dict(zip([*names, "source"], row, strict=True)) for row in rows]

    def _fetch(self, sql: str) -> list[Any]:
        return self._connection.execute(sql).fetchall()


def _text(field: str) -> str:
    return _PERIODS.get(field) or shown_sql(field)


def _values(field: str) -> str:
    return f"unnest(list_distinct([{', '.join(map(_text, GROUPS[field]))}]))" if field in GROUPS else _text(field)


def _host_key(rows: Sequence[Any]) -> Callable[[str, str | None], Hashable]:
    names = HostNames(row[0] for row in rows)
    return lambda spelling, _: names.name(spelling).casefold()


def _account_key(rows: Sequence[Any]) -> Callable[[str, str | None], Hashable]:
    """Return the function that makes one key of an account's spellings. Accounts of different domains stay apart."""
    domains: dict[str, set[str]] = {}
    for account in (account_of(row[0], row[1]) for row in rows):
        domains.setdefault(account.name, set()).update([account.domain] if account.domain else [])

    def key(spelling: str, domain: str | None) -> Hashable:
        account = account_of(spelling, domain)
        return account if len(domains[account.name]) > 1 else account.name

    return key


def _merged(rows: Sequence[Any], key: Callable[[str, str | None], Hashable]) -> list[ValueGroup]:
    """Return one group for the rows that have the same key. The rows are in order of their first time."""
    grouped: dict[Hashable, list[Any]] = {}
    for row in rows:
        grouped.setdefault(key(row[0], row[1]), []).append(row)
    merged = []
    for same_key, same in grouped.items():
        spelling, domain, *_ = max(same, key=lambda row: row[2])
        needs_domain = domain and isinstance(same_key, tuple) and not set(spelling) & set("\\@")
        last = max(filter(None, (row[4] for row in same)), default=None)
        spellings = tuple(dict.fromkeys(row[0] for row in same))
        value = f"{domain}\\{spelling}" if needs_domain else spelling
        merged.append(ValueGroup(value, sum(row[2] for row in same), same[0][3], last, same[0][5], spellings))
    return merged
