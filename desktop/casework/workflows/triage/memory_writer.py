"""Write triage's results into case memory. A second run adds nothing twice, and keeps the analyst's changes."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from casework.analysis.citations import Citation
from casework.analysis.placements import disarmed
from casework.detection.incidents.hosts import is_outside_address
from casework.memory.writer import MemoryWriter
from casework.records.calls import Author
from casework.records.coverage import correction_hint
from casework.records.detection import LEVELS, is_serious
from casework.records.errors import UsageError
from casework.records.incidents import Incident, IncidentStep, Topic
from casework.records.memory import (
    Entity,
    EntityVerdict,
    Finding,
    FindingState,
    MemoryEntry,
    MemoryItem,
    Relation,
    TimelineEvent,
    Todo,
    TodoState,
)
from casework.store import report_plan
from casework.store.corrections import is_untouched
from casework.store.memory import updates
from casework.system.threads import in_thread
from casework.workflows.triage.incident_findings import IncidentFindings, step_key
from casework.workflows.triage.results import Cited, PdfResult, TriageResults
from casework.workflows.triage.sentences import STEPS_IN_A_FINDING, finding_text, main_steps, wording
from casework.workflows.triage.templates import Values, filled

MOST_FINDINGS = 100
_TODOS_OF_A_FINDING = 4
# Only the worst incidents put their steps on the timeline.
_INCIDENTS_WITH_EVENTS, _EVENTS_OF_AN_INCIDENT = 10, 25
_PDF_KEY = "pdf "


@dataclass
class TriageWriter:
    """Turns incidents and the overview into findings, events, entities, relations and to-dos."""

    memory_writer: MemoryWriter
    # Which of memory and the to-do list are switched on.
    keeps_memory: bool
    keeps_todos: bool
    # Every item for something that this run saw, whether it is new or not.
    items: dict[str, MemoryItem] = field(default_factory=dict)
    # The finding that each cited line became.
    findings: dict[Citation, MemoryItem] = field(default_factory=dict)

    async def record(self, results: TriageResults, *, whole_case: bool) -> None:
        """Write the items. After a run on the whole case, untouched drafts of incidents that are gone are withdrawn."""
        memory = self.memory_writer.case.memory
        earlier = [each for each in await in_thread(memory.of(Finding).where, "key != ''") if not each.withdrawn]
        matcher = IncidentFindings(self.memory_writer.case, earlier)
        for number, incident in enumerate(results.incidents[:MOST_FINDINGS]):
            steps = results.steps[incident.value.id]
            entities = await self._steps(steps, results) if number < _INCIDENTS_WITH_EVENTS else []
            await self._incident(incident, steps, entities, _assumptions(results), matcher)
        for pdf in results.pdfs:
            await self._pdf(pdf, earlier)
        for row in results.overview:
            layout = wording("overview")[row.value["topic"]]
            entities = await self._entities(row, layout.get("entities", {}), layout.get("relation", ""))
            if self.keeps_memory and "event" in layout and row.value["first"]:
                links = " ".join([str(row.citation), *(each.id for each in entities)])
                text = filled(layout["event"], row.value)
                await self._add(TimelineEvent, MemoryEntry(text=text, links=links, time=row.value["first"]))
        if whole_case and self.keeps_memory and results.coverage and not results.failed:
            await self.memory_writer.case.write(self._withdraw, [each for each in earlier if each.id not in self.items])

    async def _incident(
        self,
        cited: Cited[Incident],
        steps: Sequence[Cited[IncidentStep]],
        entities: Sequence[MemoryItem],
        notes: str,
        matcher: IncidentFindings,
    ) -> None:
        incident, told = cited.value, main_steps(steps, STEPS_IN_A_FINDING)
        worst = main_steps(steps, 1)[0].value
        entry = MemoryEntry(
            text=finding_text(incident, steps),
            links=" ".join(
                [str(cited.citation), *(str(each.citation) for each in told), *(each.id for each in entities)]
            ),
            interpretation=f"{filled(wording('incident')['interpretation'], {})} {notes}".strip(),
            confidence="medium" if len({step.value.rule_id for step in steps}) > 1 else "low",
            technique=next(iter(worst.techniques), ""),
            severity=incident.level,
            key=step_key(worst),
        )
        values = [each.value for each in steps]
        known = [each for each in matcher.keyed_to(values) if each.id not in self.items]
        outgrown = await in_thread(lambda: {each.id for each in known if not matcher.covers(each, values)})
        finding = await self._finding(entry, known, cited.citation, outgrown)
        priority = "high" if LEVELS.index(incident.level) >= LEVELS.index("high") else "medium"
        await self._todos(_todo_titles(incident, [each.value for each in steps]), priority, finding, cited.citation)

    async def _steps(self, steps: Sequence[Cited[IncidentStep]], results: TriageResults) -> list[MemoryItem]:
        """Write the events and entities of an incident's main steps, and return the entities."""
        options = dict.fromkeys(note.value.assumed for note in results.about(Topic.NOTE) if note.value.assumed)
        assumed, found = " and ".join(options).replace("_", " "), dict[str, MemoryItem]()
        for cited in main_steps(steps, _EVENTS_OF_AN_INCIDENT) if self.keeps_memory else ():
            step = cited.value
            if LEVELS.index(step.level) < LEVELS.index("medium"):
                continue
            address = next(filter(is_outside_address, (step.source_ip, step.dest_ip)), None)
            row = Cited[Values]({"address": address, "user": step.user, "host": step.host}, cited.citation)
            if address and step.user and (step.action, step.outcome) == ("login", "success"):
                await self._entities(row, {"address": "address", "user": "account"}, "got in as")
            elif address and address == step.source_ip:
                await self._entities(row, {"address": "address", "host": "host"}, "reached")
            elif address:
                await self._entities(row, {"host": "host", "address": "address"}, "contacted")
            entities = await self._entities(row, {"user": "account", "host": "host"}, "seen on")
            entities += await self._entities(row, {"address": "address"}, "", suspicious=True)
            found |= {each.id: each for each in entities}
            text = filled(
                "{title:words}[[ on {host}]]: {summary}[[. Rule by {author:words}]]",
                {"title": step.title, "host": step.host, "summary": step.summary, "author": step.author},
            )
            links = " ".join([str(cited.citation), *(each.id for each in entities)])
            if step.start:
                text = await in_thread(self._event_text, text, assumed, step.start)
                await self._add(TimelineEvent, MemoryEntry(text=text, links=links, time=step.start))
        return list(found.values())

    async def _pdf(self, pdf: PdfResult, earlier: Sequence[Finding]) -> None:
        texts = wording("pdf")
        for row in pdf.links:
            await self._entities(row, {"target": "url"}, "")
        if pdf.active:
            first = pdf.active[0]
            entry = MemoryEntry(
                text=" ".join(filled(texts["active"], row.value) for row in pdf.active[:STEPS_IN_A_FINDING]),
                links=" ".join(str(row.citation) for row in pdf.active[:STEPS_IN_A_FINDING]),
                interpretation=texts["interpretation"],
                confidence="low",
                technique="T1204.002",
                severity="medium",
                key=_PDF_KEY + first.value["name"],
            )
            finding = await self._finding(entry, [each for each in earlier if each.key == entry.key], first.citation)
            await self._todos([filled(texts["todo"], first.value)], "high", finding, first.citation)

    async def _finding(
        self, entry: MemoryEntry, known: Sequence[Finding], cited: Citation, outgrown: Collection[str] = ()
    ) -> MemoryItem | None:
        """Add a finding unless an earlier run did. An untouched draft is brought up to date, and any other is left.

        `outgrown` has the ids of the findings whose incident has gained steps. The analyst has not judged those steps.
        """
        if not self.keeps_memory:
            return None
        case = self.memory_writer.case

        def judged_ones() -> list[Finding]:
            unticked = report_plan.read(case).findings_off
            return [each for each in known if each.id in unticked or not is_untouched(case, each)]

        judged = await in_thread(judged_ones)
        drafts = [each for each in known if each not in judged]
        finding: MemoryItem | None = next((each for each in judged if each.id not in outgrown), None)
        if finding is None and drafts:
            finding = draft = drafts[0]
            if draft.observation != entry.text or draft.id in outgrown:
                await self.memory_writer.edit(draft, draft.generation, entry)
        finding = finding or await self._add(Finding, entry)
        if finding:
            self.items[finding.id] = self.findings[cited] = finding
        return finding

    async def _todos(self, titles: Sequence[str], priority: str, finding: MemoryItem | None, cited: Citation) -> None:
        """Add to-dos, unless an earlier run gave the finding some. The analyst may have reworded those."""

        def earlier() -> list[Todo]:
            todos = (each for each in self.memory_writer.case.memory.of(Todo).where() if not each.withdrawn)
            own = (each for each in todos if each.author is Author.COMMAND)
            return [each for each in own if (finding.id in each.links if finding else each.title in titles)]

        if not self.keeps_todos:
            return
        known = await in_thread(earlier)
        if not known:
            links, new = finding.id if finding else str(cited), []
            for title in titles:
                with suppress(UsageError):
                    entry = MemoryEntry(text=title, links=links, priority=priority)
                    new.append(await self.memory_writer.prepare(Todo, entry))
            # If a crash left only some of them, the next run would never add the others.
            known = await self.memory_writer.add_together(new)
        self.items |= {each.id: each for each in known}

    async def _entities(
        self, row: Cited[Values], kinds: dict[str, str], relation: str, *, suspicious: bool = False
    ) -> list[MemoryItem]:
        """Add the entities in some columns of a row, and a relation between the first two. Return the entities."""
        found = []
        for name, kind in kinds.items() if self.keeps_memory else ():
            entry = MemoryEntry(text=str(row.value.get(name) or ""), links=str(row.citation), kind=kind)
            if entity := await self._add(Entity, entry):
                found.append(entity)
            if suspicious and isinstance(entity, Entity) and entity.verdict is EntityVerdict.UNKNOWN:
                await self._add(Entity, MemoryEntry(text=entry.text, kind=kind, verdict=EntityVerdict.SUSPICIOUS))
        if relation and len(found) > 1:
            await self._add(
                Relation, MemoryEntry(text=relation, links=str(row.citation), subject=found[0].id, target=found[1].id)
            )
        return found

    def _event_text(self, text: str, assumed: str, time: str) -> str:
        """Return an event's text. If the analyst has since given what was assumed, the earlier event keeps its text."""
        same = "NOT removed AND time_text = ?1 AND substr(text, 1, length(?2)) = ?2 AND text LIKE '% assumed)'"
        known = self.memory_writer.case.memory.of(TimelineEvent).first(same, [time, f"{text} ("])
        return known.text if known else text + (f" ({assumed} assumed)" if assumed else "")

    def _withdraw(self, findings: Sequence[Finding]) -> None:
        self.memory_writer.guard()
        case, todos = self.memory_writer.case, self.memory_writer.case.memory.of(Todo)
        drafts = (case.memory.of(Finding).get(each.id) for each in findings)
        gone = [
            each
            for each in drafts
            if each.state is FindingState.DRAFT and not each.removed and is_untouched(case, each)
        ]
        ids = {each.id for each in gone}
        open_todos = todos.where("NOT removed AND state = ?", [TodoState.OPEN]) if gone else []
        for item in [
            *gone,
            *(each for each in open_todos if ids.intersection(each.links) and is_untouched(case, each)),
        ]:
            updates.withdraw(case.memory, item)

    async def _add(self, kind: type[MemoryItem], entry: MemoryEntry) -> MemoryItem | None:
        # A log can have a name where an address belongs. The summary still shows it.
        with suppress(UsageError):
            item = await self.memory_writer.add(kind, entry)
            self.items[item.id] = item
            return item
        return None


def _todo_titles(incident: Incident, steps: Sequence[IncidentStep]) -> list[str]:
    """Return what to do about an incident's serious steps, in the order of the wording's table."""
    templates, titles = wording("todos"), dict[str, str]()
    serious = [step for step in steps if is_serious(step.level)]
    for step in sorted(serious, key=lambda each: -LEVELS.index(each.level)):
        tags = {*step.tactics[:1], *(technique.partition(".")[0] for technique in step.techniques)}
        tag = next((each for each in templates if each in tags), "other")
        place = step.host or step.user or step.source_ip or incident.title
        titles.setdefault(tag, filled(templates[tag], {"place": place, "host": step.host, "user": step.user}))
    specific = [titles[tag] for tag in templates if tag in titles and tag != "other"]
    return specific[:_TODOS_OF_A_FINDING] or [titles["other"]]


def _assumptions(results: TriageResults) -> str:
    """Return what was assumed, without the hints. Memory goes into reports, whose readers cannot change an option."""
    notes = (line.value for line in results.about(Topic.NOTE) if line.value.assumed)
    return disarmed(" ".join(str(note.values["note"]).replace(correction_hint(note.assumed), "") for note in notes))
