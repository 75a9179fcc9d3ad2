"""The services that a turn uses, and the state that it shares with its calls."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from msgspec import Struct

from casework.engine.catalog import ToolCatalog
from casework.engine.policy import Policy
from casework.engine.timer import ActiveTimer
from casework.records.calls import Author
from casework.records.conversations import Conversation, TurnOutcome, TurnRecord
from casework.records.interfaces import UserPrompter
from casework.records.settings import Limits
from casework.records.updates import Emit
from casework.store.case import Case


@dataclass
class BackgroundJobs:
    """One case's jobs in this process."""

    # The ids of the calls that should move to the background, each with who asked for that.
    wanted: dict[str, Author] = field(default_factory=dict)
    # Each job's task, by the id of its call.
    tasks: dict[str, asyncio.Task[None]] = field(default_factory=dict)


class TurnServices(Struct, frozen=True):
    """Everything that a turn is given to work with. Only an assignment changes it, to offer other tools."""

    case: Case
    catalog: ToolCatalog
    policy: Policy
    limits: Limits
    prompter: UserPrompter
    emit: Emit
    # The values of the credentials that the app holds, for masking. It may block.
    credentials: Callable[[], Collection[str]]
    # One credential, by its name. It may block.
    secret: Callable[[str], str | None]
    background: BackgroundJobs


class ToolConfigState(Struct, frozen=True):
    """A tool's switches and configuration when its call was checked.

    If they differ when the call ends, its result is stale.
    """

    on: bool = True
    generation: int = 0
    revision: str = ""


@dataclass
class TurnState:
    """The changing state of one running turn, which its calls share."""

    services: TurnServices
    turn: TurnRecord
    timer: ActiveTimer = field(default_factory=ActiveTimer)
    # Set once the turn has been told to end early.
    halt: TurnOutcome | None = None
    # The title of the assignment that the model is working on, if any.
    assignment: str = ""
    # The ids of the calls that have started to run.
    begun: set[str] = field(default_factory=set)
    # The token limits for the preview of one output (None until the model is known), and for a skill or a prompt.
    preview_tokens: int | None = None
    instruction_tokens: int = 8000
    # How often earlier evidence may be read again. None until the model is known.
    recovery_reads: int | None = None

    def conversation(self) -> Conversation | None:
        """Return the current record of the conversation, whichever process last changed it, or None."""
        return self.services.case.conversations.get(self.turn.conversation) if self.turn.conversation else None

    def out_of_date(self) -> bool:
        """Return whether the conversation has been stopped or archived since the turn began."""
        current = self.conversation()
        return current is not None and current.generation != self.turn.generation

    def tool_config(self, tool: str) -> ToolConfigState:
        """Return whether a tool is on now, and under which switches and configuration."""
        integration, current = self.services.catalog.owner_of(tool), self.conversation()
        if integration is None:
            return ToolConfigState(on=False)
        switches = [current.switch(name) for name in (integration.name, tool)] if current else []
        return ToolConfigState(
            all(each.on for each in switches), sum(each.generation for each in switches), integration.revision
        )


@dataclass
class JobState(TurnState):
    """The state of a background job. It stays valid after its turn, Stop and further chat, until archiving."""

    times_archived: int = 0

    def out_of_date(self) -> bool:
        current = self.conversation()
        return current is not None and current.times_archived != self.times_archived
