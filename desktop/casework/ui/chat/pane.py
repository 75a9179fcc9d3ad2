"""The middle pane of the main window."""

from functools import partial

from PySide6.QtWidgets import QMenu, QProgressBar, QStackedWidget, QWidget

from casework.records.cases import NoticeKind
from casework.records.errors import CaseworkError
from casework.records.formatting import shortened
from casework.records.settings import EMBEDDED
from casework.records.updates import Progress
from casework.ui.case_actions import CaseActions
from casework.ui.chat.composer import Composer
from casework.ui.chat.transcript import TranscriptView
from casework.ui.chat.triage_offer import TriageOffer
from casework.ui.chat.welcome import BlankPage, WelcomePage
from casework.ui.export import fill_export_menu
from casework.ui.session import WindowSession
from casework.ui.widgets.banner import Banner
from casework.ui.widgets.controls import (
    STRETCH,
    ElidedLabel,
    clear_layout,
    column,
    escape_mnemonics,
    frame,
    menu_button,
    row,
)

_MOST_ERRORS = 4


class ChatPane(QWidget):
    """Holds the header, any notices, the transcript or an empty page, and the composer."""

    def __init__(self, session: WindowSession, actions: CaseActions) -> None:
        super().__init__()
        self.setMinimumWidth(480)
        self._session, self._actions = session, actions
        self._errors: list[str] = []
        self._shown_notices: object = None
        self._title = ElidedLabel(role="title")
        self._model = menu_button("Model", self._fill_model_menu)
        self._case = menu_button("Case", self.fill_case_menu)
        self._export = menu_button("Export", partial(fill_export_menu, window=self, session=session))
        header = row(margins=(24, 0, 24, 0))
        header.addWidget(self._title, 1)
        header.addLayout(row(self._model, self._case, self._export))
        bar = frame(header, "bar")
        bar.setFixedHeight(50)
        self._notices = column(margins=(24, 0, 24, 0))
        self.transcript = TranscriptView(session)
        self._welcome, self._blank = WelcomePage(session, actions), BlankPage(actions)
        self._pages = QStackedWidget()
        for page in (self._welcome, self._blank, self.transcript):
            self._pages.addWidget(page)
        self._progress_text, self._progress_bar = (
            ElidedLabel(tone="muted"),
            QProgressBar(textVisible=False, maximum=1000),
        )
        self._progress_bar.setFixedWidth(140)
        self._progress = frame(row(self._progress_text, self._progress_bar, STRETCH))
        self.composer = Composer(session, actions)
        self.composer.input.paged.connect(self.transcript.page)
        layout = column(bar, self._notices, spacing=6)
        layout.addWidget(self._pages, 1)
        layout.addLayout(column(self._progress, TriageOffer(session, actions), self.composer, margins=(24, 0, 24, 14)))
        self.setLayout(layout)
        self._progress.hide()
        session.changed.connect(self._update)
        session.happened.connect(self._choose_page)
        session.failed.connect(self._report)
        session.progressed.connect(self._show_progress)

    def _update(self) -> None:
        case, conversation = self._session.case, self._session.conversation
        title = case.conversation(conversation).title if case and conversation else ""
        self._title.set_text(title or ("New conversation" if case else "No case is open"))
        self._case.setVisible(case is not None)
        self._export.setVisible(case is not None)
        self._blank.present([source.name for source in case.sources()] if case else [])
        self._choose_page()
        broken = ""
        try:
            chosen = self._session.workspace.preferences.read().model
            self._model.setText(escape_mnemonics("Local model" if chosen == EMBEDDED else shortened(chosen, 24)))
        except CaseworkError as error:
            broken = str(error)
        rollbacks = [n.text for n in case.notices() if n.kind is NoticeKind.ROLLBACK] if case else []
        self._show_notices(broken, rollbacks[-1:], self._session.workspace.servers.problem)

    def fill_case_menu(self, menu: QMenu) -> None:
        case, conversation = self._session.case, self._session.conversation
        if case is None:
            self._actions.offer(menu, "New case…", self._actions.new_case)
        if case and conversation:
            self._actions.fill_conversation_menu(menu, case.conversation(conversation))
            menu.addSeparator()
        self._actions.fill_case_menu(menu)

    def _fill_model_menu(self, menu: QMenu) -> None:
        settings = self._session.settings_or_defaults()
        for name in settings.profiles:
            text = "Local model" if name == EMBEDDED else name
            self._actions.offer(menu, text, partial(self._set_model, name), checked=name == settings.model)
        menu.addSeparator()
        self._actions.offer(menu, "Model settings…", self._actions.open_settings)

    async def _set_model(self, name: str) -> None:
        self._session.workspace.preferences.update(model=name)
        await self._session.workspace.release_unused_models()

    def _choose_page(self) -> None:
        in_a_case = self._blank if self.transcript.blank else self.transcript
        self._pages.setCurrentWidget(in_a_case if self._session.case else self._welcome)

    def _show_notices(self, broken: str, rollbacks: list[str], servers: str) -> None:
        errors = [error for error in self._errors if error != broken]
        if self._shown_notices != (broken, rollbacks, servers, errors):
            self._shown_notices = (broken, rollbacks, servers, errors)
            clear_layout(self._notices)
            if broken:
                self._notices.addWidget(Banner("bad", "Nothing can run until the settings are fixed", broken))
            for text in rollbacks:
                self._notices.addWidget(Banner("warn", "This case may have been replaced by an older copy", text))
            if servers:
                self._notices.addWidget(Banner("warn", "The servers still use their previous settings", servers))
            if errors:
                self._notices.addWidget(Banner("bad", "", *errors, action=("Dismiss", self._dismiss)))

    def _report(self, message: str) -> None:
        if message not in self._errors:
            self._errors = [*self._errors, message][-_MOST_ERRORS:]
            self._update()

    def _dismiss(self) -> None:
        self._errors = []
        self._update()

    def _show_progress(self, progress: Progress | None) -> None:
        self._progress.setVisible(progress is not None)
        if progress is not None:
            self._progress_text.set_text(progress.text)
            self._progress_bar.setMaximum(0 if progress.fraction is None else 1000)
            self._progress_bar.setValue(round((progress.fraction or 0) * 1000))
