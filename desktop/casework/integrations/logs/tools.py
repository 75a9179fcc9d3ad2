"""The two tools."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import asdict

from casework.integrations.definition import Context, about, tool
from casework.integrations.files.places import reads_all, sources_below
from casework.integrations.logs import tables
from casework.integrations.logs.report import Assumptions
from casework.records.calls import Effect, Outcome, Status
from casework.records.errors import ToolError
from casework.records.ports import Arguments
from casework.records.wording import counted, well_formed
from casework.store import sources
from casework.store.case import Case
from casework.system.text import encoding_named

LONGEST_SQL = 50_000
Year = Annotated[int, msgspec.Meta(ge=1970, le=2999)]
Order = Literal["", "day", "month"]

_NAMED_TABLE = re.compile(
    r"""(?:\b(?:from|join)|,)\s*"((?:[^"]|"")+)"|\b(?:from|join)\s*'((?:[^']|'')+)'""", re.IGNORECASE
)
_KINDS = ".evtx .csv .tsv .jsonl .ndjson .xlsx .pcap .pcapng .gz .zip"


def _joined(case: Case, sql: str) -> list[str]:
    """The case's sources and attached folders that a query names as tables."""
    names = (
        each[1].replace('""', '"') if each[1] else each[2].replace("''", "'") for each in _NAMED_TABLE.finditer(sql)
    )
    by_key = {name.lower(): name for name in map(well_formed, names) if name.lower() != "log"}
    return [name for name in by_key.values() if sources.by_name(case, name) or sources_below(case, name)]


def _reads(arguments: Arguments, case: Case) -> list[Effect]:
    paths = [arguments["path"], *_joined(case, arguments.get("sql", "")[:LONGEST_SQL])]
    return reads_all(case, paths)


@tool(
    "logs__query",
    "Query logs",
    _reads,
    keywords=f"sql table group top most busiest commonest total per distinct {_KINDS}",
)
def query(
    context: Context,
    path: str,
    sql: Annotated[str, about('Such as: SELECT count(*) FROM log. Join another source as "dns.log"')],
    year: Year = 0,
    time_zone: str = "",
    date_order: Order = "",
    encoding: str = "utf-8",
) -> Outcome:
    """Run one DuckDB SELECT on a log, as the table log. Use it to group, rank or join. Not for plain text search."""
    if len(sql) > LONGEST_SQL:
        raise ToolError(f"The query is longer than the limit of {LONGEST_SQL:,} characters.")
    assumed = _assumptions(context, year, time_zone, date_order, encoding)
    paths = {"log": path} | {name: name for name in _joined(context.case, sql)}
    loaded = {name: tables.load(context, each, assumed) for name, each in paths.items()}
    for each in loaded.values():
        if each.report.ambiguity and re.search(r"\btimestamp\b", sql, re.IGNORECASE):
            raise ToolError(each.report.ambiguity)
    rows = tables.select(context, loaded, well_formed(sql))
    origins = " Joined with ".join(f"{each.report.extent}.{each.caveats}" for each in loaded.values())
    return Outcome(
        f"{counted(rows, 'row')}, from {origins}",
        Status.OK if rows else Status.EMPTY,
        partial=any(each.partial for each in loaded.values()),
        counts=(rows, *(each.report.records for each in loaded.values())),
        reads=tuple(dict.fromkeys(read for each in loaded.values() for read in each.reads)),
    )


@tool("logs__describe", "Describe log", _reads, keywords=f"fields format period covers {_KINDS}")
def describe(
    context: Context,
    path: str,
    year: Year = 0,
    time_zone: str = "",
    date_order: Order = "",
    encoding: str = "utf-8",
) -> Outcome:
    """Give a log's format, time span and columns. Use it before logs__query. Not for its records."""
    loaded = tables.load(context, path, _assumptions(context, year, time_zone, date_order, encoding))
    context.write(msgspec.json.Encoder().encode_lines(_description(loaded)))
    report = loaded.report
    return Outcome(
        f"{report.extent}.{loaded.caveats}",
        Status.OK if report.records else Status.EMPTY,
        partial=loaded.partial,
        counts=(report.records,),
        reads=loaded.reads,
    )


def _description(loaded: tables.Loaded) -> Iterator[dict[str, Any]]:
    report = loaded.report
    for table in report.tables:
        counts = {"records": table.records, "unparsed": table.unparsed, "first": table.first, "last": table.last}
        yield {"table": table.name, "format": table.title, **counts}
    yield from ({"note": note} for note in report.caveats)
    yield from ({"skipped": entry} for entry in loaded.left_out)
    for table in report.tables:
        of = {"of": table.name} if len(report.tables) > 1 else {}
        for column in table.columns:
            yield {"column": column.name, **of} | {k: v for k, v in asdict(column).items() if v and k != "name"}
    for file in report.files if len(report.files) > 1 else ():
        yield {"file": file.name} | ({"skipped": file.skipped} if file.skipped else {"of": file.table})


def _assumptions(context: Context, year: int, time_zone: str, date_order: str, encoding: str) -> Assumptions:
    zone = time_zone or context.settings().analyst.time_zone or "UTC"
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise ToolError(f"{zone} is not a time zone, such as UTC or Europe/Berlin.") from None
    return Assumptions(year, zone, date_order, encoding_named(encoding))
