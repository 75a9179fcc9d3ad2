"""The analyst's actions on memory items."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QWidget

from casework.records.errors import CaseworkError
from casework.records.facts import Fact
from casework.records.formatting import now, shortened, visible
from casework.records.memory import NOUNS, EditConflict, Entity, Finding, MemoryEntry, MemoryItem, TimelineEvent, Todo
from casework.records.placed_facts import PlacedText
from casework.records.search import SearchHit
from casework.ui.event_links import open_citation, show_events_of
from casework.ui.memory.editor import add_item, edit_item
from casework.ui.memory.history import HistoryDialog
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import add_action, temporary_menu
from casework.ui.widgets.dialogs import run_dialog
from casework.workspace import Citation
from casework.workspace.memory import CaseMemory, hand_over, suggest

_FROM_SELECTION: dict[type[MemoryItem], str] = {
    Entity: "an entity",
    Finding: "a finding",
    TimelineEvent: "an event",
    Todo: "a to-do",
}


class MemoryActions(QObject):
    """Adds, edits and restores memory items. It reports each result in one line, and can undo the last change."""

    # A message that says what was done or refused, and its tone.
    reported = Signal(str, str)
    # The id of an item or a conflict to bring into view.
    wanted = Signal(str)
    # A message for the assistant, to put in the composer without sending it.
    drafted = Signal(str)

    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent)
        self._parent, self._session = parent, session
        # The item after the analyst's last change here, if that change can be undone.
        self.undoable: MemoryItem | None = None
        self._submitted: set[tuple[str, int]] = set()
        self._case = session.case
        session.moved.connect(self._follow_case)
        session.selected.connect(self._extend_menu)
        session.finding_wanted.connect(self._keep_fact)

    def add(self, kind: type[MemoryItem]) -> None:
        self._start(partial(self._add, kind, None))

    def edit(self, item: MemoryItem, focus: str = "") -> None:
        async def run() -> None:
            saved = await edit_item(self._parent.window(), self._session, item, focus=focus)
            if saved and saved != item:
                self._done(f"Saved {saved.id}.", saved)

        self._start(run)

    def change(self, item: MemoryItem, verb: str, entry: MemoryEntry) -> None:
        self._write(item, verb, lambda memory: memory.edit(item, entry, self._session.conversation))

    def apply(self, conflict: EditConflict, item: MemoryItem) -> None:
        self._write(item, "Applied the change to", lambda memory: memory.apply(conflict, item))

    def dismiss(self, conflict: EditConflict) -> None:
        async def run(memory: CaseMemory) -> None:
            await memory.dismiss(conflict)
            self._done(f"Dismissed the change to {conflict.item}.", None)

        self._on_memory(run)

    def undo(self, item: MemoryItem | None = None) -> None:
        if seen := item or self.undoable:
            self._write(seen, "Undid the last change to", lambda memory: memory.undo(seen))
        else:
            self.reported.emit("Nothing to undo here. Open an item's history to undo its last change.", "muted")

    def show_history(self, item: MemoryItem) -> None:
        async def run(memory: CaseMemory) -> None:
            revisions = await memory.history(item.id)
            if await run_dialog(HistoryDialog(self._parent.window(), self._session, revisions)):
                self.undo(revisions[-1].item)

        self._on_memory(run)

    def show_evidence(self, citation: Citation) -> None:
        self._session.tasks.replace(open_citation, open_citation(self._session, citation))

    def show_events(self, item: MemoryItem) -> None:
        self._start(partial(show_events_of, self._session, item))

    def show_records(self, fact: Fact) -> None:
        self._session.events_wanted.emit(fact.filter, "")

    def renew_facts(self, finding: Finding) -> None:
        self._write(finding, "Put the new facts in", lambda memory: memory.renew_facts(finding))

    def texts_of(self, finding: Finding) -> tuple[PlacedText, PlacedText]:
        """Return a finding's observation and its interpretation, with their facts."""
        if case := self._session.case:
            return case.facts().in_finding(finding)
        return PlacedText(finding.observation), PlacedText(finding.interpretation)

    def headline(self, item: MemoryItem) -> str:
        return self.texts_of(item)[0].plain(" ") if isinstance(item, Finding) else item.headline

    def hand_over(self, todo: Todo) -> None:
        self.drafted.emit(hand_over(todo))

    def list_other_cases(self, hits: Sequence[SearchHit]) -> None:
        menu = temporary_menu(self._parent)
        for hit in hits:
            add_action(menu, visible(shortened(hit.case_title, 60)), partial(self.visit, hit))
        menu.popup(QCursor.pos())

    def visit(self, hit: SearchHit) -> None:
        """Open the case and the conversation of a search hit, and show its item."""
        if hit.conversation or hit.folder != self._session.conversation_ref.folder:
            self._session.open(hit.folder, hit.conversation)
        if hit.noun in NOUNS.values() and self._session.conversation_ref.folder == hit.folder:
            self.wanted.emit(hit.id)

    def _keep_fact(self, evidence: str) -> None:
        async def run(memory: CaseMemory) -> None:
            began = now()
            self._added(await memory.keep_fact(evidence, self._session.conversation), began)

        self._on_memory(run)

    def _extend_menu(self, menu: QMenu, text: str, citation: Citation | None) -> None:
        async def make(kind: type[MemoryItem]) -> None:
            await self._add(kind, await suggest(kind, text, citation))

        for kind, noun in _FROM_SELECTION.items():
            add_action(menu, f"Make {noun}…", partial(self._start, partial(make, kind)))

    async def _add(self, kind: type[MemoryItem], start: MemoryEntry | None) -> None:
        began = now()
        if item := await add_item(self._parent.window(), self._session, kind, start):
            self._added(item, began)

    def _added(self, item: MemoryItem, began: str) -> None:
        new = item.created_at >= began
        self._done(f"Added {item.id}." if new else f"This is already in the case, as {item.id}.", item if new else None)
        self.wanted.emit(item.id)

    def _write(self, seen: MemoryItem, verb: str, change: Callable[[CaseMemory], Awaitable[MemoryItem]]) -> None:
        # Ignore a second press before the list has reloaded. It would conflict with the analyst's own first change.
        mark = (seen.id, seen.generation)

        async def run(memory: CaseMemory) -> None:
            saved = seen
            try:
                saved = await change(memory)
            finally:
                if saved == seen:
                    self._submitted.discard(mark)
            if case is self._session.case:
                self._done(f"{verb} {saved.id}.", saved if saved != seen else None)

        case = self._session.case
        if mark not in self._submitted:
            self._submitted.add(mark)
            self._on_memory(run)

    def _on_memory(self, work: Callable[[CaseMemory], Awaitable[None]]) -> None:
        if case := self._session.case:
            self._start(partial(work, CaseMemory(self._session.workspace, case)))

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except CaseworkError as error:
                self.undoable = None
                self.reported.emit(str(error), "bad")
            self._session.catch_up()

        self._session.tasks.start(run())

    def _done(self, text: str, undoable: MemoryItem | None) -> None:
        self.undoable = undoable
        self.reported.emit(text, "muted")

    def _follow_case(self) -> None:
        if self._case is not self._session.case:
            self._case, self._submitted = self._session.case, set()
            self._done("", None)
