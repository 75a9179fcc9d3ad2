"""The middle pane of the main window."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QMenu, QProgressBar, QStackedWidget, QTabBar, QWidget

from casework.records.cases import NoticeKind
from casework.records.errors import CaseworkError
from casework.records.formatting import shortened
from casework.records.settings import EMBEDDED
from casework.records.updates import Progress
from casework.ui.case_actions import CaseActions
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


class MiddlePane(QWidget):
    """Holds the tabs of the views with the case's buttons, any notices, the view that is shown, and any progress."""

    def __init__(self, session: WindowSession, actions: CaseActions, views: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.setMinimumWidth(480)
        self._session, self._actions = session, actions
        self._errors: list[str] = []
        self._shown_notices: tuple[object, ...] = ()
        self.tabs, self._views = QTabBar(expanding=False, usesScrollButtons=False), QStackedWidget()
        self.tabs.setAccessibleName("Views")
        self._titles = list(views)
        for title, view in views.items():
            self.tabs.addTab(title)
            self._views.addWidget(view)
        self.tabs.currentChanged.connect(self._views.setCurrentIndex)
        self._model = menu_button("Model", self._fill_model_menu)
        self._case = menu_button("Case", self.fill_case_menu)
        self._export = menu_button("Export", partial(fill_export_menu, window=self, session=session))
        bar = frame(row(self.tabs, STRETCH, self._model, self._case, self._export, margins=(24, 0, 16, 0)), "bar")
        bar.setFixedHeight(50)
        self._notices = column()
        self._progress_text, self._progress_bar = (
            ElidedLabel(tone="muted"),
            QProgressBar(textVisible=False, maximum=1000),
        )
        self._progress_bar.setFixedWidth(140)
        self._progress = frame(row(self._progress_text, self._progress_bar, STRETCH))
        self._progress.setContentsMargins(24, 4, 24, 8)
        layout = column(bar, self._notices, spacing=0)
        layout.addWidget(self._views, 1)
        layout.addWidget(self._progress)
        self.setLayout(layout)
        self._progress.hide()
        session.changed.connect(self._update)
        session.failed.connect(self._report)
        session.progressed.connect(self._show_progress)

    @property
    def current(self) -> QWidget:
        return self._views.currentWidget() or self

    def show_view(self, view: QWidget) -> None:
        self.tabs.setCurrentIndex(self._views.indexOf(view))

    def show_count(self, view: QWidget, count: str) -> None:
        """Put a count, which may be empty, after a view's title."""
        index = self._views.indexOf(view)
        self.tabs.setTabText(index, f"{self._titles[index]}  {count}".strip())

    def _update(self) -> None:
        case = self._session.case
        for control in (self._case, self._export):
            control.setVisible(case is not None)
        for index in range(1, self.tabs.count()):
            # Qt forgets to lay the tabs out if it is told the same twice.
            if self.tabs.isTabVisible(index) != (case is not None):
                self.tabs.setTabVisible(index, case is not None)
                self.tabs.updateGeometry()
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

    def _show_notices(self, broken: str, rollbacks: list[str], servers: str) -> None:
        errors = [error for error in self._errors if error != broken]
        if self._shown_notices != (broken, rollbacks, servers, errors):
            self._shown_notices = (broken, rollbacks, servers, errors)
            clear_layout(self._notices)
            self._notices.setContentsMargins(24, 6 if any(self._shown_notices) else 0, 24, 0)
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
