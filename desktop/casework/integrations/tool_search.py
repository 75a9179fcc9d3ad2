"""The tool that finds other tools, whose schemas the model has not been sent."""

from casework.analysis.tool_ranking import rank
from casework.integrations.definition import ToolContext, tool
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.formatting import counted, shortened
from casework.records.interfaces import Integration
from casework.store.case import Case
from casework.system.threads import in_thread

MOST_FOUND = 5


@tool("tools__find", "Find tools", lambda *_: [], core=True)
async def find(context: ToolContext, query: str) -> ToolOutcome:
    """Find more tools by what they do. Only if none of yours fits. Not for data."""
    tools = [each for each in context.available() if each.name != context.call.tool]
    named = [each for each in tools if query.strip() in (each.name, each.original_name)]
    ranked = [each for each, _ in await in_thread(rank, query, tools) if each not in named]
    found = [*named, *ranked][:MOST_FOUND]
    await context.activate([each.name for each in reversed(found)])
    context.write(
        "".join(f"{each.name}: {shortened(' '.join(each.description.split()), 120)}\n" for each in found).encode()
    )
    if not found:
        return ToolOutcome(f"None of {counted(len(tools), 'tool')} matches. Try other words.", CallStatus.EMPTY)
    return ToolOutcome(f"{counted(len(found), 'tool')} can now be called.")


INTEGRATION = Integration[Case](name="tools", title="Tool search", system="Casework", tools=(find,))
