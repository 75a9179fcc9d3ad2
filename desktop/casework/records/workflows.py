"""Skills, which are instructions for the model, and slash commands, which the analyst types."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct


class SkillOrigin(StrEnum):
    """Where a skill comes from, in order of precedence."""

    OWN = "yours"
    SHARED = "shared"
    BUNDLED = "bundled"


class Skill(Struct, frozen=True):
    """A folder of instructions that the model can load for one kind of task."""

    name: str
    folder: Path
    origin: SkillOrigin
    description: str = ""
    # The tools that it expects. They are offered to the model with it, and gain no permission.
    tools: tuple[str, ...] = ()
    # A problem prevents the use of the skill. A warning does not.
    problem: str = ""
    warning: str = ""
    on: bool = True

    @property
    def usable(self) -> bool:
        return self.on and not self.problem


class CommandInfo(Struct, frozen=True):
    """A slash command, as it is listed for the analyst."""

    name: str
    arguments: str
    description: str
    # "command", "skill", or the name of the server whose prompt it is.
    origin: str = "command"
