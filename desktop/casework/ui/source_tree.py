"""The sidebar's tree of sources: folders, archives and files, with what each was read as and any problem."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from casework.records.browsing import EventFilter
from casework.records.cases import Source
from casework.records.coverage import Coverage, FileCoverage
from casework.records.formatting import byte_size, counted
from casework.ui.indexing import BackgroundIndexer
from casework.ui.session import WindowSession
from casework.ui.sidebar_rows import SidebarRow
from casework.ui.widgets.controls import Handler

_LINES_IN_A_TIP = 12
# Each folder shows this many entries, and as many more each time that the analyst asks.
_ENTRIES_AT_ONCE = 40
_INDENT, _DEEPEST_INDENT = 10, 5


class SourcePath(Struct, frozen=True):
    """The key of a row of the tree. `id` is its full name: a source, a folder or a path inside an archive."""

    id: str
    # Whether it is a source or a folder of sources, and not inside an archive.
    is_attached: bool
    # Its path in the tree, if that differs, as it does for a collected host's files.
    shown_as: str = ""


class _Leaf(Struct, frozen=True):
    # Its path in the tree.
    name: str
    source: Source
    # None until the source is indexed.
    file: FileCoverage | None


class SourceTree:
    """Gives the rows for the open case's sources, and remembers which folders are open. It calls `changed` for that."""

    def __init__(self, session: WindowSession, changed: Handler) -> None:
        self._session, self._changed = session, changed
        # How many entries each open folder shows. The top level is "".
        self._open: dict[str, int] = {}

    def rows(self, sources: Sequence[Source]) -> Iterator[SidebarRow]:
        indexer = self._session.indexer
        yield from _indexing_rows(indexer)
        leaves = [_Leaf(file.shown_name, each, file) for each in sources for file in indexer.files.get(each.id, ())]
        leaves += [_Leaf(each.name, each, None) for each in sources if each.id not in indexer.files]
        yield from self._entries("", leaves, 0)
        if unread := sum(1 for leaf in leaves if leaf.file and leaf.file.is_unread):
            text = f"{counted(unread, 'file was', 'files were')} not read"
            why = partial(self._session.incident_wanted.emit, "")
            yield SidebarRow(text, "action", aside="See why", tone="warn", activate=why)

    def set_open(self, path: str, is_open: bool) -> None:
        if is_open:
            self._open.setdefault(path, _ENTRIES_AT_ONCE)
        else:
            self._open.pop(path, None)
        self._changed()

    def _entries(self, folder: str, leaves: Sequence[_Leaf], depth: int) -> Iterator[SidebarRow]:
        start, below = len(folder) + 1 if folder else 0, dict[str, list[_Leaf]]()
        for leaf in leaves:
            end = leaf.name.find("/", start)
            below.setdefault(leaf.name if end < 0 else leaf.name[:end], []).append(leaf)
        # An archive often holds only one folder, which need not be opened too.
        if depth and len(below) == 1 and (only := next(iter(below))) != leaves[0].name:
            yield from self._entries(only, leaves, depth)
            return
        shown, indent = self._open.get(folder, _ENTRIES_AT_ONCE), _INDENT * min(depth, _DEEPEST_INDENT)
        paths = sorted(below, key=str.casefold)
        for number, path in enumerate(paths[:shown]):
            beside = (each for each in paths[max(number - 1, 0) : number + 2] if each != path)
            shared = max((len(posixpath.commonprefix([path, each])) - start for each in beside), default=0)
            yield self._row(path, path[start:], below[path], indent, shared)
            if path in self._open and any(leaf.name != path for leaf in below[path]):
                yield from self._entries(path, [leaf for leaf in below[path] if leaf.name != path], depth + 1)
        if len(below) > shown:
            more = partial(self._show_more, folder, shown)
            yield SidebarRow(
                f"{len(below) - shown:,} more", "action", SourcePath(f"{folder}/", False), indent=indent, activate=more
            )

    def _show_more(self, folder: str, shown: int) -> None:
        self._open[folder] = 2 * shown
        self._changed()

    def _row(self, shown: str, text: str, leaves: Sequence[_Leaf], indent: int, shared: int) -> SidebarRow:
        source, is_folder = leaves[0].source, any(leaf.name != shown for leaf in leaves)
        path = _full_name(shown, leaves)
        coverage = Coverage(tuple(leaf.file for leaf in leaves if leaf.file))
        has_problem = coverage.partial or any(file.is_unread for file in coverage.files)
        aside, tone = f"{coverage.records:,}" if coverage.files else "", "warn" if has_problem else "muted"
        if path == source.name and not source.preserved:
            aside, tone = "not preserved", "warn"
        elif path == source.name and not coverage.files:
            aside = byte_size(source.size)
        if is_folder:
            detail = _host_of(shown, coverage, is_top=not indent)
        else:
            detail = _read_as(coverage) if coverage.files and (has_problem or not indent) else ""
        return SidebarRow(
            text,
            "source",
            SourcePath(path, len(path) <= len(source.name), "" if shown == path else shown),
            aside,
            tone,
            indent=indent,
            tip="\n".join([source.path if path == source.name else path, *_tip_lines(coverage)]),
            activate=partial(
                self._activate,
                path,
                source if path == source.name else None,
                shown if is_folder else "",
                coverage.records,
            ),
            detail=detail,
            detail_tone="muted" if is_folder else tone,
            is_open=shown in self._open if is_folder else None,
            differs_at=shared,
        )

    def _activate(self, path: str, source: Source | None, folder: str, records: int) -> None:
        if source:
            self._session.evidence_wanted.emit(source.id, None, None)
        if folder:
            self.set_open(folder, folder not in self._open)
        elif records:
            self._session.events_wanted.emit(EventFilter(sources=(path,)), "")
        elif not source:
            self._session.incident_wanted.emit("")


def _indexing_rows(indexer: BackgroundIndexer) -> Iterator[SidebarRow]:
    """Yield the row that stops or resumes the reading, unless it is finished."""
    if progress := indexer.progress:
        share = f"{progress.fraction:.0%}  " if progress.fraction else ""
        yield SidebarRow("Reading", "action", None, f"{share}Stop", "accent", tip=progress.text, activate=indexer.stop)
    elif indexer.halted:
        yield SidebarRow("Not all read", "action", None, "Resume", "warn", tip=indexer.halted, activate=indexer.resume)


def _full_name(shown: str, leaves: Sequence[_Leaf]) -> str:
    """Return the name, as the case has it, of the file or folder that the tree shows at a path."""
    names = [
        (each.file.name if each.file else each.name).rsplit("/", each.name.count("/", len(shown)))[0] for each in leaves
    ]
    shared = posixpath.commonprefix([f"{name}/" for name in names])
    return shared.rpartition("/")[0] or names[0].partition("/")[0]


def _host_of(shown: str, coverage: Coverage, *, is_top: bool) -> str:
    """Return the line that names the host of a collection's own folder, or of an attached one that holds just that."""
    places = {(file.collected.root, file.collected.host) for file in coverage.files if file.collected}
    root, host = places.pop() if len(places) == 1 else ("", "")
    return f"Host {host}" if host and (is_top or root == shown) else ""


def _read_as(coverage: Coverage) -> str:
    if skipped := coverage.files[0].skipped:
        return f"Not read: {skipped.text}"
    return ", ".join([*(each.title for each in coverage.files[0].formats), *(["partial"] if coverage.partial else [])])


def _tip_lines(coverage: Coverage) -> list[str]:
    lines = [f"{file.shown_name} is {file.skipped.text.removesuffix('.')}." for file in coverage.files if file.skipped]
    if read := tuple(file for file in coverage.files if not file.skipped):
        lines = [f"{coverage.extent}.", *lines, *(note.text for note in replace(coverage, files=read).caveats)]
    more = len(lines) - _LINES_IN_A_TIP
    return [*lines[:_LINES_IN_A_TIP], *([f"And {more:,} more."] if more > 0 else [])]
