"""Find the numbers in a sentence, and decide whether each is a count, a share, a duration or a name such as a port."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from http import HTTPStatus

from msgspec import Struct
from msgspec.structs import replace

from casework.claims import vocabulary

# How far "about 200" and "over 200" may be from the real figure.
_NEAR = 0.1
_BEYOND = 2
_PUNCTUATION = re.compile(r"[,.;:()|]")
# What stands before a number that is part of a name, as in web-01-2, 4.4.0-21 and UTC+3.
_IN_A_NAME = re.compile(r"(?:[a-z]|\d\.\d+\.)[\w.]*(?:[-+−]\w+)*[-+−]$", re.IGNORECASE)
# What stands before a port, as in localhost:8080 or after a masked address, and before a process id, as in sshd[102].
_HOST = re.compile(r"(?:\ufffc|\]|\blocalhost):$")
_PROGRAM = re.compile(r"[\w\ufffc]\[$")
_REACH = 80
# A smaller number is too common to be taken for a code or a port without a word that says so.
_SMALLEST_CODE = 100


class NumberKind(Enum):
    """What a number in an answer expresses."""

    COUNT = auto()
    IDENTIFIER = auto()
    PERCENT = auto()
    DURATION = auto()
    RATIO = auto()


class StatedNumber(Struct, frozen=True):
    """A number as an answer states it, with its precision, its unit and the words around it."""

    value: float
    kind: NumberKind = NumberKind.COUNT
    # The value of one step of the last digit, such as 0.1 for 2.5.
    step: float = 1
    # "about", "above", "below" or "".
    hedge: str = ""
    # The possible sizes of its unit, in bytes, seconds or things.
    scales: tuple[float, ...] = (1,)
    # An identifier's label, or the words that say what is counted.
    words: str = ""
    # Whether it could be a port, a process id or a code with no label, which the evidence then decides.
    may_name: bool = False
    # Whether it could be a year or a product's version, and so not a claim.
    may_be_a_label: bool = False

    @property
    def is_whole(self) -> bool:
        """Tell whether the output could hold the number exactly as it is written."""
        return self.step == 1 and self.scales == (1,)

    @property
    def ceiling(self) -> float:
        return (self.value + self.step) * max(self.scales) * (_BEYOND if self.hedge else 1)

    def fits(self, figure: float) -> bool:
        """Tell whether a figure from the evidence agrees with this number, allowing for rounding and units."""
        return any(self._fits(figure / scale) for scale in self.scales)

    def _fits(self, figure: float) -> bool:
        if self.hedge == "above":
            return self.value <= figure <= self.value * _BEYOND
        if self.hedge == "below":
            return self.value / _BEYOND <= figure <= self.value
        slack = max(self.step / 2, self.value * _NEAR if self.hedge else 0)
        # People round a duration down as often as they round it to the nearest unit.
        return abs(figure - self.value) <= slack or (self.kind is NumberKind.DURATION and int(figure) == self.value)


@cache
def _pattern() -> re.Pattern[str]:
    small, tens = vocabulary.either("small_numbers"), vocabulary.either("tens")
    digits = r"(?:[0-9]{1,3}(?:[,\u202f\u00a0][0-9]{3}){1,5}|[0-9]{1,18})(?:\.[0-9]{1,9})?"
    return re.compile(
        rf"(?<![\w./#$])(?<![a-z]-)(?<![0-9:]:)(?:(?P<digits>{digits})(?![0-9]|[./:][0-9])|"
        rf"(?:{tens}(?:[- ]{small})?|{small}|twice)\b(?! hundred| thousand))",
        re.IGNORECASE,
    )


def find(text: str, columns: tuple[str, ...] = ()) -> Iterator[tuple[int, int, StatedNumber]]:
    """Yield the start, the end and the meaning of each number.

    The other values in `text` must be masked. `columns` are the headers, if the text is a table row.
    """
    previous, end = None, 0
    for match in _pattern().finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        if match["digits"] and _IN_A_NAME.search(before[-_REACH:]):
            continue
        header = columns[before.count("|")] if before.count("|") < len(columns) else ""
        if amount := _read(match, before, after, header):
            previous, end = _continued(previous, before[end:], amount, after) if previous else amount, match.end()
            yield match.start(), end, previous


def _continued(previous: StatedNumber, between: str, amount: StatedNumber, after: str) -> StatedNumber:
    """Read a number together with the one before it.

    The label of "ports 22 and 80" applies to both numbers, and "5 minutes and 6 seconds" is one duration.
    """
    separator = re.fullmatch(r" *(?:,|,? +and|,? +or|to|[-–]) *", between)
    is_listed = separator and not _begins_anew(previous.words, between, after)
    is_noun_shared = "," not in between and vocabulary.is_one("coded", amount.words)
    if previous.kind is NumberKind.IDENTIFIER and is_listed and (is_noun_shared or not amount.words):
        return replace(previous, value=amount.value)
    both_lengths = previous.kind is amount.kind is NumberKind.DURATION and previous.scales > amount.scales
    if both_lengths and re.fullmatch(r" *[a-z]+,? +(?:and +)?", between):
        return replace(amount, value=amount.value + previous.value * previous.scales[0] / amount.scales[0])
    return amount


def _begins_anew(label: str, between: str, after: str) -> bool:
    """Tell whether a number leaves the list, as in "status 301, 609 in all" and "9 to port 80 and 4 to port 53"."""
    if re.search("[^su]s$", label):
        return False
    has_own_words = between.strip() == "," and re.match(r" +(?!(?:and|or) +\d)[a-z]", after)
    return bool(has_own_words or re.match(rf" +(?:to|from|for|on|with) +{re.escape(label)} ", after, re.IGNORECASE))


def _read(match: re.Match[str], before: str, after: str, header: str) -> StatedNumber | None:
    digits = re.sub(r"[^0-9.]", "", match["digits"] or "")
    value = float(digits) if digits else _value_of_words(match[0])
    if (
        digits.isdigit()
        and (label := _label(before, after, header))
        and not _is_a_count(match[0], label, before, after)
    ):
        return StatedNumber(value, NumberKind.IDENTIFIER, words=label.lower())
    if vocabulary.closes("numbering", before) or header.lower() in ("#", "no.", "rank", "step"):
        return None
    hedge = next((name for name in ("about", "above", "below") if vocabulary.closes(name, before)), "")
    hedge = hedge or ("about" if before.endswith(("~", "≈")) else "above" if after.startswith("+") else "")
    amount = StatedNumber(value, step=10 ** -len(digits.partition(".")[2]), hedge=hedge)
    if with_unit := _with_unit(amount, after, header):
        return with_unit
    caption = before.rstrip().removesuffix(":") if before.rstrip().endswith(":") else ""
    words = _counted(after) or _counted(header) or header or _counted(_PUNCTUATION.split(caption)[-1])
    if not (_digits_count if digits else _word_counts)(match[0].lower(), words, before, after):
        return None
    if digits.isdigit() and value in list(HTTPStatus) and _names_a_status(before, after):
        return StatedNumber(value, NumberKind.IDENTIFIER, words="status")
    nearby = [*_PUNCTUATION.split(before)[-1].split()[-4:], match[0], *_PUNCTUATION.split(after)[0].split()[:3]]
    is_ratio = vocabulary.within("ratio", " ".join(nearby))
    amount = replace(amount, words=words, kind=NumberKind.RATIO if is_ratio else NumberKind.COUNT)
    return _with_other_readings(amount, match[0], before, after) if digits == match[0] else amount


def leading_rows(words: str) -> int:
    """Return how many rows a phrase such as "the top three" names, or 0."""
    for match in _pattern().finditer(words):
        if vocabulary.closes("leading", words[: match.start()]) or vocabulary.opens("leading", words[match.end() :]):
            return int(match[0]) if match[0].isdigit() else _value_of_words(match[0])
    return 0


def _is_a_count(written: str, label: str, before: str, after: str) -> bool:
    """Tell whether a number after a label is a count, as in "that port 22 times" but not "port 22 connections"."""
    if "," in written:
        return not vocabulary.is_one("position", label)
    if not vocabulary.opens("counted_nouns", after):
        return False
    lead = before.rstrip(" =#")
    if not lead.endswith(label):
        return not (_HOST.search(before) or _PROGRAM.search(before))
    is_named_earlier = vocabulary.closes("pointing", lead.removesuffix(label))
    return bool(is_named_earlier or vocabulary.opens("repeats", after) or vocabulary.is_one("position", label))


def _with_other_readings(amount: StatedNumber, written: str, before: str, after: str) -> StatedNumber:
    """Note what else a number could be, where the words around it do not make it a quantity."""
    leads_to_a_port = vocabulary.closes("to_a_port", before) or re.search(r"\b[A-Z]{3,5} +\($", before)
    if vocabulary.closes("quantity", before) or (amount.hedge and not leads_to_a_port):
        return amount
    is_large = written.isdigit() and amount.value >= _SMALLEST_CODE
    if (amount.words or re.match(r" +[a-z]+s\b", after)) and not vocabulary.opens("verb", after):
        return replace(amount, may_name=is_large and bool(vocabulary.opens("coded", after)))
    is_year = re.fullmatch(r"(?:19|20)\d\d", written)
    follows_a_product = re.search(r"[A-Z][A-Za-z]+ $" if "." in written else r"\w *[A-Z][A-Za-z]* $", before)
    may_name = is_large or (written.isdigit() and bool(leads_to_a_port))
    return replace(amount, may_name=may_name, may_be_a_label=bool(is_year or follows_a_product))


def _digits_count(digits: str, words: str, before: str, after: str) -> bool:
    is_year = not words and re.fullmatch(r"(?:19|20)\d\d", digits) and before.endswith(" in ")
    # A number can also begin a name, as in 7-Zip.
    return not (re.match(r"[^\W\d]|-[A-Z]", after) or is_year)


def _word_counts(written: str, words: str, before: str, after: str) -> bool:
    """Tell whether a number in words is a count.

    It is not one in "two things", "two-thirds", "one of them" or "between the two".
    """
    if written == "twice":
        return True
    if words and not after.startswith("-") and not words.startswith("of "):
        return written == "one" or words.endswith("s") or words not in after
    stands_alone = re.match(r" *(?:[.,;)|]|$)", after) or vocabulary.opens("bare_count", after)
    return bool(stands_alone) and written != "one" and not before.lower().endswith("the ")


def _label(before: str, after: str, header: str) -> str:
    """Return the word that makes a number a name, such as "port", or "".

    "Lines: 12" is a count, and "lines (12-14)" is not.
    """
    if _HOST.search(before[-_REACH:]) or re.match(r"/(?i:tcp|udp)\b", after):
        return "port"
    if _PROGRAM.search(before[-_REACH:]):
        return "pid"
    lead = before.rstrip(" =#(" if after.startswith(("-", "–")) else " =#")
    heading = header or re.sub(r"(?: *:| of| was| is| were| are)$", "", lead)
    loose = vocabulary.closes("identifier", heading)
    return vocabulary.closes("identifier", lead) or ("" if vocabulary.is_one("counted_nouns", loose) else loose)


def _names_a_status(before: str, after: str) -> bool:
    is_answer = re.search(r"\b(?:an?|returned|returning|got|received|with|were|was) +$", before) and not _counted(after)
    return bool(is_answer or vocabulary.opens("identified", after))


def _with_unit(amount: StatedNumber, after: str, header: str) -> StatedNumber | None:
    unit = after.lstrip(" -+")
    if re.match(r"%|per ?cent", unit) or "%" in header:
        return replace(amount, kind=NumberKind.PERCENT)
    for pattern, seconds in vocabulary.meanings("seconds"):
        if pattern.match(unit) and not re.match(r"s\b", after):
            return replace(amount, kind=NumberKind.DURATION, scales=(seconds,))
    for pattern, scales in vocabulary.meanings("scales"):
        if pattern.match(unit):
            return replace(amount, scales=tuple(scales))
    return None


def _counted(after: str) -> str:
    """Return the words after a number that say what is counted, such as "failed login attempts"."""
    words = _PUNCTUATION.split(after)[0].split()[:4]
    kept: list[str] = []
    for word in words:
        if vocabulary.is_one("counted_nouns", word):
            kept = words[: words.index(word) + 1]
        elif (
            kept
            or word[0].isdigit()
            or word.lower() in ("and", "or", "from", "in", "to", "for", "on", "was", "were", "with", "by")
        ):
            break
    return " ".join(kept)


def _value_of_words(words: str) -> int:
    values = {word: value for value, word in enumerate(vocabulary.listed("small_numbers"))}
    values |= {word: 20 + 10 * index for index, word in enumerate(vocabulary.listed("tens"))} | {"twice": 2}
    return sum(values[word] for word in re.split("[- ]", words.casefold()) if word in values)
