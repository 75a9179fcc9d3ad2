"""The status bar at the bottom of the main window."""

from contextlib import suppress

from PySide6.QtWidgets import QStatusBar

from casework.records.errors import CaseworkError
from casework.records.formatting import counted
from casework.records.models import UNKNOWN_DESTINATION, describe_destination
from casework.records.settings import ModelProfile
from casework.records.verification import Verification
from casework.ui.prompts import PromptQueue
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, Handler, Label, button, frame, restyle, row
from casework.ui.zone_button import ZoneButton


class StatusBar(QStatusBar):
    """Shows whether the record is verified, where case data is sent, and how many approvals are waiting."""

    def __init__(self, session: WindowSession, questions: PromptQueue, verify: Handler) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self._session, self._questions = session, questions
        self._profile: ModelProfile | None = None
        self._record, self._destination = button("", verify, "link", "muted"), Label()
        self._waiting = button("", self._go_to_question, "link", "warn")
        parts = self._record, self._destination, STRETCH, self._waiting, ZoneButton(session)
        self.addWidget(frame(row(*parts, spacing=22, margins=(12, 0, 12, 0))), 1)
        session.changed.connect(self._update)
        questions.changed.connect(self._update)

    def _update(self) -> None:
        case = self._session.case
        self._record.setVisible(case is not None)
        if case is not None:
            text, tone = _state_of_record(self._session.verified.get(case.folder), case.head().seq)
            self._record.setText(text)
            restyle(self._record, tone=tone)
        self._show_destination()
        waiting = len(self._questions.waiting)
        self._waiting.setText(f"{counted(waiting, 'approval')} waiting")
        self._waiting.setVisible(bool(waiting))

    def _show_destination(self) -> None:
        workspace = self._session.workspace
        try:
            profile = workspace.preferences.profile()
            host = workspace.models.destination(profile)
        except CaseworkError:
            self._destination.set_text("No usable model", "bad")
            return
        self._destination.set_text(describe_destination(host), "warn" if host else "muted")
        if profile != self._profile:
            self._profile = profile
            # Reading a key may open a keyring prompt, so a server that needs a key is not contacted until a question.
            wanted = host == UNKNOWN_DESTINATION and not profile.needs_key
            self._session.tasks.replace(self, self._check_destination(profile) if wanted else None)

    async def _check_destination(self, profile: ModelProfile) -> None:
        with suppress(CaseworkError):
            await self._session.workspace.models.check_destination(profile)
        self._show_destination()

    def _go_to_question(self) -> None:
        for conversation_ref in self._questions.waiting:
            if (
                conversation_ref.folder
                and conversation_ref.conversation
                and conversation_ref != self._session.conversation_ref
            ):
                self._session.open(conversation_ref.folder, conversation_ref.conversation)
                return


def _state_of_record(found: Verification | None, entries: int) -> tuple[str, str]:
    """Return the text and the tone for the record's state. Only the checked entries are called intact."""
    if found is None:
        return f"{counted(entries, 'entry', 'entries')}, not verified yet", "muted"
    if not found.ok:
        return f"✗ Record failed verification: {counted(len(found.problems), 'problem')}", "bad"
    since = f", {entries - found.entries:,} newer not checked" if entries > found.entries else ""
    return f"✓ Record intact, {counted(found.entries, 'entry', 'entries')}{since}", "good"
