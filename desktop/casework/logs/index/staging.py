"""Write events to Parquet files.

DuckDB converts one part of a large file in a thread while Python parses the next. Small files are converted many at a
time, since starting a statement costs more than converting one of them.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import msgspec
from msgspec import Struct

from casework.logs.index.connection import Connection, literal
from casework.logs.mapping.mapper import Event
from casework.records.formatting import well_formed
from casework.system.held_files import retry_while_held
from casework.system.home import resource_text

SMALL_BYTES = 256 << 10
_PART_BYTES = 32 << 20
# DuckDB keeps 100 files open, and would give a piece two files beyond that.
_MOST_WAITING = 64
_SMALLEST_BUFFER = 1 << 20
_TYPES = {"number": "BIGINT", "record": "BIGINT", "fields": "JSON", "piece": "INTEGER"}
_STAGED = Path("staged.jsonl")
_PIECES = Path("pieces")


class StagedPart(Struct, frozen=True):
    """Events of one file as JSON Lines, and the path of the Parquet file that they become."""

    path: Path
    name: str
    ref: str
    chunks: list[bytes]
    # No line is longer than this.
    longest: int


class PartConverter:
    """Converts staged parts. It works in the current folder."""

    def __init__(self, connection: Connection, thread: ThreadPoolExecutor) -> None:
        self._connection, self._thread = connection, thread
        self._waiting: list[StagedPart] = []
        self._afterwards: list[Callable[[], object]] = []

    def start(self, part: StagedPart) -> Future[None]:
        """Begin to convert a part. It must have ended before any other method is called."""
        return self._thread.submit(self._convert, part)

    def defer(self, part: StagedPart) -> None:
        """Convert a small part later. If it cannot be converted, its file will be missing."""
        # A worker that was stopped may have left half of it.
        retry_while_held(part.path.unlink, missing_ok=True)
        self._waiting.append(part)

    def afterwards(self, action: Callable[[], object]) -> None:
        """Run an action once the parts that were deferred so far are converted, which may be at once."""
        self._afterwards.append(action)
        if not 0 < len(self._waiting) < _MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        """Convert the deferred parts, and run the actions that wait for them. Raises DuckDB's `IOException`."""
        parts, actions, self._waiting, self._afterwards = self._waiting, self._afterwards, [], []
        try:
            self._convert_together(parts)
        except duckdb.IOException:
            raise
        except duckdb.Error:
            for part in parts:
                with suppress(duckdb.DataError, duckdb.ProgrammingError):
                    self._convert_together([part])
        for action in actions:
            action()

    def _convert(self, part: StagedPart) -> None:
        with _STAGED.open("wb") as staged:
            staged.writelines(part.chunks)
        rows = _stored_rows(literal(part.name), literal(part.ref), part.longest)
        target = literal(part.path.as_posix())
        self._connection.execute(f"COPY (SELECT * EXCLUDE (piece) FROM ({rows})) TO {target} (COMPRESSION lz4_raw)")

    def _convert_together(self, parts: Sequence[StagedPart]) -> None:
        if not parts:
            return
        shutil.rmtree(_PIECES, ignore_errors=True)
        numbered = (
            b"".join(part.chunks).replace(b"}\n", b',"piece":%d}\n' % number) for number, part in enumerate(parts, 1)
        )
        size = _STAGED.write_bytes(b"".join(numbered))
        names, refs = (", ".join(literal(getattr(part, name)) for part in parts) for name in ("name", "ref"))
        # With one buffer, one thread reads all the rows, and they keep their order.
        rows = _stored_rows(f"[{names}][piece]", f"[{refs}][piece]", max(size + 1, _SMALLEST_BUFFER))
        self._connection.execute(
            f"COPY ({rows}) TO '{_PIECES}' (FORMAT parquet, COMPRESSION lz4_raw, PARTITION_BY (piece))"
        )
        for number, part in enumerate(parts, 1):
            (written,) = (_PIECES / f"piece={number}").iterdir()
            retry_while_held(written.rename, part.path)


class PartWriter:
    """Collects the events of one file, and writes them in parts to the next of `paths`."""

    def __init__(self, converter: PartConverter, paths: Iterator[Path], name: str, ref: str) -> None:
        self._converter, self._paths = converter, paths
        self._name, self._ref = name, ref
        self._chunks: list[bytes] = []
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
        self._chunks.append(encoded)
        if sum(map(len, self._chunks)) > _PART_BYTES:
            self._start()

    def finish(self) -> None:
        """Write what is left and wait for it, or defer it if the file is small. Raises DuckDB's errors."""
        if 0 < sum(map(len, self._chunks)) < SMALL_BYTES and not self.parts:
            self._converter.defer(self._take())
        elif self._chunks:
            self._start()
        self._wait()

    def abandon(self) -> None:
        """Wait until nothing is being written, whether or not that succeeds."""
        wait([self._converting] if self._converting else [])

    def _start(self) -> None:
        self._wait()
        self._converting = self._converter.start(self._take())

    def _take(self) -> StagedPart:
        self.parts.append(path := next(self._paths))
        chunks, self._chunks = self._chunks, []
        return StagedPart(path, self._name, self._ref, chunks, self._longest)

    def _wait(self) -> None:
        if converting := self._converting:
            self._converting = None
            converting.result()


def _stored_rows(name: str, ref: str, longest: int) -> str:
    """Return the SELECT of the staged file's rows in their stored form. `name` and `ref` are SQL."""
    before, after = resource_text("logs/sql/part.sql").split("$staged")
    return (
        f"{before}(SELECT *, {name} AS source, {ref} AS file_ref FROM read_json('{_STAGED}', "
        f"format = 'newline_delimited', columns = {_staged_columns()}, maximum_object_size = {longest})){after}"
    )


@cache
def _staged_columns() -> str:
    names = (*Event.__struct_fields__, "piece")
    return "{" + ", ".join(f"'{name}': '{_TYPES.get(name, 'VARCHAR')}'" for name in names) + "}"
