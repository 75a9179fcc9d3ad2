"""Skills, which are instructions, and commands, which the analyst starts with a slash."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct


class SkillOrigin(StrEnum):
    """In order of precedence."""

    OWN = "yours"
    SHARED = "shared"
    BUNDLED = "bundled"


class Skill(Struct, frozen=True):
    name: str
    folder: Path
    origin: SkillOrigin
    description: str = ""
    # The tools that it expects. They are offered to the model with it, and gain no permission.
    tools: tuple[str, ...] = ()
    # Why it cannot be used, and what is amiss although it can.
    problem: str = ""
    warning: str = ""
    on: bool = True

    @property
    def usable(self) -> bool:
        return self.on and not self.problem


class CommandInfo(Struct, frozen=True):
    name: str
    arguments: str
    description: str
    # "command", "skill", or the name of the server whose prompt it is.
    origin: str = "command"
