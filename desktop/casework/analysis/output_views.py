"""Read raw output as a table or as JSON, for display. Values keep the format that they have in the output."""

import csv
import io
import json
from itertools import islice
from typing import Any

from casework.records.errors import UsageError
from casework.records.logs import TextGrid

MOST_ROWS = 5000
_MOST_COLUMNS = 200


def json_documents(text: str) -> list[Any]:
    """Parse one JSON document, or one on each line. Raises `UsageError` if the text is not JSON."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    documents: list[Any] = []
    position, text = 0, text.rstrip()
    try:
        while position < len(text) and len(documents) < MOST_ROWS:
            while text[position].isspace():
                position += 1
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"This output is not JSON: {error}.") from error
    return documents


def table(text: str) -> TextGrid:
    """Parse JSON objects, or fields between commas, semicolons, tabs or bars. Raises `UsageError` for other text."""
    if text.lstrip().startswith(("{", "[")):
        documents = json_documents(text)
        return _of_objects(documents[0] if len(documents) == 1 and isinstance(documents[0], list) else documents)
    try:
        dialect = csv.Sniffer().sniff("\n".join(text[:20_000].split("\n")[:20]), delimiters=",;\t|")
        rows = [tuple(row[:_MOST_COLUMNS]) for row in islice(csv.reader(io.StringIO(text), dialect), MOST_ROWS)]
    except csv.Error as error:
        raise UsageError(f"This output is not a table: {error}.") from error
    # The first row may or may not be a heading, so it stays a row, and none can be lost to a wrong guess.
    return TextGrid(tuple(str(number + 1) for number in range(max(map(len, rows)))), tuple(rows))


def _of_objects(objects: list[Any]) -> TextGrid:
    if not objects or not all(isinstance(each, dict) for each in objects):
        raise UsageError("This JSON is not a list of objects, so it is not a table.")
    objects = objects[:MOST_ROWS]
    columns = tuple(dict.fromkeys(name for each in objects for name in each))[:_MOST_COLUMNS]
    return TextGrid(columns, tuple(tuple(_cell(each.get(name, "")) for name in columns) for each in objects))


def _cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
