"""Let the analyst read and write a case's memory. A wrong value raises `UsageError` and changes nothing."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from casework.analysis import indicators, times
from casework.analysis.citations import Citation, brackets
from casework.analysis.placements import MARK, disarmed, placement_of
from casework.memory import values
from casework.memory.writer import MemoryWriter
from casework.records.calls import Author
from casework.records.errors import ConflictError
from casework.records.memory import (
    ChangeAuthor,
    EditConflict,
    Entity,
    EntityGraph,
    Finding,
    FindingState,
    MemoryCounts,
    MemoryEntry,
    MemoryItem,
    OpenQuestion,
    Revision,
    TimelineEvent,
    Todo,
)
from casework.store.facts import FactReader
from casework.store.memory import queries, revisions, updates
from casework.store.memory.items import T
from casework.store.memory.queries import STANDING_FINDINGS
from casework.system.home import resource
from casework.system.threads import in_thread, uninterruptible
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R")


class CaseMemory:
    """The analyst's access to the memory of one case.

    `seen` is always the item as the analyst last saw it. If it has changed since, `ConflictError` is raised.
    """

    def __init__(self, workspace: Workspace, case: OpenCase) -> None:
        self._preferences = workspace.preferences
        self._case = case.store
        self._items = case.store.memory

    async def changed_after(self, seq: int) -> tuple[int, set[str]]:
        """Return the newest ledger entry's number, and the ids of items and conflicts written since entry `seq`.

        Writes by other processes are included.
        """
        changes = await _read(self._case.ledger.changes_after, seq)
        tables = {table.spec.name for table in (*self._items.tables.values(), self._items.conflicts)}
        return changes[-1].seq if changes else seq, {change.id for change in changes if change.table in tables}

    async def counts(self) -> MemoryCounts:
        return await _read(queries.counts, self._items)

    async def get(self, item: str) -> MemoryItem:
        return await _read(self._items.get, item)

    async def page(self, kind: type[T], limit: int, offset: int = 0, text: str = "", removed: bool = False) -> list[T]:
        """Return items of one kind, the most important first. Events are in order of time.

        With `text`, return only the items that hold all its words. A `limit` of -1 means no limit.
        """
        return await _read(queries.page, self._items, kind, limit, offset, [text, indicators.refang(text)], removed)

    async def citing(self, evidence: str, limit: int = 50) -> list[MemoryItem]:
        return await _read(queries.citing, self._items, evidence, limit)

    async def graph(self, limit: int, around: str | None = None) -> EntityGraph:
        """Return at most `limit` entities: those nearest to the entity `around`, or else the best connected."""
        return await _read(queries.graph, self._items, limit, around)

    async def history(self, item: str) -> list[Revision]:
        """Return the revisions of an item, oldest first."""
        return await _read(revisions.history, self._items, item)

    async def conflicts(self) -> list[EditConflict]:
        """Return the refused changes that have not been applied or dismissed."""
        return await _read(self._items.conflicts.where, "NOT settled")

    async def brief(self, turn: str) -> str:
        """Return what the model was told about memory in that turn, or ""."""
        found = await _read(self._items.briefs.first, "turn = ?", [turn])
        return found.text if found else ""

    async def add(self, kind: type[T], entry: MemoryEntry, conversation: str | None = None) -> T:
        """Add an item and return it. If the entity, relation or event exists already, extend and return that one."""
        return await self._memory_writer(conversation).add(kind, entry)

    async def edit(self, seen: T, entry: MemoryEntry, conversation: str | None = None) -> T:
        return _unless_refused(await self._memory_writer(conversation).edit(seen, seen.generation, entry))

    async def keep_fact(self, evidence: str, conversation: str | None = None) -> Finding:
        """Add a draft finding that is one fact, unless there is such a finding already, and return it."""
        same = f"{STANDING_FINDINGS} AND observation = ?"
        known = await _read(self._items.of(Finding).first, same, [placement_of(evidence)])
        return known or await self._memory_writer(conversation).add_facts([evidence])

    async def renew_facts(self, seen: Finding) -> Finding:
        """Replace each fact of a finding that no longer holds by the one that does, as a change by the analyst."""
        facts = await _read(FactReader(self._case.database).of_finding, seen)
        newer = {each.fact.id: each.now.fact.id for each in facts if each.now}
        text, interpretation = (
            MARK.sub(lambda mark: placement_of(newer[old]) if (old := f"E{mark[1]}") in newer else mark[0], each)
            for each in (seen.observation, seen.interpretation)
        )
        links = " ".join(each for each in (*seen.evidence, *seen.links) if each not in newer)
        return await self.edit(seen, MemoryEntry(text=text, interpretation=interpretation, links=links))

    async def confirm(self, seen: Finding) -> Finding:
        return await self.edit(seen, MemoryEntry(state=FindingState.CONFIRMED))

    async def reject(self, seen: Finding) -> Finding:
        return await self.edit(seen, MemoryEntry(state=FindingState.REJECTED))

    async def answer(self, seen: OpenQuestion, finding: str) -> OpenQuestion:
        return await self.edit(seen, MemoryEntry(answer=finding))

    async def remove(self, seen: T) -> T:
        return await self.edit(seen, MemoryEntry(removed=True))

    async def undo(self, seen: T) -> T:
        """Undo the last revision by making a new one, and return the item. Undoing twice restores the revision."""
        return await self._case.write(updates.undo, self._items, seen, ChangeAuthor(Author.ANALYST))

    async def apply(self, conflict: EditConflict, seen: T) -> T:
        """Apply a refused change to the item as it is now, as a change by the analyst. Return the item."""
        memory_writer = self._memory_writer(None, lambda: self._settle("applied", conflict))
        return _unless_refused(await memory_writer.edit(seen, seen.generation, conflict.entry))

    async def dismiss(self, conflict: EditConflict) -> None:
        await self._case.write(self._settle, "dismissed", conflict)

    def _settle(self, action: str, conflict: EditConflict) -> None:
        self._items.conflicts.change(action, conflict.id, expect={"settled": False}, settled=True)

    def _memory_writer(self, conversation: str | None, guard: Callable[[], object] = lambda: None) -> MemoryWriter:
        own_zone = self._preferences.read().analyst.time_zone
        return MemoryWriter(self._case, ChangeAuthor(Author.ANALYST, conversation), own_zone, guard)


def citations(item: MemoryItem) -> list[Citation]:
    return [bracket.citations[0] for cited in item.evidence for bracket in brackets(f"[{cited}]")]


def hand_over(todo: Todo) -> str:
    """Return the message that asks the assistant to do a to-do. Show it before it is sent in the analyst's name."""
    linked = ", ".join([*todo.evidence, *todo.links])
    template = resource("memory/hand-over.txt").read_text(encoding="utf-8").strip()
    return template.format(id=todo.id, title=todo.title, links=f"See {linked}. " if linked else "")


async def suggest(kind: type[MemoryItem], selected: str, citation: Citation | None = None) -> MemoryEntry:
    """Return values to fill a form with, from text that was selected in evidence or in an answer."""
    text = (selected if kind is Entity else disarmed(selected))[: values.LONGEST_TEXT].strip()
    return await in_thread(_suggestion, kind, text, citation)


async def _read(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Run a read on a thread. Wait for it even when cancelled, so that the case is never closed during a read."""
    return await uninterruptible(in_thread(function, *args, **kwargs))


def _suggestion(kind: type[MemoryItem], text: str, citation: Citation | None) -> MemoryEntry:
    cited = [citation] if citation else [each for bracket in brackets(text) for each in bracket.citations]
    links = ", ".join(dict.fromkeys(map(str, cited)))
    if kind is Entity:
        if len(found := indicators.find(text)) == 1 and len(text.split()) > 1:
            text = found[0].value
        return MemoryEntry(text=text, kind=values.kind_of(text), links=links)
    if kind is TimelineEvent:
        return MemoryEntry(text=text, time=next((text[at.start : at.end] for at in times.find(text)), ""), links=links)
    return MemoryEntry(text=text, links=links)


def _unless_refused(result: T | EditConflict) -> T:
    if isinstance(result, EditConflict):
        raise ConflictError(
            f"{result.item} was changed meanwhile. Your change is kept as {result.id}, to apply or not."
        )
    return result
