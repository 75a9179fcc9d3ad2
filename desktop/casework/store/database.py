"""`case.db`: one connection for each thread, and transactions that are on disk when they end."""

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

from casework.records.errors import StoreError
from casework.system.files import explain, is_read_only
from casework.system.imports import hiding

with hiding("numpy", "pandas"):
    import sqlite_utils

FILE_NAME = "case.db"
_WAIT_FOR_OTHER_WRITERS = 60
_WAIT_FOR_OTHER_THREADS = 5
_NO_ROOM = 2**16
_WITHOUT_LOCKS = "&vfs=win32-none" if sys.platform == "win32" else "&vfs=unix-none"


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        # How many `explaining` blocks each thread is in.
        self._uses: Counter[threading.Thread] = Counter()
        self._guard = threading.Condition()
        self._closed = False

    @property
    def sql(self) -> sqlite_utils.Database:
        """This thread's connection. Use it inside `explaining` or `transaction`, which keep it from being closed."""
        if not hasattr(self._local, "database"):
            self._local.database = self._connect()
            self._local.after_commit = []
        database: sqlite_utils.Database = self._local.database
        return database

    @cached_property
    def read_only(self) -> bool:
        """Whether the store could not be written to when it was first used, as on read-only media."""
        return is_read_only(self.path)

    def require_writable(self) -> None:
        if self.read_only:
            raise StoreError(
                f"The case in {self.path.parent} is read-only. It can be read, verified and exported. "
                "To work on it, copy its whole folder to a place where you can write."
            )

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        with self.explaining():
            cursor = self.sql.execute(query, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def each(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[dict[str, Any]]:
        """Rows one at a time, for a result too large to hold."""
        with self.explaining():
            cursor = self.sql.execute(query, parameters)
            names = [column[0] for column in cursor.description]
            for row in cursor:
                yield dict(zip(names, row, strict=True))

    def value(self, query: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        with self.explaining():
            rows = self.sql.execute(query, parameters).fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Take the write lock first, so that what the block reads stays true until it commits. Nests."""
        self.require_writable()
        with self.explaining():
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
        """Have all reads in the block see one state of the case, whatever is written meanwhile."""
        with self.explaining(), self.sql.atomic():
            yield

    def after_commit(self, action: Callable[[], object]) -> None:
        if action not in self._local.after_commit:
            self._local.after_commit.append(action)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        thread = threading.current_thread()
        with self._guard:
            if thread not in self._uses:
                self._require_open()
            self._uses[thread] += 1
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"Cannot use the case in {self.path.parent}: {self._cause(error)}.") from error
        except OSError as error:
            raise StoreError(f"Cannot save to the case. {explain(error)}") from error
        finally:
            with self._guard:
                self._uses[thread] -= 1
                if self._uses[thread] <= 0:
                    del self._uses[thread]
                if self._closed:
                    self._close_unused()

    def close(self) -> None:
        """Closing a connection under a query crashes the process, so a busy thread closes its own when it is done."""
        with self._guard:
            self._closed = True
            del self._uses[threading.current_thread()]
            self._close_unused()
            self._guard.wait_for(lambda: not self._connections, _WAIT_FOR_OTHER_THREADS)

    def _close_unused(self) -> None:
        for thread in self._connections.keys() - self._uses.keys():
            self._connections.pop(thread).close()
        self._guard.notify_all()

    def _require_open(self) -> None:
        if self._closed:
            raise StoreError(f"The case in {self.path.parent} has been closed.")

    def _cause(self, error: sqlite3.Error) -> str:
        """When SQLite has no room for its own side files, all that it says is "disk I/O error"."""
        with suppress(OSError):
            if "I/O" in str(error) and shutil.disk_usage(self.path.parent).free < _NO_ROOM:
                return "the disk is full"
        return str(error)

    def _connect(self) -> sqlite_utils.Database:
        with self._guard:
            self._require_open()
            for thread in [thread for thread in self._connections if not thread.is_alive()]:
                self._connections.pop(thread).close()
            address = self._address()
            connection = sqlite3.connect(address, uri=True, timeout=_WAIT_FOR_OTHER_WRITERS, check_same_thread=False)
            if address.endswith(_WITHOUT_LOCKS):
                # In this mode SQLite builds the WAL's index in memory, and needs no file for it.
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._connections[threading.current_thread()] = connection
        database = sqlite_utils.Database(connection, execute_plugins=False)
        for setting in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            database.execute(f"PRAGMA {setting}")
        return database

    def _address(self) -> str:
        if not self.read_only:
            # `rw` and not `rwc`: a case deleted under us must not come back as an empty file.
            return f"{self._uri}?mode=rw"
        if not self._has_side_file("wal"):
            return f"{self._uri}?mode=ro&immutable=1"
        # A WAL holds committed work, which `immutable` would leave out. With its index, a writer may be alive.
        return f"{self._uri}?mode=ro{'' if self._has_side_file('shm') else _WITHOUT_LOCKS}"

    def _has_side_file(self, kind: str) -> bool:
        return self.path.with_name(f"{self.path.name}-{kind}").exists()

    @property
    def _uri(self) -> str:
        # SQLite takes no host, so a Windows share's server has to be part of the path.
        return re.sub("^file://(?!/)", "file:////", self.path.as_uri())


class InspectedDatabase(Database):
    """A store that may be damaged, and that is left exactly as it was found."""

    def _connect(self) -> sqlite_utils.Database:
        database = super()._connect()
        database.execute("PRAGMA query_only = ON")
        database.conn.text_factory = lambda data: data.decode(errors="replace")
        return database

    def _address(self) -> str:
        # A writable connection would fold a crash's WAL into the file as it closes. Where there is no WAL,
        # a read-only one would leave an empty one behind.
        return f"{self._uri}?mode=ro" if self._has_side_file("wal") and not self.read_only else super()._address()


class ScratchDatabase(Database):
    """Spills to a nameless temporary file, which even a crash does not leave behind. `path` is for messages."""

    read_only = False

    def _address(self) -> str:
        return ""
