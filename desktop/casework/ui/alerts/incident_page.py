"""The page that lists the incidents, or the alerts in groups."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from casework.records.detection import is_serious
from casework.records.formatting import counted
from casework.records.incidents import Incident, IncidentStep
from casework.records.memory import FindingState
from casework.ui.alerts.actions import AlertActions
from casework.ui.alerts.card_list import AlertCardList
from casework.ui.alerts.rows import (
    ButtonsRow,
    CardRow,
    ContextRow,
    FoldRow,
    HeadRow,
    OutlineRow,
    StepRow,
    record_of,
    span_text,
    tactic_text,
)
from casework.ui.alerts.rule_panel import RulePanel
from casework.ui.alerts.state import AlertsState
from casework.ui.widgets.controls import column
from casework.workspace import in_thread
from casework.workspace.alerts import AlertGroup, Grouping, TriageResult, grouped_alerts
from casework.workspace.incidents import outline

# An incident with no more steps than this shows its minor steps too.
_FEW_STEPS = 8
_NAMES = 3
_LOOSE, _WHY_LOOSE = "loose", "They are below the level medium or marked as harmless. Open this to see them by rule."
_RECORD_AFTER_MS = 80


class IncidentPage(QWidget):
    """Shows the cards, and the rule of the selected row. Selecting a step or an alert opens its record."""

    def __init__(self, state: AlertsState) -> None:
        super().__init__()
        self._state, self._session = state, state.session
        self.grouping: Grouping | None = None
        self._result: TriageResult | None = None
        self._groups: list[AlertGroup] = []
        self._actions = AlertActions(self, state)
        self.cards = AlertCardList("Incidents and alerts", state.session, self._rows)
        self.cards.actions_for = self._actions.of
        self._rule = RulePanel(state, self._actions)
        layout = column(self.cards, self._rule, spacing=0)
        layout.setStretchFactor(self.cards, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.cards)
        # Holding an arrow key must not read a record for every row that it passes.
        self._record_timer = QTimer(self, singleShot=True, interval=_RECORD_AFTER_MS)
        self._record_timer.timeout.connect(self._open_record)
        self.cards.picked.connect(self._pick)
        self.cards.entered.connect(self._enter)
        state.loaded.connect(self._update)

    def group_by(self, grouping: Grouping | None) -> None:
        """Show the alerts in groups, or with None the incidents."""
        self.grouping, self._groups, self.cards.by_values = grouping, [], grouping in ("rule", None)
        self._session.tasks.replace(self, self._group(self._result, grouping) if self._result else None)
        self.cards.rebuild()
        self.cards.scrollToTop()

    async def _group(self, result: TriageResult, grouping: Grouping | None) -> None:
        # Below the incidents, the groups hold the alerts that are in none of them.
        alerts = result.alerts if grouping else [alert for alert in result.alerts if alert.step is None]
        self._groups = await in_thread(grouped_alerts, alerts, grouping or "rule")
        self.cards.rebuild()

    def _update(self) -> None:
        self.cards.harmless = self._state.verdicts.alerts
        if self._state.result is not self._result:
            self._result, self.cards.opened = self._state.result, {"I1"}
            self.group_by(self.grouping)
        else:
            self.cards.rebuild()
        self._rule.present(self.cards.current)

    def _pick(self, row: CardRow | None) -> None:
        self._rule.present(row)
        self._record_timer.start()

    def _open_record(self) -> None:
        if (ref := record_of(self.cards.current)) and self.isVisible():
            self.cards.scrollTo(self.cards.currentIndex())
            self._session.record_wanted.emit(ref)

    def _enter(self, row: CardRow) -> None:
        """Go from a line of the outline to its step, and from any other row to its events."""
        if not isinstance(row, OutlineRow):
            self._actions.show_events(row)
        elif step := row.line.step:
            middle = AlertCardList.ScrollHint.PositionAtCenter
            self.cards.go_to(lambda each: isinstance(each, StepRow) and each.step is step, middle)

    def _rows(self) -> list[CardRow]:
        rows: list[CardRow] = []
        harmless = self._state.verdicts.incidents
        incidents = self._result.report.incidents if self._result and not self.grouping else []
        for incident in sorted(incidents, key=lambda each: each.id in harmless):
            rows.append(head := self._incident_head(incident))
            if head.is_open:
                rows.append(ButtonsRow(self._actions.of(head)))
                rows += [*([] if incident.id in harmless else self._outline(incident)), *self._steps(incident)]
        if self._groups and not self.grouping:
            loose = counted(sum(len(each.alerts) for each in self._groups), "alert")
            is_open = _LOOSE in self.cards.opened
            rows.append(HeadRow(f"{loose} in no incident", lambda: _WHY_LOOSE, _LOOSE, is_open, dimmed=True))
        for group in self._groups if self.grouping or _LOOSE in self.cards.opened else ():
            key, name = f"{self.grouping} {group.key}", group.name or f"No {self.grouping}"
            name = tactic_text([name]) if self.grouping == "tactic" else name
            is_open, level = key in self.cards.opened, group.alerts[0].level
            rows.append(head := HeadRow(name, partial(self._group_text, group), key, is_open, level, subject=group))
            rows += [ButtonsRow(self._actions.of(head)), *group.alerts] if is_open else []
        return rows

    def _incident_head(self, incident: Incident) -> HeadRow:
        harmless, state = incident.id in self._state.verdicts.incidents, ("", "muted")
        if finding := self._state.verdicts.findings.get(incident.id):
            confirmed = finding.state is FindingState.CONFIRMED
            words = f"{finding.state.capitalize()} {finding.id}"
            state = (f"✓ {words}", "good") if confirmed else (words, "muted")
        if harmless:
            state = (f"Harmless · {state[0]}", "warn") if state[1] == "good" else ("Harmless", "muted")
        detail, is_open = partial(self._incident_text, incident), incident.id in self.cards.opened
        return HeadRow(incident.title, detail, incident.id, is_open, incident.level, state, harmless, incident)

    def _steps(self, incident: Incident) -> list[CardRow]:
        """Return the rows of the steps, with the records that explain them at their own times."""
        context = (ContextRow(record, step, None) for step in incident.steps for record in step.context)
        both: list[ContextRow | IncidentStep] = [*context, *incident.steps]
        rows: list[CardRow] = []
        before: str | None = None
        for minor, run in groupby(sorted(both, key=_start), _is_minor):
            items = list(run)
            steps = [each for each in items if isinstance(each, IncidentStep)]
            if minor and incident.step_count > _FEW_STEPS:
                key, titles = f"{incident.id} {steps[0].step}", "; ".join(dict.fromkeys(each.title for each in steps))
                is_open = key in self.cards.opened
                rows.append(FoldRow(f"{counted(len(steps), 'minor step')}: {titles}", key, is_open, among_steps=True))
                items = items if is_open else []
            for item in items:
                if isinstance(item, ContextRow):
                    rows.append(replace(item, before=before))
                else:
                    harmless = (incident.id, item.step) in self._state.verdicts.steps
                    rows.append(StepRow(item, before, harmless, item is incident.steps[-1]))
                before = item.record.time if isinstance(item, ContextRow) else item.start
        return rows

    def _outline(self, incident: Incident) -> list[CardRow]:
        harmless = self._state.verdicts.steps
        lines = outline(step for step in incident.steps if (incident.id, step.step) not in harmless)
        return [
            OutlineRow(line, not number or lines[number - 1].part != line.part, line is lines[-1])
            for number, line in enumerate(lines)
        ]

    def _incident_text(self, incident: Incident) -> str:
        parts = [
            incident.id,
            span_text(incident.start, incident.end, self._session.zone),
            counted(incident.step_count, "step"),
            _names(incident.hosts, "host"),
            _names(incident.users, "account"),
            _names(incident.addresses, "outside address", "outside addresses"),
        ]
        return "  ·  ".join(filter(None, parts))

    def _group_text(self, group: AlertGroup) -> str:
        parts = [
            counted(len(group.alerts), "alert"),
            f"by {group.alerts[0].author or 'an unnamed author'}"
            if self.grouping in ("rule", None)
            else counted(group.rules, "rule"),
            counted(group.hosts, "host") if group.hosts and self.grouping != "host" else "",
            f"{group.in_no_incident:,} in no incident" if group.in_no_incident and self.grouping else "",
        ]
        return "  ·  ".join(filter(None, parts))


def _start(item: ContextRow | IncidentStep) -> tuple[bool, str]:
    """Return a key for the order of time, in which what has no time comes last."""
    time = item.record.time if isinstance(item, ContextRow) else item.start
    return time is None, time or ""


def _is_minor(item: ContextRow | IncidentStep) -> bool:
    return isinstance(item, IncidentStep) and not is_serious(item.level)


def _names(names: Sequence[str], noun: str, plural: str = "") -> str:
    # An incident lists at most 50 names.
    more = " or more" if len(names) >= 50 else ""
    return ", ".join(names) if len(names) <= _NAMES else counted(len(names), noun, plural) + more
