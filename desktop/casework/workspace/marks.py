"""What the analyst adds to a case's events: marks, saved views and citations. Every change is in the ledger."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from casework.analysis.citations import Citation, brackets
from casework.logs.identities import current_marks, identify
from casework.logs.index.event_table import EventTable
from casework.logs.loader import LogLoader
from casework.records.browsing import EventFilter, EventView
from casework.records.calls import Call, CallStatus
from casework.records.errors import NotFoundError, ToolError, UsageError
from casework.records.formatting import now, shortened
from casework.records.logs import RecordRef
from casework.records.marks import MOST_CITED, MOST_MARKED, MarkKind, RecordIdentity, RecordMarks, SavedView, ViewExport
from casework.records.memory import Entity, Finding, MemoryEntry, MemoryItem, OpenQuestion, TimelineEvent, Todo
from casework.store import record_marks, saved_views
from casework.store.table_specs import EVENTS
from casework.system.files import path_text, resolved
from casework.system.threads import in_thread
from casework.workspace import exports
from casework.workspace.cited_records import CitationTracer, CitedRecords, merged
from casework.workspace.logs import CaseLogs, IndexInputs
from casework.workspace.memory import CaseMemory, citations
from casework.workspace.open_case import Frontend, OpenCase
from casework.workspace.workspace import Workspace

T = TypeVar("T")

_CITING_KINDS = (Finding, TimelineEvent, OpenQuestion, Todo, Entity)


class CaseMarks:
    """Marks and cites the records of one case. Where a ref is taken, the id of a memory event may stand for one.

    The methods raise `UsageError` for a value that is not valid, and `NotFoundError` for a record that does not exist.
    While `indexing` says that someone else is indexing, marks do not wait for it. Citations do.
    """

    def __init__(self, workspace: Workspace, case: OpenCase, indexing: Callable[[], bool] = lambda: False) -> None:
        self._workspace, self._case, self._store = workspace, case, case.store
        self._logs, self._indexing = CaseLogs(workspace, case), indexing
        # Each of these holds for one state of the case only, which is stored with it.
        self._table: tuple[IndexInputs, EventTable] | None = None
        self._marks: tuple[object, tuple[dict[str, RecordMarks], dict[str, RecordMarks]]] = (None, ({}, {}))
        self._traced: dict[Citation, frozenset[str]] = {}
        self._cited_by: tuple[object, dict[str, list[MemoryItem]]] = (None, {})

    async def star(self, refs: Sequence[str], on: bool) -> None:
        await self._mark(MarkKind.STAR if on else MarkKind.UNSTAR, "", refs)

    async def tag(self, refs: Sequence[str], tag: str, on: bool) -> None:
        await self._mark(MarkKind.TAG if on else MarkKind.UNTAG, tag, refs)

    async def comment(self, refs: Sequence[str], text: str) -> None:
        await self._mark(MarkKind.COMMENT, text, refs)

    async def of(self, ref: str) -> RecordMarks:
        return (await self.marked()).get(ref, RecordMarks())

    async def marked(self) -> dict[str, RecordMarks]:
        """Return the marks in force, by the refs that their records have now."""
        return (await self._current())[0]

    async def lost(self) -> dict[str, RecordMarks]:
        """Return the marks whose records are no longer among the events, by the refs that they had."""
        return (await self._current())[1]

    async def clear_lost(self, refs: Sequence[str]) -> None:
        """Stop listing these records as lost. The ledger keeps their marks, which return if the records do."""
        for start in range(0, len(refs), MOST_MARKED):
            records, analyst = list(map(RecordIdentity, refs[start : start + MOST_MARKED])), self._workspace.analyst
            await self._store.write(record_marks.add, self._store, MarkKind.CLEAR_LOST, "", records, "", analyst)

    async def tags(self) -> list[str]:
        """Return the tags that are on some record, the latest first."""
        in_use = {tag for marks in (await self.marked()).values() for tag in marks.tags}
        return [tag for tag in await in_thread(record_marks.used_tags, self._store) if tag in in_use]

    async def views(self) -> list[SavedView]:
        return await in_thread(saved_views.listed, self._store)

    async def save_view(self, name: str, view: EventView) -> SavedView:
        """Save a view, in place of any that has this name."""
        return await self._store.write(saved_views.save, self._store, name, view, self._workspace.analyst)

    async def remove_view(self, name: str) -> None:
        await self._store.write(saved_views.remove, self._store, name)

    async def cite(self, refs: Sequence[str], frontend: Frontend) -> Call:
        """Make one recorded call whose output holds these records, and return it. Raises `ToolError` if it fails."""
        if not 0 < len(refs := list(dict.fromkeys(refs))) <= MOST_CITED:
            raise UsageError(f"Select from 1 to {MOST_CITED:,} records to cite. Tag them or save a view to keep more.")
        call = await self._case.call("events__records", json.dumps({"refs": refs}), frontend)
        if call.status is not CallStatus.OK or call.partial:
            raise ToolError(f"The records could not be cited. {call.error or call.summary}")
        return call

    async def evidence_for(self, refs: Sequence[str], frontend: Frontend) -> list[str]:
        """Cite the records among `refs`, and return that citation with the ids and evidence of the memory events."""
        links = []
        if (records := [ref for ref in refs if not EVENTS.number(ref)]) or not refs:
            call = await self.cite(records, frontend)
            links.append(str(Citation(call.id, 1, call.lines)))
        for item in filter(EVENTS.number, refs):
            links += [item, *(await in_thread(self._store.memory.get, item)).evidence]
        return list(dict.fromkeys(links))

    async def make_finding(self, refs: Sequence[str], entry: MemoryEntry, frontend: Frontend) -> Finding:
        """Add a finding that has these records as its evidence, and return it."""
        if not (entry.text or "").strip():
            raise UsageError("Say what the records show.")
        links = ", ".join(filter(None, [*await self.evidence_for(refs, frontend), entry.links]))
        return await CaseMemory(self._workspace, self._case).add(Finding, replace(entry, links=links))

    async def citing(self, ref: str) -> list[MemoryItem]:
        """Return the items of case memory that cite a record, the findings first. A count of many does not cite it."""

        def index(loader: LogLoader, events: EventTable) -> dict[str, list[MemoryItem]]:
            tracer, cited_by = CitationTracer(self._store, loader, events), dict[str, list[MemoryItem]]()
            for item in (each for kind in _CITING_KINDS for each in self._store.memory.of(kind).where("NOT removed")):
                for citation in (cited := set(citations(item))) - traced.keys():
                    traced[citation] = frozenset(tracer.trace(citation, counts=False).refs)
                for each in {*item.links}.union(*(traced[citation] for citation in cited)):
                    cited_by.setdefault(each, []).append(item)
            return cited_by

        state = await in_thread(self._store.ledger.head), (await self._events()).key
        if self._cited_by[0] != state:
            traced = self._traced
            self._cited_by = state, await self._on_events(index)
        return self._cited_by[1].get(ref, [])

    async def records_of(self, cited: Citation | MemoryItem | str) -> EventFilter | None:
        """Return the filter for the events that a citation, such as E2:8, or an item rests on, or None if unknown."""
        if isinstance(cited, MemoryItem):
            wanted, label = citations(cited), cited.id
        else:
            wanted = [each for bracket in brackets(f"[{cited}]") for each in bracket.citations]
            label = str(cited)

        def trace(loader: LogLoader, events: EventTable) -> CitedRecords:
            return merged(list(map(CitationTracer(self._store, loader, events).trace, wanted)))

        if not wanted:
            return None
        found = await self._on_events(trace)
        if found.sql:
            listed = ", ".join(f"'{RecordRef.parse(ref)}'" for ref in found.refs)
            return EventFilter(sql=found.sql + (f" OR ref IN ({listed})" if listed else ""))
        return EventFilter(refs=found.refs, refs_label=label) if found.refs else None

    async def export_csv(self, view: EventView, path: Path, _: Frontend | None = None, *, force: bool = False) -> int:
        """Write a view as CSV, record that, and return the number of rows. It raises as `exports.save` does.

        A read-only case can be exported too, and then nothing is recorded.
        """
        written = (await exports.save_view(self._workspace, self._case, view, path, force=force))[0]
        if not self._store.database.read_only:
            export = ViewExport(
                view=view,
                path=path_text(resolved(path)),
                rows=written.rows,
                file_sha256=written.sha256,
                author=self._workspace.analyst,
                exported_at=now(),
            )
            await self._store.write(self._store.view_exports.add, "exported", export)
        return written.rows

    async def _mark(self, kind: MarkKind, text: str, refs: Sequence[str]) -> None:
        record_marks.checked_text(kind, text, len(refs := list(dict.fromkeys(refs))))

        def identities(loader: LogLoader, events: EventTable) -> tuple[list[RecordIdentity], str]:
            items = [RecordIdentity(self._store.memory.get(ref).id) for ref in refs if EVENTS.number(ref)]
            records = [str(RecordRef.parse(ref)) for ref in refs if not EVENTS.number(ref)]
            known = identify(loader, events, records)
            if missing := [ref for ref in records if ref not in known]:
                raise NotFoundError(f"The events have no {shortened(', '.join(missing), 200)}. Nothing was marked.")
            return [*known.values(), *items], events.key

        self._store.database.require_writable()
        records, key = await self._on_events(identities, wait=False)
        await self._store.write(record_marks.add, self._store, kind, text, records, key, self._workspace.analyst)

    async def _current(self) -> tuple[dict[str, RecordMarks], dict[str, RecordMarks]]:
        if not (count := await in_thread(self._store.marks.count)):
            return {}, {}
        # A redaction, which adds a notice, can change a comment.
        state = count, await in_thread(self._store.notices.count), (await self._events(wait=False)).key
        if not self._table:
            # A record in a source that is not indexed yet must not be taken for lost.
            return await in_thread(record_marks.marked, self._store), {}
        if self._marks[0] != state:
            self._marks = state, await self._on_events(partial(current_marks, self._store))
        return self._marks[1]

    async def _events(self, *, wait: bool = True) -> EventTable:
        """Return the case's events. Without `wait`, those of sources that are still being indexed may be missing."""
        inputs = await self._logs.inputs()
        if self._table and self._table[0] == inputs:
            return self._table[1]
        self._table = None
        if self._indexing() and not wait:
            return (await self._logs.indexed_events())[0]
        self._table, self._traced = (inputs, await self._logs.events()), {}
        return self._table[1]

    async def _on_events(self, work: Callable[[LogLoader, EventTable], T], *, wait: bool = True) -> T:
        events = await self._events(wait=wait)
        if not all((events.root / part).exists() for part in events.parts[:1]):
            # A redaction, or the analyst, has removed the cache.
            self._table = None
            events = await self._events(wait=wait)
        return await self._logs.run(lambda loader: work(loader, events), lambda _: None)
