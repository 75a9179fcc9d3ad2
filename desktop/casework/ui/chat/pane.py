"""The Chat view."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from casework.ui.case_actions import CaseActions
from casework.ui.chat.composer import Composer
from casework.ui.chat.transcript import TranscriptView
from casework.ui.chat.triage_offer import TriageOffer
from casework.ui.chat.welcome import BlankPage, WelcomePage
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import column
from casework.ui.widgets.lazy_page import LazyPage


class ChatPane(QWidget):
    """Holds the transcript or an empty page, and the composer."""

    def __init__(self, session: WindowSession, actions: CaseActions) -> None:
        super().__init__()
        self._session = session
        self.transcript = TranscriptView(session)
        self._welcome, self._blank = LazyPage(partial(WelcomePage, session, actions)), BlankPage(actions)
        self._pages = QStackedWidget()
        for page in (self._welcome, self._blank, self.transcript):
            self._pages.addWidget(page)
        self.composer = Composer(session, actions)
        self.composer.input.paged.connect(self.transcript.page)
        self.setFocusProxy(self.composer)
        layout = column(spacing=6, margins=(0, 6, 0, 0))
        layout.addWidget(self._pages, 1)
        layout.addLayout(column(TriageOffer(session, actions), self.composer, margins=(24, 0, 24, 14)))
        self.setLayout(layout)
        session.changed.connect(self._update)
        session.happened.connect(self._choose_page)

    def _update(self) -> None:
        case = self._session.case
        self._blank.present([source.name for source in case.sources()] if case else [])
        self._choose_page()

    def _choose_page(self) -> None:
        in_a_case = self._blank if self.transcript.blank else self.transcript
        self._pages.setCurrentWidget(in_a_case if self._session.case else self._welcome)
