"""What the analyst can do with an incident, a step or an alert."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from casework.records.approvals import Confirmation
from casework.records.browsing import EventFilter
from casework.records.formatting import counted, shortened, visible
from casework.records.incidents import Incident
from casework.records.memory import FindingState
from casework.ui.alerts.rows import AlertCommand, CardRow, ContextRow, HeadRow, StepRow
from casework.ui.alerts.state import AlertsState
from casework.ui.widgets.controls import line_edit
from casework.ui.widgets.dialogs import FieldsDialog, run_dialog
from casework.workspace.alerts import AlertGroup, AlertLine

_LONGEST_REASON = 4000


class AlertActions:
    """Gives the actions of a row, for its buttons and its menu, and carries them out."""

    def __init__(self, parent: QWidget, state: AlertsState) -> None:
        self._parent, self._state, self._session = parent, state, state.session
        self._confirming: set[str] = set()

    def of(self, row: CardRow) -> list[AlertCommand]:
        alerts, verdicts = self.alerts_of(row), self._state.verdicts
        if not alerts:
            return []
        actions = [AlertCommand("Show events", partial(self.show_events, row))]
        if not all(each.offset in verdicts.alerts for each in alerts):
            actions.append(AlertCommand("Harmless…", lambda: self._session.tasks.replace(self, self._mark(row))))
        if isinstance(row, HeadRow) and isinstance(incident := row.subject, Incident):
            actions.insert(0, AlertCommand("Investigate", partial(self._investigate, incident), "primary"))
            finding = verdicts.findings.get(incident.id)
            # It comes last, so that no other button moves under the pointer when it goes.
            if incident.id not in verdicts.incidents and not (finding and finding.state is FindingState.CONFIRMED):
                actions.append(
                    AlertCommand("Confirm as finding", lambda: self._session.tasks.start(self._confirm(incident)))
                )
        return actions

    def alerts_of(self, row: CardRow | None) -> Sequence[AlertLine]:
        result = self._state.result
        match row:
            case AlertLine():
                return [row]
            case StepRow(step) if result:
                return result.of_step(step)
            case HeadRow(subject=AlertGroup() as group):
                return group.alerts
            case HeadRow(subject=Incident() as incident) if result:
                return [alert for step in incident.steps for alert in result.of_step(step)]
        return []

    def show_events(self, row: CardRow) -> None:
        refs, label, chosen = [ref for alert in self.alerts_of(row) for ref in alert.records], "", ""
        match row:
            case AlertLine():
                label, chosen = f"the alert “{shortened(row.title, 50)}”", row.ref
            case StepRow(step):
                refs, label, chosen = list(step.refs), f"step {step.step} of {step.incident}", step.ref
            case ContextRow(record, step):
                refs, label, chosen = [record.ref], f"the record before step {step.step} of {step.incident}", record.ref
            case HeadRow(subject=Incident() as incident):
                refs, label = [ref for step in incident.steps for ref in step.refs], f"incident {incident.id}"
                refs += [record.ref for step in incident.steps for record in step.context]
            case HeadRow():
                label = f"the alerts of “{shortened(row.title, 50)}”"
        if refs:
            self._session.events_wanted.emit(EventFilter(refs=tuple(dict.fromkeys(refs)), refs_label=label), chosen)

    def _investigate(self, incident: Incident) -> None:
        self._session.tasks.start(self._session.ask(f"/investigate {incident.id}"))

    async def _confirm(self, incident: Incident) -> None:
        if (alerts := self._state.alerts) and (result := self._state.result) and incident.id not in self._confirming:
            self._confirming.add(incident.id)
            try:
                await alerts.confirm(result, incident)
                self._session.catch_up()
                await self._state.refresh()
            finally:
                self._confirming.discard(incident.id)

    async def _mark(self, row: CardRow) -> None:
        if not ((case := self._state.alerts) and (alerts := self.alerts_of(row))):
            return
        main, count = main_alerts(row, alerts)[0], counted(len(alerts), "alert")
        whole = isinstance(row, HeadRow) and isinstance(row.subject, Incident)
        # Each choice with the program that it marks the rule for, or None if it marks only these alerts.
        choices: dict[str, str | None] = {
            f"This incident ({count})" if whole else f"These {count}" if len(alerts) > 1 else "This alert": None
        }
        if not isinstance(row, HeadRow):
            await case.find_programs([main])
            if main.program:
                choices[f"This rule, for the program {visible(shortened(main.program, 200))}"] = main.program
        if not isinstance(row, HeadRow) or (not whole and all(each.rule_id == main.rule_id for each in alerts)):
            choices["This rule, everywhere in this case"] = ""
        if answer := await self._ask_reason(row.title if isinstance(row, HeadRow) else main.title, list(choices)):
            chosen, reason = answer
            if (program := choices[chosen]) is None:
                await case.mark_alerts(alerts, reason)
            else:
                await case.mark_rule(main.rule_id, program, reason)
            self._session.catch_up()
            await self._state.refresh()

    async def _ask_reason(self, title: str, choices: list[str]) -> tuple[str, str] | None:
        """Return what the analyst chose to mark and why, or None if they cancelled."""
        scope, reason = QComboBox(), line_edit("Reason", "Why is it harmless?")
        scope.setAccessibleName("What is harmless")
        scope.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        scope.addItems(choices)
        reason.setMaxLength(_LONGEST_REASON)
        text = f"{shortened(title, 200)}\n\nThe case keeps your name and reason. Later triages leave out what you mark."
        dialog = FieldsDialog(self._parent, Confirmation("Mark as harmless", text, "Mark as harmless"), scope, reason)
        dialog.setMinimumWidth(600)
        accept = next(each for each in dialog.findChildren(QPushButton) if each.isDefault())
        accept.setEnabled(False)
        reason.textChanged.connect(lambda typed: accept.setEnabled(bool(typed.strip())))
        return (choices[scope.currentIndex()], reason.text()) if await run_dialog(dialog) else None


def main_alerts(row: CardRow, alerts: Sequence[AlertLine]) -> list[AlertLine]:
    """Return one of a row's alerts for each rule. For a step, its own rule is first, with the record that it shows."""
    if isinstance(row, StepRow):
        alerts = sorted(alerts, key=lambda each: (each.rule_id != row.step.rule_id, each.ref != row.step.ref))
    by_rule: dict[str, AlertLine] = {}
    return [each for each in alerts if by_rule.setdefault(each.rule_id, each) is each]
