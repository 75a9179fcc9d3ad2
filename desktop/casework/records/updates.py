"""The one union of events that the engine emits, and that the window and the terminal both render."""

from collections.abc import Callable

from msgspec import Struct

from casework.records.calls import Call
from casework.records.claims import ClaimCheck
from casework.records.conversations import Message, TurnRecord
from casework.records.jobs import Job


class TextDelta(Struct, frozen=True):
    text: str


class ReasoningDelta(Struct, frozen=True):
    text: str


class Progress(Struct, frozen=True):
    """What is going on now. The next progress replaces it."""

    text: str
    fraction: float | None = None


class CallProgress(Struct, frozen=True):
    call: str
    progress: Progress


class Announcement(Struct, frozen=True):
    """Something that the analyst should know, which stays in view."""

    text: str


class ContextUsed(Struct, frozen=True):
    """The estimated tokens of the request that is about to be sent."""

    instructions: int
    tools: int
    memory: int
    history: int
    # Kept free for the reply.
    reserve: int
    window: int
    assumed: bool
    # Where `window` came from.
    source: str

    @property
    def total(self) -> int:
        return self.instructions + self.tools + self.memory + self.history


class MessageSaved(Struct, frozen=True):
    message: Message


class CallChanged(Struct, frozen=True):
    call: Call


class AnswerChecked(Struct, frozen=True):
    check: ClaimCheck


class JobChanged(Struct, frozen=True):
    job: Job


class TurnChanged(Struct, frozen=True):
    turn: TurnRecord


# Each of these is emitted once its record is on disk. The others pass, and are kept nowhere.
Saved = MessageSaved | CallChanged | AnswerChecked | JobChanged | TurnChanged
EngineUpdate = TextDelta | ReasoningDelta | Progress | CallProgress | Announcement | ContextUsed | Saved
Emit = Callable[[EngineUpdate], None]
