"""Fake tools for an analyst's other systems. They return the replies that a task defines, and contact nothing."""

from collections.abc import Sequence

from msgspec import Struct

from casework.evaluation.tasks import TaskSpec
from casework.integrations.mcp.results import save_result
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.interfaces import Arguments, CallContext, Integration
from casework.records.tools import ToolSpec
from casework.store.case import Case
from casework.system.home import resource_table

SYSTEM = "a stand-in"


class _FakeTool(Struct, frozen=True):
    spec: ToolSpec
    is_action: bool
    task: TaskSpec

    def effects(self, arguments: Arguments, case: Case) -> Sequence[Effect]:
        return [Effect(EffectKind.SERVER if self.is_action else EffectKind.LOOK_UP, self.spec.name)]

    async def run(self, arguments: Arguments, context: CallContext[Case]) -> ToolOutcome:
        given = " ".join(map(str, arguments.values())).lower()
        known = [each.text for each in self.task.replies if each.tool == self.spec.name and each.about.lower() in given]
        text = self.task.outage or ("Done." if self.is_action else "\n".join(known))
        # Store it like an MCP server's result, so that the model sees what it would see of a real one.
        return save_result(context, [{"text": text}], {"isError": bool(self.task.outage)})


def integrations(task: TaskSpec) -> list[Integration[Case]]:
    """Return a fake integration for each system that the task names."""
    systems = resource_table("evaluation/systems.toml")
    return [
        Integration(
            name,
            name.title(),
            SYSTEM,
            tuple(
                _FakeTool(_spec(name, tool, *described), group == "actions", task)
                for group, tools in systems[name].items()
                for tool, described in tools.items()
            ),
        )
        for name in task.systems
    ]


def _spec(system: str, tool: str, argument: str, description: str) -> ToolSpec:
    schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return ToolSpec(f"{system}__{tool}", system, tool, tool.replace("_", " "), description, schema, origin=SYSTEM)
