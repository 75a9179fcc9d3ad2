"""Connect to `case.db`, with one connection for each thread and transactions that are on disk when they end."""

import errno
import re
import shutil
import sqlite3
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from casework.records.errors import DiskFullError, StoreError
from casework.system.files import explain, is_read_only
from casework.system.imports import hiding

with hiding("numpy", "pandas"):
    import sqlite_utils

FILE_NAME = "case.db"
_WAIT_FOR_OTHER_WRITERS = 60
_WAIT_FOR_OTHER_THREADS = 5
_FULL_DISK_BYTES = 2**16
_WITHOUT_LOCKS = "&vfs=win32-none" if sys.platform == "win32" else "&vfs=unix-none"


class Database:
    """A case's SQLite database. Any thread may use it, and SQLite's errors are raised as `StoreError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        # How many `explaining` blocks each thread is in.
        self._uses: Counter[threading.Thread] = Counter()
        self._condition = threading.Condition()
        self._closed = False
        self._views: Sequence[str] = ()

    @property
    def sql(self) -> sqlite_utils.Database:
        """Return this thread's connection. Use it inside `explaining` or `transaction`, which keep it open."""
        if not hasattr(self._local, "database"):
            self._local.database = self._connect()
            self._local.after_commit = []
        database: sqlite_utils.Database = self._local.database
        return database

    @cached_property
    def read_only(self) -> bool:
        """Return whether the database could not be written to when it was first used, as on read-only media."""
        return is_read_only(self.path)

    def require_writable(self) -> None:
        if self.read_only:
            raise StoreError(
                f"The case in {self.path.parent} is read-only. It can be read, verified and exported. "
                "To work on it, copy its whole folder to a place where you can write."
            )

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        with self.translating_errors():
            cursor = self.sql.execute(query, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def each(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[dict[str, Any]]:
        """Yield rows one at a time, for a result that is too large to keep in memory."""
        with self.translating_errors():
            cursor = self.sql.execute(query, parameters)
            names = [column[0] for column in cursor.description]
            for row in cursor:
                yield dict(zip(names, row, strict=True))

    def value(self, query: str, parameters: Sequence[Any] = ()) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        with self.translating_errors():
            rows = self.sql.execute(query, parameters).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block in a write transaction, or as part of the transaction that this thread has open.

        The write lock is taken first, so what the block reads stays true until it commits. Raises `StoreError` if the
        case is read-only.
        """
        self.require_writable()
        with self.translating_errors():
            sql = self.sql
            if sql.conn.in_transaction:
                yield
                return
            sql.execute("BEGIN IMMEDIATE")
            try:
                yield
                sql.execute("COMMIT")
                for action in self._local.after_commit:
                    action()
            except BaseException:
                sql.rollback()
                raise
            finally:
                self._local.after_commit.clear()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make all reads in the block see one state of the case, whatever is written meanwhile."""
        with self.translating_errors(), self.sql.atomic():
            yield

    def add_views(self, statements: Sequence[str]) -> None:
        """Create temporary views on this thread's connection and on every later one. The file is not changed."""
        with self.translating_errors():
            query_only = self.value("PRAGMA query_only")
            for statement in ("PRAGMA query_only = 0", *statements, f"PRAGMA query_only = {query_only}"):
                self.sql.execute(statement)
        self._views = statements

    def after_commit(self, action: Callable[[], object]) -> None:
        """Run `action` once after the open transaction commits. It does not run after a rollback."""
        if action not in self._local.after_commit:
            self._local.after_commit.append(action)

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Keep this thread's connection open in the block, and turn SQLite and system errors into `StoreError`."""
        thread = threading.current_thread()
        with self._condition:
            if thread not in self._uses:
                self._require_open()
            self._uses[thread] += 1
        try:
            yield
        except sqlite3.Error as error:
            if self.is_disk_full(error):
                raise DiskFullError(f"Cannot use the case in {self.path.parent}: the disk is full.") from error
            raise StoreError(f"Cannot use the case in {self.path.parent}: {error}.") from error
        except OSError as error:
            kind = DiskFullError if error.errno == errno.ENOSPC else StoreError
            raise kind(f"Cannot save to the case. {explain(error)}") from error
        finally:
            with self._condition:
                self._uses[thread] -= 1
                if self._uses[thread] <= 0:
                    del self._uses[thread]
                if self._closed:
                    self._close_unused()

    def is_disk_full(self, error: Exception) -> bool:
        """Return whether a full disk caused an error. Without room for its side files, SQLite says only "I/O error"."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        with suppress(OSError):
            if code == sqlite3.SQLITE_IOERR:
                return shutil.disk_usage(self.path.parent).free < _FULL_DISK_BYTES
        return code == sqlite3.SQLITE_FULL

    def close(self) -> None:
        """Close every connection, waiting a few seconds for those that are in use.

        Closing a connection during a query crashes the process, so a busy thread closes its own when it is done.
        """
        with self._condition:
            self._closed = True
            del self._uses[threading.current_thread()]
            self._close_unused()
            self._condition.wait_for(lambda: not self._connections, _WAIT_FOR_OTHER_THREADS)

    def _close_unused(self) -> None:
        for thread in self._connections.keys() - self._uses.keys():
            self._connections.pop(thread).close()
        self._condition.notify_all()

    def _require_open(self) -> None:
        if self._closed:
            raise StoreError(f"The case in {self.path.parent} has been closed.")

    def _connect(self) -> sqlite_utils.Database:
        with self._condition:
            self._require_open()
            for thread in [thread for thread in self._connections if not thread.is_alive()]:
                self._connections.pop(thread).close()
            uri = self._connection_uri()
            connection = sqlite3.connect(uri, uri=True, timeout=_WAIT_FOR_OTHER_WRITERS, check_same_thread=False)
            if uri.endswith(_WITHOUT_LOCKS):
                # In this mode SQLite builds the WAL's index in memory, and needs no file for it.
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._connections[threading.current_thread()] = connection
        database = sqlite_utils.Database(connection, execute_plugins=False)
        for setting in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            database.execute(f"PRAGMA {setting}")
        for statement in self._views:
            database.execute(statement)
        return database

    def _connection_uri(self) -> str:
        if not self.read_only:
            # Not `rwc`, which would create an empty file if the case was deleted while it was open.
            return f"{self._uri}?mode=rw"
        if not self._has_side_file("wal"):
            return f"{self._uri}?mode=ro&immutable=1"
        # A WAL holds committed work, which `immutable` would leave out. If its `-shm` file exists, a
        # writer may be running, so locks are needed.
        return f"{self._uri}?mode=ro{'' if self._has_side_file('shm') else _WITHOUT_LOCKS}"

    def _has_side_file(self, kind: str) -> bool:
        return self.path.with_name(f"{self.path.name}-{kind}").exists()

    @property
    def _uri(self) -> str:
        # SQLite takes no host, so a Windows share's server has to be part of the path.
        return re.sub("^file://(?!/)", "file:////", self.path.as_uri())


class InspectedDatabase(Database):
    """A database that is opened for verification. It may be damaged, and it is never changed."""

    def _connect(self) -> sqlite_utils.Database:
        database = super()._connect()
        database.execute("PRAGMA query_only = ON")
        database.conn.text_factory = lambda data: data.decode(errors="replace")
        return database

    def _connection_uri(self) -> str:
        # A writable connection would merge a crash's WAL into the file when it closes. Where there is no WAL,
        # a read-only one would leave an empty one behind.
        return (
            f"{self._uri}?mode=ro" if self._has_side_file("wal") and not self.read_only else super()._connection_uri()
        )


class ScratchDatabase(Database):
    """A temporary database that overflows into a nameless file, so that even a crash leaves nothing behind.

    Its `path` is used only in messages.
    """

    read_only = False

    def _connection_uri(self) -> str:
        return ""
