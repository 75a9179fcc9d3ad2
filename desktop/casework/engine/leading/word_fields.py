"""Decide in which fields a question's words may be looked for, and make a filter of the chosen ones."""

from collections.abc import Iterable
from ipaddress import ip_network
from typing import Any

from casework.engine.leading.question import QuestionWord, wording
from casework.records.browsing import OWN_FIELD
from casework.records.facts import ActionValues

LOOSE_FIELDS = ("anywhere", "text")
_GROUPS = {"user": "account", "actor": "account", "source_ip": "address", "dest_ip": "address"}
_ADDRESSES = ("source_ip", "dest_ip")

# The fields in which a word may be looked for, each with the values to look for. The likeliest is first.
Ways = dict[str, list[str]]


def ways_to_find(word: QuestionWord, kind: ActionValues | None, every: ActionValues | None) -> Ways:
    """Return how to look for a word in the events of one action: where it occurs in them, or else where it would."""
    if kind and (ranges := wording()["addresses"].get(word.text.lower())):
        return {field: ranges for field in _ADDRESSES if field in kind.columns} or _unseen(word)
    here = occurrences(word, kind)
    # The own fields of other kinds of event say nothing about this kind.
    elsewhere = {field: found for field, found in occurrences(word, every).items() if not field.startswith(OWN_FIELD)}
    exact = {field: values for field, values in here.items() if field not in LOOSE_FIELDS}
    columns = {field: values for field, values in exact.items() if not field.startswith(OWN_FIELD)}
    ways = columns or exact or dict(list((here or elsewhere).items())[:1]) or _unseen(word)
    hinted = wording()["hints"].get(word.after, ())
    if field := next((each for each in hinted if each in ways or (each in elsewhere and each in _ADDRESSES)), None):
        return {field: (elsewhere | ways)[field]}
    if word.text.isdecimal() and (field := wording()["number_hints"].get(word.after)):
        return {field: [word.text]}
    return {_GROUPS.get(field, field): values for field, values in ways.items()} if kind is every else ways


def is_required(word: QuestionWord, kind: ActionValues | None) -> bool:
    """Return whether the model may not ignore a word: it is a name, or these events have it as a whole value."""
    found = occurrences(word, kind)
    is_address_kind = word.text.lower() in wording()["addresses"] and bool(kind and kind.columns.keys() & _ADDRESSES)
    return word.is_name or is_address_kind or "method" in found or (word.is_capitalised and bool(found))


def occurrences(word: QuestionWord, kind: ActionValues | None) -> Ways:
    """Return the fields in which some events hold a word, the most exact first."""
    ways: Ways = {}
    for match in kind.matches if kind else ():
        if match.word == word.text:
            ways.setdefault(match.field, []).append(match.value)
    return ways


def filter_arguments(chosen: Iterable[tuple[QuestionWord, str, list[str]]]) -> tuple[dict[str, Any], list[str]]:
    """Return `where` and `text` for some words with their fields and values, and the words that did not fit.

    Two accounts or hosts are alternatives, while two texts must both be there.
    """
    where: dict[str, list[str]] = {}
    texts = []
    for word, field, values in chosen:
        if field in LOOSE_FIELDS and where.keys() & set(LOOSE_FIELDS) and word.after != "or" and not word.is_excluded:
            texts.append(word.text)
        else:
            where.setdefault(field, []).extend(f"!{each}" if word.is_excluded else each for each in values)
    plain = {field: values[0] if len(values) == 1 else values for field, values in where.items()}
    return {"where": plain} | ({"text": texts[0]} if texts else {}), texts[1:]


def _unseen(word: QuestionWord) -> Ways:
    """Return where to look for a word that no event holds, so that the answer is a zero for that word."""
    try:
        ip_network(word.text, strict=False)
    except ValueError:
        return {field: [word.text] for field in (["text"] if word.is_name else ["user", "text"])}
    return {"address": [word.text]}
