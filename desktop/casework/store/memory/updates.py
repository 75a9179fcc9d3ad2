"""Apply the rules for changing case memory, which are the same for every writer.

Each function must run inside the case's write transaction.
"""

from typing import Any, cast

from msgspec.structs import replace

from casework.records.calls import Author
from casework.records.errors import ConflictError, UsageError
from casework.records.formatting import now
from casework.records.memory import (
    ChangeAuthor,
    EditConflict,
    Entity,
    EntityVerdict,
    Finding,
    FindingState,
    MemoryEntry,
    MemoryItem,
    OpenQuestion,
    Relation,
    TimelineEvent,
)
from casework.store.memory.items import MemoryTables, T
from casework.store.memory.revisions import differences, history

# The fields by which two items are the same one.
_IDENTITY: dict[type[MemoryItem], tuple[str, ...]] = {
    Entity: ("value", "kind"),
    Relation: ("subject", "label", "target"),
    TimelineEvent: ("at", "text"),
}
_CASEWORK = ChangeAuthor(Author.HARNESS)


def add(items: MemoryTables, item: T) -> T:
    """Save a new item and return it.

    If the same item exists, it gains the new one's evidence, links and tags, and is returned instead. Raises
    `UsageError` if the two have different verdicts.
    """
    if (known := _find_duplicate(items, item)) is None:
        return items.of(type(item)).add("recorded", item)
    changes: dict[str, Any] = {
        name: tuple(dict.fromkeys(getattr(known, name) + getattr(item, name)))
        for name in ("evidence", "links", "tags")
        if hasattr(item, name)
    }
    if isinstance(item, Entity) and isinstance(known, Entity) and item.verdict is not EntityVerdict.UNKNOWN:
        if known.verdict not in (EntityVerdict.UNKNOWN, item.verdict):
            raise UsageError(f"That is {known.id}, whose verdict is {known.verdict}. To change it, edit {known.id}.")
        changes["verdict"] = item.verdict
    return _save(items, "merged", known, replace(known, **changes), item.writer)


def revise(items: MemoryTables, seen: int, wanted: T, entry: MemoryEntry, writer: ChangeAuthor) -> T | EditConflict:
    """Save `wanted`, which is the item with `entry` applied, and return the saved item.

    If `seen` is not the current generation, an `EditConflict` is stored and returned instead. A change to a protected
    finding is saved as a new draft. Raises `UsageError` if the change is not allowed.
    """
    current = items.of(type(wanted)).get(wanted.id)
    if not current.generation == wanted.generation == seen:
        refused = EditConflict(item=current.id, seen_generation=seen, entry=entry, writer=writer, created_at=now())
        return items.conflicts.add("refused", refused)
    if current.removed and wanted.removed and differences(current, wanted):
        raise UsageError(f"{current.id} was removed. Restore it first.")
    if "key" in differences(current, wanted) and writer.author is Author.MODEL:
        raise UsageError(f"The key of {current.id} belongs to triage, and cannot be changed.")
    if entry.affected is not None and writer.author is not Author.ANALYST:
        raise UsageError(f"Only the analyst can clear the mark on {current.id}.")
    if isinstance(current, Finding) and isinstance(wanted, Finding) and current.statement != wanted.statement:
        wanted = cast(T, replace(wanted, challenge=None))
    if isinstance(current, Finding) and isinstance(wanted, Finding) and _is_proposal(current, wanted, writer):
        return cast(T, _propose(items, current, wanted, writer))
    return _save(items, "revised", current, wanted, writer)


def undo(items: MemoryTables, seen: T, writer: ChangeAuthor) -> T:
    """Undo the last revision by adding a new one, and return the item. Undoing the first revision removes the item.

    Raises `ConflictError` if the item has changed since `seen` was read, and `UsageError` if it is a replaced finding.
    """
    *earlier, last = (cast(T, revision.item) for revision in history(items, seen.id))
    if last.generation != seen.generation:
        raise ConflictError(f"{seen.id} was changed meanwhile, so nothing was undone. Look at it again first.")
    if isinstance(last, Finding) and last.state is FindingState.REPLACED:
        raise UsageError(f"{seen.id} was replaced. Undo the confirmation of the finding that replaced it.")
    return _save(items, "undone", last, earlier[-1] if earlier else replace(last, removed=True), writer)


def withdraw(items: MemoryTables, item: T) -> T:
    """Remove an item in Casework's own name, so that it may be written again, and return it."""
    return _save(items, "withdrawn", item, replace(item, removed=True), _CASEWORK)


def annotate(items: MemoryTables, item: T, writer: ChangeAuthor, **fields: Any) -> T:
    """Store what an investigation has done about an item, which was read in this transaction. Return the item."""
    return _save(items, "investigated", item, replace(item, **fields), writer)


def mark_affected(items: MemoryTables, item: Finding | TimelineEvent, sentence: str) -> MemoryItem:
    """Add a sentence to the item's mark, which says how the reading of its source has changed, and return the item."""
    marked = f"{item.affected.replace(sentence, '')} {sentence}"
    return _save(items, "affected", item, replace(item, affected=" ".join(marked.split())), _CASEWORK)


def _is_proposal(current: Finding, wanted: Finding, writer: ChangeAuthor) -> bool:
    """Return whether a change must be saved as a new draft, so that the current finding stays as it is.

    This protects a finding that the analyst has judged, or that another author wrote. Raises `UsageError` if anyone but
    the analyst changes a finding's state, or removes or restores a protected finding.
    """
    if writer.call is None and writer.author is Author.ANALYST:
        return False
    protected = current.state is not FindingState.DRAFT or current.author is not writer.author
    if wanted.state is not current.state or (protected and wanted.removed != current.removed):
        raise UsageError(f"Only the analyst can confirm, reject or remove {current.id}, in the case's memory panel.")
    return protected and bool(differences(current, wanted))


def _propose(items: MemoryTables, current: Finding, wanted: Finding, writer: ChangeAuthor) -> Finding:
    origin: dict[str, Any] = {"author": writer.author, "conversation": writer.conversation, "writer": writer}
    draft = replace(wanted, generation=0, state=FindingState.DRAFT, replaces=current.id, created_at=now(), **origin)
    return items.of(Finding).add("proposed", draft)


def _save(items: MemoryTables, action: str, current: T, wanted: T, writer: ChangeAuthor) -> T:
    if not (changes := differences(current, wanted)):
        return current
    if not wanted.removed and (duplicate := _find_duplicate(items, wanted)):
        raise UsageError(f"{current.id} would be the same as {duplicate.id}. Nothing was changed.")
    saved = items.of(type(current)).change(
        action, current.id, generation=current.generation + 1, writer=writer, **changes
    )
    if isinstance(current, Finding) and isinstance(saved, Finding):
        _update_dependents(items, current, saved, writer)
    return saved


def _update_dependents(items: MemoryTables, before: Finding, after: Finding, writer: ChangeAuthor) -> None:
    """Update the finding that this one replaces, and the questions that either of them answers."""
    if after.replaces and _is_accepted(before) != _is_accepted(after):
        old = items.of(Finding).get(after.replaces)
        if _is_accepted(after) and old.state is not FindingState.REJECTED:
            _save(items, "replaced", old, replace(old, state=FindingState.REPLACED), writer)
            _answer_with(items, old.id, after.id, writer)
        elif old.state is FindingState.REPLACED and not _has_successor(items, old):
            states = [cast(Finding, revision.item).state for revision in history(items, old.id)]
            former = next(state for state in reversed(states) if state is not FindingState.REPLACED)
            _save(items, "reinstated", old, replace(old, state=former), writer)
            _answer_with(items, after.id, old.id, writer)
    if after.removed or after.state is FindingState.REJECTED:
        _answer_with(items, after.id, None, writer)


def _is_accepted(finding: Finding) -> bool:
    return finding.state in (FindingState.CONFIRMED, FindingState.REPLACED) and not finding.removed


def _has_successor(items: MemoryTables, finding: Finding) -> bool:
    return any(map(_is_accepted, items.of(Finding).where("replaces = ?", [finding.id])))


def _answer_with(items: MemoryTables, old: str, new: str | None, writer: ChangeAuthor) -> None:
    for question in items.of(OpenQuestion).where("answer = ?", [old]):
        _save(items, "answered" if new else "reopened", question, replace(question, answer=new), writer)


def _find_duplicate(items: MemoryTables, item: T) -> T | None:
    if not (names := _IDENTITY.get(type(item))):
        return None
    same = items.of(type(item)).where(
        " AND ".join(["removed = 0", *(f"{name} = ?" for name in names)]), [getattr(item, name) for name in names]
    )
    return next((each for each in same if each.id != item.id), None)
