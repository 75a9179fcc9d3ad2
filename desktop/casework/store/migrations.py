"""Create a case's database, migrate one that has an older format, and refuse one that has a newer format.

The format is SQLite's `user_version`. `sqlite_utils.Migrations` would add a table of its own, which verification
reports as tampering. A migration can use the table and index methods of `Database.sql`.
"""

import hashlib
import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from casework.records.errors import StoreError
from casework.records.formatting import byte_size
from casework.store.database import Database, ScratchDatabase
from casework.system.files import make_private_folder, sync_folder
from casework.system.held_files import remove_leftover, retry_while_held
from casework.system.home import resource_text

APPLICATION_ID = int.from_bytes(b"CWRK")
BACKUPS = "backups"
_COLUMNS = (
    "SELECT tables.name AS owner, columns.name, dflt_value"
    " FROM sqlite_master AS tables, pragma_table_info(tables.name, 'main') AS columns WHERE tables.type = 'table'"
)


def _to_format_2(database: Database) -> None:
    # `executescript` would commit the open transaction.
    for statement in resource_text("schema/2.sql").split(";"):
        database.sql.execute(statement)


# The first entry turns format 1 into format 2, and so on. A new case starts in format 1 and runs them all.
MIGRATIONS: list[Callable[[Database], None]] = [_to_format_2]


def current_format() -> int:
    return 1 + len(MIGRATIONS)


@contextmanager
def drafting(path: Path) -> Iterator[Database]:
    """Yield a new database to fill, and move it to `path` when the block ends without an error.

    It appears there complete or not at all. If another process has created `path` meanwhile, that file is kept.
    """
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    database = Database(draft)
    try:
        with database.translating_errors():
            draft.touch(mode=0o600)
            _create_schema(database)
            yield database
            database.sql.enable_wal()
            database.close()
            _publish(draft, path)
    finally:
        database.close()
        remove_leftover(draft)


@contextmanager
def scratch(about: Path, case_format: int | None = None) -> Iterator[Database]:
    """Yield an empty temporary database to replay a ledger into, by default in the current format.

    `about` is the path that its errors name.
    """
    with closing(ScratchDatabase(about)) as database:
        _create_schema(database, case_format)
        with database.transaction():
            yield database


def check(database: Database) -> int:
    """Return the database's format. Raises `StoreError` if it is not a case, or is from a newer release."""
    if database.value("PRAGMA application_id") != APPLICATION_ID:
        raise StoreError(f"{database.path} is not a Casework case.")
    found: int = database.value("PRAGMA user_version")
    if found < 1:
        raise StoreError(f"{database.path} is damaged: it does not say which format it is in.")
    if found > current_format():
        raise StoreError(
            f"The case in {database.path.parent} is in format {found}, from a newer release of Casework. "
            f"This release reads up to format {current_format()}. Update Casework to open it."
        )
    return found


def bring_up_to_date(database: Database) -> None:
    """Back up a database that has an older format, then migrate it in one transaction. Raises `StoreError`.

    A read-only database is not changed, and is only shown in the current format.
    """
    if database.read_only:
        show_as_current(database)
    elif check(database) < current_format():
        try:
            # Under the write lock, the backup misses no write, and only one process makes it.
            with database.transaction():
                if (found := check(database)) < current_format():
                    _back_up(database, found)
                    _migrate(database)
        except StoreError as error:
            needed = byte_size(database.path.stat().st_size)
            raise StoreError(
                f"{error} The case is unchanged. It is from an earlier release, so it is backed up and migrated when "
                f"it is opened, which needs about {needed} beside it."
            ) from error


def show_as_current(database: Database) -> None:
    """Let a database in an older format be read as if it had been migrated, without changing it.

    Temporary views give each new column its default value, and each new table no rows. Raises `StoreError`.
    """
    if check(database) == current_format():
        return
    present = {(row["owner"], row["name"]) for row in database.rows(_COLUMNS)}
    missing: dict[str, list[str]] = {}
    with scratch(database.path) as current:
        for row in current.rows(_COLUMNS):
            if (row["owner"], row["name"]) not in present:
                missing.setdefault(row["owner"], []).append(f"{row['dflt_value'] or 'NULL'} AS {row['name']}")
    tables = {table for table, _ in present}
    database.add_views(
        [
            f"CREATE TEMP VIEW {table} AS SELECT {', '.join(columns)}"
            + (f", * FROM main.{table}" if table in tables else " WHERE 0")
            for table, columns in missing.items()
        ]
    )


def _back_up(database: Database, case_format: int) -> None:
    """Copy the database into `backups/`, whole or not at all, unless an earlier attempt has. Hold the write lock."""
    head = str(database.value("SELECT hash FROM ledger ORDER BY seq DESC LIMIT 1"))
    folder = database.path.parent / BACKUPS
    backup = folder / f"format-{case_format}-{hashlib.sha256(head.encode()).hexdigest()[:12]}.db"
    if backup.exists():
        return
    make_private_folder(folder)
    retry_while_held((part := folder / "unfinished.part").unlink, missing_ok=True)
    try:
        # SQLite cannot copy from the connection that holds the write lock.
        with closing(Database(database.path)) as reader, closing(sqlite3.connect(part)) as copy:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
            reader.sql.conn.backup(copy)
        retry_while_held(part.rename, backup)
    finally:
        remove_leftover(part)
    sync_folder(folder)


def _create_schema(database: Database, case_format: int | None = None) -> None:
    database.sql.executescript(f"BEGIN; {resource_text('schema/1.sql')} COMMIT;")
    database.sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.sql.execute("PRAGMA user_version = 1")
    _migrate(database, case_format)


def _migrate(database: Database, case_format: int | None = None) -> None:
    wanted = case_format or current_format()
    with database.transaction():
        for migration in MIGRATIONS[database.value("PRAGMA user_version") - 1 : wanted - 1]:
            migration(database)
        database.sql.execute(f"PRAGMA user_version = {wanted}")


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError:
        # Either another process was first, or the file system has no hard links, as on many removable drives.
        if not path.exists():
            retry_while_held(draft.rename, path)
    sync_folder(path.parent)
