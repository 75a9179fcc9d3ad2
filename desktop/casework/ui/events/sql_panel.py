"""The panel in which the analyst filters with SQL, and runs the view as a recorded query."""

import json

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from casework.ui.session import ConversationRef, WindowSession
from casework.ui.widgets.controls import Label, as_tooltip, button, column, line_edit, restyle, row
from casework.ui.widgets.statuses import style_of
from casework.ui.widgets.tasks import show_errors_in

_ADVICE = "The whole view, which you may edit. A run is saved as evidence."
_EXAMPLE = "A condition in SQL, such as dest_port > 1024 AND process ILIKE '%.exe'"


class SqlPanel(QWidget):
    """Holds a condition that filters the grid, and the SELECT for the whole view."""

    condition_wanted = Signal(str)

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._shown = ("", "")
        self.condition = line_edit("Condition in SQL", _EXAMPLE, "mono")
        self.query = QPlainTextEdit(tabChangesFocus=True)
        restyle(self.query, role="output")
        self.query.setAccessibleName("The view as a query")
        self.query.setFixedHeight(74)
        self._outcome = Label(_ADVICE, tone="muted", wrap=True)
        self._running = False
        self._run = button("Run and record", self._run_or_stop, "small")
        self._run.setToolTip(as_tooltip("Ctrl+Enter"))
        self.condition.returnPressed.connect(self._apply)
        QShortcut(QKeySequence("Ctrl+Return"), self.query, self._run.click, context=Qt.ShortcutContext.WidgetShortcut)
        foot = row(self._outcome, self._run)
        foot.setStretch(0, 1)
        where = row(Label("WHERE", "mono", "muted"), self.condition, button("Filter", self._apply))
        self.setLayout(column(where, self.query, foot, spacing=6))
        self.setFocusProxy(self.condition)

    def present(self, condition: str, query: str) -> None:
        """Show a view's SQL. What the analyst has typed stays for as long as the view does."""
        if condition != self._shown[0]:
            self.condition.setText(condition)
        if query != self._shown[1]:
            self.query.setPlainText(query)
        self._shown = condition, query

    def forget(self) -> None:
        self._session.tasks.replace(self, None)
        self._shown = ("", "")
        self.condition.setText("")
        self.query.setPlainText("")
        self._outcome.set_text(_ADVICE, "muted")

    def _apply(self) -> None:
        self.condition_wanted.emit(self.condition.text().strip())

    def _run_or_stop(self) -> None:
        self._session.tasks.replace(self, None if self._running else show_errors_in(self._record(), self._outcome))

    async def _record(self) -> None:
        session, arguments = self._session, json.dumps({"sql": self.query.toPlainText().strip()}, ensure_ascii=False)
        if (case := session.case) is None:
            return
        self._running = True
        self._run.setText("Stop")
        self._outcome.set_text("Running the query…", "muted")
        try:
            call = await case.call("logs__query", arguments, session.frontend(ConversationRef(case.folder, None)))
        finally:
            self._running = False
            self._run.setText("Run and record")
            self._outcome.set_text(_ADVICE, "muted")
            session.catch_up()
        if call.error:
            self._outcome.set_text(f"{style_of(call).words}. {call.error}", "bad")
        elif case is session.case:
            self._outcome.set_text(f"Saved as {call.id}. {call.summary}", "warn" if call.partial else "muted")
            session.evidence_wanted.emit(call.id, None, None)
