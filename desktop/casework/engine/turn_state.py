"""What one turn works with, and what its calls must know of it."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from msgspec import Struct

from casework.engine.catalog import ToolCatalog
from casework.engine.policy import Policy
from casework.engine.small_model import SmallModelGuide
from casework.engine.timer import ActiveTimer
from casework.records.calls import Author
from casework.records.conversations import Conversation, TurnOutcome, TurnRecord
from casework.records.ports import UserPrompter
from casework.records.settings import Limits
from casework.records.updates import Emit
from casework.store.case import Case


@dataclass
class BackgroundJobs:
    """One case's jobs in this process."""

    # The calls that are to move to the background, and at whose wish.
    wanted: dict[str, Author] = field(default_factory=dict)
    # Each job's task, by the id of its call.
    tasks: dict[str, asyncio.Task[None]] = field(default_factory=dict)


class TurnServices(Struct, frozen=True):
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
    """What a call was cleared under. If that differs when the call ends, its result is stale."""

    on: bool = True
    generation: int = 0
    revision: str = ""


@dataclass
class TurnState:
    setup: TurnServices
    turn: TurnRecord
    clock: ActiveTimer = field(default_factory=ActiveTimer)
    # Set once the turn has been told to end early.
    halt: TurnOutcome | None = None
    # The calls that have been set running.
    begun: set[str] = field(default_factory=set)
    # What the model may be shown of one output, once the model is known, and of a skill or a prompt.
    preview_tokens: int | None = None
    instruction_tokens: int = 8000
    # For a small model.
    guide: SmallModelGuide | None = None

    def conversation(self) -> Conversation | None:
        """As it stands now, whichever process last changed it."""
        return self.setup.case.conversations.get(self.turn.conversation) if self.turn.conversation else None

    def out_of_date(self) -> bool:
        current = self.conversation()
        return current is not None and current.generation != self.turn.generation

    def tool_config(self, tool: str) -> ToolConfigState:
        """Whether a tool is on now, and under which switches and configuration."""
        integration, current = self.setup.catalog.owner_of(tool), self.conversation()
        if integration is None:
            return ToolConfigState(on=False)
        switches = [current.switch(name) for name in (integration.name, tool)] if current else []
        return ToolConfigState(
            all(each.on for each in switches), sum(each.generation for each in switches), integration.revision
        )


@dataclass
class JobState(TurnState):
    """A job outlasts its turn, Stop and further chat. Only archiving puts it out of date."""

    times_archived: int = 0

    def out_of_date(self) -> bool:
        current = self.conversation()
        return current is not None and current.times_archived != self.times_archived
