"""Case memory: what the analyst and the assistant have written down, apart from chat and tool output."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from casework.records.calls import Author
from casework.records.claims import Assessment


class EntityKind(StrEnum):
    ADDRESS = "address"
    DOMAIN = "domain"
    URL = "url"
    HASH = "hash"
    ACCOUNT = "account"
    HOST = "host"
    FILE = "file"
    OTHER = "other"


class EntityVerdict(StrEnum):
    UNKNOWN = "unknown"
    BENIGN = "benign"
    SUSPICIOUS = "suspicious"
    MALICIOUS = "malicious"


class Level(StrEnum):
    """A finding's confidence, or a to-do's priority."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class FindingState(StrEnum):
    DRAFT = "draft"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    # It was confirmed, until a draft that proposed to replace it was.
    REPLACED = "replaced"


class TodoState(StrEnum):
    OPEN = "open"
    DOING = "doing"
    DONE = "done"


class ChangeAuthor(Struct, frozen=True):
    """Who makes a change, and through which conversation and tool call, if any."""

    author: Author
    conversation: str | None = None
    call: str | None = None


class MemoryItem(Struct, frozen=True, kw_only=True):
    id: str = ""
    # Rises with every revision.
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
        raise NotImplementedError


class Entity(MemoryItem, frozen=True, kw_only=True):
    kind: EntityKind
    value: str
    verdict: EntityVerdict = EntityVerdict.UNKNOWN
    tags: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        return self.value


class Relation(MemoryItem, frozen=True, kw_only=True):
    """Reads as a sentence: the entity `subject`, the label, the entity `target`."""

    subject: str
    label: str
    target: str

    @property
    def headline(self) -> str:
        return f"{self.subject} {self.label} {self.target}"


class Finding(MemoryItem, frozen=True, kw_only=True):
    observation: str
    interpretation: str = ""
    confidence: Level = Level.MEDIUM
    technique: str = ""
    state: FindingState = FindingState.DRAFT
    replaces: str | None = None
    # The claim check, where evidence is cited. A claim's `start` and `end` index `statement`.
    assessment: Assessment | None = None

    @property
    def headline(self) -> str:
        return self.observation

    @property
    def statement(self) -> str:
        """The text that the claim check reads: each line, with the citations."""
        lines = f"{self.observation}\n{self.interpretation}".split("\n")
        return "\n\n".join(f"{line.strip()} [{', '.join(self.evidence)}]" for line in lines if line.strip())


class OpenQuestion(MemoryItem, frozen=True, kw_only=True):
    text: str
    # The id of the finding that answers it. None while it is open.
    answer: str | None = None

    @property
    def headline(self) -> str:
        return self.text


class TimelineEvent(MemoryItem, frozen=True, kw_only=True):
    text: str
    # ISO 8601 in UTC, to the millisecond.
    at: str
    time_text: str
    # The analyst's time zone, where `time_text` named none.
    assumed_zone: str = ""

    @property
    def headline(self) -> str:
        return self.text


class Todo(MemoryItem, frozen=True, kw_only=True):
    title: str
    priority: Level = Level.MEDIUM
    # As 2026-03-09.
    due: str | None = None
    state: TodoState = TodoState.OPEN

    @property
    def headline(self) -> str:
        return self.title


class MemoryEntry(Struct, frozen=True, kw_only=True):
    """A new item or a change, as it was typed. None leaves a field alone, and "" clears it."""

    # The value, observation, question, description, title, or a relation's label.
    text: str | None = None
    # Ids of evidence and of other items, with commas or spaces between: "E2:8, F1".
    links: str | None = None
    removed: bool | None = None
    # An entity's. With no kind, a new one's is read from its value. Tags have commas between.
    kind: str | None = None
    verdict: str | None = None
    tags: str | None = None
    # A relation's: the ids or the values of two entities.
    subject: str | None = None
    target: str | None = None
    # A finding's.
    interpretation: str | None = None
    confidence: str | None = None
    technique: str | None = None
    # A finding's or a to-do's.
    state: str | None = None
    # A question's: the id of a finding.
    answer: str | None = None
    # An event's.
    time: str | None = None
    # A to-do's.
    priority: str | None = None
    due: str | None = None


class EditConflict(Struct, frozen=True, kw_only=True):
    """A change that was refused because its item had moved on. It waits to be applied or dismissed."""

    id: str = ""
    item: str
    seen_generation: int
    entry: MemoryEntry
    writer: ChangeAuthor
    created_at: str
    settled: bool = False


class MemoryPrompt(Struct, frozen=True, kw_only=True):
    """What the model was told of the case's memory in one turn, exactly as it was sent."""

    id: str = ""
    turn: str
    text: str


class Revision(Struct, frozen=True):
    """An item as one ledger entry left it."""

    seq: int
    at: str
    action: str
    item: MemoryItem
    # The fields that differ from the revision before.
    changed: tuple[str, ...]


class MemoryCounts(Struct, frozen=True):
    """Removed items are not counted."""

    entities: int
    relations: int
    findings: int
    questions: int
    events: int
    todos: int
    pending_todos: int
    conflicts: int


class HistogramBar(Struct, frozen=True):
    """How many events lie at or after `start`, and before `end`."""

    start: datetime
    end: datetime
    count: int


class EntityGraph(Struct, frozen=True):
    entities: tuple[Entity, ...]
    # Only those between two of `entities`.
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
