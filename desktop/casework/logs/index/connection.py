"""Open DuckDB connections that cannot reach the network, write to the current folder or take all the memory."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from casework.records.errors import ToolError
from casework.records.formatting import byte_size

MEMORY = 10**9
SPILL = 20 * 10**9
# Each thread needs memory of its own.
_MOST_THREADS = 4

Connection = duckdb.DuckDBPyConnection


_opener = ThreadPoolExecutor(1)
_spares: list[Future[Connection]] = []


@contextmanager
def connect(work: Path) -> Iterator[Connection]:
    """Yield a new connection that puts its temporary files in `work`. Raises `ToolError` if it runs out of memory.

    No connection is used twice. Opening one takes as long as a query, so the next is opened in the background
    afterwards.
    """
    try:
        with closing(_spares.pop().result() if _spares else new_connection()) as connection:
            connection.execute(f"SET temp_directory = {literal(work / 'spill')}")
            yield connection
    except duckdb.OutOfMemoryException as error:
        raise out_of_memory() from error
    finally:
        _spares.append(_opener.submit(new_connection))


def out_of_memory() -> ToolError:
    """Return the error for work that passes a connection's limits."""
    limits = f"{byte_size(MEMORY)} of memory and {byte_size(SPILL)} of temporary files"
    return ToolError(f"That needs more than the limit of {limits}. Ask for less at a time.")


def new_connection() -> Connection:
    """Return an in-memory connection that loads no extensions and has limits on memory and threads."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "allow_community_extensions": False,
        "allow_persistent_secrets": False,
        "python_enable_replacements": False,
        "memory_limit": f"{MEMORY}B",
        "max_temp_directory_size": f"{SPILL}B",
        "threads": min(os.cpu_count() or 1, _MOST_THREADS),
    }
    return duckdb.connect(config=config).execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


def literal(text: str | Path) -> str:
    """Return the text as a SQL string literal."""
    return "'" + str(text).replace("'", "''") + "'"
