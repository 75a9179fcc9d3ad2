"""Run one SELECT on a new, read-only connection that can reach only the log indexes. This runs in a worker."""

import json
import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from casework.logs.events import COLUMNS
from casework.logs.index.connection import Connection, literal, new_connection, out_of_memory
from casework.logs.index.event_table import EventTable, LogTables
from casework.logs.index.views import open_tables
from casework.logs.report import QueryNames, QueryResult
from casework.logs.sql.notes import query_notes
from casework.logs.sql.parts import nodes
from casework.records.errors import IndexGoneError, ToolError
from casework.records.formatting import shortened, well_formed
from casework.records.logs import quoted

MOST_ROWS = 1_000_000
LONGEST_CONDITION = 100_000
# In a result with more columns than this, a row leaves out its nulls, unless it is a row of `events`.
WIDE = 30
_BATCH = 2048
_COLUMNS_IN_A_HINT = 600
# Other table functions read files, or change how DuckDB logs and stores.
_TABLE_FUNCTIONS = ("unnest", "range", "generate_series", "json_each", "json_tree")
_BARE_FUNCTIONS = ("user", "current_user", "session_user", "current_role", "current_catalog", "current_schema")
_NO_COLUMN = "no_such_column"
_JSON_TYPES = ("boolean", "varchar", "double", "float", "tinyint", "smallint", "integer", "bigint", "hugeint")
_NESTED = ("list", "array", "struct", "map", "union", "tuple", "variant", "json")


def select(
    events: EventTable | None, logs: Mapping[str, LogTables], sql: str, with_notes: bool, work: Path
) -> Generator[bytes, None, QueryResult]:
    """Yield the rows of a query as JSON Lines, and return how many there are, with notes on them.

    `logs` holds the tables by name, such as `log`. Raises `ToolError` if the query is refused or fails.
    """
    only_log = "log" in logs and not events
    with open_tables(work, events, logs) as connection, explained_errors(connection if only_log else None):
        rows, found_nothing = yield from _rows(connection, only_select(connection, sql))
        if not with_notes:
            return QueryResult(rows)
        return QueryResult(
            rows, query_notes(connection, parse_tree(connection, sql), rows, found_nothing=found_nothing)
        )


@contextmanager
def explained_errors(with_log: Connection | None = None) -> Iterator[None]:
    """Raise DuckDB's errors as `ToolError`. A wrong name gets the columns of `events`, or of a connection's `log`."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise out_of_memory() from error
    except (duckdb.BinderException, duckdb.CatalogException) as error:
        table, columns = ("log", with_log.table("log").columns) if with_log else ("events", list(COLUMNS))
        hint = f"The table is {table}, with the columns {shortened(', '.join(columns), _COLUMNS_IN_A_HINT)}."
        missing = re.search(rf'(\w+)"?\({_NO_COLUMN}\)', str(error))
        problem = f"There is no column {missing[1]} in that part of the query." if missing else _first_lines(error)
        raise ToolError(f"{problem} {hint}") from error
    except duckdb.IOException as error:
        raise IndexGoneError(_first_lines(error)) from error
    except duckdb.Error as error:
        raise ToolError(_first_lines(error)) from error


def require_condition(connection: Connection, sql: str) -> None:
    """Raise `ToolError` unless some SQL is one expression that a query may use."""
    if len(sql) > LONGEST_CONDITION or "\0" in sql or well_formed(sql) != sql:
        raise ToolError(f"A condition in SQL must be ordinary text of at most {LONGEST_CONDITION:,} characters.")
    try:
        # Only a whole expression is valid both with brackets around it and without them.
        for form in (f"({sql}\n)", sql):
            only_select(connection, f"SELECT 1 WHERE {form}")
    except duckdb.ParserException as error:
        raise ToolError(f"{_first_lines(error)}. Give one condition, such as dest_port > 1024.") from error


def names_in(sql: str) -> QueryNames:
    """Return the tables and columns that a query names, without running it. Invalid SQL names none."""
    try:
        found = list(nodes(parse_tree(_parsing_connection(), sql)))
    except (duckdb.Error, RecursionError):
        return QueryNames()
    # The tree drops the quotes around a name, but gives the offset of its first byte.
    encoded = sql.encode()
    tables = sorted((node["query_location"], node["table_name"]) for node in found if node.get("type") == "BASE_TABLE")
    defined = {each["key"].lower() for node in found for each in node.get("cte_map", {}).get("map", ())}
    return QueryNames(
        tuple(name for offset, name in tables if encoded[offset : offset + 1] in (b'"', b"'")),
        frozenset(name.lower() for node in found for name in _column_names(node)),
        frozenset(name.lower() for _, name in tables) - defined,
    )


@cache
def _parsing_connection() -> Connection:
    """Return this worker's connection for parsing. It never runs a query, so it is safe to use again."""
    return new_connection().execute("SET threads = 1; SET enable_external_access = false")


def parse_tree(connection: Connection, sql: str) -> Any:
    return msgspec.json.decode(connection.execute(f"SELECT json_serialize_sql({literal(sql)})").fetchall()[0][0])


def _column_names(node: dict[str, Any]) -> Iterator[str]:
    """Yield the names in a column reference, a USING clause, a RENAME clause or the text given to COLUMNS."""
    yield from node.get("column_names", ())
    yield from node.get("using_columns", ())
    yield from (each["key"]["column"] for each in node.get("rename_list", ()))
    if node.get("type") == "STAR":
        for inner in nodes(node.get("expr")):
            yield from re.findall(r"\w+", inner.get("text", ""))


def only_select(connection: Connection, sql: str) -> str:
    statements = connection.extract_statements(sql)
    tree = parse_tree(connection, sql)
    if [each.type for each in statements] != [duckdb.StatementType.SELECT] or tree["error"]:
        raise ToolError("Give exactly one SELECT. Nothing else runs here, and nothing can be changed.")
    for node in nodes(tree):
        if node.get("type") == "TABLE_FUNCTION" and node["function"].get("function_name") not in _TABLE_FUNCTIONS:
            raise ToolError(
                f"A query reads events, log and the case's sources, and may use {', '.join(_TABLE_FUNCTIONS)}."
            )
        # DuckDB takes these for functions if no column has the name. With a parameter, the function cannot be called.
        if node.get("type") == "COLUMN_REF" and (name := node["column_names"][-1].lower()) in _BARE_FUNCTIONS:
            connection.execute(f"CREATE OR REPLACE TEMP MACRO {quoted(name)}({_NO_COLUMN}) AS NULL")
    return statements[0].query


def _rows(connection: Connection, sql: str) -> Generator[bytes, None, tuple[int, bool]]:
    """Yield the rows, and return their number and whether they may be a count of nothing."""
    planned = connection.sql(sql)
    names, kinds = _distinct(planned.columns), ["json" if str(each) == "JSON" else each.id for each in planned.types]
    nested = [name for name, kind in zip(names, kinds, strict=True) if kind in _NESTED]
    expressions = ", ".join(_json_expression(f"#{number}", kind) for number, kind in enumerate(kinds, 1))
    result = connection.execute(f"SELECT {expressions} FROM query({literal(sql)})")
    encoder, count, found_nothing = msgspec.json.Encoder(), 0, True
    while batch := result.fetchmany(_BATCH):
        if count + len(batch) > MOST_ROWS:
            raise ToolError(f"The result passed the limit of {MOST_ROWS:,} rows. Count, group or LIMIT it.")
        rows = [dict(zip(names, row, strict=True)) for row in batch]
        for row in rows if nested else ():
            row.update((name, json.loads(row[name])) for name in nested if row[name])
        if len(names) > WIDE and not set(names) <= COLUMNS.keys():
            rows = [{name: value for name, value in row.items() if value is not None} for row in rows]
        count += len(rows)
        found_nothing = count == 1 and not all(batch[0])
        yield encoder.encode_lines(rows)
    return count, found_nothing


def _json_expression(column: str, kind: str) -> str:
    """Return the SQL that converts a column to a value that JSON can hold."""
    if kind.startswith("timestamp"):
        return f"replace({column}::TIMESTAMP::VARCHAR, ' ', 'T') || 'Z'"
    if kind == "decimal":
        return f"{column}::DOUBLE"
    if kind in _NESTED:
        return f"to_json({column})"
    return column if kind.removeprefix("u") in _JSON_TYPES else f"{column}::VARCHAR"


def _distinct(names: list[str]) -> list[str]:
    """Return the names made unique. A join can give two columns one name, and JSON would keep only the second."""
    chosen: list[str] = []
    for name in names:
        while name in chosen:
            name += "_"
        chosen.append(name)
    return chosen


def _first_lines(error: duckdb.Error) -> str:
    """Return DuckDB's message on one line, without the excerpt of the query that follows it."""
    return " ".join(str(error).partition("\n\n")[0].split())
