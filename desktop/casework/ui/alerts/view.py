"""The Alerts view: its heading, its notices and its pages."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QProgressBar, QStackedWidget, QWidget

from casework.records.formatting import counted, duration
from casework.ui.alerts.incident_page import IncidentPage
from casework.ui.alerts.rules_page import HarmlessPage, RuleSetsPage
from casework.ui.alerts.state import AlertsState
from casework.ui.alerts.unseen_page import UnseenPage
from casework.ui.session import WindowSession
from casework.ui.widgets.banner import Banner
from casework.ui.widgets.controls import (
    STRETCH,
    ElidedLabel,
    Label,
    add_action,
    button,
    clear_layout,
    column,
    frame,
    menu_button,
    row,
)
from casework.workspace.alerts import Grouping

_GROUPINGS: tuple[Grouping | None, ...] = (None, "rule", "host", "tactic")
_NOT_AN_ALL_CLEAR = "That does not show that nothing happened: rules find only what they describe, in what was logged."


class AlertsView(QWidget):
    """Shows the incidents of the last triage. Its other pages are the limits, the rule sets and the marks."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session, self.state = session, AlertsState(session)
        self.incidents, self.rule_sets = IncidentPage(self.state), RuleSetsPage(self.state)
        self.unseen = UnseenPage(self.state, partial(self._go, self.rule_sets))
        self.harmless = HarmlessPage(self.state)
        self._pages = QStackedWidget()
        for page in (self.incidents, self.unseen, self.rule_sets, self.harmless):
            self._pages.addWidget(page)
        self._title, self._about = ElidedLabel(role="title"), ElidedLabel(tone="muted")
        self._back = button("‹ Alerts", partial(self._go, self.incidents))
        self._grouping = menu_button("Group by: incident", self._fill_grouping_menu)
        self._marks = button("Harmless", partial(self._go, self.harmless))
        self._rules = button("Rules", partial(self._go, self.rule_sets))
        self._unseen = button("What could not be seen", partial(self._go, self.unseen), "link")
        top = row(self._back)
        top.addWidget(self._title, 1)
        top.addLayout(row(self._grouping, self._marks, self._rules))
        self._progress_text, self._progress_bar = ElidedLabel(), QProgressBar(textVisible=False)
        self._progress_bar.setAccessibleName("Progress of the triage")
        self._progress_bar.setFixedWidth(140)
        self._stop = button("Stop", lambda: session.tasks.start(session.stop()), "link")
        progress = row(self._progress_text, STRETCH, self._progress_bar, self._stop, spacing=12, margins=(12, 8, 12, 8))
        self._progress, self._notices = frame(progress, "banner"), column()
        heading = column(top, row(self._about, self._unseen, STRETCH, spacing=12), spacing=4)
        layout = column(column(heading, self._progress, self._notices, margins=(20, 14, 20, 4)), spacing=0)
        layout.addWidget(self._pages, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.incidents)
        self._shown_notices: object = None
        # An incident that was asked for before the result had been read.
        self._wanted = ""
        self.state.changed.connect(self._update)
        session.streamed.connect(self._show_progress)
        session.incident_wanted.connect(self._show_incident)
        self._case = session.case
        session.moved.connect(self._leave_case)
        self._update()

    def showEvent(self, _: QShowEvent) -> None:
        self.state.follow(shown=True)

    def hideEvent(self, _: QHideEvent) -> None:
        self.state.follow(shown=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._pages.currentWidget() is not self.incidents:
            self._go(self.incidents)
        else:
            super().keyPressEvent(event)

    def _go(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        self.rule_sets.rebuild_if_shown()
        self.harmless.rebuild_if_shown()
        self.setFocusProxy(page)
        page.setFocus()
        self._update()

    def _leave_case(self) -> None:
        if self._case is not self._session.case:
            self._case, self._wanted = self._session.case, ""
            self._pages.setCurrentWidget(self.incidents)
            self._group_by(None)

    def _show_incident(self, incident: str) -> None:
        self._wanted = incident
        self._go(self.incidents if incident else self.unseen)

    def _fill_grouping_menu(self, menu: QMenu) -> None:
        for grouping in _GROUPINGS:
            text, chosen = (grouping or "incident").capitalize(), grouping == self.incidents.grouping
            add_action(menu, text, partial(self._group_by, grouping), checked=chosen)

    def _group_by(self, grouping: Grouping | None) -> None:
        self.incidents.group_by(grouping)
        self._grouping.setText(f"Group by: {grouping or 'incident'}")
        self._update()

    def _update(self) -> None:
        state, page = self.state, self._pages.currentWidget()
        if self._wanted and state.result:
            wanted, self._wanted = self._wanted, ""
            self._group_by(None)
            self.incidents.cards.reveal(wanted)
        on_list = page is self.incidents
        about: dict[QWidget, str] = {
            self.unseen: "The alerts say nothing about what is missing here.",
            self.rule_sets: "Changes apply to every case, from its next triage.",
            self.harmless: "Triage leaves these out. The ledger keeps each mark, even if it is taken back.",
        }
        title, detail = self._headline() if on_list or not page else (page.accessibleName(), about[page])
        self._title.set_text(title)
        self._about.set_text(detail)
        self._about.setVisible(bool(detail))
        self._back.setVisible(not on_list)
        self._grouping.setVisible(on_list and bool(state.result and state.result.alerts))
        self._marks.setVisible(on_list and bool(state.verdicts.marks))
        self._marks.setText(f"Harmless: {len(state.verdicts.marks):,}")
        self._rules.setVisible(on_list)
        self._unseen.setVisible(on_list)
        self._show_notices(on_list)
        self._show_progress()

    def _headline(self) -> tuple[str, str]:
        state = self.state
        if not (result := state.result):
            return "Not triaged yet" if state.is_loaded and not state.error else "Alerts", ""
        count, harmless = len(result.report.incidents), len(state.verdicts.incidents)
        title = f"{counted(count, 'incident') if count else 'No incident'}, from {counted(len(result.alerts), 'alert')}"
        _, events, ran, not_logged, failed = result.run.counts
        detail = f"{counted(ran, 'rule')} ran on {counted(events, 'event')} in {duration(result.run.duration_ms)}."
        detail += f" {not_logged:,} had no log to run on." if not_logged else ""
        detail += f" {failed:,} could not be run." if failed else ""
        return title + (f" ({harmless:,} harmless)" if harmless else ""), detail

    def _show_notices(self, on_list: bool) -> None:
        state, result = self.state, self.state.result
        notices: list[tuple[str, str, str, str]] = []
        if state.error:
            notices.append(("bad", "The last triage cannot be shown", state.error, "Run triage again"))
        if state.running:
            notices.clear()
        elif state.failure:
            earlier = " What is listed is from an earlier triage." if result and state.status.unfinished else ""
            notices.append(("bad", "Triage did not finish", state.failure + earlier, "Run triage again"))
        elif reasons := state.outdated():
            notices.append(("warn", "", f"This triage is out of date. {' '.join(reasons)}", "Run triage again"))
        if result and result.run.partial and on_list:
            notices.append(("warn", "", "This result is partial: some records or rules could not be used.", ""))
        if result and not result.report.incidents and on_list:
            notices.append(("", "No rule raised an alarm", _NOT_AN_ALL_CLEAR, ""))
        untriaged = state.is_loaded and on_list and not (result or notices or state.running)
        if (shown := (notices, untriaged, state.status.sources)) != self._shown_notices:
            self._shown_notices = shown
            clear_layout(self._notices)
            for tone, headline, text, action in notices:
                self._notices.addWidget(Banner(tone, headline, text, action=(action, state.triage) if action else None))
            if untriaged:
                self._notices.addWidget(self._invitation())

    def _invitation(self) -> QWidget:
        text = (
            "Triage runs the detection rules on every event, and tells what they find as incidents. It needs no model."
        )
        start = button("Run triage", self.state.triage, "primary")
        if not self.state.status.sources:
            text = f"Drop logs on this window first. {text}"
            start.setEnabled(False)
        return frame(column(Label(text, wrap=True), start, spacing=12, margins=(16, 16, 16, 16)), "card")

    def _show_progress(self) -> None:
        self._progress.setVisible(self.state.running)
        if self.state.running:
            live = self._session.live
            progress = next(iter(live.calls.values()), live.progress)
            fraction = progress.fraction if progress else None
            self._progress_text.set_text(f"Triage is running. {progress.text if progress else ''}")
            self._progress_bar.setMaximum(0 if fraction is None else 1000)
            self._progress_bar.setValue(round((fraction or 0) * 1000))
            self._stop.setVisible(self._session.running)
