"""The dialog that searches all cases."""

import asyncio
from contextlib import suppress

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from casework.records.browsing import Comparison, EventCondition, EventFilter, EventView
from casework.records.errors import CaseworkError
from casework.records.formatting import counted, shortened
from casework.records.search import SearchHit, SearchResults
from casework.ui.memory.card import MemoryCard
from casework.ui.memory.card_list import CardList
from casework.ui.memory.flow_layout import FlowItem, FlowLine
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import ElidedLabel, Label, button, column, frame, line_edit, restyle, row
from casework.ui.widgets.dialogs import run_dialog
from casework.workspace import search

_PAUSE_SECONDS = 0.08
_ADVICE = "Type words or an indicator, to search titles, messages, memory and this case's events."
EVENTS = "events"
# The offer to search the events comes after the first few other results, so that it is always in view.
_EVENTS_POSITION = 4
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


async def find(parent: QWidget, session: WindowSession) -> SearchHit | None:
    """Show the search dialog. Return the hit that the analyst chose, or None."""
    dialog = SearchDialog(parent, session)
    session.tasks.replace(dialog, search.warm_up(session.workspace))
    try:
        return dialog.chosen if await run_dialog(dialog) else None
    finally:
        session.tasks.replace(dialog, None)


class SearchDialog(QDialog):
    """Searches all cases as the analyst types. The arrow keys select a result, and Enter opens it."""

    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent)
        self.setWindowTitle("Search everything")
        self.setWindowFlag(Qt.WindowType.FramelessWindowHint)
        restyle(self, role="palette")
        self.resize(680, 420)
        self._session = session
        self.hits: tuple[SearchHit, ...] = ()
        # Enter may be pressed before the new results arrive, and must not open one of the old results.
        self._searching = self._entered = False
        self.input = line_edit("Search everything", "Search everything", "search")
        self.input.textChanged.connect(self._begin)
        self.results = CardList("Results")
        self.results.externally_focused, self.results.top_margin = True, 8
        self.results.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.results.clicked.connect(self.accept)
        self._summary = ElidedLabel(_ADVICE, tone="muted")
        foot = row(margins=(16, 7, 16, 7))
        foot.addWidget(self._summary, 1)
        foot.addLayout(row(Label("↑↓ Move    Enter Open ", tone="muted"), button("Esc Close", self.reject, "link")))
        bar = frame(row(self.input, margins=(16, 8, 16, 8)), "bar")
        self.setLayout(column(bar, self.results, frame(foot, "panel"), spacing=0, margins=(1, 1, 1, 1)))

    @property
    def chosen(self) -> SearchHit:
        return self.hits[self.results.row]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES:
            # Call the handler directly. The list ignores the key at either end, and Qt would send it back here forever.
            self.results.keyPressEvent(event)
            event.accept()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self._searching:
            self._entered = True
        elif self.hits:
            self.accept()

    def _begin(self, text: str) -> None:
        self._searching, self._entered = bool(text.strip()), False
        self._session.tasks.replace(self, self._search(text) if self._searching else None)
        if not self._searching:
            self._present((), _ADVICE)

    async def _search(self, text: str) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        try:
            found = await search.search(self._session.workspace, text)
            hits, case = list(found.hits), self._session.case
            if case and case.sources():
                hits.insert(
                    _EVENTS_POSITION, SearchHit(case.folder, case.info.title, case.info.tlp, EVENTS, text, text)
                )
            self._present(tuple(hits), _summary(found), "warn" if found.skipped else "muted")
        except CaseworkError as error:
            self._present((), str(error), "bad")
        self._searching = False
        if self._entered and self.hits:
            self.accept()
        elif (browser := self._session.browser) and any(hit.noun == EVENTS for hit in self.hits):
            with suppress(CaseworkError):
                rows = (await browser.summary(EventView(events_filter(text)))).rows
                self.results.present([_card(hit, rows) for hit in self.hits])

    def _present(self, hits: tuple[SearchHit, ...], summary: str, tone: str = "muted") -> None:
        self.hits = hits
        self.results.present([_card(hit) for hit in hits])
        self.results.go_to(0)
        self._summary.set_text(summary, tone)


def events_filter(text: str) -> EventFilter:
    """Return the filter for the events that hold all of these words."""
    return EventFilter(conditions=tuple(EventCondition("text", (word,), Comparison.CONTAINS) for word in text.split()))


def _card(hit: SearchHit, events: int | None = None) -> MemoryCard:
    if hit.noun == EVENTS:
        found = "Search this case's events for" if events is None else f"{counted(events, 'event')} of this case with"
        return MemoryCard(
            EVENTS,
            [FlowLine([FlowItem("Events", "pill", "accent"), FlowItem(f"{found} “{shortened(hit.excerpt, 60)}”")])],
        )
    where = [] if hit.noun == "case" else [FlowItem(shortened(hit.case_title, 30), "link", "muted", hit.case_title)]
    said = [FlowItem(hit.noun.capitalize(), "pill"), FlowItem(hit.excerpt)]
    return MemoryCard(f"{hit.folder} {hit.noun} {hit.id}", [FlowLine(said, where)])


def _summary(found: SearchResults) -> str:
    text = (
        f"{counted(len(found.hits), 'result')}."
        if found.hits
        else "No title, message or item of memory contains all of these words."
    )
    if found.more:
        text = f"Showing the first {len(found.hits)} results. Add a word to get fewer."
    if found.skipped:
        text += f" These cases could not be searched: {', '.join(entry.title for entry in found.skipped)}."
    return text
