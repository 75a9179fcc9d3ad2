"""Run a search page by page, and write one line for each hit."""

from collections.abc import Sequence
from typing import Any

import msgspec

from casework.integrations.definition import ToolContext
from casework.integrations.siem.cluster import SiemClient
from casework.integrations.siem.query import ResolvedQuery
from casework.integrations.siem.responses import SiemHit
from casework.records.calls import ToolOutcome
from casework.records.formatting import counted
from casework.system.threads import in_thread, stoppable

PAGE = 1000


async def write_hits(
    context: ToolContext,
    cluster: SiemClient,
    resolved: ResolvedQuery,
    wanted: range,
    fields: Sequence[str],
    *,
    oldest_first: bool,
) -> ToolOutcome:
    order = {"order": "asc" if oldest_first else "desc", "unmapped_type": "date"}
    body: dict[str, Any] = {
        "query": resolved.clause,
        "size": min(wanted.stop, PAGE),
        "sort": [{resolved.time_field: order}] if resolved.time_field else ["_doc"],
        "_source": list(fields) or True,
    }
    page = await cluster.search(resolved.indices.names, body, paged=wanted.stop > PAGE)
    total, cursor, seen, written = page.hits.total, page.cursor, 0, 0
    try:
        while True:
            resolved.report.check_response(page)
            taken = page.hits.hits[max(wanted.start - seen, 0) : wanted.stop - seen]
            await stoppable(in_thread(_write, context, taken), context.stop)
            seen, written = seen + len(page.hits.hits), written + len(taken)
            last = min(wanted.stop, total.value) if total.relation == "eq" else wanted.stop
            if not (cursor and page.hits.hits) or seen >= last:
                break
            context.progress(f"{counted(seen, 'hit')} read", seen / last)
            page = await cluster.next_page(cursor)
            cursor = page.cursor or cursor
    finally:
        if cursor:
            await cluster.release(cursor)
    return _outcome(resolved, wanted, written, total.value, "oldest" if oldest_first else "newest")


def _write(context: ToolContext, hits: Sequence[SiemHit]) -> None:
    context.write(b"".join(map(_line, hits)))


def _line(hit: SiemHit) -> bytes:
    identity = msgspec.json.encode({"_index": hit.index, "_id": hit.id})
    source = msgspec.json.format(hit.source, indent=-1)
    joined = identity[:-1] + b"," + source[1:] if source.startswith(b'{"') else identity
    return msgspec.json.format(joined, indent=0) + b"\n"


def _outcome(resolved: ResolvedQuery, wanted: range, written: int, total: int, first: str) -> ToolOutcome:
    report, reached = resolved.report, wanted.start + written
    if not (total or written):
        return report.outcome("No document matches.", 0, found=False)
    if wanted.start:
        report.add_gap(f"the first {min(wanted.start, total):,} were skipped")
    if reached < total:
        report.add_gap(f"there are more, from skip {reached}")
    order = f"{first} first" if resolved.time_field else "in no order"
    fact = (f"{written:,} of " if written < total else "") + f"{counted(total, 'matching document')}, {order}."
    return report.outcome(fact, max(total, written), written, found=True)
