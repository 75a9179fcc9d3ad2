"""Write triage's results into case memory. A second run adds nothing twice, and keeps the analyst's changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from casework.memory.writer import MemoryWriter
from casework.records.coverage import correction_hint
from casework.records.errors import UsageError
from casework.records.memory import (
    Entity,
    EntityKind,
    EntityVerdict,
    Finding,
    MemoryEntry,
    MemoryItem,
    Relation,
    TimelineEvent,
    Todo,
)
from casework.system.threads import in_thread
from casework.workflows.triage.playbooks import PlaybookCheck, SummarySection
from casework.workflows.triage.runner import ResultRow, SourceResults
from casework.workflows.triage.templates import filled


@dataclass
class TriageWriter:
    """Turns the rows of triage's checks into entities, relations, events, findings and to-dos."""

    memory_writer: MemoryWriter
    # Which of memory and the to-do list are switched on.
    keeps_memory: bool
    keeps_todos: bool
    # Every item for something that this run saw, whether it is new or not.
    items: dict[str, MemoryItem] = field(default_factory=dict)

    async def record_row(self, source: SourceResults, check: PlaybookCheck, row: ResultRow) -> MemoryItem | None:
        """Write the items for one row of a check, and return the finding if the row makes one."""
        values, cited = {"source": source.name, **row.values}, str(row.citation)
        entities, finding = [], None
        if self.keeps_memory:
            entities = [
                await self._entity(check, kind, values.get(name), cited) for name, kind in check.entities.items()
            ]
            if check.relation and entities[0] and entities[1]:
                await self._add(
                    Relation,
                    MemoryEntry(text=check.relation, links=cited, subject=entities[0].id, target=entities[1].id),
                )
            links = " ".join([cited, *(entity.id for entity in entities if entity)])
            # An item may be read without the summary, so it says what was assumed, such as the year.
            notes = " ".join(map(_without_hint, source.notes))
            assumed = " and ".join(source.assumed_options).replace("_", " ")
            for time, text in check.events.items():
                happened = await in_thread(self._event_text, filled(text, values), assumed, values.get(time))
                await self._add(TimelineEvent, MemoryEntry(text=happened, links=links, time=values.get(time)))
            if check.interpretation:
                entry = MemoryEntry(
                    text=filled(check.say, values),
                    links=links,
                    interpretation=f"{filled(check.interpretation, values)} {notes}".strip(),
                    confidence=check.confidence,
                    technique=values.get("technique") or check.technique,
                )
                finding = await self._once(Finding, "observation", entry, partial(self._is_same_finding, source))
        for title in check.todos if self.keeps_todos else ():
            priority = "high" if check.section is SummarySection.ALARM else "medium"
            entry = MemoryEntry(text=filled(title, values), links=finding.id if finding else cited, priority=priority)
            await self._once(Todo, "title", entry, partial(self._is_same_todo, finding))
        return finding

    async def _entity(self, check: PlaybookCheck, kind: EntityKind, value: object, cited: str) -> MemoryItem | None:
        entity = await self._add(Entity, MemoryEntry(text=str(value), links=cited, kind=kind)) if value else None
        unjudged = isinstance(entity, Entity) and entity.verdict is EntityVerdict.UNKNOWN
        if unjudged and kind is EntityKind.ADDRESS and check.section is SummarySection.ALARM:
            return await self._add(
                Entity, MemoryEntry(text=str(value), links=cited, kind=kind, verdict=EntityVerdict.SUSPICIOUS)
            )
        return entity

    def _event_text(self, text: str, assumed: str, time: str | None) -> str:
        """Return an event's text. If the analyst has since given what was assumed, the earlier event keeps its text."""
        same = "NOT removed AND time_text = ?1 AND substr(text, 1, length(?2)) = ?2 AND text LIKE '% assumed)'"
        known = self.memory_writer.case.memory.of(TimelineEvent).first(same, [time, f"{text} ("])
        return known.text if known else text + (f" ({assumed} assumed)" if assumed else "")

    def _is_same_finding(self, source: SourceResults, known: MemoryItem) -> bool:
        """Return whether an earlier finding with the same text is this one.

        It must be about the same file, and not belong to another row of this run.
        """
        calls = (self.memory_writer.case.calls.get(citation.partition(":")[0]) for citation in known.evidence)
        return known.id not in self.items and any(read.path in source.paths for call in calls for read in call.reads)

    def _is_same_todo(self, finding: MemoryItem | None, known: MemoryItem) -> bool:
        return finding is None or finding.id in known.links or not known.links

    async def _once(
        self, kind: type[MemoryItem], column: str, entry: MemoryEntry, same: Callable[[MemoryItem], bool]
    ) -> MemoryItem | None:
        """Add an item unless an earlier run did, and return it.

        An item that the analyst rejected or removed is not added again. One that a correction withdrew is.
        """

        def earlier() -> MemoryItem | None:
            items = self.memory_writer.case.memory.of(kind).where(f"{column} = ?", [entry.text])
            return next((item for item in items if not item.withdrawn and same(item)), None)

        if known := await in_thread(earlier):
            self.items[known.id] = known
            return known
        return await self._add(kind, entry)

    async def _add(self, kind: type[MemoryItem], entry: MemoryEntry) -> MemoryItem | None:
        # A log can have a name where an address belongs, or no time. The summary still shows the row.
        with suppress(UsageError):
            item = await self.memory_writer.add(kind, entry)
            self.items[item.id] = item
            return item
        return None


def _without_hint(note: ResultRow) -> str:
    """Return a note's text without its hint. Memory goes into reports, whose readers cannot change an option."""
    text: str = note.values["note"]
    return text.replace(correction_hint(option), "") if (option := note.values.get("assumed")) else text
