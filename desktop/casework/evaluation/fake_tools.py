"""Stand-ins for an analyst's other systems. They return what a task gives them, and reach nothing."""

from collections.abc import Sequence

from msgspec import Struct

from casework.evaluation.tasks import TaskSpec
from casework.integrations.mcp.results import keep
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.ports import Arguments, CallContext, Integration
from casework.records.tools import ToolSpec
from casework.store.case import Case
from casework.system.home import resource_table

SYSTEM = "a stand-in"


class _StandIn(Struct, frozen=True):
    spec: ToolSpec
    acts: bool
    terms: TaskSpec

    def effects(self, arguments: Arguments, case: Case) -> Sequence[Effect]:
        return [Effect(EffectKind.SERVER if self.acts else EffectKind.LOOK_UP, self.spec.name)]

    async def run(self, arguments: Arguments, context: CallContext[Case]) -> ToolOutcome:
        given = " ".join(map(str, arguments.values())).lower()
        known = [
            each.text for each in self.terms.replies if each.tool == self.spec.name and each.about.lower() in given
        ]
        text = self.terms.outage or ("Done." if self.acts else "\n".join(known))
        # Kept as an MCP server's result is, so that the model reads of it what it would of a real one.
        return keep(context, [{"text": text}], {"isError": bool(self.terms.outage)})


def integrations(terms: TaskSpec) -> list[Integration[Case]]:
    systems = resource_table("evaluation/systems.toml")
    return [
        Integration(
            name,
            name.title(),
            SYSTEM,
            tuple(
                _StandIn(_spec(name, tool, *described), group == "actions", terms)
                for group, tools in systems[name].items()
                for tool, described in tools.items()
            ),
        )
        for name in terms.systems
    ]


def _spec(system: str, tool: str, argument: str, description: str) -> ToolSpec:
    schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return ToolSpec(f"{system}__{tool}", system, tool, tool.replace("_", " "), description, schema, origin=SYSTEM)
