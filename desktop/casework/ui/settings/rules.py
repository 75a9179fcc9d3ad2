"""The Rules page of the settings."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QPushButton, QWidget

from casework.records.calls import Decision
from casework.records.errors import CaseworkError, UsageError
from casework.records.settings import SavedRule
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import (
    STRETCH,
    Handler,
    Label,
    button,
    clear_layout,
    column,
    frame,
    line_edit,
    restyle,
    row,
    scrolling,
)
from casework.ui.widgets.dialogs import MARGINS
from casework.workspace import rules

_ABOUT = (
    "Without any rule, the assistant can read the case's files and the paths that you type, and write drafts into "
    "the case. Everything else needs your approval. If several rules match, Deny comes first, then Ask, then Allow. "
    "No rule can give access to a case's internal files or override its TLP level."
)
_SUBJECTS = {
    "": ("Anywhere", ""),
    "path": ("On the path", "A file, or a folder and everything in it"),
    "host": ("To the host", "example.org, with its subdomains"),
    "command": ("Commands that start with", "git status"),
}
_TONES = {Decision.ALLOW: "good", Decision.ASK: "warn", Decision.DENY: "bad"}


class RulesPage(QWidget):
    """Lists the saved rules, and lets the analyst add and revoke them."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._preferences = session.workspace.preferences
        self._definitions = {spec.name: spec.definition for spec in session.workspace.tools() if spec.origin}
        self._list = column(spacing=6)
        self.decision, self.tool, self.subject, self.after = QComboBox(), QComboBox(), QComboBox(), QComboBox()
        self.value = line_edit("Path, host or command")
        # Ask is the default, so that a rule added in a hurry allows nothing.
        for decision in (Decision.ASK, Decision.DENY, Decision.ALLOW):
            self.decision.addItem(decision.capitalize(), decision.value)
        for combo, none in ((self.tool, "Any tool"), (self.after, "No condition")):
            combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            combo.addItem(none, "")
            for spec in session.workspace.tools():
                combo.addItem(spec.name, spec.name)
        for field, (text, _) in _SUBJECTS.items():
            self.subject.addItem(text, field)
        self.subject.currentIndexChanged.connect(self._describe_subject)
        self.outcome = Label(tone="bad", wrap=True)
        form = QFormLayout(verticalSpacing=8, horizontalSpacing=14)
        form.addRow("New rule", row(self.decision, self.tool))
        form.addRow("Where", row(self.subject, self.value))
        form.addRow("Only after", self.after)
        foot = row()
        foot.addWidget(self.outcome, 1)
        foot.addWidget(button("Add rule", partial(self._change, self._add), "primary"))
        listed = scrolling("Saved rules", column(self._list, STRETCH))
        self.setLayout(column(Label(_ABOUT, tone="muted", wrap=True), listed, form, foot, spacing=10, margins=MARGINS))
        self._describe_subject()
        self._change(lambda: None)

    def _describe_subject(self) -> None:
        self.value.setEnabled(bool(self.subject.currentData()))
        self.value.setPlaceholderText(_SUBJECTS[self.subject.currentData()][1])

    def _add(self) -> None:
        subject = {field: self.value.text().strip()} if (field := self.subject.currentData()) else {}
        if subject and not subject[field]:
            raise UsageError(f"Type the {field}. Without one, the rule would cover everything.")
        decision, tool = Decision(self.decision.currentData()), self.tool.currentData()
        pinned = self._definitions.get(tool, "") if decision is Decision.ALLOW else ""
        rule = SavedRule(decision, tool, after=self.after.currentData(), definition=pinned, **subject)
        rules.add_rule(self._preferences, rule)
        self.value.clear()

    def _revoke(self, rule: SavedRule, revoke: QPushButton, sentence: Label) -> None:
        """Revoke a rule and leave its row in place, so that a second click cannot land on the next rule."""
        try:
            rules.revoke_rule(self._preferences, rule)
        except CaseworkError as error:
            self.outcome.set_text(str(error))
            return
        self.outcome.set_text("")
        restyle(sentence, tone="muted")
        revoke.setText("Revoked")
        # Disabling a button that has the focus would move the focus to the next rule's button.
        self.decision.setFocus()
        revoke.setEnabled(False)

    def _change(self, change: Handler) -> None:
        try:
            change()
            saved_rules = self._preferences.read().rules
        except CaseworkError as error:
            self.outcome.set_text(str(error))
            return
        self.outcome.set_text("")
        clear_layout(self._list)
        for rule in saved_rules:
            sentence = Label(wrap=True)
            sentence.set_text(rule.sentence)
            line = row(
                Label(rule.decision.upper(), "strong", _TONES[rule.decision]), spacing=10, margins=(12, 7, 12, 7)
            )
            line.addWidget(sentence, 1)
            revoke = button("Revoke", role="link")
            revoke.clicked.connect(partial(self._revoke, rule, revoke, sentence))
            line.addWidget(revoke)
            self._list.addWidget(frame(line, "card"))
        if not saved_rules:
            self._list.addWidget(Label("There are no saved rules."))
