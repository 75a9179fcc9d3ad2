"""Divide text into Word's runs, each of which has one direction and one kind of script."""

from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from casework.reports.direction import DirectedText, directed
from casework.reports.document import Spans, TextSpan
from casework.reports.scripts import complex_language, east_asian_language


class WordRun(Struct, frozen=True):
    """Text that Word treats alike. `east_asian` and `complex` are language tags, and at most one is set."""

    text: str
    right_to_left: bool = False
    east_asian: str = ""
    complex: str = ""


def runs_of(spans: Spans, right_to_left: bool) -> Iterator[tuple[TextSpan, list[WordRun]]]:
    """Yield each span of a paragraph with its runs."""
    language = east_asian_language("".join(span.text for span in spans))
    for span, parts in directed(spans, right_to_left=right_to_left):
        yield span, [run for part in parts for run in _runs(part, language)]


def _runs(part: DirectedText, language: str) -> Iterator[WordRun]:
    text = part.text
    if part.needs_mark:
        yield WordRun("\N{LEFT-TO-RIGHT MARK}")
    if part.level % 2:
        yield WordRun(text, right_to_left=True, complex=complex_language(text))
    elif text.isascii():
        yield WordRun(text)
    else:
        for (east_asian, tag), same in groupby(text, lambda c: (bool(east_asian_language(c)), complex_language(c))):
            yield WordRun("".join(same), east_asian=language if east_asian else "", complex=tag)
