"""Turn what a server lists into tools, whose calls go through the same checks as any other tool's."""

import hashlib
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from casework.integrations.definition import ToolContext
from casework.integrations.mcp import naming, results
from casework.integrations.mcp.interface import Document, ServerListing, ServerRefusedError
from casework.records.calls import CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.formatting import counted, shortened, well_formed
from casework.records.interfaces import Arguments
from casework.records.servers import ServerConfig
from casework.records.tools import ServerPrompt, ToolSpec
from casework.store.case import Case
from casework.system import http
from casework.system.threads import in_thread, stoppable

if TYPE_CHECKING:
    from casework.integrations.mcp.session import McpSession

Action = Callable[["McpSession", Document, ToolContext], Awaitable[ToolOutcome]]

LONGEST_DESCRIPTION = 2000
_HINTS = {
    ("readOnlyHint", True): "read-only",
    ("readOnlyHint", False): "not read-only",
    ("destructiveHint", True): "destructive",
    ("idempotentHint", True): "safe to repeat",
    ("openWorldHint", True): "able to reach other systems",
}


class ServerHandle(Struct, frozen=True):
    """The parts of a server's connection that its tools use."""

    name: str
    config: ServerConfig
    # Raises `ToolError` if there is none now.
    session: Callable[[], "McpSession"]
    # Returns the address with its references filled in. Blocking: call it from a thread.
    url: Callable[[], str]


class ServerTool(Struct, frozen=True):
    """A tool of an MCP server, or a tool that fetches one of its prompts or resources."""

    spec: ToolSpec
    server: ServerHandle
    action: Action

    def effects(self, arguments: Arguments, case: Case) -> list[Effect]:
        spec, effects = self.spec, []
        # An unlisted tool fetches a prompt, which the analyst has just asked for by name.
        if spec.listed:
            said = f"The server calls it {', '.join(spec.hints)}; that is not checked." if spec.hints else "Calls"
            target = f"{spec.original_name} on the server {self.server.name}"
            effects.append(Effect(EffectKind.SERVER, target, said, definition=spec.definition))
        if self.server.config.url:
            host, written = http.parse_url(self.server.url()).raw_host.decode(), urlsplit(self.server.config.url)
            effects.append(Effect(EffectKind.SEND, f"{written.scheme}://{written.netloc}", "Sends it to", host))
        return effects

    async def run(self, arguments: Arguments, context: ToolContext) -> ToolOutcome:
        try:
            return await self.action(self.server.session(), dict(arguments), context)
        except ServerRefusedError as error:
            return ToolOutcome("", CallStatus.ERROR, error=str(error), error_flag=True)


def tools_for_listing(server: ServerHandle, listing: ServerListing) -> tuple[list[ServerTool], list[ServerPrompt]]:
    """Return the tools and prompts that Casework offers for a server's listing."""
    prefix, config = naming.integration_name(server.name), server.config
    origin = hashlib.sha256(msgspec.json.encode([config.command, config.args, config.cwd, config.url])).hexdigest()

    def make(name: str, title: str, text: str, schema: Document, action: Action, **more: Any) -> ServerTool:
        title, text = shortened(well_formed(title), 80), shortened(well_formed(text), LONGEST_DESCRIPTION)
        spec = ToolSpec(naming.tool_name(prefix, name), prefix, name, title, text, schema, origin=origin, **more)
        return ServerTool(spec, server, action)

    tools = [
        make(
            each["name"],
            each.get("title") or (each.get("annotations") or {}).get("title") or each["name"],
            each.get("description") or "",
            each["inputSchema"],
            partial(_call, each["name"]),
            hints=tuple(_hints(each.get("annotations") or {})),
        )
        for each in listing.tools
    ]
    if listing.has_resources:
        tools += [
            make("list_resources", "List resources", "List this server's resources.", _strings({}), _list_resources),
            make("read_resource", "Read resource", "Read one by its URI.", _strings({"uri": True}), _read_resource),
        ]
    prompts = []
    for each in listing.prompts:
        name, text = each["name"], each.get("description") or ""
        wanted = {argument["name"]: bool(argument.get("required")) for argument in each.get("arguments") or ()}
        action = partial(_get_prompt, name)
        tools.append(
            make(f"prompts/{name}", "Get prompt", text, _strings(wanted), action, instructs=True, listed=False)
        )
        command = f"{prefix}:" + re.sub(r"[^\w.-]+", "-", name)
        prompts.append(ServerPrompt(command, tools[-1].spec.name, text, tuple(wanted.items())))
    # If two tools have one name, the first is kept, so a tool that Casework adds never hides the server's own.
    return list({tool.spec.name: tool for tool in reversed(tools)}.values())[::-1], prompts


def _hints(annotations: Document) -> Iterator[str]:
    return (words for (key, value), words in _HINTS.items() if annotations.get(key) is value)


def _strings(required: dict[str, bool]) -> Document:
    return {
        "type": "object",
        "properties": {name: {"type": "string"} for name in required},
        "required": [name for name in required if required[name]],
        "additionalProperties": False,
    }


async def _save_parts(context: ToolContext, parts: Sequence[Document], result: Document | None = None) -> ToolOutcome:
    return await stoppable(in_thread(results.save_result, context, parts, result), context.stop)


async def _call(name: str, session: "McpSession", arguments: Document, context: ToolContext) -> ToolOutcome:
    result = await session.call_tool(name, arguments, context)
    return await _save_parts(context, result.get("content", ()), result)


async def _get_prompt(name: str, session: "McpSession", arguments: Document, context: ToolContext) -> ToolOutcome:
    messages = (await session.get_prompt(name, arguments, context))["messages"]
    status = (await _save_parts(context, [message["content"] for message in messages])).status
    return ToolOutcome("The analyst chose this prompt. Do what it says.", status)


async def _read_resource(session: "McpSession", arguments: Document, context: ToolContext) -> ToolOutcome:
    return await _save_parts(context, (await session.read_resource(arguments["uri"], context))["contents"])


async def _list_resources(session: "McpSession", _: Document, context: ToolContext) -> ToolOutcome:
    found = await session.resources(context)
    status = (await _save_parts(context, found)).status
    return ToolOutcome(f"{counted(len(found), 'resource')}.", status, counts=(len(found),))
