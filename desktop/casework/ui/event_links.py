"""Lead from a citation or an item of case memory to the events that it rests on, and on to the original record."""

from contextlib import suppress

from casework.records.browsing import EventCondition, EventFilter
from casework.records.errors import CaseworkError, NotFoundError
from casework.records.memory import Entity, EntityKind, MemoryItem, Relation
from casework.ui.session import WindowSession
from casework.workspace import Citation
from casework.workspace.memory import CaseMemory


async def events_of(session: WindowSession, cited: Citation | MemoryItem) -> EventFilter | None:
    """Return the filter for the events behind a citation or an item, or None if there are none.

    An entity leads to every event that names it.
    """
    if not (case := session.case) or not (marks := session.marks):
        return None
    if isinstance(cited, Entity):
        return EventFilter(conditions=(_naming(cited),))
    found = await marks.records_of(cited)
    if not found and isinstance(cited, Relation):
        ends = [await CaseMemory(session.workspace, case).get(end) for end in (cited.subject, cited.target)]
        found = EventFilter(conditions=tuple(_naming(end) for end in ends if isinstance(end, Entity)))
    return found if case is session.case else None


async def show_events_of(session: WindowSession, item: MemoryItem) -> None:
    """Open the Events view on an item's events. Raises `NotFoundError` if it rests on none."""
    if not (found := await events_of(session, item)):
        raise NotFoundError(f"{item.id} cites no result that leads to events. Open its evidence instead.")
    session.events_wanted.emit(found, found.refs[0] if found.refs else "")


async def open_citation(session: WindowSession, citation: Citation) -> None:
    """Show the cited evidence. If that is one line about one record, or one step, go on to show the record itself."""
    session.evidence_wanted.emit(citation.evidence, citation.first, citation.last)
    if not (case := session.case) or citation.first is None or citation.last not in (None, citation.first):
        return
    # The evidence is on show already, and says what is wrong with it.
    with suppress(CaseworkError):
        if (found := await events_of(session, citation)) and found.refs:
            page = await case.evidence(case.record(citation.evidence)).page(citation.first, 1, 10_000)
            named = (ref for ref in found.refs for line in page.lines if f'"ref":"{ref}"' in line.text)
            if ref := found.refs[0] if len(found.refs) == 1 else next(named, ""):
                session.record_wanted.emit(ref)


def _naming(entity: Entity) -> EventCondition:
    return EventCondition("account" if entity.kind is EntityKind.ACCOUNT else "anywhere", (entity.value,))
