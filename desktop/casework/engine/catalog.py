"""The catalog of all current tools, which finds a tool and its integration by the tool's name."""

from collections.abc import Callable, Sequence
from operator import is_

from msgspec import Struct

from casework.records.conversations import Conversation
from casework.records.interfaces import Integration, Tool
from casework.records.tools import Readiness, ToolSpec
from casework.store.case import Case

# Returns integrations. It is called often, from any thread, and must return the same objects until something changes.
IntegrationSupplier = Callable[[], Sequence[Integration[Case]]]


class RegisteredTool(Struct, frozen=True):
    """A tool together with the integration that provides it."""

    integration: Integration[Case]
    tool: Tool[Case]

    def is_on(self, conversation: Conversation | None) -> bool:
        names = (self.integration.name, self.tool.spec.name)
        return conversation is None or all(conversation.switch(name).on for name in names)


class ToolCatalog:
    """Looks up tools by name. It follows its suppliers, so tools come and go as MCP servers connect."""

    def __init__(self, *suppliers: IntegrationSupplier) -> None:
        self._suppliers = suppliers
        self._indexed: tuple[tuple[Integration[Case], ...], dict[str, RegisteredTool]] = ((), {})

    @property
    def integrations(self) -> tuple[Integration[Case], ...]:
        return tuple(integration for supply in self._suppliers for integration in supply())

    def resolve(self, name: str) -> RegisteredTool | None:
        """Return the tool with this name, or None if there is none."""
        return self._by_name().get(name)

    def owner_of(self, name: str) -> Integration[Case] | None:
        """Return the integration that a tool's name belongs to, even if it has no such tool now, or None."""
        return next((each for each in self.integrations if name.startswith(f"{each.name}__")), None)

    def specs(self, conversation: Conversation | None = None) -> tuple[ToolSpec, ...]:
        """Return the listed tools that are ready. With a conversation, return only those switched on in it."""
        return tuple(entry.tool.spec for entry in self._usable(conversation))

    def guidance(self, conversation: Conversation | None) -> list[str]:
        """Return the instructions that the usable integrations add for the model, without duplicates."""
        return list(filter(None, dict.fromkeys(entry.integration.guidance for entry in self._usable(conversation))))

    def _usable(self, conversation: Conversation | None) -> list[RegisteredTool]:
        entries = self._by_name().values()
        ready = (each for each in entries if each.integration.state is Readiness.READY and each.tool.spec.listed)
        return [each for each in ready if not (conversation and conversation.switches) or each.is_on(conversation)]

    def _by_name(self) -> dict[str, RegisteredTool]:
        current, (known, by_name) = self.integrations, self._indexed
        if len(current) != len(known) or not all(map(is_, current, known)):
            by_name = {}
            for integration in current:
                for tool in integration.tools:
                    # Built-in integrations come first, so a server cannot replace a built-in tool.
                    by_name.setdefault(tool.spec.name, RegisteredTool(integration, tool))
            self._indexed = current, by_name
        return by_name
