"""The approval dialog. It shows exactly what will run, where, why it needs approval, and who asked for it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QCheckBox, QDialog, QFrame, QPlainTextEdit, QWidget

from casework.records.approvals import Approval, ApprovalRequest, effects_to_show
from casework.records.calls import Call
from casework.records.formatting import counted, visible
from casework.ui.widgets.controls import STRETCH, ElidedLabel, Label, button, column, line_edit, restyle, row, scrolling
from casework.ui.widgets.dialogs import MARGINS
from casework.ui.widgets.statuses import named_arguments

_WIDTH = 660
_CHARACTERS_PER_ROW = 74
_ROWS = 9


class VerbatimText(QPlainTextEdit):
    """A text box that hides nothing. Control characters are shown as codes, and each line feed has a sign."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(visible(text, keep="\n").replace("\n", "↵\n"))
        restyle(self, role="output")
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self.rows = sum(len(line) // _CHARACTERS_PER_ROW + 1 for line in self.toPlainText().split("\n"))
        self.setFixedHeight(min(self.rows, _ROWS) * 17 + 16)


class _CallChoice(QFrame):
    def __init__(self, call: Call, title: str, *, alone: bool) -> None:
        super().__init__()
        restyle(self, role="card")
        self.approved = QCheckBox("Approve this call")
        self.approved.setChecked(alone)
        self.remembered = QCheckBox("Do not ask again for this host in this conversation")
        self.safe = QCheckBox("Mark this tool as safe, in every case, until its definition changes")
        self.tool = call.tool
        heading = row(
            Label(call.id, "chip"), ElidedLabel(title, "strong"), ElidedLabel(call.tool, "mono", "muted"), STRETCH
        )
        heading.addWidget(self.approved)
        self._lines = column(heading, spacing=6, margins=(12, 10, 12, 12))
        self.setLayout(self._lines)
        self._lines.addWidget(Label(f"Why approval is needed: {call.policy.reason if call.policy else ''}", wrap=True))
        arguments = named_arguments(call)
        for name, value in arguments.items():
            self._add_verbatim(name.replace("_", " ").capitalize(), value)
        effects, further = effects_to_show(call)
        for effect in effects:
            if effect.target not in arguments.values():
                self._add_verbatim(effect.note or "Resolves to", effect.target)
            elif effect.note:
                self._lines.addWidget(Label(visible(effect.note), tone="muted", wrap=True))
        if further:
            self._lines.addWidget(Label(f"It also reads {counted(further, 'more file')}.", tone="muted"))
        self._lines.addWidget(self.remembered)
        self._lines.addWidget(self.safe)
        self.definition = next((effect.definition for effect in call.effects if effect.definition), "")
        self.safe.setVisible(bool(self.definition))
        self.approved.setVisible(not alone)
        self.remembered.setVisible(call.grantable)

    def _add_verbatim(self, name: str, text: str) -> None:
        box = VerbatimText(name, text)
        self._lines.addWidget(Label(visible(name), tone="muted", wrap=True))
        self._lines.addWidget(box)
        non_ascii = any(not c.isascii() and c.isalpha() for c in text)
        warnings = [
            f"The text has {counted(len(text), 'character')}. Scroll to read the rest." if box.rows > _ROWS else "",
            "The text contains hidden characters, shown as ⟨U+…⟩." if visible(text, keep="\n") != text else "",
            "The text contains non-ASCII letters, which can look like other letters." if non_ascii else "",
        ]
        for warning in filter(None, warnings):
            self._lines.addWidget(Label(f"! {warning}", tone="warn", wrap=True))


class ApprovalDialog(QDialog):
    """Asks the analyst to approve one or more calls.

    Enter, Escape and closing the dialog all deny. It is not modal, so that the analyst can read the evidence first.
    """

    def __init__(self, parent: QWidget, request: ApprovalRequest, titles: dict[str, str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Approval needed")
        alone = len(request.calls) == 1
        self._choices = [_CallChoice(call, titles.get(call.tool, "Tool"), alone=alone) for call in request.calls]
        self._reason = line_edit("Reason for denying", "If you deny, you can tell the model why")
        self._approve = button("Approve" if alone else "Run approved calls", self.accept)
        deny = button("Deny" if alone else "Deny all", self.reject, "primary")
        deny.setDefault(True)
        origin = Label(tone="muted", wrap=True)
        wanted_by = f"the conversation “{request.conversation_title}”" if request.conversation else "you"
        origin.set_text(f"Requested by {wanted_by}, in the case “{request.case}”. Nothing runs until you approve.")
        cards = scrolling("Calls to approve", column(*self._choices, STRETCH))
        title = Label("Approve this call?" if alone else f"Approve these {len(request.calls)} calls?", "title")
        self.setLayout(
            column(title, origin, cards, row(self._reason, self._approve, deny), spacing=10, margins=MARGINS)
        )
        for choice in self._choices:
            choice.approved.toggled.connect(self._update)
        self._update()
        self.ensurePolished()
        needed = sum(choice.heightForWidth(_WIDTH - 44) + 8 for choice in self._choices)
        self.resize(_WIDTH, min(needed + 160, 660))
        # The focus starts here, so that keys typed for the composer cannot approve anything.
        self._reason.setFocus(Qt.FocusReason.OtherFocusReason)

    def answers(self, approver: str) -> list[Approval]:
        """Return an approval or a denial for each call, in the order of the request."""
        accepted = self.result() == QDialog.DialogCode.Accepted
        reason = self._reason.text().strip()
        denial = Approval(reason=f"The analyst said: {reason}" if reason else "The analyst said no.")
        return [
            Approval(approver, for_conversation=choice.remembered.isChecked())
            if accepted and choice.approved.isChecked()
            else denial
            for choice in self._choices
        ]

    def marked_safe(self) -> dict[str, str]:
        """Return the approved tools that were marked as safe, each with the definition that was shown."""
        approved = [each for each in self._choices if each.approved.isChecked() and self.result()]
        return {each.tool: each.definition for each in approved if each.safe.isChecked()}

    def _update(self) -> None:
        self._approve.setEnabled(any(choice.approved.isChecked() for choice in self._choices))
