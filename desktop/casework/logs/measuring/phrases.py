"""Say in words which events a filter selects. Every part of the filter is stated."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from casework.logs.browsing.filter_text import parsed_time
from casework.logs.events import actions
from casework.records.browsing import OWN_FIELD, SEARCH_FIELDS, Comparison, EventCondition, EventFilter
from casework.records.formatting import series, shortened, visible
from casework.system.home import resource_table

# One name, address, path or number, which cannot be read as part of the sentence around it.
_PLAIN = re.compile(r"[\w/\\](?:[\w.@:/\\$-]{0,78}[\w$/])?", re.ASCII)
_LONGEST_VALUE, _LONGEST_WANTED = 160, 80
_MOST_VALUES = 12


def value_text(value: str) -> str:
    """Return a value from a log or a model as it may stand in a sentence."""
    return value if _PLAIN.fullmatch(value) else quotation(value)


def quotation(text: str, longest: int = _LONGEST_VALUE) -> str:
    """Return a text in quotation marks that it cannot close."""
    inner = re.sub("[“”„‟＂]", '"', shortened(text, longest))
    return f"“{visible(inner)}”"


def wanted_text(value: str, *, is_part: bool = False) -> str:
    """Return a value of a filter as it may stand in a sentence. A model chose it, so it is cut before it can be one."""
    cut = shortened(re.sub(r"(?s)[.!?。]\s.*", "…", value), _LONGEST_WANTED)
    return quotation(cut) if is_part else value_text(cut)


def file_text(name: str, among: Iterable[str]) -> str:
    """Name a file by its last folder and its own name, unless another of these files ends in the same way."""
    short = "/".join(name.split("/")[-2:])
    return value_text(name if sum(each.endswith(short) for each in among) > 1 else short)


def some_of(items: Sequence[str], total: int = 0, last: str = "and", most: int = _MOST_VALUES) -> str:
    """Join the first few of `total` items, and say how many more there are."""
    rest = max(total, len(items)) - len(shown := items[:most])
    return series([*shown, *([f"{rest:,} more"] if rest else [])], last)


def field_noun(field: str, count: int = 1) -> str:
    """Return what one value of a field is called, or what several are."""
    name = value_text(field.removeprefix(OWN_FIELD))
    return str(_wording()["fields"].get(field, (name, f"values of {name}"))[count != 1])


def time_text(at: datetime) -> str:
    return f"{_clock(at)} UTC on {day_text(at)}"


def day_text(at: datetime) -> str:
    # The name of a month from strftime would follow the computer's language.
    return f"{at.day} {_wording()['months'][at.month - 1]} {at.year}"


def span_text(first: datetime, last: datetime) -> str:
    """Say when some events happened, from the times of the first and the last."""
    if first.date() != last.date():
        return f"between {_clock(first)} on {day_text(first)} and {time_text(last)}"
    return (
        f"at {time_text(first)}" if _clock(first) == _clock(last) else f"between {_clock(first)} and {time_text(last)}"
    )


def events_text(wanted: EventFilter, count: int) -> str:
    """Return the words for `count` events that pass a filter, such as "failed logins from 192.0.2.1"."""
    plain = {each.field: each for each in wanted.conditions if is_plain(each)}
    action, outcome = plain.get("action"), plain.get("outcome")
    words = action.values if action else ()
    noun = series([actions()[each][count != 1] for each in words], "or") or ("event" if count == 1 else "events")
    if outcome and len(outcome.values) == 1:
        noun = f"{_wording()['outcomes'][outcome.values[0]]} {noun}"
    else:
        outcome = None
    rest = [each for each in wanted.conditions if each not in (action, outcome)]
    order = list(_wording()["conditions"])
    short = sorted(
        (each for each in rest if is_plain(each) and each.field in order), key=lambda c: order.index(c.field)
    )
    texts = series([_clause(each) for each in rest if each not in short and each.field in SEARCH_FIELDS])
    clauses = series([_clause(each) for each in rest if each not in short and each.field not in SEARCH_FIELDS])
    return " ".join(filter(None, [noun, *map(_short_phrase, short), texts, clauses, period_text(wanted)]))


def period_text(wanted: EventFilter) -> str:
    """Return the words for a filter's time range, or "" if it has none."""
    start, end = (each and _exact_time(parsed_time(each)) for each in (wanted.after, wanted.before))
    if start and end:
        return f"in the period from {start} until {end}"
    return f"from {start} onwards" if start else f"before {end}" if end else ""


def is_plain(condition: EventCondition) -> bool:
    """Return whether a condition only asks for one of some values."""
    return condition.test is Comparison.IS and not condition.negated and all(condition.values)


def _short_phrase(condition: EventCondition) -> str:
    values = some_of([wanted_text(each) for each in condition.values], last="or")
    return f"{_wording()['conditions'][condition.field]} {values}"


def _clause(condition: EventCondition) -> str:
    is_part = condition.test is Comparison.CONTAINS
    values = some_of([wanted_text(each, is_part=is_part) if each else "empty" for each in condition.values], last="or")
    if condition.field in SEARCH_FIELDS:
        return f"{'without' if condition.negated else 'with'} the text {values}"
    if condition.test is Comparison.EXISTS:
        return f"whose {field_noun(condition.field)} is {'not ' if condition.negated else ''}logged"
    return f"whose {field_noun(condition.field)} {_wording()['tests'][condition.test][condition.negated]} {values}"


def _clock(at: datetime) -> str:
    return at.time().isoformat("seconds")


def _exact_time(at: datetime) -> str:
    return f"{at.time().isoformat().rstrip('0') if at.microsecond else _clock(at)} UTC on {day_text(at)}"


def _wording() -> dict[str, Any]:
    return resource_table("facts/wording.toml")
