"""The banner that offers triage after files are attached."""

from functools import partial

from PySide6.QtWidgets import QFrame

from casework.records.formatting import counted, shortened
from casework.records.updates import EngineUpdate, MessageSaved
from casework.ui.case_actions import CaseActions
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import ElidedLabel, button, restyle, row


class TriageOffer(QFrame):
    """Offers to triage the newly attached sources, until the analyst accepts or declines."""

    def __init__(self, session: WindowSession, actions: CaseActions) -> None:
        super().__init__()
        restyle(self, role="banner")
        self._session, self._actions = session, actions
        self._names: list[str] = []
        self._case = session.case
        self._text = ElidedLabel()
        self._accept = button("Triage", self._start_triage, "primary")
        layout = row(spacing=12, margins=(12, 6, 8, 6))
        layout.addWidget(self._text, 1)
        layout.addLayout(row(button("Not now", self._dismiss, "link", "muted"), self._accept, spacing=12))
        self.setLayout(layout)
        self.hide()
        session.attached.connect(self._offer)
        session.changed.connect(self._update)
        session.happened.connect(self._dismiss_on_triage)

    def _offer(self, names: list[str]) -> None:
        self._names, self._case = list(dict.fromkeys([*self._names, *names])), self._session.case
        what = shortened(self._names[0], 40) if len(self._names) == 1 else counted(len(self._names), "new source")
        self._text.set_text(f"Run triage on {what}? This first check needs no model.")
        self._update()

    def _update(self) -> None:
        if self._session.case is not self._case:
            self._names = []
        # A second turn cannot begin while one is running, so the offer is hidden until it ends.
        self.setVisible(bool(self._names) and not self._session.running)

    def _dismiss_on_triage(self, event: EngineUpdate) -> None:
        triaging = ("/triage", "/investigate")
        if isinstance(event, MessageSaved) and event.message.text.strip().lower().startswith(triaging):
            self._dismiss()

    def _start_triage(self) -> None:
        self._actions.start(partial(self._actions.triage, self._names))
        self._dismiss()

    def _dismiss(self) -> None:
        self._names = []
        self.hide()
