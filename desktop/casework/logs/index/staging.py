"""Write events to Parquet files. DuckDB converts one part in a thread while Python parses the next."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from casework.logs.index.connection import Connection, literal
from casework.logs.mapping.mapper import Event
from casework.records.formatting import well_formed
from casework.system.home import resource_text

_PART_BYTES = 48 << 20
_SMALLEST_BUFFER = 1 << 20
_TYPES = {"number": "BIGINT", "record": "BIGINT", "fields": "JSON"}


class PartWriter:
    """Collects the events of one file, and writes them in parts to the next of `paths`, in the current folder."""

    def __init__(
        self, connection: Connection, converter: ThreadPoolExecutor, paths: Iterator[Path], name: str, ref: str
    ) -> None:
        self._connection, self._converter, self._paths = connection, converter, paths
        self._name, self._ref = name, ref
        self._buffer = bytearray()
        self._longest = _SMALLEST_BUFFER
        self._encoder = msgspec.json.Encoder()
        self._converting: Future[None] | None = None
        self.parts: list[Path] = []

    def add(self, events: Sequence[Any]) -> None:
        try:
            encoded = self._encoder.encode_lines(events)
        except UnicodeEncodeError:
            # Half of a surrogate pair, which UTF-8 cannot hold.
            lines = (json.dumps(msgspec.to_builtins(event), ensure_ascii=False) + "\n" for event in events)
            encoded = well_formed("".join(lines)).encode()
        self._longest = max(self._longest, len(encoded))
        self._buffer += encoded
        if len(self._buffer) > _PART_BYTES:
            self._flush()

    def finish(self) -> None:
        """Write what is left, and wait until every part is written. Raises DuckDB's errors."""
        if self._buffer:
            self._flush()
        self._wait()

    def abandon(self) -> None:
        """Wait until nothing is being written, whether or not that succeeds."""
        wait([self._converting] if self._converting else [])

    def _flush(self) -> None:
        self._wait()
        self.parts.append(part := next(self._paths))
        self._converting = self._converter.submit(self._convert, self._buffer, self._longest, part)
        self._buffer = bytearray()

    def _wait(self) -> None:
        if converting := self._converting:
            self._converting = None
            converting.result()

    def _convert(self, lines: bytearray, longest: int, part: Path) -> None:
        Path("staged.jsonl").write_bytes(lines)
        staged = (
            f"(SELECT *, {literal(self._name)} AS source, {literal(self._ref)} AS file_ref "
            "FROM read_json('staged.jsonl', format = 'newline_delimited', "
            f"columns = {_staged_columns()}, maximum_object_size = {longest}))"
        )
        before, after = resource_text("logs/sql/part.sql").split("$staged")
        self._connection.execute(f"COPY ({before}{staged}{after}) TO {literal(part.as_posix())} (COMPRESSION lz4_raw)")


@cache
def _staged_columns() -> str:
    return "{" + ", ".join(f"'{name}': '{_TYPES.get(name, 'VARCHAR')}'" for name in Event.__struct_fields__) + "}"
