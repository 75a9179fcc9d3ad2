"""Read accounts, addresses and counts from one line of case-folded output."""

import re
from collections.abc import Iterator
from functools import cache

from casework.analysis import indicators, times
from casework.claims import vocabulary

_NUMBER = r"(\d{1,3}(?:,\d{3})+(?!,?\d)|\d{1,18}(?:\.\d+)?)"
_KEYED = re.compile(rf'"([^"]*)"\s*:\s*"?{_NUMBER}"?\s*(?=[,}}]|$)')
_LABELLED = re.compile(rf"\s*([a-z][^:=]{{0,80}})[:=]\s*{_NUMBER}\s*$")
_LEADING = re.compile(rf"\s*{_NUMBER}(?:\s+\D|\s+\d+\.\d+\.|\s+\d{{1,5}}$|\s*$)")
_TRAILING = re.compile(rf"\s*\S+\s+{_NUMBER}\s*$")
_LOOSE = re.compile(rf"(?<![\w./%\[-])(?<!\d:){_NUMBER}(?![\w\]]|[./:-]\d)")


@cache
def address_field() -> re.Pattern[bytes]:
    # `re` skips to a dot several times faster than it tries each digit, so the first octet is read backwards.
    first = "|".join(rf"(?<=(?<![\w./])(\d{{{length}}})\.)" for length in (3, 2, 1))
    return re.compile(rf"\.(?:{first})(\d{{1,3}}\.\d{{1,3}}\.\d{{1,3}})(?![\w-]|\.\w)".encode())


@cache
def account_field() -> re.Pattern[bytes]:
    return re.compile(rf'\b{vocabulary.either("account_field")} *"?([\w.$-]+)'.encode())


def values_in(role: str, text: str) -> set[str]:
    """Return the line's values of one role, as far as their format or their label shows them."""
    if role == "name":
        return {name.decode() for name in account_field().findall(text.encode())}
    if role == "ip":
        found = address_field().findall(text.encode())
        return {b".".join(filter(None, parts)).decode() for parts in found} or _indicators(role, text)
    if role == "path":
        return set(re.findall(r"(?<![\w/:])/[^\s\"?]*", text))
    return _indicators(role, text)


def cells(text: str) -> Iterator[tuple[str, float]]:
    """Yield the column and value of each number that is a result: in JSON, in a table, or from `wc` or `uniq -c`."""
    if text.lstrip().startswith(("{", "[{", '"')) and '":' in text:
        found = _KEYED.findall(text)
    elif len(fields := re.split(r"[\t|]|,(?=\S)", text)) > 1 and not _LEADING.match(text):
        found = [(str(index), cell.strip()) for index, cell in enumerate(fields) if re.fullmatch(_NUMBER, cell.strip())]
    elif alone := _LEADING.match(_without_times(text)) or _TRAILING.match(text):
        found = [("", alone[1])]
    else:
        found = [(labelled[1], labelled[2])] if (labelled := _LABELLED.match(text)) else []
    for column, digits in found:
        if not _names_something(column.replace("_", " ")):
            yield column, float(digits.replace(",", ""))


def loose_numbers(text: str, *, counts_only: bool) -> Iterator[float]:
    """Yield the numbers in running text.

    With `counts_only`, yield only those beside a word for what is counted, as in "repeated 5 times".
    """
    text = _without_times(text)
    for found in _LOOSE.finditer(text):
        before = text[: found.start()]
        label = before.rstrip(' =:"').replace("_", " ")
        is_keyed = before.rstrip().endswith((":", "=")) and vocabulary.closes("counted_nouns", label)
        worded = is_keyed or vocabulary.within("counted_nouns", " ".join(text[found.end() :].split()[:3]))
        if (worded or not counts_only) and not _names_something(label):
            yield float(found[1].replace(",", ""))


def _names_something(label: str) -> bool:
    word = vocabulary.closes("identifier", label)
    return word not in ("", "lines", "rows", "ports", "types", "ids", "codes", "error")


def _indicators(kind: str, text: str) -> set[str]:
    return {found.value.lower() for found in indicators.find(text) if found.kind == kind}


def _without_times(text: str) -> str:
    for found in reversed(times.find(text)):
        text = f"{text[: found.start]}~{text[found.end :]}"
    return text
