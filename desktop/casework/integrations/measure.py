"""The tools that work out a fact about the events, and that say what there is to measure."""

from collections.abc import Generator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.logs import event_effects, load_events, loader_for
from casework.logs.index.event_table import EventTable
from casework.logs.measuring.request import MeasureRequest, Wanted, measure_request
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.coverage import Coverage
from casework.records.facts import MEASURE_TOOL, VALUES_TOOL, CaseValues, Fact, Measure
from casework.records.formatting import counted
from casework.records.logs import ParseOptions
from casework.records.query_notes import QueryNote, QueryNoteKind

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

_WHERE = (
    'Column to value, such as {"action": "login", "outcome": "failure"}. Also account, address, anywhere and '
    'fields.NAME. A value may be a list, "*part*", "!not", ">=5" or a range of addresses'
)


@tool(
    MEASURE_TOOL,
    "Measure events",
    lambda _, case: event_effects(case, ""),
    keywords="fact how many count first last when who most commonest total any never",
)
def measure(
    context: ToolContext,
    measure: Literal["count", "distinct", "sum", "first", "last", "top", "list"],
    of: Annotated[str, about("A column, fields.NAME, day or hour")] = "",
    where: Annotated[dict[str, Wanted | list[Wanted]], about(_WHERE)] = {},  # noqa: B006 (it is never changed)
    text: Annotated[str, about("A phrase in the record")] = "",
    after: Annotated[str, about("ISO 8601, UTC")] = "",
    before: Annotated[str, about("Not included")] = "",
) -> ToolOutcome:
    """Work out a fact about the case's events. Code words it, and {{E7}} in your answer places that sentence."""
    request = measure_request(Measure(measure), of, where, text, after, before)
    loader = loader_for(context)
    loaded = load_events(context, loader, "", ParseOptions())
    fact = loader.run_on_events(loaded.table, partial(_measure, request, loaded.table), context.write)
    coverage = loaded.table.coverage
    notes = () if fact.events else _uncovered(request, coverage)
    return ToolOutcome(
        " ".join(
            [
                f"{counted(fact.events, 'event')} matched, of {counted(coverage.records, 'record')}.",
                *(each.text for each in notes),
            ]
        ),
        CallStatus.OK if fact.events else CallStatus.EMPTY,
        partial=loaded.partial,
        counts=(fact.events, coverage.records),
        reads=loaded.reads,
        index_key=loader.index_key([loaded.table]),
        notes=notes,
    )


def _uncovered(request: MeasureRequest, coverage: Coverage) -> tuple[QueryNote, ...]:
    """Return a note if the time that was asked for lies outside that of the logs."""
    first, last, after, before = coverage.first, coverage.last, request.filter.after, request.filter.before
    if not (first and last and ((after and after > last) or (before and before < first))):
        return ()
    return (QueryNote(QueryNoteKind.OUTSIDE_SPAN, "The logs do not cover that time.", first=first, last=last),)


@tool(VALUES_TOOL, "Find columns and values", lambda _, case: event_effects(case, ""))
def values(
    context: ToolContext, words: Annotated[list[str], about("Names, addresses or numbers", max_length=20)]
) -> ToolOutcome:
    """List the actions and fields that the events have, and the fields in which each of some words occurs."""
    loader = loader_for(context)
    loaded = load_events(context, loader, "", ParseOptions())
    found = loader.run_on_events(loaded.table, partial(_values, words, loaded.table), context.write)
    matched = {match.word for each in found.actions for match in each.matches}
    return ToolOutcome(
        f"Looked at what can be measured. Found {len(matched)} of {counted(len(words), 'word')}.",
        reads=loaded.reads,
        index_key=loader.index_key([loaded.table]),
    )


def _values(words: list[str], events: EventTable, connection: "Connection") -> Generator[bytes, None, CaseValues]:
    from casework.logs.measuring.case_values import case_values

    return case_values(words, events, connection)


def _measure(request: MeasureRequest, events: EventTable, connection: "Connection") -> Generator[bytes, None, Fact]:
    from casework.logs.measuring import measures

    return measures.measure(request, events, connection)
