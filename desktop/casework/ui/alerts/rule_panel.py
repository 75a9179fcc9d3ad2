"""The panel under the list, which says why the selected step or alert matched."""

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QComboBox, QFrame, QPlainTextEdit

from casework.records.detection import DetectionMatch
from casework.records.errors import CaseworkError
from casework.records.formatting import shortened, visible
from casework.ui.alerts.actions import AlertActions, main_alerts
from casework.ui.alerts.rows import CardRow, StepRow
from casework.ui.alerts.state import AlertsState
from casework.ui.widgets.controls import ElidedLabel, button, clear_layout, column, frame, restyle, row
from casework.workspace.alerts import AlertLine

_LONGEST_TEXT = 60_000


class RulePanel(QFrame):
    """Names the rule's author, offers the row's actions, and unfolds to the fields that matched and the rule's text."""

    def __init__(self, state: AlertsState, actions: AlertActions) -> None:
        super().__init__()
        restyle(self, role="panel")
        self._state, self._actions = state, actions
        self._alerts: list[AlertLine] = []
        self._credit, self._buttons = ElidedLabel(tone="muted"), row()
        self._toggle = button("Show the rule", self._fold, "link")
        self._rules = QComboBox()
        restyle(self._rules, role="small")
        self._rules.setAccessibleName("Rules that matched")
        self._rules.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._rules.activated.connect(lambda _: self._load())
        self._facts, self._text = _text_box("What matched"), _text_box("The rule's text")
        self._text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._body = frame(column(self._rules, row(self._facts, self._text), spacing=6))
        self._body.setFixedHeight(210)
        self._body.hide()
        bar = row(self._toggle, spacing=12)
        bar.addWidget(self._credit, 1)
        bar.addLayout(self._buttons)
        self.setLayout(column(bar, self._body, margins=(24, 8, 20, 8)))
        self.hide()

    def present(self, shown: CardRow | None) -> None:
        is_alert = isinstance(shown, StepRow | AlertLine)
        self._alerts = alerts = main_alerts(shown, self._actions.alerts_of(shown)) if shown and is_alert else []
        self._rules.clear()
        self._rules.addItems([visible(f"{each.level.capitalize()}: {each.title}") for each in self._alerts])
        self._rules.setVisible(len(self._alerts) > 1)
        clear_layout(self._buttons)
        for action in self._actions.of(shown) if shown and alerts else ():
            self._buttons.addWidget(button(action.text, action.run, "small"))
        self.setVisible(bool(alerts))
        self._load()

    def _fold(self) -> None:
        self._body.setVisible(self._body.isHidden())
        self._toggle.setText("Show the rule" if self._body.isHidden() else "Hide the rule")
        self._load()

    def _load(self) -> None:
        alert = self._alerts[self._rules.currentIndex()] if self._alerts else None
        others = f" · {len(self._alerts)} rules matched" if len(self._alerts) > 1 else ""
        self._credit.set_text(f"By {alert.author or 'an unnamed author'}{others}" if alert else "")
        self._facts.clear()
        self._text.clear()
        self._state.session.tasks.replace(self, self._read(alert) if alert and not self._body.isHidden() else None)

    async def _read(self, alert: AlertLine) -> None:
        state = self._state
        if not (state.alerts and (result := state.result)):
            return
        match = await state.alerts.match(result, alert)
        self._facts.setPlainText(_facts(match))
        try:
            rule = await state.session.workspace.rule_sets.rule_text(match.rule_set, match.rule_id)
        except (CaseworkError, OSError) as error:
            self._text.setPlainText(f"The rule's text cannot be shown.\n{error}")
            return
        self._facts.setPlainText(_facts(match, rule.description, rule.licence, rule.file))
        changed = state.sets is not None and not result.ran_with(state.sets)
        note = "# The rules have changed since the triage. This is the text as it is now.\n" if changed else ""
        # The rules that a correlation counts are usually above it in its file.
        before, after = rule.text[: rule.start][-_LONGEST_TEXT:], shortened(rule.text[rule.start :], _LONGEST_TEXT)
        self._text.setPlainText(visible(before + note + after, keep="\n\t"))
        self._text.setTextCursor(QTextCursor(self._text.document().findBlockByNumber(before.count("\n"))))
        self._text.verticalScrollBar().setValue(before.count("\n"))


def _text_box(name: str) -> QPlainTextEdit:
    box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    box.setAccessibleName(name)
    restyle(box, role="output")
    return box


def _facts(match: DetectionMatch, description: str = "", licence: str = "", file: str = "") -> str:
    about = {
        "Author": match.author or "not named",
        "Licence": match.licence or licence,
        "Link": match.link,
        "Techniques": ", ".join(match.techniques),
        "Set": match.rule_set,
        "File": file,
        "Id": match.rule_id,
    }
    matched = match.fields | (match.group or {}) | ({} if match.count is None else {"Counted": f"{match.count:,}"})
    unapplied = f"The record lacks {', '.join(match.unapplied)}, so the rule's exclusions on them were not applied."
    parts = [
        [f"Matched in {match.ref}", *(f"  {name or 'Anywhere'}: {value}" for name, value in matched.items())],
        [unapplied] if match.unapplied else [],
        [description] if description else [],
        [f"{name}: {value}" for name, value in about.items() if value],
    ]
    return "\n\n".join("\n".join(map(visible, lines)) for lines in parts if lines)
