"""The dialog that shows the history of a memory item."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QDialog, QFormLayout, QFrame, QWidget

from casework.records.formatting import moment, shortened
from casework.records.memory import NOUNS, MemoryItem, Revision
from casework.ui.memory.forms import form_values, label
from casework.ui.memory.phrases import who
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, Label, button, column, frame, row, scrolling
from casework.ui.widgets.dialogs import MARGINS

_MOST = 100


class HistoryDialog(QDialog):
    """Lists each revision of an item and who wrote it. Accepting the dialog asks to undo the last change."""

    def __init__(self, parent: QWidget, session: WindowSession, revisions: Sequence[Revision]) -> None:
        super().__init__(parent)
        self._session = session
        item = revisions[-1].item
        self.setWindowTitle(title := f"History of {NOUNS[type(item)]} {item.id}")
        self.resize(600, 460)
        steps = list(zip([None, *(each.item for each in revisions)], revisions, strict=False))
        listed = column(*(self._card(*step) for step in reversed(steps[-_MOST:])))
        if len(steps) > _MOST:
            listed.addWidget(Label(f"Earlier revisions in the case's ledger: {len(steps) - _MOST:,}.", tone="muted"))
        close = button("Close", self.reject, "primary")
        foot = row(button("Undo the last change", self.accept), STRETCH, close)
        self.setLayout(
            column(
                Label(title, "title"),
                scrolling("Revisions", column(listed, STRETCH)),
                foot,
                spacing=12,
                margins=MARGINS,
            )
        )
        close.setDefault(True)
        close.setFocus()

    def _card(self, before: MemoryItem | None, revision: Revision) -> QFrame:
        writer, case = revision.item.writer, self._session.case
        head = row(Label(f"{revision.action.capitalize()} by {who(writer)}", "strong"))
        if writer.call:
            show = partial(self._session.evidence_wanted.emit, writer.call, None, None)
            head.addWidget(chip := button(writer.call, show, "chip"))
            chip.clicked.connect(self.reject)
        head.addStretch(1)
        head.addWidget(Label(moment(revision.at), tone="muted"))
        form = QFormLayout(verticalSpacing=4, horizontalSpacing=14)
        old = form_values(before) if before else {"removed": "no"}
        for name, text in form_values(revision.item).items():
            if text != (was := old.get(name, "")):
                values = column(_wrapped(text or "(cleared)"), spacing=1)
                if was:
                    values.addWidget(_wrapped(f"was: {was}", "muted"))
                form.addRow(Label(label(revision.item, name), tone="muted"), values)
        if case and writer.conversation:
            title = case.conversation(writer.conversation).title or "New conversation"
            go = button(shortened(title, 50), partial(self._session.go, case, writer.conversation), "link")
            go.clicked.connect(self.reject)
            form.addRow(Label("Conversation", tone="muted"), go)
        return frame(column(head, form, spacing=6, margins=(12, 9, 12, 9)), "card")


def _wrapped(text: str, tone: str = "") -> Label:
    made = Label(tone=tone, wrap=True)
    made.set_text(text)
    return made
