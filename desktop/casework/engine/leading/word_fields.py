"""Decide in which fields a question's words may be looked for, and make a filter of the chosen ones."""

import re
from collections.abc import Iterable
from ipaddress import ip_network
from typing import Any

from casework.engine.leading.question import QuestionWord, name_words, wording
from casework.records.browsing import OWN_FIELD, SEARCH_FIELDS
from casework.records.facts import ActionValues

_GROUPS = {"user": "account", "actor": "account", "source_ip": "address", "dest_ip": "address"}
_WHOLE_VALUES = ("user", "actor", "host", "process", "method", "event_type")
_ADDRESSES = ("source_ip", "dest_ip")

# The fields in which a word may be looked for, each with the values to look for. The likeliest is first.
Ways = dict[str, list[str]]


def ways_to_find(word: QuestionWord, kind: ActionValues | None, every: ActionValues | None) -> Ways:
    """Return how to look for a word in the events of one action: where it occurs in them, or else where it would."""
    if kind and (ranges := wording()["addresses"].get(word.text.lower())):
        return {field: ranges for field in _ADDRESSES if field in kind.columns} or _unseen(word)
    if kind and (status := re.fullmatch(r"([1-5])xx", word.text.lower())):
        codes = [each for each in kind.numbers if "statu" in name_words(each)]
        return {each: [f">={status[1]}00", f"<={status[1]}99"] for each in codes[:1]} or _unseen(word)
    here = occurrences(word, kind)
    # The own fields of other kinds of event say nothing about this kind.
    elsewhere = {field: found for field, found in occurrences(word, every).items() if not field.startswith(OWN_FIELD)}
    exact = {field: values for field, values in here.items() if field not in SEARCH_FIELDS}
    columns = {field: values for field, values in exact.items() if not field.startswith(OWN_FIELD)}
    ways = columns or exact or dict(list((here or elsewhere).items())[:1]) or _unseen(word)
    hinted = wording()["hints"].get(word.after, ())
    if field := next(
        (each for each in hinted if each in ways or (each in elsewhere and each in _ADDRESSES and not here)), None
    ):
        return {field: (elsewhere | ways)[field]}
    if word.after == "on" and ways.keys() >= set(_ADDRESSES):
        return {"address": [word.text]}
    if word.text.isdecimal() and (field := wording()["number_hints"].get(word.after)):
        return {field: [word.text]}
    return {_GROUPS.get(field, field): values for field, values in ways.items()} if kind is every else ways


def is_surely_a_name(word: QuestionWord, every: ActionValues | None) -> bool:
    """Return whether a word names something by its shape, or as a whole value such as an account or a method."""
    is_value = bool(occurrences(word, every).keys() & set(_WHOLE_VALUES))
    return word.is_name or is_value or word.text.lower() in wording()["addresses"]


def holds_always(word: QuestionWord, kind: ActionValues) -> bool:
    """Return whether every one of some events holds a word, as SSH in a log of sshd. It then narrows nothing."""
    is_everywhere = any(each.word == word.text and each.events == kind.events for each in kind.matches)
    return is_everywhere and not word.is_name and occurrences(word, kind).keys() <= set(SEARCH_FIELDS)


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
        if field in SEARCH_FIELDS and where.keys() & set(SEARCH_FIELDS) and word.after != "or" and not word.is_excluded:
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
        return {"user" if word.after in wording()["before_an_account"] else "text": [word.text]}
    return {"address": [word.text]}
