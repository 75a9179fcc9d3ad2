"""Create a case's folder, and open its tables, ledger and blobs."""

import asyncio
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

from casework.records.calls import Call
from casework.records.cases import CaseInfo, Notice, NoticeKind
from casework.records.errors import NotFoundError, StoreError
from casework.records.formatting import counted, now
from casework.store import migrations, table_specs
from casework.store.blobs import CACHE, EVIDENCE, SCRATCH, Blob, BlobStore
from casework.store.database import FILE_NAME, Database
from casework.store.ledger import Ledger
from casework.store.ledger_checkpoint import LedgerCheckpoint
from casework.store.memory.items import MemoryTables
from casework.store.tables import RecordTable
from casework.system.files import explain, make_private_folder, remove_abandoned_parts
from casework.system.threads import uninterruptible

P = ParamSpec("P")
T = TypeVar("T")

INFO_ID = "I1"
_CHECKPOINT_INTERVAL_SECONDS = 0.25


def is_case(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


def create_case(folder: Path, title: str) -> None:
    """Create a case in a new or empty folder, or do nothing if the folder is a case already.

    Two processes that do this at the same time get the same case. Raises `StoreError` if the folder holds other files
    or cannot be written to.
    """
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
    """The storage of one open case.

    Its methods block, and may be called from any thread. From the event loop, make changes through `write`.
    """

    def __init__(self, folder: Path, heads: Path) -> None:
        if not is_case(folder):
            raise NotFoundError(f"There is no case in {folder}.")
        self.folder = folder
        self._checkpoint_written_at, self._throttling = 0.0, 0
        self.database = database = Database(folder / FILE_NAME)
        self.ledger = ledger = Ledger(database, self._after_commit)
        self.blobs = BlobStore(folder, database)
        self.infos = RecordTable(table_specs.INFO, database, ledger)
        self.sources = RecordTable(table_specs.SOURCES, database, ledger)
        self.source_options = RecordTable(table_specs.SOURCE_OPTIONS, database, ledger)
        self.dismissals = RecordTable(table_specs.DISMISSALS, database, ledger)
        self.marks = RecordTable(table_specs.MARKS, database, ledger)
        self.saved_views = RecordTable(table_specs.SAVED_VIEWS, database, ledger)
        self.view_exports = RecordTable(table_specs.VIEW_EXPORTS, database, ledger)
        self.report_plans = RecordTable(table_specs.REPORT_PLANS, database, ledger)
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
        # The notices from opening a read-only case, where they cannot be stored.
        self.unsaved_notices: list[Notice] = []
        self.memory = MemoryTables(database, ledger)
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="case-writer")
        try:
            migrations.bring_up_to_date(database)
            self.checkpoint = LedgerCheckpoint(heads, self.info.uid, folder)
            if not database.read_only:
                with database.translating_errors():
                    make_private_folder(folder / EVIDENCE)
                    make_private_folder(folder / SCRATCH)
                    # A leftover that another program has open is deleted the next time.
                    with suppress(PermissionError):
                        self.blobs.sweep()
                    remove_abandoned_parts(folder / CACHE)
            self._check_for_rollback()
        except BaseException:
            self.close()
            raise

    @property
    def info(self) -> CaseInfo:
        return self.infos.get(INFO_ID)

    def output(self, call: Call) -> Blob:
        """Return a call's raw output. Raises `NotFoundError` if the call has none."""
        if call.sha256 is None:
            raise NotFoundError(f"{call.id} has no output: its status is {call.status}.")
        return self.blobs.get(call.sha256)

    def with_origins(self, evidence: str) -> Iterator[Call]:
        """Yield a call if it exists, then the call that its output was copied from, and so on."""
        call, seen = self.calls.find(evidence), set()
        while call and call.id not in seen:
            seen.add(call.id)
            yield call
            call = self.calls.find(call.origin) if call.origin else None

    async def write(self, change: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `change` in one transaction on the writer thread, and return its result. Cancelling does not stop it."""

        def commit() -> T:
            with self.database.transaction():
                return change(*args, **kwargs)

        return await uninterruptible(asyncio.wrap_future(self._writer.submit(commit)))

    def lock_path(self, turn_or_job: str) -> Path:
        return self.folder / SCRATCH / f"{turn_or_job}.lock"

    def close(self) -> None:
        self._writer.shutdown()
        self.database.close()

    @contextmanager
    def throttled_checkpoint(self) -> Iterator[None]:
        """Write the ledger checkpoint less often inside the block, for work that can commit hundreds of times a second.

        The caller must commit once more after the block, to bring the checkpoint up to date.
        """
        self._throttling += 1
        try:
            yield
        finally:
            self._throttling -= 1

    def _after_commit(self) -> None:
        if not self._throttling or time.monotonic() - self._checkpoint_written_at > _CHECKPOINT_INTERVAL_SECONDS:
            self._write_checkpoint()

    def _write_checkpoint(self) -> None:
        self._checkpoint_written_at = time.monotonic()
        self.checkpoint.write(self.ledger.head())

    def _check_for_rollback(self) -> None:
        """Add a notice if the ledger lacks the entry that the checkpoint names. Otherwise update the checkpoint."""
        seen = self.checkpoint.read()
        if seen is None or self.ledger.holds(seen):
            self._write_checkpoint()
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
