"""The tool that reads records by their refs, which is also how the analyst cites a selection."""

from collections.abc import Generator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import msgspec

from casework.integrations import pivots
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.logs import event_effects, load_events, loader_for
from casework.integrations.measure import measure, values
from casework.integrations.overview import overview
from casework.logs.events import COLUMNS
from casework.logs.identities import ANY_OF, TEXT_HASH
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.errors import ToolError
from casework.records.formatting import counted, shortened
from casework.records.interfaces import Integration
from casework.records.logs import ParseOptions, RecordRef, quoted, source_of
from casework.records.marks import MOST_CITED
from casework.store.case import Case

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

_SHOWN = [name for name in COLUMNS if name not in ("fields", "raw")]
_MAIL_BODY = "For a mail's body, give its ref to mail__read."


@tool(
    "events__records",
    "Read records",
    lambda _, case: event_effects(case, ""),
    keywords="ref original raw cited selected",
)
def records(context: ToolContext, refs: Annotated[tuple[str, ...], about("Such as S3:1042")]) -> ToolOutcome:
    """Read whole records of events by their refs, in the order given, with their original text."""
    wanted = list(dict.fromkeys(str(RecordRef.parse(ref)) for ref in refs))
    if not 0 < len(wanted) <= MOST_CITED:
        raise ToolError(f"Give from 1 to {MOST_CITED:,} refs. Use logs__query for more.")
    loader = loader_for(context)
    loaded = load_events(context, loader, "", ParseOptions())
    hashes = {each: context.case.sources.find(each) for each in map(source_of, wanted)}
    job = partial(_lines, wanted, {each: source.sha256 for each, source in hashes.items() if source})
    found = loader.run_on_events(loaded.table, job, context.write)
    read = [source for each in dict.fromkeys(map(source_of, found)) if (source := hashes[each])]
    files, of_read = {ref.rpartition(":")[0] for ref in found}, {source.sha256 for source in read}
    notes = dict.fromkeys(note.text for file in loaded.table.files if file.ref in files for note in file.notes)
    sentences = [f"{counted(len(found), 'record')}, from {counted(len(read), 'source')}.", *notes]
    sentences += [_MAIL_BODY] * ("mail" in found.values())
    if missing := [ref for ref in wanted if ref not in found]:
        sentences.append(f"The events have no {shortened(', '.join(missing), 200)}.")
    return ToolOutcome(
        " ".join(sentences),
        CallStatus.OK if found else CallStatus.EMPTY,
        partial=bool(missing),
        counts=(len(found),),
        reads=tuple(each for each in loaded.reads if each.sha256 in of_read),
        index_key=loader.index_key([loaded.table]),
    )


def _lines(
    refs: Sequence[str], hashes: Mapping[str, str], connection: "Connection"
) -> Generator[bytes, None, dict[str, str]]:
    """Yield one line of JSON for each record, in the order of `refs`, and return the format of each by its ref."""
    query = f"""
        SELECT {", ".join(map(quoted, _SHOWN))}, raw, {TEXT_HASH} FROM event_rows
        WHERE ref IN {ANY_OF} ORDER BY instr(?, ' ' || ref || ' ')"""
    result, found = connection.execute(query, [" ".join(refs), f" {' '.join(refs)} "]), dict[str, str]()
    while batch := result.fetchmany(100):
        lines = []
        for row in batch:
            line = dict(zip([*_SHOWN, "original", "sha256"], row, strict=True))
            line["timestamp"] = line["timestamp"] and f"{line['timestamp'].isoformat()}Z"
            line["source_sha256"], found[line["ref"]] = hashes[source_of(line["ref"])], line["format"]
            lines.append({name: value for name, value in line.items() if value is not None})
        yield msgspec.json.Encoder().encode_lines(lines)
    return found


INTEGRATION = Integration[Case](
    name="events",
    title="Events",
    system="local files",
    tools=(overview, measure, records, pivots.around, pivots.process, pivots.profile, pivots.decode, values),
)
