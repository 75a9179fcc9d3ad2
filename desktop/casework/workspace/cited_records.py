"""Find the records that cited lines of a result rest on. Where that cannot be told, there are none."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casework.analysis.citations import Citation
from casework.logs.identities import find_again, identify
from casework.logs.index.event_table import EventTable, LogTables
from casework.logs.index.sources import SourceFile, source_file
from casework.logs.loader import LogLoader, names_in_query
from casework.records.calls import Author, Call
from casework.records.errors import UsageError
from casework.records.formatting import visible
from casework.records.logs import ParseOptions, RecordRef, source_of
from casework.records.marks import MOST_MARKED, RecordIdentity
from casework.store import sources
from casework.store.case import Case
from casework.store.source_options import stored_options
from casework.system.files import blocks
from casework.system.home import resource_table
from casework.system.text import lines_from

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

_NUMBERED = re.compile(r"(\d{1,18})[:-] ")
_LABEL_END = re.compile(r":(?=\d{1,18}[:-] )")
_ONLY_SOURCES = re.compile(r"regexp_matches\(ref, '\^\([S0-9|]+\)\[\.:\]'\)")
_LONGEST_LINE = 50_000_000
_LONGEST_NAME = 4096
_MOST_MATCHES = 100

# An incident, and one of its steps or None for all of them.
_StepKey = tuple[str, int | None]


class CitedRecords(Struct, frozen=True):
    """The records behind a citation. Where there are too many to list, `sql` is their condition over `events`."""

    refs: tuple[str, ...] = ()
    sql: str = ""


class CitationTracer:
    """Leads from citations to the records of one table of events. Every method blocks."""

    def __init__(self, case: Case, loader: LogLoader, events: EventTable) -> None:
        self._case, self._loader, self._events = case, loader, events
        self._in_view = {file.source for file in events.files}
        self._sources = {source.id: source for source in [*case.sources.where(), *sources.current(case)]}
        self._incident_steps: dict[str, dict[_StepKey, list[str]]] = {}

    def trace(self, citation: Citation, *, counts: bool = True) -> CitedRecords:
        """Return the records behind a citation. Without `counts`, a row that only counts or describes them has none."""
        call = self._case.calls.find(citation.evidence)
        if not (call and call.status.succeeded and call.sha256):
            return CitedRecords()
        arguments = _object(call.arguments_raw)
        if call.tool == "evidence__read":
            return self._copied(call, arguments, citation, counts)
        if not (files := self._files_read(call, arguments)):
            return CitedRecords()
        if call.tool in ("files__read", "files__search", "mail__read"):
            found = CitedRecords(tuple(self._file_lines(call, citation, self._table(files))))
        elif call.tool == "logs__query":
            found = self._query(call, arguments, self._rows(call, citation), files, counts)
        elif call.tool == "events__records":
            known = [RecordIdentity(row["ref"], row["sha256"]) for row in self._rows(call, citation) if row]
            return CitedRecords(tuple(self._found_again(call, known)))
        elif call.integration in ("detect", "events"):
            found = CitedRecords(tuple(self._named(call, self._rows(call, citation), files)))
        else:
            return CitedRecords()
        return replace(found, refs=self._in_present_sources(found.refs, files))

    def _found_again(self, call: Call, known: Sequence[RecordIdentity]) -> list[str]:
        if call.index_key == self._loader.index_key([self._events]):
            return [record.ref for record in known]
        places = find_again(self._case, self._loader, self._events, known)
        return [places[record][0] for record in known if places[record]]

    def _in_present_sources(self, refs: Sequence[str], files: Sequence[SourceFile]) -> tuple[str, ...]:
        """Return the refs, with those of a source that a grown or rotated log has replaced changed to the new ones."""
        if not (old := [ref for ref in refs if source_of(ref) not in self._in_view]):
            return tuple(refs)
        known = identify(self._loader, self._table(files), old)
        places = find_again(self._case, self._loader, self._events, known.values())
        moved = dict.fromkeys(old, "") | {record.ref: now[0] for record, now in places.items() if now}
        return tuple(filter(None, (moved.get(ref, ref) for ref in refs)))

    def _copied(self, call: Call, arguments: dict[str, Any], citation: Citation, counts: bool) -> CitedRecords:
        """Trace lines of `evidence__read` in the earlier result that they were copied from."""
        if not call.origin or int(call.origin[1:]) >= int(call.id[1:]):
            return CitedRecords()
        if arguments.get("pattern"):
            numbers = [int(found[1]) for _, text in self._lines(call, citation) if (found := _NUMBERED.match(text))]
            spans = [(number, number) for number in numbers] if len(numbers) <= _MOST_MATCHES else []
        else:
            before = int(arguments.get("start_line", 1)) - 1
            spans = [(before + (citation.first or 1), before + min(citation.last or call.lines, call.lines))]
        return merged([self.trace(Citation(call.origin, *span), counts=counts) for span in spans])

    def _files_read(self, call: Call, arguments: dict[str, Any]) -> list[SourceFile]:
        """Return the sources that a call read, with the options that it read them with."""
        linked = {(each.path, each.sha256): each.id for each in self._sources.values() if not each.preserved}
        ids = dict.fromkeys(read.source or linked.get((read.path, read.sha256)) for read in call.reads)
        given = {name: arguments[name] for name in ParseOptions.__struct_fields__ if name in arguments}
        overrides = msgspec.convert(given, ParseOptions, strict=False) if call.index_key else ParseOptions()
        options = stored_options(self._case)
        read = (self._sources[each] for each in ids if each in self._sources)
        return [replace(source_file(self._case, each, options.get(each.id, {})), overrides=overrides) for each in read]

    def _is_present(self, files: Sequence[SourceFile]) -> bool:
        return all(file.id in self._in_view and file.overrides == ParseOptions() for file in files)

    def _table(self, files: Sequence[SourceFile]) -> EventTable:
        return self._events if self._is_present(files) else self._loader.events_of(files)

    def _lines(self, call: Call, citation: Citation) -> list[tuple[int, str]]:
        """Return the cited lines with their numbers, or none if there are more than can be traced."""
        first, last = citation.first or 1, min(citation.last or call.lines, call.lines)
        if not 0 <= last - first < MOST_MARKED:
            return []
        with self._case.output(call).open() as stream:
            lines = islice(lines_from(blocks(stream), first, _LONGEST_LINE), last - first + 1)
            return [(line.number, line.text) for line in lines]

    def _rows(self, call: Call, citation: Citation) -> list[dict[str, Any]]:
        return [_object(text) for _, text in self._lines(call, citation)]

    def _named(self, call: Call, rows: Sequence[dict[str, Any]], files: Sequence[SourceFile]) -> Iterator[str]:
        """Yield the refs that some rows name, if they are in the sources that the call read."""
        read = {file.id for file in files}
        for row in rows:
            if call.tool == "detect__incidents" and row.get("kind") == "incident":
                refs: Iterable[str] = self._steps(call)[row["id"], None]
            elif call.tool == "events__overview" and call.origin and "incident" in row:
                refs = self._steps(self._case.calls.get(call.origin))[row["incident"], row.get("step")]
            else:
                refs = _refs_in(row)
            yield from (ref for ref in refs if source_of(ref) in read)

    def _steps(self, call: Call) -> dict[_StepKey, list[str]]:
        if call.id not in self._incident_steps:
            self._incident_steps[call.id] = steps = defaultdict[_StepKey, list[str]](list)
            with self._case.output(call).open() as stream:
                for row in (_object(line) for line in stream):
                    for step in {None, row.get("step")}:
                        steps[row.get("incident", ""), step] += _refs_in(row)
        return self._incident_steps[call.id]

    def _file_lines(self, call: Call, citation: Citation, table: EventTable) -> Iterator[str]:
        read = {file.id for file in self._files_read(call, {})}
        # For a file in an archive or a message given by its ref, the call's first read is of that part of the source.
        part = call.reads[0].path.removeprefix(call.reads[-1].path) if len(read) == 1 < len(call.reads) else ""
        if call.tool == "mail__read" and part and part[1:] == _object(call.arguments_raw).get("path"):
            yield from _refs_in({"ref": part[1:]})
            return
        files = [(file, covered.records) for file, covered in zip(table.files, table.coverage.files, strict=True)]
        files = [(file, records) for file, records in files if file.source in read and file.parts]
        by_name = {visible(file.name): (file, records) for file, records in files}
        files = [each for each in files if not part or each[0].name == self._sources[each[0].source].name + part]
        alone = files * (len(files) == 1)
        wanted: dict[bool, list[tuple[str, int, str]]] = {True: [], False: []}
        for number, text in self._lines(call, citation):
            if call.tool != "files__search":
                places = [(*each, number, text) for each in alone]
            else:
                # A search of several files counts them too, and puts the file's name before each line.
                starts = [(each, 0) for each in alone if len(call.counts) < 3]
                ends = (found.start() for found in _LABEL_END.finditer(text, 0, _LONGEST_NAME))
                starts += [(by_name[text[:end]], end + 1) for end in ends if text[:end] in by_name]
                numbered = ((each, _NUMBERED.match(text, start)) for each, start in starts)
                places = [(*each, int(found[1]), text[found.end() :]) for each, found in numbered if found]
            for file, records, line, held in places:
                if records == 1 and not file.by_line:
                    yield f"{file.ref}:1"
                elif call.tool != "mail__read":
                    wanted[file.by_line].append((file.ref, line, held))
        if any(wanted.values()):
            found: list[str] = []
            self._loader.run_on_events(table, partial(_refs_of_lines, wanted[True], wanted[False]), found.extend)
            yield from found

    def _query(
        self,
        call: Call,
        arguments: dict[str, Any],
        rows: Sequence[dict[str, Any]],
        files: Sequence[SourceFile],
        counts: bool,
    ) -> CitedRecords:
        sql, only = str(arguments.get("sql", "")), ""
        names = names_in_query(sql)
        of_events = names.tables <= {"events", "event_rows"}
        # In any other table, a column named ref is text from a log.
        if of_events and (named := tuple(self._named(call, rows, files))):
            return CitedRecords(named)
        if not rows or len(names.tables) != 1 or not (counts or (not of_events and "record" in rows[0])):
            return CitedRecords()
        # Under other options, the same condition may select other records.
        if call.affected and "timestamp" in names.columns:
            return CitedRecords()
        table, log = self._table(files), None
        if not of_events:
            table = self._loader.events_of(files)
            log = self._loader.log_tables(table) if table.parts else None
        elif {file.source for file in table.files if file.parts} - {file.id for file in files}:
            only = f"regexp_matches(ref, '^({'|'.join(file.id for file in files)})[.:]')"
        if call.asked_by is Author.COMMAND and all("topic" in row for row in rows):
            sql, rows = _overview_query(sql, rows), [{}]
        found: list[tuple[list[str], str]] = []
        alias = next(iter(names.quoted_tables), "log")
        self._loader.run_in_worker(
            partial(_refs_of_rows, table, {alias: log} if log else {}, sql, rows, only), found.append
        )
        refs, condition = found[0] if found else ([], "")
        return CitedRecords(tuple(refs), condition if self._is_present(files) else "")


def merged(parts: Sequence[CitedRecords]) -> CitedRecords:
    """Return the records of all the parts together."""
    refs = dict.fromkeys(ref for part in parts for ref in part.refs)
    return CitedRecords(tuple(refs), " OR ".join(dict.fromkeys(f"({part.sql})" for part in parts if part.sql)))


def _overview_query(overview: str, rows: Sequence[dict[str, Any]]) -> str:
    """Return a query that counts the events behind some rows of triage's overview."""
    topics, conditions = resource_table("triage/overview-records.toml"), []
    for row in rows:
        values = {
            name: "'{}'".format(str(value).replace("'", "''")) for name, value in row.items() if value is not None
        }
        conditions.append(topics.get(row["topic"], "false").format_map(defaultdict(lambda: "NULL", values)))
    chosen = ["duplicate_of IS NULL", *_ONLY_SOURCES.findall(overview), f"({' OR '.join(conditions)})"]
    return f"SELECT count(*) FROM events WHERE {' AND '.join(chosen)}"


def _refs_in(row: dict[str, Any]) -> Iterator[str]:
    listed = row.get("refs")
    # A step of an incident also names the logon or the file that explains it.
    context = row.get("context") if row.get("kind") == "step" else None
    others = [each.get("ref") for each in context if isinstance(each, dict)] if isinstance(context, list) else []
    for ref in (listed if isinstance(listed, list) and listed else [row.get("ref")]) + others:
        with suppress(UsageError):
            yield str(RecordRef.parse(str(ref)))


def _object(text: str | bytes) -> dict[str, Any]:
    with suppress(msgspec.MsgspecError, RecursionError):
        return msgspec.json.decode(text, type=dict[str, Any])
    return {}


def _refs_of_lines(
    lines: Sequence[tuple[str, int, str]], others: Sequence[tuple[str, int, str]], connection: "Connection"
) -> Generator[list[str], None, None]:
    from casework.logs.tracing import refs_of_lines, refs_of_texts

    if lines:
        yield from refs_of_lines(lines, connection)
    if others:
        yield from refs_of_texts(others, connection)


def _refs_of_rows(
    events: EventTable, logs: dict[str, LogTables], sql: str, rows: Sequence[dict[str, Any]], only: str, work: Path
) -> Generator[tuple[list[str], str], None, None]:
    from casework.logs.tracing import refs_of_rows

    return refs_of_rows(events, logs, sql, rows, only, work)
