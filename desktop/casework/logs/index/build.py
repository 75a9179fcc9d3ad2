"""Parse log files into a DuckDB database with one table for each format. This runs in a worker."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import chdir
from datetime import date
from itertools import islice
from pathlib import Path

import duckdb
from msgspec import Struct

from casework.logs.archives import MOST_BYTES, ArchiveUnpacker
from casework.logs.formats import recognise
from casework.logs.index.connection import Connection, connect, literal
from casework.logs.index.sources import SourceFile
from casework.logs.index.staging import StagingFile
from casework.logs.index.store import SourceIndex
from casework.logs.parser import LoadContext, LogFile, LogFormat, ParseResult
from casework.logs.report import ColumnInfo, FileResult, LoadProgress, LoadReport, SkippedFile, TableInfo
from casework.records.errors import FileError
from casework.records.formatting import byte_size, shortened
from casework.records.logs import ParseOptions, quoted
from casework.system.files import blocks, open_ordinary
from casework.system.home import resource_text
from casework.system.secret_files import holds_secret

# Lines go to DuckDB in parts of about this size, several at a time, so that its threads can share the work.
_PART = 1 << 22
_PARTS_AT_ONCE = 32
# A group of rows is held in memory whole, so a wide table needs small ones.
_CELLS_IN_A_GROUP = 4_000_000
_EXAMPLE_LENGTH = 80
_COLUMN_NOTES = 3


def load(
    sources: Sequence[SourceFile], options: ParseOptions, index: SourceIndex, work: Path
) -> Generator[LoadProgress, None, None]:
    """Build and store the index of these files, yielding progress.

    Raises `FileError` if they hold no log, pass a limit, or no longer match their hashes.
    """
    if (size := sum(each.size for each in sources)) > MOST_BYTES:
        raise FileError(f"That is {byte_size(size)}, over the limit of {byte_size(MOST_BYTES)} for one table.")
    context, unpacker = LoadContext(options), ArchiveUnpacker(work, size)
    log_files: list[LogFile] = []
    secrets: dict[Path, str] = {}
    for number, source in enumerate(sources):
        yield LoadProgress("Opening the log", number / len(sources))
        path = _verified_path(source, work / f"original-{number}")
        inside = list(unpacker.members(LogFile(source.name, path, date.fromisoformat(source.modified), context)))
        unpacked = (each for each in inside if each.path != path)
        secrets |= {each.path: source.name for each in unpacked if holds_secret(each.name, each.path)}
        log_files += inside
    files = [FileResult(name, skipped=SkippedFile(reason)) for name, reason in unpacker.skipped.items()]
    groups: dict[str, list[tuple[LogFile, ParseResult]]] = {}
    for log_file in log_files:
        if isinstance(found := recognise(log_file), ParseResult):
            groups.setdefault(found.format.name, []).append((log_file, found))
            files.append(FileResult(log_file.name, found.format.name, secret_in=secrets.get(log_file.path, "")))
        elif found:
            files.append(FileResult(log_file.name, skipped=found))
        log_file.drop_head()
    if not groups:
        reasons = "; ".join(dict.fromkeys(file.skipped.text for file in files if file.skipped)) or "empty"
        raise FileError(f"There is no log to read: {'the file is' if len(files) < 2 else 'the files are'} {reasons}.")
    # DuckDB takes a path for a pattern, and a case's folder may have a bracket in its name.
    with chdir(work), connect(work) as connection:
        total = sum(log_file.path.stat().st_size for log_file in log_files)
        try:
            tables = yield from _Builder(connection, context, total, with_file=len(files) > 1).build(groups)
        except duckdb.IOException as error:
            raise FileError(f"The table could not be written. {error}") from error
    index.store(
        work / "log.duckdb",
        LoadReport(tables, tuple(files), context.notes, context.damaged, context.timestamps.ambiguity),
    )


def _verified_path(source: SourceFile, copy: Path) -> Path:
    """Return the path of a file whose bytes match the source's hash. Raises `FileError` if they differ.

    A file outside the case may grow at any time, so the bytes that were hashed are copied, and the copy is read.
    """
    digest, left = hashlib.sha256(), source.size
    with open_ordinary(source.path) as stream, copy.open("xb") as kept:
        for block in blocks(stream):
            digest.update(block := block[:left])
            kept.write(b"" if source.preserved else block)
            if not (left := left - len(block)):
                break
    if digest.hexdigest() != source.sha256:
        if source.preserved:
            raise FileError(f"The case's copy of {source.name} no longer has the hash that it was attached with.")
        raise FileError(f"{source.name} changed while it was being read. Attach it, so that it holds still.")
    return source.path if source.preserved else copy


class _Builder(Struct, frozen=True):
    connection: Connection
    context: LoadContext
    total_bytes: int
    with_file: bool

    def build(
        self, groups: dict[str, list[tuple[LogFile, ParseResult]]]
    ) -> Generator[LoadProgress, None, tuple[TableInfo, ...]]:
        staging_files = {}
        for name, group in groups.items():
            if group[0][1].rows is not None:
                staging_files[name] = StagingFile(group[0][1].format, Path(f"{name}.jsonl"), self.context)
            for log_file, result in group:
                if result.rows is not None:
                    yield from (self._step() for _ in staging_files[name].add(log_file.name, result.rows))
                    log_file.drop_head()
        widest = max([staging.width for staging in staging_files.values()], default=0)
        rows = 2048 * min(60, max(1, _CELLS_IN_A_GROUP // 2048 // (widest + 1)))
        self.connection.execute(f"ATTACH 'log.duckdb' AS parsed (ROW_GROUP_SIZE {rows}); USE parsed")
        tables = []
        for name, group in groups.items():
            notes: dict[str, str] = {}
            if name in staging_files:
                yield LoadProgress("Building the table")
                select, notes = staging_files[name].select(self.with_file)
                self.connection.execute(f"CREATE TABLE {name} AS {select}")
            else:
                yield from self._from_lines(name, [log_file for log_file, _ in group])
            tables.append(self._describe(group[0][1].format, notes))
        each = (f"SELECT {f'{literal(name)} AS format, ' if len(groups) > 1 else ''}* FROM {name}" for name in groups)
        self.connection.execute(f"CREATE VIEW log AS {' UNION ALL BY NAME '.join(each)}; USE memory; DETACH parsed")
        return tuple(tables)

    def _from_lines(self, name: str, log_files: Sequence[LogFile]) -> Iterator[LoadProgress]:
        parsing = resource_text(f"logs/{name}.sql").replace("$lines", resource_text("logs/lines.sql"))
        select = f"SELECT * {'' if self.with_file else 'EXCLUDE (file)'} FROM ({parsing})"
        statement, parts = f"CREATE TABLE {name} AS", _parts(log_files)
        while batch := list(islice(parts, _PARTS_AT_ONCE)):
            files = [log_file.name for log_file in log_files]
            self.connection.execute(f"{statement} {select}", {"parts": batch, "files": files})
            statement = f"INSERT INTO {name}"
            for part in batch:
                Path(part).unlink()
            yield self._step()

    def _describe(self, log_format: LogFormat, notes: dict[str, str]) -> TableInfo:
        summary = resource_text("logs/summary.sql").replace("$table", log_format.name)
        records, unparsed, untimed, first, last = self.connection.execute(summary).fetchall()[0]
        table = self.connection.table(log_format.name)
        shown = (f"any_value(nullif({quoted(name)}::VARCHAR, ''))" for name in table.columns)
        examples = table.limit(10_000).aggregate(", ".join(shown)).fetchall()[0]
        columns = tuple(
            ColumnInfo(name, str(kind), example and shortened(example, _EXAMPLE_LENGTH), notes.get(name, ""))
            for name, kind, example in zip(table.columns, table.types, examples, strict=True)
        )
        # A note gives the column's number, since its name is untrusted text from the log.
        noted = [
            f"Column {number} of {log_format.name} {each.remark}."
            for number, each in enumerate(columns, 1)
            if each.remark
        ]
        for sentence in noted[:_COLUMN_NOTES] if log_format.localised else []:
            self.context.note(sentence)
        return TableInfo(log_format.name, log_format.title, records, unparsed, untimed, first, last, columns)

    def _step(self) -> LoadProgress:
        return LoadProgress("Reading the log", min(1, self.context.bytes_read / max(1, self.total_bytes)))


def _parts(log_files: Sequence[LogFile]) -> Iterator[str]:
    """Split the logs into files of whole lines, and yield their names: the log's number and the first line's."""
    for number, log_file in enumerate(log_files, 1):
        first, texts = 1, log_file.text_blocks()
        for text in texts:
            part, size = Path(f"{number}-{first}"), 0
            with part.open("xb") as stream:
                while text:
                    size += stream.write(text.encode())
                    first += text.count("\n")
                    text = next(texts, "") if size < _PART else ""
            yield part.name
