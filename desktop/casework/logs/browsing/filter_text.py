"""Read what the analyst types in the filter bar, and write a condition in the same syntax."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches

from casework.logs.events import COLUMNS
from casework.records.browsing import OWN_FIELD, PROGRAM_COMMAND, PROGRAM_PATH, Comparison, EventCondition
from casework.records.errors import UsageError
from casework.records.formatting import shortened

# The names that a condition can test, besides those of own fields.
FIELDS = (*COLUMNS, "account", "address", "anywhere", "text", "tag", "starred", "alert", PROGRAM_PATH, PROGRAM_COMMAND)
LONGEST_FILTER = 100_000
# What other tools call some columns. One log's own field of such a name would leave out the records of all other logs.
_OTHER_NAMES = {
    name: column
    for column, names in {
        "source_ip": "src srcip srcaddr sourceip clientip",
        "dest_ip": "dst dest dstip destip dstaddr destinationip",
        "source_port": "sport spt srcport sourceport",
        "dest_port": "dport dpt dstport destport destinationport",
        "address": "ip",
        "host": "hostname computer computername",
        "user": "username",
        "process": "image",
        "parent": "parentimage",
        "command": "cmdline commandline",
        "event_type": "eventid eventcode",
    }.items()
    for name in names.split()
}

# A quote inside quotes is doubled, so that a backslash is always itself. The last quote may be left open.
_QUOTED = r'"(?:[^"]|"")*+"?'
_TERM = re.compile(rf'(?:{_QUOTED}|[^\s"]++)++')
_TEST = re.compile(rf"(-?)((?i:fields)\.{_QUOTED}|[^\W\d][\w.@-]*+)(:|>=|<=|>|<)(.*)", re.DOTALL)
_VALUE = re.compile(rf'(?:{_QUOTED}|[^,"]++)++')
_PHRASE = re.compile(r'"((?:[^"]|"")*+)"?')
_PLAIN_NAME = re.compile(r"[\w.@-]+")
_PLAIN_VALUE = re.compile(r'[^\s",*\u201c\u201d]+')
# A drive, a URL, a registry path, an IPv6 or MAC address, an ARN, a host with a port, a ref, and a word with a colon.
_TEXT_WITH_A_COLON = re.compile(
    r"\w:.*|[^:]*:(?:[\\/].*|[^:]*:.*|)|(?:[^:.]*\.[^:]*|(?i:localhost|[SE]\d+)):\d+(?:/.*)?"
)
_SIGNS = {Comparison.AT_LEAST: ">=", Comparison.AT_MOST: "<="}


def parse_conditions(text: str, fields: Sequence[str] = ()) -> tuple[EventCondition, ...]:
    """Return the conditions that a text spells. Raises `UsageError` for an unknown field or a missing value.

    An own field that is among `fields`, as `CaseBrowser.field_names` gives them, may be named without its prefix.
    """
    if len(text) > LONGEST_FILTER:
        raise UsageError(f"A filter may have at most {LONGEST_FILTER:,} characters.")
    if '"' not in text:
        # A word processor or a chat program curls the quotes of a filter that is pasted from it.
        text = text.replace("\u201c", '"').replace("\u201d", '"')
    conditions = (_condition(term, fields) for term in _TERM.findall(text))
    return tuple(dict.fromkeys(each for each in conditions if each.field != "text" or each.values != ("",)))


def condition_text(condition: EventCondition) -> str:
    """Return a condition as it would be typed. `parse_conditions` reads it back."""
    field, values, test = condition.field, condition.values, condition.test
    sign = "-" if condition.negated else ""
    if field == "text" and test is Comparison.CONTAINS and len(values) == 1:
        is_word = not sign and _PLAIN_VALUE.fullmatch(values[0]) and not _TEST.match(values[0])
        return values[0] if is_word else sign + _in_quotes(values[0])
    if field.startswith(OWN_FIELD) and not _PLAIN_NAME.fullmatch(field):
        field = OWN_FIELD + _in_quotes(field.removeprefix(OWN_FIELD))
    if test is Comparison.EXISTS:
        return f"{sign}{field}:*"
    written = (value if _PLAIN_VALUE.fullmatch(value) else _in_quotes(value) for value in values or ("",))
    listed = ",".join(f"*{each}*" if test is Comparison.CONTAINS else each for each in written)
    return f"{sign}{field}{_SIGNS.get(test, ':')}{listed}"


def unknown_field(name: str, known: Iterable[str], advice: str = "") -> UsageError:
    """Return the error for a name that is not a field. It names the nearest of the known ones."""
    by_name = {each.removeprefix(OWN_FIELD).lower(): each for each in reversed(list(known))}
    bare = name.removeprefix(OWN_FIELD).lower()[:200]
    near = get_close_matches(bare, by_name, 1) or [each for each in reversed(by_name) if bare in each or each in bare]
    nearest = f" The nearest is {shortened(by_name[near[0]], 80)}." if near else ""
    return UsageError(f"There is no field {shortened(name, 80)}.{nearest} {advice}".strip())


def parsed_time(text: str) -> datetime:
    """Return a time in UTC, with no zone, as events have it. Raises `UsageError` if the text is not ISO 8601."""
    try:
        at = datetime.fromisoformat(text.strip().upper().removesuffix("UTC").strip())
        return at.astimezone(UTC).replace(tzinfo=None) if at.tzinfo else at
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{shortened(text, 60)} is not a time such as 2026-03-09T14:05:00Z.") from error


def field_named(name: str) -> str | None:
    """Return the field that a name stands for, or None if it is neither a column's name nor begins with `fields.`."""
    if name.lower() in FIELDS:
        return name.lower()
    if name.lower().startswith(OWN_FIELD):
        return OWN_FIELD + name[len(OWN_FIELD) :]
    return _OTHER_NAMES.get(re.sub("[_.-]", "", name.lower()))


def _condition(term: str, fields: Sequence[str]) -> EventCondition:
    found = _TEST.fullmatch(term)
    if not (found and (field := _field(found[2], fields, term))):
        # `-enc` is an option that an analyst searches for, so only a phrase in quotes can be left out by a dash.
        negated = term.startswith('-"')
        return EventCondition("text", (_unquoted(term[negated:]),), Comparison.CONTAINS, negated)
    negated, sign, written = bool(found[1]), found[3], _VALUE.findall(found[4])
    if not written:
        raise UsageError(f"Give a value after {shortened(term, 80)}, with no space before it.")
    if sign != ":":
        return size_condition(field, sign, tuple(map(_unquoted, written)), negated)
    if not all(each.strip("*") for each in written):
        return EventCondition(field, (), Comparison.EXISTS, negated)
    parts = [each.startswith("*") or each.endswith("*") for each in written]
    if any(parts) and not all(parts):
        raise UsageError(f"In {shortened(term, 80)}, put * around every value or around none.")
    values = tuple(_unquoted(each.strip("*")) for each in written)
    return EventCondition(field, values, Comparison.CONTAINS if parts[0] else Comparison.IS, negated)


def _field(written: str, fields: Sequence[str], term: str) -> str | None:
    """Return the field that a term names, or None if the term is text."""
    name = _unquoted(written)
    if field := field_named(name):
        return field
    wanted = OWN_FIELD + name
    own = wanted if wanted in fields else next((each for each in fields if each.lower() == wanted.lower()), None)
    is_text = _TEXT_WITH_A_COLON.fullmatch(term.removeprefix("-"))
    if own and not (is_text and term.partition(":")[2][:1] in ("", "\\", "/", ":")):
        return own
    if is_text or re.match(r"-?[^:<>]*[<>](?![=\d])", term):
        return None
    advice = f"Write a record's own field as {OWN_FIELD}NAME. To search for this as text, put it in quotes."
    raise unknown_field(name, (*FIELDS, *fields), advice)


def size_condition(field: str, sign: str, values: tuple[str, ...], negated: bool) -> EventCondition:
    """Return the condition that compares a field with a number or a time by `<`, `<=`, `>` or `>=`."""
    if len(values) > 1:
        raise UsageError(f"Give one value after {shortened(field, 80)}{sign}, and write a number without commas.")
    if not sign.endswith("="):
        if COLUMNS.get(field) not in ("INTEGER", "BIGINT") or not re.fullmatch(r"[0-9]{1,18}", values[0]):
            raise UsageError(f"Compare {shortened(field, 80)} with {sign}= instead of {sign}.")
        values = (str(int(values[0]) + (1 if sign == ">" else -1)),)
    return EventCondition(field, values, Comparison.AT_LEAST if sign[0] == ">" else Comparison.AT_MOST, negated)


def _unquoted(text: str) -> str:
    return _PHRASE.sub(lambda found: found[1].replace('""', '"'), text)


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
