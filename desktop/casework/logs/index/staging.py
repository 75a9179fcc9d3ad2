"""Collect parsed records in a file before they go into a table, since the columns are known only after the last one."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec

from casework.logs.index.columns import ColumnValues, column_types, new_column_values, plain_names
from casework.logs.index.connection import literal
from casework.logs.parser import LoadContext, LogFormat, LogRecord
from casework.logs.timestamps import AmbiguousDate
from casework.records.logs import quoted

MOST_COLUMNS = 500
_BATCH = 2000
_BATCH_CHARACTERS = 1 << 23
# The positions, in a staged row, of the values that every row has.
_FILE, _RECORD, _RAW, _PARSE_ERROR, _TIME, _TIME_DAY_FIRST, _FIRST_FIELD = range(1, 8)
_SMALLEST_BUFFER = 1 << 24


class StagingFile:
    """The parsed records of one format, in a JSON Lines file from which DuckDB builds the table."""

    def __init__(self, log_format: LogFormat, path: Path, context: LoadContext) -> None:
        self._format, self._path, self._context = log_format, path, context
        self._own: dict[str, ColumnValues] = {}
        self._longest = 0
        self._encoder = msgspec.json.Encoder()
        path.touch()

    @property
    def width(self) -> int:
        return len(self._format.columns) + len(self._own)

    def add(self, file: str, rows: Iterator[LogRecord]) -> Iterator[None]:
        """Append the records of one file. Yield after each batch, so that the caller can report progress."""
        with self._path.open("ab") as stream:
            for batch in _batches(rows):
                encoded = self._encoder.encode_lines(zip(*self._columns(file, batch), strict=True))
                self._longest = max(self._longest, len(encoded))
                stream.write(encoded)
                yield

    def select(self, with_file: bool) -> tuple[str, dict[str, str]]:
        """Return the SQL that produces the table, and a note for each column that needs one."""
        fixed = self._format.columns
        names, typed = plain_names(self._own, fixed), column_types(list(self._own.values()))
        expressions = [f"try_cast({{}} AS {kind})" for kind in fixed.values()] + [each.expression for each in typed]
        fields = [
            f"{expression.format(f'r[{position}]')} AS {quoted(name)}"
            for position, (name, expression) in enumerate(zip([*fixed, *names], expressions, strict=True), _FIRST_FIELD)
        ]
        time = {
            "month": f"r[{_TIME}]",
            "day": f"coalesce(r[{_TIME_DAY_FIRST}], r[{_TIME}])",
            "": f"CASE WHEN r[{_TIME_DAY_FIRST}] IS NULL THEN r[{_TIME}] END",
        }[self._context.timestamps.order]
        columns = [*([f"r[{_FILE}] AS file"] if with_file else []), f"r[{_RECORD}]::BIGINT AS record"]
        columns += [f"({time})::TIMESTAMP AS timestamp", *fields, f"r[{_PARSE_ERROR}] AS parse_error, r[{_RAW}] AS raw"]
        staged = (
            f"read_json({literal(self._path.name)}, format = 'newline_delimited', records = false, "
            f"columns = {{r: 'VARCHAR[]'}}, maximum_object_size = {max(self._longest, _SMALLEST_BUFFER)})"
        )
        notes = {name: each.note for name, each in zip(names, typed, strict=True) if each.note}
        return f"SELECT {', '.join(columns)} FROM {staged}", notes

    def _columns(self, file: str, batch: Sequence[LogRecord]) -> list[Sequence[object]]:
        records, raws, times, fields, errors = zip(*batch, strict=True)
        present = dict.fromkeys(chain.from_iterable(fields))
        for name in present:
            if name not in self._own and name not in self._format.columns:
                if self.width < MOST_COLUMNS:
                    self._own[name] = new_column_values(self._format.localised)
                else:
                    self._context.note(f"Fields past the limit of {MOST_COLUMNS} columns are only in raw.")
        absent = [None] * len(batch)
        first = [time.month_first if isinstance(time, AmbiguousDate) else time for time in times]
        second = [time.day_first if isinstance(time, AmbiguousDate) else None for time in times]
        columns: list[Sequence[object]] = [[file] * len(batch), records, raws, errors, first, second]
        accented = not all(raw.isascii() and "\\u" not in raw for raw in raws)
        for name in (*self._format.columns, *self._own):
            values = [each.get(name) for each in fields] if name in present else absent
            columns.append(_composed(values) if accented and name in present else values)
            if name in present and name in self._own:
                self._own[name].add(columns[-1], records)
        return columns


def _composed(values: Sequence[object]) -> list[object]:
    """Return the values with their accents composed.

    macOS stores ü as two characters, so a query for the single character would miss it.
    """
    return [unicodedata.normalize("NFC", value) if type(value) is str else value for value in values]


def _batches(rows: Iterator[LogRecord]) -> Iterator[list[LogRecord]]:
    while True:
        batch, size = [], 0
        for row in islice(rows, _BATCH):
            batch.append(row)
            if (size := size + len(row.raw)) > _BATCH_CHARACTERS:
                break
        if not batch:
            return
        yield batch
