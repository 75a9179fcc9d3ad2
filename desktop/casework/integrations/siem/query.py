"""Build the query of a call.

The caller's text becomes only a query string or a date, so it cannot reach other indices.
"""

import re
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from casework.integrations.siem.cluster import SiemClient
from casework.integrations.siem.indices import AllowedIndices, resolve_indices
from casework.integrations.siem.report import SiemResultNotes
from casework.integrations.siem.responses import FieldCapabilities
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import counted

LONGEST_QUERY = 20_000
_MOST_FIELDS_CHECKED = 40
_NO_FIELD = "casework_no_such_field"
_RELATIVE = re.compile(r"now(?:[+-][0-9]{1,6}[smhdwMy])?(?:/[smhdwMy])?")
# Phrases, ranges and regular expressions may hold colons that name no field.
_LITERAL = re.compile(r'\\.|"(?:\\.|[^"\\])*"|[\[{][^\[\]{}]*[\]}]|/[^/]*/')
_WORD = r"(?!(?:AND|OR|NOT|&&|\|\|)(?![^\s()]))[^\s()\[\]{}\"/:\\]+"
_WORD_BEFORE_WORD = re.compile(rf"{_LITERAL.pattern}|(?<![^\s(])({_WORD})(?=\s+{_WORD}(?![^\s)]))")
_FIELD = re.compile(r"(?<![^\s(])[+!-]?([A-Za-z@][\w.@-]{0,80}):")


class SiemQuery(Struct, frozen=True):
    """A query string and a time range, as a call gives them."""

    query: str = ""
    start: str = ""
    end: str = ""

    @classmethod
    def of(cls, query: str, start: str, end: str) -> "SiemQuery":
        """Return the query with its times normalised. Raises `UsageError` if it is invalid."""
        if len(query) > LONGEST_QUERY:
            raise UsageError(f"The query is longer than the limit of {LONGEST_QUERY:,} characters.")
        if query.lstrip().startswith("{"):
            raise UsageError("The query is a query string, such as user.name:root AND event.outcome:failure, not JSON.")
        start, end = _instant(start.strip()), _instant(end.strip())
        if start[:1].isdigit() and end[:1].isdigit() and start >= end:
            raise UsageError("The end must be after the start. It is not itself included, so one day ends at the next.")
        return cls(query.strip(), start, end)

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(_FIELD.findall(_LITERAL.sub("_", self.query))))[:_MOST_FIELDS_CHECKED]

    def clause(self, time_field: str) -> dict[str, Any]:
        filters: list[dict[str, Any]] = []
        checks: list[dict[str, Any]] = []
        if self.query:
            # Without an explicit AND, two words are found only where one field holds both.
            joined = _WORD_BEFORE_WORD.sub(lambda found: f"{found[0]} AND" if found[1] else found[0], self.query)
            filters.append({"query_string": {"query": joined, "default_operator": "AND"}})
            # A query that may search every field is lenient: source.ip:10.* then finds nothing, with no complaint.
            # This optional copy changes no result, but fails where a named field cannot take its value.
            checks.append({"query_string": {"query": self.query, "default_field": _NO_FIELD, "lenient": False}})
        if bounds := {name: value for name, value in (("gte", self.start), ("lt", self.end)) if value}:
            filters.append({"range": {time_field: {**bounds, "format": "strict_date_optional_time"}}})
        return {"bool": {"filter": filters, "should": checks, "minimum_should_match": 0}}


class ResolvedQuery(Struct, frozen=True):
    """A query that has been checked against the cluster's indices and fields."""

    indices: AllowedIndices
    capabilities: FieldCapabilities
    clause: dict[str, Any]
    # "" unless it is a date in each index that has it.
    time_field: str
    report: SiemResultNotes


async def resolve_query(cluster: SiemClient, patterns: list[str], query: SiemQuery, *also: str) -> ResolvedQuery:
    """Check a query against the cluster's indices and fields, and return it ready to send.

    A cluster answers a query about an unknown field with no hits and no error, so such fields are noted here. Raises
    `ToolError` if there is no index, or no time field for a time range.
    """
    allowed, field = await resolve_indices(cluster, patterns), cluster.settings.time_field
    known = await cluster.fields(allowed.names, [field, *also, *query.fields])
    is_dated = bool(known.types(field)) and known.types(field).keys() <= {"date", "date_nanos"}
    report = SiemResultNotes.on(allowed)
    if query.start or query.end:
        if not is_dated:
            raise ToolError(
                f"{field} is not a date in these indices. Leave out start and end, or change the time field."
            )
        if lacking := known.lacking(field):
            report.add_gap(f"the time range leaves out {counted(lacking, 'index', 'indices')} with no time field")
    if unknown := sum(not known.types(name) for name in query.fields):
        report.notes.append(f"The query names {counted(unknown, 'field')} that no index lists: see siem__fields.")
    return ResolvedQuery(allowed, known, query.clause(field), field if is_dated else "", report)


def _instant(text: str) -> str:
    if not text or _RELATIVE.fullmatch(text):
        return text
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
    except (ValueError, OverflowError):
        raise UsageError("A time is written as 2026-03-30, 2026-03-30T16:00:00Z or now-24h.") from None
