"""Build search terms that match a whole value in any of its formats.

Values and output are both passed through `fold` first, so that case, defanging and JSON escapes make no difference.
"""

import ipaddress
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import re2
from msgspec import Struct

from casework.analysis import indicators, times
from casework.analysis.indicators import Indicator, IndicatorKind
from casework.analysis.times import PartialTime

_ESCAPED = re.compile(r"\\u(?!00[01]|d[89a-f])([0-9a-f]{4})")
_ELLIPSIS = re.compile(r"\s*\[?(?:\.\.\.|…)\]?\s*")
_WINDOW = 64
_OFFSETS = (*range(-12 * 60, 14 * 60 + 1, 30), 345)

# What may not stand before and after a value.
_WORD = (r"\w", r"\w")
_NAME = (r"[\w-]", r"\w|[.-]\w")
_BOUNDARIES = {
    IndicatorKind.IP: (r"[a-z0-9]", r"[a-z0-9]|\.\d{1,3}\b"),
    IndicatorKind.EMAIL: (r"[\w.+-]", _NAME[1]),
    IndicatorKind.DOMAIN: _NAME,
    IndicatorKind.URL: (r"\w", r"\w|[./-]\w"),
    IndicatorKind.HASH: (r"[0-9a-f]", r"[0-9a-f]"),
    IndicatorKind.CVE: _WORD,
}


class SearchTerm(Struct, frozen=True):
    """A value to search for. `regex` finds candidates in case-folded bytes, and `confirms` checks their context."""

    regex: Any
    confirms: Callable[[str], bool] | None = None

    def find(self, block: bytes, position: int = 0) -> int:
        """Return the offset of the first match at or after `position`, or -1."""
        while position <= len(block) and (found := self.regex.search(block, position)):
            start: int = found.start()
            if not self.confirms or self.confirms(line_around(block, start, _WINDOW)):
                return start
            position = max(found.end(), start + 1)
        return -1

    def is_in(self, folded: str) -> bool:
        return self.find(folded.encode(errors="replace")) >= 0


def line_around(block: bytes, position: int, reach: int) -> str:
    low = max(0, position - reach)
    start, end = block.rfind(b"\n", low, position) + 1 or low, block.find(b"\n", position, position + reach)
    return block[start : end if end >= 0 else position + reach].decode(errors="replace")


def fold(text: str) -> str:
    """Return the text in lower case, with defanging and JSON escapes undone."""
    text = indicators.refang(text.lower())
    if "\\" in text:
        text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)).lower(), text)
        while "\\\\" in text:
            text = text.replace("\\\\", "\\")
        text = text.replace("\\/", "/").replace('\\"', '"')
    return text


def phrase(text: str) -> SearchTerm:
    """Match words in order on one line, with any spacing. An ellipsis matches any text."""
    pieces = [piece.split() for piece in _ELLIPSIS.split(fold(text)) if piece.strip()] or [[text]]
    first, *rest = (r"[ \t]+".join(map(re.escape, words)) for words in pieces)
    opening = re.escape(pieces[0][0])
    # Each gap is atomic, so that a quotation with many of them cannot backtrack.
    tail = first.removeprefix(opening) + "".join(f"(?>.{{0,2000}}?{piece})" for piece in rest)
    before, after = _WORD if len(pieces[0]) > 1 else _NAME
    cut_short = text.endswith(("...", "…")) or not pieces[-1][-1][-1].isalnum()
    return _bounded(opening, before if text[0].isalnum() or text[0] == "/" else "", tail, "" if cut_short else after)


def number(value: int) -> SearchTerm:
    """Match a whole number that is not part of an address, a time, a fraction or a word."""
    digits, grouped = str(value), f"{value:,}"
    head = grouped.partition(",")[0]
    tail = f"(?:{digits[len(head) :]}|{grouped[len(head) :]})(?:\\.0+)?"
    return _bounded(head, r"[\w.]", rf"(?<!\d[:/-]{head}){tail}", r"\w|[.:/-]\d")


def anywhere(folded: str) -> SearchTerm:
    """Match a text wherever it stands, also inside a word."""
    return SearchTerm(re.compile(re.escape(folded.encode(errors="replace"))))


def indicator(found: Indicator) -> SearchTerm:
    if found.kind is IndicatorKind.IP and ":" in found.value:
        group = max(ipaddress.ip_address(found.value).compressed.split(":"), key=len) or ":"
        return SearchTerm(
            re.compile(group.encode()), lambda text: found.value in (i.value for i in indicators.find(text))
        )
    literal = re.escape(fold(found.value).removesuffix("/"))
    before, after = _BOUNDARIES[found.kind]
    if found.kind is IndicatorKind.URL and found.value.rstrip("/").count("/") == 2:
        after = _NAME[1]
    return _bounded(literal, before, rf"(?<!\d\.{literal})" if found.kind is IndicatorKind.IP else "", after)


def time(readings: Sequence[PartialTime], *, any_zone: bool = False) -> SearchTerm:
    """Match a time as it is written or, with `any_zone`, the same instant at the offset that the output uses."""

    def confirms(text: str) -> bool:
        seen = [moment for found in times.find(text) for moment in found.readings]
        return any(
            (claimed.in_zone(each.offset or 0) if any_zone else claimed).describes(each)
            for claimed in readings
            for each in seen
        )

    formats = dict.fromkeys(each for claimed in readings for each in _time_formats(claimed, any_zone))
    return SearchTerm(re2.compile("|".join(formats).encode()), confirms)


def _time_formats(moment: PartialTime, any_zone: bool) -> Iterator[str]:
    if moment.hour is None:
        name, day = times.months()[(moment.month or 1) - 1][:3], f"0?{moment.day}"
        yield rf"{name}[a-z.]* +{day}(?:\D|$)|\b{day}[a-z]*(?: of)?[-/ ]{name}"
        yield rf"[-/]0?{moment.month}[-/]{day}(?:\D|$)|\b0?{moment.month}[/.]{day}[/.]\d{{4}}"
        yield rf"\b{day}[/.]0?{moment.month}[/.]\d{{4}}"
    elif any_zone:
        yield _clock(moment.in_zone(0))
        for offset in _OFFSETS:
            names = [name for name, minutes in times.zones().items() if minutes == offset]
            signed = f"[{'-' if offset < 0 else '+'}]{abs(offset) // 60:02}"
            yield rf"{_clock(moment.in_zone(offset))}[\d:.,]* ?(?:{'|'.join([signed, *names])})"
    else:
        yield _clock(moment)
    if moment.year:
        yield from _epoch_prefixes(moment)


def _clock(moment: PartialTime) -> str:
    rest = r"\d\d" if moment.minute is None else f"{moment.minute:02}"
    rest += "" if moment.second is None else f":{moment.second:02}"
    return rf"(?:(?:^|\D)0?{moment.hour}:{rest}|\b0?{(moment.hour or 0) % 12 or 12}:{rest}[\d:.]* ?[ap]\.?m)"


def _epoch_prefixes(moment: PartialTime) -> set[str]:
    first = int(moment.in_zone(0).wall_clock.timestamp())
    parts = ((moment.second, 1), (moment.minute, 60), (moment.hour, 3600), (0, 86400))
    span = next(length for part, length in parts if part is not None)
    open_digits = len(str(span)) - 1
    scale = 10**open_digits
    return {rf"\b{head}\d{{{open_digits}}}" for head in range(first // scale, (first + span - 1) // scale + 1)}


def _bounded(opening: str, before: str, tail: str, after: str) -> SearchTerm:
    # With the literal first and its left boundary behind it, `re` skips ahead many times faster than it matches.
    # An escaped line end, as JSON has it, is a boundary too.
    left = rf"(?:(?<!{before}{opening})|(?<=\\[nrt]{opening}))" if before else ""
    pattern = opening + left + tail + (f"(?!{after})" if after else "")
    return SearchTerm(re.compile(pattern.encode(errors="surrogatepass")))
