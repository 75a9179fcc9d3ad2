"""Turn the arguments of `events__measure` into a filter, and refuse those that could only give a misleading zero."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from difflib import get_close_matches

from msgspec import Struct

from casework.logs.browsing.filter_text import field_named, parsed_time, size_condition
from casework.logs.events import OUTCOMES, actions
from casework.records.browsing import OWN_FIELD, SEARCH_FIELDS, Comparison, EventCondition, EventFilter
from casework.records.errors import UsageError
from casework.records.facts import Measure
from casework.records.formatting import shortened

# Besides a field, events can be grouped by these parts of their time.
PERIODS = ("day", "hour")
MOST_VALUES = 1000
LONGEST_VALUE = 10_000

Wanted = str | int | float | bool | None
_SIZE = re.compile(r"([<>]=?) *(\d.*)")
# A fact rests on the records alone, so that anyone can work it out again.
_MARKS = ("tag", "starred", "alert")


class MeasureRequest(Struct, frozen=True):
    """What to work out, about which field, over which events."""

    measure: Measure
    of: str
    filter: EventFilter


def measure_request(
    measure: Measure, of: str, where: Mapping[str, Wanted | Sequence[Wanted]], text: str, after: str, before: str
) -> MeasureRequest:
    """Return the request that a call's arguments spell. Raises `UsageError`."""
    if not of and measure in (Measure.DISTINCT, Measure.SUM, Measure.TOP):
        raise UsageError(f"{measure} needs `of`, which is a column such as user, or an own field such as fields.bytes.")
    conditions = [each for name, wanted in where.items() for each in conditions_of(_field(name), wanted)]
    conditions += [EventCondition("text", (text,), Comparison.CONTAINS)] if text.strip() else []
    values = [value for each in conditions for value in each.values]
    if len(values) > MOST_VALUES or any(len(each) > LONGEST_VALUE for each in values):
        raise UsageError(f"A filter may have {MOST_VALUES:,} values, of up to {LONGEST_VALUE:,} characters each.")
    start, end = (parsed_time(each).replace(tzinfo=UTC) if each.strip() else None for each in (after, before))
    if start and end and start >= end:
        raise UsageError("`after` must be earlier than `before`. For one whole day, `before` is the next day.")
    times = [each.isoformat().replace("+00:00", "Z") if each else None for each in (start, end)]
    wanted = EventFilter(after=times[0], before=times[1], conditions=tuple(dict.fromkeys(conditions)))
    of = of.lower() if of.lower() in (*PERIODS, "") else _field(of)
    if of in SEARCH_FIELDS:
        raise UsageError("`of` must be one column or one own field.")
    return MeasureRequest(measure, of, wanted)


def _field(name: str) -> str:
    field = field_named(name := name.strip()) or OWN_FIELD + name
    if field in _MARKS:
        raise UsageError(f"{field} is not part of the records. For alerts, use detect__run.")
    return field


def conditions_of(field: str, wanted: Wanted | Sequence[Wanted]) -> Iterator[EventCondition]:
    """Yield the conditions of one field. It must have one of the plain values, and none of those after a `!`."""
    listed = [wanted] if isinstance(wanted, Wanted) else list(wanted)
    if not listed:
        raise UsageError(f"Give at least one value for {shortened(field, 80)}.")
    grouped: dict[tuple[bool, Comparison], list[str]] = {}
    for value in map(_text, listed):
        negated, value = value.startswith("!"), value.removeprefix("!")
        if size := _SIZE.fullmatch(value):
            yield size_condition(field, size[1], (size[2],), negated)
        elif value and not value.strip("*"):
            yield EventCondition(field, (), Comparison.EXISTS, negated)
        elif value.startswith("*") or value.endswith("*") or field == "text":
            grouped.setdefault((negated, Comparison.CONTAINS), []).append(value.strip("*"))
        else:
            grouped.setdefault((negated, Comparison.IS), []).append(_known_word(field, value))
    if sum(not negated for negated, _ in grouped) > 1:
        raise UsageError(f"Put * around every value of {shortened(field, 80)}, or around none.")
    for (negated, test), values in grouped.items():
        if test is Comparison.CONTAINS and any("*" in each for each in values):
            raise UsageError("* may stand only at the start and the end of a value. For a pattern, use logs__query.")
        yield EventCondition(field, tuple(dict.fromkeys(values)), test, negated)


def _text(value: Wanted) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()


def _known_word(field: str, value: str) -> str:
    """Return a value, in lower case if its field has a fixed list of words. Raises `UsageError` if it is not one."""
    words = {"action": list(actions()), "outcome": OUTCOMES}.get(field)
    if words is None or not value:
        return value
    if value.lower() not in words:
        nearest = "".join(f" The nearest is {each}." for each in get_close_matches(value.lower()[:80], words, 1))
        raise UsageError(f"{field} cannot be {shortened(value, 40)}.{nearest} It is one of: {', '.join(words)}.")
    return value.lower()
