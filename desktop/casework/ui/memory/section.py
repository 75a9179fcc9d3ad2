"""One collapsible list of memory items in the Evidence tab."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QWidget

from casework.records.formatting import counted
from casework.records.memory import (
    NOUNS,
    EditConflict,
    Entity,
    Finding,
    MemoryCounts,
    MemoryItem,
    OpenQuestion,
    Relation,
    TimelineEvent,
    Todo,
)
from casework.records.search import SearchHit
from casework.ui.memory import cards
from casework.ui.memory.actions import MemoryActions
from casework.ui.memory.card import ENTER, CardAction, MemoryCard
from casework.ui.memory.card_list import CardList
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import (
    STRETCH,
    add_action,
    button,
    column,
    frame,
    line_edit,
    menu_button,
    restyle,
    row,
)
from casework.workspace import OpenCase, search
from casework.workspace.memory import CaseMemory

HEADING_HEIGHT = 40
_FIRST_PAGE, _NEXT_PAGE = 15, 100
_UNLIMITED = 16_777_215
_PLURALS: dict[type[MemoryItem], str] = {
    Finding: "findings",
    Entity: "entities",
    OpenQuestion: "questions",
    Todo: "to-dos",
}


class _Contents(Struct, frozen=True):
    counts: MemoryCounts
    conflicts: list[tuple[EditConflict, MemoryItem]]
    pages: dict[type[MemoryItem], list[MemoryItem]]
    # The kinds that have more items than are shown.
    longer: set[type[MemoryItem]]
    # An item that was asked for and is on no page.
    pinned: list[MemoryItem]


class MemorySection(QWidget):
    """A heading, a filter and a list that updates itself. It reads one page of each kind, and more on request."""

    folded = Signal()

    def __init__(
        self, session: WindowSession, actions: MemoryActions, title: str, kinds: Sequence[type[MemoryItem]], advice: str
    ) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._title, self._kinds, self._advice = title, kinds, advice
        self._case: OpenCase | None = None
        self._read_at = -1
        self._contents: _Contents | None = None
        self._limits = dict.fromkeys(kinds, _FIRST_PAGE)
        self._elsewhere: dict[str, tuple[SearchHit, ...]] = {}
        self._pinned = self._wanted = ""
        self._known_cases = session.cases
        self._removed = False
        self.heading = button(title, lambda: self.fold(self.is_open), "heading")
        self.heading.setToolTip("Collapse or expand")
        self.heading.setFixedHeight(HEADING_HEIGHT - 1)
        self.filter = line_edit(f"Filter {title.lower()}", "Filter", "small")
        self.filter.setMaximumWidth(130)
        self.filter.textChanged.connect(self._reset)
        self._add = menu_button("Add", self._fill_menu)
        restyle(self._add, role="small")
        self._add.setAccessibleName(f"Add to {title.lower()}")
        self.list = CardList(title)
        self.list.left.connect(self._reload)
        self.list.top_margin = 8
        self.list.setMinimumHeight(40)
        self.list.commands = [
            CardAction("New…", self._add.showMenu if len(kinds) > 1 else partial(actions.add, kinds[0]), "N"),
            CardAction("Filter", self.filter.setFocus, "/"),
            CardAction("Undo my last change", actions.undo, "Ctrl+Z"),
        ]
        bar = frame(row(self.heading, STRETCH, self.filter, self._add, spacing=6, margins=(16, 0, 16, 0)), "bar")
        bar.setFixedHeight(HEADING_HEIGHT)
        self.setLayout(column(bar, self.list, spacing=0))
        self._present()
        session.changed.connect(self._follow)

    @property
    def is_open(self) -> bool:
        return not self.list.isHidden()

    def fold(self, folded: bool) -> None:
        if folded == self.is_open:
            self.list.setHidden(folded)
            self.filter.setHidden(folded)
            self.setMaximumHeight(HEADING_HEIGHT if folded else _UNLIMITED)
            restyle(self.heading, chosen=folded)
            self.folded.emit()

    def enter(self) -> None:
        """Expand the section and give its list the focus."""
        self.fold(False)
        self.list.setFocus(Qt.FocusReason.ShortcutFocusReason)
        if self.list.row < 0:
            self.list.go_to(0)

    def reveal(self, item: str) -> None:
        self._pinned = self._wanted = item
        self._reload()
        self.enter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that the filter field does not use."""
        if event.key() == Qt.Key.Key_Escape:
            self.filter.clear()
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.enter()
        else:
            super().keyPressEvent(event)

    def _follow(self) -> None:
        case = self._session.case
        if case is not self._case:
            self._case, self._contents, self._elsewhere, self._removed = case, None, {}, False
            self.list.present([])
            self.filter.clear()
            self._reset()
        elif case and case.head().seq != self._read_at:
            self._reload()
        if case and self._known_cases is not self._session.cases:
            self._start_cross_case_search(case)

    def _reset(self) -> None:
        self._limits, self._pinned = dict.fromkeys(self._kinds, _FIRST_PAGE), ""
        self.list.in_use = False
        self.list.scrollToTop()
        self._reload()

    def _reload(self) -> None:
        self._read_at = self._case.head().seq if self._case else -1
        self._session.tasks.replace(self, self._read())

    async def _read(self) -> None:
        if case := self._case:
            earlier = [(each.id, each.value) for each in self._entities()]
            self._contents = await self._fetch(CaseMemory(self._session.workspace, case))
            if earlier != [(each.id, each.value) for each in self._entities()]:
                self._start_cross_case_search(case)
        self._present()
        self.list.choose(self._wanted)
        self._wanted = ""

    async def _fetch(self, memory: CaseMemory) -> _Contents:
        text, limits = self.filter.text(), dict(self._limits)
        pages = {kind: await memory.page(kind, most + 1, 0, text, self._removed) for kind, most in limits.items()}
        longer = {kind for kind, page in pages.items() if len(page) > limits[kind]}
        pages = {kind: page[: limits[kind]] for kind, page in pages.items()}
        conflicts = [(each, await memory.get(each.item)) for each in await memory.conflicts()]
        ours = [(each, item) for each, item in conflicts if isinstance(item, Todo) == (Todo in self._kinds)]
        counts = await memory.counts()
        if self.list.in_use and self._contents:
            for kind, page in pages.items():
                pages[kind] = await self._keep_order(memory, self._contents.pages[kind], page)
        listed = {item.id for page in pages.values() for item in page}
        pinned = [await memory.get(self._pinned)] if self._pinned and self._pinned not in listed else []
        return _Contents(counts, ours, pages, longer, pinned)

    async def _keep_order(
        self, memory: CaseMemory, shown: list[MemoryItem], page: list[MemoryItem]
    ) -> list[MemoryItem]:
        """Return the shown items, updated but in the same order, followed by the page's other items.

        A change of state can sort an item to another position, or off the page. The next key or click would then act on
        a different item than the analyst expected.
        """
        fresh = {item.id: item for item in page}
        kept = [fresh.pop(item.id) if item.id in fresh else await memory.get(item.id) for item in shown]
        if any(card.key == self._pinned for card in self.list.cards):
            fresh.pop(self._pinned, None)
        return [item for item in kept if item.removed == self._removed] + list(fresh.values())

    def _entities(self) -> list[Entity]:
        held = [*self._contents.pinned, *self._contents.pages.get(Entity, [])] if self._contents else []
        return [item for item in held if isinstance(item, Entity)]

    def _start_cross_case_search(self, case: OpenCase) -> None:
        self._known_cases = self._session.cases
        self._session.tasks.replace(self.list, self._search_other_cases(case) if self._entities() else None)

    async def _search_other_cases(self, case: OpenCase) -> None:
        found = await search.also_in(self._session.workspace, case, self._entities())
        if case is self._case:
            self._elsewhere = found.hits
            self._present()

    def _present(self) -> None:
        contents, shown = self._contents, list[MemoryCard]()
        pending = contents.counts.pending_todos if contents and Todo in self._kinds else 0
        waiting = f" · {counted(len(contents.conflicts), 'conflict')}" if contents and contents.conflicts else ""
        self.heading.setText((f"{self._title} {pending:,}" if pending else self._title) + waiting)
        if self._removed:
            shown.append(
                cards.of_advice("removed", "Removed items.", CardAction("Go back", self._toggle_removed, ENTER))
            )
        if contents:
            shown += [cards.of_conflict(*each, self._actions) for each in contents.conflicts]
            shown += map(self._card, contents.pinned)
            for kind, page in contents.pages.items():
                shown += map(self._card, page)
                if kind in contents.longer:
                    shown.append(self._more(kind, contents.counts))
        if not shown and self.filter.text():
            shown = [
                cards.of_advice("none", "Nothing matches.", CardAction("Clear the filter", self.filter.clear, ENTER))
            ]
        self.list.present(shown or [cards.of_advice("none", self._advice)])

    def _card(self, item: MemoryItem) -> MemoryCard:
        return cards.of_item(item, self._actions, self._elsewhere.get(item.id, ()))

    def _more(self, kind: type[MemoryItem], counts: MemoryCounts) -> MemoryCard:
        def widen() -> None:
            self._limits[kind] += _NEXT_PAGE
            self._reload()

        total = {Finding: counts.findings, Entity: counts.entities, OpenQuestion: counts.questions}.get(
            kind, counts.todos
        )
        extent = (
            "Showing the first"
            if self.filter.text() or self._removed
            else f"{total:,} {_PLURALS[kind]}. Showing the first"
        )
        limit = self._limits[kind]
        return cards.of_advice(
            f"{_PLURALS[kind]} {limit}", f"{extent} {limit:,}.", CardAction("Show more", widen, ENTER)
        )

    def _toggle_removed(self) -> None:
        self._removed = not self._removed
        self._reset()

    def _fill_menu(self, menu: QMenu) -> None:
        others: list[type[MemoryItem]] = [] if Todo in self._kinds else [TimelineEvent, Relation]
        for kind in (*self._kinds, *others):
            add_action(menu, f"{NOUNS[kind].capitalize()}…", partial(self._actions.add, kind))
        menu.addSeparator()
        add_action(menu, "Show removed items", self._toggle_removed, checked=self._removed)
