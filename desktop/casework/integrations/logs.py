"""The tools that describe and query logs."""

import re
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.files.paths import (
    ResolvedPath,
    expand_checked,
    of_source,
    permit_secret_inside,
    reads_all,
    sources_below,
)
from casework.integrations.files.versions import unread_versions, version_note
from casework.integrations.query_caveats import ResultFiles
from casework.logs.events import action_counts, events_info
from casework.logs.index.event_table import EventTable, LogTables
from casework.logs.index.sources import SourceFile, case_files, evidence_file, hashed_file, source_file
from casework.logs.loader import LogLoader, names_in_query
from casework.logs.report import QueryNames
from casework.records.calls import Author, Call, CallStatus, Effect, EffectKind, FileRead, ToolOutcome
from casework.records.coverage import LoadNote
from casework.records.errors import FileError, ToolError
from casework.records.formatting import counted, well_formed
from casework.records.interfaces import Arguments, Integration
from casework.records.logs import ParseOptions
from casework.records.query_notes import QueryNoteKind
from casework.store import sources
from casework.store.case import Case
from casework.store.source_options import stored_options
from casework.system.home import Home
from casework.system.text import encoding_named

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

T = TypeVar("T")

LONGEST_SQL = 50_000
Year = Annotated[int, msgspec.Meta(ge=1970, le=2999)]
Order = Literal["", "day", "month"]

_KINDS = ".evtx .csv .tsv .jsonl .ndjson .xlsx .pcap .pcapng .gz .zst .zip .7z"

_PATH_UNUSED = " The table events has every source, whatever the path. For one file, test the column source."
_NOTHING_FOUND = (QueryNoteKind.OUTSIDE_SPAN, QueryNoteKind.NO_MATCH)
_EVIDENCE_ID = re.compile(r"E\d{1,9}", re.ASCII)


class LoadedEvents(Struct, frozen=True):
    """The events that a call may query, with what its record must say about them."""

    table: EventTable
    reads: tuple[FileRead, ...] = ()
    # The entries of a folder that could not be opened.
    left_out: Sequence[str] = ()
    # Sentences about other versions of the files, or about the saved result that was read.
    remarks: str = ""
    # Whether an earlier version was not read, or the saved result was itself partial.
    incomplete: bool = False
    # The id of the saved result that was read, if one was.
    origin: str | None = None
    # The documented tables, if they were asked for.
    log: LogTables | None = None

    @property
    def partial(self) -> bool:
        return self.table.coverage.partial or bool(self.left_out) or self.incomplete

    @property
    def notes(self) -> list[LoadNote]:
        return [*self.table.coverage.caveats, *(self.log.notes if self.log else ())]

    @property
    def description(self) -> str:
        """Return the sentences that say what was read, what was not, and what was assumed."""
        return f"{self.table.coverage.extent}.{self.caveats}"

    @property
    def caveats(self) -> str:
        """Return the sentences that say what was not read and what was assumed, each after a space."""
        return self.caveats_with(self.notes)

    def caveats_with(self, chosen: Sequence[LoadNote]) -> str:
        missed = f" {counted(len(self.left_out), 'entry', 'entries')} of the folder could not be opened."
        notes = "".join(f" {each.text}" for each in chosen)
        return f"{notes}{missed if self.left_out else ''}{self.remarks}"


def loader_for(context: ToolContext) -> LogLoader:
    return LogLoader(context.case, Home(context.home_folder), context.settings().analyst.time_zone, context)


def event_effects(case: Case, path: str, only: Collection[str] = ()) -> list[Effect]:
    """Return the effects of `load_events`."""
    if not path:
        chosen = (source for source in sources.current(case) if not only or source.name in only)
        effects = (effect for source in chosen for effect in of_source(case, source).effects())
        return list(dict.fromkeys(effect for effect in effects if not effect.secret))
    return [Effect(EffectKind.READ_CASE, call.id)] if (call := evidence_named(case, path)) else reads_all(case, [path])


def load_events(
    context: ToolContext, loader: LogLoader, path: str, overrides: ParseOptions, only: Collection[str] = ()
) -> LoadedEvents:
    """Return the events of a file, folder, glob or saved result, or with no path those of the whole case.

    `only` narrows the whole case to the sources with these names. Raises `FileError` if a path holds no log that can
    be read.
    """
    with context.extended_timeout():
        if not path:
            return _case_events(context, loader, overrides, only)
        if call := evidence_named(context.case, path):
            table = loader.events_of([replace(evidence_file(context.case, call), overrides=overrides)])
            remarks = "" if call.status.succeeded else f" The status of {call.id} is {call.status}."
            remarks += f" {call.id} is itself partial." if call.partial else ""
            loaded = LoadedEvents(table, remarks=remarks, incomplete=bool(remarks), origin=call.id)
        else:
            loaded = _file_events(context, loader, path, overrides)
    files = loaded.table.files
    if all(file.skipped for file in files):
        reasons = "; ".join(dict.fromkeys(file.skipped.text.removesuffix(".") for file in files if file.skipped))
        raise FileError(f"There is no log to read: {'the file is' if len(files) < 2 else 'the files are'} {reasons}.")
    return loaded


def reads_events(_: Arguments, case: Case) -> list[Effect]:
    """Return the effects of an `EventsCall`."""
    return event_effects(case, "")


class EventsCall:
    """One call's work on the events of the whole case. Making it raises `FileError` if the case has no sources."""

    def __init__(self, context: ToolContext) -> None:
        self._context, self.loader = context, loader_for(context)
        self.loaded = load_events(context, self.loader, "", ParseOptions())
        self.table, self.index_key = self.loaded.table, self.loader.index_key([self.loaded.table])

    def run(self, job: Callable[["Connection"], Generator[bytes, None, T]]) -> T:
        """Run a job in a worker, write what it yields as the call's output, and return its result."""
        return self.loader.run_on_events(self.table, job, self._context.write)

    def outcome(
        self, summary: str, *counts: int, found_some: bool = False, partial: bool = False, origin: str | None = None
    ) -> ToolOutcome:
        """Return the call's outcome. It is `empty` if every count is zero, unless `found_some` is set."""
        return ToolOutcome(
            summary,
            CallStatus.OK if found_some or any(counts) else CallStatus.EMPTY,
            partial=partial or self.loaded.partial,
            counts=counts,
            reads=self.loaded.reads,
            origin=origin,
            index_key=self.index_key,
        )


def evidence_named(case: Case, path: str) -> Call | None:
    """Return the call whose id is `path`, unless a source has that name."""
    return case.calls.find(path) if _EVIDENCE_ID.fullmatch(path) and not sources.by_name(case, path) else None


def _case_events(
    context: ToolContext, loader: LogLoader, overrides: ParseOptions, only: Collection[str]
) -> LoadedEvents:
    files = [replace(file, overrides=overrides) for file in case_files(context.case) if not only or file.name in only]
    if len(files) < len(only):
        raise FileError("One of those names is not a source of this case.")
    if not files:
        raise FileError("The case has no sources, so there are no events. Attach a log, or give a path.")
    table, judged = loader.case_events(files), {effect.target for effect in context.effects}
    with_events = {each for file in table.files if file.parts for each in (file.source, *file.siblings)}
    read = [file for file in files if file.id in with_events]
    # A source such as a SAM hive is a secret, but gives events only because its reader takes no secret from it.
    harmless = {file.source for file in table.files if file.ref == file.source}
    for file in (each for each in read if each.origin not in judged):
        for effect in of_source(context.case, context.case.sources.get(file.id)).effects():
            context.permit_blocking(replace(effect, secret=False) if file.id in harmless else effect)
    reads = (
        FileRead(each.origin, each.sha256, each.content.size, each.id if each.preserved else None) for each in read
    )
    return LoadedEvents(table, tuple(reads))


def _file_events(context: ToolContext, loader: LogLoader, path: str, overrides: ParseOptions) -> LoadedEvents:
    resolved_paths, left_out = expand_checked(context, path)
    if not resolved_paths:
        raise FileError("The folder holds no file that can be read.")
    stored = stored_options(context.case)
    files = [replace(_source_file(context, each, stored), overrides=overrides) for each in resolved_paths]
    table = loader.events_of(files)
    secrets = {file.source for file in table.files if file.holds_secret and file.parts and file.ref != file.source}
    for resolved, each in zip(resolved_paths, files, strict=True):
        if each.id in secrets:
            permit_secret_inside(context, resolved)
    reads = [path.consumed(each.sha256, each.content.size) for path, each in zip(resolved_paths, files, strict=True)]
    unread = bool(unread_versions(context.case, resolved_paths))
    return LoadedEvents(table, tuple(reads), left_out, version_note(context.case, resolved_paths, reads), unread)


def _source_file(
    context: ToolContext, resolved: ResolvedPath, stored: dict[str, dict[str, ParseOptions]]
) -> SourceFile:
    attached = resolved.source and source_file(context.case, resolved.source, stored.get(resolved.source.id, {}))
    if attached and attached.preserved:
        return attached
    found = hashed_file(resolved.name, resolved.location, context.check_cancelled)
    if not attached:
        return found
    # A linked source may have grown since it was attached. Its refs then point to nothing that the case has recorded.
    return attached if found.sha256 == attached.sha256 else replace(found, options=attached.options)


def _load_log(context: ToolContext, loader: LogLoader, path: str, overrides: ParseOptions) -> LoadedEvents:
    loaded = load_events(context, loader, path, overrides)
    with context.extended_timeout():
        return replace(loaded, log=loader.log_tables(loaded.table))


def _names(sql: str) -> QueryNames:
    return names_in_query(well_formed(sql)) if 0 < len(sql) <= LONGEST_SQL else QueryNames()


def _paths(case: Case, path: str, names: QueryNames) -> dict[str, str]:
    """Return the path of each table that a query needs. The path of `events` is "", for the whole case.

    A source or an attached folder is named in quotes. If a query of `events` alone comes with a path that is not in
    the case, the path is what it means.
    """
    quoted = {name.lower(): name for name in names.quoted_tables if name.lower() not in ("log", "events")}
    paths = {name: name for name in quoted.values() if _is_attached(case, name)}
    tables = {"events" if name == "event_rows" else name for name in names.tables}
    if tables == {"events"}:
        return {"events": path if path and not _is_attached(case, path) else ""}
    return ({"log": path} if path else {}) | ({"events": ""} if "events" in tables else {}) | paths


def _is_attached(case: Case, name: str) -> bool:
    return bool(sources.by_name(case, name) or sources_below(case, name))


def _query_effects(arguments: Arguments, case: Case) -> list[Effect]:
    paths = _paths(case, arguments.get("path", ""), _names(arguments["sql"]))
    return list(dict.fromkeys(effect for path in paths.values() for effect in event_effects(case, path)))


@tool(
    "logs__query",
    "Query logs",
    _query_effects,
    keywords=f"sql table events group top most busiest commonest total per distinct {_KINDS}",
)
def query(
    context: ToolContext,
    sql: Annotated[str, about('Such as: SELECT count(*) FROM log. Join another source as "dns.log"')],
    path: Annotated[str, about("A log, or an evidence id")] = "",
    year: Year = 0,
    time_zone: str = "",
    date_order: Order = "",
    encoding: str = "",
) -> ToolOutcome:
    """Run one DuckDB SELECT on log (one file) or events (all files), to group, rank or join. Not for text search."""
    if len(sql) > LONGEST_SQL:
        raise ToolError(f"The query is longer than the limit of {LONGEST_SQL:,} characters.")
    overrides, loader, names = parse_options(year, time_zone, date_order, encoding), loader_for(context), _names(sql)
    paths = _paths(context.case, path, names)
    loaded = {
        name: (load_events if name == "events" else _load_log)(context, loader, each, overrides)
        for name, each in paths.items()
    }
    for name, each in loaded.items():
        if paths[name] and each.table.coverage.ambiguity and "timestamp" in names.columns:
            raise ToolError(each.table.coverage.ambiguity)
    logs = {name: each.log for name, each in loaded.items() if each.log}
    events = loaded["events"].table if "events" in loaded else None
    # Code reads the rows of a command's own query, and does not misread them.
    with_notes = context.call.asked_by is not Author.COMMAND
    behind = ResultFiles()

    def write(lines: bytes) -> None:
        context.write(lines)
        behind.add(lines)

    result = loader.select(events, logs, well_formed(sql), write, with_notes=with_notes)
    rows, notes = result.rows, "".join(f" {note.text}" for note in result.notes)
    origins = " Joined with ".join(f"{each.table.coverage.extent}." for each in loaded.values()) or "no table."
    caveats = "".join(dict.fromkeys(each.caveats for each in loaded.values()))
    if events and with_notes and not logs:
        found_nothing = any(note.kind in _NOTHING_FOUND for note in result.notes)
        caveats = loaded["events"].caveats_with(behind.notes(events.coverage, 0 if found_nothing else rows))
    unused = path and path not in paths.values() and len(loaded["events"].reads) > 1
    return ToolOutcome(
        f"{counted(rows, 'row')}, from {origins}{notes}{caveats}" + (_PATH_UNUSED if unused else ""),
        CallStatus.OK if rows else CallStatus.EMPTY,
        partial=any(each.partial for each in loaded.values()),
        counts=(rows, *(each.table.coverage.records for each in loaded.values())),
        reads=tuple(dict.fromkeys(read for each in loaded.values() for read in each.reads)),
        origin=next((each.origin for each in loaded.values() if each.origin), None),
        index_key=loader.index_key([each.table for each in loaded.values()]),
        notes=result.notes,
    )


@tool(
    "logs__describe",
    "Describe log",
    lambda arguments, case: event_effects(case, arguments.get("path", "")),
    keywords=f"fields format period covers {_KINDS}",
)
def describe(
    context: ToolContext,
    path: str = "",
    year: Year = 0,
    time_zone: str = "",
    date_order: Order = "",
    encoding: str = "",
) -> ToolOutcome:
    """Give the format, time span and columns of a log, or of events. Use it before logs__query. Not for its records."""
    loader, overrides = loader_for(context), parse_options(year, time_zone, date_order, encoding)
    loaded = (_load_log if path else load_events)(context, loader, path, overrides)
    context.write(msgspec.json.Encoder().encode_lines(_description(loaded)))
    records = loaded.table.coverage.records
    return ToolOutcome(
        loaded.description,
        CallStatus.OK if records else CallStatus.EMPTY,
        partial=loaded.partial,
        counts=(records,),
        reads=loaded.reads,
        origin=loaded.origin,
        index_key=loader.index_key([loaded.table]),
    )


def _description(loaded: LoadedEvents) -> Iterator[dict[str, Any]]:
    tables = loaded.log.tables if loaded.log else (events_info(loaded.table.coverage),)
    for table in tables:
        counts = {"records": table.records, "unparsed": table.unparsed, "first": table.first, "last": table.last}
        yield {"table": table.name, "format": table.title, **counts}
    for note in loaded.notes:
        yield {"note": note.text} | ({"assumed": note.assumed} if note.assumed else {})
    yield from ({"skipped": entry} for entry in loaded.left_out)
    for table in tables:
        of = {"of": table.name} if len(tables) > 1 else {}
        for column in table.columns:
            yield {"column": column.name, **of} | {k: v for k, v in asdict(column).items() if v and k != "name"}
    if not loaded.log:
        yield from action_counts(loaded.table.coverage)
    files = zip(loaded.table.files, loaded.table.coverage.files, strict=True)
    for file, covered in files if len(loaded.table.files) > 1 or not loaded.log else ():
        read = {"of": next(iter(file.field_names), "") if loaded.log else "events", "records": covered.records}
        read |= {"format": covered.formats[0].format} if covered.formats else {}
        yield {"file": file.name} | ({"skipped": file.skipped.text} if file.skipped else read)


def parse_options(year: int, time_zone: str, date_order: str, encoding: str) -> ParseOptions:
    """Return a call's options. Raises `ToolError` if the zone or the encoding is not known."""
    try:
        ZoneInfo(time_zone or "UTC")
    except (KeyError, ValueError, OSError):
        raise ToolError(f"{time_zone} is not a time zone, such as UTC or Europe/Berlin.") from None
    return ParseOptions(year, time_zone, date_order, encoding and encoding_named(encoding))


INTEGRATION = Integration[Case](name="logs", title="Logs", system="local files", tools=(query, describe))
