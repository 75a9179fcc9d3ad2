"""Find the records behind numbered lines of a file, and behind the rows of a query. This runs in a worker."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from casework.logs.identities import ANY_OF
from casework.logs.index.connection import Connection, literal
from casework.logs.index.event_table import EventTable, LogTables
from casework.logs.index.views import open_tables
from casework.logs.query import only_select, parse_tree
from casework.records.errors import ToolError
from casework.records.logs import quoted

Row = Mapping[str, Any]
# How many records are listed, and how many rows without a record's number are traced.
_MOST, _MOST_ROWS = 10_000, 500
# Each text is one search of its file. A shorter one could be the punctuation between two records.
_MOST_TEXTS, _SHORTEST_TEXT = 50, 20
_SHOWN_RECORD = re.compile(r"(?:\S{1,40} ){0,2}record=(\d{1,20}) ")


def refs_of_lines(lines: Sequence[tuple[str, int, str]], connection: Connection) -> Generator[list[str], None, None]:
    """Yield the refs of the records that hold some lines, each given as its file's ref, its number and its text.

    A record counts only if it has that text there, since a search and a parser need not count lines alike.
    """
    query = f"""
        SELECT ref, raw, wanted.file, line, line - number FROM (
            SELECT split_part(each, ':', 1) AS file, split_part(each, ':', 2)::BIGINT AS line FROM {ANY_OF} AS t(each)
        ) AS wanted ASOF JOIN (
            SELECT ref, raw, number, split_part(ref, ':', 1) AS file FROM event_rows
            WHERE split_part(ref, ':', 1) IN {ANY_OF}
        ) AS held ON wanted.file = held.file AND line >= number ORDER BY wanted.file, line"""
    texts = {(file, number): text.strip() for file, number, text in lines}
    given = [" ".join(f"{file}:{number}" for file, number in texts), " ".join({file for file, _ in texts})]
    found = []
    for ref, raw, file, line, offset in connection.execute(query, given).fetchall():
        held = "".join((raw or "").split("\n")[offset : offset + 1]).strip()
        # A long line is cut short where it is shown.
        if held and texts[file, line] and held.startswith(texts[file, line]):
            found.append(ref)
    yield found


def refs_of_texts(lines: Sequence[tuple[str, int, str]], connection: Connection) -> Generator[list[str], None, None]:
    """Yield the refs behind lines of files whose records are not numbered by line, given as for `refs_of_lines`.

    A search shows each record of a binary log as one line. Any other line counts if only one record has its text.
    """
    numbered = {f"{file}:{line}": int(own[1]) for file, line, text in lines if (own := _SHOWN_RECORD.match(text))}
    query = f"SELECT ref, record FROM event_rows WHERE ref IN {ANY_OF}"
    rows = connection.execute(query, [" ".join(numbered)]).fetchall()
    found = [ref for ref, record in rows if numbered[ref] == record]
    texts = dict.fromkeys((file, text.strip()) for file, line, text in lines if f"{file}:{line}" not in numbered)
    query = "SELECT ref FROM event_rows WHERE starts_with(ref, ?) AND contains(raw, ?) LIMIT 2"
    for file, text in texts if len(texts) <= _MOST_TEXTS else ():
        holders = connection.execute(query, [f"{file}:", text]).fetchall() if len(text) >= _SHORTEST_TEXT else []
        found += [holders[0][0]] if len(holders) == 1 else []
    yield found


def refs_of_rows(
    events: EventTable, logs: Mapping[str, LogTables], sql: str, rows: Sequence[Row], only: str, work: Path
) -> Generator[tuple[list[str], str], None, None]:
    """Yield the refs of the records that some rows of a query of one table came from, unless that cannot be told.

    `only` is a further condition on `events`. If there are too many refs, their condition is yielded in their place.
    """
    with open_tables(work, events, logs) as connection:
        try:
            if traced := _trace(connection, only_select(connection, sql), rows, is_log=bool(logs)):
                table, condition, picks = traced
                if logs:
                    refs = _log_refs(connection, events, table, condition)
                else:
                    condition += f" AND {only}" if only else ""
                    found = connection.execute(f"SELECT ref FROM events WHERE {condition} LIMIT {_MOST + 1}").fetchall()
                    refs = [ref for (ref,) in found]
                # Of several records with the same values, it cannot be told which one a LIMIT let through.
                if not picks or len(refs) <= len(rows):
                    yield (refs, "") if len(refs) <= _MOST else ([], "" if logs else condition)
        except (duckdb.Error, ToolError, RecursionError):
            return


def _log_refs(connection: Connection, events: EventTable, table: str, condition: str) -> list[str]:
    file, source = ("file AS source, ", "source, ") if len(events.files) > 1 else ("", "")
    # An own number, such as an EventRecordID, can occur twice in one file, so the text must agree too.
    query = f"""
        SELECT ref FROM event_rows SEMI JOIN (
            SELECT {file}record, raw FROM {table} WHERE {condition}
        ) AS chosen USING ({source}record, raw) ORDER BY file, number LIMIT {_MOST + 1}"""
    return [ref for (ref,) in connection.execute(query).fetchall()]


def _trace(connection: Connection, sql: str, rows: Sequence[Row], *, is_log: bool) -> tuple[str, str, bool] | None:
    """Return the table of a plain SELECT, and the condition that the records behind these rows of it meet.

    The third value says whether each row is one record that was picked from those that meet it.
    """
    tree = parse_tree(connection, sql)
    node = tree["statements"][0]["node"]
    source = node.get("from_table") or {}
    if source.get("type") != "BASE_TABLE" or node["cte_map"]["map"] or len(node["group_sets"]) > 1:
        return None
    if node.get("sample") or source.get("sample") or source.get("column_name_alias"):
        return None
    table = _sql_of(connection, source=source).removeprefix("SELECT 1 FROM ")
    keys = dict(_row_wise(connection, tree, sql, table))
    if len(keys) < len(node["group_expressions"]):
        return None
    modifiers = {each["type"]: each for each in node["modifiers"]}
    distinct = modifiers.pop("DISTINCT_MODIFIER", None)
    sums = node["group_expressions"] or len(keys) < len(connection.sql(sql).columns) or distinct
    limited = any("LIMIT" in kind for kind in modifiers)
    picks = bool(node["qualify"] or (distinct and distinct["distinct_on_targets"]) or (limited and not sums))
    # These tell one record from all others, and a thousand rows with all their columns would make a huge condition.
    if is_log and keys.get("record") in ("record", '"record"'):
        keys = {name: keys[name] for name in ("file", "record", "timestamp") if name in keys}
    elif len(rows) > _MOST_ROWS:
        return None
    tests = (" AND ".join(_equals(each, row.get(name)) for name, each in keys.items()) or "true" for row in rows)
    where = _sql_of(connection, node["where_clause"]).removeprefix("SELECT ") if node["where_clause"] else "true"
    return table, f"({where}) AND ({' OR '.join(dict.fromkeys(tests))})", picks


def _row_wise(connection: Connection, tree: Any, sql: str, table: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the SQL of each column of a result whose value comes from one record, and is no total."""
    names = iter(connection.sql(sql).columns)
    for item in tree["statements"][0]["node"]["select_list"]:
        text = _sql_of(connection, item | {"alias": ""}).removeprefix("SELECT ")
        if item["class"] == "STAR":
            own = connection.sql(f"SELECT {text} FROM {table}").columns
            if item["replace_list"] or item["rename_list"]:
                raise ToolError("The columns are not the table's own.")
            yield from ((next(names), quoted(name)) for name in own)
            continue
        name = next(names)
        try:
            connection.sql(f"SELECT 1 FROM {table} WHERE ({text}) IS NULL")
        except duckdb.BinderException:
            continue
        yield name, text


def _sql_of(connection: Connection, expression: Any = None, source: Any = None) -> str:
    """Return a SELECT of only this expression, or of 1 from only this table."""
    bare = parse_tree(connection, "SELECT 1")
    bare["statements"][0]["node"] |= {"select_list": [expression]} if expression else {"from_table": source}
    serialised = msgspec.json.encode(bare).decode()
    return str(connection.execute("SELECT json_deserialize_sql(?::JSON)", [serialised]).fetchall()[0][0])


def _equals(expression: str, value: object) -> str:
    if value is None:
        return f"({expression}) IS NULL"
    if isinstance(value, list | dict):
        return f"to_json({expression}) = {literal(msgspec.json.encode(value).decode())}::JSON"
    return f"({expression}) = {literal(str(value))}"
