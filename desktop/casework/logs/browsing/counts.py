"""Count the values of a field, and suggest values that the analyst may be typing. This runs in a worker."""

import unicodedata

import numpy as np
from msgspec.structs import replace

from casework.analysis.identities import HostNames
from casework.logs.browsing.filter_sql import GROUPS, MARK_FIELDS, FilterCompiler
from casework.logs.browsing.selection import EventSelector
from casework.logs.browsing.stored_events import UNTIMED, StoredEvents, time_text
from casework.logs.browsing.values import PROGRAM_FIELDS, alike_sql, folded_value, shown_sql, text_value
from casework.logs.index.connection import Connection
from casework.records.browsing import EventFilter, ValueCount
from casework.records.detection import LEVELS
from casework.records.errors import UsageError

_SUGGESTIONS = 30
_LONGEST_SUGGESTION = 300
_INSTALLED = r"^(c:\\(program files|programdata\\microsoft\\windows defender)|/(opt|snap|usr)/)"
_OF_THE_SYSTEM = r"^(c:\\windows\\(system32|syswow64|winsxs|systemapps)\\|\\microsoft\\windows\\|/(usr/)?(s?bin|lib))"


class ValueCounter:
    """Counts records by value. Values that differ only in letter case are one value, as they are in a filter."""

    def __init__(
        self, connection: Connection, events: StoredEvents, compiler: FilterCompiler, selector: EventSelector
    ) -> None:
        self._connection, self._events, self._compiler, self._selector = connection, events, compiler, selector

    def counts(self, wanted: EventFilter, field: str, rarest_first: bool, limit: int) -> list[ValueCount]:
        """Return the commonest or rarest values among the records that pass a filter. Raises `UsageError`."""
        if (field := self._compiler.known_field(field)) in ("text", "anywhere"):
            raise UsageError("Choose a column or a field to count by.")
        if field in MARK_FIELDS:
            found = sorted(self._marks(wanted, field), key=lambda each: each.events, reverse=not rarest_first)
            return found[:limit]
        if field in PROGRAM_FIELDS:
            return self._programs(self._compiler.where(wanted), PROGRAM_FIELDS[field], rarest_first, limit)
        key = self._host_key() if field == "host" else "lower(nullif(value, ''))"
        sql = (
            "SELECT arg_max(value, n), sum(n) AS total, epoch_us(min(first)), epoch_us(max(last)) "
            f"FROM ({self._grouped(field, self._compiler.where(wanted))}) GROUP BY {key} "
            f"ORDER BY total {'ASC' if rarest_first else 'DESC'}, 1 LIMIT {max(limit, 0)}"
        )
        return [
            ValueCount(value or None, events, _time(first), _time(last))
            for value, events, first, last in self._connection.execute(sql).fetchall()
        ]

    def complete(self, field: str, typed: str) -> list[str]:
        """Return common values that hold a text, with those that begin with it first. Raises `UsageError`."""
        if (field := self._compiler.known_field(field)) in (*MARK_FIELDS, "text", "anywhere"):
            known = {"alert": LEVELS[::-1], "starred": ("true", "false")}.get(field)
            part = unicodedata.normalize("NFC", typed).casefold()
            return [each for each in known or sorted(self._compiler.marked.get(field, ())) if part in each.casefold()]
        part = folded_value(typed)
        where = " OR ".join(f"contains(lower({shown_sql(each)}), {part})" for each in GROUPS.get(field, (field,)))
        sql = (
            f"SELECT value FROM ({self._grouped(field, where)}) WHERE contains(lower(value), {part}) "
            f"AND strlen(value) BETWEEN 1 AND {_LONGEST_SUGGESTION} GROUP BY value "
            f"ORDER BY starts_with(lower(value), {part}) DESC, sum(n) DESC, value LIMIT {_SUGGESTIONS}"
        )
        return [value for (value,) in self._connection.execute(sql).fetchall()]

    def _programs(self, where: str, written: str, rarest_first: bool, limit: int) -> list[ValueCount]:
        """Return programs by their number of hosts. Among equals, the installed and the system's come last."""
        rows = (
            f"SELECT {written} AS program, host AS value, count(*) AS n, min(timestamp) AS first, "
            f"max(timestamp) AS last FROM {self._events.relation(where, with_memory=False)} WHERE {where} GROUP BY ALL"
        )
        on_hosts = (
            f"SELECT {alike_sql('program')} AS alike, coalesce(min(value), '') AS host, sum(n) AS n, "
            f"min(first) AS first, max(last) AS last FROM ({rows}) GROUP BY 1, {self._host_key()}"
        )
        places = ", ".join(f"regexp_matches(alike, '{each}')" for each in (_OF_THE_SYSTEM, _INSTALLED))
        order = f"count(*), {places}, 2" if rarest_first else "count(*) DESC, 2 DESC"
        sql = (
            "SELECT alike, sum(n), list(host ORDER BY host), epoch_us(min(first)), epoch_us(max(last)) "
            f"FROM ({on_hosts}) GROUP BY alike ORDER BY {order}, alike LIMIT {max(limit, 0)}"
        )
        return [
            ValueCount(value, events, _time(first), _time(last), tuple(hosts))
            for value, events, hosts, first, last in self._connection.execute(sql).fetchall()
        ]

    def _host_key(self) -> str:
        """Return the SQL that makes one value of the spellings of a host, as a filter does."""
        spellings = self._compiler.known_hosts()
        names = HostNames(spellings)
        pairs = ", ".join(f"{text_value(each)}: {text_value(names.name(each).casefold())}" for each in spellings)
        return f"MAP {{{pairs}}}[value]" if pairs else "value"

    def _grouped(self, field: str, where: str) -> str:
        """Return a SELECT of each `value`, with a number `n` of records and their `first` and `last` times."""
        columns = [shown_sql(each) for each in GROUPS.get(field, (field,))]
        values = f"list_distinct([{', '.join(columns)}])"
        value = f"unnest(list_resize({values}, greatest(len({values}), 1)))" if field in GROUPS else columns[0]
        rows = self._events.relation(where + value, with_memory=False)
        return (
            f"SELECT {value} AS value, count(*) AS n, min(timestamp) AS first, max(timestamp) AS last "
            f"FROM {rows} WHERE {where} GROUP BY {', '.join(columns)}"
        )

    def _marks(self, wanted: EventFilter, field: str) -> list[ValueCount]:
        ids = self._selector.selected(replace(wanted, unfolded=True)).ids
        ids = rest = ids[ids < self._events.records]
        groups: dict[str | None, np.ndarray] = {}
        for value, refs in self._compiler.marked.get(field, {}).items():
            marked = list(self._events.find(refs).values())
            groups[value], rest = ids[np.isin(ids, marked)], rest[~np.isin(rest, marked)]
        counts = []
        for name, rows in (groups | {None: rest}).items():
            times = (every := self._events.times[rows])[every != UNTIMED]
            first, last = map(time_text, times[[0, -1]]) if len(times) else (None, None)
            counts += [ValueCount(name, len(rows), first, last)] if len(rows) else []
        return counts


def _time(microseconds: int | None) -> str | None:
    return None if microseconds is None else time_text(microseconds)
