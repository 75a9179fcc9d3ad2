"""What one turn works with, and what its calls must know of it."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from msgspec import Struct

from casework.engine.catalog import Catalog
from casework.engine.policy import Policy
from casework.engine.small_model import Coach
from casework.engine.timer import Clock
from casework.records.calls import Author
from casework.records.conversations import Conversation, Ending, TurnRecord
from casework.records.ports import Asker
from casework.records.settings import Limits
from casework.records.updates import Emit
from casework.store.case import Case


@dataclass
class Background:
    """One case's jobs in this process."""

    # The calls that are to move to the background, and at whose wish.
    wanted: dict[str, Author] = field(default_factory=dict)
    # Each job's task, by the id of its call.
    tasks: dict[str, asyncio.Task[None]] = field(default_factory=dict)


class Setup(Struct, frozen=True):
    case: Case
    catalog: Catalog
    policy: Policy
    limits: Limits
    asker: Asker
    emit: Emit
    # The values of the credentials that the app holds, for masking. It may block.
    credentials: Callable[[], Collection[str]]
    # One credential, by its name. It may block.
    secret: Callable[[str], str | None]
    background: Background


class Footing(Struct, frozen=True):
    """What a call was cleared under. If that differs when the call ends, its result is stale."""

    on: bool = True
    generation: int = 0
    revision: str = ""


@dataclass
class Scope:
    setup: Setup
    turn: TurnRecord
    clock: Clock = field(default_factory=Clock)
    # Set once the turn has been told to end early.
    halt: Ending | None = None
    # The calls that have been set running.
    begun: set[str] = field(default_factory=set)
    # What the model may be shown of one output, once the model is known, and of a skill or a prompt.
    preview_tokens: int | None = None
    instruction_tokens: int = 8000
    # For a small model.
    coach: Coach | None = None

    def conversation(self) -> Conversation | None:
        """As it stands now, whichever process last changed it."""
        return self.setup.case.conversations.get(self.turn.conversation) if self.turn.conversation else None

    def out_of_date(self) -> bool:
        current = self.conversation()
        return current is not None and current.generation != self.turn.generation

    def footing(self, tool: str) -> Footing:
        """Whether a tool is on now, and under which switches and configuration."""
        integration, current = self.setup.catalog.owner_of(tool), self.conversation()
        if integration is None:
            return Footing(on=False)
        switches = [current.switch(name) for name in (integration.name, tool)] if current else []
        return Footing(
            all(each.on for each in switches), sum(each.generation for each in switches), integration.revision
        )


@dataclass
class JobScope(Scope):
    """A job outlasts its turn, Stop and further chat. Only archiving puts it out of date."""

    times_archived: int = 0

    def out_of_date(self) -> bool:
        current = self.conversation()
        return current is not None and current.times_archived != self.times_archived
