"""Write to case memory for the analyst and for tools: parse the entry, check its claims, and save it."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis.placements import placement_of
from casework.memory import entries
from casework.records.calls import Author
from casework.records.claims import Assessment
from casework.records.errors import UsageError
from casework.records.formatting import now
from casework.records.memory import (
    ChangeAuthor,
    EditConflict,
    Finding,
    FindingState,
    MemoryEntry,
    MemoryItem,
    Relation,
    TimelineEvent,
)
from casework.store.case import Case
from casework.store.corrections import fixed_evidence
from casework.store.evidence_reader import StoredEvidenceReader
from casework.store.memory import updates
from casework.store.memory.items import T
from casework.system import workers
from casework.system.threads import in_thread

R = TypeVar("R")

OWN_NOTES = ("memory", "todo")


class MemoryWriter(Struct, frozen=True):
    """Adds and edits memory items for one author. An entry that is not valid raises `UsageError`."""

    case: Case
    writer: ChangeAuthor
    own_zone: str
    # This runs first in the write's transaction. It can raise an error to cancel the write.
    guard: Callable[[], object] = lambda: None

    async def add(self, kind: type[T], entry: MemoryEntry) -> T:
        """Save a new item and return it. If the same item exists, the two are merged."""
        return await self._write(updates.add, await self.prepare(kind, entry))

    async def add_together(self, items: Sequence[T]) -> list[T]:
        """Save the items that `prepare` gave, all or none, and return them as `add` does."""
        return await self._write(lambda memory: [updates.add(memory, each) for each in items])

    async def prepare(self, kind: type[T], entry: MemoryEntry) -> T:
        """Return the checked item that an entry describes, without saving it."""
        fields = await in_thread(entries.fields, self.case, kind, entry, self.own_zone)
        writer = self.writer
        item = kind(author=writer.author, conversation=writer.conversation, created_at=now(), writer=writer, **fields)
        if isinstance(item, Finding) and item.state is not FindingState.DRAFT:
            raise UsageError("A finding begins as a draft.")
        return await self._checked(item, None)

    async def add_facts(self, evidence: Sequence[str], entry: MemoryEntry | None = None) -> Finding:
        """Save a draft finding whose observation is these facts, after the entry's own text, and return it."""
        entry = entry or MemoryEntry()
        return await self.add(Finding, replace(entry, text="\n".join([entry.text or "", *map(placement_of, evidence)])))

    async def edit(self, current: T, seen: int, entry: MemoryEntry) -> T | EditConflict:
        """Apply an entry and return the saved item, or an `EditConflict` if `seen` is not the current generation."""
        fields = await in_thread(entries.fields, self.case, type(current), entry, self.own_zone, current)
        wanted = await self._checked(replace(current, **fields), current)
        return cast(T | EditConflict, await self._write(updates.revise, seen, wanted, entry, self.writer))

    async def _checked(self, item: T, before: MemoryItem | None) -> T:
        if isinstance(item, Relation) and item.subject == item.target:
            raise UsageError("A relation joins two different entities.")
        item = await in_thread(self._marked, item, before)
        if not isinstance(item, Finding) or (isinstance(before, Finding) and before.statement == item.statement):
            return item
        if self.writer.author is not Author.ANALYST:
            self._require_evidence(item)
        found = await workers.compute(_assess, self.case.folder, item.statement) if item.evidence else None
        return cast(T, replace(item, assessment=found))

    def _marked(self, item: T, before: MemoryItem | None) -> T:
        """Return the item, marked as affected if it newly cites a result whose source is now read differently."""
        if not isinstance(item, Finding | TimelineEvent):
            return item
        known = before.evidence if before else ()
        cited = (each.partition(":")[0] for each in fixed_evidence(item) if each not in known)
        marks = (call.affected for each in dict.fromkeys(cited) for call in self.case.with_origins(each))
        new = [mark for mark in dict.fromkeys(marks) if mark not in item.affected]
        return cast(T, replace(item, affected=" ".join([item.affected, *new]).strip()))

    def _require_evidence(self, finding: Finding) -> None:
        calls = [self.case.calls.get(citation.partition(":")[0]) for citation in finding.evidence]
        if not any(call.sha256 and call.integration not in OWN_NOTES for call in calls):
            raise UsageError(
                "A finding must cite the output of a tool, such as E2. Memory and to-dos are not evidence."
            )

    async def _write(self, change: Callable[..., R], *arguments: Any) -> R:
        def guarded() -> R:
            self.guard()
            return change(self.case.memory, *arguments)

        return await self.case.write(guarded)


def _assess(folder: Path, statement: str) -> Assessment:
    from casework.claims import check

    with closing(StoredEvidenceReader(folder)) as evidence_reader:
        return check(statement, evidence_reader)
