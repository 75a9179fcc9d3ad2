"""Parse JSON records: one on each line, in an array, one after another, or in a list or a table inside an object."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, pairwise
from typing import Any, TypeGuard

from casework.documents.file_types import HEAD
from casework.logs.fields import json_fields, json_value
from casework.logs.mapping.time_field import names_a_time
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.records.errors import FileError
from casework.records.formatting import well_formed

LONGEST_VALUE = 200 * 10**6

_BETWEEN = re.compile(r"(?:[\s,\[\]]|^[ \t]*(?://|```).*)*+", re.MULTILINE)
_BEGINNING = re.compile(r'\{\s*["}]')
_WRAPPERS = ("records", "value", "events", "entries", "items", "results", "data", "logs", "rows", "hits", "logevents")
# Where an API's table has its columns and its rows: Log Analytics, Splunk, ES|QL, and OpenSearch's SQL.
_TABLES = (("columns", "rows"), ("fields", "rows"), ("columns", "values"), ("schema", "datarows"))
# What an API puts beside a page of records.
_PAGING = re.compile(
    r"next|token|(?<!ac)count|total|odata|page|cursor|offset|limit|more|link|kind|etag|max_score"
    r"|^(?:searchedLogStreams|ResponseMetadata)$",
    re.IGNORECASE,
)
_PREVIEW = re.compile(r'\s*\{\s*"preview":\s*true\b')
_FINAL = re.compile(rb'\{\s*"preview":\s*false,.{0,80}"result"')
_LAST_ROW = re.compile(r'\s*\{\s*"preview":\s*\w+,\s*"lastrow":\s*true\s*\}\s*')
_NOT_JSON = "not a JSON object"
_ERRORS = (ValueError, RecursionError)


def recognise(log_file: LogFile) -> ParseResult | None:
    text = log_file.head_text
    starts_well = _BEGINNING.match(text, _skip_separators(text, 0)) or text.strip() == "[]"
    by_line = log_file.most_lines_match(lambda line: _BEGINNING.match(line) and line.rstrip(",").endswith("}"))
    if by_line and not text.lstrip().startswith("[") and not _has_several(log_file):
        return ParseResult("json", _lines(log_file), by_line=True)
    return ParseResult("json", _values(log_file)) if starts_well or by_line else None


def _lines(log_file: LogFile) -> Iterator[LogRecord]:
    is_splunk = '"preview"' in log_file.sample[0][:20]
    has_final = is_splunk and _has_final_results(log_file)
    for number, line in log_file.non_blank_lines():
        if line.lstrip().startswith(("//", "```")):
            log_file.context.skip_line("of comment")
        elif has_final and _PREVIEW.match(line):
            log_file.context.skip_line("of Splunk's previews, which its final results replace")
        elif is_splunk and _LAST_ROW.fullmatch(line):
            log_file.context.skip_line("with which Splunk ends an export")
        else:
            yield _row(number, line)


def _has_final_results(log_file: LogFile) -> bool:
    """Return whether a Splunk export goes on past its previews. If it was cut short, they are all that there is."""
    with log_file.path.open("rb") as stream:
        return any(map(_FINAL.match, stream))


def _values(log_file: LogFile) -> Iterator[LogRecord]:
    """Yield the records of a file that is not JSON Lines.

    A record's number is its position, and its raw text is its JSON on one line.
    """
    numbers = count(1)
    alone = not log_file.head_text.lstrip().startswith("[")
    for this, following in pairwise(chain(_scanned(log_file), [None])):
        assert this is not None
        (value, broken), alone = this, alone and (following is None or bool(following[1]))
        if broken:
            yield unparsed(next(numbers), broken, _NOT_JSON)
            continue
        for item in _unwrapped(value, alone):
            raw = well_formed(json.dumps(item, ensure_ascii=False, separators=(",", ":")))
            yield _row(next(numbers), raw)


def _scanned(log_file: LogFile) -> Iterator[tuple[Any, str]]:
    """Yield each top-level value with "", or None with the text that could not be parsed.

    After an error, parsing goes on where the next value seems to begin.
    """
    texts, decoder, buffer, at, ended = log_file.text_blocks(), json.JSONDecoder(), "", 0, False
    while (at := _skip_separators(buffer, at)) < len(buffer) or not ended:
        try:
            value, at = decoder.raw_decode(buffer, at)
        except _ERRORS as error:
            # Blocks end with a line, and no string spans one, so a value that is only cut short fails at the end.
            if not ended and getattr(error, "pos", 0) >= len(buffer):
                buffer, at, ended = _extended(buffer[at:], texts)
                continue
            indent = buffer[buffer.rfind("\n", 0, at) + 1 : at]
            following = buffer.find(f"\n{indent if indent.isspace() else ''}{{", at)
            end = following if following > at else len(buffer)
            broken = buffer[at:end].rstrip()
            yield (mended, "") if (mended := json_value(broken.rstrip(",] \t\n"))) else (None, broken)
            at = end
        else:
            yield value, ""


def _extended(text: str, texts: Iterator[str]) -> tuple[str, int, bool]:
    """Return a buffer of twice the length, the position 0, and whether the file has ended.

    Doubling means that a long value is parsed only a few times. Raises `FileError` if the value is too long.
    """
    if len(text) > LONGEST_VALUE:
        raise FileError(f"One JSON value is longer than the limit of {LONGEST_VALUE:,} characters. Use JSON Lines.")
    parts, size = [text], 0
    while size <= len(text) and (more := next(texts, "")):
        parts.append(more)
        size += len(more)
    return "".join(parts), 0, not size


def _skip_separators(text: str, at: int) -> int:
    return found.end() if (found := _BETWEEN.match(text, at)) else at


def _has_several(log_file: LogFile) -> bool:
    """Return whether the first line may hold more than one record."""
    line = log_file.sample[0]
    with suppress(*_ERRORS):
        value, end = json.JSONDecoder().raw_decode(line)
        return "{" in line[end:] or _unwrapped(value, alone=len(log_file.sample) == 1) != [value]
    return len(log_file.head) == HEAD and len(log_file.sample) == 1


def _unwrapped(value: Any, alone: bool) -> list[Any]:
    """Return the records inside a wrapper such as {"Records": [...]}, or else the value itself.

    An object is a record itself if it has a time, or if it has fields of its own and is not `alone` in its file.
    """
    if not isinstance(value, dict) or any(map(names_a_time, value)):
        return [value]
    if isinstance(hits := value.get("hits"), dict) and "hits" in hits:
        return _unwrapped(hits, alone)
    if (rows := _table_rows(value)) is not None:
        return rows
    if value.get("messageType") == "DATA_MESSAGE" and _are_objects(events := value.get("logEvents")):
        # A CloudWatch subscription says only once where its events are from.
        return [{"logGroupName": value.get("logGroup"), "logStreamName": value.get("logStream"), **e} for e in events]
    for name, inner in value.items():
        listed = _are_objects(inner)
        if listed and (name.lower() in _WRAPPERS or (len(value) == 1 and inner)):
            return list(inner) if alone or all(map(_PAGING.search, value.keys() - {name})) else [value]
    return [value]


def _table_rows(value: dict[str, Any]) -> list[Any] | None:
    """Return an object for each row of the tables that an API gives as lists, or None if the value holds no table."""
    if _are_objects(tables := value.get("tables")) and tables:
        found = [_rows_by_column(table) for table in tables]
        return None if None in found else [row for rows in found for row in rows or ()]
    # CloudWatch Logs Insights gives each row as a list of fields and values.
    if isinstance(results := value.get("results"), list) and results and all(map(_are_objects, results)):
        are_cells = all(cell.keys() == {"field", "value"} for row in results for cell in row)
        return [{str(cell["field"]): cell["value"] for cell in row} for row in results] if are_cells else None
    return _rows_by_column(value)


def _rows_by_column(table: dict[str, Any]) -> list[Any] | None:
    for columns, rows in ((table.get(first), table.get(second)) for first, second in _TABLES):
        if isinstance(columns, list) and isinstance(rows, list):
            names = [each.get("alias") or each.get("name") if isinstance(each, dict) else each for each in columns]
            are_named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
            if are_named and all(isinstance(row, list) and len(row) == len(names) for row in rows):
                return [dict(zip(names, row, strict=True)) for row in rows]
    return None


def _are_objects(value: Any) -> TypeGuard[list[dict[str, Any]]]:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _row(number: int, raw: str) -> LogRecord:
    fields = json_fields(raw.strip().removesuffix(","))
    return unparsed(number, raw, _NOT_JSON) if fields is None else LogRecord(number, raw, fields)
