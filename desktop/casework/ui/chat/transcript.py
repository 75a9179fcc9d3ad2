"""The scrolling transcript of a conversation."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QScrollArea

from casework.records.updates import AnswerChecked, CallChanged, EngineUpdate, MessageSaved, TurnChanged
from casework.ui.chat.turn_view import TurnView
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, button, clear_layout, column, frame, row
from casework.workspace import Transcript

_PAGE = 8
_FRAME_MS = 40


class TranscriptView(QScrollArea):
    """Shows the turns of the conversation. It builds only the latest ones, and loads older ones on request."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.setAccessibleName("Transcript")
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._session = session
        self._views: dict[str, TurnView] = {}
        self._stale: dict[str, None] = {}
        self._chosen = ""
        # The distance from the end to keep while the content grows. None after the analyst has scrolled up.
        self._anchor: int | None = 0
        self._earlier = button("Show earlier turns", self._load_earlier, "link")
        self._turns = column(spacing=22)
        self.setWidget(
            frame(column(row(STRETCH, self._earlier, STRETCH), self._turns, STRETCH, margins=(24, 10, 24, 16)))
        )
        self._timer = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._timer.timeout.connect(self._draw)
        self.verticalScrollBar().rangeChanged.connect(self._keep_position)
        self.verticalScrollBar().actionTriggered.connect(self._scrolled)
        session.moved.connect(self.reload)
        session.rewritten.connect(self.reload)
        session.happened.connect(self._handle_update)
        session.changed.connect(self._refresh_facts)
        session.streamed.connect(self._schedule)
        session.evidence_wanted.connect(self._choose)

    @property
    def blank(self) -> bool:
        return not (self._views or self._stale)

    @property
    def last(self) -> TurnView | None:
        return next(reversed(self._views.values()), None)

    def page(self, direction: int) -> None:
        bar = self.verticalScrollBar()
        bar.triggerAction(bar.SliderAction.SliderPageStepAdd if direction > 0 else bar.SliderAction.SliderPageStepSub)

    def reload(self) -> None:
        clear_layout(self._turns)
        self._views, self._stale, self._chosen = {}, {}, ""
        self._earlier.hide()
        self._load_earlier()
        self._anchor = 0

    def _load_earlier(self) -> None:
        case, conversation = self._session.case, self._session.conversation
        if case is None or conversation is None:
            return
        bar = self.verticalScrollBar()
        self._anchor = bar.maximum() - bar.value()
        page = case.transcript(conversation, _PAGE, before=(oldest := next(iter(self._views), None)))
        earlier = {turn.id: TurnView(self._session, turn.id) for turn in page.turns}
        self._views = earlier | self._views
        for index, view in enumerate(earlier.values()):
            self._turns.insertWidget(index, view)
            self._present(view, page.of(view.turn))
        if page.turns and oldest and case.turn(oldest).turns[0].replaces:
            earlier[page.turns[-1].id].collapse()
        self._earlier.setVisible(page.more_before)

    def _handle_update(self, event: EngineUpdate) -> None:
        match event:
            case TurnChanged(turn) if turn.conversation and turn.conversation == self._session.conversation:
                self._stale[turn.id] = None
            case MessageSaved(item) | CallChanged(item) | AnswerChecked(item) if item.turn in self._views:
                self._stale[item.turn] = None
            case _:
                return
        self._schedule()

    def _refresh_facts(self) -> None:
        """Draw again the turns that show facts, since a change of the sources or findings changes their notes."""
        if outdated := [turn for turn, view in self._views.items() if view.has_facts]:
            self._stale |= dict.fromkeys(outdated)
            self._schedule()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _draw(self) -> None:
        began, case = time.monotonic(), self._session.case
        stale, self._stale = self._stale, {}
        for turn in stale:
            if turn not in self._views:
                previous = next(reversed(self._views), None)
                self._views[turn] = view = TurnView(self._session, turn)
                self._turns.addWidget(view)
                self._anchor = 0
                if previous and case:
                    self._present(self._views[previous], case.turn(previous))
            if case:
                self._present(self._views[turn], case.turn(turn))
        for view in self._views.values():
            view.stream(self._session.live)
        # A long answer takes long to lay out, so it is redrawn less often.
        self._timer.setInterval(max(_FRAME_MS, round((time.monotonic() - began) * 5000)))

    def _present(self, view: TurnView, transcript: Transcript) -> None:
        view.present(transcript, last=view is self.last)
        if replaced := self._views.get(transcript.turns[0].replaces or ""):
            replaced.collapse()
        view.choose(self._chosen)

    def _choose(self, evidence: str) -> None:
        self._chosen = evidence
        for view in self._views.values():
            view.choose(evidence)

    def _keep_position(self, _: int, maximum: int) -> None:
        if self._anchor == 0 and (last := self.last) and last.is_report:
            self.verticalScrollBar().setValue(min(maximum, last.y() - 10))
        elif self._anchor is not None:
            self.verticalScrollBar().setValue(maximum - self._anchor)

    def _scrolled(self) -> None:
        bar = self.verticalScrollBar()
        self._anchor = 0 if bar.sliderPosition() >= bar.maximum() - 8 else None
