"""The words of dates in many languages. They come from CLDR, which is loaded only when English is not enough."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from casework.system.home import resource_table

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
# The dot in "p. m.", and an apostrophe or a hyphen inside a word.
_INSIDE_A_WORD = re.compile(r"(?<=\b[^\W\d])\. ?(?=[^\W\d]\b)|(?<=[^\W\d])-(?=feira)")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_SHORTEST = 3


class DateWords(NamedTuple):
    """The words that a date may hold, as `tokens` gives them."""

    # The months that a word may mean, the likeliest first.
    months: dict[str, list[int]]
    weekdays: set[str]
    # The hours that a mark such as PM adds.
    halves: dict[str, int]
    fillers: set[str]


def folded(text: str) -> str:
    """Return a text in lower case, without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", "".join(each for each in letters if not unicodedata.combining(each)))


def tokens(text: str) -> list[str]:
    """Return the numbers and the folded words of a text."""
    return _TOKEN.findall(_INSIDE_A_WORD.sub("", folded(text)))


@cache
def english_words() -> DateWords:
    """Return the words of English dates."""
    months = {short: [number] for number, name in enumerate(_MONTHS.split(), 1) for short in _shortenings(name)}
    weekdays = {short for name in _WEEKDAYS.split() for short in _shortenings(name)}
    fillers = set(tokens(resource_table("logs/times.toml")["words"]["fillers"]))
    return DateWords(months, weekdays, {"am": 0, "pm": 12}, fillers)


@cache
def all_words() -> DateWords:
    """Return the words of dates in all the languages that `times.toml` lists."""
    from babel import Locale

    table, english = resource_table("logs/times.toml")["words"], english_words()
    named, weekdays, halves = list(table["months"].items()), set(english.weekdays), dict(english.halves)
    for locale in map(Locale.parse, table["languages"].split()):
        for use in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for month, name in locale.months[use][width].items():
                    named += [(word, month) for word in tokens(name)[-1:] if not re.search(r"\d", name)]
                for name in locale.days[use][width].values():
                    weekdays.update(short for word in tokens(name) for short in _shortenings(word))
        for half, hours in (("am", 0), ("pm", 12)):
            halves.setdefault("".join(tokens(locale.day_periods["format"]["abbreviated"].get(half, half))), hours)
    # The C library and Windows shorten names in other places than CLDR does, so any start of a name counts.
    exact: dict[str, dict[int, None]] = {}
    shortened: dict[str, dict[int, None]] = {}
    for word, month in named:
        exact.setdefault(word, {})[month] = None
        for short in _shortenings(word):
            shortened.setdefault(short, {})[month] = None
    months = {word: list(found) for word, found in shortened.items() if len(found) == 1}
    months |= {word: list(found) for word, found in exact.items()}
    return DateWords(months | english.months, weekdays, halves, english.fillers)


def _shortenings(word: str) -> list[str]:
    return [word[:length] for length in range(min(_SHORTEST, len(word)), len(word) + 1)]
