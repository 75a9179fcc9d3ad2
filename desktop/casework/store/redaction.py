"""Taking a secret out of a case, on the record, so that the case still verifies."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import msgspec

from casework.records.cases import Notice, NoticeKind
from casework.records.errors import BusyError, FileError, NotFoundError, StoreError, UsageError
from casework.records.formatting import now, shortened, well_formed
from casework.records.redactions import RedactionResult
from casework.store import turns
from casework.store.blob_references import BlobReference, blob_references
from casework.store.blobs import CACHE, Blob, BlobWriter
from casework.store.case import Case
from casework.store.ledger import LedgerEntryBody, compact_json, text_hash
from casework.store.migrations import BACKUPS
from casework.store.remaining_secrets import RemainingSecretSearch, is_checksummed
from casework.store.replay import ENTRIES, REDACTED, UNREADABLE, text_fits
from casework.store.secret_mask import RedactionMask
from casework.store.table_specs import SOURCES, TABLE_SPECS
from casework.store.tables import RecordTable, TableSpec
from casework.system.files import blocks, explain

_ITEMS_IN_A_NOTICE = 600
_AGAIN = "Close the case in other windows and programs, then redact the same text again."


def redact(folder: Path, heads: Path, secret: str, reason: str, analyst: str) -> RedactionResult:
    """Mask the secret wherever it can be, and name the sources and outputs where it is, or may be, left."""
    mask = RedactionMask(well_formed(secret))
    if not (reason := " ".join(well_formed(reason).split())):
        raise UsageError("A redaction needs a reason.")
    with closing(Case(folder, heads)) as case:
        case.database.require_writable()
        with ExitStack() as spools, case.database.explaining():
            redaction = _Redaction(case, mask, spools)
            # The long search comes before the write lock, under which only newer bytes are left to search.
            _require_idle(case)
            redaction.search_bytes()
            redaction.search_linked()
            with case.database.transaction():
                _require_idle(case)
                redaction.search_bytes()
                result = redaction.carry_out(analyst, reason)
        # Also when nothing was found, since that is how a redaction that broke off here is finished.
        _scrub(case)
    if not (result.notice or result.still_held or result.unchecked):
        raise NotFoundError("That text is in no message, record, output or preserved source of this case.")
    return result


class _Redaction:
    def __init__(self, case: Case, mask: RedactionMask, spools: ExitStack) -> None:
        self._case, self._mask, self._spools = case, mask, spools
        self._copies: dict[str, BlobWriter | None] = {}
        self._replaced: dict[str, str] = {}
        # Each item that loses the secret, by table and id, with its new hash if its bytes change.
        self._items: dict[tuple[str, str], str | None] = {}
        # By the hash that the bytes had before, what is left in them afterwards.
        self._remnants: dict[str, RemainingSecretSearch] = {}
        self._still_held: list[str] = []
        self._unchecked: list[str] = []

    def search_bytes(self) -> None:
        for holding in list(blob_references(self._case.database)):
            if holding.sha256 not in self._copies:
                self._copies[holding.sha256] = spool = self._masked_copy(holding)
                blob = spool.blob if spool else self._case.blobs.get(holding.sha256)
                self._remnants[holding.sha256] = self._search_remnants(blob)

    def search_linked(self) -> None:
        """Look into the files of linked sources, which are the analyst's own and are never changed."""
        for source in self._case.sources.where("NOT preserved"):
            name = f"{source.id} {source.name}, linked to {source.path}"
            try:
                self._report(name, self._search_remnants(Blob(source.size, Path(source.path))))
            except FileError:
                self._unchecked.append(self._mask.over_text(f"{name} (the file cannot be read)"))

    def carry_out(self, analyst: str, reason: str) -> RedactionResult:
        for holding in list(blob_references(self._case.database)):
            for layout, item in holding.owners:
                name = f"{item} {self._case.sources.get(item).name}" if layout is SOURCES else item
                self._report(name, self._remnants[holding.sha256])
        return RedactionResult(self._record(analyst, reason), tuple(self._still_held), tuple(self._unchecked))

    def _search_remnants(self, blob: Blob) -> RemainingSecretSearch:
        search = RemainingSecretSearch(self._mask, blob.size)
        with blob.open() as stream:
            search.run(stream)
        return search

    def _report(self, name: str, search: RemainingSecretSearch) -> None:
        if search.found:
            self._still_held.append(self._mask.over_text(name))
        elif search.obstacle:
            self._unchecked.append(self._mask.over_text(f"{name} ({search.obstacle})"))

    def _record(self, analyst: str, reason: str) -> Notice | None:
        case = self._case
        self._mask_ledger()
        for layout in TABLE_SPECS.values():
            self._mask_table(layout)
        self._swap_bytes()
        if not self._items:
            return None
        _remove(case.folder / BACKUPS)
        items = shortened(", ".join(item for _, item in self._items), _ITEMS_IN_A_NOTICE)
        left = "".join(
            f" {words}: {shortened('; '.join(names), _ITEMS_IN_A_NOTICE)}."
            for words, names in (("It is still in", self._still_held), ("Not checked", self._unchecked))
            if names
        )
        text = self._mask.over_text(f"{analyst} redacted a secret from {items}.{left} Reason: {reason}")
        notice = Notice(kind=NoticeKind.REDACTION, text=text, details=self._replaced, created_at=now())
        notice = case.notices.add("noticed", notice)
        for (table, item), sha256 in self._items.items():
            if sha256:
                RecordTable(TABLE_SPECS[table], case.database, case.ledger).change(REDACTED, item, sha256=sha256)
            else:
                case.ledger.append(REDACTED, table, item, {}, (), {})
        return notice

    def _masked_copy(self, holding: BlobReference) -> BlobWriter | None:
        blob = self._case.blobs.get(holding.sha256)

        def chunks() -> Iterator[bytes]:
            with blob.open() as stream:
                yield from blocks(stream)

        if is_checksummed(next(chunks(), b"")) or holding.matches(self._mask.over_stream(chunks())):
            return None
        if not holding.matches(chunks()):
            raise StoreError(f"{holding.label} were changed, and a redaction would hide that. Nothing was redacted.")
        spool = self._case.blobs.spool(as_file=isinstance(blob.location, Path))
        self._spools.callback(spool.discard)
        for chunk in self._mask.over_stream(chunks()):
            spool.write(chunk)
        spool.seal()
        return spool

    def _swap_bytes(self) -> None:
        for holding in list(blob_references(self._case.database)):
            if spool := self._copies[holding.sha256]:
                self._case.blobs.keep(spool)
                self._case.blobs.drop(holding.sha256)
                self._replaced[holding.sha256] = new = spool.tally.sha256
                self._items |= {(layout.name, item): new for layout, item in holding.owners}

    def _mask_ledger(self) -> None:
        database = self._case.database
        for entry in database.each(ENTRIES):
            try:
                body = msgspec.json.decode(entry["body"], type=LedgerEntryBody)
                texts = msgspec.json.decode(entry["texts"], type=dict[str, str])
            except UNREADABLE as error:
                raise StoreError(f"Ledger entry {entry['seq']} cannot be read. Nothing was redacted.") from error
            masked = {name: new for name, text in texts.items() if (new := self._mask.over_text(text)) != text}
            if self._mask.over_text(entry["body"]) != entry["body"] or not all(
                text_fits(body, name, text) for name, text in masked.items()
            ):
                raise UsageError(
                    f"That text is in the fixed part of the record of {body.id} (ledger entry {body.seq}), "
                    "which no redaction may change. Nothing was redacted."
                )
            if masked:
                self._replaced |= {text_hash(texts[name]): text_hash(text) for name, text in masked.items()}
                self._items[body.table, body.id] = None
                update = "UPDATE ledger SET texts = ? WHERE seq = ?"
                database.sql.execute(update, [compact_json(texts | masked), entry["seq"]])

    def _mask_table(self, layout: TableSpec[Any]) -> None:
        """Masked in place and not copied from the ledger, so that a row which was tampered with still shows."""
        database = self._case.database
        for row in database.each(f"SELECT {', '.join(['number', *layout.prose])} FROM {layout.name} ORDER BY number"):
            for name, text in row.items():
                if isinstance(text, str) and (masked := self._mask.over_text(text)) != text:
                    update = f"UPDATE {layout.name} SET {name} = ? WHERE number = ?"
                    database.sql.execute(update, [masked, row["number"]])


def _require_idle(case: Case) -> None:
    if not turns.is_idle(case):
        raise BusyError("A turn or a job is running in this case. Stop it, then redact.")


def _scrub(case: Case) -> None:
    """Leave no old page, file or cache."""
    try:
        case.database.value("VACUUM")
        # This waits for readers of the old state, so their files are still there for them.
        blocked = case.database.value("PRAGMA wal_checkpoint(TRUNCATE)")
        with case.database.explaining():
            case.blobs.sweep()
        _remove(case.folder / CACHE)
        if blocked:
            raise StoreError("Something is still reading the case as it was.")
    except StoreError as error:
        raise StoreError(f"The record is redacted, but old copies may remain on disk. {error} {_AGAIN}") from error


def _remove(folder: Path) -> None:
    try:
        if folder.exists():
            shutil.rmtree(folder)
    except OSError as error:
        raise StoreError(f"Cannot remove {folder}. {explain(error)}") from error
