"""Case memory: the entities, findings and other items that the analyst and the assistant record."""

from enum import StrEnum

from msgspec import Struct

from casework.records.calls import Author
from casework.records.claims import Assessment


class EntityKind(StrEnum):
    """The type of an entity."""

    ADDRESS = "address"
    DOMAIN = "domain"
    URL = "url"
    HASH = "hash"
    ACCOUNT = "account"
    HOST = "host"
    FILE = "file"
    OTHER = "other"


class EntityVerdict(StrEnum):
    """Whether an entity is judged to be harmful."""

    UNKNOWN = "unknown"
    BENIGN = "benign"
    SUSPICIOUS = "suspicious"
    MALICIOUS = "malicious"


class Level(StrEnum):
    """A finding's confidence, or a to-do's priority."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Severity(StrEnum):
    """How serious a finding is. These are Sigma's levels, the least serious first."""

    INFORMATIONAL = "informational"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class FindingState(StrEnum):
    """Where a finding is in the analyst's review."""

    DRAFT = "draft"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    # It was confirmed, and then a draft that proposed to replace it was confirmed.
    REPLACED = "replaced"


class TodoState(StrEnum):
    """The progress of a to-do."""

    OPEN = "open"
    DOING = "doing"
    DONE = "done"


class ChallengeVerdict(StrEnum):
    """What came of trying to refute a finding."""

    STANDS = "stands"
    WEAKENED = "weakened"
    REFUTED = "refuted"
    NOT_CHECKED = "not checked"


class Challenge(Struct, frozen=True):
    """An attempt to refute a finding. It never changes the finding's state."""

    verdict: ChallengeVerdict
    reason: str
    # The model, or the command if code measured a baseline.
    author: Author
    # The ids of the calls that it made. A verdict other than "not checked" has at least one.
    evidence: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """Return the verdict, and what gave it, as in "Weakened by a baseline"."""
        if self.verdict is ChallengeVerdict.NOT_CHECKED:
            return "Not checked"
        check = "the model's check" if self.author is Author.MODEL else "a baseline"
        return f"{self.verdict.capitalize()} {'after' if self.verdict is ChallengeVerdict.STANDS else 'by'} {check}"

    @property
    def casts_doubt(self) -> bool:
        return self.verdict in (ChallengeVerdict.WEAKENED, ChallengeVerdict.REFUTED)

    @property
    def told(self) -> str:
        return f"{self.label}: {self.reason}"


class Examination(Struct, frozen=True):
    """The work that an investigation did on a to-do. The findings that it gave link to the to-do."""

    # The model, or the command if code made only the plan's measures.
    author: Author
    # The ids of the calls that examined it.
    evidence: tuple[str, ...]
    # What the logs cannot show about it.
    cannot_show: str = ""
    # The to-do that has the findings and `cannot_show`, if this one was examined together with it.
    part_of: str = ""


class ChangeAuthor(Struct, frozen=True):
    """Who makes a change, and through which conversation and tool call, if any."""

    author: Author
    conversation: str | None = None
    call: str | None = None


class MemoryItem(Struct, frozen=True, kw_only=True):
    """The base class of all items in case memory."""

    id: str = ""
    # Increases with every revision.
    generation: int = 0
    removed: bool = False
    # Citations without their brackets: E2, E2:8, E2:8-9.
    evidence: tuple[str, ...] = ()
    # The ids of other items.
    links: tuple[str, ...] = ()
    author: Author
    conversation: str | None = None
    created_at: str
    # Who wrote the newest revision.
    writer: ChangeAuthor

    @property
    def headline(self) -> str:
        """Return the text that represents the item in a list."""
        raise NotImplementedError

    @property
    def withdrawn(self) -> bool:
        """Return whether Casework removed the item because its source is now read differently.

        Unlike an item that the analyst removed, it may be written again.
        """
        return self.removed and self.writer.author is Author.HARNESS


class Entity(MemoryItem, frozen=True, kw_only=True):
    """Something that the case is about, such as an address, an account or a file."""

    kind: EntityKind
    value: str
    verdict: EntityVerdict = EntityVerdict.UNKNOWN
    tags: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        return self.value


class Relation(MemoryItem, frozen=True, kw_only=True):
    """A link between two entities. It reads as a sentence: `subject`, `label`, `target`."""

    subject: str
    label: str
    target: str

    @property
    def headline(self) -> str:
        return f"{self.subject} {self.label} {self.target}"


class Finding(MemoryItem, frozen=True, kw_only=True):
    """An observation from the evidence, with its interpretation."""

    observation: str
    interpretation: str = ""
    confidence: Level = Level.MEDIUM
    technique: str = ""
    state: FindingState = FindingState.DRAFT
    replaces: str | None = None
    # The claim check, where evidence is cited. A claim's `start` and `end` index `statement`.
    assessment: Assessment | None = None
    severity: Severity | None = None
    # Chosen by triage, so that it can find the draft that it made for an incident.
    key: str = ""
    # A sentence that says how the reading of its source has changed since it was written. Empty if it has not.
    affected: str = ""
    # None until an investigation has tried to refute it, and again after its text or evidence has changed.
    challenge: Challenge | None = None

    @property
    def headline(self) -> str:
        return self.observation

    @property
    def statement(self) -> str:
        """Return the text that the claim check reads: each line of the finding, followed by the citations."""
        lines = f"{self.observation}\n{self.interpretation}".split("\n")
        return "\n\n".join(f"{line.strip()} [{', '.join(self.evidence)}]" for line in lines if line.strip())


class OpenQuestion(MemoryItem, frozen=True, kw_only=True):
    """A question that the investigation needs to answer."""

    text: str
    # The id of the finding that answers it. None while it is open.
    answer: str | None = None

    @property
    def headline(self) -> str:
        return self.text


class TimelineEvent(MemoryItem, frozen=True, kw_only=True):
    """An event on the case's timeline. `time_text` is its time as it was given."""

    text: str
    # ISO 8601 in UTC, to the millisecond.
    at: str
    time_text: str
    # The analyst's time zone, where `time_text` named none.
    assumed_zone: str = ""
    # As for a finding.
    affected: str = ""

    @property
    def headline(self) -> str:
        return self.text


class Todo(MemoryItem, frozen=True, kw_only=True):
    """A task on the case's to-do list."""

    title: str
    priority: Level = Level.MEDIUM
    # A date, such as 2026-03-09.
    due: str | None = None
    state: TodoState = TodoState.OPEN
    # Chosen by an investigation, so that it can find the items of its plan.
    key: str = ""
    examination: Examination | None = None

    @property
    def headline(self) -> str:
        return self.title


class MemoryEntry(Struct, frozen=True, kw_only=True):
    """A new item or a change to one, as it was typed. None leaves a field unchanged, and "" clears it."""

    # The value, observation, question, description, title, or a relation's label.
    text: str | None = None
    # Ids of evidence and of other items, with commas or spaces between: "E2:8, F1".
    links: str | None = None
    removed: bool | None = None
    # For an entity. If a new one has no kind, the kind is worked out from its value. Commas separate the tags.
    kind: str | None = None
    verdict: str | None = None
    tags: str | None = None
    # For a relation: the ids or the values of two entities.
    subject: str | None = None
    target: str | None = None
    # For a finding.
    interpretation: str | None = None
    confidence: str | None = None
    technique: str | None = None
    severity: str | None = None
    key: str | None = None
    # For a finding or an event. It can only be cleared.
    affected: str | None = None
    # For a finding or a to-do.
    state: str | None = None
    # For a question: the id of a finding.
    answer: str | None = None
    # For an event.
    time: str | None = None
    # For a to-do.
    priority: str | None = None
    due: str | None = None


class EditConflict(Struct, frozen=True, kw_only=True):
    """A change that was refused because its item had changed meanwhile. It waits to be applied or dismissed."""

    id: str = ""
    item: str
    seen_generation: int
    entry: MemoryEntry
    writer: ChangeAuthor
    created_at: str
    settled: bool = False


class MemoryPrompt(Struct, frozen=True, kw_only=True):
    """The text about case memory that the model was sent in one turn, exactly as it was sent."""

    id: str = ""
    turn: str
    text: str


class Revision(Struct, frozen=True):
    """The state of an item after one ledger entry."""

    seq: int
    at: str
    action: str
    item: MemoryItem
    # The fields that differ from the revision before.
    changed: tuple[str, ...]


class MemoryCounts(Struct, frozen=True):
    """The number of items of each kind in case memory. Removed items are not counted."""

    entities: int
    relations: int
    findings: int
    questions: int
    events: int
    todos: int
    pending_todos: int
    conflicts: int


class EntityGraph(Struct, frozen=True):
    """The entities and relations to draw as a graph."""

    entities: tuple[Entity, ...]
    # Only the relations between two of `entities`.
    relations: tuple[Relation, ...]
    # How many of the case's entities are not in it.
    left_out: int


NOUNS: dict[type[MemoryItem], str] = {
    Entity: "entity",
    Relation: "relation",
    Finding: "finding",
    OpenQuestion: "question",
    TimelineEvent: "event",
    Todo: "to-do",
}
