"""The four SIEM tools. None takes a request's body or path: every request is built from plain values."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Literal

from casework.integrations.definition import FunctionTool, ToolContext, about, tool
from casework.integrations.siem.buckets import write_counts, write_rows
from casework.integrations.siem.cluster import SiemClient, connected
from casework.integrations.siem.hits import write_hits
from casework.integrations.siem.indices import requested, resolve_indices
from casework.integrations.siem.query import SiemQuery, resolve_query
from casework.integrations.siem.report import SiemResultNotes
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.errors import UsageError
from casework.records.formatting import counted
from casework.records.interfaces import Arguments
from casework.records.settings import SiemSettings
from casework.store.case import Case
from casework.system import http

MOST_HITS = 1_000_000
MOST_GROUPS = 10_000
_WORDS = "siem opensearch elasticsearch elastic kibana wazuh cluster"

Index = Annotated[str, about("Default: all")]
Query = Annotated[str, about("Lucene, e.g. user.name:root AND event.outcome:failure")]
Start = Annotated[str, about("ISO time, or now-24h")]


def tools(settings: SiemSettings) -> list[FunctionTool]:
    def effects(arguments: Arguments, _: Case) -> list[Effect]:
        SiemQuery.of(*(arguments.get(name, "") for name in ("query", "start", "end")))
        if arguments.get("by") and arguments.get("per", "total") != "total":
            raise UsageError("Count by a field or per unit of time, not both. Put the field's value in the query.")
        names = requested(arguments.get("index", ""), settings.indices)
        host = http.parse_url(settings.address).raw_host.decode()
        return [Effect(EffectKind.QUERY, ",".join(names), f"Indices read on {host}", host)]

    @asynccontextmanager
    async def opened(context: ToolContext) -> AsyncIterator[tuple[SiemClient, list[str]]]:
        """Yield a client of the cluster, and the indices that policy checked."""
        async with connected(settings, await context.credential() if settings.has_key else "") as cluster:
            yield cluster, context.effects[0].target.split(",")

    @tool("siem__indices", "List SIEM indices", effects, keywords=f"{_WORDS} index")
    async def indices(context: ToolContext) -> ToolOutcome:
        """List the SIEM's indices that may be searched. Not for local files."""
        async with opened(context) as (cluster, patterns):
            allowed = await resolve_indices(cluster, patterns)
        await write_rows(context, ({"name": name, "kind": kind} for name, kind in sorted(allowed.members.items())))
        count = len(allowed.members)
        return SiemResultNotes.on(allowed).outcome(f"{counted(count, 'name')} that may be searched.", count, found=True)

    @tool("siem__fields", "List SIEM fields", effects, keywords=f"{_WORDS} mapping schema")
    async def fields(context: ToolContext, index: Index = "", containing: str = "") -> ToolOutcome:
        """List the SIEM's field names and types. Use it before writing a SIEM query."""
        async with opened(context) as (cluster, patterns):
            allowed = await resolve_indices(cluster, patterns)
            known = await cluster.fields(allowed.names, ["*"])
        names = [name for name in sorted(known.fields) if name[:1] != "_" and known.types(name).keys() - {"object"}]
        chosen = [name for name in names if containing.lower() in name.lower()]
        await write_rows(context, ({"field": name, "type": " or ".join(sorted(known.types(name)))} for name in chosen))
        fact = (f"{len(chosen):,} of " if len(chosen) < len(names) else "") + f"{counted(len(names), 'field')}."
        return SiemResultNotes.on(allowed).outcome(fact, len(chosen), len(names), found=bool(chosen))

    @tool("siem__search", "Search SIEM", effects, keywords=f"{_WORDS} hunt fleet")
    async def search(
        context: ToolContext,
        query: Query,
        index: Index = "",
        start: Start = "",
        end: str = "",
        fields: Annotated[str, about("To return: a,b")] = "",
        limit: Annotated[int, about("Default 20", ge=1, le=MOST_HITS)] = 20,
        skip: Annotated[int, about("For paging", ge=0, le=MOST_HITS)] = 0,
        oldest_first: bool = False,
    ) -> ToolOutcome:
        """Get matching events from the SIEM, newest first. Not for counting, or for local files."""
        async with opened(context) as (cluster, patterns):
            resolved = await resolve_query(cluster, patterns, SiemQuery.of(query, start, end))
            names, wanted = fields.replace(",", " ").split(), range(skip, skip + limit)
            return await write_hits(context, cluster, resolved, wanted, names, oldest_first=oldest_first)

    @tool("siem__count", "Count in SIEM", effects, keywords=f"{_WORDS} aggregate top histogram fleet")
    async def count(
        context: ToolContext,
        query: Query = "",
        index: Index = "",
        start: Start = "",
        end: str = "",
        by: Annotated[str, about("A field to group by")] = "",
        per: Literal["total", "minute", "hour", "day", "month"] = "total",
        limit: Annotated[int, about("Most values of `by`, default 50", ge=1, le=MOST_GROUPS)] = 50,
    ) -> ToolOutcome:
        """Count the SIEM's matching events: in all, by a field, or per unit of time. Not for local files."""
        async with opened(context) as (cluster, patterns):
            group_fields = [by, f"{by}.keyword"] if by else []
            resolved = await resolve_query(cluster, patterns, SiemQuery.of(query, start, end), *group_fields)
            return await write_counts(context, cluster, resolved, by, "" if per == "total" else per, limit)

    return [indices, fields, search, count]
