"""Define a built-in tool from one typed function: its signature gives the schema, its docstring the description."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import Any, cast

import msgspec
from msgspec import Struct

from casework.records.calls import Effect, ToolOutcome
from casework.records.interfaces import Arguments, CallContext
from casework.records.tools import ToolSpec
from casework.store.case import Case
from casework.system.threads import in_thread, stoppable

ToolContext = CallContext[Case]
Effects = Callable[[Arguments, Case], Sequence[Effect]]
Function = Callable[..., ToolOutcome | Awaitable[ToolOutcome]]


class FunctionTool(Struct, frozen=True, dict=True):
    """A tool made from a function. A plain function runs on its own thread, and a coroutine on the event loop."""

    integration: str
    name: str
    title: str
    function: Function
    find_effects: Effects
    recovery: bool
    instructs: bool
    core: bool
    keywords: str

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(
            name=f"{self.integration}__{self.name}",
            integration=self.integration,
            original_name=self.name,
            title=self.title,
            description=" ".join((self.function.__doc__ or "").split()),
            schema={
                "type": "object",
                "properties": {p.name: msgspec.json.schema(p.annotation) for p in self._parameters},
                "required": [p.name for p in self._parameters if p.default is p.empty],
                "additionalProperties": False,
            },
            recovery=self.recovery,
            instructs=self.instructs,
            core=self.core,
            keywords=self.keywords,
        )

    def effects(self, arguments: Arguments, case: Case) -> Sequence[Effect]:
        return self.find_effects(arguments, case)

    async def run(self, arguments: Arguments, context: ToolContext) -> ToolOutcome:
        # JSON Schema takes 2.0 for an integer; Python's ranges do not.
        typed = {
            p.name: msgspec.convert(arguments[p.name], p.annotation, strict=False)
            for p in self._parameters
            if p.name in arguments
        }
        if inspect.iscoroutinefunction(self.function):
            return cast(ToolOutcome, await self.function(context, **typed))
        return cast(ToolOutcome, await stoppable(in_thread(self.function, context, **typed), context.stop))

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[1:]


def tool(
    name: str,
    title: str,
    effects: Effects,
    *,
    recovery: bool = False,
    instructs: bool = False,
    core: bool = False,
    keywords: str = "",
) -> Callable[[Function], FunctionTool]:
    """Return a decorator that makes a function into a tool. `effects` tells policy what a call would do."""
    integration, _, original = name.partition("__")
    return lambda function: FunctionTool(
        integration, original, title, function, effects, recovery, instructs, core, keywords
    )


def about(description: str, **bounds: Any) -> msgspec.Meta:
    """Return a parameter's description, and any of msgspec's bounds on it, for use in `Annotated`."""
    return msgspec.Meta(description=description, **bounds)
