"""Work out each kind of measure, and write its sentence. This runs in a worker."""

from collections.abc import Callable, Generator, Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casework.logs.browsing.filter_sql import GROUPS, FilterCompiler
from casework.logs.index.connection import Connection
from casework.logs.index.event_table import EventTable
from casework.logs.measuring import limits
from casework.logs.measuring.matches import EventTotals, MatchingEvents, ValueGroup, ValueGroups
from casework.logs.measuring.phrases import (
    day_text,
    events_text,
    field_noun,
    file_text,
    quotation,
    some_of,
    span_text,
    time_text,
    value_text,
)
from casework.logs.measuring.request import PERIODS, MeasureRequest
from casework.records.browsing import EventCondition
from casework.records.errors import UsageError
from casework.records.facts import Fact, Measure
from casework.records.formatting import counted, series

_NAMED_IN_A_LIST = 25
_RUNNERS_UP = 4
# A list quotes all of a few records, or the first of many.
_ALL_RECORDS, _FIRST_RECORDS = 10, 3
_LONGEST_SUMMARY = 300

Row = dict[str, Any]


class _Measured(Struct, frozen=True):
    value: int | float | str | None
    sentences: list[str]
    rows: list[Row]


class _Subject(Struct, frozen=True):
    """The events that a sentence is about. There is at least one."""

    matching: MatchingEvents
    totals: EventTotals
    of: str

    @property
    def counted(self) -> str:
        """Return their number, what they are, and how many failed unless the filter says."""
        total, failed = self.totals.events, self.totals.outcomes["failure"]
        text = f"{total:,} {events_text(self.matching.filter, total)}"
        if not failed or any(each.field == "outcome" for each in self.matching.filter.conditions):
            return text
        succeeded = f"{self.totals.outcomes['success']:,} succeeded, " * bool(self.totals.outcomes["success"])
        return f"{text} ({succeeded}{'all' if failed == total > 1 else f'{failed:,}'} failed)"

    @property
    def place(self) -> str:
        """Return when and in which files they are."""
        first, last = self.totals.first, self.totals.last
        when = f"{span_text(first, last)}, " if first and last else ""
        return f"{when}in {limits.sources_text(self.totals, with_counts=True)}"


def measure(request: MeasureRequest, events: EventTable, connection: Connection) -> Generator[bytes, None, Fact]:
    """Yield the fact and then its records or groups, as JSON Lines, and return the fact. Raises `UsageError`."""
    compiler = FilterCompiler(connection, events)
    conditions = tuple(replace(each, field=compiler.known_field(each.field)) for each in request.filter.conditions)
    of = request.of if request.of in (*PERIODS, "") else compiler.known_field(request.of)
    matching = MatchingEvents(connection, compiler, replace(request.filter, conditions=conditions))
    totals, met = matching.totals(), list[EventCondition]()
    if totals.events:
        measured = _MEASURES[request.measure](_Subject(matching, totals, of))
        sentences = [*measured.sentences, *_remarks(totals, compiler, matching), *limits.left_out(matching)]
        if events.duplicates and (copies := matching.duplicates()):
            sentences.append(f"Left out as duplicates: {counted(copies, 'record')}.")
        sentences += limits.doubts(events.coverage, totals.sources)
    else:
        measured = _Measured(None if request.measure in (Measure.FIRST, Measure.LAST, Measure.TOP) else 0, [], [])
        sentences = list(limits.zero(matching, events.coverage, met))
    occurring = tuple(dict.fromkeys(each.values[0] for each in met if len(each.values) == 1 and not each.negated))
    fact = Fact(measured.value, " ".join(sentences), totals.events, matching.filter, occurring=occurring)
    yield msgspec.json.Encoder().encode_lines([fact, *map(_written, measured.rows)])
    return fact


def _count(subject: _Subject) -> _Measured:
    sentences = [f"{subject.counted}, {subject.place}."]
    return _Measured(subject.totals.events, sentences, subject.matching.records(subject.of))


def _distinct(subject: _Subject, *, by_time: bool = False) -> _Measured:
    groups = subject.matching.groups(subject.of, by_time=by_time)
    if not groups.count:
        return _no_values(subject, 0)
    most = _NAMED_IN_A_LIST if by_time else _RUNNERS_UP + 1
    noun = f"{'different ' * (groups.count > 1)}{field_noun(subject.of, groups.count)}"
    values = some_of([_group_text(subject.of, each) for each in groups.leading], groups.count, most=most)
    sentence = f"{groups.count:,} {noun} in {subject.counted}, {subject.place}: {values}."
    if subject.of == "summary":
        sentence = f"{subject.counted}, {subject.place}: {values}."
    return _Measured(groups.count, [sentence, *_about(groups, subject.of)], _group_rows(subject.of, groups))


def _top(subject: _Subject) -> _Measured:
    groups = subject.matching.groups(subject.of)
    if not groups.count:
        return _no_values(subject, None)
    best = groups.leading[0]
    tied = [_value(subject.of, each.value) for each in groups.leading if each.events == best.events]
    winners = f"is {tied[0]}, with {best.events:,}"
    if len(tied) > 1:
        named = series([*tied[: _RUNNERS_UP + 1], *(["others"] if tied[_RUNNERS_UP + 1 :] else [])])
        winners = f"is a tie between {named}, with {best.events:,} each"
    sentences = [f"Of {subject.counted}, {subject.place}, the commonest {field_noun(subject.of)} {winners}."]
    if following := [_group_text(subject.of, each) for each in groups.leading[len(tied) : _RUNNERS_UP + 1]]:
        sentences.append(f"Next: {some_of(following, groups.count - len(tied))}.")
    return _Measured(best.value, [*sentences, *_about(groups, subject.of)], _group_rows(subject.of, groups))


def _sum(subject: _Subject) -> _Measured:
    if subject.of in (*PERIODS, *GROUPS, "timestamp"):
        raise UsageError(f"{subject.of} is not a number, so it has no sum.")
    total, missing = subject.matching.sum(subject.of)
    name, rows = field_noun(subject.of), subject.matching.records(subject.of)
    if total is None:
        return _Measured(None, [f"{subject.counted}, {subject.place}. None has a number as its {name}."], rows)
    value = int(total) if total == int(total) else float(total)
    sentences = [f"The sum of {name} is {value:,} in {subject.counted}, {subject.place}."]
    return _Measured(value, sentences + [f"With no number as their {name}: {missing:,}."] * bool(missing), rows)


def _edge(subject: _Subject, word: str) -> _Measured:
    """Measure the first or the last event."""
    rows = subject.matching.records(subject.of, latest_first=word == "last")
    record, at = rows[0], rows[0]["timestamp"]
    if at is None:
        return _Measured(None, [f"{subject.counted}, {subject.place}. Which is the {word} is not known."], rows)
    which = f"The {word} of {subject.counted}"
    if subject.totals.events == 1:
        which = f"The only {subject.counted.removeprefix('1 ')}"
    if subject.totals.records == 1 and [each.field for each in subject.matching.filter.conditions] == ["ref"]:
        which = f"The record {record['ref']}"
    held = [record[each] for each in GROUPS.get(subject.of, [subject.of]) if each != "timestamp" and record.get(each)]
    detail = f", with the {field_noun(subject.of)} {series([_value(subject.of, str(x)) for x in held])}" if held else ""
    file = file_text(record["source"], subject.totals.sources)
    sentence = f"{which} was at {time_text(at)}, in {file}{detail}: {_quoted(record)}."
    return _Measured(_stamp(at), [sentence], rows)


def _list(subject: _Subject) -> _Measured:
    if subject.of:
        return _distinct(subject, by_time=True)
    counting = _count(subject)
    shown = counting.rows[: _FIRST_RECORDS if subject.totals.records > _ALL_RECORDS else None]
    told = (f"At {time_text(x['timestamp'])}: {_quoted(x)}." if x["timestamp"] else f"{_quoted(x)}." for x in shown)
    rest = subject.totals.events - sum(each["repeats"] for each in shown)
    return replace(counting, sentences=[*counting.sentences, *told, *[f"And {rest:,} more."] * bool(rest)])


_MEASURES: dict[Measure, Callable[[_Subject], _Measured]] = {
    Measure.COUNT: _count,
    Measure.DISTINCT: _distinct,
    Measure.SUM: _sum,
    Measure.FIRST: lambda subject: _edge(subject, "first"),
    Measure.LAST: lambda subject: _edge(subject, "last"),
    Measure.TOP: _top,
    Measure.LIST: _list,
}


def _no_values(subject: _Subject, value: int | None) -> _Measured:
    sentence = f"No {field_noun(subject.of)} is logged in {subject.counted}, {subject.place}."
    return _Measured(value, [sentence], subject.matching.records())


def _remarks(totals: EventTotals, compiler: FilterCompiler, matching: MatchingEvents) -> Iterator[str]:
    given = {value for each in matching.filter.conditions for value in each.values}
    spellings = dict.fromkeys(name for clause in compiler.clauses(matching.filter) for name in clause.spellings)
    if spellings.keys() - given:
        yield f"Spellings matched: {some_of([value_text(each) for each in spellings], most=_RUNNERS_UP)}."
    if totals.records != totals.events:
        yield f"They are in {counted(totals.records, 'record')}, since a record can stand for repeats."
    if totals.untimed:
        yield f"With no time: {totals.untimed:,}."
    if totals.overlapping:
        yield "One host may have logged the same event in two files."


def _about(groups: ValueGroups, field: str) -> Iterator[str]:
    if groups.spellings > groups.count:
        yield f"Spellings of one {field_noun(field)} count as one, and there are {groups.spellings:,} spellings."
    if groups.missing:
        yield f"With no {field_noun(field)} logged: {groups.missing:,}."


def _quoted(record: Row) -> str:
    on = f" on {value_text(record['host'])}" if record["host"] else ""
    return quotation(record["summary"] or "", _LONGEST_SUMMARY) + on


def _value(field: str, value: str) -> str:
    if field not in PERIODS:
        return value_text(value)
    at = datetime.fromisoformat(value)
    return day_text(at) if field == "day" else f"the one from {time_text(at)}"


def _group_text(field: str, group: ValueGroup) -> str:
    return f"{_value(field, group.value)} ({group.events:,})"


def _group_rows(field: str, groups: ValueGroups) -> list[Row]:
    return [
        {field: each.value, "events": each.events, "first": each.first, "last": each.last, "first_ref": each.ref}
        | ({"spellings": each.spellings} if len(each.spellings) > 1 else {})
        for each in groups.leading
    ]


def _written(row: Row) -> Row:
    kept = {name: value for name, value in row.items() if value is not None and (name, value) != ("repeats", 1)}
    return {name: _stamp(value) if isinstance(value, datetime) else value for name, value in kept.items()}


def _stamp(at: datetime) -> str:
    return f"{at.isoformat()}Z"
