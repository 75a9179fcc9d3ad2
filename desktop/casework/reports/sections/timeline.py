"""Write the key timeline: the starred events, and those that the analyst added to case memory."""

from collections.abc import Iterator

from casework.records.calls import Author
from casework.records.formatting import counted
from casework.records.memory import TimelineEvent
from casework.reports import phrases
from casework.reports.document import BREAK, Block, ReportTable, Spans, TextSpan, sentence
from casework.reports.material import CaseMaterial, StarredRecord
from casework.reports.phrases import inert
from casework.reports.sections.contents import MOST_ROWS, ReportContents, clock

_LONGEST = 1000


def section(contents: ReportContents) -> Iterator[Block]:
    material = contents.material
    entries: list[tuple[str | None, StarredRecord | TimelineEvent]] = [(x.time, x) for x in material.starred]
    entries += [(each.at, each) for each in contents.case.events if is_key_event(each, material)]
    entries.sort(key=lambda each: (each[0] is None, (each[0] or "").removesuffix("Z")))
    if entries:
        rows = [[[TextSpan(clock(time))], *_cells(contents, each)] for time, each in entries[:MOST_ROWS]]
        yield ReportTable([("Time (UTC)", 22), ("Event", 62), ("Record", 16)], rows, "The key events")
    yield from contents.limit_warning(entries, MOST_ROWS, "events", "The timeline export")
    if material.lost_stars:
        yield sentence(f"{counted(material.lost_stars, 'starred record')} can no longer be found.", "warn")


def is_key_event(event: TimelineEvent, material: CaseMaterial) -> bool:
    """Return whether an event of case memory is in the key timeline.

    While nothing is starred, the model's events are too. Triage's are told as incidents, if the case has any triage.
    """
    if event.author is Author.ANALYST or event.id in material.starred_events:
        return True
    has_stars = material.starred or material.starred_events
    return not has_stars and not (event.author is Author.COMMAND and material.triage)


def _cells(contents: ReportContents, entry: StarredRecord | TimelineEvent) -> list[Spans]:
    if isinstance(entry, StarredRecord):
        host = [TextSpan(f"{inert(entry.host, 80)}: ", "strong")] if entry.host else []
        return [[*host, TextSpan(inert(entry.summary, _LONGEST))], [contents.exhibits.record(entry.ref)]]
    told = [TextSpan(inert(entry.text, _LONGEST))]
    told += [TextSpan(f" (zone assumed: {inert(entry.assumed_zone)})", "muted")] if entry.assumed_zone else []
    told += [TextSpan(" (written by the model)", "muted")] if entry.author is Author.MODEL else []
    told += [BREAK, TextSpan(inert(phrases.affected(entry)), "warn")] if entry.affected else []
    return [told, contents.exhibits.cite_for(entry)]
