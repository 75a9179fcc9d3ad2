"""Fill one of triage's sentences from a row. A value never becomes formatting, a citation or a fact.

`{user}` is a value, `{n:login}` a count with its noun, `{n:address|addresses}` the same with its plural, `{port:bare}`
a number with no commas, and `{label:words}` running text. A part in `[[ ]]` is dropped if a value in it is null or 0.
"""

import re
from collections.abc import Mapping
from typing import Any

from casework.analysis.citations import brackets
from casework.analysis.placements import MARK, disarmed
from casework.records.formatting import counted, moment, visible

Values = Mapping[str, Any]

_PLACEHOLDER = re.compile(r"\{(\w+)(?::([^}]+))?\}")
_OPTIONAL = re.compile(r"\[\[(.*?)\]\]")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")
_LONGEST_VALUE, _LONGEST_WORDS = 160, 500
_LISTED = 8


def filled(template: str, values: Values, *, markdown: bool = False) -> str:
    """Return a template with its placeholders filled from `values`."""

    def optional(part: re.Match[str]) -> str:
        return part[1] if all(values.get(name) for name, _ in _PLACEHOLDER.findall(part[1])) else ""

    kept = _OPTIONAL.sub(optional, " ".join(template.split())).strip()
    return _PLACEHOLDER.sub(lambda match: _format_value(values.get(match[1]), match[2] or "", markdown), kept)


def verbatim(text: str, *, markdown: bool = True) -> str:
    """Return text from evidence, in quotes where needed.

    It is cut where it would look like a citation or a placement, or end its own quotes. It is not otherwise altered,
    since a claim could then not be checked against the evidence.
    """
    text = " ".join(text.split())
    ends = [each.start for each in brackets(text)] + [found.start() for found in re.finditer("[`“”]", text)]
    ends += [found.start() for found in MARK.finditer(text)]
    ends += [position for position, character in enumerate(text[:_LONGEST_VALUE]) if visible(character) != character]
    if (end := min([*ends, _LONGEST_VALUE])) < len(text):
        text = f"{text[:end]}…"
    return f"`{text}`" if markdown else f"“{text}”" if " " in text else text


def words(text: str) -> str:
    """Return running text that quotes evidence. Every letter is kept, and marks that Markdown acts on are replaced."""
    text = disarmed(visible(" ".join(text.split())))[:_LONGEST_WORDS].translate(str.maketrans("`*", "'∗"))
    for each in brackets(text):
        text = f"{text[: each.start]}⟦{text[each.start + 1 : each.end - 1]}⟧{text[each.end :]}"
    return text


def _format_value(value: Any, form: str, markdown: bool) -> str:
    if value is None or value == "":
        return "(not recorded)"
    if form == "words":
        return words(str(value))
    if isinstance(value, tuple):
        listed = ", ".join(verbatim(each, markdown=markdown) for each in value[:_LISTED])
        return f"{listed} and others" if len(value) > _LISTED else listed
    if (form, value) == ("time", 1):
        return "once"
    if isinstance(value, int | float):
        return str(value) if form == "bare" else counted(int(value), *form.split("|")) if form else f"{value:,}"
    return moment(value) if _TIME.fullmatch(str(value)) else verbatim(str(value), markdown=markdown)
