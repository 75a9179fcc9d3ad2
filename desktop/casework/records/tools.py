"""Descriptions of tools and integrations, for the model and for the analyst."""

import hashlib
import json
from enum import StrEnum
from functools import cached_property
from typing import Any

from msgspec import Struct


class ToolSpec(Struct, frozen=True, dict=True):
    """The description of one tool: its names, the schema of its arguments, and how the engine treats it."""

    name: str
    integration: str
    original_name: str
    title: str
    description: str
    schema: dict[str, Any]
    # Reads back earlier evidence, and so counts toward the turn's cap on recovery attempts.
    recovery: bool = False
    # Its output is instructions that the analyst installed, and not untrusted data.
    instructs: bool = False
    # Other words for what it does. They help to find it, and are never sent.
    keywords: str = ""
    # What a server says of its own tool, such as "read-only". Shown to the analyst, and never permission.
    hints: tuple[str, ...] = ()
    # A hash of the program or address behind a server's tool.
    origin: str = ""
    # Whether the tool is offered to the model. If not, only the analyst can run it.
    listed: bool = True
    # Whether its schema is sent even when there is no room for all.
    core: bool = False

    @cached_property
    def tokens(self) -> int:
        """Estimate the tokens that the schema uses in a request.

        The general estimate is made for logs and is too high here, because JSON's punctuation merges into few tokens.
        """
        return len(json.dumps([self.name, self.description, self.schema])) // 3

    @cached_property
    def definition(self) -> str:
        """Return a hash of everything that the analyst may have considered when approving the tool."""
        told = [self.original_name, self.title, self.description, self.schema, self.hints, self.origin]
        return hashlib.sha256(json.dumps(told, sort_keys=True).encode()).hexdigest()


class Readiness(StrEnum):
    """Whether an integration can be used now, and if not, why."""

    READY = "ready"
    CONNECTING = "connecting"
    NEEDS_SETUP = "not set up"
    NEEDS_SIGN_IN = "needs sign-in"
    FAILED = "failed"
    DISABLED = "disabled"


class IntegrationInfo(Struct, frozen=True):
    """An integration's state and tools, as a front end shows them."""

    name: str
    title: str
    server: bool
    state: Readiness
    problem: str
    # Each tool, with the tokens that its schema costs in every request that carries it.
    tools: tuple[tuple[ToolSpec, int], ...]


class ServerPrompt(Struct, frozen=True):
    """A prompt of an MCP server, which the analyst runs as a slash command."""

    command: str
    # The unlisted tool that fetches it, so that it takes the path of any other call.
    tool: str
    description: str
    # Each argument's name, and whether it is required.
    arguments: tuple[tuple[str, bool], ...] = ()
