"""Conversations, their messages, and the turns that add to them."""

from enum import StrEnum

from msgspec import Struct

from casework.records.calls import Author


class IntegrationSwitch(Struct, frozen=True):
    """Whether an integration is on in a conversation. Each change raises the generation."""

    on: bool = True
    generation: int = 0


class Conversation(Struct, frozen=True, kw_only=True):
    id: str = ""
    title: str = ""
    created_at: str
    archived: bool = False
    # Rises on Stop and archive, so that work begun earlier can tell that it is out of date.
    generation: int = 0
    # A job survives Stop, but not this.
    times_archived: int = 0
    # By the name of an integration, or of a single tool.
    switches: dict[str, IntegrationSwitch] = {}
    # The tools whose schemas have been sent beside the core set, the most recently wanted last.
    activated: tuple[str, ...] = ()
    # Up to this message, the model is sent pointers in place of previews.
    folded_through: str | None = None

    def switch(self, integration: str) -> IntegrationSwitch:
        return self.switches.get(integration, IntegrationSwitch())


class Message(Struct, frozen=True, kw_only=True):
    id: str = ""
    conversation: str
    turn: str
    author: Author
    text: str
    reasoning: str = ""
    reasoning_ms: int = 0
    # What the provider must be sent back, such as signed reasoning. Only that provider reads it.
    opaque: str = ""
    # For a summary: the last of the messages that it stands in for.
    condenses: str | None = None
    created_at: str


class StopReason(StrEnum):
    COMPLETED = "completed"
    STEP_LIMIT = "step_limit"
    REPETITION = "repetition"
    TIME_BUDGET = "time_budget"
    OUTPUT_LIMIT = "output_limit"
    REFUSED = "refused"
    CONTEXT_OVERFLOW = "context_overflow"
    PROVIDER_ERROR = "provider_error"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


class TurnOutcome(Struct, frozen=True):
    reason: StopReason
    cause: str = ""


class TurnRecord(Struct, frozen=True, kw_only=True):
    id: str = ""
    # None for a single call that the analyst made outside any conversation.
    conversation: str | None
    generation: int
    # The turn whose question this one asks again, edited or not.
    replaces: str | None = None
    started_at: str
    model: str = ""
    destination: str = ""
    instructions: str = ""
    instructions_sha256: str = ""
    stop_reason: StopReason | None = None
    cause: str = ""
    ended_at: str | None = None
    duration_ms: int = 0
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # Parts of `input_tokens`: those that the provider had cached, and those spent on repeating the schemas.
    cached_tokens: int = 0
    schema_tokens: int = 0
    # The provider's count of the last request as a percentage of our estimate, or 0 if it gave none.
    token_scale: int = 0
