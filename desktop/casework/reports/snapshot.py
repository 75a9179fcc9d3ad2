"""Read one verified state of a case for an export, with the app's credentials masked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casework.engine.credential_mask import CredentialMask
from casework.logs.browsing.triage import unfinished_triage
from casework.records.calls import Author, Call
from casework.records.cases import Notice, Source
from casework.records.claims import Assessment
from casework.records.conversations import TurnRecord
from casework.records.detection import LEVELS
from casework.records.errors import StoreError
from casework.records.exports import ExportOptions
from casework.records.formatting import counted, now
from casework.records.memory import (
    Entity,
    EntityVerdict,
    Finding,
    FindingState,
    MemoryItem,
    OpenQuestion,
    TimelineEvent,
    Todo,
)
from casework.records.placed_facts import PlacedText
from casework.records.report import WORKING_NOTES, ReportPlan
from casework.records.verification import Verification
from casework.reports.incidents import StandingIncident
from casework.reports.material import CaseMaterial, TriagedIncident, masked
from casework.store import report_plan, table_specs
from casework.store.blobs import BlobStore
from casework.store.database import Database
from casework.store.facts import FactReader
from casework.store.ledger import Ledger
from casework.store.memory import revisions
from casework.store.memory.items import MemoryTables
from casework.store.memory.queries import LIVE, ORDERS
from casework.store.tables import TableSpec
from casework.system.files import blocks
from casework.system.text import TextLine, lines_from

R = TypeVar("R")

_ADVERSE = (EntityVerdict.MALICIOUS, EntityVerdict.SUSPICIOUS)
_JUDGED_FIELDS = {"verdict", "value", "kind"}
_ROLES = {Author.ANALYST: "analyst", Author.COMMAND: "triage", Author.MODEL: "model"}


class QuestionAndAnswer(Struct, frozen=True):
    """One turn's question and answer, with the result of the answer's claim check."""

    turn: TurnRecord
    question: str
    answer: PlacedText
    # None if the turn ended before its answer was checked.
    assessment: Assessment | None
    # Whether its question was sent again, edited or not.
    replaced: bool


def role(author: Author) -> str:
    """Return the word that a report uses for an author."""
    return _ROLES.get(author, author)


class CaseSnapshot:
    """The content of a case, as every export reads it.

    Each part is read when it is first needed, so the object must be used inside the database's snapshot.
    """

    def __init__(
        self,
        database: Database,
        verification: Verification,
        mask: CredentialMask,
        material: CaseMaterial,
        options: ExportOptions,
    ) -> None:
        self._database = database
        self._mask = mask
        self.material, self.options = masked(material, mask), options
        self._items = MemoryTables(database, Ledger(database))
        self.facts = FactReader(database, mask.over)
        self.verification = verification
        self.head = Ledger(database).head()
        self.exported_at = now()
        if not (infos := self._read(table_specs.INFO)):
            raise StoreError("The case has lost its title.")
        self.info = infos[0]
        self.marking = f"TLP:{self.info.tlp}"

    @cached_property
    def changed_at(self) -> str:
        query = "SELECT json_extract(body, '$.at') FROM ledger WHERE json_valid(body) ORDER BY seq DESC LIMIT 1"
        return str(self._database.value(query) or self.info.created_at)

    @cached_property
    def unfinished_triage(self) -> str:
        return unfinished_triage(self._database)

    @cached_property
    def plan(self) -> ReportPlan:
        plan = next(iter(self._read(table_specs.REPORT_PLANS)), ReportPlan())
        asked_for = WORKING_NOTES if self.options.with_chat else ()
        return replace(plan, sections_off=tuple(each for each in plan.sections_off if each not in asked_for))

    @cached_property
    def findings(self) -> dict[FindingState, list[Finding]]:
        """Return the findings by their state, without the drafts of incidents that are marked as harmless."""
        harmless = {each.finding for each in self._triaged if each.harmless}
        kept = [x for x in self._findings.values() if not (x.id in harmless and x.state is FindingState.DRAFT)]
        return {state: [each for each in kept if each.state is state] for state in FindingState}

    @property
    def standing_findings(self) -> list[Finding]:
        """Return the confirmed findings, and then the drafts."""
        return [*self.findings[FindingState.CONFIRMED], *self.findings[FindingState.DRAFT]]

    @cached_property
    def incidents(self) -> list[StandingIncident]:
        """Return the incidents of the last triage, the worst first, without those that the analyst has set aside."""
        found = []
        for each in (x for x in self._triaged if not x.harmless):
            if not (finding := self._findings.get(each.finding)) or finding.state is not FindingState.REJECTED:
                cited = each.cited
                found.append(
                    StandingIncident(cited.value, cited.citation, each.steps, finding, each.finding_is_standard)
                )
        return sorted(found, key=lambda each: -LEVELS.index(each.level))

    @cached_property
    def set_aside(self) -> list[str]:
        """Return a count of each kind of thing that the analyst has rejected, replaced or marked as harmless."""
        counts = {
            f"{state} finding": len(self.findings[state]) for state in (FindingState.REJECTED, FindingState.REPLACED)
        }
        counts["harmless incident"] = sum(each.harmless for each in self._triaged)
        return [counted(count, noun) for noun, count in counts.items() if count]

    def only_tells_an_incident(self, finding: Finding) -> bool:
        """Return whether a finding is an incident's own, and still has the words that triage gave it."""
        return finding.id in self._standard_findings

    @cached_property
    def summary_is_stale(self) -> bool:
        return report_plan.summary_is_stale(self._database, self.plan)

    @cached_property
    def draft_of_summary(self) -> QuestionAndAnswer | None:
        """Return the turn in which a model drafted the report's summary, or None if none did."""
        number = table_specs.MESSAGES.number(self.plan.summary_message)
        turns = {each.turn for each in self._read(table_specs.MESSAGES, f"number = {number or 0}")}
        return next((each for each in self.exchanges if each.turn.id in turns), None) if turns else None

    @cached_property
    def entities(self) -> list[Entity]:
        order = "verdict != 'malicious', verdict != 'suspicious', verdict = 'benign', kind, number"
        return self._read(table_specs.ENTITIES, LIVE, order)

    @cached_property
    def indicators(self) -> list[Entity]:
        return self.indicators_of(self.incidents)

    def indicators_of(self, incidents: Sequence[StandingIncident]) -> list[Entity]:
        """Return the entities that anyone, including a model, judged suspicious or malicious.

        Triage's verdict on an address does not count if the address is only in incidents other than these.
        """
        kept = {each for incident in incidents for step in incident.steps for each in (step.source_ip, step.dest_ip)}
        dropped = {x for each in self._triaged for x in each.cited.value.addresses} - kept
        adverse = (each for each in self.entities if each.verdict in _ADVERSE)
        return [x for x in adverse if x.value not in dropped or self.verdict_author(x) is not Author.COMMAND]

    @cached_property
    def events(self) -> list[TimelineEvent]:
        return list(filter(self._stands, self._read(table_specs.EVENTS, LIVE, ORDERS[TimelineEvent])))

    @cached_property
    def questions(self) -> list[OpenQuestion]:
        return self._read(table_specs.QUESTIONS, f"{LIVE} AND answer IS NULL")

    @cached_property
    def todos(self) -> list[Todo]:
        return list(filter(self._stands, self._read(table_specs.TODOS, f"{LIVE} AND state != 'done'", ORDERS[Todo])))

    @cached_property
    def calls(self) -> dict[str, Call]:
        return {call.id: call for call in self._read(table_specs.CALLS)}

    @cached_property
    def sources(self) -> list[Source]:
        return self._read(table_specs.SOURCES)

    @cached_property
    def notices(self) -> list[Notice]:
        return self._read(table_specs.NOTICES)

    @cached_property
    def exchanges(self) -> list[QuestionAndAnswer]:
        """Return each turn's question, with the last checked version of its answer or else its last message."""
        messages = self._read(table_specs.MESSAGES, "author IN ('analyst', 'model', 'command', 'assembled')")
        by_id = {message.id: message for message in messages}
        asked = {message.turn: message.text for message in reversed(messages) if message.author is Author.ANALYST}
        answered = {message.turn: message for message in messages if message.author is not Author.ANALYST}
        checks = {check.turn: check for check in self._read(table_specs.CHECKS)}
        answered |= {turn: by_id[check.message] for turn, check in checks.items() if check.message in by_id}
        answers = {turn: self.facts.in_message(message) for turn, message in answered.items()}
        results = {turn: check.result for turn, check in checks.items()}
        turns = self._read(table_specs.TURNS)
        replaced = {turn.replaces for turn in turns}
        return [
            QuestionAndAnswer(
                turn,
                asked.get(turn.id, ""),
                answers.get(turn.id, PlacedText("")),
                results.get(turn.id),
                turn.id in replaced,
            )
            for turn in turns
            if turn.id in asked or turn.id in answered
        ]

    def verdict_author(self, entity: Entity) -> Author | None:
        """Return the author who gave this value this verdict, or None if there is none or the ledger is damaged.

        An author who only adds a tag or a citation later does not count.
        """
        if entity.verdict is not EntityVerdict.UNKNOWN:
            # The error can be ignored here, because the verification reports a damaged ledger.
            with suppress(StoreError, msgspec.MsgspecError):
                for revision in reversed(revisions.history(self._items, entity.id)):
                    if _JUDGED_FIELDS.intersection(revision.changed) or revision.item.generation == 0:
                        return revision.item.writer.author
        return None

    def lines(self, call: Call, numbers: set[int], width: int) -> Iterator[TextLine]:
        """Yield the lines of a call's raw output that have these numbers, masked and cut to `width`."""
        first, last = min(numbers), max(numbers)
        with BlobStore(self._database.path.parent, self._database).get(call.sha256 or "").open() as stream:
            for line in lines_from(blocks(stream), first, width):
                if line.number in numbers:
                    yield TextLine(line.number, self._mask.over(line.text, excerpt=True), line.cut)
                if line.number >= last:
                    return

    def _stands(self, item: MemoryItem) -> bool:
        """Return whether an item is anything but triage's own note on something that the analyst has set aside."""
        if item.writer.author is not Author.COMMAND:
            return True
        findings = {each for each in item.links if table_specs.FINDINGS.number(each)}
        of_triage = {each for each in item.evidence if self._triaged and each.startswith(self._triage_prefix)}
        return not (findings or of_triage) or not self._standing.isdisjoint(findings | of_triage)

    @property
    def _triage_prefix(self) -> str:
        return f"{self._triaged[0].cited.citation.evidence}:"

    @cached_property
    def _standing(self) -> set[str]:
        """Return the ids of the findings, and the citations of the incidents and steps, that are not set aside."""
        cited = (x for each in self.incidents for x in (each.citation, *(step.citation for step in each.cited_steps)))
        return {*(each.id for each in self.standing_findings), *map(str, cited)}

    @property
    def _triaged(self) -> Sequence[TriagedIncident]:
        return self.material.triage.incidents if self.material.triage else ()

    @cached_property
    def _findings(self) -> dict[str, Finding]:
        found = self._read(table_specs.FINDINGS, LIVE, "confidence != 'high', confidence = 'low', number")
        return {each.id: each for each in found}

    @cached_property
    def _standard_findings(self) -> set[str]:
        return {each.finding.id for each in self.incidents if each.finding and each.finding_is_standard}

    def _read(self, spec: TableSpec[R], condition: str = "1", order: str = "number") -> list[R]:
        records = []
        for row in self._database.each(f"SELECT * FROM {spec.name} WHERE {condition} ORDER BY {order}"):
            if self._mask.longest:
                row |= {name: self._mask.over(row[name]) for name in spec.free_text if isinstance(row[name], str)}
            records.append(spec.load(row))
        return records
