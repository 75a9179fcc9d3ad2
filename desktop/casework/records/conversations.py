"""Conversations, their messages, and the turns that add to them."""

from enum import StrEnum

from msgspec import Struct

from casework.records.calls import Author


class IntegrationSwitch(Struct, frozen=True):
    """Whether an integration is on in a conversation. Each change increases `generation`."""

    on: bool = True
    generation: int = 0


class Conversation(Struct, frozen=True, kw_only=True):
    """One chat within a case, with its own choice of tools."""

    id: str = ""
    title: str = ""
    created_at: str
    archived: bool = False
    # Increases on Stop and on archiving, so that work begun earlier can tell that it is out of date.
    generation: int = 0
    # A background job stays valid after Stop, but is out of date once this number changes.
    times_archived: int = 0
    # The key is the name of an integration or of a single tool.
    switches: dict[str, IntegrationSwitch] = {}
    # The tools whose schemas are sent in addition to the core tools. The most recently activated is last.
    activated: tuple[str, ...] = ()
    # Up to this message, each preview is replaced by its evidence id when it is sent to the model.
    folded_through: str | None = None

    def switch(self, integration: str) -> IntegrationSwitch:
        return self.switches.get(integration, IntegrationSwitch())


class Message(Struct, frozen=True, kw_only=True):
    """One stored message of a conversation."""

    id: str = ""
    conversation: str
    turn: str
    author: Author
    text: str
    reasoning: str = ""
    reasoning_ms: int = 0
    # Data that must be sent back to the provider, such as signed reasoning. Only that provider reads it.
    opaque: str = ""
    # For a summary: the id of the last message that it replaces.
    condenses: str | None = None
    # The title of the piece of work that it belongs to, if that has a history apart from the conversation's.
    assignment: str = ""
    created_at: str


class StopReason(StrEnum):
    """Why a turn ended."""

    COMPLETED = "completed"
    STEP_LIMIT = "step_limit"
    REPETITION = "repetition"
    UNREADABLE_CALL = "unreadable_call"
    TIME_BUDGET = "time_budget"
    OUTPUT_LIMIT = "output_limit"
    REFUSED = "refused"
    CONTEXT_OVERFLOW = "context_overflow"
    PROVIDER_ERROR = "provider_error"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


class TurnOutcome(Struct, frozen=True):
    """How a turn ended: the stop reason, and a sentence that explains it to the analyst."""

    reason: StopReason
    cause: str = ""


class TurnRecord(Struct, frozen=True, kw_only=True):
    """The stored record of a turn, which is all the work done for one question or command."""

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
