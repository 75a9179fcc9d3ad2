"""Judge the facts that an answer places by what they measure.

A fact's sentence holds much that the model did not ask for, such as a span of time, the runners-up or the nearest
values. The right value occurring there is not an answer.
"""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from casework.evaluation.tasks import TaskSpec
from casework.evaluation.values import normalised, position
from casework.records.facts import Fact, Measure


class PlacedMeasure(Struct, frozen=True):
    """A fact in an answer, with the measure that the model chose and the records or groups that it gave."""

    measure: Measure
    of: str
    fact: Fact
    rows: Sequence[dict[str, Any]]


def answers(spec: TaskSpec, placed: Sequence[PlacedMeasure]) -> bool:
    """Return whether a placed fact gives the right answer. Of several with the same measure, only the first counts."""
    firsts = {(each.measure, each.of): each for each in reversed(placed)}
    return any(_is_right(spec, each) for each in firsts.values())


def _is_right(spec: TaskSpec, placed: PlacedMeasure) -> bool:
    fact = placed.fact
    if spec.absent:
        return not fact.events and _tests_for_absence(spec, fact)
    if spec.events:
        records = normalised(" ".join(str(value) for row in placed.rows for value in row.values()))
        shown = normalised(fact.sentence)
        return fact.events == spec.events and all(position(each, f"{records} {shown}") >= 0 for each in spec.expect)
    if not spec.expect:
        return False
    value = normalised(str(fact.value))
    if all(position(each, value) >= 0 for each in spec.expect) and placed.measure is not Measure.TOP:
        return True
    if (
        placed.measure is not Measure.TOP
        and not spec.rivals
        and all(x.replace(",", "").isdecimal() for x in spec.expect)
    ):
        return False
    stated, shown = normalised(" ".join(_stated(placed))), normalised(fact.sentence)
    has_all = all(min(position(each, stated), position(each, shown)) >= 0 for each in spec.expect)
    return has_all and not any(position(each, stated) >= 0 for each in spec.wrong_values)


def _stated(placed: PlacedMeasure) -> list[str]:
    """Return the values that a fact gives as its result."""
    rows = placed.rows
    if placed.measure in (Measure.COUNT, Measure.SUM) or not rows:
        return []
    if placed.measure in (Measure.FIRST, Measure.LAST) or (placed.measure is Measure.LIST and not placed.of):
        quoted = rows if placed.measure is Measure.LIST else rows[:1]
        keys = ["summary", "host", *([placed.of] if placed.of != "timestamp" else [])]
        keys += ["timestamp"] if len(quoted) == 1 else []
        return [str(row.get(key, "")) for row in quoted for key in keys]
    groups = [row for row in rows if "events" in row]
    if placed.measure is Measure.TOP:
        groups = [row for row in groups if row["events"] == groups[0]["events"]]
    # A group's first item is its value.
    return [str(next(iter(row.values()))) for row in groups]


def _tests_for_absence(spec: TaskSpec, fact: Fact) -> bool:
    """Return whether a zero is of what is absent and no more. Any further test could be why it found nothing."""
    wanted, conditions = fact.filter, fact.filter.conditions
    tested = {value.casefold() for each in conditions for value in each.values}
    needed = {each.casefold() for each in spec.absent}
    allowed = needed | {each.casefold() for each in spec.within}
    return needed <= tested <= allowed and not (wanted.after or wanted.before or any(x.negated for x in conditions))
