"""The tool that searches all of a case's events for a list of indicators."""

import hashlib
from collections import Counter
from collections.abc import Generator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import msgspec

from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.files.paths import locate
from casework.integrations.logs import event_effects, evidence_named, load_events, loader_for
from casework.records.calls import CallStatus, Effect, EffectKind, FileRead, ToolOutcome
from casework.records.errors import FileError, ToolError
from casework.records.formatting import byte_size, counted, well_formed
from casework.records.interfaces import Arguments
from casework.records.logs import ParseOptions
from casework.records.memory import Entity, EntityVerdict
from casework.records.sweeps import SweepLine
from casework.store import sources
from casework.store.case import Case
from casework.system.files import open_ordinary
from casework.system.text import decode

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

LARGEST_LIST = 20 * 10**6


def _effects(arguments: Arguments, case: Case) -> list[Effect]:
    effects = event_effects(case, "")
    if path := arguments.get("path"):
        call = evidence_named(case, path)
        effects += [Effect(EffectKind.READ_CASE, call.id)] if call else locate(case, path).effects()
    return list(dict.fromkeys(effects))


@tool("detect__sweep", "Sweep for indicators", _effects, keywords="ioc iocs list watchlist blocklist stix retrohunt")
def sweep(
    context: ToolContext,
    indicators: Annotated[str, about("IPs, ranges, domains, URLs, hashes or names, one a line")] = "",
    path: Annotated[str, about("In place of indicators: a file or an evidence id that lists them")] = "",
) -> ToolOutcome:
    """Search all events for a list of indicators. With no list, for the case's suspicious and malicious entities."""
    if indicators and path:
        raise ToolError("Give either indicators or path, not both.")
    text, read = _listed_in(context.case, path) if path else (well_formed(indicators) or _own(context.case), None)
    if len(text) > LARGEST_LIST:
        raise ToolError(f"The list is over the limit of {byte_size(LARGEST_LIST)}.")
    every = sources.current(context.case)
    own_file = locate(context.case, path).source if read else None
    others = {each.name for each in every if not (read and (each.sha256 == read.sha256 or each == own_file))}
    if every and not others:
        raise FileError("The list is the case's only source. Attach the logs that are to be searched.")
    loader, leaves_out = loader_for(context), len(others) < len(every)
    loaded = load_events(context, loader, "", ParseOptions(), others if leaves_out else ())
    coverage = loaded.table.coverage
    if not coverage.records:
        raise FileError(f"No source has a record to search. It read {loaded.description}")

    def show(done: int) -> None:
        context.progress("Searching the events", min(1, done / coverage.records))

    searched = coverage.extent + (", which are not all that the sources hold" if loaded.partial else "")
    with context.extended_timeout():
        lines = loader.run_on_events(loaded.table, partial(_search, text, searched), show, reads_all=True)
    context.write(msgspec.json.Encoder().encode_lines([*lines, SweepLine(searched=loaded.description)]))
    states = Counter(line.seen for line in lines)
    seen, total, unread = states[True], states[True] + states[False], sum(bool(each.not_understood) for each in lines)
    sentences = [
        f"{seen:,} of {counted(total, 'indicator')} seen, in {loaded.description}",
        "The list's own file was not searched." if leaves_out else "",
        f"Not understood, and so not searched for: {counted(unread, 'entry', 'entries')}." if unread else "",
        "One that was not seen may be in what was not logged." if seen < total else "",
    ]
    return ToolOutcome(
        " ".join(filter(None, sentences)),
        CallStatus.OK if seen else CallStatus.EMPTY,
        partial=loaded.partial,
        counts=(seen, total, total - seen, coverage.records, unread),
        reads=(*loaded.reads, *filter(None, [read])),
        index_key=loader.index_key([loaded.table]),
    )


def _listed_in(case: Case, path: str) -> tuple[str, FileRead | None]:
    """Return the text of a file or of earlier evidence, with the record of having read the file."""
    too_large = FileError(f"The list is over the limit of {byte_size(LARGEST_LIST)}.")
    if call := evidence_named(case, path):
        if (blob := case.output(call)).size > LARGEST_LIST:
            raise too_large
        return decode(b"".join(blob.checked(call.sha256, call.id))), None
    (resolved := locate(case, path)).require(case)
    with open_ordinary(resolved.location) as stream:
        if len(data := stream.read(LARGEST_LIST + 1)) > LARGEST_LIST:
            raise too_large
    return decode(data), resolved.consumed(hashlib.sha256(data).hexdigest(), len(data))


def _own(case: Case) -> str:
    """Return the case's suspicious and malicious entities as a list. Raises `ToolError` if there are none."""
    verdicts = [EntityVerdict.SUSPICIOUS, EntityVerdict.MALICIOUS]
    if not (entities := case.memory.of(Entity).where("NOT removed AND verdict IN (?, ?)", verdicts)):
        raise ToolError("No entity of this case is marked suspicious or malicious. Give indicators, or a file of them.")
    return msgspec.json.encode([each.value for each in entities]).decode()


def _search(text: str, searched: str, connection: "Connection") -> Generator[int, None, list[SweepLine]]:
    from casework.detection.sweep.search import sweep_events

    return sweep_events(text, searched, connection)
