"""Format a document's report as JSON in which each value has a line that an answer can cite."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, TypeGuard

from msgspec import Struct

from casework.records.formatting import visible, well_formed

_PASSAGE = 600


class ReportLine(Struct, frozen=True):
    """A value of a report, with the number of the line that it is on."""

    number: int
    key: str
    value: Any
    # Whether the value is one item of the list under `key`.
    is_item: bool


def one_line(value: object) -> str:
    """Return JSON on one line.

    Letters of any script stay readable, and characters that hide or reorder text are escaped.
    """
    text = well_formed(json.dumps(value, ensure_ascii=False))
    return re.sub(r"[^ -~]", lambda found: c if visible(c := found[0]) == c else json.dumps(c)[1:-1], text)


def format_report(report: Mapping[str, object]) -> bytes:
    """Return a report as one JSON object, with a line for each key and for each item of a list."""

    def format_value(value: object) -> str:
        if _has_item_lines(value):
            return "[\n" + ",\n".join(map(one_line, value)) + "\n]"
        return one_line(value)

    return ("{\n" + ",\n".join(f'"{key}": {format_value(value)}' for key, value in report.items()) + "\n}\n").encode()


def report_lines(output: bytes) -> Iterator[ReportLine]:
    """Parse the output of `format_report`, and yield each value with its line. A list yields only its items."""
    number = 1
    for key, value in json.loads(output).items():
        number += 1
        if _has_item_lines(value):
            yield from (ReportLine(line, key, item, True) for line, item in enumerate(value, number + 1))
            # The closing bracket has a line of its own.
            number += len(value) + 1
        elif value != []:
            yield ReportLine(number, key, value, False)


def _has_item_lines(value: object) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and bool(value)


def passages(text: str) -> list[str]:
    """Return running text in pieces that are short enough to cite. No word, and so no address, is split."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    wrapper = textwrap.TextWrapper(_PASSAGE, break_long_words=False, break_on_hyphens=False)
    return [piece for paragraph in paragraphs for piece in wrapper.wrap(paragraph)]
