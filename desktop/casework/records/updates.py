"""The updates that the engine emits while it works. The window and the terminal both display them."""

from collections.abc import Callable

from msgspec import Struct

from casework.records.calls import Call
from casework.records.claims import ClaimCheck
from casework.records.conversations import Message, TurnRecord
from casework.records.jobs import Job


class TextDelta(Struct, frozen=True):
    """The next piece of the model's reply."""

    text: str


class ReasoningDelta(Struct, frozen=True):
    """The next piece of the model's reasoning."""

    text: str


class Progress(Struct, frozen=True):
    """A status line about the current work. The next one replaces it."""

    text: str
    fraction: float | None = None


class CallProgress(Struct, frozen=True):
    """The progress of one running call."""

    call: str
    progress: Progress


class Announcement(Struct, frozen=True):
    """A message for the analyst that stays visible."""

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
    """A message has been stored."""

    message: Message


class CallChanged(Struct, frozen=True):
    """A call's record has been created or changed."""

    call: Call


class AnswerChecked(Struct, frozen=True):
    """The claim check of an answer has been stored."""

    check: ClaimCheck


class JobChanged(Struct, frozen=True):
    """A background job has begun or ended."""

    job: Job


class TurnChanged(Struct, frozen=True):
    """A turn's record has been created or changed."""

    turn: TurnRecord


# Each of these is emitted once its record is on disk. The other updates are not stored.
SavedUpdate = MessageSaved | CallChanged | AnswerChecked | JobChanged | TurnChanged
EngineUpdate = TextDelta | ReasoningDelta | Progress | CallProgress | Announcement | ContextUsed | SavedUpdate
Emit = Callable[[EngineUpdate], None]
