"""One open case: its folder, tables, ledger and bytes."""

import asyncio
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import ParamSpec, TypeVar

from casework.records.calls import Call
from casework.records.cases import CaseInfo, Notice, NoticeKind
from casework.records.errors import NotFoundError, StoreError
from casework.records.formatting import counted, now
from casework.store import migrations, table_specs
from casework.store.blobs import EVIDENCE, SCRATCH, Blob, BlobStore
from casework.store.database import FILE_NAME, Database
from casework.store.ledger import Ledger
from casework.store.ledger_checkpoint import LedgerCheckpoint
from casework.store.memory.items import MemoryTables
from casework.store.tables import RecordTable
from casework.system.files import explain, make_private_folder
from casework.system.threads import to_the_end

P = ParamSpec("P")
T = TypeVar("T")

INFO_ID = "I1"
_HEAD_LAG_SECONDS = 0.25


def is_case(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def create_case(folder: Path, title: str) -> None:
    """Make a case in a new or empty folder. Two processes that race to do so end up with the same one."""
    try:
        make_private_folder(folder)
        if any(not entry.name.startswith(".") for entry in folder.iterdir()):
            if is_case(folder):
                return
            raise StoreError(f"{folder} holds other files and is not a case. Choose a new or empty folder.")
        folder.chmod(0o700)
    except OSError as error:
        raise StoreError(f"Cannot create the case. {explain(error)}") from error
    with migrations.drafting(folder / FILE_NAME) as draft:
        info = CaseInfo(uid=uuid.uuid4().hex, title=title, created_at=now())
        RecordTable(table_specs.INFO, draft, Ledger(draft)).add("created", info)


class Case:
    """Methods block and may be called from any thread. From the event loop, change things through `write`."""

    def __init__(self, folder: Path, heads: Path) -> None:
        if not is_case(folder):
            raise NotFoundError(f"There is no case in {folder}.")
        self.folder = folder
        self._head_written, self._may_lag = 0.0, 0
        self.database = database = Database(folder / FILE_NAME)
        self.ledger = ledger = Ledger(database, self._note_commit)
        self.blobs = BlobStore(folder, database)
        self.infos = RecordTable(table_specs.INFO, database, ledger)
        self.sources = RecordTable(table_specs.SOURCES, database, ledger)
        self.conversations = RecordTable(table_specs.CONVERSATIONS, database, ledger)
        self.turns = RecordTable(table_specs.TURNS, database, ledger)
        self.messages = RecordTable(table_specs.MESSAGES, database, ledger)
        self.calls = RecordTable(table_specs.CALLS, database, ledger)
        self.jobs = RecordTable(table_specs.JOBS, database, ledger)
        self.schedules = RecordTable(table_specs.SCHEDULES, database, ledger)
        self.checks = RecordTable(table_specs.CHECKS, database, ledger)
        self.notes = RecordTable(table_specs.NOTES, database, ledger)
        self.grants = RecordTable(table_specs.GRANTS, database, ledger)
        self.notices = RecordTable(table_specs.NOTICES, database, ledger)
        # What was noticed on opening a read-only case, which cannot record it.
        self.unsaved_notices: list[Notice] = []
        self.memory = MemoryTables(database, ledger)
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="case-writer")
        try:
            migrations.bring_up_to_date(database)
            self.outside_head = LedgerCheckpoint(heads, self.info.uid, folder)
            if not database.read_only:
                with database.explaining():
                    make_private_folder(folder / EVIDENCE)
                    make_private_folder(folder / SCRATCH)
                    self.blobs.sweep()
            self._notice_rollback()
        except BaseException:
            self.close()
            raise

    @property
    def info(self) -> CaseInfo:
        return self.infos.get(INFO_ID)

    def output(self, call: Call) -> Blob:
        """A call's raw output."""
        if call.sha256 is None:
            raise NotFoundError(f"{call.id} has no output: its status is {call.status}.")
        return self.blobs.get(call.sha256)

    async def write(self, change: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Make a change in one transaction, off the event loop. Once begun, no cancellation stops it."""

        def commit() -> T:
            with self.database.transaction():
                return change(*args, **kwargs)

        return await to_the_end(asyncio.wrap_future(self._writer.submit(commit)))

    def lock_path(self, turn_or_job: str) -> Path:
        return self.folder / SCRATCH / f"{turn_or_job}.lock"

    def close(self) -> None:
        self._writer.shutdown()
        self.database.close()

    @contextmanager
    def head_lagging(self) -> Iterator[None]:
        """For work that can commit by the hundred in a second. One more commit must follow, to catch the head up."""
        self._may_lag += 1
        try:
            yield
        finally:
            self._may_lag -= 1

    def _note_commit(self) -> None:
        if not self._may_lag or time.monotonic() - self._head_written > _HEAD_LAG_SECONDS:
            self._remember_head()

    def _remember_head(self) -> None:
        self._head_written = time.monotonic()
        self.outside_head.write(self.ledger.head())

    def _notice_rollback(self) -> None:
        seen = self.outside_head.read()
        if seen is None or self.ledger.holds(seen):
            self._remember_head()
        else:
            text = (
                f"This computer last saw this case at entry {seen.seq:,} (hash {seen.hash}), which its ledger of "
                f"{counted(self.ledger.head().seq, 'entry', 'entries')} does not hold. It may be an older copy, "
                "restored by a sync client or copied without case.db-wal. Later work may be missing."
            )
            notice = Notice(kind=NoticeKind.ROLLBACK, text=text, created_at=now())
            if self.database.read_only:
                self.unsaved_notices.append(notice)
            else:
                self.notices.add("noticed", notice)
