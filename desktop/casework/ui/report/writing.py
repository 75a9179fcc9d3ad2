"""The editors of the report's summary and recommendations."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from casework.records.approvals import Confirmation
from casework.records.conversations import StopReason
from casework.records.report import LONGEST_TEXT, ProposedSummary, ReportPlan
from casework.ui.report.state import ReportState
from casework.ui.widgets.banner import Banner
from casework.ui.widgets.controls import STRETCH, Label, button, clear_layout, column, row
from casework.ui.widgets.dialogs import confirm
from casework.workspace.report import CaseReport

_SAVE_AFTER_MS = 900
_MOST_NOTES = 4
_STANDARD = "Casework wrote this from the case, and keeps it up to date. Type to make it your own."
_OWN = "These are your words. **Bold**, lists and citations such as [E2:5] work."
_STALE = (
    "warn",
    "",
    "The findings or the sources have changed since this was written. Edit it, or say that it is right.",
)
_TOO_LONG = f"That was not added, because the text may have at most {LONGEST_TEXT:,} characters."


class ReportTextEditor(QWidget):
    """Edits a text of the report. It shows the standard text until the analyst types, and saves after a pause."""

    def __init__(
        self,
        state: ReportState,
        name: str,
        texts: Callable[[], tuple[str, str]],
        write: Callable[[CaseReport, str], Awaitable[ReportPlan]],
    ) -> None:
        """`texts` returns the analyst's own text, which may be empty, and the standard one."""
        super().__init__()
        self._state, self._texts, self._write = state, texts, write
        self.editor = QPlainTextEdit(tabChangesFocus=True)
        self.editor.setAccessibleName(name)
        self._about, self._notices = Label("", "note", "muted", wrap=True), column()
        self._reset = button("Use the standard text", lambda: state.session.tasks.start(self._use_standard()), "link")
        self._buttons = row(STRETCH, self._reset)
        layout = column(self._notices, self._about)
        layout.addWidget(self.editor, 1)
        layout.addLayout(self._buttons)
        self.setLayout(layout)
        self.setFocusProxy(self.editor)
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._timer.timeout.connect(self.save)
        self._is_typed, self._loaded = False, ""
        self.editor.textChanged.connect(self._typed)
        state.changed.connect(self._update)
        state.leaving.connect(self._leave)

    def save(self) -> None:
        """Save what has been typed."""
        self._timer.stop()
        if self._is_typed:
            self._is_typed, self._loaded = False, self.editor.toPlainText().strip()
            self._store(self._loaded)

    def hideEvent(self, _: QHideEvent) -> None:
        self.save()

    def _store(self, text: str) -> None:
        # A text that equals the standard one is saved as none, so that it goes on following the case.
        own = "" if text == self._texts()[1] else text
        self._state.save(lambda report: self._write(report, own))

    def _typed(self) -> None:
        if self.editor.document().characterCount() - 1 > LONGEST_TEXT:
            self._state.session.failed.emit(_TOO_LONG)
            QTimer.singleShot(0, self.editor, self.editor.undo)
            return
        self._is_typed = True
        self._timer.start()
        self._update()

    def _leave(self) -> None:
        self.save()
        self._is_typed = False
        self._load("", always=True)

    def _update(self) -> None:
        own, standard = self._texts()
        # An emptied text stays empty while the analyst is in the editor, since they are about to write their own.
        is_starting = self.editor.hasFocus() and not own and self.editor.document().isUndoAvailable()
        if not (self._is_typed or self._state.is_saving or is_starting):
            self._load(own or standard)
        self._about.set_text(_OWN if own else _STANDARD)
        self._reset.setVisible(bool(own))
        self.editor.setReadOnly(not (own or self._state.preview))

    def _load(self, text: str, *, always: bool = False) -> None:
        if always or text != self._loaded:
            self._loaded = text
            self.editor.blockSignals(True)
            self.editor.setPlainText(text)
            self.editor.blockSignals(False)

    async def _use_standard(self) -> None:
        question = Confirmation("Use the standard text?", "Your own text is taken out of the report.", "Use it")
        if await confirm(self, question, risky=True):
            self._is_typed = False
            self._load(self._texts()[1], always=True)
            self._state.save(lambda report: self._write(report, ""))


class SummaryEditor(ReportTextEditor):
    """Edits the summary. A model's draft takes its place in the editor, until the analyst approves or discards that."""

    def __init__(self, state: ReportState) -> None:
        self._proposal: ProposedSummary | None = None
        self._is_drafting, self._problem = False, ""
        self._shown_notices: object = None
        super().__init__(
            state, "Summary", lambda: (state.plan.summary, state.outline.summary), CaseReport.write_summary
        )
        self._draft = button("Draft with the assistant", lambda: state.session.tasks.start(self._ask()))
        self._approve, self._discard = button("Approve", self._take, "primary"), button("Discard", self._drop)
        for place, each in enumerate((self._draft, self._approve, self._discard)):
            self._buttons.insertWidget(place, each)
        self._update()

    def _store(self, text: str) -> None:
        if self._proposal:
            self._state.save(lambda report: report.change(proposed_text=text))
        else:
            super()._store(text)

    def _update(self) -> None:
        proposal = self._state.proposal
        is_another = (proposal and proposal.message) != (self._proposal and self._proposal.message)
        if is_another and not self._state.is_saving:
            if not self._proposal:
                self.save()
            self._proposal, self._is_typed = proposal, False
            self._load(proposal.text if proposal else "", always=True)
        if not self._proposal:
            super()._update()
        else:
            self.editor.setReadOnly(False)
            self._reset.hide()
        self._about.setVisible(not self._proposal)
        self._draft.setVisible(not self._proposal)
        self._draft.setEnabled(not self._is_drafting)
        for each in (self._approve, self._discard):
            each.setVisible(bool(self._proposal))
        self._show_notices()

    def _leave(self) -> None:
        super()._leave()
        self._proposal = None

    def _show_notices(self) -> None:
        notices: list[tuple[str, ...]] = []
        if self._is_drafting:
            notices.append(("", "", "The assistant is drafting the summary. The chat shows its work, and can stop it."))
        elif proposal := self._proposal:
            facts = [f"{{{{{evidence}}}}} prints as: {sentence}" for evidence, sentence in proposal.facts.items()]
            about = "Read and edit it. It is not in the report until you approve it."
            notices.append(("", f"A draft by {proposal.model}", about, *facts[:_MOST_NOTES]))
            if proposal.warnings:
                notices.append(("bad", "The evidence does not support all of it", *proposal.warnings[:_MOST_NOTES]))
        elif self._problem:
            notices.append(("bad", "No draft was made", self._problem))
        elif self._state.is_stale and self._state.plan.summary:
            notices.append(_STALE)
        if notices != self._shown_notices:
            self._shown_notices = notices
            clear_layout(self._notices)
            for notice in notices:
                self._notices.addWidget(Banner(*notice))
            if notices == [_STALE]:
                self._notices.addWidget(button("It is still right", self._keep))

    async def _ask(self) -> None:
        self.save()
        self._is_drafting, self._problem = True, ""
        self._update()
        try:
            await self._state.until_saved()
            turn = await self._state.session.ask("/summary", stay=True)
            self._problem = turn.cause or ("" if turn.stop_reason is StopReason.COMPLETED else "It was stopped.")
        finally:
            self._is_drafting = False
            self._update()

    def _keep(self) -> None:
        self._store(self.editor.toPlainText().strip())

    def _take(self) -> None:
        if proposal := self._proposal:
            text, self._is_typed = self.editor.toPlainText(), False
            self._state.save(lambda report: report.approve(proposal, text))

    def _drop(self) -> None:
        self._is_typed = False
        self._state.save(lambda report: report.change(proposed_message="", proposed_text=""))
