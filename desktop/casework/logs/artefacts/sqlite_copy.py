"""Read whole tables from a private copy of a SQLite database that cannot be trusted.

Only stored columns of ordinary tables are read, with no join, so no SQL that the database holds is run.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from casework.logs.fields import Fields
from casework.logs.parser import LogFile

# The rows of a table, by their row id.
TableRows = dict[int, Fields]

_LONGEST_VALUE = 1 << 24
_LONGEST_STATEMENT = 100_000
_STEPS_BETWEEN_CHECKS = 1000
_SMALLEST_ROW = 5
_IN_WAL_MODE = b"\x02\x02"
_NO_WAL_NOTE = "The database came without its -wal file. If it had one, its latest entries are missing."


class SqliteCopy:
    """An open copy. The work on it is limited by its size, since damaged pages can lead to each other without end."""

    def __init__(self, log_file: LogFile, connection: sqlite3.Connection, size: int) -> None:
        self._log_file, self._connection, self.size = log_file, connection, size
        self._checks_left = 1000 + size // 100
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        connection.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, _LONGEST_STATEMENT)
        connection.set_progress_handler(self._is_spent, _STEPS_BETWEEN_CHECKS)
        connection.text_factory = lambda data: data.decode(errors="replace")
        # With writable_schema, SQLite opens a file that was cut short.
        for pragma in ("trusted_schema = 0", "writable_schema = 1", "query_only = 1", "cell_size_check = 1"):
            connection.execute(f"PRAGMA {pragma}")
        connection.set_authorizer(_authorize)
        listed = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
        self.tables = {name for (name,) in listed}

    def rows(self, table: str, columns: str) -> TableRows:
        """Return a table's rows, with those of the columns that it has. A missing table has none. Counts any damage."""
        found: TableRows = {}
        if table not in self.tables:
            return found
        if self._log_file.head[18:20] == _IN_WAL_MODE and "-wal" not in self._log_file.siblings:
            self._log_file.context.note(_NO_WAL_NOTE)
        # Reading from the other end gives the rows beyond a damaged page.
        for order in ("ASC", "DESC"):
            with suppress(sqlite3.Error, ValueError):
                found.update(self._scan(table, columns.split(), order))
                break
            self._log_file.context.damaged += order == "ASC"
        return found if order == "ASC" else dict(sorted(found.items()))

    def _scan(self, table: str, wanted: list[str], order: str) -> Iterator[tuple[int, Fields]]:
        described = self._connection.execute(f"PRAGMA table_xinfo({table})").fetchall()
        if any(is_computed or name.lower() == "_rowid_" for _, name, *_, is_computed in described):
            raise ValueError("The table computes some of its values.")
        names = [name for _, name, *_ in described if name in wanted]
        query = f"SELECT {', '.join(['_rowid_', *names])} FROM {table} NOT INDEXED ORDER BY _rowid_ {order}"
        left = 2 * self.size
        for row_id, *values in self._connection.execute(query):
            left -= _SMALLEST_ROW + sum(len(each) for each in values if isinstance(each, str | bytes))
            if left < 0 or not isinstance(row_id, int):
                raise ValueError("The table gives more than the file holds.")
            yield row_id, {name: each for name, each in zip(names, values, strict=True) if not isinstance(each, bytes)}

    def _is_spent(self) -> bool:
        self._checks_left -= 1
        return self._checks_left < 0


def _authorize(action: int, _: str | None, __: str | None, ___: str | None, view: str | None) -> int:
    is_reading = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_PRAGMA) and not view
    return sqlite3.SQLITE_OK if is_reading else sqlite3.SQLITE_DENY


@contextmanager
def opened_copy(log_file: LogFile) -> Iterator[SqliteCopy]:
    """Yield a copy of a database with its write-ahead log, and delete it after. Raises `sqlite3.Error` for damage.

    A rollback journal is not copied, since it can name another file for SQLite to delete.
    """
    with TemporaryDirectory(prefix="casework-") as folder:
        copies = [shutil.copyfile(log_file.path, Path(folder, "copy"))]
        if wal := log_file.siblings.get("-wal"):
            copies.append(shutil.copyfile(wal, Path(folder, "copy-wal")))
        # SQLite must need no room of its own, because its error for a full disk would be taken for damage.
        Path(folder, "copy-wal").touch()
        with closing(sqlite3.connect(copies[0])) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            yield SqliteCopy(log_file, connection, sum(each.stat().st_size for each in copies))
