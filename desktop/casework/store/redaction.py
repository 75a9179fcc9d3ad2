"""Remove a secret from a case, and store that in the ledger so that the case still verifies."""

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
from casework.store.redaction_mask import RedactionMask
from casework.store.remaining_secrets import RemainingSecretSearch, is_checksummed
from casework.store.replay import ENTRIES, REDACTED, UNREADABLE, text_fits
from casework.store.table_specs import SOURCES, TABLE_SPECS
from casework.store.tables import RecordTable, TableSpec
from casework.system.files import blocks, explain
from casework.system.held_files import retry_while_held

_ITEMS_IN_A_NOTICE = 600
_RETRY_ADVICE = "Close the case in other windows and programs, then redact the same text again."


def redact(folder: Path, heads: Path, secret: str, reason: str, analyst: str) -> RedactionResult:
    """Mask the secret wherever possible, and return the sources and outputs where it is or may be left.

    Raises `UsageError` if the text cannot be redacted or there is no reason, `BusyError` if a turn or a job is running,
    `NotFoundError` if the text is not in the case, and `StoreError` if the case is damaged or cannot be changed.
    """
    mask = RedactionMask(well_formed(secret))
    if not (reason := " ".join(well_formed(reason).split())):
        raise UsageError("A redaction needs a reason.")
    with closing(Case(folder, heads)) as case:
        case.database.require_writable()
        with ExitStack() as cleanup, case.database.translating_errors():
            redaction = _Redaction(case, mask, cleanup)
            # The long search runs without the write lock. With the lock, only newer blobs are left to search.
            _require_idle(case)
            redaction.search_bytes()
            redaction.search_linked()
            with case.database.transaction():
                _require_idle(case)
                redaction.search_bytes()
                result = redaction.apply(analyst, reason)
        # This runs even if nothing was found, so that repeating a redaction finishes one that was interrupted here.
        _remove_old_copies(case)
    if not (result.notice or result.still_held or result.unchecked):
        raise NotFoundError("That text is in no message, record, output or preserved source of this case.")
    return result


class _Redaction:
    def __init__(self, case: Case, mask: RedactionMask, cleanup: ExitStack) -> None:
        self._case, self._mask, self._cleanup = case, mask, cleanup
        self._copies: dict[str, BlobWriter | None] = {}
        self._replaced: dict[str, str] = {}
        # Each item that loses the secret, by table and id, with its new hash if its bytes change.
        self._items: dict[tuple[str, str], str | None] = {}
        # The search for the secret in each blob after masking, by the hash that the blob had before.
        self._remaining: dict[str, RemainingSecretSearch] = {}
        self._still_held: list[str] = []
        self._unchecked: list[str] = []

    def search_bytes(self) -> None:
        """Make a masked copy of each blob that has not been searched yet, and look for the secret in the result."""
        for reference in list(blob_references(self._case.database)):
            if reference.sha256 not in self._copies:
                self._copies[reference.sha256] = copy = self._masked_copy(reference)
                blob = copy.blob if copy else self._case.blobs.get(reference.sha256)
                self._remaining[reference.sha256] = self._search_remaining(blob)

    def search_linked(self) -> None:
        """Search the files of linked sources. They are the analyst's own files, and are never changed."""
        for source in self._case.sources.where("NOT preserved"):
            name = f"{source.id} {source.name}, linked to {source.path}"
            try:
                self._report(name, self._search_remaining(Blob(source.size, Path(source.path))))
            except FileError:
                self._unchecked.append(self._mask.over_text(f"{name} (the file cannot be read)"))

    def apply(self, analyst: str, reason: str) -> RedactionResult:
        for reference in list(blob_references(self._case.database)):
            for spec, item in reference.owners:
                name = f"{item} {self._case.sources.get(item).name}" if spec is SOURCES else item
                self._report(name, self._remaining[reference.sha256])
        return RedactionResult(self._record(analyst, reason), tuple(self._still_held), tuple(self._unchecked))

    def _search_remaining(self, blob: Blob) -> RemainingSecretSearch:
        search = RemainingSecretSearch(self._mask, blob.size)
        with blob.open() as stream:
            search.run(stream)
        return search

    def _report(self, name: str, search: RemainingSecretSearch) -> None:
        if search.found:
            self._still_held.append(self._mask.over_text(name))
        elif search.unchecked_because:
            self._unchecked.append(self._mask.over_text(f"{name} ({search.unchecked_because})"))

    def _record(self, analyst: str, reason: str) -> Notice | None:
        """Mask the ledger, tables and blobs. Return the stored notice, or None if nothing changed."""
        case = self._case
        self._mask_ledger()
        for spec in TABLE_SPECS.values():
            self._mask_table(spec)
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

    def _masked_copy(self, reference: BlobReference) -> BlobWriter | None:
        """Return a masked copy of a blob, or None if masking would change nothing or would break an archive."""
        blob = self._case.blobs.get(reference.sha256)

        def chunks() -> Iterator[bytes]:
            with blob.open() as stream:
                yield from blocks(stream)

        if is_checksummed(next(chunks(), b"")) or reference.matches(self._mask.over_stream(chunks())):
            return None
        if not reference.matches(chunks()):
            raise StoreError(f"{reference.label} were changed, and a redaction would hide that. Nothing was redacted.")
        copy = self._case.blobs.new_writer(as_file=isinstance(blob.location, Path))
        self._cleanup.callback(copy.discard)
        for chunk in self._mask.over_stream(chunks()):
            copy.write(chunk)
        copy.seal()
        return copy

    def _swap_bytes(self) -> None:
        for reference in list(blob_references(self._case.database)):
            if copy := self._copies[reference.sha256]:
                self._case.blobs.keep(copy)
                self._case.blobs.drop(reference.sha256)
                self._replaced[reference.sha256] = new = copy.digest.sha256
                self._items |= {(spec.name, item): new for spec, item in reference.owners}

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
                database.sql.table("ledger").update(entry["seq"], {"texts": compact_json(texts | masked)})

    def _mask_table(self, spec: TableSpec[Any]) -> None:
        """Mask a table's rows in place. Copying them from the ledger would hide a row that was tampered with."""
        database = self._case.database
        for row in database.each(f"SELECT {', '.join(['number', *spec.free_text])} FROM {spec.name} ORDER BY number"):
            for name, text in row.items():
                if isinstance(text, str) and (masked := self._mask.over_text(text)) != text:
                    database.sql.table(spec.name).update(row["number"], {name: masked})


def _require_idle(case: Case) -> None:
    if not turns.is_idle(case):
        raise BusyError("A turn or a job is running in this case. Stop it, then redact.")


def _remove_old_copies(case: Case) -> None:
    """Remove the old database pages, blob files and caches that may still hold the secret. Raises `StoreError`."""
    try:
        with case.database.translating_errors():
            case.database.sql.vacuum()
        # This waits for readers of the old state, so that their files are not deleted while they need them.
        blocked = case.database.value("PRAGMA wal_checkpoint(TRUNCATE)")
        with case.database.translating_errors():
            case.blobs.sweep()
        _remove(case.folder / CACHE)
        if blocked:
            raise StoreError("Something is still reading the case as it was.")
    except StoreError as error:
        raise StoreError(
            f"The record is redacted, but old copies may remain on disk. {error} {_RETRY_ADVICE}"
        ) from error


def _remove(folder: Path) -> None:
    try:
        if folder.exists():
            retry_while_held(shutil.rmtree, folder)
    except OSError as error:
        raise StoreError(f"Cannot remove {folder}. {explain(error)}") from error
