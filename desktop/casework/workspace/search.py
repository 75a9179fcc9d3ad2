"""Search all cases, and search and compare the calls of one case."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time

from casework.analysis.indicators import refang
from casework.records.calls import Call
from casework.records.errors import UsageError
from casework.records.formatting import shortened, stamp, well_formed
from casework.records.memory import Entity
from casework.records.review import CallFilter, CaseActivity, OutputDiff
from casework.records.search import CrossCaseMatches, SearchResults
from casework.store import activity as case_activity
from casework.store import call_search, diff
from casework.store.blobs import Blob
from casework.store.memory import search as memory_search
from casework.system import workers
from casework.system.threads import in_thread
from casework.workspace.open_case import OpenCase
from casework.workspace.workspace import Workspace


async def search(workspace: Workspace, text: str, limit: int = 50) -> SearchResults:
    """Return the titles, memory items and messages that hold every word of `text`, as typed or refanged."""
    return await in_thread(memory_search.search, workspace.library.folders(), [text, refang(text)], limit)


async def also_in(workspace: Workspace, case: OpenCase, entities: Sequence[Entity]) -> CrossCaseMatches:
    """Return the other cases that hold these entities."""
    return await in_thread(memory_search.cross_case_matches, workspace.library.folders(but=case.folder), entities)


async def warm_up(workspace: Workspace) -> None:
    """Open every case for searching while the analyst is still typing, so that the first search is quick."""
    await in_thread(memory_search.cross_case_matches, workspace.library.folders(), ())


async def find_calls(case: OpenCase, wanted: CallFilter, limit: int, before: str | None = None) -> list[Call]:
    """Return the matching calls, newest first. For the next page, give the last call's id as `before`.

    Raises `UsageError` if that id or a time in the filter is not valid.
    """
    calls = case.store.calls
    if before and calls.spec.number(before) is None:
        raise UsageError(f"{shortened(before, 40)} is not an evidence id.")
    tests = {
        "tool = ?": wanted.tool,
        "status = ?": wanted.status,
        "conversation = ?": wanted.conversation,
        "started_at >= ?": _instant(wanted.since, time.min),
        "started_at <= ?": _instant(wanted.until, time.max),
        "number < ?": before and calls.spec.number(before),
    }
    condition = " AND ".join(test for test, value in tests.items() if value) or "1"
    parameters = [value for value in tests.values() if value]
    if text := well_formed(wanted.text or "").strip():
        return await workers.compute(call_search.search, case.folder, text, condition, parameters, limit)
    return await in_thread(calls.where, condition, parameters, order="number DESC", limit=limit)


async def tools_used(case: OpenCase) -> list[str]:
    """Return each tool name as it was called, including any that a model made up."""
    rows = await in_thread(case.store.database.rows, "SELECT DISTINCT tool FROM calls WHERE tool != '' ORDER BY tool")
    return [row["tool"] for row in rows]


async def activity(case: OpenCase) -> CaseActivity:
    return await in_thread(case_activity.activity, case.store.database)


async def difference(case: OpenCase, earlier: Call, later: Call) -> OutputDiff:
    """Compare the outputs of two calls. A call that never ran counts as one with no lines."""
    if earlier.sha256 == later.sha256:
        return OutputDiff(identical=True)

    def output(call: Call) -> Blob:
        return case.store.output(call) if call.sha256 else Blob(0, b"")

    return await workers.compute(diff.between, await in_thread(output, earlier), await in_thread(output, later))


def _instant(text: str | None, time_of_a_date: time) -> str | None:
    if not (text := (text or "").strip()):
        return None
    try:
        moment = datetime.fromisoformat(text)
        with suppress(ValueError):
            moment = datetime.combine(date.fromisoformat(text), time_of_a_date)
        return stamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{shortened(text, 40)} is not a time. Write it as 2026-03-09 or 2026-03-09 06:20.") from error
