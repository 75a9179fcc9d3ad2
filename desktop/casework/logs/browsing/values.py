"""Write the values of a filter as SQL, and the fields that they are compared with. This runs in a worker."""

import json
import math
import re
import unicodedata
from collections.abc import Collection
from datetime import timedelta

from casework.logs.browsing.filter_text import parsed_time, unknown_field
from casework.logs.events import COLUMNS
from casework.logs.index.connection import literal
from casework.records.browsing import OWN_FIELD, PROGRAM_COMMAND, PROGRAM_PATH
from casework.records.errors import UsageError
from casework.records.formatting import shortened, well_formed
from casework.records.logs import quoted
from casework.system.home import resource_table

PROGRAM_FIELDS = {PROGRAM_PATH: "process", PROGRAM_COMMAND: "coalesce(command, process, target)"}

# DuckDB parses a long list as one JSON text much faster than as literals.
_LONGEST_LIST = 50
# How long a time lasts that is given to the day, the hour, the minute, the second or the millisecond, by its digits.
_DURATIONS = {8: 86_400, 10: 3600, 12: 60, 14: 1, 17: 0.001}


def text_value(text: str) -> str:
    """Return any text as SQL. A literal cannot hold a zero byte."""
    parts = [literal(part) for part in well_formed(text).split("\0")]
    return parts[0] if len(parts) == 1 else f"({' || chr(0) || '.join(parts)})"


def folded_value(text: str) -> str:
    """Return a text as SQL, in lower case and with its accents composed, as the index holds it."""
    composed = unicodedata.normalize("NFC", text)
    # Python and DuckDB differ on the lower case of a few letters.
    return text_value(composed.lower()) if composed.isascii() else f"lower({text_value(composed)})"


def among(expression: str, values: Collection[str]) -> str:
    """Return SQL that tests whether an expression is exactly one of some texts."""
    if len(values) > _LONGEST_LIST:
        listed = text_value(json.dumps(sorted(values), ensure_ascii=False))
        return f"""{expression} IN (SELECT unnest(from_json({listed}, '["VARCHAR"]')))"""
    return f"{expression} IN ({', '.join(map(text_value, sorted(values)))})" if values else "false"


def number_value(field: str, text: str) -> str:
    """Return a decimal or hexadecimal number as SQL. Raises `UsageError` if the text is not one."""
    try:
        if re.fullmatch(r"-?\d{1,19}|0[xX][\da-fA-F]{1,16}", text := text.strip()):
            return str(int(text, 16 if "x" in text.lower() else 10))
        if math.isfinite(number := float(text)):
            return repr(number)
    except ValueError:
        pass
    raise UsageError(f"{shortened(field, 80)} is compared with a number, which {shortened(text, 60)} is not.")


def time_span(text: str) -> tuple[str, str]:
    """Return as SQL the start and the end of the day, minute or other unit that a time is given to."""
    digits = sum(map(str.isdigit, re.sub(r"(?<=.{11})[+-][\d:]+$", "", text.strip())))
    length = timedelta(seconds=_DURATIONS.get(digits, 1e-6))
    start = time_value(text)
    return start, f"{start} + to_microseconds({length // timedelta(microseconds=1)})"


def time_value(text: str) -> str:
    """Return a time as SQL. Raises `UsageError` if the text is not ISO 8601."""
    return f"TIMESTAMP '{parsed_time(text).isoformat(' ')}'"


def field_sql(field: str) -> str:
    """Return the SQL for a column or an own field. Raises `UsageError` if it is neither."""
    if field.startswith(OWN_FIELD):
        pointer = "/" + field.removeprefix(OWN_FIELD).replace("~", "~0").replace("/", "~1")
        return f"json_extract_string(fields, {text_value(pointer)})"
    if field in PROGRAM_FIELDS:
        return alike_sql(PROGRAM_FIELDS[field])
    if field not in COLUMNS:
        raise unknown_field(field, COLUMNS)
    return "fields::VARCHAR" if field == "fields" else quoted(field)


def alike_sql(program: str) -> str:
    """Return SQL that spells a program's path or command in one way, whatever its user and its letter case."""
    sql = f"lower({program})"
    for pattern, replacement in resource_table("logs/same_program.toml")["replace"]:
        sql = f"regexp_replace({sql}, {literal(pattern)}, {literal(replacement)}, 'g')"
    return f"nullif(trim({sql}), '')"


def shown_sql(field: str) -> str:
    """Return the SQL for the text of a field. A time is in ISO 8601, to the millisecond unless it is finer."""
    if field == "timestamp":
        return "regexp_replace(strftime(timestamp, '%Y-%m-%dT%H:%M:%S.%f'), '000$', '') || 'Z'"
    return f"{field_sql(field)}::VARCHAR" if is_number(field) else field_sql(field)


def is_number(field: str) -> bool:
    return COLUMNS.get(field) in ("INTEGER", "BIGINT")


def sort_keys(field: str, value: str) -> list[str]:
    """Return the SQL that orders a field's values: numbers and addresses by size, and text in any letter case."""
    if field == "timestamp" or is_number(field):
        return [value]
    if field in ("ref", "duplicate_of"):
        return [f"try_cast(regexp_extract_all({value}, '[0-9]+') AS BIGINT[])"]
    if field.startswith(OWN_FIELD):
        return [f"try_cast({value} AS DOUBLE)", f"lower({value})"]
    if field.endswith("_ip"):
        size = f"coalesce(try_cast(string_split({value}, '.') AS UTINYINT[4]), [255, 255, 255, 255])"
    elif field == "event_type":
        size = f"coalesce(try_cast({value} AS DOUBLE), 'infinity')"
    else:
        return [f"lower({value})"]
    return [f"CASE WHEN {value} IS NOT NULL THEN {size} END", f"lower({value})"]
