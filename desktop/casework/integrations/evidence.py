"""The tool that reads the parts of an earlier output that its preview left out."""

from collections import deque
from collections.abc import Generator
from functools import partial
from itertools import takewhile
from typing import Annotated

from casework.analysis.search import SearchQuery, SearchTotals, search
from casework.integrations.definition import ToolContext, about, tool
from casework.records.calls import Call, CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.errors import ToolError
from casework.records.formatting import counted
from casework.records.interfaces import Arguments, Integration
from casework.store.blobs import Blob
from casework.store.case import Case
from casework.system import workers
from casework.system.files import blocks
from casework.system.text import lines_from

_DEFAULT_LINES = 200
_COLUMNS = 20_000

Position = Annotated[int, about("From 1", ge=1)]


def _effects(arguments: Arguments, _: Case) -> list[Effect]:
    return [Effect(EffectKind.READ_CASE, arguments["id"])]


@tool("evidence__read", "Read evidence", _effects, recovery=True, core=True, keywords="rest remainder output truncated")
def read(
    context: ToolContext,
    id: str,  # noqa: A002 (the published name)
    start_line: Position = 1,
    end_line: int = 0,
    column: Position = 1,
    pattern: str = "",
) -> ToolOutcome:
    """Read more of an earlier result by its id, by lines or by pattern. Not for files."""
    call = context.case.calls.get(id)
    blob = context.case.output(call)
    if pattern and (start_line, end_line, column) != (1, 0, 1):
        raise ToolError("Give either a pattern or a range, not both.")
    if end_line and end_line < start_line:
        raise ToolError("end_line comes before start_line.")
    last = end_line or start_line + _DEFAULT_LINES - 1
    job = partial(_matches, call, blob, pattern) if pattern else partial(_range, call, blob, start_line, last, column)
    deque(blob.checked(call.sha256, call.id), maxlen=0)
    if SearchQuery(pattern).is_quick(blob.size):
        return workers.drain(job(), context.write)
    return workers.stream(job, context.write, context.on_stop)


def _matches(call: Call, blob: Blob, pattern: str) -> Generator[bytes, None, ToolOutcome]:
    found = SearchTotals()
    with blob.open() as stream:
        yield from search(blocks(stream), SearchQuery(pattern), found)
    yield found.footer()
    return _outcome(call, f"{found.count} in {call.id}.{found.doubts}", (found.matches, found.lines))


def _range(call: Call, blob: Blob, first: int, last: int, column: int) -> Generator[bytes, None, ToolOutcome]:
    count = cut = 0
    with blob.open() as stream:
        lines = lines_from(blocks(stream), first, width=column - 1 + _COLUMNS)
        for line in takewhile(lambda line: line.number <= last, lines):
            count += 1
            cut += line.cut
            yield f"{line.text[column - 1 :]}\n".encode()
    total = counted(call.lines, "line")
    summary = f"Lines {first}-{first + count - 1} of {call.id}, which has {total}."
    if not count:
        summary = f"{call.id} has only {total}."
    if column > 1:
        summary += f" Each from column {column}."
    if cut:
        summary += f" {counted(cut, 'line')} cut short; the rest starts at column {column + _COLUMNS}."
    return _outcome(call, summary, (count, call.lines), cut=bool(cut))


def _outcome(call: Call, summary: str, counts: tuple[int, int], *, cut: bool = False) -> ToolOutcome:
    if not call.status.succeeded:
        summary += f" The status of {call.id} is {call.status}."
    status = CallStatus.OK if counts[0] else CallStatus.EMPTY
    return ToolOutcome(summary, status, partial=cut or call.partial, counts=counts, origin=call.id)


INTEGRATION = Integration[Case](name="evidence", title="Evidence", system="this case", tools=(read,))
