"""The tools that describe and query logs."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.files.paths import (
    ResolvedPath,
    expand_checked,
    permit_secret_inside,
    reads_all,
    sources_below,
)
from casework.integrations.files.versions import unread_versions, version_note
from casework.logs.index.sources import SourceFile, hashed_file, preserved_file
from casework.logs.index.store import SourceIndex
from casework.logs.loader import LogLoader, names_in_query
from casework.logs.report import LoadReport
from casework.records.calls import CallStatus, Effect, FileRead, ToolOutcome
from casework.records.errors import FileError, ToolError
from casework.records.formatting import counted, well_formed
from casework.records.interfaces import Arguments, Integration
from casework.records.logs import ParseOptions
from casework.store import sources
from casework.store.case import Case
from casework.system.text import encoding_named

LONGEST_SQL = 50_000
Year = Annotated[int, msgspec.Meta(ge=1970, le=2999)]
Order = Literal["", "day", "month"]

_KINDS = ".evtx .csv .tsv .jsonl .ndjson .xlsx .pcap .pcapng .gz .zip"


class _LoadedLog(Struct, frozen=True):
    index: SourceIndex
    report: LoadReport
    reads: tuple[FileRead, ...]
    # The entries of a folder that could not be opened.
    left_out: list[str]
    changed: str
    has_unread_versions: bool

    @property
    def partial(self) -> bool:
        return self.report.partial or bool(self.left_out) or self.has_unread_versions

    @property
    def caveats(self) -> str:
        missed = f" {counted(len(self.left_out), 'entry', 'entries')} of the folder could not be opened."
        return (
            "".join(f" {each.text}" for each in self.report.caveats) + (missed if self.left_out else "") + self.changed
        )


def _load(context: ToolContext, path: str, options: ParseOptions) -> _LoadedLog:
    resolved_paths, left_out = expand_checked(context, path)
    if not resolved_paths:
        raise FileError("The folder holds no file that can be read.")
    with context.extended_timeout():
        files = [_source_file(context, resolved) for resolved in resolved_paths]
        index, report = LogLoader(context.case.folder, context).load(files, options)
    with_secrets = {file.secret_in for file in report.files}
    for resolved, each in zip(resolved_paths, files, strict=True):
        if each.name in with_secrets:
            permit_secret_inside(context, resolved)
    reads = [resolved.consumed(each.sha256, each.size) for resolved, each in zip(resolved_paths, files, strict=True)]
    # Triage reads each earlier version in a call of its own.
    unread = not context.call.is_by_triage and bool(unread_versions(context.case, resolved_paths))
    changed = version_note(context.case, resolved_paths, reads)
    return _LoadedLog(index, report, tuple(reads), left_out, changed, unread)


def _source_file(context: ToolContext, resolved: ResolvedPath) -> SourceFile:
    if resolved.source and resolved.source.preserved:
        return preserved_file(resolved.source, resolved.location)
    return hashed_file(resolved.name, resolved.location, context.check_cancelled)


def _joined_sources(case: Case, sql: str) -> list[str]:
    """Return the case's sources and attached folders that a query names, in quotes, as tables."""
    names = names_in_query(well_formed(sql)).quoted_tables if 0 < len(sql) <= LONGEST_SQL else ()
    by_key = {name.lower(): name for name in names if name.lower() != "log"}
    return [name for name in by_key.values() if sources.by_name(case, name) or sources_below(case, name)]


def _reads(arguments: Arguments, case: Case) -> list[Effect]:
    paths = [arguments["path"], *_joined_sources(case, arguments.get("sql", ""))]
    return reads_all(case, paths)


@tool(
    "logs__query",
    "Query logs",
    _reads,
    keywords=f"sql table group top most busiest commonest total per distinct {_KINDS}",
)
def query(
    context: ToolContext,
    path: str,
    sql: Annotated[str, about('Such as: SELECT count(*) FROM log. Join another source as "dns.log"')],
    year: Year = 0,
    time_zone: str = "",
    date_order: Order = "",
    encoding: str = "utf-8",
) -> ToolOutcome:
    """Run one DuckDB SELECT on a log, as the table log. Use it to group, rank or join. Not for plain text search."""
    if len(sql) > LONGEST_SQL:
        raise ToolError(f"The query is longer than the limit of {LONGEST_SQL:,} characters.")
    options = _parse_options(context, year, time_zone, date_order, encoding)
    paths = {"log": path} | {name: name for name in _joined_sources(context.case, sql)}
    loaded = {name: _load(context, each, options) for name, each in paths.items()}
    for each in loaded.values():
        if each.report.ambiguity and "timestamp" in names_in_query(well_formed(sql)).columns:
            raise ToolError(each.report.ambiguity)
    indexes = {name: each.index for name, each in loaded.items()}
    rows = LogLoader(context.case.folder, context).select(indexes, well_formed(sql), context.write)
    origins = " Joined with ".join(f"{each.report.extent}.{each.caveats}" for each in loaded.values())
    return ToolOutcome(
        f"{counted(rows, 'row')}, from {origins}",
        CallStatus.OK if rows else CallStatus.EMPTY,
        partial=any(each.partial for each in loaded.values()),
        counts=(rows, *(each.report.records for each in loaded.values())),
        reads=tuple(dict.fromkeys(read for each in loaded.values() for read in each.reads)),
    )


@tool("logs__describe", "Describe log", _reads, keywords=f"fields format period covers {_KINDS}")
def describe(
    context: ToolContext,
    path: str,
    year: Year = 0,
    time_zone: str = "",
    date_order: Order = "",
    encoding: str = "utf-8",
) -> ToolOutcome:
    """Give a log's format, time span and columns. Use it before logs__query. Not for its records."""
    loaded = _load(context, path, _parse_options(context, year, time_zone, date_order, encoding))
    context.write(msgspec.json.Encoder().encode_lines(_description(loaded)))
    report = loaded.report
    return ToolOutcome(
        f"{report.extent}.{loaded.caveats}",
        CallStatus.OK if report.records else CallStatus.EMPTY,
        partial=loaded.partial,
        counts=(report.records,),
        reads=loaded.reads,
    )


def _description(loaded: _LoadedLog) -> Iterator[dict[str, Any]]:
    report = loaded.report
    for table in report.tables:
        counts = {"records": table.records, "unparsed": table.unparsed, "first": table.first, "last": table.last}
        yield {"table": table.name, "format": table.title, **counts}
    for note in report.caveats:
        yield {"note": note.text} | ({"assumed": note.assumed} if note.assumed else {})
    yield from ({"skipped": entry} for entry in loaded.left_out)
    for table in report.tables:
        of = {"of": table.name} if len(report.tables) > 1 else {}
        for column in table.columns:
            yield {"column": column.name, **of} | {k: v for k, v in asdict(column).items() if v and k != "name"}
    for file in report.files if len(report.files) > 1 else ():
        yield {"file": file.name} | ({"skipped": file.skipped.text} if file.skipped else {"of": file.table})


def _parse_options(context: ToolContext, year: int, time_zone: str, date_order: str, encoding: str) -> ParseOptions:
    zone = time_zone or context.settings().analyst.time_zone or "UTC"
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise ToolError(f"{zone} is not a time zone, such as UTC or Europe/Berlin.") from None
    return ParseOptions(year, zone, date_order, encoding_named(encoding))


INTEGRATION = Integration[Case](name="logs", title="Logs", system="local files", tools=(query, describe))
