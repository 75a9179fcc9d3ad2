"""The part of a turn that has been streamed but not yet saved."""

from dataclasses import dataclass, field

from casework.records.calls import Author
from casework.records.updates import (
    Announcement,
    CallChanged,
    CallProgress,
    ContextUsed,
    EngineUpdate,
    MessageSaved,
    Progress,
    ReasoningDelta,
    TextDelta,
    TurnChanged,
)


@dataclass
class StreamBuffer:
    """Collects a turn's streamed updates.

    The session keeps one for each conversation, so that nothing is lost while another conversation is shown.
    """

    turn: str = ""
    text: str = ""
    reasoning: str = ""
    progress: Progress | None = None
    announcements: list[str] = field(default_factory=list)
    context: ContextUsed | None = None
    # The latest progress of each running call.
    calls: dict[str, Progress] = field(default_factory=dict)

    def apply(self, event: EngineUpdate) -> None:
        match event:
            case TurnChanged(turn) if turn.id != self.turn:
                self.turn, self.announcements = turn.id, []
            case TextDelta(text):
                self.text, self.progress = self.text + text, None
            case ReasoningDelta(text):
                self.reasoning, self.progress = self.reasoning + text, None
            case Progress():
                self.progress = event
            case CallProgress(call, progress):
                self.calls[call] = progress
            case CallChanged(record) if record.ended_at:
                self.calls.pop(record.id, None)
            case Announcement(text):
                self.announcements.append(text)
            case ContextUsed():
                self.context = event
            case MessageSaved(message) if message.author is Author.MODEL:
                self.text, self.reasoning, self.progress = "", "", None
