"""Find which actions and fields a case has, and in which of them some words occur. This runs in a worker."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_network

import msgspec

from casework.logs.browsing.filter_sql import FilterCompiler
from casework.logs.events import OUTCOMES
from casework.logs.index.connection import Connection
from casework.logs.index.event_table import EventTable
from casework.logs.measuring.request import conditions_of
from casework.records.browsing import OWN_FIELD, EventFilter
from casework.records.errors import UsageError
from casework.records.facts import ANY_ACTION, ActionValues, CaseValues, WordMatch
from casework.records.logs import quoted

_COLUMNS = (
    *("user", "actor", "host", "source_ip", "dest_ip", "dest_port", "process", "parent", "command", "target"),
    *("method", "event_type", "reason", "action", "source"),
)
_NAME_COLUMNS = ("user", "actor", "host", "process", "parent", "event_type", "method", "format")
_NOT_LOGS = ("text", "mail")
_SAMPLED_RECORDS = 500
# The row of the grouping set with no columns stands for all events.
_BY_ACTION = f"if(grouping(action) = 1, '{ANY_ACTION}', action)"


def case_values(words: Sequence[str], events: EventTable, connection: Connection) -> Generator[bytes, None, CaseValues]:
    """Yield what the case has as one line of JSON, and return it."""
    compiler, matches = FilterCompiler(connection, events), defaultdict[str, list[WordMatch]](list)
    for word in words:
        for action, match in _matches(connection, compiler, word):
            matches[action].append(match)
    samples = _samples(connection)
    filled = ", ".join(f"count({quoted(each)})" for each in _COLUMNS)
    rows = connection.execute(f"""
        SELECT {_BY_ACTION} AS name, sum(repeats) AS n, list(DISTINCT outcome), list(DISTINCT format), {filled}
        FROM event_rows WHERE duplicate_of IS NULL GROUP BY ROLLUP (action) ORDER BY n DESC, name""").fetchall()
    actions = tuple(
        ActionValues(
            action,
            count,
            tuple(each for each in OUTCOMES if each in outcomes),
            tuple(sorted(formats)),
            {name: held for name, held in zip(_COLUMNS, counts, strict=True) if held},
            tuple(samples[action]),
            tuple(name for name, is_number in samples[action].items() if is_number),
            tuple(matches[action]),
        )
        for action, count, outcomes, formats, *counts in rows
        if action and count
    )
    coverage = events.coverage
    logs = {file.source for file in coverage.files if any(each.format not in _NOT_LOGS for each in file.formats)}
    documents = (file.name for file in coverage.files if file.ref == file.source and file.source not in logs)
    found = CaseValues(coverage.first, coverage.last, tuple(documents), actions)
    yield msgspec.json.encode(found) + b"\n"
    return found


def _samples(connection: Connection) -> dict[str, dict[str, bool]]:
    """Return for each action the own fields of one record of each kind, and whether each held a number."""
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    sql = f"""
        SELECT action, arg_min(fields, (file, number)) FROM event_rows WHERE duplicate_of IS NULL
        GROUP BY action, format, event_type, outcome ORDER BY count(*) DESC, 1, 2 LIMIT {_SAMPLED_RECORDS}"""
    for action, fields in connection.execute(sql).fetchall():
        for name, value in json.loads(fields or "{}").items():
            for held in (found[action], found[ANY_ACTION]):
                held[OWN_FIELD + name] = held.get(OWN_FIELD + name) or bool(re.fullmatch(r"\d+(?:\.\d+)?", str(value)))
    return found


def _matches(connection: Connection, compiler: FilterCompiler, word: str) -> Iterator[tuple[str, WordMatch]]:
    """Yield each action with a way in which a word occurs in its events, the most exact way first."""
    tests = {}
    for field, value in _ways(connection, compiler, word):
        with suppress(UsageError):
            tests[field, value] = compiler.where(EventFilter(conditions=tuple(conditions_of(field, value))))
    if not tests:
        return
    counts = ", ".join(f"sum(repeats) FILTER ({each})" for each in tests.values())
    sql = f"SELECT {_BY_ACTION}, {counts} FROM event_rows GROUP BY ROLLUP (action)"
    for action, *found in connection.execute(sql).fetchall():
        yield from ((action, WordMatch(word, *way, count)) for way, count in zip(tests, found, strict=True) if count)


def _ways(connection: Connection, compiler: FilterCompiler, word: str) -> list[tuple[str, str]]:
    """Return the fields in which a word of this shape could be, each with the value to look for there."""
    if word.isdecimal():
        ways = [("event_type", word), ("dest_port", word)]
    elif _is_address(word):
        return [("source_ip", word), ("dest_ip", word), ("anywhere", word)]
    else:
        ways = [(field, word) for field in _NAME_COLUMNS]
        ways += [("process", f"{word}.exe"), ("parent", f"{word}.exe")]
        ways += [("source", word), ("target", f"*{word}*")] if set(word) & set("./\\") else []
    whole = compiler.where(EventFilter(conditions=tuple(conditions_of("anywhere", word))))
    records = connection.execute(f"SELECT fields FROM event_rows WHERE {whole} LIMIT {_SAMPLED_RECORDS}").fetchall()
    fields = (each for (record,) in records for each in json.loads(record or "{}").items())
    own = Counter(name for name, value in fields if str(value).casefold() == word.casefold())
    ways += [(OWN_FIELD + name, word) for name, _ in own.most_common(3)]
    return [*ways, ("anywhere", word), ("text", word)]


def _is_address(word: str) -> bool:
    try:
        return bool(ip_network(word, strict=False))
    except ValueError:
        return False
