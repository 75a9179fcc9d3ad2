"""The Preferences page of the settings."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from casework.records.errors import CaseworkError
from casework.records.settings import AnalystSettings
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import Label, button, column, line_edit, row, split_values
from casework.ui.widgets.dialogs import MARGINS

_ABOUT = (
    "Your notes, ranges and time zone are sent to the model in every case, even if it is a hosted model. "
    "Your ranges and domains are never sent to a lookup. Only you can change these settings."
)
_NOTES = "For example: all SSH access goes through the host bastion. Keep answers short."


class AnalystPage(QWidget):
    """Edits the settings that apply to all cases: the analyst's notes, address ranges, domains and time zone."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._preferences = session.workspace.preferences
        self.notes = QPlainTextEdit(placeholderText=_NOTES, tabChangesFocus=True)
        self.notes.setAccessibleName("Preferences and notes on your environment")
        self.ranges = line_edit("Your address ranges", "10.0.0.0/8, 2001:db8::/32")
        self.domains = line_edit("Your domains (subdomains are included)", "example.org, example.net")
        self.zone = line_edit("Your time zone, used when an event's time has no zone", "Europe/Berlin")
        self.outcome = Label(wrap=True)
        layout = column(Label(_ABOUT, tone="muted", wrap=True), spacing=12, margins=MARGINS)
        for field in (self.notes, self.ranges, self.domains, self.zone):
            layout.addLayout(column(Label(field.accessibleName()), field, spacing=5))
            field.textChanged.connect(lambda *_: self.outcome.set_text("Not saved yet.", "warn"))
        for line in (self.ranges, self.domains, self.zone):
            line.returnPressed.connect(self._save)
        foot = row()
        foot.addWidget(self.outcome, 1)
        foot.addWidget(button("Save", self._save, "primary"))
        layout.addLayout(foot)
        self.setLayout(layout)
        self._present(self._preferences.read().analyst, "")

    def _present(self, analyst: AnalystSettings, outcome: str) -> None:
        self.notes.setPlainText(analyst.notes)
        self.ranges.setText(", ".join(analyst.address_ranges))
        self.domains.setText(", ".join(analyst.domains))
        self.zone.setText(analyst.time_zone)
        self.outcome.set_text(outcome, "good")

    def _save(self) -> None:
        ranges, domains = split_values(self.ranges.text()), split_values(self.domains.text().lower())
        try:
            analyst = AnalystSettings(self.notes.toPlainText().strip(), ranges, self.zone.text().strip(), domains)
            self._preferences.update(analyst=analyst)
        except (ValueError, CaseworkError) as error:
            self.outcome.set_text(f"{str(error).removesuffix('.')}. Nothing was saved.", "bad")
        else:
            self._present(analyst, "Saved. The changes apply from the next question.")
