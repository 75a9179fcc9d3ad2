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
from casework.ui.widgets.controls import STRETCH, Handler, Label, as_tooltip, button, frame, restyle, row
from casework.ui.zone_button import ZoneButton

_ABOUT_THE_CHECK = (
    "Everything that is done in a case is entered in its ledger. Verifying compares all that it holds with that "
    "ledger, and has covered {}. It does not judge whether that is true. Click to verify now."
)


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
            found, entries = self._session.verified.get(case.folder), case.head().seq
            text, tone = _state_of_record(found, entries)
            self._record.setText(text)
            checked = f"{found.entries if found else 0:,} of its {counted(entries, 'entry', 'entries')}"
            self._record.setToolTip(as_tooltip(_ABOUT_THE_CHECK.format(checked)))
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
    """Return the text and the tone for the record's state. What is newer than the check is not called unaltered."""
    if found is None:
        return "Case not verified yet", "muted"
    if not found.ok:
        return f"✗ Case failed verification: {counted(len(found.problems), 'problem')}", "bad"
    return f"✓ Case unaltered{' when last verified' if entries > found.entries else ''}", "good"
