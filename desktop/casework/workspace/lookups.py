"""Find which of the lookups that are set up can take a value. Nothing is sent."""

from contextlib import suppress

from msgspec import Struct

from casework.analysis import indicators
from casework.integrations.mcp.naming import LOOKUP_PREFIX
from casework.records.errors import CaseworkError
from casework.system.threads import in_thread
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace

_LONGEST_SEARCHED = 20_000
_MOST_INDICATORS = 5


class LookupOffer(Struct, frozen=True):
    """A lookup tool, and the indicator exactly as it would be sent."""

    tool: str
    title: str
    indicator: str


async def lookups_for(workspace: Workspace, case: OpenCase, value: str) -> list[LookupOffer] | None:
    """Return the lookups for the public addresses, names and hashes in a value, or None if no lookup is set up."""

    def find() -> list[LookupOffer] | None:
        specs = [spec for spec in workspace.tools() if spec.integration.startswith(LOOKUP_PREFIX)]
        tools = [entry.tool for spec in specs if (entry := workspace._catalog.resolve(spec.name))]
        if not tools:
            return None
        found, offers = dict.fromkeys(each.value for each in indicators.find(value[:_LONGEST_SEARCHED])), []
        for indicator in list(found)[:_MOST_INDICATORS]:
            for tool in tools:
                with suppress(CaseworkError):
                    sent = tool.effects({"indicator": indicator}, case.store)[0].target
                    offers.append(LookupOffer(tool.spec.name, tool.spec.title, sent))
        return list(dict.fromkeys(offers))

    return await in_thread(find)
