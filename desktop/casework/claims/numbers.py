"""Find the numbers in a sentence that count something, or that name something, such as a port.

Shares, rates, sizes and lengths of time are left out. `amounts` checks those whose operands the answer gives.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct

from casework.claims import vocabulary

# What stands before a number that is part of a name, as in web-01-2 and UTC+3, or is a place, as in a.log:4 and S1:4.
_IN_A_NAME = re.compile(r"(?:(?:[a-z]|\d\.\d+\.)[\w.]*(?:[-+−]\w+)*[-+−]|(?:\bS[\d.]+|\ufffc):)$", re.IGNORECASE)
_NOUN = re.compile(r" *(?:[a-z\ufffc][\w\ufffc-]* +){0,3}?(?:[a-z][a-z-]*[a-rt-z]s|people)\b", re.IGNORECASE)
_NO_NOUN = re.compile(r"\b(?:of|from|in|to|for|on|at|by|with|and|or|is|was|were|are|has|as|its|this|means|shows)\b")
_LISTED = re.compile(r" *(?:,? +and|,? +or|to|[-–/,]) *")
_REACH = 80
_SMALLEST_CODE = 100


class StatedNumber(Struct, frozen=True):
    """A number as an answer states it. `words` say what it counts, or else are its label, such as "port"."""

    value: int
    is_count: bool
    words: str = ""
    is_rough: bool = False

    def fits(self, figure: float) -> bool:
        return abs(figure - self.value) <= max(0.5, self.value * self.is_rough / 10)


@cache
def _pattern() -> re.Pattern[str]:
    digits = r"(?:[0-9]{1,3}(?:[,\u202f\u00a0][0-9]{3}){1,5}|[0-9]{1,18})(?!\w|[./:,][0-9]|-[^\W\d])"
    words = rf"(?:{vocabulary.either('small_numbers')}|twice|once)\b(?!-| hundred| thousand)"
    return re.compile(rf"(?<![\w./#$])(?<![0-9:]:)(?<![0-9],)(?:{digits}|{words})", re.IGNORECASE)


def find(text: str, headers: tuple[str, ...], is_key: Callable[[str], bool]) -> Iterator[tuple[int, int, StatedNumber]]:
    """Yield the start, the end and the meaning of each number. The other values in `text` must be masked.

    `headers` are those of its table, if it is a row. `is_key` tells whether the results have a number only as a name.
    """
    previous, end = None, 0
    for match in _pattern().finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        fills_a_cell = before.rstrip().endswith("|") and re.match(r" *[|(]", after)
        header = "".join(headers[before.count("|") :][:1]) if fills_a_cell else ""
        number = _read(match[0].lower(), before[-_REACH:], after[:_REACH], header, is_key)
        # The label of "ports 22 and 80" applies to both numbers. A bare comma may begin something else.
        is_listed = _LISTED.fullmatch(before[end:]) and not re.match(r", \S+ +(?!and|or)[a-z]", text[end:])
        if number and previous and not previous.is_count and is_listed and not number.words:
            number = StatedNumber(number.value, False, previous.words)
        yield from [(match.start(), match.end(), number)] if number else []
        previous, end = number, match.end()


def _read(written: str, before: str, after: str, header: str, is_key: Callable[[str], bool]) -> StatedNumber | None:
    spelled = {word: value for value, word in enumerate(vocabulary.listed("small_numbers"))} | {"once": 1, "twice": 2}
    value = int(digits) if (digits := re.sub(r"[^0-9]", "", written)) else spelled.get(written, 0)
    has_unit = vocabulary.opens("unit", after) or after.lstrip()[:1] == "%" or vocabulary.within("unit", header)
    if has_unit or _IN_A_NAME.search(before) or vocabulary.closes("numbering", header or before.removesuffix("(")):
        return None
    found = _NOUN.match(after)
    noun = "times" if written in ("once", "twice") else found[0] if found and not _NO_NOUN.search(found[0]) else ""
    label = vocabulary.closes("label", header or before.rstrip(" =#:"))
    if written.isdigit() and label and noun.strip() != "times" and not re.search(r"[^u]s[ :]*$", header or before):
        return StatedNumber(value, False, label.lower())
    is_code = (
        written.isdigit()
        and (value >= _SMALLEST_CODE or before[-1:] == "(")
        and not vocabulary.closes("quantity", before)
    )
    if is_code and (not noun or vocabulary.opens("coded", after)) and is_key(written):
        return StatedNumber(value, False)
    is_year = re.fullmatch(r"(?:19|20)\d\d", written) and not (noun or header)
    if is_year or not (digits or (noun if value != 1 else vocabulary.closes("only", before))):
        return None
    caption = "".join(re.findall(r"([A-Za-z ]+): *$", before))
    is_rough = bool(vocabulary.closes("about", before) or before.endswith(("~", "≈", ">", "<")) or after[:1] == "+")
    return StatedNumber(value, True, (noun or header or caption).strip(), is_rough)
