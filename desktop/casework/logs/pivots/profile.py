"""Sum up the events of one account, host or address."""

from collections.abc import Generator, Iterator
from itertools import combinations, islice, starmap

from casework.analysis.identities import HostNames, account_of, may_be_one_account
from casework.logs.browsing.alert_levels import AlertMatch, open_matches
from casework.logs.browsing.filter_sql import GROUPS, FilterCompiler
from casework.logs.browsing.requests import TriageMatches
from casework.logs.browsing.stored_events import StoredEvents
from casework.logs.browsing.values import among, folded_value, shown_sql, text_value
from casework.logs.index.connection import Connection
from casework.logs.index.event_table import EventTable
from casework.logs.pivots import rows
from casework.logs.pivots.report import ProfileTotals
from casework.logs.pivots.rows import Row
from casework.records.browsing import EventCondition, EventFilter
from casework.records.detection import LEVELS

_MOST_ACTIONS, _MOST_ALERTS = 40, 30
# Of a longer list of values, the commonest and the rarest are given, since an intruder is seldom common.
_MOST_COMMON, _MOST_RARE = 6, 6
_RELATED = ("host", "user", "actor", "source_ip", "dest_ip", "process")
_PROGRAM = r"nullif(regexp_extract(process, '[^/\\]*$'), '')"
_MOST_NEAREST, _MOST_COMPARED, _MOST_MERGED = 5, 20_000, 2000


def profile(
    kind: str, name: str, span: EventFilter, triage: TriageMatches | None, table: EventTable, connection: Connection
) -> Generator[bytes, None, ProfileTotals]:
    """Yield the rows about an `account`, a `host` or an `address` within a span. Raises `UsageError`."""
    compiler, wanted = FilterCompiler(connection, table), EventFilter(conditions=(EventCondition(kind, (name,)),))
    (clause,), during = compiler.clauses(wanted), compiler.where(span)
    where = f"{clause.test} AND {during}"
    anywhere = compiler.where(EventFilter(conditions=(EventCondition("anywhere", (name,)),)))
    elsewhere = f"{anywhere} AND {clause.test} IS NOT TRUE AND {during}"
    events, mentions = (rows.count(connection, each) for each in (where, elsewhere))
    if not (events or mentions):
        yield rows.lines(
            _nearest(connection, kind, name, rows.count(connection, f"{clause.test} AND duplicate_of IS NULL"))
        )
        return ProfileTotals(0, 0, 0)
    values = {each: shown_sql(each) for each in ("outcome", "action", *_RELATED)} | {"process": _PROGRAM}
    values |= {
        each: _one_spelling(connection, each, f"({where}) OR ({elsewhere})") for each in ("host", "user", "actor")
    }
    alerts = _alerts(connection, table, triage, f"({where}) OR ({elsewhere})") if triage else []
    if events:
        first = rows.events(connection, where, 1)[0]
        last = rows.events(connection, where, 1, "timestamp DESC NULLS LAST, file DESC, number DESC")[0]
        spellings = {"spellings": clause.spellings} if clause.spellings else {}
        yield rows.lines([{"is": "total", "events": events, **spellings, "ref": first["ref"]}])
        yield rows.lines([{"is": "first"} | first, {"is": "last"} | last])
    yield rows.lines(alerts[:_MOST_ALERTS])
    if len(alerts) > _MOST_ALERTS:
        yield rows.lines([{"is": "not listed", "of": "alert", "groups": len(alerts) - _MOST_ALERTS}])
    yield rows.lines(_listed(connection, "action", {"action": "action", "outcome": "outcome"}, where, _MOST_ACTIONS))
    login = {each: values[each] for each in ("outcome", "user", "source_ip", "host")}
    yield rows.lines(_listed(connection, "login", login, f"{where} AND action = 'login'", _MOST_COMMON))
    for column in _RELATED:
        value = values[column]
        # An account's own name is no news, but the account that it acted on is.
        itself = (EventCondition(column, (name,), negated=True),) if column in GROUPS.get(kind, (kind,)) else ()
        others = f"{where} AND {value} IS NOT NULL AND {compiler.where(EventFilter(conditions=itself))}"
        yield rows.lines(_listed(connection, "related", {column: value}, others, _MOST_COMMON))
    keys = {each: values[each] for each in ("host", "action")}
    yield rows.lines(_listed(connection, "mention", keys, elsewhere, _MOST_COMMON) if mentions else [])
    return ProfileTotals(events, mentions, len(alerts))


def _nearest(connection: Connection, kind: str, name: str, outside: int) -> list[Row]:
    """Return a row with the names most like one that was not found, or with its events outside the span."""
    if outside:
        return [{"is": "outside the span", "events": outside}]
    columns = ", ".join(map(shown_sql, GROUPS.get(kind, (kind,))))
    known = f"SELECT DISTINCT unnest([{columns}]) AS name FROM event_rows"
    likeness = f"jaro_winkler_similarity(lower(left(name, 200)), {folded_value(name)})"
    sql = f"SELECT name FROM ({known}) WHERE name IS NOT NULL ORDER BY {likeness} DESC, name LIMIT {_MOST_NEAREST}"
    return [{"is": "other names that do occur", "names": [each for (each,) in connection.execute(sql).fetchall()]}]


def _one_spelling(connection: Connection, column: str, where: str) -> str:
    """Return the SQL for a host or an account with one spelling for each, so that its events form one group."""
    value = shown_sql(column)
    rest = f"WHERE {value} IS NOT NULL AND ({where}) GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MOST_COMPARED}"
    spellings = [row["name"] for row in rows.select(connection, {"name": value}, rest)]
    if column == "host":
        names = dict(zip(spellings, map(HostNames(spellings).name, spellings), strict=True))
    else:
        by_name: dict[str, list[str]] = {}
        for spelling in spellings:
            by_name.setdefault(account_of(spelling).name, []).append(spelling)
        # Where a name is in two domains, a spelling with no domain could be either.
        same = (
            each
            for each in by_name.values()
            if len(each) < 10 and all(starmap(may_be_one_account, combinations(each, 2)))
        )
        names = {spelling: each[0] for each in same for spelling in each}
    changed = islice(((old, new) for old, new in names.items() if old != new), _MOST_MERGED)
    pairs = ", ".join(f"{text_value(old)}: {text_value(new)}" for old, new in changed)
    return f"coalesce(MAP {{{pairs}}}[{value}], {value})" if pairs else value


def _listed(connection: Connection, role: str, keys: dict[str, str], where: str, most: int) -> Iterator[Row]:
    """Yield the commonest and the rarest groups, and a row that counts those between them."""
    common = rows.groups(connection, keys, where, most)
    if not common:
        return
    rare = rows.groups(connection, keys, where, _MOST_RARE, "sum(repeats)") if common[0]["groups"] > most else []
    rare = [each for each in reversed(rare) if each not in common]
    between = common[0]["groups"] - len(common) - len(rare)
    for number, group in enumerate(common + rare):
        if between and number == len(common):
            yield {"is": "not listed", "of": ", ".join(keys), "groups": between}
        yield {"is": role} | {name: value for name, value in group.items() if name != "groups"}
    if between and not rare:
        yield {"is": "not listed", "of": ", ".join(keys), "groups": between}


def _alerts(connection: Connection, table: EventTable, triage: TriageMatches, where: str) -> list[Row]:
    """Return a row for each rule that matched one of these events, the most serious first."""
    matches = open_matches(triage, StoredEvents(connection, table))
    by_rule: dict[str, tuple[AlertMatch, set[str]]] = {}
    for match in matches:
        by_rule.setdefault(match.rule_id, (match, set()))[1].update(match.records)
    matched = among("ref", {ref for match in matches for ref in match.records})
    columns = {"ref": "ref", "first": rows.to_second("timestamp")}
    own = rows.select(connection, columns, f"WHERE {matched} AND ({where}) ORDER BY {rows.IN_TIME_ORDER}")
    places, found = {row["ref"]: number for number, row in enumerate(own)}, []
    for match, refs in by_rule.values():
        if numbers := [places[ref] for ref in refs if ref in places]:
            rule = {"is": "alert", "level": match.level, "title": match.title, "author": match.author}
            found.append(rule | {"records": len(numbers)} | own[min(numbers)])
    return sorted(found, key=lambda row: (-LEVELS.index(row["level"]), row.get("first", "")))
