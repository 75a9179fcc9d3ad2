"""The sidebar's rows for sources: what each was read as, and how far the reading has come."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from casework.records.cases import Source
from casework.records.coverage import Coverage, FileCoverage
from casework.records.formatting import byte_size, counted
from casework.ui.indexing import BackgroundIndexer
from casework.ui.sidebar_rows import SidebarRow
from casework.ui.widgets.controls import Handler

_LINES_IN_A_TIP = 12


def indexing_rows(indexer: BackgroundIndexer) -> Iterator[SidebarRow]:
    """Yield the row that stops or resumes the reading, unless it is finished."""
    if progress := indexer.progress:
        share = f"{progress.fraction:.0%}  " if progress.fraction else ""
        yield SidebarRow("Reading", "action", None, f"{share}Stop", "accent", tip=progress.text, activate=indexer.stop)
    elif indexer.halted:
        yield SidebarRow("Not all read", "action", None, "Resume", "warn", tip=indexer.halted, activate=indexer.resume)


def source_row(source: Source, files: Sequence[FileCoverage], show: Handler) -> SidebarRow:
    """Return a source's row. `files` is empty until the source is indexed."""
    extent = "" if files else counted(source.lines, "line") if source.lines < 10**7 else byte_size(source.size)
    aside, tone = (extent, "muted") if source.preserved else ("not preserved", "warn")
    coverage = Coverage(tuple(files))
    return SidebarRow(
        source.name,
        "source",
        source,
        aside,
        tone,
        tip="\n".join([source.path, *_tip_lines(coverage)]),
        activate=show,
        detail=_read_as(coverage) if files else "",
        detail_tone="warn" if coverage.partial else "muted",
    )


def _read_as(coverage: Coverage) -> str:
    skipped = [file.skipped for file in coverage.files if file.skipped]
    if len(skipped) == len(coverage.files) == 1:
        return f"Not read: {skipped[0].text}"
    titles = list(dict.fromkeys(each.title for file in coverage.files for each in file.formats))
    parts = [
        counted(coverage.records, "record"),
        f"{len(skipped):,} unread" if skipped else "partial" if coverage.partial else "",
        counted(len(titles), "format") if len(titles) > 1 else "".join(titles),
    ]
    return ", ".join(filter(None, parts))


def _tip_lines(coverage: Coverage) -> list[str]:
    lines = [f"{file.name} is {file.skipped.text.removesuffix('.')}." for file in coverage.files if file.skipped]
    if read := tuple(file for file in coverage.files if not file.skipped):
        lines = [f"{coverage.extent}.", *lines, *(note.text for note in replace(coverage, files=read).caveats)]
    more = len(lines) - _LINES_IN_A_TIP
    return [*lines[:_LINES_IN_A_TIP], *([f"And {more:,} more."] if more > 0 else [])]
