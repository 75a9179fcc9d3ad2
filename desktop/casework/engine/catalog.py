"""The published tools as they stand now, and the way back from a published name to its integration."""

from collections.abc import Callable, Sequence
from operator import is_

from msgspec import Struct

from casework.records.conversations import Conversation
from casework.records.ports import Integration, Tool
from casework.records.tools import Readiness, ToolSpec
from casework.store.case import Case

# Called often and from any thread. It returns the same objects for as long as nothing has changed.
Supplier = Callable[[], Sequence[Integration[Case]]]


class RegisteredTool(Struct, frozen=True):
    integration: Integration[Case]
    tool: Tool[Case]

    def is_on(self, conversation: Conversation | None) -> bool:
        names = (self.integration.name, self.tool.spec.name)
        return conversation is None or all(conversation.switch(name).on for name in names)


class ToolCatalog:
    def __init__(self, *suppliers: Supplier) -> None:
        self._suppliers = suppliers
        self._indexed: tuple[tuple[Integration[Case], ...], dict[str, RegisteredTool]] = ((), {})

    @property
    def integrations(self) -> tuple[Integration[Case], ...]:
        return tuple(integration for supply in self._suppliers for integration in supply())

    def resolve(self, name: str) -> RegisteredTool | None:
        return self._published().get(name)

    def owner_of(self, name: str) -> Integration[Case] | None:
        """The integration that a tool would belong to, whether or not it is published now."""
        return next((each for each in self.integrations if name.startswith(f"{each.name}__")), None)

    def specs(self, conversation: Conversation | None = None) -> tuple[ToolSpec, ...]:
        """Every tool that can run, or only those that are switched on in a conversation."""
        return tuple(entry.tool.spec for entry in self._usable(conversation))

    def guidance(self, conversation: Conversation | None) -> list[str]:
        return list(filter(None, dict.fromkeys(entry.integration.guidance for entry in self._usable(conversation))))

    def _usable(self, conversation: Conversation | None) -> list[RegisteredTool]:
        entries = self._published().values()
        ready = (each for each in entries if each.integration.state is Readiness.READY and each.tool.spec.listed)
        return [each for each in ready if not (conversation and conversation.switches) or each.is_on(conversation)]

    def _published(self) -> dict[str, RegisteredTool]:
        current, (known, published) = self.integrations, self._indexed
        if len(current) != len(known) or not all(map(is_, current, known)):
            published = {}
            for integration in current:
                for tool in integration.tools:
                    # Built-in integrations come first, so no server can take one's place.
                    published.setdefault(tool.spec.name, RegisteredTool(integration, tool))
            self._indexed = current, published
        return published
